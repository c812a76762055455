//! The engines' own terminal UIs in the host: started, watched, kept going, asked, brought back and handed off.

use std::time::{Duration, Instant};

use ptln_testkit::engines::{self, CLAUDE, CODEX, LLM, Pinned};
use ptln_testkit::{Running, ScriptedModel, Step, Terminal, TestEnv, wait_until};
use serde_json::{Value, json};

use crate::stage::ptln;

pub(crate) const SERVER: &str = "partyline-context-threads";

macro_rules! stories {
    ($($name:ident: $engine:ident in $host:literal;)+) => {$(
        #[test]
        #[ignore = "needs tmux and the real engines: cargo xtask e2e"]
        fn $name() {
            a_days_work(engines::$engine, $host);
        }
    )+};
}

stories! {
    claude_in_tmux: CLAUDE in "tmux";
    claude_in_classic: CLAUDE in "classic";
    codex_in_tmux: CODEX in "tmux";
    gemini_in_classic: GEMINI in "classic";
    opencode_in_tmux: OPENCODE in "tmux";
    goose_in_classic: GOOSE in "classic";
}

pub(crate) fn machine(engines: &[Pinned], host: &str) -> (TestEnv, ScriptedModel) {
    let (mut env, model) = (TestEnv::new(ptln()), ScriptedModel::start());
    engines.iter().for_each(|engine| engine.connect_interactive(&mut env, &model));
    env.set_var("PARTYLINE_MUX", host);
    (env, model)
}

fn state(env: &TestEnv) -> Value {
    env.ptln(["state"]).expect_exit(0).json()
}

#[track_caller]
pub(crate) fn wait_for_status(env: &TestEnv, terminal: &Terminal, status: &str) {
    terminal.wait_until(status, |_| state(env)["sessions"][0]["status"] == status);
}

/// Presses Enter while a session asks, and again if its dialog was not yet taking keys.
#[track_caller]
pub(crate) fn approve_until(env: &TestEnv, terminal: &Terminal, what: &str, is_done: impl Fn() -> bool) {
    let mut pressed = Instant::now();
    terminal.wait_until(what, |_| {
        if pressed.elapsed() > Duration::from_millis(700) && state(env)["waiting"] != 0 {
            terminal.send("\r");
            pressed = Instant::now();
        }
        is_done()
    });
}

pub(crate) fn say(terminal: &Terminal, words: &str) {
    terminal.send(format!("\x1b[200~{words}\x1b[201~"));
    terminal.wait_for(words);
    // An Enter that follows at once is taken for part of the paste.
    std::thread::sleep(Duration::from_millis(500));
    terminal.send("\r");
}

fn a_days_work(engine: Pinned, host: &str) {
    let (env, model) = machine(&[engine], host);
    env.ptln(["memory", "add", "constraint", "Money is whole cents"]).expect_exit(0);
    env.commit(&[("hold", "#!/bin/sh\ntouch \"$ROOT/held\"\nwhile [ -e hold ]; do sleep 0.1; done\n")]);
    model.on("First task", [engine.shell_that_asks("./hold"), Step::say("First reply.")]);
    model.on("(turn 1 of 2)", [Step::say("Second reply.")]);
    model.on("(turn 2 of 2)", [Step::say("Third reply.")]);
    model.on("Last task", [Step::say("Last reply.")]);

    let mut terminal = env.terminal(["new", "--prompt", "First task", "--keep-going", "2"]);
    terminal.wait_for("1 waiting");
    assert_eq!((&state(&env)["host"], &state(&env)["waiting"]), (&json!(host), &json!(1)));
    approve_until(&env, &terminal, "the command", || env.path("held").exists());
    wait_for_status(&env, &terminal, "working");
    std::fs::remove_file(env.repo().join("hold")).unwrap();
    terminal.wait_for("Third reply.");
    wait_for_status(&env, &terminal, "idle");
    terminal.wait_for("to its cap, 2/2 · memory: 1 fact");
    assert!(
        model.requests_for("First task").iter().any(|request| request.body.contains("Money is whole cents"))
    );

    let listed = env.ptln(["llms", "ls", "--json"]).json();
    let session =
        (listed.as_array().unwrap().len(), &listed[0]["id"], &listed[0]["cwd"], &listed[0]["status"]);
    assert_eq!(session, (1, &state(&env)["sessions"][0]["id"], &json!(env.repo()), &json!("idle")));
    env.ptln(["tmux", "--quit"]).expect_exit(0);
    assert_eq!(terminal.finish(), 0);
    terminal.assert_restored();

    let terminal = env.terminal(["--resume"]);
    terminal.wait_for("Third reply.");
    wait_for_status(&env, &terminal, "idle");
    say(&terminal, "Last task");
    terminal.wait_for("Last reply.");
    assert!(model.requests_for("Last task").iter().any(|request| request.body.contains("Second reply.")));
    assert_eq!(state(&env)["sessions"][0]["id"], listed[0]["id"]);
}

#[test]
#[ignore = "needs tmux and the real engines: cargo xtask e2e"]
fn a_conversation_is_handed_off_and_its_first_agent_can_be_asked() {
    let (env, model) = machine(&[CLAUDE, CODEX], "tmux");
    model.on("Port the parser", [Step::say("The lexer is left.")]);
    let terminal = env.terminal(["new", "claude", "--prompt", "Port the parser"]);
    terminal.wait_until("the reply", |_| env.ptln(["llms", "search", "lexer"]).stdout.contains("is left"));
    wait_for_status(&env, &terminal, "idle");

    let id = state(&env)["sessions"][0]["id"].as_str().unwrap().to_owned();
    let ask = Step::mcp(SERVER, "ask_session", json!({"session": id, "question": "Which lexer?"}));
    model.on("How it ended", [Step::say("I have it.")]);
    model.on(
        "Ask the other",
        [Step::mcp(SERVER, "search_sessions", json!({"query": "lexer"})), ask, Step::say("Now I know.")],
    );
    model.on("Which lexer?", [Step::say("The one in scan.c.")]);
    env.ptln(["handoff", &id, "--to", "codex"]).expect_exit(0);
    terminal.wait_for("I have it.");
    assert!(
        model
            .requests_for("How it ended")
            .iter()
            .any(|request| request.prompt.contains("> The lexer is left."))
    );

    terminal.wait_until("its turn to end", |_| state(&env)["sessions"][1]["status"] == "idle");
    say(&terminal, "Ask the other");
    approve_until(&env, &terminal, "the answer", || terminal.screen().contains("Now I know."));
    let results = model.requests_for("Ask the other").pop().unwrap().tool_results;
    assert!(
        results[0].contains(&format!("claude:{id}")) && results[1].contains("The one in scan.c."),
        "{results:?}"
    );
}

#[test]
#[ignore = "needs the real engines: cargo xtask e2e"]
fn gemini_keeps_a_setting_and_comes_back_though_nothing_was_said() {
    let (env, _model) = machine(&[engines::GEMINI], "classic");
    let terminal = env.terminal(["new"]);
    terminal.wait_for("Type your message");
    terminal.wait_until("its session", |_| {
        state(&env)["sessions"][0]["id"].as_str().is_some_and(|id| id.len() > 8)
    });
    say(&terminal, "/vim");
    terminal.wait_for("INSERT");
    env.ptln(["--quit"]).expect_exit(0);
    wait_until("the setting", || env.read(env.home().join(".gemini/settings.json")).contains("vimMode"));
    env.terminal(["--resume"]).wait_for("INSERT");
}

#[test]
#[ignore = "needs the real engines: cargo xtask e2e"]
fn llm_is_recognised_by_its_log_and_resumed() {
    let (env, model) = machine(&[LLM], "classic");
    model.on("First task", [Step::say("First reply.")]);
    model.on("Last task", [Step::say("Last reply.")]);
    env.terminal(["new", "--prompt", "First task"]).wait_for("First reply.");
    wait_until("it to be logged", || env.ptln(["llms", "ls", "--json"]).json()[0]["status"] == "idle");
    env.ptln(["--quit"]).expect_exit(0);

    let terminal = env.terminal(["--resume"]);
    terminal.wait_for("\n>");
    terminal.send("Last task\r");
    terminal.wait_for("Last reply.");
    assert!(model.requests_for("Last task")[0].body.contains("First reply."));
}

#[test]
#[ignore = "needs D-Bus and the real engines: cargo xtask e2e"]
#[cfg(target_os = "linux")]
fn the_desktop_is_told_of_a_question_that_nobody_sees() {
    let (mut env, model) = machine(&[CLAUDE], "tmux");
    let address = format!("unix:path={}", env.path("bus").display());
    let config = format!(
        "<busconfig><listen>{address}</listen><policy context='default'><allow own='*'/>\
         <allow send_destination='*'/><allow receive_sender='*'/></policy></busconfig>"
    );
    env.write(env.path("bus.conf"), config);
    let _bus = Running::start(
        env.command("dbus-daemon").arg("--nofork").arg("--config-file").arg(env.path("bus.conf")),
    );
    wait_until("the bus", || env.path("bus").exists());
    env.set_var("DBUS_SESSION_BUS_ADDRESS", address);
    let _monitor =
        Running::start(env.command("sh").args(["-c", "exec dbus-monitor --session >\"$ROOT/calls\""]));
    wait_until("the monitor", || env.read("calls").contains("NameLost"));

    model.on("Tidy up", [CLAUDE.shell_that_asks("echo '<b>' >note")]);
    env.ptln(["new", "--prompt", "Tidy up"]).expect_exit(0);
    wait_until("a notification", || env.read("calls").contains("Claude Code needs you in my repo"));
    let calls = env.read("calls");
    assert!(calls.contains("member=Notify") && !calls.contains("<b>"), "{calls}");
}
