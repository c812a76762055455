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
    assert!(matches!(machine.catalog().find("on"), Err(Error::NotFound { .. })));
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
