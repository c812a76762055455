//! opencode's sessions, in `opencode.db`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use ptln_process::Launcher;
use ptln_vocabulary::{Engine, Usage};
use serde_json::{Value, json};

use super::stream::usage;
use crate::Problem;
use crate::engine::setup::{config_dir, variable};
use crate::json::Lenient;
use crate::sessions::database::Sql;
use crate::sessions::{Event, Format, Origin, Role, Scan, Scope, Sink, Summary, Transcript, database};

/// A part changes only while its session is in use, and looking at those of every session would slow each list.
const SESSIONS: Sql = &[
    "SELECT id, time_updated, concat(title, directory, time_archived,
        (SELECT message.time_updated FROM message WHERE session_id = session.id
            ORDER BY message.time_created DESC LIMIT 1),
        iif(id IN (SELECT id FROM session ORDER BY time_updated DESC LIMIT 32),
            (SELECT concat_ws(' ', count(*), max(part.time_updated), sum(octet_length(data)))
                FROM part WHERE session_id = session.id),
            (SELECT concat(rowid, part.time_updated) FROM part WHERE session_id = session.id
                ORDER BY rowid DESC LIMIT 1)))
    FROM session",
    "SELECT id, time_updated, concat(title, directory, time_archived, state)
    FROM session LEFT JOIN (
        SELECT message.session_id,
            concat_ws(' ', count(*), sum(octet_length(message.data)), sum(octet_length(part.data))) AS state
        FROM message LEFT JOIN part ON part.message_id = message.id GROUP BY message.session_id
    ) ON session_id = id",
];
const SESSION: Sql = &["SELECT * FROM session WHERE id = ?"];
/// A user's message also holds the diffs of its turn, which can be large.
const PARTS: Sql = &[
    "SELECT message.id, message.time_created, part.data AS part_json,
        iif(json_valid(message.data), json_remove(message.data, '$.summary.diffs'), NULL) AS message_json
    FROM message LEFT JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id",
    "SELECT message.id, part.data AS part_json, message.data AS message_json
    FROM message LEFT JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.rowid, part.rowid",
];
const LAST_MESSAGE: Sql = &[
    "SELECT data AS json FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 1",
    "SELECT data AS json FROM message WHERE session_id = ? ORDER BY rowid DESC LIMIT 1",
];

/// What it calls a session until a model has named it.
const UNNAMED: [&str; 2] = ["New session - ", "Child session - "];

pub(crate) struct Sessions;

impl Format for Sessions {
    fn places(&self, launcher: &Launcher) -> Vec<PathBuf> {
        let name = variable(launcher, "OPENCODE_DB").unwrap_or_else(|| "opencode.db".to_owned());
        vec![config_dir(launcher, "XDG_DATA_HOME", ".local/share").join("opencode").join(name)]
    }

    fn scan(&self, place: &Path, _scope: Scope) -> Scan {
        database::scan(Engine::Opencode, place, &[("session", SESSIONS)])
    }

    fn read(&self, transcript: &Transcript, _range: Range<u64>, sink: &mut dyn Sink) -> Result<u64, Problem> {
        let (mut created, mut total, mut is_itemised) = (0, Usage::default(), false);
        database::read(transcript, SESSION, sink, |session, sink| {
            about(session, sink);
            created = session["time_created"].count();
            total = total_of(session);
        })?;
        database::read(transcript, PARTS, sink, |row, sink| {
            let message = &row["message_json"];
            sink.text(Event::Model, &message["modelID"]);
            is_itemised |= message["tokens"].is_object();
            // A fork has copies of its parent's messages, which keep their times.
            if message["time"]["created"].as_u64().is_none_or(|time| time >= created) {
                sink.time(row.get("time_created").unwrap_or(&message["time"]["created"]));
                sink.take(Event::Spent { id: row["id"].text(), usage: usage(message) });
            }
            // A summary stands in for a long conversation.
            if message["summary"] != true {
                part(
                    &row["part_json"],
                    if message["role"] == "user" { Role::User } else { Role::Assistant },
                    sink,
                );
            }
        })?;
        if !is_itemised {
            sink.take(Event::Spent { id: "all", usage: total });
        }
        Ok(0)
    }

    fn describe(&self, transcript: &Transcript, summary: &mut Summary) -> Result<(), Problem> {
        let last = |row: &Value, sink: &mut dyn Sink| {
            let message = &row["json"];
            sink.text(Event::Model, &message["modelID"]);
            sink.take(Event::Finished(
                message["time"]["completed"].is_u64() && message["finish"] != "tool-calls",
            ));
        };
        database::read(transcript, LAST_MESSAGE, summary, last).map(drop)
    }

    fn short_id_length(&self, _id: &str) -> usize {
        16
    }
}

fn total_of(session: &Value) -> Usage {
    let [input, output, reasoning, read, write] =
        ["input", "output", "reasoning", "cache_read", "cache_write"]
            .map(|kind| &session[format!("tokens_{kind}")]);
    let cache = json!({"read": read, "write": write});
    let tokens = json!({"input": input, "output": output, "reasoning": reasoning, "cache": cache});
    usage(&json!({"tokens": tokens, "cost": session["cost"]}))
}

fn about(session: &Value, sink: &mut dyn Sink) {
    sink.text(Event::Id, &session["id"]);
    sink.text(Event::Cwd, &session["directory"]);
    sink.time(&session["time_created"]);
    let model: Value = serde_json::from_str(session["model"].text()).unwrap_or_default();
    sink.text(Event::Model, model.get("id").unwrap_or(&model["modelID"]));
    sink.text(Event::Parent, &session["parent_id"]);
    sink.take(Event::Archived(!session["time_archived"].is_null()));
    let title = session["title"].text();
    if session["parent_id"].is_string() {
        sink.take(Event::Origin(Origin::SubAgent));
    } else if title == super::TITLE {
        sink.take(Event::Origin(Origin::Automated));
    }
    if title != super::TITLE && !UNNAMED.iter().any(|start| title.starts_with(start)) {
        sink.text(Event::Title, &session["title"]);
    }
}

fn part(part: &Value, speaker: Role, sink: &mut dyn Sink) {
    match part["type"].text() {
        // Synthetic parts are attached files and reminders.
        "text" if part["synthetic"] != true && part["ignored"] != true => {
            sink.say(speaker, part["text"].text())
        }
        "tool" => {
            let state = &part["state"];
            sink.call(part["tool"].text(), &state["input"]);
            sink.say(Role::ToolOutput, state.get("output").unwrap_or(&state["error"]).text());
        }
        _ => {}
    }
}
