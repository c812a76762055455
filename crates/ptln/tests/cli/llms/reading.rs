use ptln_testkit::transcripts::Transcript;
use serde_json::json;

use super::{HOUR, listed, llms, machine, printed};

#[test]
fn a_search_shows_where_it_found_the_words() {
    let env = machine();
    let failing = Transcript::claude("one", "/code/shop").ago(HOUR).user("Fix the build");
    failing.tool("make", "error: ECONNRESET\n\x1b]0;title\x07at db.rs").write(env.home());
    Transcript::codex("two", "/code/api").ago(HOUR * 2).user("Why econnreset?").write(env.home());
    Transcript::codex("run", "/code/api").headless().user("ECONNRESET --force").write(env.home());

    insta::assert_snapshot!(printed(&env, &["search", "EconnReset"]), @r"
    TOOL    AGE  ID   PROJECT  TITLE
    claude  1h   one  shop     Fix the build
                               output: error: ECONNRESET �]0;title�at db.rs
    codex   2h   two  api      Why econnreset?
                               prompt: Why econnreset?
    ");
    assert_eq!(listed(&env, &["search", "build", "econnreset"], "role"), ["tool_output"]);
    assert_eq!(listed(&env, &["search", "--all", "--", "--force"], "id"), ["run"]);
    llms(&env, &["search", "force"]).expect_exit(0).expect_text("--all also searches");
    llms(&env, &["search", " "]).expect_exit(2);
}

#[test]
fn a_session_is_shown_by_the_start_of_its_id() {
    let env = machine();
    let transcript = Transcript::claude("abc-1", "/gone").at("2025-01-02T03:04:05Z").user("Count\nto six");
    transcript.tool("seq 6", "1\n2\n3\n4\n5\n6").agent("Counted").cost_so_far(0.5).write(env.home());
    Transcript::codex("abc-2", "/a").user("First").agent(&"Long. ".repeat(5000)).write(env.home());

    insta::assert_snapshot!(printed(&env, &["show", "claude:abc"]), @r"
    Count
    Session    claude abc-1
    Directory  /gone (gone; `ptln llms move` says where it went)
    Branch     main
    Model      claude-opus-5-6
    Time       2025-01-02 03:04 to 2025-01-02 03:04
    Spent      240 tokens, $0.50
    Saved in   /home/.claude/projects/-gone/abc-1.jsonl

    you
      Count
      to six
      → Bash: seq 6
        1
        2
        3
        4
        …

    claude
      Counted
    ");
    llms(&env, &["show", "abc-1", "--full"]).expect_text("    5\n    6\n");
    let shown = llms(&env, &["show", "abc-2", "--full", "--json"]).json();
    assert_eq!((&shown["tokens"], &shown["entries"][0]["text"]), (&json!(120), &json!("First")));
    assert_eq!(shown["entries"][1]["text"].as_str().unwrap().len(), 29_999);
    llms(&env, &["show", "abc"]).expect_exit(2).expect_text("claude:abc-1, codex:abc-2");
    llms(&env, &["show", "xyz"]).expect_exit(1).expect_text("No engine has a session `xyz`");
}

#[test]
fn usage_says_where_no_cost_was_reported() {
    let env = machine();
    let first = Transcript::claude("one", "/code/shop").at("2025-01-01T23:50:00Z").user("Hi").agent("One");
    first.at("2025-01-02T00:10:00Z").agent("Two").cost_so_far(1.0).write(env.home());
    Transcript::codex("run", "/code/api")
        .headless()
        .at("2025-01-02T12:00:00Z")
        .user("Go")
        .agent("Done")
        .write(env.home());

    insta::assert_snapshot!(printed(&env, &["usage"]), @r"
    DAY              INPUT  OUTPUT  CACHE READ  CACHE WRITE  TOKENS  COST
    2025-01-01       100    20      0           0            120     $0.50
    2025-01-02       200    40      0           0            240     $0.50, and not reported for 120 tokens

    PROJECT          INPUT  OUTPUT  CACHE READ  CACHE WRITE  TOKENS  COST
    /code/shop       200    40      0           0            240     $1.00
    /code/api        100    20      0           0            120     not reported

    MODEL            INPUT  OUTPUT  CACHE READ  CACHE WRITE  TOKENS  COST
    claude-opus-5-6  200    40      0           0            240     $1.00
    gpt-6.3-astra    100    20      0           0            120     not reported

    Total            300    60      0           0            360     $1.00, and not reported for 120 tokens
    ");
    let usage = llms(&env, &["usage", "--json", "--by", "engine", "--since", "2025-01-02"]).json();
    assert_eq!((&usage["total"]["tokens"], &usage["total"]["cost_usd"]), (&json!(240), &json!(0.5)));
    assert_eq!(
        (&usage["by_engine"][1]["engine"], &usage["by_engine"][1]["cost_usd"]),
        (&json!("codex"), &json!(null))
    );
}
