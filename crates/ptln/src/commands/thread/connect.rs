use ptln_engines::{CONNECTABLE, Problem, Wiring};
use ptln_memory::SERVER_NAME;
use ptln_process::{Launcher, find_program};
use ptln_vocabulary::Engine;
use serde_json::json;

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::flags::one_of;
use crate::ui::{BAD, PLAIN, paint};

/// Add the memory server to an engine's settings, for your own sessions. Runs need no such step
#[derive(clap::Args)]
pub(super) struct ConnectArgs {
    #[command(flatten)]
    engines: Engines,
    /// Use this thread everywhere [default: the one that each session's directory resolves to]
    #[arg(long)]
    thread: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct Engines {
    /// The engines
    #[arg(required_unless_present = "all", value_parser = one_of(CONNECTABLE, Engine::word), ignore_case = true)]
    engines: Vec<Engine>,
    /// Every engine that is installed
    #[arg(long, conflicts_with = "engines")]
    all: bool,
}

pub(super) async fn connect(cx: &Context, args: ConnectArgs) -> CommandResult {
    let memory = cx.memory(args.thread.clone()).await?;
    memory.require_person()?;
    let (home, mut engines) = (memory.home(), args.engines.engines);
    if args.engines.all {
        let settings = home.settings().load()?;
        let is_installed = |engine: &Engine| {
            find_program(settings.engine(*engine).path.unwrap_or(engine.word().into())).is_some()
        };
        engines = CONNECTABLE.iter().copied().filter(is_installed).collect();
        if engines.is_empty() {
            return Err(CommandError::usage(
                "No engine is installed",
                "Install one, or name the one to connect",
            ));
        }
    }
    let thread = args.thread.map(|_| memory.existing_seat()).transpose()?.map(|seat| seat.thread.id);
    let server = ptln_workspace::memory_server(home, thread)?;
    let wire = |engine| ptln_engines::connect(&Launcher::direct(), engine, &server, &home.edits_dir());
    Ok(report(cx, &engines, wire, ["was connected already", "is connected"]))
}

pub(super) fn disconnect(cx: &Context, args: &Engines) -> CommandResult {
    let home = cx.home()?;
    ptln_line::require_person(&home)?;
    let unwire =
        |engine| ptln_engines::disconnect(&Launcher::direct(), engine, SERVER_NAME, &home.edits_dir());
    Ok(report(
        cx,
        if args.all { CONNECTABLE } else { &args.engines },
        unwire,
        ["was not connected", "is disconnected"],
    ))
}

/// One engine's damaged settings do not keep the others from being seen to.
fn report(
    cx: &Context,
    engines: &[Engine],
    edit: impl Fn(Engine) -> Result<Wiring, Problem>,
    [same, changed]: [&str; 2],
) -> Exit {
    let outcomes: Vec<_> = engines.iter().map(|&engine| (engine, edit(engine))).collect();
    cx.ui.report_each(
        &outcomes,
        |(engine, outcome)| match outcome {
            Ok(wiring) => {
                json!({"engine": engine, "file": wiring.file.to_string_lossy(), "changed": wiring.changed})
            }
            Err(problem) => json!({"engine": engine, "error": problem.message, "hint": problem.fix}),
        },
        |(engine, outcome)| match outcome {
            Ok(it) => paint(
                PLAIN,
                format!("{engine} {} ({})\n", if it.changed { changed } else { same }, it.file.display()),
            ),
            Err(_) => String::new(),
        },
    );
    for Problem { message, fix } in outcomes.iter().filter_map(|(_, outcome)| outcome.as_ref().err()) {
        cx.ui.status(&format!("{} {}", paint(BAD, "error:"), paint(PLAIN, format!("{message}. {fix}"))));
    }
    if outcomes.iter().all(|(_, outcome)| outcome.is_ok()) { Exit::Done } else { Exit::Usage }
}
