//! Looking at built work, and deciding about it.

use ptln_testkit::forge::{Fake, Host};

use super::*;

/// Keeps its prompt, and changes something each time.
const REVISE: &str = r#"cat >"$ROOT/prompt"; printf 'one\n\033]0;title\007two %s\n' $$ >>a.txt"#;

/// A project with one task in review, and that card.
fn reviewed() -> (TestEnv, Value) {
    let env = planned_project();
    set(&env, "cmd", REVISE);
    build(&env, &file(&env, &creating("a", &[])), 0);
    let card = cards(&env, 3).remove(0);
    (env, card)
}

fn short(card: &Value) -> &str {
    &text(&card["commit"])[..8]
}

fn revise_from_elsewhere(env: &TestEnv, card: &Value) -> Value {
    env.ptln(["board", "comment", text(&card["id"]), "More", "--wait"]).expect_exit(0);
    cards(env, 3).remove(0)
}

#[test]
fn a_card_shows_its_evidence_and_enter_accepts_and_lands_it() {
    let (env, card) = reviewed();
    let terminal = board(&env);
    let detail = press(&terminal, "d", "VERDICT: PASS");
    for part in ["✓ It is there", &format!("Checks on {}", short(&card)), "✓ test", "grade A", "1 file +2 -0"]
    {
        assert!(detail.contains(part), "no {part} in\n{detail}");
    }
    press(&terminal, "r", "+␛]0;title");
    assert!(!String::from_utf8_lossy(&terminal.raw()).contains("\x1b]0;"));
    press(&terminal, "qq\r", "landed");
    assert_eq!(env.files_on(&"main".into()), ["README.md", "a.txt"]);
}

#[test]
fn comments_on_lines_go_back_together_and_are_not_dropped_unasked() {
    let (env, _) = reviewed();
    let terminal = board(&env);
    press(&terminal, "rc", "Move to a line of code");
    press(&terminal, "ncSpell it out\rj\rNo escapes\r", "┃ No escapes");
    press(&terminal, "q", "2 comments not sent");
    press(&terminal, "\r\x03", "2 comments not sent");
    terminal.send(format!("\r{SEND}"));
    wait_until("the builder to hear", || env.read("prompt").contains("No escapes"));
    assert!(
        env.read("prompt").contains("On a.txt:1\n> one\nSpell it out\n\nOn a.txt:2"),
        "{}",
        env.read("prompt")
    );
    terminal.wait_for("changed since you chose it");
    terminal.wait_for("↵ Accept");
    press(&terminal, "rncNever mind\rq3", "Board of");
    assert!(!env.read("prompt").contains("Never mind"));
}

#[test]
fn an_open_diff_or_detail_keeps_to_its_commit_and_that_is_all_that_can_be_accepted() {
    for (open, shown) in [("r", "+one"), ("d", "Criteria")] {
        let (env, old) = reviewed();
        let terminal = board(&env);
        press(&terminal, open, shown);
        let new = revise_from_elsewhere(&env, &old);
        let screen = terminal.wait_for(&format!("this is {}, and it now has {}", short(&old), short(&new)));
        assert!(screen.contains("+2 -0"), "{screen}");
        press(&terminal, "a1", "has moved on from");
        assert_eq!(cards(&env, 3).len(), 1);
        press(&terminal, if open == "r" { open } else { "g" }, "+4 -0");
        revise_from_elsewhere(&env, &new);
        terminal.wait_for("it now has");
        press(&terminal, "g", "+6 -0");
        terminal.send("a1");
        wait_until("it to land", || cards(&env, 4).iter().any(|card| card["state"] == "landed"));
    }
}

#[test]
fn enter_asks_first_if_the_card_has_changed_under_the_cursor() {
    let (env, old) = reviewed();
    let terminal = board(&env);
    let new = revise_from_elsewhere(&env, &old);
    terminal.wait_for(&format!("done · {}", short(&new)));
    press(&terminal, "\r", "The card under the cursor has changed");
    press(&terminal, "\rng", "Up to date");
    assert_eq!(cards(&env, 3).len(), 1);
    press(&terminal, "\ry", "landed");
}

#[test]
fn accepting_what_the_gate_rejected_asks_first() {
    let env = planned_project();
    set(&env, "review-cmd", REJECT);
    build(&env, &file(&env, &creating("a", &[])), 4);
    let terminal = board(&env);
    press(&terminal, "d", "not good enough");
    press(&terminal, "q\r", "though the gate did not pass it?");
    press(&terminal, "y", "Accepted 1");
}

#[test]
fn a_running_card_shows_its_log_as_it_grows() {
    let env = planned_project();
    set(&env, "cmd", &format!("echo first words; {}; echo more words; sleep 600", waiting("started")));
    file(&env, &creating("a", &[]));
    let terminal = board(&env);
    press(&terminal, "\r", "↵ Pause");
    assert!(press(&terminal, "s", "first words").contains("Log, live"));
    env.write(env.path("go"), "");
    terminal.wait_for("more words");
    press(&terminal, "\t", "Criteria");
    press(&terminal, "a2", "Stop the whole run");
    press(&terminal, "yq", "Blocked 1");
    wait_for_exit(&env.wait_for_file("started"));
}

#[test]
fn o_opens_the_pull_request() {
    let mut env = planned_project();
    let forge = Fake::gitlab(&mut env);
    add_browser(&mut env);
    build(&env, &file(&env, &creating("a", &[])), 0);
    file(&env, &creating("b", &[]));
    let terminal = board(&env);
    press(&terminal, "o", "It has no pull request");
    terminal.send("lo");
    assert!(env.wait_for_file("opened").ends_with(&format!("/merge_requests/{}", forge.pulls()[0].number)));
}

#[test]
fn an_open_diff_says_that_its_card_has_landed() {
    let (env, card) = reviewed();
    let terminal = board(&env);
    press(&terminal, "rc", "Move to a line of code");
    env.ptln(["board", "accept", text(&card["id"]), "--wait"]).expect_exit(0);
    terminal.wait_for("It has landed");
}
