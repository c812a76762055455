//! Antigravity CLI's sessions: `brain/<id>/.system_generated/logs/transcript.jsonl`, with their directories
//! in `history.jsonl`. The conversations themselves are in a format that is not published.

use std::path::{Path, PathBuf};

use ptln_process::Launcher;
use ptln_vocabulary::{Engine, Usage};
use serde_json::Value;

use crate::Problem;
use crate::engine::setup::user_home;
use crate::json::Lenient;
use crate::sessions::{Event, Format, Role, Scan, Scope, Sink, Summary, Transcript, records};

const WITHIN_SESSION: [&str; 3] = [".system_generated", "logs", "transcript.jsonl"];

pub(crate) struct Sessions;

impl Format for Sessions {
    fn places(&self, launcher: &Launcher) -> Vec<PathBuf> {
        vec![user_home(launcher).join(".gemini/antigravity-cli/brain")]
    }

    fn scan(&self, place: &Path, _scope: Scope) -> Scan {
        let enters = |name: &str, depth: usize| depth == 0 || depth < 3 && name == WITHIN_SESSION[depth - 1];
        let is_transcript = |name: &str, depth| depth == 3 && name == WITHIN_SESSION[2];
        Scan::walk(Engine::Antigravity, place, enters, is_transcript).with_notes(|notes| {
            records::beside(&place.with_file_name("history.jsonl"), |prompt| {
                if let (Some(id), Some(dir)) =
                    (prompt["conversationId"].as_str(), prompt["workspace"].as_str())
                {
                    notes.entry(id.to_owned()).or_default().cwd.get_or_insert_with(|| dir.into());
                }
            })
        })
    }

    fn decode(&self, step: &Value, sink: &mut dyn Sink) {
        let content = step["content"].text();
        sink.time(&step["created_at"]);
        match step["type"].text() {
            "USER_INPUT" => {
                let request = content.split_once("<USER_REQUEST>").map_or(content, |(_, request)| request);
                sink.say(Role::User, request.split("</USER_REQUEST>").next().unwrap_or(request));
            }
            "PLANNER_RESPONSE" => {
                sink.text(Event::Model, &step["model"]);
                let [input, output, cache_read] =
                    ["input_tokens", "output_tokens", "cache_read_tokens"].map(|name| step[name].count());
                let usage = Usage { input, output, cache_read, ..Usage::default() };
                sink.take(Event::Spent { id: &step["step_index"].to_string(), usage });
                sink.say(Role::Assistant, content);
                step["tool_calls"]
                    .items()
                    .iter()
                    .for_each(|call| sink.call(call["name"].text(), &call["args"]));
            }
            // Each tool's result has a type of its own.
            _ if step["source"] == "MODEL" => sink.say(Role::ToolOutput, content),
            _ => {}
        }
    }

    fn describe(&self, transcript: &Transcript, summary: &mut Summary) -> Result<(), Problem> {
        let id = transcript.path.iter().nth_back(WITHIN_SESSION.len()).unwrap_or_default();
        summary.id = id.to_string_lossy().into_owned();
        Ok(())
    }
}
