use ptln_testkit::TestEnv;
use ptln_testkit::transcripts::Transcript;

use super::{HOUR, listed, llms, machine};

const FILE: &str = ".partyline/session-marks.json";
/// As release 0.1 stores them. Every later release must read this.
const STORED: &str = r#"{
  "version": 1,
  "sessions": [
    {
      "engine": "claude",
      "id": "new",
      "archived": true
    },
    {
      "engine": "codex",
      "id": "old",
      "pinned": true,
      "name": "My name",
      "directory": "/"
    }
  ]
}
"#;

fn three_sessions() -> TestEnv {
    let env = machine();
    Transcript::claude("new", env.repo()).user("New").write(env.home());
    Transcript::claude("middle", "/gone").ago(HOUR).user("Middle").write(env.home());
    Transcript::codex("old", "/gone").ago(HOUR * 2).user("Old").write(env.home());
    env
}

#[test]
fn marks_outlast_the_cache_and_can_be_undone() {
    let env = three_sessions();
    for args in
        [&["pin", "old"][..], &["rename", "o", "My", "name"], &["move", "old", "/"], &["archive", "n"]]
    {
        llms(&env, args).expect_exit(0);
    }
    std::fs::remove_dir_all(env.home().join(".partyline/cache")).unwrap();
    assert_eq!(env.read(env.home().join(FILE)), STORED);
    assert_eq!(listed(&env, &["ls"], "title"), ["My name", "Middle"]);
    assert_eq!(listed(&env, &["ls", "--all", "--limit", "2"], "title"), ["My name", "New"]);

    for args in [&["unpin", "old"][..], &["rename", "old"], &["unarchive", "new"]] {
        llms(&env, args).expect_exit(0);
    }
    assert_eq!(listed(&env, &["ls"], "title"), ["New", "Middle", "Old"]);
    llms(&env, &["move", "old", "/gone"]).expect_exit(2).expect_text("/gone is not a directory");
}

#[test]
fn stored_marks_are_read_however_an_editor_saved_them() {
    let env = three_sessions();
    env.write(env.home().join(FILE), format!("\u{feff}{}", STORED.replace('\n', "\r\n")));
    assert_eq!(listed(&env, &["ls"], "title"), ["My name", "Middle"]);
    assert_eq!(listed(&env, &["ls"], "cwd"), ["/", "/gone"]);
}

#[test]
fn damaged_marks_and_those_of_a_later_release_are_left_alone() {
    let env = three_sessions();
    for text in ["", &STORED[..60], &STORED.replace("\"version\": 1", "\"version\": 2")] {
        env.write(env.home().join(FILE), text);
        llms(&env, &["pin", "new"]).expect_exit(1).expect_text("session-marks.json cannot be read");
        llms(&env, &["prune", "--apply"]).expect_exit(1);
        llms(&env, &["ls"])
            .expect_exit(0)
            .expect_text("Middle")
            .expect_text("session-marks.json cannot be read");
        assert_eq!(env.read(env.home().join(FILE)), text);
    }
}

#[test]
fn pruning_archives_those_whose_directory_is_gone_unless_pinned() {
    let env = three_sessions();
    llms(&env, &["pin", "old"]).expect_exit(0);
    assert_eq!(listed(&env, &["prune"], "id"), ["middle"]);
    assert_eq!(listed(&env, &["prune", "--apply"], "id"), ["middle"]);
    assert_eq!(listed(&env, &["ls"], "id"), ["old", "new"]);
    assert_eq!(listed(&env, &["ls", "--all"], "id"), ["old", "new", "middle"]);
}
