use super::*;

#[test]
fn a_session_resumes_where_it_was_held_and_only_once() {
    let env = used_machine();
    let opened = open(&env, &["llms", "resume", "bbbb", "--model", "haiku", "--", "--verbose"]);
    let (dir, args) = start_of(&env, &opened);
    let line = args.join(" ");
    assert_eq!(dir, env.path("api"));
    assert!(
        line.contains(CACHE)
            && line.contains("haiku")
            && line.contains("--verbose")
            && !line.contains("permission"),
        "{line}"
    );

    let again = open(&env, &["llms", CACHE]);
    assert_eq!((&again["key"], &again["new"], starts(&env)), (&opened["key"], &json!(false), 1));
}

#[test]
fn what_cannot_be_resumed_is_explained_and_nothing_starts() {
    let env = used_machine();
    let transcript = Transcript::claude("aaaa9999-0000-4000-8000-000000000009", env.repo())
        .user("Soon gone")
        .write(env.home());
    Transcript::codex("cccc3333-0000-4000-8000-000000000003", env.repo()).user("Hello").write(env.home());
    env.ptln(["llms", "resume", "aaaa"]).expect_exit(2).expect_text("Several sessions");
    std::fs::remove_file(transcript).unwrap();
    std::fs::remove_dir(env.path("api")).unwrap();

    env.ptln(["llms", "resume", "aaaa9999"]).expect_exit(1).expect_text("delete");
    env.ptln(["llms", "resume", "bbbb"])
        .expect_exit(2)
        .expect_text("which is gone")
        .expect_text("ptln llms move bbbb2222");
    env.ptln(["llms", "resume", "cccc"]).expect_exit(2).expect_text("Codex is not installed");
    env.ptln(["llms", LOGIN, CACHE]).expect_exit(2);
    env.ptln(["new", "shell", "--prompt", "Hello"]).expect_exit(2);
    env.ptln(["new", "--thread", "none", "--worktree", "unmade"])
        .expect_exit(2)
        .expect_text("no thread `none`");
    assert_eq!(
        (&state(&env)["host"], env.git(["branch", "--list", "unmade"])),
        (&Value::Null, String::new())
    );
}

#[test]
fn a_new_session_gets_its_threads_brief_and_the_status_line_follows_memory() {
    let env = machine();
    env.ptln(["memory", "add", "constraint", "Money is whole cents"]).expect_exit(0);
    env.ptln(["thread", "new", "Checkout"]).expect_exit(0);
    env.ptln(["memory", "add", "decision", "Carts expire daily", "--thread", "Checkout"]).expect_exit(0);
    let given = |flags: &[&str]| {
        let opened = open(&env, &[&["new"], flags].concat());
        let has_server = start_of(&env, &opened).1.iter().any(|arg| arg.starts_with("--mcp-config"));
        (hook(&env, &opened, "SessionStart", json!({})).to_string(), has_server)
    };
    assert_eq!(given(&["--no-thread"]), ("null".to_owned(), false));
    assert!(given(&["--thread", "checkout"]).0.contains("Carts expire daily"));
    let (brief, has_server) = given(&[]);
    assert!(has_server && brief.contains("whole cents") && !brief.contains("Carts"), "{brief}");

    let terminal = env.terminal(["tmux"]);
    terminal.wait_for("memory: 1 fact");
    env.ptln(["memory", "add", "gotcha", "The clock drifts"]).expect_exit(0);
    terminal.wait_for("memory: 2 facts");
}

#[test]
fn a_worktree_takes_included_files_and_on_request_uncommitted_work() {
    let env = machine();
    env.commit(&[(".gitignore", ".env\n"), (".worktreeinclude", ".env\n"), ("old.txt", "old")]);
    env.sh("echo PORT=1 >.env; echo edited >README.md; echo new >new.txt; rm old.txt");
    let before = env.git(["status", "--porcelain"]);

    let (clean, _) = start_of(&env, &open(&env, &["new", "--worktree", "fix/a"]));
    assert_eq!(clean, env.path("my repo--fix-a"));
    assert_eq!(
        (env.read(clean.join(".env")), env.read(clean.join("README.md"))),
        ("PORT=1\n".into(), "# Test\n".into())
    );
    assert_eq!(start_of(&env, &open(&env, &["new", "--worktree", "fix/a"])).0, clean);
    let (carried, _) = start_of(&env, &open(&env, &["new", "--worktree", "b", "--with-state"]));
    assert_eq!(env.git(["-C", carried.to_str().unwrap(), "status", "--porcelain"]), before);
    assert_eq!(env.git(["status", "--porcelain"]), before);
    for name in ["main", "a..b"] {
        env.ptln(["new", "--worktree", name]).expect_exit(2);
    }

    env.ptln(["wt", "ls"]).expect_text("made for a session").expect_text("2 worktrees");
    env.ptln(["wt", "rm", "b", "--force"]).expect_exit(2).expect_text("A session is open");
    env.ptln(["--quit"]).expect_exit(0);
    env.ptln(["wt", "rm", "b"]).expect_exit(2).expect_text("uncommitted");
    let removed = env.ptln(["wt", "rm", "b", "--force", "--json"]).expect_exit(0).json();
    assert_eq!(env.git(["show", &format!("{}:new.txt", removed[0]["rescued"][0].as_str().unwrap())]), "new");
    assert!(!carried.exists());
}
