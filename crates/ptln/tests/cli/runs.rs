use ptln_testkit::wait_until;

use crate::support::*;

#[test]
fn a_person_fixes_a_held_task_by_hand() {
    let env = project();
    env.work("touch bug a", &[]).expect_exit(4);
    let path = env.ptln(["runs", "open"]).expect_exit(0).stdout;
    env.runs(&["regate"]).expect_exit(4);

    env.commit(&[("upstream", "")]);
    env.sh(&format!("cd '{}'; git rebase -q main; rm bug", path.trim()));
    env.runs(&["accept"]).expect_exit(2).expect_text("changed since the gate judged it");
    let task = task(env.runs(&["regate"]), 0);
    assert_eq!((outcome(&task).as_str(), &task["change"]["files"]), ("done pass ok", &1.into()));
    assert_eq!(env.worktree_count(), 0);
}

#[test]
fn a_branch_that_was_built_upon_can_be_rebased_too() {
    let env = project();
    env.sh(
        "git checkout -qb feature; touch earlier; git add .; git commit -qm earlier; git checkout -q main",
    );
    let held = task(env.work("touch bug a", &["--worktree", "feature"]), 4);
    env.commit(&[("upstream", "")]);
    env.sh(&format!("cd '{}'; git rebase -q main; rm bug", text(&held["worktree"])));
    env.runs(&["regate"]).expect_exit(0);
}

#[test]
fn a_note_reaches_the_builder_and_the_reviewer() {
    let env = project();
    let builder = "if grep -q 'make it blue'; then touch blue; else touch red; fi";
    let reviewer = format!("if grep -q 'make it blue'; then {APPROVE}; else {REJECT}; fi");
    env.reviewed_work(builder, &reviewer, &[]).expect_exit(4);
    let task = task(env.runs(&["retry", "--note", "make it blue"]), 0);
    assert_eq!(env.files_on(&task["branch"]), ["README.md", "blue", "red"]);
}

#[test]
fn accepting_a_failed_gate_is_recorded_as_an_override() {
    let env = project();
    let held = task(env.work("touch bug", &[]), 4);
    let task = task(env.runs(&["accept"]), 0);
    assert_eq!((outcome(&task).as_str(), &task["verified"]), ("done fail check.failed", &false.into()));
    assert_eq!((&task["accepted"]["override"], &task["accepted"]["commit"]), (&true.into(), &held["commit"]));
    env.ptln(["runs", "show"]).expect_text("accepted by tester, overriding the gate");
}

#[test]
fn discarding_keeps_the_work_under_a_ref() {
    let env = project();
    env.work("touch bug", &[]).expect_exit(4);
    let task = task(env.runs(&["discard"]), 0);
    assert_eq!(env.files_on(&task["rescued"][0]), ["README.md", "bug"]);
    assert_eq!((env.git(["branch"]).as_str(), env.worktree_count()), ("* main", 0));
}

#[test]
fn an_agent_cannot_decide_even_with_a_clean_environment() {
    let env = project();
    let held = env.work("touch bug", &[]).json();
    let ptln = format!(r#"env -i HOME="$HOME" PATH="$PATH" '{}'"#, env!("CARGO_BIN_EXE_ptln"));
    let run = text(&held["run"]);
    let attempts = [
        "runs accept RUN",
        "runs discard RUN",
        "runs retry RUN",
        "runs resume RUN --max-wait 9h",
        "settings set allow-bash true",
        "work x",
    ];
    let builder = attempts
        .map(|attempt| format!(r#"{ptln} {} 2>>"$ROOT/said";"#, attempt.replace("RUN", run)))
        .concat();
    env.work(&format!("{builder} {ptln} runs show {run} >shown"), &[]).expect_exit(0);
    assert_eq!(env.read("said").matches("Only a person may").count(), attempts.len(), "{}", env.read("said"));
    assert_eq!(env.runs(&["show", run]).json()["tasks"], held["tasks"]);
}

#[test]
fn a_live_run_pauses_resumes_and_serves_requests() {
    let env = project();
    env.worklist(3);
    let builder =
        format!("case $PARTYLINE_TASK_INDEX in 1) touch bug ;; *) {}; {BUILD} ;; esac", waiting("started"));
    let owner = env.start(crank_args(&builder, &[]));
    env.wait_for_file("started");
    env.runs(&["discard", "2"]).expect_exit(2).expect_text("being worked on");
    assert_eq!(env.runs(&["pause"]).expect_exit(0).json()["status"], "paused");
    assert_eq!(task(env.runs(&["accept", "1"]), 0)["worktree"], serde_json::Value::Null);

    env.sh("touch ../go");
    wait_until("the owner to wait", || owner.stderr().contains("Paused"));
    assert_eq!(
        column(&env.runs(&["show"]).json(), "commit").split(' ').filter(|&commit| commit == "null").count(),
        2
    );
    env.runs(&["resume"]).expect_exit(0);
    assert_eq!(column(&owner.finish().expect_exit(0).json(), "status"), "done done done");
}

#[test]
fn stop_all_stops_live_and_interrupted_runs() {
    let env = project();
    env.commit(&[(".partyline/teardown", r#"echo >>"$ROOT/down""#)]);
    let start = |name| {
        let owner = env.start(["work", name, "--no-review", "--cmd", &format!("{}; {BUILD}", waiting(name))]);
        (owner, env.wait_for_file(name))
    };
    let ((live, builder), (dead, _)) = (start("live"), start("dead"));
    dead.signal("KILL");
    dead.finish();
    assert_eq!(env.runs(&["stop", "--all"]).expect_exit(0).json().as_array().unwrap().len(), 2);
    live.finish().expect_exit(143);
    wait_for_exit(&builder);
    assert_eq!(env.read("down"), "\n\n");
    assert!(env.runs(&["ls"]).json().as_array().unwrap().iter().all(|run| run["status"] == "killed"));

    env.sh("touch ../go");
    env.runs(&["resume"]).expect_exit(0);
}

#[test]
fn worktrees_are_listed_with_reasons_and_removed_without_loss() {
    let env = project();
    env.work(BUILD, &[]).expect_exit(0);
    env.runs(&["open"]).expect_exit(0);
    let held = task(env.work("touch bug", &[]), 4);
    env.write(env.path(text(&held["worktree"])).join("notes"), "x".repeat(100_000));

    let listed = env.ptln(["wt", "ls", "--json"]).json();
    assert_eq!((text(&listed[0]["reason"]), text(&listed[1]["reason"])), ("done", "held for a person"));
    assert!(listed[1]["bytes"].as_u64() > Some(100_000));
    env.ptln(["wt", "prune"]).expect_text("1 worktree");
    assert_eq!(env.worktree_count(), 2);
    env.ptln(["wt", "prune", "--yes"]).expect_exit(0);
    assert_eq!(env.worktree_count(), 1);

    env.ptln(["wt", "rm", text(&held["branch"])]).expect_exit(2).expect_text("uncommitted edits");
    env.git(["worktree", "lock", text(&held["worktree"])]);
    env.ptln(["wt", "rm", text(&held["branch"]), "--force"]).expect_exit(2).expect_text("locked");
    env.git(["worktree", "unlock", text(&held["worktree"])]);
    let removed = env.ptln(["wt", "rm", text(&held["branch"]), "--force", "--json"]).expect_exit(0).json();
    assert_eq!(env.files_on(&removed[0]["rescued"][0]), ["README.md", "bug", "notes"]);
    assert_eq!((env.git(["branch"]).lines().count(), env.worktree_count()), (3, 0));
}

#[test]
fn logs_are_capped_and_cannot_drive_the_terminal() {
    let env = project();
    env.work(&format!(r"printf '\033]52;c;AAAA\007first\n'; seq 2000000; echo last; {BUILD}"), &[])
        .expect_exit(0);
    let logs = env
        .ptln(["runs", "logs"])
        .expect_text("first")
        .expect_text("bytes left out")
        .expect_text("last")
        .stdout;
    assert!(logs.len() < 5 << 20 && !logs.contains('\x1b'));
}
