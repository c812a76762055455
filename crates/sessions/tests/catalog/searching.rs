use std::os::unix::fs::{FileExt, PermissionsExt};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ptln_sessions::{Catalog, Role};
use ptln_testkit::transcripts::Transcript;
use serde_json::json;

use crate::{ALL, Machine};

#[test]
fn words_are_found_as_people_type_them() {
    let machine = Machine::new();
    let output =
        "\x1b[31merror\x1b[0m[E0308]: in src/auth/token_store.rs:42 parseHTTPHeader(\"a\\b\") --force";
    let prompt = "ÉCOLE Straße ΟΔΟΣ 请修复数据库连接池 a NEAR(b) 100% 🦀";
    Transcript::claude("one", "/a")
        .user(prompt)
        .tool("cargo build", output)
        .agent("All mended")
        .write(&machine);
    let found = [
        "école",
        "straße",
        "οδος",
        "数据库",
        "库",
        "连接池 MENDED",
        "near(b)",
        "100%",
        "🦀",
        "a",
        "error",
        "[e0308]:",
        "src/auth/token_store.rs:42",
        "token_st",
        "store.rs",
        "parsehttpheader",
        "HTTPHeader",
        "header",
        r#"("a\b")"#,
        "--force",
        "\"",
        "cargo",
        "0308",
    ];
    let not_found =
        ["ended", "数库", "mended absent", "token-store", "men*", "AND", "tool_result", "'", "^a", "é'"];
    for _ in ["no index", "index"] {
        found.iter().for_each(|words| assert_eq!(machine.found(words), ["one"], "{words}"));
        not_found.iter().for_each(|words| assert_eq!(machine.found(words), [""; 0], "{words}"));
        machine.catalog().index().unwrap();
    }
    let hit = machine.catalog().search("e0308", &ALL).unwrap().items.remove(0);
    assert_eq!((hit.role, &hit.snippet[..16]), (Role::ToolOutput, "error[E0308]: in"));
}

#[test]
fn the_index_is_private_and_mends_itself() {
    let machine = Machine::new();
    let words: String = (0..5000).map(|n| format!("word{n} ")).collect();
    Transcript::claude("one", "/a").user(&words).agent("walrus").write(&machine);
    let damages: [fn(&std::fs::File); 4] = [
        |file| file.set_len(0).unwrap(),
        |file| file.set_len(file.metadata().unwrap().len() / 2).unwrap(),
        |file| file.write_all_at(b"Not what it was", 0).unwrap(),
        |file| file.write_all_at(&vec![0x55; file.metadata().unwrap().len() as usize], 4096).unwrap(),
    ];
    assert_eq!(machine.catalog().index().unwrap().transcripts, 1);
    for damage in damages {
        assert_eq!(machine.catalog().index().unwrap().transcripts, 0);
        assert_eq!(machine.cache().metadata().unwrap().permissions().mode() & 0o777, 0o700);
        for entry in fs_err::read_dir(machine.cache()).unwrap().map(Result::unwrap) {
            assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o777, 0o600);
            damage(&std::fs::File::options().write(true).open(entry.path()).unwrap());
        }
        assert_eq!((machine.found("walrus word4999").len(), machine.tokens("one")), (1, 120));
        assert_eq!(machine.catalog().index().unwrap().transcripts, 1);
    }
}

#[test]
fn damage_within_a_page_is_noticed() {
    let machine = Machine::new();
    Transcript::claude("one", "/a").user("walrus").write(&machine);
    let damage = |sql: &str| {
        machine.catalog().index().unwrap();
        let mut files = fs_err::read_dir(machine.cache()).unwrap().map(|entry| entry.unwrap().path());
        let index = files.find(|path| path.extension().is_some_and(|it| it == "sqlite")).unwrap();
        rusqlite::Connection::open(index).unwrap().execute_batch(sql).unwrap();
    };
    damage("DELETE FROM stretches");
    assert_eq!(machine.found("walrus"), ["one"]);
    damage("UPDATE keys_data SET block = zeroblob(length(block)) WHERE id > 10");
    assert_eq!(machine.catalog().index().unwrap().transcripts, 1);
}

#[test]
fn nothing_said_in_a_deleted_session_stays_in_the_cache() {
    let machine = Machine::new();
    let path = Transcript::claude("one", "/a").user("hunterzz").write(&machine);
    Transcript::claude("two", "/a").user("Kept").write(&machine);
    Transcript::claude("helper", "/a").sub_agent_of("two").user("Look").write(&machine);
    let has_it = || {
        let mut files =
            fs_err::read_dir(machine.cache()).unwrap().map(|it| fs_err::read(it.unwrap().path()).unwrap());
        files.any(|bytes| bytes.windows(7).any(|it| it == b"unterzz"))
    };
    let needs_indexing = || {
        let mut catalog = machine.catalog();
        catalog.list(&ptln_sessions::Filter::default()).unwrap();
        catalog.needs_indexing()
    };
    machine.catalog().index().unwrap();
    assert!(has_it() && !needs_indexing());
    fs_err::remove_file(path).unwrap();
    assert!(needs_indexing());
    machine.catalog().index().unwrap();
    assert!(!has_it() && !needs_indexing());
    assert_eq!(machine.found("kept"), ["two"]);
}

#[test]
fn searches_are_complete_while_the_index_is_built_and_deleted() {
    let machine = Machine::new();
    for n in 0..30 {
        let output: String = (0..1000).map(|word| format!("w{n}x{word} ")).collect();
        Transcript::claude(&format!("id-{n}"), "/a").tool("ls", &output).agent("walrus").write(&machine);
    }
    std::thread::scope(|scope| {
        let indexer = scope.spawn(|| (0..6).for_each(|_| drop(machine.catalog().index())));
        for round in (0..).take_while(|_| !indexer.is_finished()) {
            assert_eq!(machine.found("walrus").len(), 30);
            if round % 3 == 2 {
                fs_err::remove_dir_all(machine.cache()).ok();
            }
        }
    });
    machine.catalog().index().unwrap();
    assert_eq!(machine.found("w7x999"), ["id-7"]);
}

#[derive(Clone, Debug)]
enum Step {
    Say(usize, String),
    /// Enough to end a stretch of the index.
    Pad(usize),
    /// A line is written in two goes, with the indexer between.
    Interrupt(usize, String),
    Rewrite(usize),
    Index,
}

const TEXT: &str = "([abAB]{1,8}|[éÉßσςΣİK]|[数据]{1,5}|[ _./\"\\\\\n*-]|\x1b\\[1m){1,10}";

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        6 => (0..3usize, TEXT).prop_map(|(n, text)| Step::Say(n, text)),
        1 => (0..3usize).prop_map(Step::Pad),
        1 => TEXT.prop_map(|text| Step::Interrupt(0, text)),
        1 => (0..3usize).prop_map(Step::Rewrite),
        2 => Just(Step::Index),
    ]
}

fn hits(mut catalog: Catalog, words: &str) -> Vec<(String, Role, String)> {
    let hits = catalog.search(words, &ALL).unwrap().items.into_iter();
    hits.map(|hit| (hit.session.id, hit.role, hit.snippet)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_a_partial_and_a_full_index_give_the_same_hits(
        steps in prop::collection::vec(step(), 1..16),
        cuts in prop::collection::vec((any::<prop::sample::Index>(), 1..16usize), 6),
    ) {
        let machine = Machine::new();
        let begin = |n: usize| [Transcript::claude("0", "/a"), Transcript::codex("1", "/a"), Transcript::gemini("2", "/a")][n].clone();
        let (mut transcripts, mut said) = ([0, 1, 2].map(begin), "ab ".to_owned());
        let mut last = None;
        for step in steps {
            let mut add = |n: usize, more: &dyn Fn(Transcript) -> Transcript| {
                transcripts[n] = more(transcripts[n].clone());
                transcripts[n].write(&machine)
            };
            match &step {
                Step::Say(n, text) => drop(add(*n, &|it| it.tool("run", text))),
                Step::Pad(n) => drop(add(*n, &|it| it.record(json!({"type": "pad", "pad": "-".repeat(140_000)})))),
                Step::Interrupt(n, text) => {
                    let line = format!("{}\n", json!({"type": "user", "message": {"content": text}}));
                    add(*n, &|it| it.raw(&line[..20]));
                    machine.catalog().index().unwrap();
                    add(*n, &|it| it.raw(&line[20..]));
                }
                Step::Rewrite(n) => {
                    fs_err::write(add(*n, &|it| it), "").unwrap();
                    add(*n, &|_| begin(*n).user("ba").agent("Bab"));
                    last = None;
                }
                Step::Index => drop(machine.catalog().index().unwrap()),
            }
            if let Step::Say(n, text) | Step::Interrupt(n, text) = step {
                said += &format!("{text} ");
                last = Some((n.to_string(), text));
            }
        }
        let said: Vec<_> = said.chars().collect();
        let cuts = cuts.iter().map(|(from, length)| said.iter().skip(from.index(said.len())).take(*length).collect());
        let searches: Vec<String> = cuts.filter(|words: &String| !words.trim().is_empty()).collect();
        let plain: Vec<_> = searches.iter().map(|words| hits(machine.catalog_in("never indexed"), words)).collect();
        for _ in ["partial", "full"] {
            prop_assert_eq!(&searches.iter().map(|words| hits(machine.catalog(), words)).collect::<Vec<_>>(), &plain);
            if let Some((id, text)) = last.as_ref().filter(|(_, text)| !text.trim().is_empty()) {
                prop_assert!(machine.found(text).contains(id));
            }
            machine.catalog().index().unwrap();
        }
    }
}
