//! Other sources' boards.

use ptln_testkit::forge::{Fake, Host, IssueRecord};

use super::*;
use crate::sources::add_source;

#[test]
fn a_servers_card_is_read_opened_imported_and_its_command_approved_once_seen() {
    let mut env = planned_project();
    add_browser(&mut env);
    add_source(&env);
    let terminal = board(&env);
    press(&terminal, "S2", "In progress 1");
    press(&terminal, "\r", "Customer: Walrus Ltd");
    press(&terminal, "qlo", "It has no web link");
    press(&terminal, "e", "This board is only read");
    press(&terminal, "hoi", "Nothing has started");
    assert_eq!(env.wait_for_file("opened"), "https://odoo.example/7");
    press(&terminal, "p", "Warehouse");
    press(&terminal, "\r", "Count the stock");
    std::fs::remove_dir_all(env.path("resources")).unwrap();
    assert!(press(&terminal, "g", "No such resource").contains("Count the stock"));
    assert!(!String::from_utf8_lossy(&terminal.raw()).contains("\x1b]0;"));

    press(&terminal, "S1", "unproven");
    // What is typed ahead of the question does not answer it.
    press(&terminal, "\ry", "its commands have to be read first");
    press(&terminal, "\r", "$ test -f greeting.txt");
    press(&terminal, "y", "Approved 1 command");
    assert_eq!(cards(&env, 0)[0]["state"], "planned");
}

#[test]
fn the_forge_is_a_source_and_a_silent_server_holds_up_no_key() {
    let mut env = planned_project();
    let terminal = board(&env);
    press(&terminal, "S", "There is no other source");
    let forge = Fake::gitlab(&mut env);
    forge.put_issue(IssueRecord { title: "It is slow".into(), ..IssueRecord::default() });
    crate::sources::catalogue(&env, "echo $$ >\"$ROOT/server\"; sleep 600");
    let mut terminal = board(&env);
    press(&terminal, "S3", "Reading…");
    let server = env.wait_for_file("server");
    press(&terminal, "S2", "Open 1");
    press(&terminal, "p", "no projects");
    press(&terminal, "i", "is a draft in our backlog");
    press(&terminal, ESC, "✎ It is slow");
    terminal.send("q");
    assert_eq!(terminal.finish(), 0);
    wait_for_exit(&server);
}
