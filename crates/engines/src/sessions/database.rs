//! Sessions that are rows in an engine's SQLite database, which is read without leaving a trace.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ptln_vocabulary::Engine;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params, Row, Statement};
use serde_json::Value;

use super::scan::version;
use super::{Scan, Sink, Transcript, records, unreadable};
use crate::Problem;

/// Ways to ask one thing, the best first. The first whose columns the database has is used.
pub(crate) type Sql = &'static [&'static str];

/// Each of `queries` selects sessions: the id, the milliseconds since 1970 at which it last changed, and
/// a text that changes with it. One is run only if the table that it comes with is there.
pub(crate) fn scan(engine: Engine, path: &Path, queries: &[(&str, Sql)]) -> Scan {
    let transcript = |row: &Row<'_>| {
        let (id, millis, state): (String, Option<i64>, Option<String>) = row.try_into()?;
        Ok(Transcript::row(engine, path, id, millis, state))
    };
    let list = |database: &Connection| {
        let mut transcripts = Vec::new();
        for (table, sql) in queries {
            if database.table_exists(None, *table)? {
                let rows: Result<Vec<_>, _> = prepare(database, sql)?.query_map([], transcript)?.collect();
                transcripts.append(&mut rows?);
            }
        }
        Ok(transcripts)
    };
    // With no log there is no lock to hold, and an engine that starts meanwhile can spoil the answer.
    let version = || path.metadata().ok().map(|about| version(&about));
    let (before, first) = (version(), query(path, list));
    match if version() == before { first } else { query(path, list) } {
        Ok(transcripts) => Scan { transcripts, problems: Vec::new() },
        Err(problem) => Scan { transcripts: Vec::new(), problems: vec![problem] },
    }
}

/// Gives `each` the rows that `sql` selects for a session, until `sink` is full.
pub(crate) fn read(
    transcript: &Transcript,
    sql: Sql,
    sink: &mut dyn Sink,
    mut each: impl FnMut(&Value, &mut dyn Sink),
) -> Result<u64, Problem> {
    if sink.is_full() {
        return Ok(0);
    }
    let read = open(&transcript.path).and_then(|database| {
        rows(&database, sql, [&transcript.row], |row| {
            each(row, sink);
            if sink.is_full() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    });
    read.map(|()| 0).map_err(|error| unreadable(&transcript.path, error))
}

pub(crate) fn has_table(transcript: &Transcript, table: &str) -> Result<bool, Problem> {
    query(&transcript.path, |database| database.table_exists(None, table))
}

/// An engine that has never run has no database, and so nothing in it.
pub(crate) fn query<T: Default>(
    path: &Path,
    ask: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> Result<T, Problem> {
    if !path.try_exists().map_err(|error| unreadable(path, error))? {
        return Ok(T::default());
    } else if !path.is_file() {
        return Err(unreadable(path, "it is not a file"));
    }
    open(path).and_then(|database| ask(&database)).map_err(|error| unreadable(path, error))
}

/// A row is an object, so that a column that another release lacks reads as null. A column whose name
/// ends in `json` is parsed.
fn rows(
    database: &Connection,
    sql: Sql,
    parameters: impl Params,
    mut each: impl FnMut(&Value) -> ControlFlow<()>,
) -> rusqlite::Result<()> {
    let mut statement = prepare(database, sql)?;
    let names: Vec<_> = statement.column_names().map(str::to_owned).collect();
    let mut rows = statement.query(parameters)?;
    while let Some(row) = rows.next()? {
        let field = |(column, name): (usize, &String)| {
            let value = match row.get_ref(column)? {
                ValueRef::Integer(number) => number.into(),
                ValueRef::Real(number) => number.into(),
                ValueRef::Text(text) if name.ends_with("json") => records::parse(text).unwrap_or_default(),
                ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
                ValueRef::Null | ValueRef::Blob(_) => Value::Null,
            };
            Ok((name.clone(), value))
        };
        if each(&names.iter().enumerate().map(field).collect::<rusqlite::Result<Value>>()?).is_break() {
            break;
        }
    }
    Ok(())
}

fn prepare(database: &Connection, sql: Sql) -> rusqlite::Result<Statement<'_>> {
    let first = database.prepare(sql[0]);
    sql[1..].iter().fold(first, |earlier, sql| earlier.or_else(|_| database.prepare(sql)))
}

/// An ordinary read-only connection would create the files of the write-ahead log, and leave them there.
fn open(path: &Path) -> rusqlite::Result<Connection> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let has = |suffix: &str| PathBuf::from(OsString::from_iter([path.as_os_str(), suffix.as_ref()])).exists();
    let (has_log, has_index) = (has("-wal"), has("-shm"));
    let options = match (has_log, has_index) {
        (true, true) => "readonly_shm=1",
        (true, false) => "vfs=unix-none",
        (false, _) if has("-journal") => "mode=ro",
        (false, _) => "immutable=1",
    };
    let escaped: String =
        path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let database = Connection::open_with_flags(format!("file:{escaped}?{options}"), flags)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    database.busy_timeout(Duration::from_secs(1))?;
    if has_log && !has_index {
        // The log's index is then built in memory.
        database.pragma_update(None, "locking_mode", "exclusive")?;
    }
    Ok(database)
}
