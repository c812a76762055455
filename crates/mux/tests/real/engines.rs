//! The real engines' terminal UIs in a pane, talking to a scripted model.

use ptln_mux::{Kind, Place};
use ptln_testkit::engines::{CLAUDE, CODEX, GEMINI, GOOSE, OPENCODE, Pinned};
use ptln_testkit::{ScriptedModel, Step};

use crate::rig::Rig;

macro_rules! engines {
    ($($name:ident: $engine:expr, $command:literal, $ready:literal;)+) => {$(
        #[test]
        #[ignore = "needs tmux and the engine: cargo xtask e2e"]
        fn $name() {
            for kind in [Kind::Tmux, Kind::Builtin] {
                takes_several_lines(Rig::new(kind), $engine, $command, $ready);
            }
        }
    )+};
}

engines! {
    claude: CLAUDE, "exec claude", "❯";
    codex: CODEX, "exec codex", "? for shortcuts";
    gemini: GEMINI, "exec gemini", "Type your message";
    opencode: OPENCODE, "exec opencode", "Ask anything";
    goose: GOOSE, "exec goose session", "Enter to send";
}

fn takes_several_lines(mut rig: Rig, engine: Pinned, command: &str, ready: &str) {
    let model = ScriptedModel::start();
    model.on("by an order", [Step::say("First reply.")]);
    model.on("by a person", [Step::say("Second reply.")]);
    engine.connect_interactive(&mut rig.env, &model);
    let pane = rig.open(rig.program(engine.name, command), Place::Window);
    let was_sent =
        |cue, text: &str| model.requests_for(cue).iter().any(|request| request.prompt.contains(text));

    rig.wait_for_text(pane, ready);
    let text = "Two lines, sent\nby an order";
    rig.submit(pane, text);
    rig.wait_for_text(pane, "First reply.");
    assert!(was_sent("by an order", text), "{:?}", rig.kind);

    // goose has no use for Shift+Enter.
    if engine != GOOSE {
        let terminal = rig.attach();
        for (keys, shown) in [("typed", "typed"), ("\x1b[13;2u", ""), ("by a person", "by a person")] {
            terminal.send(keys);
            terminal.wait_for(shown);
        }
        rig.submit(pane, " too");
        terminal.wait_for("Second reply.");
        assert!(was_sent("by a person", "typed\nby a person"), "{:?}", rig.kind);
    }
}
