//! What a caller tells a host, and hears from it.

use std::time::Duration;

use ptln_mux::{Changes, Error, Label, Order, PaneId, Place};
use ptln_vocabulary::Activity;

use crate::rig::{HINT, PREFIX, Rig};

crate::scenarios!(
    panes_are_joined_resized_and_closed,
    orders_for_what_has_gone_are_refused,
    labels_fill_the_status_rows,
    labels_stay_text,
    the_current_window_stays_in_a_crowded_row,
    submitting_pastes_and_presses_enter,
    announcements_ring_and_pass,
    quitting_ends_even_a_program_that_ignores_hangups,
    every_kind_of_change_is_reported,
);

fn label(name: &str, activity: Option<Activity>, note: &str) -> Label {
    Label { name: name.into(), activity, note: note.into() }
}

fn panes_are_joined_resized_and_closed(rig: Rig) {
    let [one, two, three] = rig.recorders(["one", "two", "three"]).map(|recorder| recorder.pane);
    let terminal = rig.attach();
    rig.order(Order::Join { pane: one, beside: three });
    assert_eq!(rig.layout(), [vec![two], vec![three, one]]);
    rig.wait_for_focus(one);
    let seen: Vec<_> = rig.panes().iter().map(|pane| pane.is_seen).collect();
    assert_eq!(seen, [false, true, true]);

    rig.order(Order::Resize { pane: three, columns: 30 });
    assert_eq!([rig.pane(three).columns, rig.pane(one).columns], [30, 69]);
    terminal.wait_for(&format!("{:30}│one is here", "three is here"));

    rig.order(Order::Focus(two));
    let middle = rig.recorder("middle", "", Place::Beside(three)).pane;
    rig.wait_for_focus(middle);
    assert_eq!(rig.layout(), [vec![two], vec![three, middle, one]]);
    assert!(rig.panes()[1..].iter().all(|pane| (32..=34).contains(&pane.columns)), "{:?}", rig.panes());

    let pid = rig.pane(two).pid;
    rig.order(Order::Close(two));
    ptln_testkit::wait_for_exit(&pid.to_string());
    assert_eq!(rig.layout(), [[three, middle, one]]);
}

fn orders_for_what_has_gone_are_refused(rig: Rig) {
    assert!(rig.panes().is_empty() && !rig.is_running());
    assert!(matches!(rig.try_order(Order::Focus(PaneId(1))), Err(Error::NotRunning)));
    assert!(matches!(rig.block_on(rig.host.changes()), Err(Error::NotRunning)));

    let [one, pane] = rig.recorders(["one", "two"]).map(|recorder| recorder.pane);
    rig.order(Order::Close(pane));
    for order in [
        Order::Focus(pane),
        Order::Close(pane),
        Order::Join { pane, beside: one },
        Order::Join { pane: one, beside: pane },
        Order::Resize { pane, columns: 10 },
        Order::Label { pane, label: label("wrong", None, "") },
        Order::Paste { pane, text: "wrong".into() },
    ] {
        assert!(matches!(rig.try_order(order.clone()), Err(Error::NoSuchPane)), "{order:?}");
    }
    assert!(matches!(rig.block_on(rig.host.screen(pane)), Err(Error::NoSuchPane)));
    let beside = rig.block_on(rig.host.open(rig.program("wrong", "cat"), Place::Beside(pane)));
    assert!(matches!(beside, Err(Error::NoSuchPane)));
    assert_eq!(rig.layout(), [[one]]);
    assert!(!rig.attach().wait_for("1 one").contains("wrong"));
}

fn labels_fill_the_status_rows(rig: Rig) {
    let panes = rig.recorders(["a", "b", "c", "d"]).map(|recorder| recorder.pane);
    let terminal = rig.attach();
    let labels = [
        label("api", Some(Activity::Working), "memory: 3 facts"),
        label("web", Some(Activity::Waiting), ""),
        label("docs", Some(Activity::Waiting), ""),
        label("日本語", Some(Activity::Idle), &"long ".repeat(60)),
    ];
    panes.into_iter().zip(labels).for_each(|(pane, label)| rig.order(Order::Label { pane, label }));
    let screen = terminal.wait_for("long long");
    assert!(screen.ends_with(HINT), "{screen}");
    rig.order(Order::Focus(panes[0]));
    let windows = format!(" 1 api ●  2 web !  3 docs !  4 日本語 ○{:51}2 waiting", "");
    terminal.wait_for(&format!("{windows}\n{:88}{HINT}", " memory: 3 facts"));
}

fn labels_stay_text(rig: Rig) {
    let [one] = rig.recorders(["one"]);
    let terminal = rig.attach();
    let ran = rig.env.path("ran");
    let texts = ["#[fg=red]a #{pid} #S#", "%H %1 $HOME ~ \\; }, ';", "-t \"x\" ## ##[b] {;"];
    for (name, note) in texts.into_iter().zip(texts.into_iter().rev()) {
        rig.order(Order::Label { pane: one.pane, label: label(name, None, note) });
        terminal.wait_for(&format!(" 1 {name}\n {note} "));
    }
    let note = format!("#(touch {})\x1b[2J\nend", ran.display());
    rig.order(Order::Label { pane: one.pane, label: label("one", None, &note) });
    assert!(terminal.wait_for(&note.replace(char::is_control, " ")).contains("one is here"));
    for text in texts {
        rig.order(Order::Announce(text.into()));
        terminal.wait_for(text);
    }
    assert!(!ran.exists());
}

fn the_current_window_stays_in_a_crowded_row(rig: Rig) {
    let panes: Vec<_> = (1..=12).map(|number| rig.window(&format!("a-long-name-{number}"), "")).collect();
    let terminal = rig.attach();
    terminal.wait_for("12 a-long-name-12");
    rig.order(Order::Label { pane: panes[11], label: label("last", Some(Activity::Waiting), "") });
    rig.order(Order::Focus(panes[0]));
    terminal.wait_for(" 1 a-long-name-1 ");
    terminal.wait_for("1 waiting");
}

fn submitting_pastes_and_presses_enter(rig: Rig) {
    let asks = rig.recorder("asks", r"\033[?2004h", Place::Window);
    let [plain, _] = rig.recorders(["plain", "front"]);
    let long = format!("-one; #{{pid}} 'é'\n\ttwo\x1b[201~\x03 {}", "x".repeat(40_000));
    rig.submit(asks.pane, &long);
    assert_eq!(asks.until("\r"), format!("\x1b[200~{}\x1b[201~\r", long.replace(['\x1b', '\x03'], "")));
    rig.submit(plain.pane, "hello");
    assert_eq!(plain.until("\r"), "hello\r");
    assert!(rig.panes()[2].has_keyboard);
}

fn announcements_ring_and_pass(rig: Rig) {
    rig.window("one", "");
    let terminal = rig.attach();
    let bells = || terminal.raw().iter().filter(|&&byte| byte == 7).count();
    let before = bells();
    rig.order(Order::Announce("web needs you".into()));
    terminal.wait_for("web needs you");
    terminal.wait_until("the bell", |_| bells() > before);
    terminal.send("still live\r");
    terminal.wait_for("still live");
    terminal.wait_for_absence("web needs you");
}

fn quitting_ends_even_a_program_that_ignores_hangups(rig: Rig) {
    let careful = rig.window(
        "careful",
        "trap 'sleep 0.3; echo saved >\"$ROOT/saved\"; exit' HUP; echo set; read -r x; sleep 1",
    );
    let stubborn = rig.window("stubborn", "trap '' HUP TERM; echo set; exec sleep 600");
    let pids = [careful, stubborn].map(|pane| {
        rig.wait_for_text(pane, "set");
        rig.pane(pane).pid
    });
    rig.order(Order::Quit);
    assert_eq!(pids.map(ptln_process::started_at), [None, None]);
    assert_eq!(rig.env.read("saved"), "saved\n");
    assert!(!rig.is_running());
    rig.recorders(["again"]);
}

fn every_kind_of_change_is_reported(rig: Rig) {
    let behind = rig.window("behind", r#"stty -echo; while read -r x; do printf "$x"; done"#);
    let front = rig.window("front", "");
    let mut changes = rig.block_on(rig.host.changes()).unwrap();
    let next = |changes: &mut Changes, limit| {
        rig.block_on(async { tokio::time::timeout(limit, changes.next()).await.ok() })
    };
    // That it falls quiet is part of the test, and it shows that `next` can be cancelled.
    let mut after = |what: &str, change: &mut dyn FnMut()| {
        assert!((0..20).any(|_| next(&mut changes, Duration::from_millis(700)).is_none()), "never quiet");
        change();
        assert_eq!(next(&mut changes, Duration::from_secs(60)), Some(true), "{what}");
    };
    let print = |text: &str| rig.submit(behind, text);
    after("output", &mut || print("one"));
    after("more output", &mut || print("two"));
    after("a title", &mut || print(r"\033]2;$x ✳ 50%%\007"));
    rig.wait_for_panes("the title", |panes| panes[0].title == "$x ✳ 50%" && panes[1].title.is_empty());
    let mut terminal = None;
    after("attaching", &mut || terminal = Some(rig.attach()));
    let terminal = terminal.unwrap();
    after("echo", &mut || terminal.send("x"));
    after("detaching", &mut || terminal.send(format!("{PREFIX}q")));
    after("a split", &mut || _ = rig.open(rig.program("quiet", "exec cat"), Place::Beside(front)));
    after("focus in a window", &mut || rig.order(Order::Focus(front)));
    after("focus", &mut || rig.order(Order::Focus(behind)));
    after("closing", &mut || rig.order(Order::Close(front)));
    rig.order(Order::Quit);
    assert!((0..20).any(|_| next(&mut changes, Duration::from_secs(60)) == Some(false)));
}
