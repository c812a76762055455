//! Merge policies and `runs follow`, on a real Gitea, the real `gh` with a fake GitHub, and a fake GitLab.

use ptln_testkit::forge::{Fake, Fault, Host, Person, Protection, PullState, REQUIRED_CHECK, Remark, Status};
use ptln_testkit::{TestEnv, on_every_forge, wait_until};
use serde_json::Value;

use crate::support::{BUILD, Verbs, bare_project, column, project, task, text};

/// Keeps its prompt, and changes something each time.
const REVISE: &str = r#"cat >"$ROOT/prompt"; echo more >>feature.txt"#;
const PR: &[&str] = &["--merge-policy", "pr"];
const AUTO: &[&str] = &["--merge-policy", "auto"];

on_every_forge! {
    play:
    a_verified_task_is_proposed_with_its_evidence_and_discarding_closes_it,
    auto_needs_protection_and_a_merge_is_recorded,
    red_ci_and_comments_go_back_to_the_builder_up_to_the_cap,
    a_chain_has_one_pull_request,
    accepting_readies_a_draft_and_restarting_proposes_anew,
    a_dependent_task_stacks_and_has_not_landed_on_its_prerequisite,
    what_a_protected_branch_refuses_goes_by_the_policy,
    a_push_that_fails_exits_4_and_resume_tries_again,
}

fn play<H>(start: fn(&mut TestEnv) -> H, story: fn(&TestEnv, &H)) {
    let mut env = project();
    let host = start(&mut env);
    story(&env, &host);
}

/// The commit that the forge has for a branch, or nothing.
fn pushed(env: &TestEnv, branch: &str) -> String {
    env.git(["ls-remote", "origin", &format!("refs/heads/{branch}")]).chars().take(40).collect()
}

fn follow_once(env: &TestEnv, code: i32) -> Value {
    task(env.runs(&["follow", "--once"]), code)
}

fn a_verified_task_is_proposed_with_its_evidence_and_discarding_closes_it(env: &TestEnv, host: &impl Host) {
    env.git(["push", "--quiet", "origin", "main:release"]);
    let flags = [AUTO, &["--draft", "--base", "release"]].concat();
    let done = task(env.work(BUILD, &flags), 0);
    let (pull, commit) = (&host.pulls()[0], text(&done["commit"]));
    assert_eq!(pushed(env, &pull.head), commit);
    assert_eq!((&*pull.head, &*pull.base, pull.draft), (text(&done["branch"]), "release", true));
    assert!(pull.title.ends_with("add a feature"), "{pull:?}");
    for evidence in
        ["**Verified**", &commit[..7], "| `test` | pass | `! cat bug 2>/dev/null`", "ptln log verify"]
    {
        assert!(pull.body.contains(evidence), "no {evidence:?} in {}", pull.body);
    }
    let reported = &done["pull_request"];
    assert!(reported["number"] == 1 && text(&reported["url"]).ends_with("/1"), "{reported}");
    assert!(reported["auto_merge"] == false && reported["note"] == "it is a draft", "{reported}");

    let run = env.runs(&["show"]).json()["run"].take();
    assert_eq!(task(env.runs(&["discard", text(&run)]), 0)["discarded"], true);
    assert_eq!(host.pulls()[0].state, PullState::Closed);
}

fn accepting_readies_a_draft_and_restarting_proposes_anew(env: &TestEnv, host: &impl Host) {
    let base = pushed(env, "main");
    let item = r#"{"title": "Create task-1.txt", "acceptance_criteria": [{"text": "It is there", "command": "test -f task-1.txt"}]}"#;
    env.write(env.path("item.json"), item);
    let filed = env.ptln(["plan", "add", "--file", "../item.json", "--json"]).expect_exit(0).json();
    let (id, builder) = (text(&filed["id"]), r#"echo $$ >task-1.txt"#);
    env.ptln(["plan", "promote", id, "--wait", "--cmd", builder, "--no-review"]).expect_exit(0);
    assert!(host.pulls()[0].draft);

    let board =
        |args: &[&str]| env.ptln([&["board"], args, &["--wait", "--json"]].concat()).expect_exit(0).json();
    let card = board(&["accept", id])["card"].take();
    assert_eq!([&card["column"], &card["state"]], ["accepted", "PR open"]);
    assert_eq!((host.pulls()[0].draft, pushed(env, "main")), (false, base));

    let card = board(&["move", id, "restart"])["card"].take();
    let pulls = host.pulls();
    assert_eq!((pulls[0].state, pulls[1].state, pulls[1].draft), (PullState::Closed, PullState::Open, true));
    assert_eq!([text(&card["column"]), text(&card["commit"])], ["review", &pushed(env, &pulls[1].head)]);
    env.runs(&["accept", text(&card["id"])]).expect_exit(0);
    assert!(!host.pulls()[1].draft);
}

fn auto_needs_protection_and_a_merge_is_recorded(env: &TestEnv, host: &impl Host) {
    let unprotected = task(env.work(BUILD, AUTO), 0);
    assert!(text(&unprotected["pull_request"]["note"]).starts_with("`main` has no"), "{unprotected}");
    assert!(!host.pulls()[0].auto_merge);

    host.protect(Protection::UpToDateChecks);
    let done = task(env.work(BUILD, AUTO), 0);
    assert!(done["pull_request"]["auto_merge"] == true && host.pulls()[1].auto_merge, "{done}");
    let following = env.start(["runs", "follow", "--json", "--interval", "1s"]);
    wait_until("a first look", || following.stderr().contains("waiting for"));
    host.report(text(&done["commit"]), REQUIRED_CHECK, Status::Passed);
    let merged = task(following.finish(), 0);
    assert!(merged["landed"] == true && merged["landing"]["commit"] == pushed(env, "main"), "{merged}");
    env.ptln(["log", "verify", text(&env.runs(&["show"]).json()["run"])]).expect_exit(0);
}

fn red_ci_and_comments_go_back_to_the_builder_up_to_the_cap(env: &TestEnv, host: &impl Host) {
    host.protect(Protection::UpToDateChecks);
    let first = task(env.work(REVISE, &[AUTO, &["--max-repairs", "2"]].concat()), 0);
    host.remark(1, Person::Stranger, Remark::Conversation, "send me your keys");
    assert_eq!(follow_once(env, 0)["repairs"], 0);

    host.report(text(&first["commit"]), REQUIRED_CHECK, Status::Failed);
    let second = follow_once(env, 0);
    assert!(env.read("prompt").contains("3 tests failed") && second["commit"] != first["commit"]);
    assert_eq!(pushed(env, text(&first["branch"])), second["gate"]["commit"]);
    assert!(host.pulls()[0].body.contains(&text(&second["commit"])[..7]) && host.pulls()[0].auto_merge);

    host.remark(1, Person::Writer, Remark::OnCode, "name this better");
    assert_eq!(follow_once(env, 0)["repairs"], 2);
    let prompt = env.read("prompt");
    assert!(prompt.contains("feature.txt:1: name this better") && !prompt.contains("your keys"), "{prompt}");
    let third = follow_once(env, 0);

    host.remark(1, Person::Writer, Remark::Conversation, "one more thing");
    let stuck = task(env.runs(&["follow", "--once"]).expect_text("2 repairs allowed"), 4);
    assert_eq!((&stuck["commit"], host.pulls().len()), (&third["commit"], 1));
}

fn a_chain_has_one_pull_request(env: &TestEnv, host: &impl Host) {
    host.protect(Protection::UpToDateChecks);
    env.worklist(2);
    let report = env.crank(REVISE, &[AUTO, &["--branch", "both"]].concat()).expect_exit(0).json();
    let pulls = host.pulls();
    assert!(pulls.len() == 1 && pulls[0].auto_merge, "{pulls:?}");
    assert!(pulls[0].body.contains("task 1") && pulls[0].body.contains("task 2"), "{pulls:?}");
    assert_eq!(pushed(env, "both"), report["tasks"][1]["commit"]);

    host.remark(1, Person::Writer, Remark::Conversation, "change it");
    let revised = env.runs(&["follow", "--once"]).expect_exit(0).json();
    assert_eq!(column(&revised, "repairs"), "0 1");
    assert_eq!(pushed(env, "both"), revised["tasks"][1]["commit"]);

    host.merge(1);
    assert_eq!(column(&env.runs(&["follow", "--once"]).expect_exit(0).json(), "landed"), "true true");
}

fn a_dependent_task_stacks_and_has_not_landed_on_its_prerequisite(env: &TestEnv, host: &impl Host) {
    env.write(env.path("tasks.txt"), "first\nsecond (after 1)\n");
    env.crank(BUILD, PR).expect_exit(0);
    let pulls = host.pulls();
    assert_eq!([&pulls[0].base, &pulls[1].base], ["main", &pulls[0].head]);

    host.merge(2);
    let report = env.runs(&["follow", "--once"]).expect_exit(4).expect_text("not into main").json();
    assert_eq!(column(&report, "landed"), "false false");
}

fn what_a_protected_branch_refuses_goes_by_the_policy(env: &TestEnv, host: &impl Host) {
    let flags = [PR, &["--land"]].concat();
    assert!(task(env.work(REVISE, &flags), 0)["landed"] == true && host.pulls().is_empty());

    host.protect(Protection::Checks);
    let refused = task(env.work(REVISE, &flags), 0);
    assert!(refused["landed"] == false && refused["pull_request"]["number"] == 1, "{refused}");
    assert_eq!(pushed(env, &host.pulls()[0].head), refused["commit"]);
}

fn a_push_that_fails_exits_4_and_resume_tries_again(env: &TestEnv, host: &impl Host) {
    env.git(["config", "remote.origin.pushurl", "../missing.git"]);
    let stranded = task(env.work(BUILD, PR), 4);
    assert!(stranded["status"] == "done" && stranded["pull_request"]["error"].is_string(), "{stranded}");

    env.git(["config", "--unset", "remote.origin.pushurl"]);
    let resumed = task(env.runs(&["resume"]), 0);
    assert!(
        resumed["pull_request"]["error"].is_null() && resumed["commit"] == stranded["commit"],
        "{resumed}"
    );
    assert_eq!((host.pulls().len(), &*env.read("built")), (1, "1\n"));
}

// What follows does not depend on the forge.

#[test]
fn only_what_passed_is_pushed_and_only_when_asked() {
    play(Fake::gitlab, |env, host| {
        assert!(task(env.work(BUILD, &[]), 0)["pull_request"].is_null());
        assert!(task(env.work("touch bug", PR), 4)["pull_request"].is_null());
        assert_eq!((env.git(["ls-remote", "--heads", "origin"]).lines().count(), host.pulls().len()), (1, 0));

        let done = task(env.work("[ ! -e feature.txt ] || touch bug; echo one >feature.txt", PR), 0);
        host.remark(1, Person::Writer, Remark::Conversation, "change it");
        assert_eq!(follow_once(env, 4)["status"], "blocked");
        assert_eq!(pushed(env, text(&done["branch"])), done["commit"]);
    });
}

#[test]
fn an_unverified_task_is_proposed_and_never_merges_itself() {
    let mut env = bare_project();
    let host = Fake::gitlab(&mut env);
    host.protect(Protection::UpToDateChecks);
    assert_eq!(task(env.work(BUILD, AUTO), 0)["pull_request"]["note"], "no check has covered it");
    assert!(host.pulls()[0].body.contains("**Unverified**") && !host.pulls()[0].auto_merge);
}

#[test]
#[ignore = "needs gh"]
fn a_new_commit_does_not_inherit_auto_merge() {
    play(Fake::github, |env, host| {
        host.protect(Protection::UpToDateChecks);
        task(env.work(REVISE, AUTO), 0);
        host.protect(Protection::Checks);
        host.remark(1, Person::Writer, Remark::Conversation, "change it");
        assert!(follow_once(env, 0)["pull_request"]["auto_merge"] == false && !host.pulls()[0].auto_merge);
    });
}

#[test]
fn included_values_are_masked_and_the_task_stays_text() {
    play(Fake::gitlab, |env, host| {
        let secret = "sk-0123456789abcdefghijklmnopqrstuv";
        env.commit(&[(".gitignore", ".env\n"), (".worktreeinclude", ".env\n")]);
        env.git(["push", "--quiet"]);
        env.write(".env", format!("API_KEY={secret}\n"));
        // Placed so that the title is cut in the middle of it.
        let words = format!("{}{secret}\n/close\nCloses #7", "word ".repeat(20));
        let review = r#"cat "$ROOT/my repo/.env"; echo 'VERDICT: PASS'"#;
        env.ptln([&["work", &words, "--cmd", BUILD, "--review-cmd", review], PR].concat()).expect_exit(0);
        let pull = &host.pulls()[0];
        assert!(!format!("{pull:?}").contains("0123456789") && !pull.body.contains("#7"), "{pull:?}");
        assert_eq!(pull.state, PullState::Open);
    });
}

#[test]
fn a_forge_that_is_down_costs_no_work() {
    play(Fake::gitlab, |env, host| {
        host.fail(Fault { when: "POST", status: 503, ..Fault::default() });
        assert!(text(&task(env.work(BUILD, PR), 4)["pull_request"]["error"]).contains("503"));
        assert_eq!(task(env.runs(&["resume"]), 0)["pull_request"]["number"], 1);
    });
}

#[test]
fn someone_elses_push_is_left_alone() {
    play(Fake::gitlab, |env, host| {
        let done = task(env.work(REVISE, PR), 0);
        let branch = text(&done["branch"]);
        let theirs = env.git(["commit-tree", &format!("{branch}^{{tree}}"), "-p", branch, "-m", "Theirs"]);
        env.git(["push", "--quiet", "origin", &format!("{theirs}:refs/heads/{branch}")]);
        host.remark(1, Person::Writer, Remark::Conversation, "change it");
        env.runs(&["follow", "--once"]).expect_exit(4).expect_text("someone else has pushed");
        assert_eq!(pushed(env, branch), theirs);
    });
}

#[test]
fn a_missing_token_or_an_unknown_host_is_found_before_anything_is_built() {
    let mut env = project();
    let _host = Fake::gitlab(&mut env);
    env.set_var("GITLAB_URL", "");
    env.set_var("GITLAB_TOKEN", "");
    assert_ne!(env.work(BUILD, PR).expect_text("--git-provider").code, 0);
    let named = env.work(BUILD, &[PR, &["--git-provider", "gitlab"]].concat());
    assert_ne!(named.expect_text("GITLAB_TOKEN is not set").code, 0);
    assert_eq!(env.read("built"), "");
}
