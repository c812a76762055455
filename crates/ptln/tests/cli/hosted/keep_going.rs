use super::*;

fn stop(env: &TestEnv, opened: &Value, reply: &str) -> Value {
    hook(env, opened, "Stop", json!({"last_assistant_message": reply}))
}

#[test]
fn it_ends_at_the_cap_at_the_mark_and_when_turned_off() {
    let env = machine();
    let opened = open(&env, &["new", "--keep-going", "2", "--goal", "the tests pass"]);
    assert_eq!(hook(&env, &opened, "StopFailure", json!({})), Value::Null);
    let first = stop(&env, &opened, "Some done");
    assert!(
        first["decision"] == "block" && first["reason"].as_str().unwrap().contains("the tests pass"),
        "{first}"
    );
    assert_eq!(stop(&env, &opened, "More done")["decision"], "block");
    assert_eq!(stop(&env, &opened, "Still more"), Value::Null);
    env.ptln(["keepgoing"]).expect_text("to its cap, 2/2");

    env.ptln(["keepgoing", "on", "5"]).expect_exit(0);
    assert_eq!(stop(&env, &opened, "All pass.\n<<keep-going-done>>"), Value::Null);
    assert_eq!(env.ptln(["keepgoing", "status", "--json"]).json()[0]["done"], true);

    env.ptln(["keepgoing", "on", "5"]).expect_exit(0);
    env.ptln(["keepgoing", "off"]).expect_text("No session is kept going");
    assert_eq!(stop(&env, &opened, "Some done"), Value::Null);
}

#[test]
fn what_cannot_be_bounded_is_refused() {
    let env = machine();
    env.ptln(["new", "--keep-going", "0"]).expect_exit(2).expect_text("1 to 100");
    env.ptln(["new", "--keep-going", "101"]).expect_exit(2);
    env.ptln(["new", "llm", "--keep-going", "3"]).expect_exit(2).expect_text("no stop hook");
    env.ptln(["new", "--goal", "x"]).expect_exit(2);
    env.ptln(["keepgoing", "on", "3"]).expect_exit(2).expect_text("No session is open");
}

#[test]
fn an_agent_cannot_raise_its_own_cap_open_sessions_or_accept() {
    let mut env = machine();
    env.set_var("PTLN", env!("CARGO_BIN_EXE_ptln"));
    let terminal = env.terminal(["new", "--keep-going", "1"]);
    terminal.wait_for("ready in");
    let steering = ["keepgoing on 99", "new", "settings set engine codex", "new shell", "--quit"];
    let deciding = ["board accept 1a2b/1", "runs accept", "land", "plan approve 1a2b", "plan 'an idea'"];
    for (at, command) in steering.iter().chain(&deciding).enumerate() {
        terminal.send(format!(
            "clear; env -u PARTYLINE_SESSION_KEY \"$PTLN\" {command}; echo \"{at} exit $?\"\r"
        ));
        assert!(terminal.wait_for(&format!("{at} exit 2")).contains("Only a person"));
    }
    assert_eq!(env.ptln(["keepgoing", "--json"]).json()[0]["limit"], 1);
}
