//! The browser and open sessions, in the built-in host. A script stands in for the engines' terminal UIs here,
//! and the end-to-end tests use the real ones.

mod browser;
mod handoff;
mod keep_going;
mod menu;
mod opening;
mod planning;
mod state;
mod tools;
mod workspace;

use std::path::PathBuf;

use ptln_testkit::transcripts::Transcript;
use ptln_testkit::{TestEnv, wait_until};
use serde_json::{Value, json};

const LOGIN: &str = "aaaa1111-0000-4000-8000-000000000001";
const CACHE: &str = "bbbb2222-0000-4000-8000-000000000002";
pub(crate) const PREFIX: &str = "\x1c";

/// Notes how it was started, and then runs each line that is typed as a shell command.
const ENGINE: &str = r#"#!/bin/sh
printf '%s\0' "$PWD" "$@" >"$ROOT/tmp/start-$$" && mv "$ROOT/tmp/start-$$" "$ROOT/started/$PARTYLINE_SESSION_KEY"
echo "ready in ${PWD##*/} as $PARTYLINE_SESSION_KEY"
while read -r line; do eval "$line"; done
"#;

pub(crate) fn machine() -> TestEnv {
    let mut env = crate::support::confined_project();
    env.set_var("PARTYLINE_MUX", "classic");
    env.set_var("SHELL", "/bin/sh");
    env.set_var("PS1", "shell> ");
    env.write(env.path("bin/claude"), ENGINE);
    std::fs::create_dir(env.path("started")).unwrap();
    env
}

/// A machine with two sessions of Claude Code, the one about the cache being the newer.
fn used_machine() -> TestEnv {
    let env = machine();
    std::fs::create_dir(env.path("api")).unwrap();
    Transcript::claude(LOGIN, env.repo())
        .at("2026-03-01T10:00:00Z")
        .branch("fix-login")
        .user("Fix the login test")
        .tool("cargo test", "error: the token is rancid")
        .agent("The clock was wrong.")
        .write(env.home());
    Transcript::claude(CACHE, env.path("api"))
        .at("2026-03-02T10:00:00Z")
        .user("Add a cache 缓存")
        .agent("Added.")
        .write(env.home());
    env
}

/// Runs a command that opens one session, and gives what it reports of that.
#[track_caller]
fn open(env: &TestEnv, args: &[&str]) -> Value {
    env.ptln([&["--json"], args].concat()).expect_exit(0).json()[0].take()
}

/// The directory and arguments that the engine of `opened` was started with.
#[track_caller]
fn start_of(env: &TestEnv, opened: &Value) -> (PathBuf, Vec<String>) {
    let file = env.path("started").join(opened["key"].as_str().unwrap());
    wait_until("the engine to start", || file.exists());
    let mut words: Vec<_> = env.read(file).split_terminator('\0').map(str::to_owned).collect();
    (words.remove(0).into(), words)
}

fn starts(env: &TestEnv) -> usize {
    std::fs::read_dir(env.path("started")).unwrap().count()
}

/// Runs the hook that the engine of `opened` was given for `event`, as that engine would.
#[track_caller]
fn hook(env: &TestEnv, opened: &Value, event: &str, mut fields: Value) -> Value {
    let (_, args) = start_of(env, opened);
    let plugin = args.iter().find_map(|arg| arg.strip_prefix("--plugin-dir=")).unwrap();
    let hooks: Value = serde_json::from_str(&env.read(format!("{plugin}/hooks/hooks.json"))).unwrap();
    (fields["hook_event_name"], fields["session_id"]) = (json!(event), opened["id"].clone());
    env.write(env.path("event"), fields.to_string());
    let command = hooks["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap();
    let reply = env.sh(&format!("{{ {command}; }} <\"$ROOT/event\""));
    if reply.is_empty() { Value::Null } else { serde_json::from_str(&reply).unwrap() }
}

fn state(env: &TestEnv) -> Value {
    env.ptln(["state"]).expect_exit(0).json()
}
