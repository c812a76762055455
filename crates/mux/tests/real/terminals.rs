//! Terminals coming and going, and what they are shown.

use ptln_mux::{Host, Kind, Order, Place, Site};
use ptln_process::Launcher;
use ptln_testkit::Terminal;
use vt100::Color;

use crate::rig::{CALLER, HINT, PREFIX, Rig};

crate::scenarios!(
    wide_characters_and_true_colour_need_no_locale,
    detaching_leaves_everything_running,
    two_terminals_share_the_panes,
    the_terminal_is_restored_after_a_signal,
    the_terminal_is_restored_after_the_host_is_killed,
    a_terminal_that_closes_in_the_menu_leaves_nothing_behind,
    attaching_from_a_pane_returns_at_once,
    the_running_host_wins_the_choice,
);

/// What full-screen programs switch on.
const MODES: &str =
    r"\033[?1049h\033[?25l\033[?1h\033=\033[?1003h\033[?1006h\033[?2004h\033[?1004h\033[>4;2m\033[>1u";

fn wide_characters_and_true_colour_need_no_locale(mut rig: Rig) {
    rig.env.set_var("LANG", "");
    rig.window("名前", r"printf '日本語🙂é\033[38;2;1;2;3mX\033[m\n'");
    let terminal = rig.attach();
    terminal.wait_for("日本語🙂éX");
    terminal.wait_for("1 名前");
    let screen = terminal.cells();
    let cell = screen.cell(0, 9).unwrap();
    assert_eq!((cell.contents(), cell.fgcolor()), ("X", Color::Rgb(1, 2, 3)));
}

fn detaching_leaves_everything_running(rig: Rig) {
    let one = rig.recorder("one", MODES, Place::Window);
    assert!(!rig.pane(one.pane).is_seen);
    for key in ["a", "b"] {
        let mut terminal = rig.attach();
        terminal.wait_for("one is here");
        assert!(rig.pane(one.pane).is_seen);
        terminal.send(format!("{key}{PREFIX}q"));
        assert_eq!(terminal.finish(), 0);
        terminal.assert_restored();
        assert_eq!(terminal.screen(), "");
        rig.wait_for_panes("nobody to be looking", |panes| !panes[0].is_seen);
    }
    rig.order(Order::Enter(one.pane));
    assert_eq!(one.until("\r").replace("\x1b[I", "").replace("\x1b[O", ""), "ab\r");
}

fn two_terminals_share_the_panes(rig: Rig) {
    let pane = rig.window("one", "");
    let (mut first, second) = (rig.attach(), rig.attach());
    first.send("from the first\r");
    second.wait_for("from the first");
    second.resize(80, 24);
    second.send("from the second\r");
    first.wait_for("from the second");
    rig.wait_for_panes("the size of the last to be used", |panes| panes[0].columns == 80);
    first.send(format!("{PREFIX}q"));
    assert_eq!(first.finish(), 0);
    second.send("still here\r");
    second.wait_for("still here");
    assert!(rig.pane(pane).is_seen);
}

fn the_terminal_is_restored_after_a_signal(rig: Rig) {
    rig.recorder("one", MODES, Place::Window);
    for signal in ["TERM", "HUP", "INT"] {
        let mut terminal = rig.attach();
        terminal.wait_for("one is here");
        terminal.signal(signal);
        terminal.finish();
        terminal.assert_restored();
        rig.wait_for_panes("nobody to be looking", |panes| !panes[0].is_seen);
    }
}

fn the_terminal_is_restored_after_the_host_is_killed(rig: Rig) {
    let one = rig.recorder("one", MODES, Place::Window);
    let mut terminal = rig.attach();
    terminal.wait_for("one is here");
    let server = rig.env.sh(&format!("ps -o ppid= -p {}", rig.pane(one.pane).pid));
    rig.env.sh(&format!("kill -s KILL {server}"));
    assert_eq!(terminal.finish(), 1);
    terminal.assert_restored();
    assert!(terminal.screen().starts_with("error: "), "{}", terminal.screen());
    ptln_testkit::wait_for_exit(server.trim());
    assert!(!rig.is_running() && rig.panes().is_empty());
    rig.recorders(["again"]);
}

fn a_terminal_that_closes_in_the_menu_leaves_nothing_behind(rig: Rig) {
    let [one] = rig.recorders(["one"]);
    let terminal = rig.attach();
    terminal.send(PREFIX);
    terminal.wait_for("who needs me");
    drop(terminal);
    rig.wait_for_panes("nobody to be looking", |panes| !panes[0].is_seen);
    let terminal = rig.attach();
    terminal.resize(90, 20);
    terminal.send("x");
    assert_eq!(one.until("x"), "x");
    rig.wait_for_panes("the new size", |panes| panes[0].columns == 90);
}

fn attaching_from_a_pane_returns_at_once(rig: Rig) {
    let pane = rig.window("one", &format!(r#"'{CALLER}' "$ROOT/host" attach; echo "returned $?""#));
    assert_eq!(rig.wait_for_text(pane, "returned"), "returned 0");
    assert!(!rig.host.is_around_us());
}

fn the_running_host_wins_the_choice(rig: Rig) {
    let choose = |choice: &str| {
        let variables = rig.env.variables().chain([("PARTYLINE_MUX".into(), choice.into())]);
        let site = Site { launcher: Launcher::direct().with_environment(variables), ..rig.site.clone() };
        rig.block_on(Host::choose(&site)).map(|host| host.kind()).map_err(|error| error.to_string())
    };
    assert_eq!(choose("screen"), Err(r#"PARTYLINE_MUX is "screen", which is not a host"#.into()));
    rig.recorders(["one"]);
    assert_eq!([choose("Classic"), choose("tmux")], [Ok(rig.kind), Ok(rig.kind)]);
}

#[test]
fn without_a_recent_tmux_the_built_in_host_is_chosen() {
    let env = ptln_testkit::TestEnv::new(CALLER);
    let launcher = Launcher::direct().with_environment([("PATH".into(), env.path("bin").into())]);
    let site = Site { dir: env.path("host"), command: vec![CALLER.into()], launcher };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let chosen = || runtime.block_on(Host::choose(&site)).unwrap().kind();
    assert_eq!(chosen(), Kind::Builtin);
    for (release, kind) in [("3.2a", Kind::Builtin), ("3.3", Kind::Tmux)] {
        env.sh(&format!(r#"cd "$ROOT/bin"; printf '#!/bin/sh\necho tmux {release}\n' >tmux; chmod +x tmux"#));
        assert_eq!(chosen(), kind);
    }
    assert!(!site.dir.exists());
}

/// Ends the user's own tmux.
struct Outer<'a>(&'a Rig);

impl Drop for Outer<'_> {
    fn drop(&mut self) {
        self.0.env.command(self.0.env.path("bin/tmux")).arg("kill-server").output().ok();
    }
}

#[test]
#[ignore = "needs tmux: cargo xtask e2e"]
fn the_users_own_tmux_is_left_alone_and_works_around_ours() {
    let mut rig = Rig::new(Kind::Tmux);
    rig.env.set_var("TMUX_TMPDIR", rig.env.path("tmp"));
    let conf = "set -g status-left 'MY OWN '\nset -g status-position top\n";
    rig.env.write(rig.env.home().join(".tmux.conf"), conf);
    let _outer = Outer(&rig);
    let inner = "tmux list-sessions -F 'found #{session_name}'; exec cat";
    let script = format!(
        r#"'{CALLER}' "$ROOT/host" open one "{inner}"; '{CALLER}' "$ROOT/host" attach; echo back; cat"#
    );
    let terminal =
        Terminal::start(&rig.env, rig.env.path("bin/tmux"), ["new-session", "-s", "mine", &script]);
    terminal.wait_for("found mine");
    let screen = terminal.wait_for(HINT);
    assert!(screen.ends_with(HINT) && screen.matches("MY OWN").count() == 1, "{screen}");
    terminal.send(format!("{PREFIX}q"));
    terminal.wait_for("back");
    rig.order(Order::Quit);
    assert_eq!(rig.env.sh("tmux list-sessions -F '#S'; tmux show -gv prefix"), "mine\nC-b");
}
