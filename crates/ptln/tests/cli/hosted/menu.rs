//! The entries of the `ctrl-\` menu that are not the host's own.

use super::*;

#[test]
fn sessions_are_started_found_and_pulled_alongside() {
    let env = used_machine();
    let terminal = env.terminal(["llms", CACHE]);
    terminal.wait_for("ready in api");
    terminal.send(format!("{PREFIX}o"));
    terminal.wait_for("Idle in window 1");
    terminal.send("j\r\r");
    terminal.wait_for("ready in my repo");
    terminal.send(format!("{PREFIX}+"));
    terminal.wait_for("1 Add a cache");
    terminal.wait_for("Pull into this window");
    terminal.send("\r");
    terminal
        .wait_until("both", |screen| screen.contains("ready in api") && screen.contains("ready in my repo"));

    terminal.wait_for_absence("pull in");
    terminal.send(format!("{PREFIX}N"));
    terminal.wait_for("never asks");
    terminal.send("\r");
    terminal.wait_for("claude in api · bypass");
    terminal.send(format!("{PREFIX}n"));
    terminal.wait_for("2 Shell");
    terminal.send("2");
    terminal.wait_for("shell>");
    terminal.send(format!("{PREFIX}g"));
    terminal.wait_for("This pane has no engine's session");
}

#[test]
fn a_session_shows_its_context_keeps_going_and_forks() {
    let env = used_machine();
    env.ptln(["memory", "add", "constraint", "Money is whole cents"]).expect_exit(0);
    env.write("draft.txt", "Half done");
    let terminal = env.terminal(["llms", LOGIN]);
    for (key, shown, answer) in [
        ("c", "Money is whole cents", "q"),
        ("m", "partyline-context-threads", "q"),
        ("g", "How many times", "\x157\rit builds\r"),
        ("w", "Fork to a worktree", "other-way\r"),
    ] {
        terminal.wait_for("ready in my repo as");
        terminal.send(format!("{PREFIX}{key}"));
        terminal.wait_for(shown);
        terminal.send(answer);
    }
    terminal.wait_for("ready in my repo--other-way");
    assert_eq!(env.read("my repo--other-way/draft.txt"), "Half done");
    let kept = env.ptln(["keepgoing", "--json"]).json();
    assert_eq!((&kept[0]["limit"], &kept[0]["goal"]), (&json!(7), &json!("it builds")));

    terminal.send(format!("{PREFIX}1{PREFIX}h"));
    terminal.wait_for("Continue this conversation with");
    terminal.send("\r");
    wait_until("the handoff", || starts(&env) == 3);
    assert_eq!(env.sh("grep -l 'The clock was wrong' ../started/* | wc -l").trim(), "2");
    wait_until("the first to be let go", || env.ptln(["keepgoing", "--json"]).json() == json!([]));
}
