//! Gemini CLI's sessions: `tmp/<project>/chats/session-<time>-<start of id>.jsonl`, or `.json` in earlier
//! releases. Sub-agents are in a folder there that is named after their parent.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ptln_process::Launcher;
use ptln_vocabulary::Engine;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::stream::usage;
use super::{COMMAND, PREAMBLE};
use crate::Problem;
use crate::json::Lenient;
use crate::sessions::{
    Event, Format, Note, Notes, Origin, Role, Scan, Scope, Sink, Summary, Transcript, join_unmarked, records,
    strings, texts,
};

/// What it writes in the user's name.
const MARKS: &[&str] = &["<session_context>", "<hook_context>", "<state_snapshot>"];
/// The files that a prompt mentions follow this.
const ATTACHMENTS: &str = "--- Content from referenced files ---";

pub(crate) struct Sessions;

impl Format for Sessions {
    fn places(&self, launcher: &Launcher) -> Vec<PathBuf> {
        vec![super::home(launcher).join("tmp")]
    }

    fn scan(&self, place: &Path, scope: Scope) -> Scan {
        let enters = |name: &str, depth| match depth {
            0 => true,
            1 => name == "chats",
            _ => depth == 2 && scope == Scope::Everything,
        };
        let is_transcript =
            |name: &str, depth| depth > 1 && (name.ends_with(".jsonl") || name.ends_with(".json"));
        Scan::walk(Engine::Gemini, place, enters, is_transcript).with_notes(|notes| {
            known_directories(place, notes);
            Ok(())
        })
    }

    fn decode(&self, record: &Value, sink: &mut dyn Sink) {
        if record["id"].is_string() {
            spending(record, sink);
            return message(record, sink);
        }
        let header = record.get("$set").unwrap_or(record);
        sink.text(Event::Id, &header["sessionId"]);
        sink.time(&header["startTime"]);
        sink.text(Event::Title, &header["summary"]);
        if header["kind"] == "subagent" {
            sink.take(Event::Origin(Origin::SubAgent));
        }
    }

    fn read(&self, transcript: &Transcript, range: Range<u64>, sink: &mut dyn Sink) -> Result<u64, Problem> {
        if transcript.path.extension().is_some_and(|extension| extension == "json") {
            let mut is_whole = false;
            records::document(&transcript.path, sink.is_thorough(), |document| {
                is_whole = true;
                self.decode(&document, sink);
                document["messages"].items().iter().for_each(|message| self.decode(message, sink));
            })?;
            return if is_whole {
                Ok(0)
            } else {
                Err(crate::sessions::unreadable(&transcript.path, "it is not JSON"))
            };
        }
        // A search passes over most files without wanting any record.
        let standing = LazyCell::new(|| standing_copies(transcript, range.clone()));
        let end = records::read(transcript, range.clone(), sink, |start, record, sink| {
            let is_last_copy = |id| standing.iter().any(|all| all.get(id).is_some_and(|it| it.end == start));
            match record["id"].as_str() {
                // What was taken back was still paid for.
                Some(id) if sink.wants_revisions() && !is_last_copy(id) => spending(record, sink),
                _ => self.decode(record, sink),
            }
        })?;
        LazyCell::get(&standing).and_then(|read| read.as_ref().err().cloned()).map_or(Ok(end), Err)
    }

    /// The transcript has only a hash of the directory.
    fn describe(&self, transcript: &Transcript, summary: &mut Summary) -> Result<(), Problem> {
        let Some(chats) = transcript.path.ancestors().find(|folder| folder.ends_with("chats")) else {
            return Ok(());
        };
        let mut root = String::new();
        if records::open(&chats.with_file_name(".project_root"))
            .and_then(|mut it| it.read_to_string(&mut root))
            .is_ok()
        {
            summary.cwd = Some(root.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into());
        }
        let parent = transcript.path.parent().filter(|&folder| folder != chats).and_then(Path::file_name);
        summary.parent = parent.map(|id| id.to_string_lossy().into_owned());
        Ok(())
    }

    fn title_marks(&self) -> &'static [&'static str] {
        &["\"summary\""]
    }

    fn revises(&self) -> bool {
        true
    }
}

/// A project's folder is named in `projects.json`, or in earlier releases after the hash of its directory.
fn known_directories(place: &Path, notes: &mut Notes) {
    for name in ["trustedFolders.json", "projects.json"] {
        let mut note = |document: Value| {
            for (dir, slug) in document.get("projects").unwrap_or(&document).as_object().into_iter().flatten()
            {
                for folder in [hex::encode(Sha256::digest(dir)), slug.text().to_owned()] {
                    notes.insert(folder, Note { name: None, cwd: Some(dir.into()) });
                }
            }
        };
        // Without them a session is listed with no directory.
        records::document(&place.with_file_name(name), false, &mut note).ok();
    }
}

fn spending(record: &Value, sink: &mut dyn Sink) {
    sink.time(&record["timestamp"]);
    sink.text(Event::Model, &record["model"]);
    let usage = usage(&record["tokens"], ["input", "cached", "output", "total"]);
    sink.take(Event::Spent { id: record["id"].text(), usage });
}

fn message(record: &Value, sink: &mut dyn Sink) {
    let said = join_unmarked(texts(&record["content"]).take_while(|text| text.trim() != ATTACHMENTS), MARKS);
    match record["type"].text() {
        "user" => {
            let ours = said.strip_prefix(PREAMBLE).and_then(|rest| rest.trim_start().strip_prefix(COMMAND));
            if !said.is_empty() {
                sink.take(Event::Origin(if ours.is_some() { Origin::Automated } else { Origin::Person }));
            }
            sink.say(Role::User, ours.unwrap_or(&said));
        }
        "gemini" => {
            sink.say(Role::Assistant, &said);
            for call in record["toolCalls"].items() {
                sink.call(call["name"].text(), &call["args"]);
                let responses =
                    call["result"].items().iter().map(|part| &part["functionResponse"]["response"]);
                sink.say(Role::ToolOutput, &responses.flat_map(strings).collect::<Vec<_>>().join("\n"));
            }
        }
        _ => {}
    }
}

/// Where each message's first and last copy start, unless the user has gone back to before it. A `$patch`
/// only shortens what the model is shown of the past, and takes nothing back.
fn standing_copies(
    transcript: &Transcript,
    range: Range<u64>,
) -> Result<HashMap<String, Range<u64>>, Problem> {
    let mut copies = HashMap::<String, Range<u64>>::new();
    records::read(transcript, range, &mut |_: Event<'_>| {}, |start, record, _| {
        if let Some(id) = record["$rewindTo"].as_str() {
            let from = copies.get(id).map_or(0, |copies| copies.start);
            copies.retain(|_, copies| copies.start < from);
        } else if let Some(id) = record["id"].as_str() {
            copies.entry(id.to_owned()).or_insert(start..start).end = start;
        }
    })?;
    Ok(copies)
}
