//! What only the built-in host is held to.

use std::io::{Read, Write};
use std::os::unix::net::UnixListener;

use ptln_mux::{Error, Kind, Order, Place};

use crate::rig::{HINT, PREFIX, Rig, eventually};

fn contains(bytes: &[u8], part: &str) -> bool {
    bytes.windows(part.len()).any(|window| window == part.as_bytes())
}

#[test]
fn a_paste_waits_for_a_slow_program_that_is_writing() {
    let rig = Rig::new(Kind::Builtin);
    let script = r#"stty raw -echo; printf '\033[?2004h'; yes busy &
        until [ -e "$ROOT/go" ]; do sleep 0.05; done; head -c 300012 >"$ROOT/pasted"; kill $!; echo all read"#;
    let slow = rig.window("slow", script);
    let [other] = rig.recorders(["other"]);
    rig.order(Order::Focus(slow));
    let terminal = rig.attach();
    terminal.wait_for("busy");
    let paste = format!("\x1b[200~{}\x1b[201~", "é\x1c\x1b[Axyz\r".repeat(30_000));
    terminal.send(format!("{paste}{PREFIX}2meanwhile"));
    assert_eq!(other.until("meanwhile"), "meanwhile");
    rig.env.write(rig.env.path("go"), "");
    eventually(
        "the whole paste",
        || std::fs::read(rig.env.path("pasted")).is_ok_and(|it| it == paste.as_bytes()),
        |it| *it,
    );
}

#[test]
fn a_stalled_terminal_holds_up_nothing_and_catches_up() {
    let rig = Rig::new(Kind::Builtin);
    let script = r#"read go; for n in $(seq 60); do seq "$n"000 "$n"200 | paste -s | sed 's/0/\x1b[3'$((n % 8))'m0/g'
        sleep 0.02; done; echo the end"#;
    rig.window("flood", script);
    let (mut pty, pts) = pty_process::blocking::open().unwrap();
    pty.resize(pty_process::Size::new(30, 100)).unwrap();
    let attach = pty_process::blocking::Command::new(&rig.site.command[0]).arg(&rig.site.dir).arg("attach");
    let mut stalled = attach.env_clear().envs(rig.env.variables()).spawn(pts).unwrap();
    rig.wait_for_panes("a terminal", |panes| panes[0].is_seen);
    let terminal = rig.attach();
    terminal.send("\r");
    let screen = terminal.wait_for("the end");

    let mut parser = vt100::Parser::new(30.try_into().unwrap(), 100.try_into().unwrap(), 0);
    let (mut buffer, mut total) = ([0; 4096], 0);
    while !parser.screen().contents().contains("the end") {
        let length = pty.read(&mut buffer).unwrap();
        parser.process(&buffer[..length]);
        total += length;
    }
    assert_eq!(parser.screen().contents().split_whitespace().next(), screen.split_whitespace().next());
    assert!(total < terminal.raw().len(), "it was sent every frame");
    stalled.kill().unwrap();
    stalled.wait().unwrap();
}

#[test]
fn a_flood_is_interrupted_beside_another() {
    let rig = Rig::new(Kind::Builtin);
    rig.window("hostile", r#"stty raw -echo; yes "$(printf 'x\033[65535b\033[6n\033[65535S')""#);
    let terminal = rig.attach();
    rig.window("plain", "trap 'echo stopped' INT; yes pouring");
    terminal.wait_for("pouring");
    terminal.send("\x03");
    terminal.wait_for("stopped");
}

#[test]
fn output_reaches_the_terminal_only_as_cells_and_a_bell() {
    let rig = Rig::new(Kind::Builtin);
    let strings = r"\033]52;c;c3RvbGVu\007\033]0;secret\007\033Ptmux;secret\033\\\033]1337;secret\007";
    let pane = rig.window("hostile", &format!(r"read go; printf '{strings}\033[8;1;1t\033[5 q\007done'"));
    let terminal = rig.attach();
    terminal.send("\r");
    terminal.wait_for("done");
    eventually("the bell", || contains(&terminal.raw(), "\x07"), |rang| *rang);
    for part in ["secret", "]52", "8;1;1t"] {
        assert!(!contains(&terminal.raw(), part), "{part}");
    }
    assert_eq!(terminal.cells().cursor_style(), vt100::CursorStyle::BlinkVerticalBar);
    assert_eq!(rig.pane(pane).title, "secret");
}

#[test]
fn a_program_that_has_the_mouse_may_copy() {
    let rig = Rig::new(Kind::Builtin);
    rig.window("editor", r"read go; printf '\033[?1000h\033]52;c;Y29weQ==\007'");
    let terminal = rig.attach();
    terminal.send("\r");
    eventually("the copy", || contains(&terminal.raw(), "\x1b]52;c;Y29weQ==\x07"), |copied| *copied);
}

#[test]
fn a_program_hears_of_focus_and_the_terminals_colours() {
    let rig = Rig::new(Kind::Builtin);
    let first = rig.recorder("first", r"\033[?1004h", Place::Window);
    let terminal = rig.attach();
    terminal.send("\x1b[O\x1b[I\x1b]11;rgb:ff/ee/dd\x1b\\.");
    assert_eq!(first.until("."), "\x1b[I\x1b[O\x1b[I.");
    let second = rig.recorder("second", r"\033]11;?\007", Place::Window);
    assert_eq!(second.until("\x1b\\"), "\x1b]11;rgb:ffff/eeee/dddd\x1b\\");
    first.until(".\x1b[O");
}

#[test]
fn an_update_that_never_ends_is_shown_in_the_end() {
    let rig = Rig::new(Kind::Builtin);
    rig.window("stuck", r"read go; printf '\033[?2026hhalf drawn'");
    let terminal = rig.attach();
    terminal.send("\r");
    terminal.wait_for("half drawn");
}

#[test]
fn a_border_is_dragged() {
    let rig = Rig::new(Kind::Builtin);
    let left = rig.window("left", "");
    rig.recorder("right", "", Place::Beside(left));
    let terminal = rig.attach();
    let border = rig.pane(left).columns + 1;
    terminal.send(format!("\x1b[<0;{border};5M\x1b[<32;31;5M\x1b[<0;31;5m"));
    rig.wait_for_panes("new widths", |panes| (panes[0].columns, panes[1].columns) == (30, 69));
}

#[test]
fn the_modes_are_reset_after_a_killed_client() {
    let rig = Rig::new(Kind::Builtin);
    rig.window("one", "");
    let script = r#"exec 3<&0; "$0" "$1" attach <&3 & echo $! >"$ROOT/pid"; sleep 600"#;
    let args = ["-c".into(), script.into()].into_iter().chain(rig.site.command.clone());
    let terminal = ptln_testkit::Terminal::start(&rig.env, "sh", args);
    terminal.wait_for(HINT);
    rig.env.sh(r#"kill -9 "$(cat "$ROOT/pid")""#);
    terminal.wait_for_absence(HINT);
    assert_eq!(terminal.cells().mouse_protocol_mode(), vt100::MouseProtocolMode::None);
}

#[test]
fn a_server_of_another_version_is_explained() {
    let rig = Rig::new(Kind::Builtin);
    std::fs::create_dir(&rig.site.dir).unwrap();
    let listener = UnixListener::bind(rig.site.dir.join("builtin.socket")).unwrap();
    std::thread::spawn(move || {
        listener
            .accept()
            .unwrap()
            .0
            .write_all(b"{\"protocol\":0,\"version\":\"0.0.1\",\"pid\":42}\n")
            .unwrap();
    });
    let Err(Error::Failed { message, fix }) = rig.block_on(rig.host.panes()) else {
        panic!("it was believed")
    };
    assert!(message.contains("version 0.0.1") && fix.contains("kill 42"), "{message}. {fix}");
}
