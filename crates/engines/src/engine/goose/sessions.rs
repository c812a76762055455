//! goose's sessions, in `sessions.db`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use ptln_process::Launcher;
use ptln_vocabulary::{Engine, Posture, Usage};
use serde_json::Value;

use crate::Problem;
use crate::engine::setup::config_dir;
use crate::json::Lenient;
use crate::sessions::database::Sql;
use crate::sessions::{
    Event, Format, Origin, Role, Scan, Scope, Sink, Summary, Transcript, database, join_unmarked, texts,
};

/// A message is edited only while its session is in use, and measuring all of them would slow each list.
const SESSIONS: Sql = &["
    SELECT id, unixepoch(updated_at) * 1000, concat(name, working_dir, accumulated_input_tokens,
        (SELECT max(rowid) FROM messages WHERE session_id = sessions.id),
        iif(id IN (SELECT id FROM sessions ORDER BY updated_at DESC LIMIT 32),
            (SELECT concat_ws(' ', count(*), sum(octet_length(content_json)))
                FROM messages WHERE session_id = sessions.id),
            NULL))
    FROM sessions"];
const SESSION: Sql = &["SELECT * FROM sessions WHERE id = ?"];
const MESSAGES: Sql = &["SELECT * FROM messages WHERE session_id = ? ORDER BY rowid"];
const LAST_MESSAGE: Sql = &["SELECT * FROM messages WHERE session_id = ? ORDER BY rowid DESC LIMIT 1"];
const REQUESTS: Sql = &["SELECT *, rowid AS place FROM usage_ledger WHERE session_id = ? ORDER BY rowid"];

const HAS_EXTENSION: &str = "
    SELECT count(*) > 0 FROM sessions, json_tree(extension_data) AS setting
    WHERE ? IN (sessions.name, sessions.id) AND setting.key = 'name' AND setting.value = ?";

/// What it calls a session until a model has named it.
const UNNAMED: [&str; 3] = ["CLI Session", "New Chat", "New session"];

pub(crate) struct Sessions;

impl Format for Sessions {
    fn places(&self, launcher: &Launcher) -> Vec<PathBuf> {
        vec![path(launcher)]
    }

    fn scan(&self, place: &Path, _scope: Scope) -> Scan {
        database::scan(Engine::Goose, place, &[("sessions", SESSIONS)])
    }

    fn read(&self, transcript: &Transcript, _range: Range<u64>, sink: &mut dyn Sink) -> Result<u64, Problem> {
        let mut total = Usage::default();
        database::read(transcript, SESSION, sink, |session, sink| {
            about(session, sink);
            total = usage(session, "accumulated_");
        })?;
        database::read(transcript, MESSAGES, sink, message)?;
        let mut is_itemised = false;
        if !sink.is_full() && database::has_table(transcript, "usage_ledger")? {
            database::read(transcript, REQUESTS, sink, |request, sink| {
                is_itemised = true;
                sink.time(&request["created_timestamp"].count().saturating_mul(1000).into());
                sink.text(Event::Model, &request["model"]);
                sink.take(Event::Spent { id: &request["place"].to_string(), usage: usage(request, "") });
            })?;
        }
        if !is_itemised {
            sink.take(Event::Spent { id: "all", usage: total });
        }
        Ok(0)
    }

    fn describe(&self, transcript: &Transcript, summary: &mut Summary) -> Result<(), Problem> {
        database::read(transcript, LAST_MESSAGE, summary, message).map(drop)
    }

    fn short_id_length(&self, id: &str) -> usize {
        id.len()
    }
}

fn about(session: &Value, sink: &mut dyn Sink) {
    sink.text(Event::Id, &session["id"]);
    sink.text(Event::Cwd, &session["working_dir"]);
    sink.time(&session["created_at"]);
    sink.text(Event::Model, &session["model_config_json"]["model_name"]);
    sink.take(Event::Archived(!session["archived_at"].is_null()));
    let name = session["name"].text();
    let is_ours = Posture::ALL.iter().any(|&posture| name.starts_with(&super::name_prefix(posture)));
    if !is_ours && !UNNAMED.contains(&name) {
        sink.text(Event::Title, &session["name"]);
    }
    match session["session_type"].text() {
        "sub_agent" => {
            sink.take(Event::Origin(Origin::SubAgent));
            sink.text(Event::Parent, &session["parent_session_id"]);
        }
        kind if is_ours || matches!(kind, "hidden" | "scheduled") => {
            sink.take(Event::Origin(Origin::Automated))
        }
        _ => {}
    }
}

fn message(message: &Value, sink: &mut dyn Sink) {
    if message["metadata_json"]["userVisible"] == false {
        return;
    }
    let content = &message["content_json"];
    let said = content.items().iter().filter(|part| part["type"] == "text").map(|part| part["text"].text());
    sink.say(if message["role"] == "user" { Role::User } else { Role::Assistant }, &join_unmarked(said, &[]));
    for part in content.items() {
        let (call, result) = (&part["toolCall"]["value"], &part["toolResult"]);
        if let Some(tool) = call["name"].as_str() {
            sink.call(tool, &call["arguments"]);
        }
        let output = texts(result["value"].get("content").unwrap_or(&result["value"]));
        sink.say(Role::ToolOutput, &join_unmarked(output.chain(result["error"].as_str()), &[]));
    }
}

fn usage(row: &Value, prefix: &str) -> Usage {
    let [input, output, cache_read, cache_write] = ["input", "output", "cache_read", "cache_write"]
        .map(|kind| row[format!("{prefix}{kind}_tokens")].count());
    let input = input.saturating_sub(cache_read).saturating_sub(cache_write);
    Usage { input, output, cache_read, cache_write, cost_usd: row[format!("{prefix}cost")].as_f64() }
}

/// Whether resuming the session with this `name` or id starts `extension` by itself.
pub(super) fn has_extension(launcher: &Launcher, name: &str, extension: &str) -> Result<bool, Problem> {
    database::query(&path(launcher), |database| {
        database.query_one(HAS_EXTENSION, [name, extension], |row| row.get(0))
    })
}

fn path(launcher: &Launcher) -> PathBuf {
    super::folder(launcher, "data", config_dir(launcher, "XDG_DATA_HOME", ".local/share"))
        .join("sessions/sessions.db")
}
