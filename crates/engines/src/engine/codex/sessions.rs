//! Codex's sessions: `sessions/<year>/<month>/<day>/rollout-<time>-<id>.jsonl`, and `archived_sessions/`.
//!
//! Most things are recorded twice: as an event for the screen, and as an item for the model. Releases that
//! number their records have, as a rule, an event for everything. Earlier ones have none for tools.

use std::path::{Path, PathBuf};

use ptln_process::Launcher;
use ptln_vocabulary::Engine;
use serde_json::{Value, json};

use super::stream::usage;
use crate::Problem;
use crate::json::Lenient;
use crate::sessions::{
    Entry, Event, Format, Note, Origin, Role, Scan, Scope, Sink, Summary, Transcript, join_unmarked, records,
    texts,
};

const FOLDERS: [&str; 2] = ["sessions", ARCHIVE];
const ARCHIVE: &str = "archived_sessions";
/// What it tells the model in the user's name. A real prompt that begins so also has its event.
const MARKS: &[&str] = &["<", "# AGENTS.md instructions"];

pub(crate) struct Sessions;

impl Format for Sessions {
    fn places(&self, launcher: &Launcher) -> Vec<PathBuf> {
        FOLDERS.map(|folder| super::home(launcher).join(folder)).into()
    }

    fn scan(&self, place: &Path, _scope: Scope) -> Scan {
        walk(place, "").with_notes(|notes| {
            records::beside(&place.with_file_name("session_index.jsonl"), |record| {
                let name = record["thread_name"].as_str().map(str::to_owned);
                notes.insert(record["id"].text().to_owned(), Note { name, cwd: None });
            })
        })
    }

    fn decode(&self, record: &Value, sink: &mut dyn Sink) {
        let payload = &record["payload"];
        sink.time(&record["timestamp"]);
        match record["type"].text() {
            "session_meta" => header(payload, sink),
            "turn_context" | "token_usage_record" => sink.text(Event::Model, &payload["model"]),
            "event_msg" => event(payload, sink),
            "response_item" => model_item(payload, record["ordinal"].is_u64(), sink),
            _ => {}
        }
    }

    fn describe(&self, transcript: &Transcript, summary: &mut Summary) -> Result<(), Problem> {
        summary.archived = Some(transcript.path.iter().any(|folder| folder == ARCHIVE));
        Ok(())
    }

    fn short_id_length(&self, _id: &str) -> usize {
        13
    }
}

/// The transcript of session `id` in the same home as `transcript`.
pub(crate) fn relative(transcript: &Transcript, id: &str) -> Option<Transcript> {
    let place =
        transcript.path.ancestors().find(|path| FOLDERS.iter().any(|folder| path.ends_with(folder)))?;
    FOLDERS.iter().find_map(|folder| walk(&place.with_file_name(folder), id).transcripts.pop())
}

fn walk(place: &Path, id: &str) -> Scan {
    Scan::walk(
        Engine::Codex,
        place,
        |_, depth| depth < 3,
        |name, _| (name.ends_with(".jsonl") || name.ends_with(".jsonl.zst")) && name.contains(id),
    )
}

fn header(about: &Value, sink: &mut dyn Sink) {
    match about["history_base"]["thread_id"].as_str() {
        Some(id) => {
            sink.take(Event::Continues { id, bytes: about["history_base"]["end_byte_offset"].count() })
        }
        None if about["history_mode"] != "paginated" => sink.text(Event::Copies, &about["forked_from_id"]),
        None => {}
    }
    sink.text(Event::Id, &about["id"]);
    sink.text(Event::Cwd, &about["cwd"]);
    sink.text(Event::Branch, &about["git"]["branch"]);
    if let Some(helper) = about["source"].get("subagent") {
        sink.take(Event::Origin(Origin::SubAgent));
        sink.text(Event::Parent, &about["parent_thread_id"]);
        sink.text(Event::Parent, &helper["thread_spawn"]["parent_thread_id"]);
        sink.text(Event::Title, &about["agent_path"]);
    } else {
        let is_headless =
            about["source"] == "exec" || about["source"] == "mcp" || about["originator"] == "codex_exec";
        sink.take(Event::Origin(if is_headless { Origin::Automated } else { Origin::Person }));
    }
}

fn event(event: &Value, sink: &mut dyn Sink) {
    match event["type"].text() {
        "item_completed" => screen_item(&event["item"], sink),
        "user_message" => sink.say(Role::User, event["message"].text()),
        "agent_message" => sink.say(Role::Assistant, event["message"].text()),
        "task_started" => sink.take(Event::Finished(false)),
        "task_complete" | "turn_aborted" => sink.take(Event::Finished(true)),
        "token_count" if event["info"].is_object() => {
            let [total, last] =
                ["total_token_usage", "last_token_usage"].map(|name| usage(&event["info"][name]));
            sink.take(Event::SpentSoFar { total, last });
        }
        _ => {}
    }
}

fn screen_item(item: &Value, sink: &mut dyn Sink) {
    let said = |content| join_unmarked(texts(content), &[]);
    match item["type"].text() {
        "UserMessage" => sink.say(Role::User, &said(item.get("content").unwrap_or(&item["text"]))),
        "AgentMessage" => {
            sink.say(Role::Assistant, &said(item.get("content").unwrap_or(&item["text"])));
            sink.take(Event::Finished(item["phase"] != "commentary"));
        }
        "CommandExecution" => {
            sink.call("shell", &json!({"command": item["command"]}));
            sink.say(Role::ToolOutput, item["aggregated_output"].text());
        }
        "FileChange" => {
            for (path, change) in item["changes"].as_object().into_iter().flatten() {
                sink.call(
                    "apply_patch",
                    &json!({"path": path, "text": [change["content"], change["unified_diff"]]}),
                );
            }
        }
        "McpToolCall" => {
            sink.call(item["tool"].text(), &item["arguments"]);
            sink.say(Role::ToolOutput, &said(&item["result"]["content"]));
        }
        "WebSearch" => sink.call("web_search", &json!({"query": item["query"]})),
        _ => {}
    }
}

fn model_item(item: &Value, has_event: bool, sink: &mut dyn Sink) {
    let nested = |text: &Value| serde_json::from_str::<Value>(text.text()).ok().filter(Value::is_object);
    let entry = match item["type"].text() {
        "message" => match item["role"].text() {
            "user" => Entry::new(Role::User, &join_unmarked(texts(&item["content"]), MARKS)),
            "assistant" => Entry::new(Role::Assistant, &join_unmarked(texts(&item["content"]), &[])),
            _ => return,
        },
        // From one agent to another.
        "agent_message" => return sink.say(Role::ToolOutput, &join_unmarked(texts(&item["content"]), &[])),
        "function_call" => Entry::call(item["name"].text(), &nested(&item["arguments"]).unwrap_or_default()),
        "local_shell_call" => Entry::call("shell", &json!({"command": item["action"]["command"]})),
        // With events, `exec` is a script around the calls that the events tell of.
        "custom_tool_call" if !has_event || item["name"] != "exec" => {
            Entry::call(item["name"].text(), &item["input"])
        }
        "function_call_output" | "custom_tool_call_output" => {
            let wrapped = nested(&item["output"]).filter(|wrapper| wrapper["output"].is_string());
            let output = &wrapped.as_ref().unwrap_or(item)["output"];
            let output = output.get("content").or(output.get("output")).unwrap_or(output);
            Entry::new(Role::ToolOutput, &join_unmarked(texts(output), &[]))
        }
        _ => return,
    };
    if !entry.text.is_empty() {
        sink.take(if has_event { Event::Echo(entry) } else { Event::Said(entry) });
    }
}
