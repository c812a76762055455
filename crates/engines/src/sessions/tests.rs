//! What the real engines cannot be made to write on demand.

use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ptln_vocabulary::text;
use serde_json::{Value, json};

use super::abridge::abridge;
use super::conversation::Recent;
use super::*;

struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, path: &str, second: u64, text: &str) {
        let path = self.0.path().join(path);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(&path, text).unwrap();
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(second);
        std::fs::File::open(path).unwrap().set_modified(time).unwrap();
    }

    fn find(&self, dir: &str, id: Option<&str>) -> Result<Option<SessionFile>, Problem> {
        let launcher = Launcher::direct().with_environment([("HOME".into(), self.0.path().into())]);
        find_session(&launcher, &[dir.as_ref()], id)
    }

    fn id(&self, dir: &str, id: Option<&str>) -> Option<String> {
        self.find(dir, id).unwrap().map(|session| session.id)
    }

    fn said(&self) -> Vec<String> {
        let messages = self.find("/a", None).unwrap().unwrap().conversation(1000).unwrap().messages;
        messages.into_iter().map(|message| message.text).collect()
    }
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn claude(cwd: &str, text: &str) -> Value {
    json!({"type": "user", "cwd": cwd, "message": {"content": text}})
}

#[test]
fn the_newest_of_any_engine_is_found_by_what_its_file_says() {
    let home = Home::new();
    assert_eq!(home.id("/a", None), None);
    let codex = |id: &str, second, source: Value| {
        let header = json!({"type": "session_meta", "payload": {"id": id, "cwd": "/a", "source": source}});
        home.write(&format!(".codex/sessions/1/2/3/{id}.jsonl"), second, &lines(&[header]));
    };
    home.write(".claude/projects/-a/id-1.jsonl", 1, &lines(&[json!({"type": "mode"}), claude("/a", "Hi")]));
    codex("id-10", 2, "exec".into());
    codex("helper", 3, json!({"subagent": {}}));
    home.write(".claude/projects/-a/other.jsonl", 4, &lines(&[claude("/b", "Hi")]));

    assert_eq!(home.id("/a", None).unwrap(), "id-10");
    assert_eq!(home.id("/a", Some("id-1")).unwrap(), "id-1");
    assert_eq!(home.id("/a", Some("ot")).unwrap(), "other");
    assert_eq!(home.id("/a", Some("helper")), None);
    assert!(home.find("/a", Some("id")).unwrap_err().message.contains("id-1, id-10"));
}

#[test]
fn odd_cut_and_huge_lines_are_passed_over() {
    let home = Home::new();
    let mut summary = claude("/a", "Earlier on");
    summary["isCompactSummary"] = true.into();
    let records = [
        claude("/a", "First"),
        json!([1]),
        json!({"type": "user", "message": 1}),
        json!({"type": "unknown", "blob": "x".repeat(5 << 20)}),
        claude("/a", "<local-command-stdout>Output</local-command-stdout>"),
        summary,
        json!({"type": "user", "isSidechain": true, "message": {"content": "To a sub-agent"}}),
    ];
    let text = format!("{}{{\"type\": \"us\n{}", lines(&records), claude("/a", "Last"));
    home.write(".claude/projects/-a/id.jsonl", 1, &text);
    assert_eq!(home.said(), ["First", "Last"]);
}

#[test]
fn gemini_messages_count_once_and_not_after_a_rewind() {
    let home = Home::new();
    let message = |id: &str, text: &str| json!({"id": id, "type": "gemini", "content": text});
    let asked =
        ["See @a", "\n--- Content from referenced files ---", "The file"].map(|text| json!({"text": text}));
    let records = [
        json!({"sessionId": "id", "projectHash": "", "kind": "main"}),
        json!({"id": "0", "type": "user", "content": asked}),
        message("1", "Draft"),
        message("1", "Kept"),
        message("2", ""),
        message("3", "Taken back"),
        json!({"$rewindTo": "2"}),
        message("4", "Instead"),
    ];
    home.write(".gemini/tmp/a/.project_root", 1, "/a");
    home.write(".gemini/tmp/a/chats/session.jsonl", 1, &lines(&records));
    assert_eq!(home.said(), ["See @a", "Kept", "Instead"]);
}

#[test]
fn a_damaged_database_is_not_taken_for_an_empty_one() {
    let home = Home::new();
    home.write(".local/share/opencode/opencode.db", 1, "This is no database");
    assert!(home.find("/a", None).unwrap_err().message.contains("opencode.db cannot be read"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn abridged_json_keeps_its_shape_and_the_part_that_was_asked_for(
        piece in "[a é🦀\"\\\\\n\x01]{1,9}",
        repeats in 0..900usize,
        margin in 0..20u64,
        block in 1..99usize,
    ) {
        let filler = piece.repeat(repeats);
        let json = json!({"before": [1, "a"], "long": format!("{filler}walrus{filler}"), "after": "b"}).to_string();
        let at = json.find("walrus").unwrap() as u64;
        let source = std::io::BufReader::with_capacity(block, json.as_bytes());
        let abridged = abridge(source, at.saturating_sub(margin)..at + 6 + margin).unwrap();
        let record = records::parse(&abridged).unwrap();
        prop_assert!(abridged.len() < 2200 && record["long"].as_str().unwrap().contains("walrus"));
        prop_assert_eq!((&record["before"], &record["after"]), (&json!([1, "a"]), &json!("b")));
    }

    #[test]
    fn the_last_bytes_are_kept_and_every_turn_is_counted(
        messages in prop::collection::vec((any::<bool>(), "[abé€]{1,9}"), 0..9),
        max_bytes in 0..60usize,
    ) {
        let mut recent = Recent::new(max_bytes);
        messages.iter().for_each(|(from_user, text)| recent.push(*from_user, text));
        let conversation = Conversation::from(recent);
        let all: String = messages.iter().map(|(_, text)| &**text).collect();
        let kept: String = conversation.messages.iter().map(|message| &*message.text).collect();
        prop_assert_eq!(kept, text::tail(&all, max_bytes));
        prop_assert_eq!(conversation.user_turns, messages.iter().filter(|(from_user, _)| *from_user).count());
    }
}
