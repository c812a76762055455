//! The interview and the host, to which the board hands the terminal, and which open it.

use super::*;
use crate::hosted::{PREFIX, machine};

/// Claude Code as a builder, and otherwise as a terminal UI that says how it was started.
const ENGINE: &str = r#"#!/bin/sh
case "$*" in
*--version*) echo 0.0.0 ;;
*stream-json*)
    echo made >a.txt
    echo '{"type":"system","subtype":"init","session_id":"aaaa1111-0000-4000-8000-000000000001","model":"m","tools":[]}'
    echo '{"type":"result","subtype":"success","is_error":false,"result":"Done."}' ;;
*) echo "resumed with $(cat a.txt): $(echo "$*" | grep -o 'resume.aaaa1111')"; sleep 600 ;;
esac
"#;

#[test]
fn describing_a_problem_or_entering_a_draft_runs_the_interview_and_comes_back() {
    let env = planned_project();
    set(
        &env,
        "cmd",
        r#"cat >"$ROOT/prompt"; echo '{"message": "Hm.", "question": {"text": "Which colour?"}}'"#,
    );
    let mut terminal = board(&env);
    press(&terminal, "D--it is $(drab)\r", "Which colour?");
    assert!(env.read("prompt").contains("--it is $(drab)"));
    wait_until("it to read keys", || terminal.cells().bracketed_paste());
    press(&terminal, "/quit\r", "✎ --it is $(drab)");
    terminal.send("\r");
    terminal.wait_until("the interview", |screen| {
        screen.contains("Which colour?") && !screen.contains("Board of")
    });
    wait_until("it to read keys", || terminal.cells().bracketed_paste());
    press(&terminal, "\x03", "Board of");
    terminal.send("q");
    assert_eq!(terminal.finish(), 0);
    terminal.assert_restored();
}

#[test]
fn s_resumes_the_builders_session_in_its_worktree_and_detaching_comes_back() {
    let env = machine();
    env.write(env.path("bin/claude"), ENGINE);
    set(&env, "review-cmd", APPROVE);
    build(&env, &file(&env, &creating("a", &[])), 0);
    file(&env, &creating("b", &[]));
    let terminal = board(&env);
    press(&terminal, "s", "It has not started");
    press(&terminal, "ls", "resumed with made: resume");
    press(&terminal, &format!("{PREFIX}q"), "Board of");
    wait_for_cursor(&terminal, "a.txt");
}

#[test]
fn the_menu_opens_a_persons_board_and_an_agent_cannot_accept_on_its_own() {
    let mut env = machine();
    env.set_var("PTLN", env!("CARGO_BIN_EXE_ptln"));
    set(&env, "cmd", crate::plan::MAKE);
    set(&env, "review-cmd", APPROVE);
    build(&env, &file(&env, &creating("a", &[])), 0);
    let terminal = env.terminal(["new", "claude"]);
    terminal.wait_for("ready in my repo");
    press(&terminal, "env -u PARTYLINE_SESSION_KEY \"$PTLN\" board\r", "an agent cannot make moves");
    press(&terminal, "\r", "Only a person may change the board");
    press(&terminal, "q", "ready in my repo");
    assert_eq!(cards(&env, 3).len(), 1);
    press(&terminal, &format!("{PREFIX}b"), "↵ Accept");
    press(&terminal, "\r", "landed");
    press(&terminal, "q", "ready in my repo");
}
