//! Moving about, ordering, filing and starting.

use super::*;

const SHIFT_UP: &str = "\x1b[1;2A";
const SHIFT_DOWN: &str = "\x1b[1;2B";

#[test]
fn the_cursor_skips_empty_columns_and_stays_with_its_card() {
    let env = planned_project();
    build(&env, &file(&env, &creating("done", &[])), 0);
    let first = file(&env, &creating("a", &[]));
    file(&env, &feature([creating("b", &[]), creating("c", &[])]));
    let terminal = board(&env);
    for (keys, title) in [("l", "done.txt"), ("l\x1b[D", "a.txt"), ("j\x1b[B", "b.txt"), ("k", "Letters")] {
        terminal.send(keys);
        wait_for_cursor(&terminal, title);
    }
    assert!(!press(&terminal, "\r", "▸ Letters (2)").contains("b.txt"));
    press(&terminal, "\rG", "▾ Letters");
    wait_for_cursor(&terminal, "c.txt");
    env.ptln(["plan", "rm", &first]).expect_exit(0);
    terminal.wait_for("Backlog 2");
    wait_for_cursor(&terminal, "c.txt");
    terminal.send("\x1b[<0;102;5M");
    wait_for_cursor(&terminal, "done.txt");
}

#[test]
fn a_long_backlog_is_read_as_the_cursor_gets_there() {
    let env = planned_project();
    let task =
        |n| serde_json::json!({"title": format!("Write a{n}.txt"), "criteria": [{"command": "test -f x"}]});
    file(&env, &feature((1..=300).map(task)));
    let terminal = board(&env);
    terminal.send("j".repeat(120));
    wait_for_cursor(&terminal, "Write a120.txt");
    terminal.send("G");
    wait_for_cursor(&terminal, "Write a300.txt");
}

#[test]
fn cards_are_reordered_within_their_container_or_past_a_whole_one() {
    let env = planned_project();
    file(&env, &creating("a", &[]));
    file(&env, &feature([creating("b", &[]), creating("c", &[])]));
    file(&env, &creating("d", &[]));
    let terminal = board(&env);
    for (keys, order) in [
        (&*SHIFT_DOWN.repeat(3), "bcda"),
        ("mk\r", "bcad"),
        (&format!("k{SHIFT_UP}{SHIFT_UP}"), "cbad"),
        (&format!("k\rj{SHIFT_UP}"), "acbd"),
        ("mjjqmj\r", "cbad"),
    ] {
        terminal.send(keys);
        wait_until(order, || backlog(&env).concat() == order);
    }
}

#[test]
fn a_card_that_is_carried_makes_the_move_that_leads_there() {
    let env = planned_project();
    file(&env, &creating("a", &[]));
    let terminal = board(&env);
    press(&terminal, "mlll", "no move leads here");
    press(&terminal, "\r", "Only the gate puts work up for review");
    press(&terminal, "ml\r", "Review 1");
    terminal.wait_for("↵ Accept");
    press(&terminal, "mhhh\r", "back, with what waits for it?");
    press(&terminal, "y", "Backlog 1");
}

#[test]
fn a_card_is_renamed_commented_on_and_deleted_only_after_asking() {
    let env = planned_project();
    let id = file(&env, &creating("a", &[]));
    let terminal = board(&env);
    press(&terminal, "e\x15Make a.txt\r", "Renamed");
    press(&terminal, "cIn lower case\r", "Noted for its builder");
    let item = env.ptln(["plan", "show", &id, "--json"]).json();
    assert_eq!([&item["title"], &item["comments"][0]], ["Make a.txt", "In lower case"]);
    press(&terminal, "a2", "with any parts that it has?");
    press(&terminal, "\rng", "Up to date");
    assert_eq!(backlog(&env).len(), 1);
    press(&terminal, "a2y", "No work is planned");
}

#[test]
fn the_form_shows_what_is_missing_keeps_what_was_typed_and_takes_keys_during_a_trial() {
    let env = planned_project();
    let mut terminal = board(&env);
    let refused = press(&terminal, &format!("nGreet\tSay hello\rwarmly{SEND}"), "not specific enough");
    assert!(
        ["names no target", "no executable check", "│ warmly"].iter().all(|it| refused.contains(it)),
        "{refused}"
    );
    press(&terminal, " in hello.txt\ttrue\r", "already");
    press(&terminal, ESC, "No work is planned");
    press(&terminal, "q", "has not been filed");
    press(&terminal, &format!("nn\x15{}; test -f hello.txt\r", waiting("trying")), "Trying its check");
    env.wait_for_file("trying");
    press(&terminal, ESC, "No work is planned");
    press(&terminal, "?", "these keys");
    press(&terminal, "xq", "Leaving once this is done");
    env.write(env.path("go"), "");
    assert_eq!(terminal.finish(), 0);
    let item = env.ptln(["plan", "show", text(&cards(&env, 0)[0]["id"]), "--json"]).json();
    assert_eq!([&item["document"], &item["status"]], ["Say hello\nwarmly in hello.txt", "planned"]);
}

#[test]
fn a_feature_is_promoted_from_the_picker_or_from_its_heading() {
    for keys in ["P1", "a1"] {
        let env = planned_project();
        file(&env, &feature([creating("a", &[]), creating("b", &[])]));
        let terminal = board(&env);
        press(&terminal, keys, "Started 2 tasks");
        terminal.wait_for("Review 2");
    }
}
