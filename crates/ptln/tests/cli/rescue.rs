//! Whatever is removed is first given a ref, and what is not ours is not removed.

use ptln_testkit::TestEnv;
use serde_json::Value;

use crate::support::*;

/// Holds a task, and runs `script` in its worktree.
fn held_then(env: &TestEnv, flags: &[&str], script: &str) -> Value {
    let held = task(env.work("touch bug", flags), 4);
    env.sh(&format!("cd '{}'; {script}", text(&held["worktree"])));
    held
}

/// Whether one of the task's rescue refs has `path` with these contents.
fn is_rescued(env: &TestEnv, task: &Value, path: &str, contents: &str) -> bool {
    task["rescued"]
        .as_array()
        .unwrap()
        .iter()
        .any(|name| env.sh(&format!("git show {}:{path} || true", text(name))) == contents)
}

#[test]
fn staged_versions_and_new_repositories_are_rescued() {
    let env = project();
    held_then(&env, &[], "echo staged >a; git add a; echo later >a; git init -q new; echo inner >new/b");
    let task = task(env.runs(&["discard"]), 0);
    for (path, contents) in [("a", "staged"), ("a", "later"), ("b", "inner")] {
        assert!(is_rescued(&env, &task, path, contents), "{contents} is not in {task}");
    }
}

#[test]
fn edits_and_side_branches_in_a_submodule_are_rescued() {
    let env = project();
    env.add_submodules();
    env.work("echo two >'vendor/a lib/inner/deep'", &[])
        .expect_exit(4)
        .expect_text("a repository of its own");
    assert!(is_rescued(&env, &task(env.runs(&["discard"]), 0), "deep", "two"));

    held_then(
        &env,
        &[],
        "cd 'vendor/a lib'; git checkout -qb side; echo side >a; git add a; git commit -qm a; git checkout -q HEAD^",
    );
    assert!(is_rescued(&env, &task(env.runs(&["discard"]), 0), "a", "side"));
}

#[test]
fn detached_commits_of_a_deleted_worktree_are_rescued() {
    let env = project();
    held_then(
        &env,
        &[],
        r#"git checkout -q --detach; echo mine >a; git add a; git commit -qm a; rm -r "$PWD""#,
    );
    assert!(is_rescued(&env, &task(env.runs(&["discard"]), 0), "a", "mine"));
}

#[test]
fn a_worktree_that_the_user_made_in_the_same_place_is_left_alone() {
    let env = project();
    let held = held_then(
        &env,
        &[],
        r#"here=$PWD; cd "$ROOT/my repo"; git worktree remove "$here"; git worktree add -q -b mine "$here""#,
    );
    assert_ne!(env.runs(&["open"]).expect_exit(0).json()["path"], held["worktree"]);
    env.runs(&["discard"]).expect_exit(0);
    assert_eq!(env.git(["-C", text(&held["worktree"]), "branch", "--show-current"]), "mine");
}

#[test]
fn a_named_branch_that_was_there_before_or_was_built_upon_stays() {
    let env = project();
    let first = env.work("touch a", &["--worktree", "feature"]).json();
    env.work("touch b", &["--worktree", "feature"]).expect_exit(0);
    env.runs(&["discard", text(&first["run"])]).expect_exit(0);
    assert_eq!(env.files_on(&"feature".into()), ["README.md", "a", "b"]);

    env.git(["branch", "mine"]);
    env.worklist(1);
    env.crank(BUILD, &["--branch", "mine"]).expect_exit(0);
    env.runs(&["discard"]).expect_exit(0);
    assert_eq!(env.git(["rev-parse", "mine"]), env.git(["rev-parse", "main"]));
}

#[test]
fn a_rebase_in_conflict_is_not_committed() {
    let env = project();
    let held = task(env.work("echo mine >bug", &[]), 4);
    env.commit(&[("bug", "theirs")]);
    env.sh(&format!("cd '{}'; ! git rebase main", text(&held["worktree"])));
    env.runs(&["regate"]).expect_exit(4).expect_text("finish or abort it");
    assert_eq!(env.git(["rev-parse", text(&held["branch"])]), held["commit"]);
}

#[test]
fn after_a_crash_in_setup_a_persons_edits_and_lock_are_safe() {
    let env = project();
    env.commit(&[(".partyline/setup", &waiting("setup"))]);
    let owner = env.start(["work", "a task", "--cmd", BUILD, "--no-review"]);
    let setup = env.wait_for_file("setup");
    owner.signal("KILL");
    wait_for_exit(&setup);
    let worktree = env.path(text(&env.runs(&["open"]).json()["path"]));
    env.write(worktree.join("README.md"), "mine");

    let mut commit = env.command("git");
    commit
        .args(["commit", "--all"])
        .current_dir(&worktree)
        .env("GIT_EDITOR", format!("{}; echo mine >", waiting("editor")));
    let commit = ptln_testkit::Running::start(&mut commit);
    env.wait_for_file("editor");
    env.runs(&["stop"]).expect_exit(0);
    assert!(is_rescued(&env, &task(env.runs(&["show"]), 0), "README.md", "mine"));
    env.sh("touch ../go");
    commit.finish().expect_exit(0);
}
