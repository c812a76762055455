//! Pausing, resuming and stopping whole runs.

use ptln_line::{Errand, Line, Pending, RunFilter};
use ptln_vocabulary::Run;

use super::RunArgs;
use crate::commands::launch;
use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::flags::{self, OptionFlags, WorklistFlags};
use crate::{json, summary};

/// Carry on a run that was paused, stopped or interrupted
///
/// Flags replace the run's own from now on, which is how a budget is raised. Held tasks stay held. If the
/// run had come to its end, its failed tasks are tried again.
#[derive(clap::Args)]
pub(super) struct ResumeArgs {
    #[command(flatten)]
    run: RunArgs,
    /// Go on in the background, even after the terminal closes
    #[arg(long)]
    detach: bool,
    /// Marks the background process that --detach starts
    #[arg(long, hide = true)]
    detached: bool,
    #[command(flatten)]
    worklist: WorklistFlags,
    #[command(flatten)]
    options: OptionFlags,
}

/// Stop a run at once, leaving it ready to resume
#[derive(clap::Args)]
pub(super) struct StopArgs {
    #[command(flatten)]
    run: RunArgs,
    /// Stop every run on this machine
    #[arg(long, conflicts_with = "run")]
    all: bool,
}

/// Be the background worker for what the board has asked of a run
#[derive(clap::Args)]
pub(super) struct ServeArgs {
    run: String,
    #[arg(long)]
    task: Vec<u32>,
    #[arg(long)]
    onward: bool,
}

pub(super) async fn serve(cx: &Context, line: &Line, args: ServeArgs) -> CommandResult {
    ptln_process::leave_terminal()?;
    let errand = match (args.task.as_slice(), args.onward) {
        ([], false) => Errand::Housekeeping,
        ([], true) => Errand::WholeRun,
        (&[index], true) => Errand::Onward(index),
        _ => Errand::Tasks(args.task),
    };
    line.serve(&line.run(&args.run).await?, errand, cx.live()?.observer()).await?;
    Ok(Exit::Done)
}

pub(super) async fn pause(cx: &Context, line: &Line, args: RunArgs) -> CommandResult {
    let run = args.find(cx, line).await?;
    line.pause(&run).await?;
    let said = format!("Run {} will wait once its present steps are over.\n", run.short_id());
    let view = line.view(line.run(&run.id).await?);
    cx.ui.report(|| json::run(&view), || said);
    Ok(Exit::Done)
}

pub(super) async fn resume(cx: &Context, line: &Line, args: ResumeArgs) -> CommandResult {
    let (run, max) = (args.run.find(cx, line).await?, args.worklist.max);
    if args.detached {
        ptln_process::leave_terminal()?;
        return launch::attend(cx, line, Pending::new(run.id), max).await;
    }
    let options = flags::options(args.options, &args.worklist)?;
    let pending = line.resume(&run, options, max, cx.live()?.observer()).await?;
    match pending {
        Some(pending) if args.detach => launch::detach(cx, line, pending, max).await,
        Some(pending) => launch::attend(cx, line, pending, max).await,
        None => launch::report(cx, line, &run.id).await.map(|_| Exit::Done),
    }
}

pub(super) async fn stop(cx: &Context, line: &Line, args: StopArgs) -> CommandResult {
    let mut runs: Vec<Run> = match args.all {
        true => line
            .runs(RunFilter { owned: Some(true), ..RunFilter::default() })
            .await?
            .into_iter()
            .map(|view| view.run)
            .collect(),
        false => vec![args.run.find(cx, line).await?],
    };
    runs.retain(|run| run.owned);
    line.stop(&runs, cx.live()?.observer().silenced()).await?;
    let mut views = Vec::new();
    for run in &runs {
        views.push(line.view(line.run(&run.id).await?));
    }
    let text = || match views.as_slice() {
        [] => "Nothing was running.\n".to_owned(),
        views => views.iter().map(|view| format!("Stopped. {}", summary::headline(view))).collect(),
    };
    cx.ui.report(|| views.iter().map(json::run).collect(), text);
    Ok(Exit::Done)
}
