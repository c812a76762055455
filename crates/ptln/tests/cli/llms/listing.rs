use ptln_testkit::transcripts::Transcript;
use ptln_testkit::wait_until;
use serde_json::json;

use super::{HOUR, listed, llms, machine, printed};

#[test]
fn people_see_their_own_sessions_and_with_all_the_rest() {
    let env = machine();
    let parent = "6c91f3dd-16ef-4248-bc61-8f95546e26f0";
    Transcript::claude(parent, "/code/商店")
        .ago(HOUR * 3)
        .user("修复\x1b[2J checkout")
        .agent("Done")
        .write(env.home());
    Transcript::claude("a1ad14b6ade0c66af", "/code/商店")
        .sub_agent_of(parent)
        .ago(HOUR)
        .user("Look")
        .write(env.home());
    Transcript::codex("01a2d691-2a31-77c2", "/code/api")
        .headless()
        .ago(HOUR * 2)
        .user("Build")
        .write(env.home());
    Transcript::gemini("632cd846-0a85", "/code/api").ago(HOUR * 50).user("Explain\nthis").write(env.home());

    insta::assert_snapshot!(printed(&env, &["ls"]), @r"
    TOOL    AGE  ID        PROJECT  TITLE
    claude  3h   6c91f3dd  商店     修复 checkout
    gemini  2d   632cd846  api      Explain
    ");
    insta::assert_snapshot!(printed(&env, &["ls", "--all"]), @r"
    TOOL    AGE  ID              PROJECT  TITLE
    codex   2h   01a2d691-2a31   api      [automated] Build
    claude  3h   6c91f3dd        商店     修复 checkout
    claude  1h   agent-a1ad14b6  商店     └ Look
    gemini  2d   632cd846        api      Explain
    ");
    assert_eq!(listed(&env, &["ls", "--all", "--limit", "1"], "title"), ["Look"]);
    assert_eq!(printed(&env, &["ls", "--limit", "0"]).trim(), "TOOL  AGE  ID  PROJECT  TITLE");
    assert_eq!(listed(&env, &["ls", "--engine", "Gemini"], "title"), ["Explain"]);
    assert_eq!(listed(&env, &["ls", "--since", "1d"], "engine"), ["claude"]);
}

#[test]
fn scripts_get_the_directory_that_the_transcript_names() {
    let env = machine();
    assert_eq!(llms(&env, &["ls", "--json"]).expect_exit(0).json(), json!([]));
    let transcript = Transcript::claude("one", "/code/my.app-2").at("2025-01-02T03:04:05Z").user("Hi");
    transcript.at("2025-01-02T04:00:00Z").agent("Hello").cost_so_far(0.25).write(env.home());
    insta::assert_snapshot!(printed(&env, &["ls", "--json"]), @r#"
    [
      {"engine":"claude","id":"one","title":"Hi","cwd":"/code/my.app-2","project":"/code/my.app-2","branch":"main","model":"claude-opus-5-6","started":"2025-01-02T03:04:05Z","updated":"2025-01-02T04:00:00Z","tokens":120,"cost_usd":0.25,"origin":"person","parent":null,"pinned":false,"archived":false,"home":null,"path":"/home/.claude/projects/-code-my-app-2/one.jsonl"}
    ]
    "#);
}

#[test]
fn a_project_has_its_worktrees_even_those_that_are_gone() {
    let env = machine();
    env.git(["worktree", "add", "--quiet", "../elsewhere"]);
    let removed = format!("{}--task", env.repo().display());
    let dirs = [env.repo().join("src"), env.path("elsewhere"), removed.into(), env.home()];
    for (n, dir) in dirs.iter().enumerate() {
        Transcript::claude(&format!("id-{n}"), dir).ago(HOUR * n as u32).user("Hi").write(env.home());
    }
    assert_eq!(listed(&env, &["ls", "--here"], "id"), ["id-0", "id-1", "id-2"]);
    assert_eq!(listed(&env, &["ls", "--project", "../elsewhere"], "id"), ["id-0", "id-1", "id-2"]);
    llms(&env, &["ls", "--project", "mistyped"]).expect_exit(2).expect_text("mistyped is not a directory");
}

#[test]
fn a_source_that_cannot_be_read_hides_no_others() {
    let env = machine();
    let path = Transcript::claude("good", "/a").user("Hi").write(env.home());
    env.sh(&format!(
        "cd '{}'; mkfifo pipe.jsonl; ln -s loop.jsonl loop.jsonl; : >empty.jsonl",
        path.parent().unwrap().display()
    ));
    env.write(path.with_file_name("noise.jsonl"), [0xff, 0, b'\n', b'{']);
    env.write(env.home().join(".local/share/opencode/opencode.db"), "This is no database");
    env.write(env.home().join(".codex/archived_sessions/rollout-cut.jsonl.zst"), "Nor is this compressed");

    for args in [&["ls"][..], &["search", "hi"]] {
        assert_eq!(listed(&env, args, "id"), ["good"]);
        let warned = llms(&env, args).stderr;
        for name in ["pipe.jsonl", "loop.jsonl", "opencode.db", "rollout-cut.jsonl.zst"] {
            assert!(warned.contains(&format!("{name} cannot be read")), "{name} in {warned}");
        }
    }
    llms(&env, &["show", "cut"]).expect_exit(1).expect_text("rollout-cut.jsonl.zst cannot be read");
}

#[test]
fn other_homes_are_looked_in_when_asked_or_remembered() {
    let mut env = machine();
    let other = env.path("other");
    env.set_var("CODEX_HOME", env.path("moved/.codex"));
    Transcript::codex("mine", "/a").ago(HOUR).user("Hi").write(env.path("moved"));
    Transcript::codex("theirs", "/a").user("Hi").write(&other);

    assert_eq!(listed(&env, &["ls"], "id"), ["mine"]);
    assert_eq!(
        listed(&env, &["ls", "--look-in", "../other", "--look-in", "../other/"], "id"),
        ["theirs", "mine"]
    );
    llms(&env, &["ls", "--look-in", "../absent"]).expect_exit(2).expect_text("is not a directory");
    env.ptln(["settings", "set", "sessions.look-in", &json!([other]).to_string()]).expect_exit(0);
    assert_eq!(llms(&env, &["search", "hi", "--json"]).json()[0]["home"], json!(other));
    let roots = printed(&env, &["--roots"]);
    let held: Vec<_> = roots.lines().filter(|line| !line.contains("not there")).collect();
    insta::assert_snapshot!(held.join("\n"), @r"
    codex        1 session  /moved/.codex/sessions
    codex        1 session  /other/.codex/sessions
    ");
}

#[test]
fn a_list_of_much_text_starts_the_indexer() {
    let env = machine();
    let padding = json!({"type": "api-request-blob", "message": "x".repeat(5 << 20)});
    Transcript::claude("one", "/a").user("Hi").record(padding).agent("Hello").write(env.home());
    let tokens = || llms(&env, &["ls", "--json"]).json()[0]["tokens"].take();
    assert!(tokens().is_null());
    wait_until("the session has been counted", || tokens() == 120);
    assert_eq!(llms(&env, &["index", "--json"]).json()["indexed"], 0);
}
