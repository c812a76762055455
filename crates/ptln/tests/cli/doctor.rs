use crate::support::*;

#[test]
fn doctor_names_the_fix_for_each_obstacle() {
    let env = bare_project();
    env.commit(&[(".partyline/verify", "test:\n")]);
    env.ptln(["settings", "set", "engines.claude.path", "/no/such/claude"]).expect_exit(0);
    env.sh("git config --global --unset user.email; git config user.useConfigOnly true");
    let report = env.ptln(["doctor", "--json"]).expect_exit(1).json();
    let failures: Vec<_> =
        report["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "fail").collect();
    assert_eq!(
        failures.iter().map(|check| text(&check["name"])).collect::<Vec<_>>(),
        ["builder", "committer", "checks"]
    );
    assert!(failures.iter().all(|check| check["fix"].is_string()));

    let env = project();
    let doctor = |command| env.ptln(["doctor", "--cmd", command, "--no-review"]);
    doctor("cd . && true").expect_exit(0);
    doctor("no-such-agent").expect_exit(1).expect_text("not installed");
    doctor("./uncommitted").expect_exit(1).expect_text("not in the base commit");
    env.sh("git config commit.gpgSign true; git config gpg.program false");
    doctor("true").expect_exit(1).expect_text("gpg failed");
}

#[test]
fn a_dry_run_tries_setup_and_checks_and_builds_nothing() {
    let env = bare_project();
    env.commit(&[(".partyline/setup", "touch ready"), (".partyline/verify", "test -e ready")]);
    assert_eq!(env.work(BUILD, &["--dry-run"]).expect_exit(0).json()["ok"], true);
    env.commit(&[(".partyline/verify", "no-such-tool")]);
    env.work(BUILD, &["--dry-run"]).expect_exit(1).expect_text("not found");
    assert_eq!(
        (env.read("built").as_str(), env.worktree_count(), env.git(["branch"]).as_str()),
        ("", 0, "* main")
    );
    assert_eq!(env.runs(&["ls"]).json(), serde_json::json!([]));
}

#[test]
fn settings_are_defaults_for_a_repository_and_flags_override_them() {
    let env = project();
    env.ptln(["settings", "set", "cmd", "touch everywhere"]).expect_exit(0);
    env.ptln(["settings", "set", "--repo", "cmd", "touch here"]).expect_exit(0);
    env.ptln(["settings", "set", "review", "false"]).expect_exit(0);
    env.ptln(["settings", "set", "worktree-dir", &env.path("yard").to_string_lossy()]).expect_exit(0);
    let built = |flags: &[&str]| {
        env.files_on(&task(env.ptln([&["work", "a task", "--json"], flags].concat()), 0)["branch"])
    };
    assert_eq!(built(&[]), ["README.md", "here"]);
    assert_eq!(built(&["--cmd", "pwd | grep yard/ && touch flag"]), ["README.md", "flag"]);
    env.ptln(["settings", "unset", "--repo", "cmd"]).expect_exit(0);
    env.ptln(["settings", "set", "max-cost", "5"]).expect_exit(0);
    env.ptln(["work", "a task"]).expect_exit(2).expect_text("--max-cost none");
    assert_eq!(built(&["--max-cost", "none"]), ["README.md", "everywhere"]);
}

#[test]
fn damaged_state_is_reported_and_left_as_it_is() {
    for file in ["settings.toml", "hub.sqlite"] {
        let env = project();
        let (path, damage) = (env.home().join(".partyline").join(file), "[not what it should be".repeat(50));
        env.write(&path, &damage);
        assert_ne!(env.work(BUILD, &[]).expect_text(file).code, 0);
        assert_eq!(env.read(path), damage);
    }
}

#[test]
fn a_database_that_has_been_emptied_is_not_taken_for_a_new_one() {
    let env = project();
    env.work(BUILD, &[]).expect_exit(0);
    env.write(env.home().join(".partyline/hub.sqlite"), "");
    env.runs(&["ls"]).expect_exit(2).expect_text("is empty");
}
