use ptln_testkit::{Running, TestEnv};

use crate::support::*;

/// Gives the project a remote whose default branch is `trunk`, a commit ahead of what it has fetched.
fn with_remote(env: &TestEnv) {
    env.sh(r#"git init -q --bare -b trunk ../origin; git remote add origin "$ROOT/origin"; git push -q origin main main:trunk
        git clone -q ../origin ../other; cd ../other; touch fresh; git add .; git commit -qm fresh; git push -q"#);
}

#[test]
fn tasks_fork_from_the_remotes_real_default_branch_and_push_nothing() {
    let env = project();
    with_remote(&env);
    env.sh("git remote set-head origin main; git checkout -q -b mine; mkdir -p deep/er");
    let remote = env.git(["ls-remote", "origin"]);
    let mut command = env.ptln_command();
    command
        .args(["work", "a task", "--json", "--cmd", BUILD, "--no-review"])
        .current_dir(env.repo().join("deep/er"));
    // As when started from a git hook.
    command.env("GIT_DIR", env.path("other/.git"));
    let forked = task(Running::start(&mut command).finish(), 0);
    assert_eq!(env.files_on(&forked["branch"]), ["README.md", "fresh", "task-1.txt"]);
    assert_eq!(env.git(["ls-remote", "origin"]), remote);

    assert_eq!(
        env.files_on(&task(env.work(BUILD, &["--base", "main"]), 0)["branch"]),
        ["README.md", "task-1.txt"]
    );
}

#[test]
fn an_unreachable_remote_is_reported_and_the_last_fetch_used() {
    let env = project();
    with_remote(&env);
    env.sh("mv ../origin ../gone");
    env.work(BUILD, &[]).expect_exit(0).expect_text("Could not fetch origin");
}

#[test]
fn with_no_remote_the_base_is_the_default_branch_and_not_the_current_one() {
    let env = project();
    env.git(["checkout", "-q", "-b", "experiment"]);
    env.commit(&[("experiment", "")]);
    assert_eq!(env.files_on(&task(env.work(BUILD, &[]), 0)["branch"]), ["README.md", "task-1.txt"]);
}

#[test]
fn included_files_reach_builder_and_checks_but_never_a_commit() {
    let env = bare_project();
    env.commit(&[
        (".gitignore", ".env\nlocal/\nother\n"),
        (".worktreeinclude", "# secrets\r\n.env\r\nlocal/\r\nnot-ignored\r\n"),
        (".partyline/verify", "test -e .env -a -e 'local/a b' -a ! -e other -a ! -e not-ignored"),
    ]);
    [".env", "local/a b", "other", "not-ignored"].iter().for_each(|path| env.write(path, "secret"));
    let task = task(env.work("grep -q secret .env && rm .gitignore", &[]), 0);
    assert_eq!(env.files_on(&task["branch"]), [".worktreeinclude", "README.md"]);
    env.work("git add --force .env; git commit -qm mine", &[])
        .expect_exit(4)
        .expect_text(".env, a file of .worktreeinclude");
}

#[test]
fn parallel_tasks_get_their_own_slots_and_services_live_until_teardown() {
    let env = bare_project();
    let setup = r#"#!/bin/sh -e
        cd "$(dirname "$0")/.."
        mkdir "$ROOT/slot-$PARTYLINE_SLOT" "$ROOT/ports-$PARTYLINE_PORT-$PARTYLINE_PORT_LAST"
        (while :; do echo noise; sleep 0.01; done) &
        echo $! | tee service.pid >>"$ROOT/services""#;
    let teardown = r#"rmdir "$ROOT/slot-$PARTYLINE_SLOT" "$ROOT"/ports-$PARTYLINE_PORT-*"#;
    env.commit(&[
        (".partyline/setup", setup),
        (".partyline/teardown", teardown),
        (".partyline/verify", "kill -0 $(cat service.pid)"),
    ]);
    env.worklist(3);
    let together = r#"until [ $(wc -l <"$ROOT/built") = 3 ]; do sleep 0.05; done; sleep 0.2; kill -0 $(cat service.pid)"#;
    let report = env.crank(&format!("{BUILD}; {together}"), &["--workers", "3"]).expect_exit(0).json();

    assert_eq!(env.files_on(&report["tasks"][1]["branch"]), ["README.md", "task-2.txt"]);
    assert_eq!(env.sh("ls .. | grep -c '^slot' || true"), "0");
    env.read("services").lines().for_each(wait_for_exit);
}

#[test]
fn a_failed_setup_never_reaches_the_builder() {
    let env = project();
    env.commit(&[
        (".partyline/setup", "touch half; echo no database; exit 7"),
        (".partyline/teardown", r#"echo >"$ROOT/down""#),
    ]);
    let task = task(env.work(BUILD, &[]), 1);
    assert_eq!(task["detail"], "the set-up script exited with 7\nno database");
    assert_eq!((env.read("built").as_str(), env.read("down").as_str(), env.worktree_count()), ("", "\n", 0));
}

#[test]
fn a_refused_commit_holds_the_task_with_the_real_error_and_its_edits() {
    let env = project();
    env.commit(&[(".hooks/pre-commit", "#!/bin/sh\necho 'lint says no' >&2; exit 1")]);
    env.git(["config", "core.hooksPath", ".hooks"]);
    let held = task(env.work(&format!("{BUILD}; echo '#!/bin/sh' >.hooks/pre-commit"), &[]), 4);
    assert!(text(&held["detail"]).contains("lint says no"), "{held}");
    env.runs(&["diff"]).expect_text("+work");

    env.sh("git config --unset core.hooksPath; git config commit.gpgSign true; git config gpg.program false");
    assert!(text(&task(env.runs(&["regate"]), 4)["detail"]).contains("gpg failed"));
    env.git(["config", "commit.gpgSign", "false"]);
    assert_eq!(outcome(&task(env.runs(&["regate"]), 0)), "done pass ok");
}

#[test]
fn submodules_are_checked_out_without_touching_the_config() {
    let env = bare_project();
    env.add_submodules();
    env.commit(&[(".partyline/verify", "grep one 'vendor/a lib/inner/deep'")]);
    env.sh("git clone -q . ../clone; git config --global protocol.file.allow always");
    for checkout in [env.repo(), env.path("clone")] {
        let config = std::fs::read(checkout.join(".git/config")).unwrap();
        let mut command = env.ptln_command();
        command.args(["work", "a task", "--json", "--cmd", BUILD, "--no-review"]).current_dir(&checkout);
        let task = task(Running::start(&mut command).finish(), 0);
        assert_eq!((&task["worktree"], &task["rescued"]), (&serde_json::Value::Null, &serde_json::json!([])));
        assert_eq!(std::fs::read(checkout.join(".git/config")).unwrap(), config);
    }
}

#[test]
fn lfs_that_is_not_set_up_is_refused() {
    let env = project();
    env.commit(&[("assets/.gitattributes", "*.bin filter=lfs -text\n")]);
    env.work(BUILD, &[]).expect_exit(2).expect_text("git lfs install");
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs_files_are_whole_in_worktrees_and_pointers_in_commits() {
    let env = bare_project();
    env.sh("git lfs install; git lfs track '*.bin'; echo big >a.bin; git add .");
    env.commit(&[(".partyline/verify", "grep big a.bin && grep bigger b.bin")]);
    let task = task(env.work("grep big a.bin && echo bigger >b.bin", &[]), 0);
    assert!(
        env.git(["show", &format!("{}:b.bin", text(&task["commit"]))]).starts_with("version https://git-lfs")
    );
}

#[test]
fn a_nearly_full_disk_pauses_the_run() {
    let env = project();
    env.work(BUILD, &["--min-free-disk", "900PB"]).expect_exit(3).expect_text("min-free-disk");
    assert_eq!(env.read("built"), "");
    env.runs(&["resume", "--min-free-disk", "1MB"]).expect_exit(0);
}

#[test]
fn an_edit_that_setup_hides_from_the_index_is_not_the_builders_work() {
    let env = project();
    env.commit(&[(".partyline/setup", "git update-index --skip-worktree README.md; echo local >README.md")]);
    let task = task(env.work(BUILD, &[]), 0);
    assert_eq!(env.git(["diff", "--name-only", "main", text(&task["commit"])]), "task-1.txt");
}
