use super::*;

const FILE: &str = "home/.partyline/llms-workspace.json";

#[test]
fn quitting_and_resuming_brings_back_each_conversation_and_split() {
    let env = used_machine();
    open(&env, &["llms", "resume", CACHE, "--permissions", "plan", "--model", "haiku"]);
    open(&env, &["new", "--name", "Unused"]);
    let mut terminal = env.terminal(["llms", "resume", LOGIN]);
    terminal.wait_for("ready in my repo");
    terminal.send(format!("{PREFIX}|"));
    terminal.wait_for("shell>");
    terminal.send(format!("{PREFIX}QQ"));
    assert_eq!(terminal.finish(), 0);
    terminal.assert_restored();
    assert_eq!(state(&env)["sessions"], json!([]));

    let opened = env.ptln(["--resume", "--json"]).expect_exit(0).json();
    let [cache, unused, login] = [0, 1, 2].map(|at| start_of(&env, &opened[at]).1.join(" "));
    assert!(cache.contains(CACHE) && cache.contains("=plan") && cache.contains("haiku"), "{cache}");
    assert!(login.contains(LOGIN) && !unused.contains("--resume"), "{login}\n{unused}");
    let terminal = env.terminal(["--resume"]);
    terminal.wait_until("the split", |screen| {
        screen.lines().next().is_some_and(|top| top.contains("ready in my repo") && top.contains("shell>"))
    });
    terminal.wait_for("2 Unused");
    assert_eq!(starts(&env), 6);
}

#[test]
fn the_last_session_to_close_stays_saved_and_one_that_is_gone_is_named() {
    let env = used_machine();
    env.ptln(["--resume"]).expect_exit(2).expect_text("No workspace");
    let mut terminal = env.terminal(["llms", CACHE, LOGIN]);
    terminal.wait_for("ready in my repo");
    wait_until("it to be saved", || env.read(FILE).contains(LOGIN));
    terminal.send("exit\r");
    wait_until("it to be saved again", || !env.read(FILE).contains(LOGIN));
    terminal.wait_for("ready in api");
    terminal.send("exit\r");
    assert_eq!(terminal.finish(), 0);

    env.sh("rm -r ../home/.claude/projects");
    let resumed = env.ptln(["tmux", "--resume"]).expect_exit(1).expect_text("bbbb2222");
    assert!(env.read(FILE).contains(CACHE) && starts(&env) == 2, "{resumed}");
}

#[test]
fn the_first_stored_format_opens_and_a_damaged_one_is_kept() {
    let env = used_machine();
    let stored =
        include_str!("../stored/llms-workspace-1.json").replace("/work/shop", env.repo().to_str().unwrap());
    env.write(env.path(FILE), &stored[..100]);
    env.ptln(["--resume"]).expect_exit(2).expect_text("is damaged");
    let terminal = env.terminal(["new", "shell"]);
    terminal.wait_for("llms-workspace.json");
    terminal.send("exit\r");
    wait_until("the host to end", || state(&env)["host"].is_null());
    assert_eq!(env.read(FILE), stored[..100]);

    env.write(env.path(FILE), format!("\u{feff}{}", stored.replace('\n', "\r\n")));
    let opened = env.ptln(["--resume", "--json"]).expect_exit(0).json();
    assert_eq!((&opened[0]["id"], &opened[1]["engine"]), (&json!(LOGIN), &Value::Null));
    assert!(start_of(&env, &opened[0]).1.join(" ").contains("acceptEdits"));
}

#[test]
fn the_saved_set_outlasts_a_session_that_is_opened_first_and_a_folder_that_is_away() {
    let env = used_machine();
    env.ptln(["llms", CACHE, LOGIN]).expect_exit(0);
    env.ptln(["--quit"]).expect_text("2 sessions");
    env.ptln(["tmux"]).expect_exit(0).expect_text("ptln --resume");
    wait_until("the new one to be saved", || env.read(FILE).matches("\"engine\"").count() == 3);

    std::fs::rename(env.path("api"), env.path("away")).unwrap();
    assert_eq!(env.ptln(["--resume", "--json"]).expect_exit(1).expect_text("is gone").json()[0]["id"], LOGIN);
    env.ptln(["--quit"]).expect_text("2 sessions");
    std::fs::rename(env.path("away"), env.path("api")).unwrap();
    assert_eq!(env.ptln(["--resume", "--json"]).expect_exit(0).json()[2]["id"], CACHE);
    assert_eq!(env.ptln(["--resume", "--json"]).expect_exit(0).json(), json!([]));
}

#[test]
fn an_argument_that_may_be_a_prompt_is_not_passed_again() {
    let env = used_machine();
    open(&env, &["llms", "resume", LOGIN, "--", "--verbose", "Deploy it"]);
    open(&env, &["llms", "resume", CACHE, "--", "--add-dir=/srv"]);
    env.ptln(["--quit"]).expect_exit(0);
    let opened = env.ptln(["--resume", "--json"]).expect_text("without its own arguments").json();
    assert!(!start_of(&env, &opened[0]).1.contains(&"Deploy it".to_owned()));
    assert!(start_of(&env, &opened[1]).1.contains(&"--add-dir=/srv".to_owned()));
}

#[test]
fn damaged_files_do_not_keep_sessions_running() {
    let env = used_machine();
    let key = open(&env, &["llms", LOGIN])["key"].as_str().unwrap().to_owned();
    wait_until("the watcher to settle", || env.read(FILE).contains(LOGIN));
    for file in ["llms-workspace.json", "settings.toml", &format!("host/sessions/{key}/session.json")] {
        env.write(env.home().join(".partyline").join(file), "{ oops");
    }
    env.ptln(["--quit"]).expect_exit(0).expect_text("Saved and stopped");
    assert_eq!(env.sh("cat ../home/.partyline/llms-workspace.damaged-*"), "{ oops");
}

#[test]
fn quick_visits_do_not_push_out_a_days_work_and_an_interrupted_resume_doubles_nothing() {
    let env = used_machine();
    (0..6).for_each(|_| drop(open(&env, &["new", "shell"])));
    for args in [&["--quit"][..], &["llms", CACHE], &["--quit"], &["llms", LOGIN], &["--quit"]] {
        env.ptln(args).expect_exit(0);
    }
    assert_eq!(env.ptln(["--resume", "--json"]).expect_text("6 more were open").json()[0]["id"], LOGIN);

    let resuming = env.start(["--resume"]);
    let saved = || serde_json::from_str::<Value>(&env.read(FILE)).unwrap();
    wait_until("two to be open", || saved()["windows"].as_array().unwrap().len() > 2);
    resuming.signal("INT");
    resuming.finish();
    env.ptln(["--resume"]).expect_exit(0);
    // One may have been opened and not yet ticked off.
    let stopped = env.ptln(["--quit", "--json"]).json()["saved"].as_u64().unwrap();
    assert!((7..=8).contains(&stopped), "{stopped}");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs bubblewrap"]
fn quitting_works_in_a_container_whose_session_leader_is_outside_it() {
    let env = machine();
    let ptln = env.ptln_command().get_program().display().to_string();
    let script = format!("{ptln} new && {ptln} --quit");
    let said = env.sh(&format!("bwrap --dev-bind / / --unshare-pid --proc /proc sh -ec '{script}' 2>&1"));
    assert!(said.contains("1 session"), "{said}");
}
