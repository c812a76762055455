//! Keys, pastes and the mouse, on their way to a program.

use ptln_mux::Place;

use crate::rig::{PREFIX, Rig};

crate::scenarios!(
    keys_arrive_as_typed,
    shift_enter_is_not_enter,
    a_large_paste_arrives_byte_for_byte,
    a_paste_into_the_menu_presses_no_keys,
    the_mouse_reaches_a_program_that_asks_for_it,
    clicks_choose_panes_and_windows,
    keys_scroll_back_through_50_000_lines,
    the_wheel_scrolls_back,
    dragging_copies,
);

fn keys_arrive_as_typed(rig: Rig) {
    let [one] = rig.recorders(["one"]);
    let terminal = rig.attach();
    let keys = "q é日本🙂\r\n\t\x7f\x01\x02\x03\x04\x1a\x1b[A\x1b[Z\x1b[1;5C\x1b[3~\x1bb\x1b\r.";
    terminal.send(keys);
    assert_eq!(one.until("."), keys);
    terminal.send("\x1b");
    assert_eq!(one.until("\x1b"), format!("{keys}\x1b"));
}

fn shift_enter_is_not_enter(rig: Rig) {
    let [one] = rig.recorders(["one"]);
    let terminal = rig.attach();
    terminal.send("\x1b[13;2u\r\x1b[27;2;13~.");
    assert_eq!(one.until("."), "\x1b[13;2u\r\x1b[13;2u.");
    // Shift that is still down from a capital.
    terminal.send("A\x1b[27;2;32~B\x1b[27;2;127~;");
    assert!(one.until(";").ends_with("A B\x7f;"));
}

fn a_large_paste_arrives_byte_for_byte(rig: Rig) {
    rig.recorders(["other"]);
    let one = rig.recorder("one", r"\033[?2004h", Place::Window);
    let terminal = rig.attach();
    terminal.wait_for("one is here");
    terminal.wait_until("bracketed paste", |_| terminal.cells().bracketed_paste());
    let line = |number| format!("{number} 日本語 🙂 é\t#{{x}} $y; \x1cxx \x1b1 \x1b[31m q\r\n");
    let paste = format!("\x1b[200~{}\x1b[201~", (0..1600).map(line).collect::<String>());
    assert!(paste.len() > 64 << 10);
    terminal.send(format!("{paste}{PREFIX}{PREFIX}."));
    let (got, sent) = (one.until("\x1c."), paste + "\x1c.");
    assert_eq!(got.lines().zip(sent.lines()).find(|(got, sent)| got != sent), None);
    assert_eq!(got.len(), sent.len());
}

fn a_paste_into_the_menu_presses_no_keys(rig: Rig) {
    let one = rig.recorder("one", r"\033[?2004h", Place::Window);
    let terminal = rig.attach();
    terminal.wait_for("one is here");
    let paste = "\x1b[200~xx\rq\x1b[201~";
    terminal.send(format!("{PREFIX}{paste}%."));
    assert_eq!(one.until(".").replace(paste, "").trim_start_matches('%'), ".");
}

fn the_mouse_reaches_a_program_that_asks_for_it(rig: Rig) {
    let [left] = rig.recorders(["left"]);
    let right = rig.recorder("right", r"\033[?1002h\033[?1006h", Place::Beside(left.pane));
    let terminal = rig.attach();
    terminal.wait_for("right is here");
    let events = |x| format!("\x1b[<0;{x};3M\x1b[<0;{x};3m\x1b[<64;{x};4M\x1b[<65;{x};4M.");
    terminal.send(events(100 - rig.pane(right.pane).columns + 7));
    assert_eq!(right.until("."), events(7));
}

fn clicks_choose_panes_and_windows(rig: Rig) {
    let [one, left] = rig.recorders(["one", "left"]);
    rig.recorder("right", "", Place::Beside(left.pane));
    let terminal = rig.attach();
    terminal.send("\x1b[<0;5;5M\x1b[<0;5;5m.");
    assert_eq!(left.until("."), ".");
    // From another terminal, or it would be half of a double click.
    let terminal = rig.attach();
    terminal.send("\x1b[<0;4;29M\x1b[<0;4;29m.");
    assert_eq!(one.until("."), ".");
}

fn keys_scroll_back_through_50_000_lines(rig: Rig) {
    let pane = rig.window("one", "seq -f 'line %g.' 50000");
    rig.wait_for_text(pane, "line 50000.");
    let terminal = rig.attach();
    terminal.send(format!("{PREFIX}[\x1b[5~\x1b[5~"));
    terminal.wait_for("line 49940.");
    terminal.wait_for("Scrolled back");
    terminal.send("g");
    terminal.wait_for("line 1.");
    rig.wait_for_text(pane, "line 50000.");
    terminal.send("q");
    terminal.wait_for("line 50000.");
    terminal.send("typed\r");
    assert!(rig.wait_for_text(pane, "typed\ntyped").ends_with("line 50000.\ntyped\ntyped"));

    terminal.send(format!("{PREFIX}[g"));
    terminal.wait_for("line 1.");
    rig.submit(pane, "submitted");
    rig.wait_for_text(pane, "submitted\nsubmitted");
}

fn the_wheel_scrolls_back(rig: Rig) {
    let pane = rig.window("one", "seq -f 'line %g.' 500");
    rig.wait_for_text(pane, "line 500.");
    let terminal = rig.attach();
    terminal.send("\x1b[<64;5;5M".repeat(5));
    terminal.wait_for("line 465.");
    terminal.send("\x1b[<65;5;5M".repeat(8));
    terminal.wait_for("line 500.");
    terminal.wait_for_absence("Scrolled back");
    terminal.send("typed\r");
    rig.wait_for_text(pane, "line 500.\ntyped\ntyped");
}

fn dragging_copies(rig: Rig) {
    rig.window("one", "echo 'copy this'");
    let terminal = rig.attach();
    terminal.wait_for("copy this");
    terminal.send("\x1b[<0;1;1M\x1b[<32;2;1M\x1b[<32;4;1M");
    terminal.wait_until("a selection", |_| terminal.cells().cell(0, 2).unwrap().inverse());
    terminal.send("\x1b[<0;4;1m");
    // "copy", in the base 64 of OSC 52.
    terminal.wait_until("a copy", |_| String::from_utf8_lossy(&terminal.raw()).contains(";Y29weQ=="));
}
