use super::*;

#[test]
fn a_first_visit_is_welcomed_and_can_start_a_session() {
    let env = machine();
    let terminal = env.terminal([""; 0]);
    terminal.wait_for("Welcome to ptln");
    terminal.send("n");
    terminal.wait_for("1 Claude Code");
    terminal.send("\r");
    terminal.wait_for("ready in my repo");
}

#[test]
fn the_list_previews_and_finds_by_title_and_by_what_a_tool_printed() {
    let env = used_machine();
    Transcript::codex("cccc3333-0000-4000-8000-000000000003", env.repo())
        .at("2026-01-01T00:00:00Z")
        .headless()
        .user("Nightly job")
        .write(env.home());
    let mut terminal = env.terminal([""; 0]);
    let screen = terminal.wait_for("● Added.");
    assert!(
        screen.contains("❯  claude api      Add a cache 缓存") && !screen.contains("Nightly"),
        "{screen}"
    );

    terminal.send("/logn");
    let screen = terminal.wait_for("The clock was wrong.");
    assert!(
        screen.contains("1 of 2 sessions") && screen.contains("fix-login") && screen.contains("claude-opus"),
        "{screen}"
    );
    terminal.wait_for("240 tokens");
    terminal.send("\x15rancid");
    assert!(terminal.wait_for("Found in a tool's output").contains("1 of 2 sessions"));
    terminal.send("\tv");
    assert!(terminal.wait_for("scroll").contains("error: the token is rancid"));
    terminal.send("q/\x15zzzz");
    terminal.wait_for("No session matches");
    terminal.send("\x15\ta");
    terminal.wait_for("Nightly job");

    terminal.send("q");
    assert_eq!(terminal.finish(), 0);
    terminal.assert_restored();
}

#[test]
fn pins_names_and_the_archive_are_those_of_the_command_line() {
    let env = used_machine();
    let terminal = env.terminal(["llms"]);
    terminal.wait_for("2 sessions");
    terminal.send("jpr\x15Clock skew\r");
    terminal.wait_for("★ Clock skew");
    terminal.send("jx");
    terminal.wait_for("Archived");
    let listed = env.ptln(["llms", "ls", "--json"]).json();
    assert_eq!(
        (listed.as_array().unwrap().len(), &listed[0]["title"], &listed[0]["pinned"]),
        (1, &json!("Clock skew"), &json!(true))
    );
}

#[test]
fn the_diff_has_edits_and_new_files() {
    let env = used_machine();
    env.write("README.md", "# Changed\n");
    env.write("new file.txt", "Brand \x1b]0;new\x07\n");
    let terminal = env.terminal([""; 0]);
    terminal.send("j");
    terminal.wait_for("2 uncommitted");
    terminal.send("d");
    assert!(terminal.wait_for("+Brand").contains("1 -# Test\n   1 +# Changed"));
    assert!(!String::from_utf8_lossy(&terminal.raw()).contains("\x1b]0;new"));
}

#[test]
fn enter_resumes_with_the_chosen_permissions_and_asks_for_a_directory_that_is_gone() {
    let env = used_machine();
    std::fs::rename(env.path("api"), env.path("moved")).unwrap();
    let mut terminal = env.terminal([""; 0]);
    terminal.wait_for("Gone: ");
    terminal.send(format!("\r\x15{}\r", env.path("moved").display()));
    terminal.wait_for("accept-edits");
    terminal.send("3");
    terminal.wait_for("ready in moved");
    terminal.send(format!("{PREFIX}q"));
    assert_eq!(terminal.finish(), 0);
    terminal.assert_restored();

    let opened = open(&env, &["llms", "resume", "bbbb"]);
    let (_, args) = start_of(&env, &opened);
    assert!(
        args.join(" ").contains(CACHE) && args.contains(&"--permission-mode=plan".to_owned()),
        "{args:?}"
    );
}

#[test]
fn marked_sessions_open_together() {
    let env = used_machine();
    let terminal = env.terminal([""; 0]);
    terminal.send("  m");
    terminal.wait_until("both windows", |screen| {
        screen.contains("1 Add a cache") && screen.contains("2 Fix the login test")
    });
}

#[test]
fn any_size_is_drawn_and_any_signal_restores_the_terminal() {
    let env = used_machine();
    for (signal, code) in [("TERM", 143), ("INT", 130), ("HUP", 143)] {
        let mut terminal = env.terminal([""; 0]);
        terminal.wait_for("Added.");
        terminal.send("\r");
        for (columns, rows) in [(3, 2), (20, 5), (200, 60)] {
            let drawn = terminal.raw().len();
            terminal.resize(columns, rows);
            terminal.wait_until("a new frame", |_| terminal.raw().len() > drawn);
        }
        terminal.wait_for("accept-edits");
        terminal.signal(signal);
        assert_eq!(terminal.finish(), code);
        terminal.assert_restored();
    }
}

#[test]
fn with_no_terminal_the_front_door_lists() {
    let env = used_machine();
    env.ptln([""; 0]).expect_exit(0).expect_text("Fix the login test");
    let welcome = env.ptln(["welcome", "--json"]).expect_exit(0).json();
    assert_eq!(welcome["engines"][0], json!({"engine": "claude", "installed": true, "sessions": 2}));
}
