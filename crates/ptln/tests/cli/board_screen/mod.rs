//! The board on a pty.

mod backlog;
mod leaving;
mod reviewing;
mod sources;

use ptln_testkit::{Terminal, TestEnv, wait_until};
use serde_json::Value;

use crate::plan::{build, creating, feature, file, planned_project};
use crate::support::*;

const ESC: &str = "\x1b";
const SEND: &str = "\x13";

/// Wide enough that no title of these tests is folded.
fn board(env: &TestEnv) -> Terminal {
    let terminal = env.terminal(["board"]);
    terminal.wait_for("Board of my repo");
    terminal.resize(160, 40);
    terminal.wait_for(&"─".repeat(158));
    terminal
}

/// Types `keys`, and gives the screen once it has `text`.
#[track_caller]
fn press(terminal: &Terminal, keys: &str, text: &str) -> String {
    terminal.send(keys);
    terminal.wait_for(text)
}

#[track_caller]
fn wait_for_cursor(terminal: &Terminal, title: &str) {
    let has_it = |screen: &str| {
        let mut tiles = screen.lines().filter_map(|line| line.split_once('▌'));
        tiles.any(|(_, rest)| rest.chars().take(30).collect::<String>().contains(title))
    };
    terminal.wait_until(&format!("the cursor on {title}"), has_it);
}

/// The cards of one column, as another process sees them.
fn cards(env: &TestEnv, column: usize) -> Vec<Value> {
    env.ptln(["board", "--json"]).expect_exit(0).json()["columns"][column]["cards"]
        .as_array()
        .unwrap()
        .clone()
}

fn backlog(env: &TestEnv) -> Vec<String> {
    cards(env, 0).iter().map(|card| text(&card["title"]).replace("Create ", "").replace(".txt", "")).collect()
}

fn set(env: &TestEnv, key: &str, value: &str) {
    env.ptln(["settings", "set", key, value]).expect_exit(0);
}

/// Has `$BROWSER` note its arguments in the file `opened`.
fn add_browser(env: &mut TestEnv) {
    env.write(env.path("bin/browser"), "#!/bin/sh\necho \"$@\" >\"$ROOT/opened\"\n");
    env.set_var("BROWSER", "browser");
}

#[test]
fn an_empty_board_says_what_to_do_follows_others_and_restores_the_terminal() {
    let env = planned_project();
    let mut terminal = board(&env);
    terminal.wait_for("No work is planned here yet");
    press(&terminal, "d", "There is no card yet");
    press(&terminal, "P", "Nothing is planned");
    press(&terminal, "i", "S switches to one");
    press(&terminal, "?", "move it up or down the backlog");
    press(&terminal, "xg", "Up to date");
    file(&env, &creating("a", &[]));
    wait_for_cursor(&terminal, "Create a.txt");
    terminal.send("q");
    assert_eq!(terminal.finish(), 0);
    terminal.assert_restored();
}

#[test]
fn every_page_can_be_drawn_at_any_size() {
    let env = planned_project();
    build(&env, &file(&env, &creating("a", &[])), 0);
    let mut terminal = board(&env);
    for (open, shown, close) in
        [("", "Review 1", ""), ("d", "Criteria", "q"), ("r", "+made", "q"), ("n", "Title", "\x03")]
    {
        press(&terminal, open, shown);
        for (columns, rows) in [(1, 1), (3, 5), (12, 7), (40, 12), (80, 24), (160, 40)] {
            let written = terminal.raw().len();
            terminal.resize(columns, rows);
            wait_until("it to be drawn again", || terminal.raw().len() > written);
        }
        terminal.wait_for(shown);
        press(&terminal, close, "Board of");
    }
    terminal.resize(80, 24);
    let columns = ["Backlog 0", "Building 0", "Blocked 0", "Review 1", "Accepted 0"];
    terminal.wait_until("five columns", |screen| {
        screen.lines().any(|row| columns.iter().all(|it| row.contains(it)))
    });
    terminal.signal("TERM");
    assert_eq!(terminal.finish(), 143);
    terminal.assert_restored();
}
