//! What the engines' files hold, in the shapes that their current releases cannot be made to write.

use std::path::Path;

use ptln_sessions::{Filter, Origin};
use ptln_testkit::transcripts::Transcript;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use crate::{ALL, Machine};

type Begin = fn(&str, &'static str) -> Transcript;

#[test]
fn three_engines_read_alike() {
    let machine = Machine::new();
    let engines: [(Begin, _, _); 3] = [
        (Transcript::claude, "claude-one", "Bash"),
        (Transcript::codex, "codex-one", "shell"),
        (Transcript::gemini, "gemini-one", "run_shell_command"),
    ];
    for (begin, id, tool) in engines {
        let mut transcript =
            begin(id, "/code/my.app").model("m").user("\nFix it\nnow").tool("make", "It broke");
        transcript.write(&machine);
        assert!(!machine.find(id).agent_spoke_last);
        transcript.model("n").user("Again").agent("Fixed").write(&machine);
        begin(&format!("helper-{id}"), "/code/my.app").sub_agent_of(id).user("Look").write(&machine);

        let session = machine.find(id);
        assert_eq!((&*session.title, session.model.as_deref()), ("Fix it", Some("n")));
        assert_eq!(
            (session.cwd.as_deref(), session.agent_spoke_last),
            (Some(Path::new("/code/my.app")), true)
        );
        let call = format!("ToolCall {tool}: make");
        assert_eq!(
            machine.said(id),
            ["User Fix it\nnow", &call, "ToolOutput It broke", "User Again", "Assistant Fixed"]
        );
        assert_eq!(machine.tokens(id), 240);
        let all = machine.catalog().list(&ALL).unwrap().items;
        let helper = all.iter().find(|other| other.parent.as_deref() == Some(id)).unwrap();
        assert_eq!(helper.origin, Origin::SubAgent);
    }
    assert_eq!(machine.ids(&Filter::default()), ["gemini-one", "codex-one", "claude-one"]);
    for not_said in ["boilerplate", "timestamp", "aggregated_output", "exec_command"] {
        assert_eq!(machine.found(not_said), [""; 0], "{not_said}");
    }
}

#[test]
fn claude_keeps_its_name_and_is_a_persons_once_they_take_it_up() {
    let machine = Machine::new();
    let name = |name: &str| json!({"type": "custom-title", "customTitle": name});
    let write =
        json!({"type": "tool_use", "name": "Write", "input": {"file_path": "a.rs", "content": "walrus"}});
    let mut transcript = Transcript::claude("one", "/a")
        .headless()
        .user("<command-name>/plan</command-name><command-args>the narwhal</command-args>")
        .user("Hi")
        .record(name("First"))
        .record(name("Second\x1b[2J"))
        .record(json!({"type": "assistant", "message": {"content": [write]}}))
        .tool("cat a.rs", "text\n<system-reminder>Take care</system-reminder>");
    let path = transcript.write(&machine);
    assert_eq!((&*machine.find("one").title, machine.find("one").origin), ("Second", Origin::Automated));
    assert_eq!(machine.find("one").tail(1000).unwrap()[2].file.as_deref(), Some("a.rs"));
    assert_eq!((machine.found("walrus narwhal").len(), machine.found("care").len()), (1, 0));

    let typed = json!({"type": "user", "entrypoint": "cli", "cwd": "/b", "message": {"content": "Mine now"}});
    transcript.tool("cat log", &"line\n".repeat(50_000)).record(typed).write(&machine);
    let session = machine.find("one");
    assert_eq!((&*session.title, session.origin, session.cwd), ("Second", Origin::Person, Some("/a".into())));
    assert_eq!(session.path, path);
}

#[test]
fn claude_loses_only_the_elements_that_it_wrote() {
    let machine = Machine::new();
    let command = |name: &str, args: &str| {
        format!("<command-name>{name}</command-name>\n<command-args>{args}</command-args>")
    };
    let call = json!({"type": "tool_use", "name": "serve", "input": {"port": 8443}});
    Transcript::claude("one", "/later")
        .user(&command("/model", "big"))
        .user(&command("/review", "the login page"))
        .user("<system-reminder>Hidden</system-reminder>\nReal")
        .user("<ide_selection>Hidden</ide_selection> why")
        .user("<command-line> tools")
        .user("<bash-input>make</bash-input>")
        .user("<bash-stdout>Made</bash-stdout><bash-stderr></bash-stderr>")
        .user("<pasted_content id=\"1\">Pasted</pasted_content id=\"1\">")
        .record(json!({"type": "assistant", "message": {"content": [call]}}))
        .write(&machine);
    let said = "User /review the login page|User Real|User why|User <command-line> tools|ToolCall Bash: make|\
        ToolOutput Made|User Pasted|ToolCall serve";
    assert_eq!(machine.said("one").join("|"), said);
    assert_eq!((machine.found("8443 big").len(), machine.found("hidden").len()), (1, 0));

    let user = |text: String| json!({"type": "user", "cwd": "/later", "message": {"content": text}});
    let records =
        [json!({"type": "system", "cwd": "/first"}), user(command("/clear", "")), user(command("/init", ""))];
    machine.write_lines(".claude/projects/-a/two.jsonl", &records);
    assert_eq!((&*machine.find("two").title, machine.find("two").cwd), ("/init", Some("/first".into())));
    machine.write_lines(
        ".claude/projects/-a/3.jsonl",
        &[json!({"type": "summary", "summary": "Summed"}), user("Hi".into())],
    );
    assert_eq!(machine.find("3").title, "Summed");
}

#[test]
fn a_numbered_codex_file_needs_no_events() {
    let machine = Machine::new();
    let item = |payload: Value| json!({"ordinal": 1, "type": "response_item", "payload": payload});
    let reply = json!({"type": "item_completed", "item": {"type": "AgentMessage", "text": "narwhal"}});
    let mut records = vec![
        json!({"type": "session_meta", "payload": {"id": "one", "cwd": "/a"}}),
        item(json!({"type": "message", "role": "user", "content": [{"text": "Hi"}]})),
        item(json!({"type": "custom_tool_call_output", "output": "walrus"})),
        item(json!({"type": "function_call_output", "output": {"content": "seal"}})),
    ];
    machine.write_lines(".codex/sessions/one.jsonl", &records);
    assert_eq!(machine.said("one"), ["User Hi", "ToolOutput walrus", "ToolOutput seal"]);
    records.push(json!({"ordinal": 2, "type": "event_msg", "payload": reply}));
    machine.write_lines(".codex/sessions/one.jsonl", &records);
    assert_eq!((&*machine.find("one").title, machine.found("hi walrus seal narwhal").len()), ("Hi", 1));
}

#[test]
fn a_record_after_a_fragment_or_nuls_is_read() {
    let machine = Machine::new();
    let first = Transcript::claude("one", "/a").user("One").raw("{\"type\": \"us");
    first.user("Two \"}\\").raw("\0\0\0").agent("Three").write(&machine);
    assert_eq!(machine.said("one"), ["User One", "User Two \"}\\", "Assistant Three"]);
    assert!(machine.find("one").agent_spoke_last);
}

#[test]
fn an_antigravity_conversation_can_be_only_in_the_history() {
    let machine = Machine::new();
    let prompt =
        |id, text| json!({"conversationId": id, "display": text, "workspace": "/a", "timestamp": 1000});
    let prompts = [prompt("one", "Hi"), prompt("other", "one"), prompt("one", "walrus")];
    machine.write_lines(".gemini/antigravity-cli/history.jsonl", &prompts);
    assert_eq!(machine.said("one"), ["User Hi", "User walrus"]);
    assert_eq!((machine.find("one").cwd, machine.found("walrus")), (Some("/a".into()), vec!["one".into()]));
    machine.write(
        ".gemini/antigravity-cli/brain/one/.system_generated/logs/transcript.jsonl",
        r#"{"type": "USER_INPUT", "content": "Hi"}"#,
    );
    assert_eq!(
        machine.catalog().list(&ALL).unwrap().items.iter().map(|it| &*it.title).collect::<Vec<_>>(),
        ["Hi", "one"]
    );
}

#[test]
fn a_codex_fork_begins_with_its_parent_even_when_that_is_archived_and_compressed() {
    let machine = Machine::new();
    let mut parent = Transcript::codex("parent", "/a").user("Plan it").agent("A plan");
    let path = parent.write(&machine);
    let base = json!({"thread_id": "parent", "end_byte_offset": path.metadata().unwrap().len()});
    parent.user("Only in the parent").write(&machine);
    let compressed = compress_to_vec(&*fs_err::read(&path).unwrap(), CompressionLevel::Fastest);
    machine.write(".codex/archived_sessions/rollout-parent.jsonl.zst", compressed);
    fs_err::remove_file(path).unwrap();
    let event = |payload: Value| json!({"ordinal": 9, "type": "event_msg", "payload": payload});
    let counts = json!({"total_token_usage": {"input_tokens": 107, "output_tokens": 20}, "last_token_usage": {"input_tokens": 7}});
    let records = [
        json!({"type": "session_meta", "payload": {"id": "fork", "cwd": "/a", "history_base": base}}),
        event(
            json!({"type": "item_completed", "item": {"type": "AgentMessage", "content": [{"text": "Forked"}]}}),
        ),
        event(json!({"type": "token_count", "info": counts})),
        event(json!({"type": "token_count", "info": counts})),
    ];
    machine.write_lines(".codex/sessions/2027/01/02/rollout-fork.jsonl", &records);

    assert_eq!(machine.said("fork"), ["User Plan it", "Assistant A plan", "Assistant Forked"]);
    assert_eq!((&*machine.find("fork").title, machine.tokens("fork")), ("Plan it", 7));
    assert_eq!(
        (machine.ids(&Filter::default()), machine.found("only")),
        (vec!["fork".into()], vec!["parent".into()])
    );
    let names = ["Old", "New"].map(|name| json!({"id": "fork", "thread_name": name}));
    machine.write_lines(".codex/session_index.jsonl", &names);
    assert_eq!(machine.find("fork").title, "New");
}

#[test]
fn an_earlier_codex_says_each_thing_once() {
    let machine = Machine::new();
    let item = |payload: Value| json!({"type": "response_item", "payload": payload});
    let event =
        |kind: &str, text: &str| json!({"type": "event_msg", "payload": {"type": kind, "message": text}});
    let message =
        |role: &str, text: &str| item(json!({"type": "message", "role": role, "content": [{"text": text}]}));
    let patch = "*** Begin Patch\n*** Update File: a.rs\n+new\n*** End Patch";
    let records = [
        json!({"type": "session_meta", "payload": {"id": "old", "cwd": "/a", "source": "cli"}}),
        message("user", "# AGENTS.md instructions for /a"),
        message("user", "List it"),
        event("user_message", "List it"),
        item(
            json!({"type": "function_call", "name": "shell", "arguments": r#"{"command": ["bash", "-lc", "ls"]}"#}),
        ),
        item(json!({"type": "function_call_output", "output": r#"{"output": "a.rs", "metadata": {}}"#})),
        item(json!({"type": "custom_tool_call", "name": "apply_patch", "input": patch})),
        event("agent_message", "Done"),
        message("assistant", "Done"),
    ];
    machine.write_lines(".codex/sessions/2025/01/02/rollout-old.jsonl", &records);
    let said = [
        "User List it",
        "ToolCall shell: ls",
        "ToolOutput a.rs",
        "ToolCall apply_patch: a.rs",
        "Assistant Done",
    ];
    assert_eq!(machine.said("old"), said);
}

#[test]
fn an_earlier_gemini_has_a_directory_only_if_its_hash_is_known() {
    let machine = Machine::new();
    let hash = "6a50dc8584134c7de537c0052ff6d236bf874355e050c90523e0c5ff2a543a28";
    let messages = json!([{"id": "1", "type": "user", "content": "Hi"}, {"id": "2", "type": "gemini", "content": "Hello"}]);
    let session =
        json!({"sessionId": "old", "projectHash": hash, "summary": "A greeting", "messages": messages});
    machine.write(&format!(".gemini/tmp/{hash}/chats/session-old.json"), format!("{session:#}"));

    assert_eq!((&*machine.find("old").title, machine.find("old").cwd), ("A greeting", None));
    assert_eq!(machine.said("old"), ["User Hi", "Assistant Hello"]);
    machine.write(".gemini/projects.json", r#"{"projects": {"/a": "a"}}"#);
    assert_eq!(machine.find("old").cwd, Some("/a".into()));
}

#[test]
fn what_gemini_took_back_is_not_found_but_was_paid_for() {
    let machine = Machine::new();
    let mut transcript = Transcript::gemini("one", "/a").user("Hi").agent("Kept").agent("Regretted");
    transcript.write(&machine);
    machine.catalog().index().unwrap();
    assert_eq!(machine.found("regretted"), ["one"]);
    transcript.record(json!({"$rewindTo": "msg_one_000000000002"})).write(&machine);
    assert_eq!((machine.found("regretted").len(), machine.tokens("one")), (0, 240));
}

#[test]
fn antigravity_and_prime_agent_read_as_published() {
    let machine = Machine::new();
    let call = json!([{"name": "run_command", "args": {"Cwd": "/a", "CommandLine": "ls"}}]);
    let steps = [
        json!({"type": "USER_INPUT", "content": "<USER_REQUEST>\nList it\n</USER_REQUEST>\n<ADDITIONAL_METADATA>"}),
        json!({"source": "SYSTEM", "type": "CONVERSATION_HISTORY", "content": "Boilerplate"}),
        json!({"source": "MODEL", "type": "PLANNER_RESPONSE", "tool_calls": call, "input_tokens": 120}),
        json!({"source": "MODEL", "type": "RUN_COMMAND", "content": "a.rs"}),
    ];
    machine.write_lines(".gemini/antigravity-cli/brain/agy/.system_generated/logs/transcript.jsonl", &steps);
    machine.write_lines(
        ".gemini/antigravity-cli/history.jsonl",
        &[json!({"conversationId": "agy", "workspace": "/a"})],
    );
    let message = |message: Value| json!({"type": "message", "id": "a1b2c3d4", "message": message});
    let call = json!([{"type": "toolCall", "name": "run_command", "arguments": {"code": "ls"}}]);
    let records = [
        json!({"type": "session", "version": 3, "id": "prime", "cwd": "/a"}),
        message(json!({"role": "user", "content": "List it"})),
        message(json!({"role": "assistant", "content": call, "usage": {"input": 100, "cacheRead": 20}})),
        message(json!({"role": "toolResult", "content": [{"type": "text", "text": "a.rs"}]})),
    ];
    machine.write_lines(".prime/agent/sessions/prime.jsonl", &records);

    for id in ["agy", "prime"] {
        assert_eq!(machine.said(id), ["User List it", "ToolCall run_command: ls", "ToolOutput a.rs"]);
        assert_eq!((machine.find(id).cwd, machine.tokens(id)), (Some("/a".into()), 120));
    }
}

#[test]
fn a_byte_order_mark_crlf_and_broken_text_lose_nothing() {
    let machine = Machine::new();
    let half =
        r#"{"type": "event_msg", "payload": {"type": "agent_message", "message": "Cut \ud83d, \\ud83d"}}"#;
    let path = Transcript::codex("one", "/a").user("Hi").raw(&format!("\n{half}\n")).write(&machine);
    let text = fs_err::read_to_string(&path).unwrap();
    fs_err::write(&path, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    assert_eq!(machine.said("one"), ["User Hi", "Assistant Cut \u{fffd}, \\ud83d"]);
}
