//! llm's conversations, in `logs.db`: `threads`, or `conversations` from earlier releases. It saves no directory.

use std::ops::Range;
use std::path::{Path, PathBuf};

use ptln_process::Launcher;
use ptln_vocabulary::{Engine, Usage};
use serde_json::Value;

use crate::Problem;
use crate::engine::setup::{config_dir, user_home, variable};
use crate::json::Lenient;
use crate::sessions::database::Sql;
use crate::sessions::{Event, Format, Role, Scan, Scope, Sink, Summary, Transcript, database, strings};

const THREADS: Sql = &["
    SELECT thread_id, CAST(unixepoch(max(datetime_utc), 'subsec') * 1000 AS INTEGER), concat(count(*))
    FROM turns WHERE thread_id IS NOT NULL GROUP BY thread_id"];
const CONVERSATIONS: Sql = &["
    SELECT conversation_id, CAST(unixepoch(max(datetime_utc), 'subsec') * 1000 AS INTEGER), concat(count(*))
    FROM responses WHERE conversation_id IS NOT NULL GROUP BY conversation_id"];
const RESPONSES: Sql = &["SELECT * FROM responses WHERE conversation_id = ? ORDER BY rowid"];
const TURNS: Sql = &[
    "SELECT id, model, input_tokens, output_tokens, datetime_utc FROM turns WHERE thread_id = ? ORDER BY id",
    "SELECT concat(rowid) AS id, * FROM turns WHERE thread_id = ? ORDER BY rowid",
];
/// Each message names the one before it. The limit ends a loop in a damaged database. Where messages
/// cannot be followed, a thread's name is the start of its first prompt.
const PARTS: Sql = &[
    "WITH RECURSIVE chain(hash, depth) AS (
        SELECT tip_message_hash, 0 FROM threads WHERE id = ?
        UNION ALL SELECT parent_hash, depth + 1 FROM messages JOIN chain USING (hash) LIMIT 1000000
    )
    SELECT role, type, tool_name, text, payload AS payload_json
    FROM chain JOIN messages USING (hash) JOIN parts ON message_hash = hash ORDER BY depth DESC, position",
    "SELECT 'user' AS role, 'text' AS type, name AS text FROM threads WHERE id = ?",
];

pub(crate) struct Sessions;

impl Format for Sessions {
    fn places(&self, launcher: &Launcher) -> Vec<PathBuf> {
        let settings = if cfg!(target_os = "macos") {
            user_home(launcher).join("Library/Application Support")
        } else {
            config_dir(launcher, "XDG_CONFIG_HOME", ".config")
        };
        let folder =
            variable(launcher, "LLM_USER_PATH").map_or(settings.join("io.datasette.llm"), PathBuf::from);
        vec![folder.join("logs.db")]
    }

    fn scan(&self, place: &Path, _scope: Scope) -> Scan {
        let mut scan =
            database::scan(Engine::Llm, place, &[("turns", THREADS), ("responses", CONVERSATIONS)]);
        // A conversation that went on after an upgrade is in both, and the first is the later.
        scan.transcripts.sort_by_key(|transcript| transcript.key);
        scan.transcripts.dedup_by_key(|transcript| transcript.key);
        scan
    }

    fn read(&self, transcript: &Transcript, _range: Range<u64>, sink: &mut dyn Sink) -> Result<u64, Problem> {
        if database::has_table(transcript, "responses")? {
            database::read(transcript, RESPONSES, sink, |response, sink| {
                turn(response, sink);
                sink.say(Role::User, response["prompt"].text());
                sink.say(Role::Assistant, response["response"].text());
            })?;
        }
        if database::has_table(transcript, "turns")? {
            database::read(transcript, TURNS, sink, turn)?;
            database::read(transcript, PARTS, sink, part)?;
        }
        Ok(0)
    }

    /// It saves a turn only once it is over.
    fn describe(&self, transcript: &Transcript, summary: &mut Summary) -> Result<(), Problem> {
        (summary.id, summary.finished) = (transcript.row.clone().unwrap_or_default(), Some(true));
        Ok(())
    }

    fn short_id_length(&self, _id: &str) -> usize {
        12
    }
}

fn turn(turn: &Value, sink: &mut dyn Sink) {
    sink.time(&turn["datetime_utc"]);
    sink.text(Event::Model, &turn["model"]);
    let usage = Usage {
        input: turn["input_tokens"].count(),
        output: turn["output_tokens"].count(),
        ..Usage::default()
    };
    sink.take(Event::Spent { id: turn["id"].text(), usage });
}

fn part(part: &Value, sink: &mut dyn Sink) {
    let payload = &part["payload_json"];
    match (part["type"].text(), part["role"].text()) {
        ("text", "user") => sink.say(Role::User, part["text"].text()),
        ("text", "assistant") => sink.say(Role::Assistant, part["text"].text()),
        ("tool_call", _) => sink.call(part["tool_name"].text(), &payload["arguments"]),
        ("tool_result", _) => sink.say(Role::ToolOutput, &strings(&payload["output"]).join("\n")),
        _ => {}
    }
}
