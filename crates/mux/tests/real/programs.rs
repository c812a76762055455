//! What a program is given, and what becomes of its pane.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;

use ptln_mux::{Error, HOST_VARIABLE, Order, Place, Program};

use crate::rig::{PREFIX, Rig, eventually};

crate::scenarios!(
    a_program_gets_exactly_what_it_was_given,
    a_one_word_command_meets_no_shell,
    the_site_may_be_anywhere,
    a_pane_closes_on_success_and_the_host_with_the_last,
    a_failed_program_stays_until_a_key,
    no_exit_is_missed_and_no_last_words_are_lost,
    what_cannot_start_is_refused,
    many_open_at_once,
    the_host_starts_at_the_size_of_its_opener,
);

const AWKWARD: &str = "a b#{pid}#(x)##[y] 'q' \"d\" $HOME %H ~ \\ \t\n é;";

fn a_program_gets_exactly_what_it_was_given(rig: Rig) {
    rig.recorders(["first"]);
    let dir = rig.env.path(AWKWARD);
    std::fs::create_dir(&dir).unwrap();
    let mut args = [AWKWARD, ";", "", "-x", &"long ".repeat(20_000)].map(OsString::from).to_vec();
    args.push(OsString::from_vec(b"not \xff UTF-8".into()));
    let given = [("PATH", "/usr/bin:/bin"), ("KEY", "sk-secret-value"), ("ODD", AWKWARD), ("EMPTY", "")];
    let stale = [("TERM", "dumb"), ("TMUX", "/elsewhere,1,0")];
    let script = r#"printf '%s\0' "$@" >args; env -0 >environment; echo "I am $$."; exec cat"#;
    let program = Program {
        argv: [&["sh", "-c", script, "sh"].map(OsString::from)[..], &args].concat(),
        dir: dir.clone(),
        environment: given.iter().chain(&stale).map(|&(name, value)| (name.into(), value.into())).collect(),
        tag: Some("tag-1".into()),
        ..rig.program("second", "")
    };
    let id = rig.open(program, Place::Window);
    let pane = rig.pane(id);
    assert_eq!((&pane.dir, pane.tag.as_deref(), pane.is_dialog), (&dir, Some("tag-1"), false));
    rig.wait_for_text(id, &format!("I am {}.", pane.pid));

    let expected: Vec<u8> = args.into_iter().flat_map(|arg| [arg.into_vec(), vec![0]].concat()).collect();
    assert!(std::fs::read(dir.join("args")).unwrap() == expected);
    let environment = std::fs::read_to_string(dir.join("environment")).unwrap();
    let mut got: BTreeMap<_, _> = environment.split('\0').filter_map(|entry| entry.split_once('=')).collect();
    assert!(got.remove("TERM").unwrap().ends_with("-256color"));
    assert_eq!(got.remove("COLORTERM"), Some("truecolor"));
    assert_eq!(got.remove(HOST_VARIABLE), rig.site.dir.to_str());
    // The shell sets some, and the others describe the terminal.
    got.retain(|name, _| !["PWD", "SHLVL", "_", "TERM_PROGRAM", "TERM_PROGRAM_VERSION"].contains(name));
    assert_eq!(got, BTreeMap::from(given));

    assert!(!rig.env.sh("ps -A -ww -o args").contains("sk-secret-value"));
    assert_eq!(
        rig.env.sh(
            r#"find "$ROOT/host" "$ROOT/tmp" -type f -exec grep -l -e sk-secret -e 115,107,45 {} + || :"#
        ),
        ""
    );
}

fn a_one_word_command_meets_no_shell(rig: Rig) {
    let script = rig.env.path("run me; $now");
    rig.env.write(&script, "#!/bin/sh\necho ran; exec cat\n");
    let pane = rig.open(Program { argv: vec![script.into()], ..rig.program("one", "") }, Place::Window);
    rig.wait_for_text(pane, "ran");
}

fn the_site_may_be_anywhere(rig: Rig) {
    let dir = format!("{}/{AWKWARD}", "too long for the address of a socket ".repeat(4));
    let rig = Rig::at(rig.kind, &dir, AWKWARD);
    rig.recorders(["one"]);
    assert_eq!(std::fs::metadata(&rig.site.dir).unwrap().permissions().mode() & 0o777, 0o700);
    let terminal = rig.attach();
    terminal.send(format!("{PREFIX}nopen\r"));
    terminal.wait_for("from the dialog");
}

fn a_pane_closes_on_success_and_the_host_with_the_last(rig: Rig) {
    let [one, two] = ["one", "two"].map(|name| rig.open(rig.program(name, "read -r x"), Place::Window));
    let mut terminal = rig.attach();
    rig.submit(one, "bye");
    terminal.wait_for(" 1 two");
    assert_eq!(rig.layout(), [[two]]);
    terminal.send("\r");
    assert_eq!(terminal.finish(), 0);
    terminal.assert_restored();
    eventually("the host to end", || rig.is_running(), |is_running| !is_running);
    assert!(rig.panes().is_empty());
}

fn a_failed_program_stays_until_a_key(rig: Rig) {
    let [one] = rig.recorders(["one"]);
    let pane = rig.open(rig.program("two", "echo no such model; exit 3"), Place::Window);
    let panes = rig.wait_for_panes("the failure", |panes| panes[1].is_dead);
    assert_eq!(panes[1].dir, rig.env.repo());
    assert!(matches!(rig.try_order(Order::Paste { pane, text: "hello".into() }), Err(Error::NoSuchPane)));
    let terminal = rig.attach();
    terminal.wait_for("no such model");
    terminal.wait_for("Press Enter to close");
    terminal.send("\r");
    terminal.wait_for("one is here");
    terminal.send(".");
    assert_eq!(one.until("."), ".");
}

fn no_exit_is_missed_and_no_last_words_are_lost(rig: Rig) {
    rig.window("stays", "");
    for _ in 0..30 {
        rig.open(rig.program("succeeds", ":"), Place::Window);
        rig.wait_for_panes("the pane to close", |panes| panes.len() == 1);
        let pane = rig.open(rig.program("fails", "seq 300; printf 'last words'; exit 1"), Place::Window);
        rig.wait_for_panes("the failure", |panes| panes[1].is_dead);
        rig.wait_for_text(pane, "last words");
        rig.order(Order::Close(pane));
    }
}

fn what_cannot_start_is_refused(rig: Rig) {
    let refusal = |program| rig.block_on(rig.host.open(program, Place::Window)).unwrap_err().to_string();
    let program = || rig.program("one", "cat");
    assert!(refusal(Program { argv: vec!["no-such-engine".into()], ..program() }).contains("no-such-engine"));
    assert!(refusal(Program { dir: rig.env.path("vanished"), ..program() }).contains("vanished"));
    assert!(!rig.is_running());
}

fn many_open_at_once(rig: Rig) {
    let openers: Vec<_> = (0..6).map(|number| rig.call(&["open", &number.to_string(), "exec cat"])).collect();
    for mut opener in openers {
        assert_eq!(opener.finish(), 0, "{}", opener.screen());
    }
    assert_eq!(rig.layout().len(), 6);
}

fn the_host_starts_at_the_size_of_its_opener(rig: Rig) {
    assert_eq!(rig.call(&["open", "one", "stty size; exec cat"]).finish(), 0);
    rig.wait_for_text(rig.panes()[0].id, "28 100");
    rig.wait_for_text(rig.window("two", "stty size"), "28 100");
}
