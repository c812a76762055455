use std::time::Duration;

use super::*;

fn statuses(env: &TestEnv) -> Vec<(String, String)> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    state(env)["sessions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (text(&it["title"]), text(&it["status"])))
        .collect()
}

#[test]
fn a_hosted_session_waits_when_it_asks_or_finishes_out_of_sight() {
    let env = used_machine();
    let opened = open(&env, &["llms", "resume", LOGIN]);
    open(&env, &["new", "shell"]);
    let terminal = env.terminal(["tmux"]);
    terminal.wait_for("Fix the login test ○");

    hook(&env, &opened, "UserPromptSubmit", json!({}));
    terminal.wait_for("Fix the login test ●");
    hook(&env, &opened, "PermissionRequest", json!({"tool_name": "Bash", "tool_input": {"command": "make"}}));
    terminal.wait_for("needs you: Bash: make");
    let now = state(&env);
    let session = json!({
        "id": LOGIN, "tool": "claude", "dir": "my repo", "title": "Fix the login test",
        "status": "waiting", "reason": "Bash: make", "window": 1,
    });
    assert_eq!(
        (&now["waiting"], &now["host"], &now["sessions"]),
        (&json!(1), &json!("classic"), &json!([session]))
    );
    assert_eq!(env.ptln(["llms", "ls", "--json"]).json()[1]["status"], "waiting");

    hook(&env, &opened, "Stop", json!({}));
    assert_eq!(state(&env)["sessions"][0]["reason"], "finished its turn");
    terminal.send(format!("{PREFIX}a"));
    terminal.wait_for("Fix the login test ○");
    terminal.send(format!("{PREFIX}2"));
    terminal.wait_for("shell>");
    assert_eq!(state(&env)["waiting"], 0);
}

#[test]
fn elsewhere_the_engines_word_goes_before_the_transcript() {
    let env = used_machine();
    let recent = |id| Transcript::codex(id, env.repo()).ago(Duration::from_secs(5));
    recent("cccc0000-0000-4000-8000-000000000001").user("Asked").write(env.home());
    recent("cccc0000-0000-4000-8000-000000000002").user("Answered").agent("Yes").write(env.home());
    recent("cccc0000-0000-4000-8000-000000000003").headless().user("Automated").write(env.home());
    Transcript::claude("dddd0000-0000-4000-8000-000000000004", env.repo())
        .ago(Duration::from_secs(5))
        .user("Closed")
        .write(env.home());
    let pid = std::process::id();
    let running = json!({"pid": pid, "sessionId": LOGIN, "cwd": env.repo(), "status": "busy", "startedAt": chrono::Utc::now().timestamp_millis()});
    env.write(env.home().join(format!(".claude/sessions/{pid}.json")), running.to_string());

    let mut found = statuses(&env);
    found.sort();
    let expected = [("Answered", "waiting"), ("Asked", "working"), ("Fix the login test", "working")];
    assert_eq!(found, expected.map(|(title, status)| (title.to_owned(), status.to_owned())));
    assert_eq!(env.ptln(["state"]).stdout.lines().count(), 1);
    env.ptln(["llms", "resume", LOGIN]).expect_exit(2).expect_text("open outside ptln");
}

#[test]
fn a_session_that_the_host_has_stopped_is_not_taken_for_running() {
    let env = machine();
    let secret = format!("Deploy with ghp_{}", "Zq8rT2mK9xW4vB7nL1cY6hJ3sD5fG0aPeUiO");
    Transcript::claude(LOGIN, env.repo())
        .ago(Duration::from_secs(2))
        .user(&secret)
        .agent("Done")
        .write(env.home());
    open(&env, &["llms", LOGIN]);
    assert!(statuses(&env)[0].0.starts_with("[withheld"));
    env.ptln(["--quit"]).expect_exit(0);
    assert_eq!(statuses(&env), []);
}
