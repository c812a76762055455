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
        CREATE TABLE sessions (id, name, working_dir, created_at, updated_at, accumulated_input_tokens);
        CREATE TABLE messages (session_id, role, content_json, metadata_json);
        INSERT INTO sessions VALUES ('20270102_1', 'CLI Session', '/a', '2027-01-02 13:35:30', '2027-01-02 13:35:30', 300);
        INSERT INTO messages VALUES ('20270102_1', 'user', '[{"type": "text", "text": "Hi"}]', NULL);"#;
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
    let reply = r#"INSERT INTO messages VALUES ('20270102_1', 'assistant', '[{"type": "text", "text": "Hello"}]', NULL)"#;
    database.execute(reply, []).unwrap();
    assert!(machine.find("2027").agent_spoke_last);
    assert_eq!(machine.found("hello"), ["20270102_1"]);

    machine.catalog().index().unwrap();
    database.execute("UPDATE messages SET content_json = replace(content_json, 'Hi', 'Edited')", []).unwrap();
    assert_eq!(machine.found("edited"), ["20270102_1"]);

    database.execute("DELETE FROM sessions", []).unwrap();
    assert_eq!(machine.ids(&ALL), [""; 0]);
    machine.catalog().index().unwrap();
    assert!(matches!(machine.catalog().find("2027"), Err(ptln_sessions::Error::Deleted { .. })));
}

#[test]
fn a_copied_home_counts_once_but_another_with_the_same_id_counts() {
    let (machine, copy) = (Machine::new(), Machine::new());
    let (_own, other) = (goose(&machine), goose(&copy));
    let seen = || {
        let mut catalog = machine.catalog_with(".partyline", &[copy.path("")]);
        let is_own: Vec<_> = catalog.list(&ALL).unwrap().items.iter().map(|it| it.home.is_none()).collect();
        (is_own, catalog.spending(&ALL).unwrap().items.iter().map(|it| it.usage.tokens()).sum::<u64>())
    };
    other.execute("UPDATE sessions SET updated_at = '2027-01-02 15:00:00'", []).unwrap();
    assert_eq!(seen(), (vec![true], 300));
    other.execute("UPDATE sessions SET created_at = '2027-01-02 14:00:00', name = 'Other'", []).unwrap();
    assert_eq!(seen(), (vec![false, true], 600));
}

#[test]
fn opencode_needs_few_columns_and_any_part_can_change() {
    let machine = Machine::new();
    let database = Connection::open(machine.write(".local/share/opencode/opencode.db", "")).unwrap();
    let run = |sql: &str| database.execute_batch(sql).unwrap();
    run("CREATE TABLE session (id, directory, title, cost, tokens_input, time_created, time_updated, time_archived);
        CREATE TABLE message (id, session_id, data);
        CREATE TABLE part (message_id, data);
        INSERT INTO session VALUES ('one', '/a', 'Title', 1.5, 7, 1000, 1000, NULL);");
    let total = machine.catalog().totals(&machine.find("one")).unwrap();
    assert_eq!((total.tokens(), total.cost_usd), (7, Some(1.5)));
    run(r#"INSERT INTO message VALUES ('m', 'one', '{"role": "user"}');
        INSERT INTO part VALUES ('m', '{"type": "text", "text": "Apple"}'), ('m', '{}');"#);
    assert_eq!(machine.said("one"), ["User Apple"]);

    run("ALTER TABLE message ADD time_created; ALTER TABLE message ADD time_updated;
        ALTER TABLE part ADD session_id DEFAULT 'one'; ALTER TABLE part ADD time_updated DEFAULT 1;");
    machine.catalog().index().unwrap();
    run("UPDATE part SET time_updated = 2, data = replace(data, 'Apple', 'Melon') WHERE rowid = 1");
    assert_eq!(machine.found("melon"), ["one"]);
}

#[test]
#[cfg(target_os = "linux")]
fn llm_needs_few_columns() {
    let machine = Machine::new();
    let schema = "
        CREATE TABLE threads (id, name);
        CREATE TABLE turns (thread_id, model, input_tokens, datetime_utc);
        INSERT INTO threads VALUES ('one', 'Hi');
        INSERT INTO turns VALUES ('one', 'm', 4, '2025-01-02T13:29:15.123456'), ('one', 'm', 5, '2025-01-02T13:29:16');";
    let path = machine.write(".config/io.datasette.llm/logs.db", "");
    Connection::open(path).unwrap().execute_batch(schema).unwrap();
    assert_eq!(machine.find("one").started, machine.find("one").started, "read, and then cached");
    assert_eq!((&*machine.find("one").title, machine.tokens("one")), ("Hi", 9));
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
