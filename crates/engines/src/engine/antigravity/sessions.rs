//! Antigravity CLI's sessions: `brain/<id>/.system_generated/logs/transcript.jsonl`, with their directories
//! and prompts in `history.jsonl`. The conversations themselves are in a format that is not published.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};

use memchr::memmem;
use ptln_process::Launcher;
use ptln_vocabulary::{Engine, Usage};
use serde_json::Value;

use crate::Problem;
use crate::engine::setup::user_home;
use crate::json::Lenient;
use crate::sessions::{
    Event, Format, Notes, Role, Scan, Scope, Sink, Summary, Transcript, WHOLE, hash, records, unreadable,
};

const WITHIN_SESSION: [&str; 3] = [".system_generated", "logs", "transcript.jsonl"];

pub(crate) struct Sessions;

impl Format for Sessions {
    fn places(&self, launcher: &Launcher) -> Vec<PathBuf> {
        vec![user_home(launcher).join(".gemini/antigravity-cli/brain")]
    }

    fn scan(&self, place: &Path, _scope: Scope) -> Scan {
        let enters = |name: &str, depth: usize| depth == 0 || depth < 3 && name == WITHIN_SESSION[depth - 1];
        let is_transcript = |name: &str, depth| depth == 3 && name == WITHIN_SESSION[2];
        let mut scan = Scan::walk(Engine::Antigravity, place, enters, is_transcript);
        let history = place.with_file_name("history.jsonl");
        let (mut notes, mut prompted) = (Notes::new(), HashMap::<String, (Option<i64>, u64)>::new());
        let read = records::beside(&history, |prompt| {
            let Some(id) = prompt["conversationId"].as_str() else { return };
            let note = notes.entry(id.to_owned()).or_default();
            note.cwd = note.cwd.take().or_else(|| prompt["workspace"].as_str().map(PathBuf::from));
            let (millis, state) = prompted.entry(id.to_owned()).or_default();
            *millis = prompt["timestamp"].as_i64().max(*millis);
            *state = hash((*state, prompt["display"].as_str(), prompt["workspace"].as_str()));
        });
        for transcript in &scan.transcripts {
            prompted.remove(&*transcript.name().to_string_lossy());
        }
        // Of a conversation with no transcript, the prompts are all that can be read.
        let row = |(id, (millis, state))| Transcript::row(Engine::Antigravity, &history, id, millis, state);
        scan.transcripts.extend(prompted.into_iter().map(row));
        scan.problems.extend(read.err());
        scan.with_notes(|all| {
            *all = notes;
            Ok(())
        })
    }

    fn read(&self, transcript: &Transcript, range: Range<u64>, sink: &mut dyn Sink) -> Result<u64, Problem> {
        let Some(id) = &transcript.row else {
            return records::read(transcript, range, sink, |_, step, sink| self.decode(step, sink));
        };
        let finder = memmem::Finder::new(id);
        let read = records::lines(&transcript.path, WHOLE, false, |_, line| {
            let prompts = finder.find(line).map(|_| records::in_line(line)).unwrap_or_default();
            for prompt in prompts.iter().filter(|prompt| prompt["conversationId"] == **id) {
                sink.time(&prompt["timestamp"]);
                sink.text(Event::Cwd, &prompt["workspace"]);
                sink.say(Role::User, prompt["display"].text());
            }
            if sink.is_full() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        read.map(|_| 0).map_err(|error| unreadable(&transcript.path, error))
    }

    fn name<'a>(&self, path: &'a Path) -> Option<&'a std::ffi::OsStr> {
        path.iter().nth_back(WITHIN_SESSION.len())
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
        summary.id = transcript.name().to_string_lossy().into_owned();
        Ok(())
    }
}
