use ptln_vocabulary::Activity::{Idle, Waiting, Working};
use ptln_vocabulary::Engine::{self, Claude, Codex, Gemini, Goose};
use serde_json::{Value, json};

use super::Home;
use crate::interactive::{Signal, has_stop_hook, hook_reply, read_hook};

fn input(name: &str, mut event: Value) -> Vec<u8> {
    event["hook_event_name"] = name.into();
    event["session_id"] = "id".into();
    event.to_string().into()
}

#[test]
fn real_events_are_read() {
    let bash = json!({"tool_name": "Bash", "tool_input": {"command": "rm -r \u{1b}[1mbuild\nls"}});
    let ask =
        json!({"tool_name": "request_user_input", "tool_input": {"questions": [{"question": "Which?"}]}});
    let shell = json!({"details": {"type": "exec", "title": "Confirm Shell Command", "command": "ls"}});
    let said = |text: &str| json!({"last_assistant_message": text});
    let cases = [
        // It also comes in the middle of a turn.
        (Claude, "SessionStart", json!({"source": "compact"}), None, None, None),
        (Claude, "UserPromptSubmit", json!({"prompt": "Go"}), Some(Working), None, None),
        (Claude, "PermissionRequest", bash, Some(Waiting), Some("Bash: rm -r build"), None),
        (Claude, "Stop", said("Done."), Some(Idle), None, Some("Done.")),
        (Claude, "StopFailure", said("API Error: 400"), Some(Idle), Some("API Error: 400"), None),
        (Codex, "PreToolUse", ask, Some(Waiting), Some("Which?"), None),
        (Codex, "Stop", json!({"last_assistant_message": null}), Some(Idle), None, Some("")),
        (Codex, "Interrupt", json!({}), Some(Idle), None, None),
        (Gemini, "Notification", shell, Some(Waiting), Some("Shell Command: ls"), None),
        (Gemini, "AfterAgent", json!({"prompt_response": "[no response text]"}), Some(Idle), None, None),
        // As after an error.
        (Goose, "Stop", json!({}), Some(Idle), None, None),
    ];
    let scratch = Home::new();
    for (engine, name, event, activity, reason, stopped) in cases {
        let (input, owned) = (input(name, event), |text: Option<&str>| text.map(str::to_owned));
        let expected = Signal {
            session_id: owned(Some("id")),
            activity,
            reason: owned(reason),
            stopped: owned(stopped),
        };
        assert_eq!(read_hook(engine, &input), expected, "{engine} {name}");
        let reply = stopped.map_or("", |_| r#"{"decision":"block","reason":"Go on"}"#);
        assert_eq!(hook_reply(engine, &input, Some("Go on"), &scratch.path("")), reply, "{engine} {name}");
        assert_eq!(hook_reply(engine, &input, None, &scratch.path("")), "");
    }
}

#[test]
fn only_a_subagents_questions_count() {
    let from_subagent =
        |name| read_hook(Claude, &input(name, json!({"agent_id": "a", "tool_name": "Write"})));
    assert_eq!([from_subagent("PostToolUse"), from_subagent("Stop")], [Signal::default(), Signal::default()]);
    let asks = Signal { activity: Some(Waiting), reason: Some("Write".to_owned()), ..Signal::default() };
    assert_eq!(from_subagent("PermissionRequest"), asks);
}

#[test]
fn geminis_last_reply_comes_from_its_transcript() {
    let home = Home::new();
    let event = json!({"prompt_response": "One. ne.\nTwo. wo.", "transcript_path": home.path("chat")});
    let stopped = |transcript: &str| {
        home.write("chat", transcript);
        read_hook(Gemini, &input("AfterAgent", event.clone())).stopped
    };
    let replied = "{\"type\":\"gemini\",\"content\":\"Two.\"}\n{\"$set\":{}}\n";
    assert_eq!(stopped(replied).as_deref(), Some("Two."));
    assert_eq!(stopped(&format!("{replied}{{\"type\":\"user\"}}\n{{\"$rewindTo\":\"a\"}}\n")), None);
}

#[test]
fn what_is_not_an_event_says_nothing() {
    for &engine in Engine::ALL {
        for input in ["", "[]", "\"Stop\"", "{\"hook_event_name\":\"Stop\"", "{\"hook_event_name\":\"New\"}"]
        {
            assert_eq!(read_hook(engine, input.as_bytes()), Signal::default());
        }
    }
    let with_hook: Vec<_> = Engine::ALL.iter().filter(|&&engine| has_stop_hook(engine)).collect();
    assert_eq!(with_hook, [&Claude, &Codex, &Gemini, &Engine::Opencode, &Goose]);
}
