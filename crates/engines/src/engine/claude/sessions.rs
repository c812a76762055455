//! Claude Code's sessions: `projects/<directory>/<id>.jsonl`, and `<id>/subagents/agent-<x>.jsonl` beside them.

mod prompt;

use std::ops::Range;
use std::path::{Path, PathBuf};

use ptln_process::Launcher;
use ptln_vocabulary::{Engine, Usage, text};
use serde_json::Value;

use crate::Problem;
use crate::json::Lenient;
use crate::sessions::{
    Event, Format, Origin, Role, Scan, Scope, Sink, Summary, Transcript, join_unmarked, records, texts,
};

const SUB_AGENT: &str = "agent-";

pub(crate) struct Sessions;

impl Format for Sessions {
    fn places(&self, launcher: &Launcher) -> Vec<PathBuf> {
        vec![super::home(launcher).join("projects")]
    }

    fn scan(&self, place: &Path, scope: Scope) -> Scan {
        let enters = |name: &str, depth| match depth {
            0 => true,
            2 => name == "subagents",
            _ => scope == Scope::Everything && depth < 5,
        };
        Scan::walk(Engine::Claude, place, enters, |name, depth| {
            name.ends_with(".jsonl") && (depth == 1 || depth > 2 && name.starts_with(SUB_AGENT))
        })
    }

    fn decode(&self, record: &Value, sink: &mut dyn Sink) {
        sink.text(Event::Cwd, &record["cwd"]);
        match record["type"].text() {
            kind @ ("user" | "assistant") => {
                setting(record, sink);
                if record["isMeta"] != true && record["isCompactSummary"] != true {
                    if kind == "user" { user(record, sink) } else { assistant(record, sink) }
                }
            }
            "attachment" if record["attachment"]["type"] == "queued_command" => {
                prompt::tell(texts(&record["attachment"]["prompt"]), sink);
            }
            "custom-title" => sink.text(Event::Name, &record["customTitle"]),
            "ai-title" => sink.text(Event::Title, &record["aiTitle"]),
            "summary" => sink.text(Event::Title, &record["summary"]),
            "cost-state" => {
                for (model, usage) in record["modelUsage"].as_object().into_iter().flatten() {
                    sink.take(Event::CostSoFar { model, usd: usage["costUSD"].as_f64().unwrap_or(0.0) });
                }
            }
            _ => {}
        }
    }

    /// Earlier releases put what sub-agents say among the session's own records.
    fn read(&self, transcript: &Transcript, range: Range<u64>, sink: &mut dyn Sink) -> Result<u64, Problem> {
        let is_sub_agent =
            transcript.path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(SUB_AGENT));
        records::read(transcript, range, sink, |_, record, sink| {
            if is_sub_agent || record["isSidechain"] != true {
                return self.decode(record, sink);
            }
            self.decode(record, &mut |event: Event<'_>| match event {
                Event::Said(entry) => sink.take(Event::Echo(entry)),
                other => sink.take(other),
            });
        })
    }

    /// A resumed or forked session can begin with records that bear another's id, so the file's name counts.
    fn describe(&self, transcript: &Transcript, summary: &mut Summary) -> Result<(), Problem> {
        summary.id = transcript.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if summary.name.is_none() {
            records::beside(&transcript.path.with_extension("").join("custom-title.json"), |record| {
                summary.name = record["customTitle"].as_str().map(|name| text::headline(name, 200));
            })?;
        }
        Ok(())
    }

    fn title_marks(&self) -> &'static [&'static str] {
        &["-title\"", "\"summary\""]
    }

    fn short_id_length(&self, id: &str) -> usize {
        8 + if id.starts_with(SUB_AGENT) { SUB_AGENT.len() } else { 0 }
    }
}

fn setting(record: &Value, sink: &mut dyn Sink) {
    sink.time(&record["timestamp"]);
    sink.text(Event::Branch, &record["gitBranch"]);
    if record["isSidechain"] == true {
        sink.take(Event::Origin(Origin::SubAgent));
        sink.text(Event::Parent, &record["sessionId"]);
    } else {
        let is_headless = record["entrypoint"].text().starts_with("sdk");
        sink.take(Event::Origin(if is_headless { Origin::Automated } else { Origin::Person }));
    }
}

fn user(record: &Value, sink: &mut dyn Sink) {
    let content = &record["message"]["content"];
    for result in content.items().iter().filter(|block| block["type"] == "tool_result") {
        let output = texts(&result["content"]).map(prompt::without_reminders);
        sink.say(Role::ToolOutput, &join_unmarked(output, &[]));
    }
    prompt::tell(texts(content), sink);
}

fn assistant(record: &Value, sink: &mut dyn Sink) {
    let message = &record["message"];
    // Errors are written as replies of this model.
    if message["model"] == "<synthetic>" {
        return sink.take(Event::Finished(true));
    }
    sink.text(Event::Model, &message["model"]);
    sink.text(Event::Copies, &record["requestSessionId"]);
    let counts = &message["usage"];
    let usage = Usage {
        input: counts["input_tokens"].count(),
        output: counts["output_tokens"].count(),
        cache_read: counts["cache_read_input_tokens"].count(),
        cache_write: counts["cache_creation_input_tokens"].count(),
        cost_usd: record["costUSD"].as_f64(),
    };
    sink.take(Event::Spent { id: message["id"].text(), usage });
    sink.say(Role::Assistant, &join_unmarked(texts(&message["content"]), &[]));
    for call in message["content"].items().iter().filter(|block| block["type"] == "tool_use") {
        sink.call(call["name"].text(), &call["input"]);
    }
    if message["stop_reason"] == "tool_use" {
        sink.take(Event::Finished(false));
    }
}
