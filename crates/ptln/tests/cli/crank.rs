use ptln_testkit::wait_until;

use crate::support::*;

/// Task 2 changes nothing and task 3 breaks the check, until the file `mended` exists.
const UNEVEN: &str = r#"echo $PARTYLINE_TASK_INDEX >>"$ROOT/built"; [ -e "$ROOT/mended" ] && { touch ok; exit; }
    case $PARTYLINE_TASK_INDEX in 2) ;; 3) touch bug ;; *) touch ok ;; esac"#;

#[test]
fn each_task_has_its_own_outcome_and_the_worst_sets_the_exit_code() {
    let env = project();
    env.worklist(4);
    let report = env.crank(UNEVEN, &["--workers", "4", "--max-repairs", "0"]).expect_exit(4).json();
    assert_eq!(column(&report, "status"), "done failed blocked done");

    env.sh("touch ../mended; : >../built");
    let report = env.crank(UNEVEN, &["--resume"]).expect_exit(4).json();
    assert_eq!(
        (column(&report, "status").as_str(), env.read("built").as_str()),
        ("done done blocked done", "2\n")
    );
}

#[test]
fn failures_in_a_row_halt_the_run_but_held_tasks_do_not() {
    let env = project();
    env.worklist(3);
    assert_eq!(column(&env.crank("true", &[]).expect_exit(1).json(), "status"), "failed failed queued");
    assert_eq!(column(&env.crank("true", &["--halt-on-fail", "0"]).json(), "status"), "failed failed failed");
    assert_eq!(
        column(&env.crank("touch bug", &[]).expect_exit(4).json(), "status"),
        "blocked blocked blocked"
    );
}

#[test]
fn resume_carries_on_with_the_worklist_as_it_now_is() {
    let env = project();
    env.worklist(3);
    env.crank(BUILD, &["--resume"]).expect_exit(6);
    let first = env.crank(BUILD, &["--max", "1"]).expect_exit(0).json();
    assert_eq!(column(&first, "status"), "done queued queued");

    env.write(env.path("tasks.txt"), "task 3\nnew\n");
    let second = env.ptln(["crank", "-f", "../tasks.txt", "--resume", "--json"]).expect_exit(0).json();
    assert_eq!((&second["run"], column(&second, "task").as_str()), (&first["run"], "task 1 task 3 new"));
    assert_eq!(env.read("built"), "1\n3\n4\n");
}

#[test]
fn restart_builds_afresh_and_loses_nothing() {
    let env = project();
    env.worklist(2);
    let old = env.crank("touch bug", &[]).expect_exit(4).json();
    env.write(env.path(text(&old["tasks"][0]["worktree"])).join("by-hand"), "");
    env.crank(BUILD, &["--restart"]).expect_exit(0);
    assert_eq!((env.git(["branch"]).lines().count(), env.worktree_count()), (3, 0));
    let old = env.runs(&["show", text(&old["run"])]).json();
    assert_eq!(env.files_on(&old["tasks"][0]["rescued"][0]), ["README.md", "bug", "by-hand"]);
}

#[test]
fn a_chain_gains_only_what_passed_and_stops_at_what_did_not() {
    let env = project();
    env.worklist(3);
    let builder = format!("{BUILD}; [ $PARTYLINE_TASK_INDEX != 2 ] || touch bug");
    let report = env.crank(&builder, &["--branch", "feature"]).expect_exit(4).json();
    assert_eq!(column(&report, "status"), "done blocked queued");
    assert_eq!(env.files_on(&"feature".into()), ["README.md", "task-1.txt"]);
    env.runs(&["resume"]).expect_exit(4);
    env.runs(&["discard", "1"]).expect_exit(2).expect_text("Task 2 builds on that one");

    std::fs::remove_file(env.path(text(&report["tasks"][1]["worktree"])).join("bug")).unwrap();
    env.runs(&["regate"]).expect_exit(0);
    assert_eq!(column(&env.runs(&["resume"]).expect_exit(0).json(), "branch"), "feature feature feature");
    assert_eq!(env.files_on(&"feature".into()), ["README.md", "task-1.txt", "task-2.txt", "task-3.txt"]);

    env.crank("touch again-$PARTYLINE_TASK_INDEX", &["--branch", "feature", "--restart", "--max", "1"])
        .expect_exit(0);
    assert_eq!(env.files_on(&"feature".into()), ["README.md", "again-1"]);
    assert_eq!(env.git(["branch", "--format=%(refname:short)"]), "feature\nmain");
}

#[test]
fn worklists_are_read_as_people_save_them() {
    let env = project();
    let crank = |name: &str, content: &[u8]| {
        env.write(env.path(name), content);
        env.ptln(["crank", "--file", &format!("../{name}"), "--json", "--cmd", BUILD, "--no-review"])
    };
    assert_eq!(
        column(&crank("a.txt", "\u{feff}# note\r\n\r\n  one \r\ntwo".as_bytes()).json(), "task"),
        "one two"
    );
    assert_eq!(
        column(&crank("B.MD", b"# Plan\r\n- [x] old\r\n- [ ] one\r\n  more\r\n").json(), "task"),
        "one\nmore"
    );
    crank("empty.txt", b"# nothing\n\n").expect_exit(7);
    crank("wide.txt", b"\xff\xfeo\0n\0e\0").expect_exit(2).expect_text("UTF-8");
    crank("long.txt", &[b'x'; 2 << 20]).expect_exit(2).expect_text("longer than 1 MiB");
}

#[test]
fn literal_takes_the_text_and_globals_reach_both_prompts() {
    let env = project();
    env.write(env.path("rules.md"), "Use tabs.");
    let (builder, reviewer) = ("grep -q 'Use tabs' && touch a", format!("grep -q 'Use tabs' && {APPROVE}"));
    let args = ["crank", "--literal", "-f", "# one", "--globals-file", "../rules.md", "--json"];
    let finished = env.ptln([&args[..], &["--cmd", builder, "--review-cmd", &reviewer]].concat());
    assert_eq!(task(finished, 0)["task"], "# one");
}

#[test]
fn a_detached_run_goes_on_alone_and_has_one_owner() {
    let env = project();
    env.worklist(2);
    let builder = format!("{}; echo thinking aloud; {BUILD}", waiting("started"));
    assert_eq!(env.crank(&builder, &["--detach"]).expect_exit(0).json()["live"], true);
    env.wait_for_file("started");
    env.crank(BUILD, &["--resume"]).expect_exit(6).expect_text("another process");
    env.crank(BUILD, &[]).expect_exit(6);

    let follower = env.start(["runs", "logs", "--follow"]);
    env.sh("touch ../go");
    follower.finish().expect_exit(0).expect_text("task 2: build\nthinking aloud");
    wait_until("the run to end", || env.runs(&["show"]).json()["status"] == "done");
}

#[test]
fn failures_are_tried_again_only_if_still_listed_and_within_the_brakes() {
    let env = project();
    env.worklist(4);
    let idle = r#"echo $PARTYLINE_TASK_INDEX >>"$ROOT/built""#;
    env.crank(idle, &["--halt-on-fail", "0"]).expect_exit(1);
    env.sh("printf 'task 2\ntask 3\ntask 4\n' >../tasks.txt; : >../built");
    assert_eq!(
        column(&env.crank(idle, &["--resume", "--max", "1"]).json(), "status"),
        "failed queued queued"
    );
    env.runs(&["discard", "3"]).expect_exit(0);
    assert_eq!(env.read("built"), "2\n");
}
