//! Every entry of the keymap.

use ptln_mux::{Action, KEYMAP, Key, Label, Order, Place, Request};
use ptln_vocabulary::Activity;

use crate::rig::{HINT, PREFIX, Rig};

crate::scenarios!(
    the_menu_names_every_key_and_resizes_nothing,
    digits_select_windows,
    arrows_preview_and_escape_goes_back,
    keys_that_come_with_the_prefix_never_reach_the_program,
    the_prefix_is_known_in_every_encoding,
    a_goes_to_who_is_waiting,
    shells_open_where_the_pane_is,
    a_split_is_zoomed_and_sent_back,
    closing_asks_twice,
    quitting_asks_twice,
    requests_open_a_dialog_and_come_back,
    a_dialog_can_pass_the_keyboard_on,
);

fn the_menu_names_every_key_and_resizes_nothing(rig: Rig) {
    let watching =
        "trap 'echo resized to $(stty size)' WINCH; echo started; while :; do read -r x && echo got $x; done";
    let pane = rig.window("one", watching);
    rig.wait_for_text(pane, "started");
    let terminal = rig.attach();
    for (columns, rows) in [(100, 30), (80, 24), (200, 50)] {
        terminal.resize(columns, rows);
        let resizes =
            rig.wait_for_text(pane, &format!("resized to {} {columns}", rows - 2)).matches("resized").count();
        terminal.send(PREFIX);
        let is_whole = |screen: &str| KEYMAP.iter().all(|binding| screen.contains(binding.name));
        let screen = terminal.wait_until("the whole menu", is_whole);
        assert!(screen.contains("1 one"), "{screen}");
        terminal.send("\x1b");
        terminal.wait_for(HINT);
        terminal.wait_for_absence("who needs me");
        terminal.send(format!("{columns}\r"));
        assert_eq!(rig.wait_for_text(pane, &format!("got {columns}")).matches("resized").count(), resizes);
    }
}

fn digits_select_windows(rig: Rig) {
    let [one, two, three] = rig.recorders(["one", "two", "three"]);
    let terminal = rig.attach();
    terminal.send(format!("{PREFIX}1a"));
    terminal.wait_for("one is here");
    terminal.send("\x1b2b");
    terminal.wait_for("two is here");
    terminal.send(format!("{PREFIX}9c\x1b8d{PREFIX}3e"));
    assert_eq!([three.until("e"), two.until("d"), one.until("a")], ["e", "bcd", "a"]);
}

fn arrows_preview_and_escape_goes_back(rig: Rig) {
    let [one, two, three] = rig.recorders(["one", "two", "three"]);
    let terminal = rig.attach();
    terminal.send(PREFIX);
    for (arrow, shown) in
        [("\x1b[D", "two"), ("\x1b[A", "one"), ("\x1bOD", "three"), ("\x1b[C", "one"), ("\x1b[B", "two")]
    {
        terminal.send(arrow);
        terminal.wait_for(&format!("{shown} is here"));
        terminal.wait_for("who needs me");
    }
    terminal.send("\x1b");
    terminal.wait_for("three is here");
    terminal.send(format!("a{PREFIX}\x1b[C\rb"));
    assert_eq!([one.until("b"), two.until(""), three.until("a")], ["b", "", "a"]);
    terminal.wait_for(HINT);
}

fn keys_that_come_with_the_prefix_never_reach_the_program(rig: Rig) {
    let [one, two] = rig.recorders(["one", "two"]);
    let terminal = rig.attach();
    let round = format!("{PREFIX}1a{PREFIX}%b{PREFIX}{PREFIX}{PREFIX}\x1b[D{PREFIX}{PREFIX}xq{PREFIX}2c");
    terminal.send(round.repeat(20) + ".");
    assert_eq!(two.until("."), "\x1cc".repeat(20) + ".");
    assert_eq!(one.until("\x1c"), "ab\x1c".repeat(20));
}

fn the_prefix_is_known_in_every_encoding(rig: Rig) {
    let [one, two] = rig.recorders(["one", "two"]);
    let terminal = rig.attach();
    terminal.send("\x1b[92;5u1a\x1b[27;5;92~2b");
    assert_eq!([two.until("b"), one.until("a")], ["b", "a"]);
}

fn a_goes_to_who_is_waiting(rig: Rig) {
    let [_, two] = rig.recorders(["one", "two"]);
    let beside = rig.recorder("beside", "", Place::Beside(two.pane));
    rig.order(Order::Focus(two.pane));
    let [three, four] = rig.recorders(["three", "four"]);
    let terminal = rig.attach();
    terminal.send(format!("{PREFIX}a."));
    assert_eq!(four.until("."), ".");
    for pane in [three.pane, beside.pane] {
        let label = Label { name: "asks".into(), activity: Some(Activity::Waiting), note: String::new() };
        rig.order(Order::Label { pane, label });
    }
    terminal.send(format!("{PREFIX}a."));
    assert_eq!(beside.until("."), ".");
}

fn shells_open_where_the_pane_is(rig: Rig) {
    let first = rig.window("one", "mkdir 'a #{b} c;'; cd 'a #{b} c;'; echo moved");
    rig.wait_for_text(first, "moved");
    let terminal = rig.attach();
    terminal.send(format!("{PREFIX}t"));
    terminal.wait_for("prompt>");
    terminal.wait_for("2 shell");
    terminal.send("echo \"in ${PWD##*/} for $OPENER, tmux '$TMUX'\"\r");
    terminal.wait_for("in a #{b} c; for first, tmux ''");
    terminal.send("exit 3\r");
    rig.wait_for_panes("the shell to close", |panes| panes.len() == 1);

    terminal.send(format!("{PREFIX}|"));
    let screen = terminal.wait_for("prompt>");
    assert!(screen.lines().next().unwrap().starts_with("moved"), "{screen}");
    let panes = rig.panes();
    assert_eq!((panes[1].window, panes[1].has_keyboard, &panes[1].dir), (1, true, &panes[0].dir));
}

fn a_split_is_zoomed_and_sent_back(rig: Rig) {
    let [left] = rig.recorders(["left"]);
    let right = rig.recorder("right", "", Place::Beside(left.pane));
    let terminal = rig.attach();
    terminal.send(format!("a{PREFIX}\tb{PREFIX}\tc"));
    assert_eq!([right.until("c"), left.until("b")], ["ac", "b"]);

    terminal.send(format!("{PREFIX}z"));
    terminal.wait_for_absence("left is here");
    assert_eq!((rig.pane(right.pane).columns, rig.pane(left.pane).is_seen), (100, false));
    terminal.send(format!("{PREFIX}z"));
    terminal.wait_for("left is here");

    terminal.send(format!("{PREFIX}-{PREFIX}-d"));
    assert_eq!(right.until("d"), "acd");
    assert_eq!(rig.layout(), [[left.pane], [right.pane]]);
    terminal.wait_for("2 right");
}

fn closing_asks_twice(rig: Rig) {
    let [one, two] = rig.recorders(["one", "two"]);
    let mut terminal = rig.attach();
    terminal.send(format!("{PREFIX}x"));
    terminal.wait_for("Press x again to close this pane");
    terminal.send("\rx");
    assert_eq!(two.until("x"), "x");
    terminal.wait_for_absence("Press x again");
    terminal.send(format!("{PREFIX}xx"));
    rig.wait_for_focus(one.pane);
    terminal.send(format!("{PREFIX}xx"));
    assert_eq!(terminal.finish(), 0);
    terminal.assert_restored();
}

fn quitting_asks_twice(rig: Rig) {
    rig.recorders(["one", "two"]);
    let pids: Vec<_> = rig.panes().iter().map(|pane| pane.pid).collect();
    let mut terminal = rig.attach();
    terminal.send(format!("{PREFIX}Q"));
    terminal.wait_for("Press Q again to save and stop everything");
    assert_eq!(rig.panes().len(), 2);
    terminal.send("Q");
    assert_eq!(terminal.finish(), 0);
    terminal.assert_restored();
    pids.iter().for_each(|pid| ptln_testkit::wait_for_exit(&pid.to_string()));
}

fn requests_open_a_dialog_and_come_back(rig: Rig) {
    let [_, two, _] = rig.recorders(["one", "two", "three"]);
    rig.order(Order::Focus(two.pane));
    let terminal = rig.attach();
    for binding in KEYMAP {
        let (Key::Char(key), Action::Request(request)) = (binding.key, binding.action) else { continue };
        if request == Request::Quit {
            continue;
        }
        terminal.send(format!("{PREFIX}{key}"));
        terminal.wait_for(&format!("asked for {request} by pane {} in my repo, opener first.", two.pane.0));
        terminal.wait_for(&format!("4 {}", binding.name));
        let dialogs: Vec<_> = rig.panes().iter().map(|pane| pane.is_dialog).collect();
        assert_eq!(dialogs, [false, false, false, true]);
        terminal.send("\r");
        terminal.wait_for("two is here");
    }
    assert_eq!(two.until(""), "");
}

fn a_dialog_can_pass_the_keyboard_on(rig: Rig) {
    let [one, _] = rig.recorders(["one", "two"]);
    let terminal = rig.attach();
    terminal.send(format!("{PREFIX}o{}\r", one.pane.0));
    terminal.wait_for("one is here");
    rig.wait_for_panes("the dialog to close", |panes| panes.len() == 2 && panes[0].has_keyboard);
    terminal.send(format!("{PREFIX}nopen\r"));
    terminal.wait_for("from the dialog");
    terminal.wait_for("3 opened");
    rig.wait_for_panes("the dialog to close", |panes| panes.len() == 3 && panes[2].has_keyboard);
}
