//! A person at each engine's own terminal UI.

use std::path::Path;
use std::time::{Duration, Instant};

use ptln_engines::interactive::{Sitting, equipment, has_draft, running};
use ptln_engines::{Installed, connect};
use ptln_testkit::engines::{self, Pinned};
use ptln_testkit::tools::Tool;
use ptln_testkit::{Step, TestEnv};
use ptln_vocabulary::{Activity, Engine, Permissions};

use crate::bench::{Bench, FOLDER, SERVER, VARIABLES, call};
use crate::host::Host;

/// What the engines' dialogs and spinners say.
const QUOTES: &str = "Do you want to proceed? esc to cancel, esc to interrupt, enter confirm. Second reply.";

/// More than any engine allows by itself.
const CONTINUES: usize = 10;

macro_rules! stories {
    ($($name:ident $pinned:ident),*) => {$(
        #[tokio::test]
        #[ignore = "runs a real engine"]
        async fn $name() {
            story(engines::$pinned).await;
        }
    )*};
}
stories!(claude CLAUDE, codex CODEX, gemini GEMINI, opencode OPENCODE, goose GOOSE);

async fn story(pinned: Pinned) {
    let mut bench = Bench::connected(pinned, Pinned::connect_interactive);
    VARIABLES.iter().for_each(|name| bench.env.set_var(name, "value"));
    let (engine, env, model) = (bench.engine, &bench.env, &bench.model);
    env.commit(&[("notes.txt", "Text of a file")]);
    connect(&bench.launcher(), engine, &bench.server("own", "the user's"), &env.path("notes")).unwrap();
    assert_eq!(equipment(&bench.launcher(), engine, &env.repo()).servers, ["own"]);

    env.write("hold", "#!/bin/sh\ntouch \"$ROOT/held\"\nwhile [ -e hold ]; do sleep 0.1; done\n");
    model.on("First task", [call("one"), pinned.shell_that_asks("./hold"), Step::say("First reply.")]);
    model.on("Go on", [Step::say("Yes.")]);
    model.on("Second task", [Step::say(QUOTES)]);
    model.on("Third task", [call("three"), Step::say("Third reply.")]);
    let (installed, dir, scratch) = (installed(&bench), env.repo(), env.path(FOLDER).join("scratch"));
    let brief = format!("{}End of the brief.", "A fact that fills it.\n".repeat(400));
    let prompt = format!("/help --version @notes.txt\n{}First task", "Its \"words\" go on.\n".repeat(1600));
    let go_on = [&["Go on"; CONTINUES - 1][..], &["Second task"]].concat();
    let servers = [bench.server(SERVER, "ours")];
    let base = Sitting { brief: Some(&brief), servers: &servers, ..plain(&installed, &dir, &scratch) };

    let host = Host::start(&bench, Sitting { prompt: Some(&prompt), ..base }, &go_on).await;
    assert_eq!(host.invocation.lacks, [""; 0]);
    approve_until(&host, "the command to start", || env.path("held").exists());
    host.wait_for(Activity::Working);
    // goose has no event for a question.
    if engine != Engine::Goose {
        let asks = host
            .wait_for_signal("a question", |s| s.reason.as_ref().is_some_and(|r| r.ends_with(": ./hold")));
        assert_eq!(asks.activity, Some(Activity::Waiting));
    }
    host.wait_for_signal("work", |signal| signal.activity == Some(Activity::Working));
    std::fs::remove_file(dir.join("hold")).unwrap();
    let id =
        host.wait_for_signal("the last stop", |s| s.stopped.as_deref() == Some(QUOTES)).session_id.unwrap();
    assert!(host.invocation.session_id.as_ref().is_none_or(|known| *known == id));
    host.terminal.wait_for("reply.");
    assert!(!has_draft(engine, &host.wait_for(Activity::Idle)));

    let request = model.requests_for("Second task").pop().unwrap();
    assert!(request.body.contains("End of the brief.") && !request.body.contains("Text of a file"));
    assert_eq!(request.body.matches("A fact that fills it.").count(), 400);
    assert!(request.prompt.contains("/help --version") && request.prompt.matches("go on.").count() >= 1600);
    assert!(request.tool_results[0].contains("one from ours with eulav"), "{:?}", request.tool_results);
    assert!(bench.started().contains("the user's"));
    let is_listed = || running(&bench.launcher()).iter().any(|session| session.id == id);
    assert_eq!(is_listed(), engine == Engine::Claude || engine == Engine::Codex && cfg!(target_os = "linux"));
    host.hang_up();
    ptln_testkit::wait_until("it to be gone", || !is_listed());

    let brief = format!("{}The new brief ends.", "A later fact.\n".repeat(1000));
    let again = Sitting { resume: Some(&id), prompt: Some("Third task"), brief: Some(&brief), ..base };
    let host = Host::start(&bench, again, &[]).await;
    approve_until(&host, "a stop", || host.signals().iter().any(|signal| signal.stopped.is_some()));
    assert_eq!(host.wait_for_signal("a stop", |signal| signal.stopped.is_some()).session_id, Some(id));
    assert!(String::from_utf8_lossy(&host.terminal.raw()).contains("proceed?"));
    let request = model.requests_for("Third task").pop().unwrap();
    assert!(request.body.contains("First reply."));
    assert_eq!(request.body.matches("A later fact.").count(), 1000);
    assert!(request.tool_results.last().unwrap().contains("three from ours"), "{:?}", request.tool_results);

    assert_eq!(env.git(["status", "--porcelain", "--ignored"]), "");
    let settings = env.read(env.home().join(pinned.settings_file()));
    assert!(!settings.contains("ptln-host") && !settings.contains(SERVER), "{settings}");
}

#[tokio::test]
#[ignore = "runs a real engine"]
async fn llm() {
    let bench = Bench::connected(engines::LLM, Pinned::connect_interactive);
    bench.model.on("First task", [Step::say("First reply.")]);
    let (installed, dir, scratch) = (installed(&bench), bench.env.repo(), bench.env.path(FOLDER));
    let (prompt, brief) = (Some("First task\n!edit\nexit"), Some("The brief"));
    let host = Host::start(&bench, Sitting { prompt, brief, ..plain(&installed, &dir, &scratch) }, &[]).await;
    host.terminal.wait_for("First reply.");
    host.wait_for(Activity::Idle);
    let [request] = &bench.model.requests()[..] else { panic!("one message is one request") };
    assert!(request.prompt.starts_with("First task\n!edit\nexit") && request.body.contains("The brief"));
}

#[test]
#[ignore = "needs TypeScript and ESLint"]
fn the_opencode_plugin_passes_tsc_and_eslint() {
    let env = TestEnv::new("ptln");
    std::os::unix::fs::symlink(Tool::Tsc.bin().parent().unwrap(), env.repo().join("node_modules")).unwrap();
    env.write("plugin.mjs", include_str!("../../src/engine/opencode/plugin.mjs"));
    env.write("eslint.config.cjs", "module.exports = [require('@eslint/js').configs.recommended];");
    let run =
        |tool: Tool, args: &str| env.sh(&format!("'{}' {args} plugin.mjs", tool.executable().display()));
    run(Tool::Tsc, "--noEmit --strict --allowJs --checkJs --types node");
    run(Tool::Eslint, "");
}

fn installed(bench: &Bench) -> Installed {
    Installed {
        engine: bench.engine,
        path: bench.env.path("bin").join(bench.engine.to_string()),
        args: Vec::new(),
    }
}

fn plain<'a>(installed: &'a Installed, dir: &'a Path, scratch: &'a Path) -> Sitting<'a> {
    Sitting {
        installed,
        dir,
        resume: None,
        prompt: None,
        permissions: Permissions::Default,
        model: None,
        extra: &[],
        brief: None,
        servers: &[],
        hook: &[],
        scratch,
        home: None,
    }
}

/// Presses Enter at each dialog, and again if the dialog was not yet taking keys.
fn approve_until(host: &Host, what: &str, is_done: impl Fn() -> bool) {
    let mut pressed = Instant::now();
    host.terminal.wait_until(what, |screen| {
        if pressed.elapsed() > Duration::from_millis(500)
            && host.read_screen(screen) == Some(Activity::Waiting)
        {
            host.terminal.send("\r");
            pressed = Instant::now();
        }
        is_done()
    });
}
