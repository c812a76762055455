use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ptln_sessions::{Error, Filter, Mark};
use ptln_testkit::transcripts::Transcript;

use crate::{ALL, Machine};

#[test]
fn a_rewritten_a_truncated_and_a_deleted_file_are_noticed() {
    let machine = Machine::new();
    let path = Transcript::claude("one", "/a").user("Apple").agent("Reply").write(&machine);
    machine.catalog().index().unwrap();

    // With the same size and time.
    let (text, time) = (fs_err::read_to_string(&path).unwrap(), path.metadata().unwrap().modified().unwrap());
    fs_err::write(&path, text.replace("Apple", "Melon")).unwrap();
    std::fs::File::open(&path).unwrap().set_modified(time).unwrap();
    assert_eq!((&*machine.find("one").title, machine.found("melon").len()), ("Melon", 1));

    fs_err::write(&path, &text[..text.find("Reply").unwrap()]).unwrap();
    assert_eq!((machine.said("one"), machine.found("reply").len()), (vec!["User Apple".to_owned()], 0));

    let session = machine.find("one");
    fs_err::remove_file(&path).unwrap();
    assert_eq!(machine.ids(&ALL), [""; 0]);
    assert!(matches!(session.tail(100), Err(Error::Deleted { .. })));
    assert!(matches!(machine.catalog().find("on"), Err(Error::Deleted { .. })));
    machine.catalog().index().unwrap();
    assert!(matches!(machine.catalog().find("on"), Err(Error::Deleted { .. })));
    assert!(matches!(machine.catalog().find("other"), Err(Error::NotFound { .. })));
}

#[test]
fn a_copy_with_an_earlier_time_keeps_its_own_times() {
    let machine = Machine::new();
    Transcript::claude("old", "/a").at("2025-01-01T00:00:00Z").user("Hi").write(&machine);
    let path =
        Transcript::claude("new", "/a").at("2025-03-01T00:00:00Z").user("Hi").agent("Yes").write(&machine);
    std::fs::File::open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let since = Filter { since: "2025-02-01T00:00:00Z".parse().ok(), ..ALL };
    assert_eq!([machine.ids(&ALL), machine.ids(&since)], [vec!["new", "old"], vec!["new"]]);
    assert!(machine.find("new").started.to_string().starts_with("2025-03-01"));
    assert_eq!(machine.catalog().spending(&since).unwrap().items[0].usage.tokens(), 120);
}

#[test]
fn two_files_with_one_id_are_one_session() {
    let machine = Machine::new();
    let older =
        Transcript::claude("one", "/a").at("2025-01-01T00:00:00Z").user("walrus").agent("A").write(&machine);
    fs_err::write(&older, fs_err::read_to_string(&older).unwrap().replace("msg_", "msg_older_")).unwrap();
    let newer =
        Transcript::claude("one", "/b").at("2025-02-01T00:00:00Z").user("Hi").agent("B").write(&machine);
    for _ in ["no index", "index"] {
        let hits = machine.catalog().search("walrus", &ALL).unwrap().items;
        assert_eq!((hits.len(), &hits[0].session.path, &machine.find("one").path), (1, &newer, &newer));
        let spent = machine.catalog().spending(&ALL).unwrap().items;
        assert_eq!((machine.ids(&ALL).len(), spent.iter().map(|it| it.usage.tokens()).sum()), (1, 240u64));
        machine.catalog().index().unwrap();
    }
}

#[test]
fn a_title_and_a_model_far_from_the_end_are_in_the_first_list() {
    let (machine, long) = (Machine::new(), "x".repeat(100_000));
    let title = serde_json::json!({"type": "ai-title", "aiTitle": "Titled"});
    Transcript::claude("one", "/a").user("Hi").record(title).agent(&long).agent(&long).write(&machine);
    let model = serde_json::json!({"type": "turn_context", "payload": {"model": "later"}});
    let said =
        serde_json::json!({"type": "event_msg", "payload": {"type": "agent_message", "message": long}});
    Transcript::codex("two", "/a").user("Hi").record(model).record(said.clone()).record(said).write(&machine);
    for _ in ["first", "second"] {
        let mut all = machine.catalog().list(&ALL).unwrap().items;
        all.sort_by_key(|session| session.id.clone());
        assert_eq!((&*all[0].title, all[1].model.as_deref()), ("Titled", Some("later")));
    }
}

#[test]
fn huge_first_and_last_lines_are_read_and_every_word_in_them_is_found() {
    let machine = Machine::new();
    let filler = format!("é \"filler\"\n{}", " ".repeat(1000));
    let huge = |word: &str| format!("Start {0} {word} {0}\nend{word}", filler.repeat(1100));
    Transcript::claude("one", "/a")
        .branch("b")
        .user(&huge("walrus"))
        .agent(&huge("narwhal"))
        .raw("{\"type\": \"us")
        .write(&machine);

    let session = machine.find("one");
    assert_eq!(
        (&*session.title, session.cwd.is_some(), session.agent_spoke_last),
        ("Start é \"filler\"", true, true)
    );
    assert!(session.tail(100).unwrap()[0].text.len() < 20_000);
    assert_eq!(machine.tokens("one"), 120);
    assert_eq!(machine.found("walrus narwhal endwalrus endnarwhal"), ["one"]);
    machine.catalog().index().unwrap();
    assert_eq!(machine.found("walrus narwhal endwalrus endnarwhal"), ["one"]);
}

#[test]
fn a_tail_is_the_end_of_the_conversation_as_it_is_now() {
    let machine = Machine::new();
    let mut transcript = Transcript::claude("one", "/a").user("First");
    transcript.write(&machine);
    let session = machine.find("one");
    let padding = serde_json::json!({"type": "api-request-blob", "message": "x".repeat(50_000)});
    (0..9).fold(transcript, |it, n| it.agent(&format!("Reply {n}")).record(padding.clone())).write(&machine);
    let tail: Vec<_> = session.tail(28).unwrap().into_iter().map(|entry| entry.text).collect();
    assert_eq!(tail, ["Reply 5", "Reply 6", "Reply 7", "Reply 8"]);
}

#[test]
fn marks_made_at_once_are_all_kept() {
    let machine = Machine::new();
    let ids: Vec<_> = (0..8).map(|n| format!("id-{n}")).collect();
    ids.iter().for_each(|id| drop(Transcript::claude(id, "/a").user("Hi").write(&machine)));
    std::thread::scope(|scope| {
        for id in &ids {
            scope.spawn(|| machine.catalog().mark(&machine.find(id), Mark::Archive(true)).unwrap());
        }
    });
    assert_eq!((machine.ids(&Filter::default()).len(), machine.ids(&ALL).len()), (0, 8));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    /// A file can have been touched long after its last message, as by a backup.
    #[test]
    fn a_limited_list_is_the_start_of_the_whole(
        sessions in prop::collection::vec((0..20u32, any::<bool>(), any::<bool>()), 1..60),
        limit in 0..30usize,
    ) {
        let (machine, mut expected) = (Machine::new(), Vec::new());
        for (n, &(minute, is_touched, is_headless)) in sessions.iter().enumerate() {
            let id = format!("{n:08}");
            let transcript = Transcript::claude(&id, "/a").at(&format!("2025-01-01T00:{minute:02}:00Z"));
            let path = if is_headless { transcript.headless() } else { transcript }.user("Hi").write(&machine);
            if is_touched {
                std::fs::File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(n as u64)).unwrap();
            }
            expected.extend((!is_headless || n == 0).then_some((n == 0, minute, id)));
        }
        machine.catalog().mark(&machine.find("00000000"), Mark::Pin(true)).unwrap();
        expected.sort();
        let expected: Vec<_> = expected.into_iter().rev().map(|(_, _, id)| id).collect();
        prop_assert_eq!(machine.ids(&Filter { limit: Some(limit), ..Filter::default() }), &expected[..limit.min(expected.len())]);
        prop_assert_eq!(machine.ids(&Filter::default()), expected);
    }
}
