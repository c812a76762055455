//! Engines' databases are read in whatever state they are, and left as they were.

use std::path::{Path, PathBuf};

use ptln_sessions::Filter;
use rusqlite::Connection;

use crate::{ALL, Machine};

const GOOSE: &str = ".local/share/goose/sessions/sessions.db";

/// As an earlier release has it, with no ledger and no archive.
fn goose(machine: &Machine) -> Connection {
    let database = Connection::open(machine.write(GOOSE, "")).unwrap();
    let schema = r#"
        PRAGMA journal_mode = WAL;
        CREATE TABLE sessions (id, name, working_dir, created_at, updated_at, total_tokens, accumulated_input_tokens);
        CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content_json, metadata_json);
        INSERT INTO sessions VALUES ('20270102_1', 'CLI Session', '/a', '2027-01-02 13:35:30', '2027-01-02 13:35:30', 1, 300);
        INSERT INTO messages VALUES (1, '20270102_1', 'user', '[{"type": "text", "text": "Hi"}]', NULL);"#;
    database.execute_batch(schema).unwrap();
    database
}

fn files(folder: &Path) -> Vec<(PathBuf, std::time::SystemTime, u64)> {
    let about = |path: PathBuf| {
        (path.clone(), path.metadata().unwrap().modified().unwrap(), path.metadata().unwrap().len())
    };
    let mut files: Vec<_> =
        fs_err::read_dir(folder).unwrap().map(|entry| about(entry.unwrap().path())).collect();
    files.sort();
    files
}

#[test]
fn reading_leaves_no_trace_of_a_closed_or_a_crashed_database() {
    let (machine, crashed) = (Machine::new(), Machine::new());
    let database = goose(&machine);
    for name in [GOOSE.to_owned(), format!("{GOOSE}-wal")] {
        crashed.write(&name, fs_err::read(machine.path(&name)).unwrap());
    }
    drop(database);
    for machine in [machine, crashed] {
        let folder = machine.path(".local/share/goose/sessions");
        let before = files(&folder);
        assert_eq!(machine.said("20270102_1"), ["User Hi"]);
        assert_eq!((&*machine.find("2027").title, machine.tokens("2027")), ("Hi", 300));
        assert_eq!(files(&folder), before);
    }
}

#[test]
fn a_message_within_the_same_second_is_seen() {
    let machine = Machine::new();
    let database = goose(&machine);
    machine.catalog().index().unwrap();
    let reply = r#"INSERT INTO messages VALUES (2, '20270102_1', 'assistant', '[{"type": "text", "text": "Hello"}]', NULL)"#;
    database.execute(reply, []).unwrap();
    assert!(machine.find("2027").agent_spoke_last);
    assert_eq!(machine.found("hello"), ["20270102_1"]);

    database.execute("DELETE FROM sessions", []).unwrap();
    assert_eq!(machine.ids(&ALL), [""; 0]);
}

#[test]
#[cfg(target_os = "linux")]
fn an_earlier_llm_is_read() {
    let machine = Machine::new();
    let schema = "
        CREATE TABLE responses (id, model, prompt, response, conversation_id, datetime_utc, input_tokens);
        INSERT INTO responses VALUES ('1', 'm', 'Hi', 'Hello', 'old', '2025-01-02T13:29:16.989098', 9);";
    Connection::open(machine.write(".config/io.datasette.llm/logs.db", ""))
        .unwrap()
        .execute_batch(schema)
        .unwrap();
    assert_eq!((machine.ids(&Filter::default()), machine.tokens("old")), (vec!["old".to_owned()], 9));
    assert_eq!(machine.said("old"), ["User Hi", "Assistant Hello"]);
    assert_eq!(machine.find("old").updated.to_string(), "2025-01-02 13:29:16.989 UTC");
}
