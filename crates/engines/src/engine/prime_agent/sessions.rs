//! prime-agent's sessions: `sessions/<id>.jsonl`. Its records form a tree, and every branch is read.

use std::path::{Path, PathBuf};

use ptln_process::Launcher;
use ptln_vocabulary::{Engine, Usage};
use serde_json::{Value, json};

use crate::engine::setup::user_home;
use crate::json::Lenient;
use crate::sessions::{Event, Format, Role, Scan, Scope, Sink, join_unmarked, texts};

pub(crate) struct Sessions;

impl Format for Sessions {
    fn places(&self, launcher: &Launcher) -> Vec<PathBuf> {
        vec![user_home(launcher).join(".prime/agent/sessions")]
    }

    /// Earlier releases have a folder for each project.
    fn scan(&self, place: &Path, _scope: Scope) -> Scan {
        Scan::walk(Engine::PrimeAgent, place, |_, depth| depth == 0, |name, _| name.ends_with(".jsonl"))
    }

    fn decode(&self, record: &Value, sink: &mut dyn Sink) {
        match record["type"].text() {
            "session" => {
                sink.text(Event::Id, &record["id"]);
                sink.text(Event::Cwd, &record["cwd"]);
                sink.time(&record["timestamp"]);
            }
            "session_info" => sink.text(Event::Name, &record["name"]),
            "message" => {
                sink.time(&record["timestamp"]);
                // An id is short, and a fork keeps both it and the time.
                let id = format!("{} {}", record["id"].text(), record["timestamp"].text());
                message(&record["message"], &id, sink);
            }
            _ => {}
        }
    }

    fn title_marks(&self) -> &'static [&'static str] {
        &["\"session_info\""]
    }

    fn short_id_length(&self, _id: &str) -> usize {
        13
    }
}

fn message(message: &Value, id: &str, sink: &mut dyn Sink) {
    let said = join_unmarked(texts(&message["content"]), &[]);
    match message["role"].text() {
        "user" => sink.say(Role::User, &said),
        "toolResult" => sink.say(Role::ToolOutput, &said),
        "bashExecution" => {
            sink.call("bash", &json!({"command": message["command"]}));
            sink.say(Role::ToolOutput, message["output"].text());
        }
        "assistant" => {
            sink.text(Event::Model, &message["model"]);
            let [input, output, cache_read, cache_write] =
                ["input", "output", "cacheRead", "cacheWrite"].map(|name| message["usage"][name].count());
            // It says 0 for a model whose price it does not know.
            let cost_usd = message["usage"]["cost"]["total"].as_f64().filter(|&cost| cost > 0.0);
            sink.take(Event::Spent { id, usage: Usage { input, output, cache_read, cache_write, cost_usd } });
            sink.say(Role::Assistant, &said);
            for call in message["content"].items().iter().filter(|block| block["type"] == "toolCall") {
                sink.call(call["name"].text(), &call["arguments"]);
            }
        }
        _ => {}
    }
}
