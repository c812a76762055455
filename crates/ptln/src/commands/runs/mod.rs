mod decide;
mod diff;
mod follow;
mod logs;
mod ls;
mod open;
mod show;
mod steer;

use ptln_line::{Line, Target};
use ptln_vocabulary::{Run, Task};

use crate::context::Context;
use crate::error::{CommandError, CommandResult};

/// A shorter number is a task of the latest run, not the start of an id.
const SHORTEST_ID: usize = 4;

/// See runs, steer them, and decide about their tasks
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    #[command(alias = "list")]
    Ls(ls::Args),
    /// Show a run's summary, or one task's whole report
    Show(TaskArgs),
    Logs(logs::Args),
    Diff(diff::Args),
    Open(open::Args),
    /// Commit what you changed in a task's worktree, and put it through the gate again
    Regate(TaskArgs),
    /// Send a task back to its builder, with a fresh allowance of time and repairs
    Retry {
        #[command(flatten)]
        task: TaskArgs,
        /// What to tell the builder. The reviewer sees it too
        #[arg(long)]
        note: Option<String>,
    },
    /// Take a task's commit as it is. If the gate did not pass it, that is recorded as an override
    Accept(TaskArgs),
    /// Remove a task's worktree and branch, keeping its work under a rescue ref
    Discard(TaskArgs),
    Follow(follow::Args),
    /// Have a live run wait once its present steps are over
    Pause(RunArgs),
    Resume(Box<steer::ResumeArgs>),
    Stop(steer::StopArgs),
    #[command(hide = true)]
    Serve(steer::ServeArgs),
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let line = &cx.line().await?;
    match args.action.unwrap_or(Action::Ls(ls::Args::default())) {
        Action::Ls(args) => ls::run(cx, line, args).await,
        Action::Show(task) => show::run(cx, line, task).await,
        Action::Logs(args) => logs::run(cx, line, args).await,
        Action::Diff(args) => diff::run(cx, line, args).await,
        Action::Open(args) => open::run(cx, line, args).await,
        Action::Regate(task) => decide::regate(cx, line, task).await,
        Action::Retry { task, note } => decide::retry(cx, line, task, note).await,
        Action::Accept(task) => decide::accept(cx, line, task).await,
        Action::Discard(task) => decide::discard(cx, line, task).await,
        Action::Follow(args) => follow::run(cx, line, args).await,
        Action::Pause(run) => steer::pause(cx, line, run).await,
        Action::Resume(args) => steer::resume(cx, line, *args).await,
        Action::Stop(args) => steer::stop(cx, line, args).await,
        Action::Serve(args) => steer::serve(cx, line, args).await,
    }
}

#[derive(clap::Args)]
struct RunArgs {
    /// The start of a run's id [default: the latest run in this repository]
    run: Option<String>,
}

impl RunArgs {
    async fn find(&self, cx: &Context, line: &Line) -> Result<Run, CommandError> {
        Ok(line.find_run(self.run.as_deref(), &cx.dir()?).await?)
    }
}

#[derive(clap::Args)]
pub(super) struct TaskArgs {
    /// `RUN`, `RUN/N`, or `N` for a task of the latest run [default: the latest run in this repository]
    run: Option<String>,
    /// The task's number, if it was not given with the run
    task: Option<u32>,
}

impl TaskArgs {
    pub(super) fn named(name: String) -> Self {
        Self { run: Some(name), task: None }
    }

    pub(super) async fn target(&self, cx: &Context, line: &Line) -> Result<Target, CommandError> {
        let (prefix, number) = match self.run.as_deref().map(|text| (text, text.split_once('/'))) {
            Some((_, Some((prefix, number)))) => (Some(prefix), Some(number)),
            Some((text, None))
                if self.task.is_none() && text.len() < SHORTEST_ID && text.parse::<u32>().is_ok() =>
            {
                (None, Some(text))
            }
            other => (other.map(|(text, _)| text), None),
        };
        let not_a_number = |text| {
            CommandError::usage(format!("`{text}` is not a task's number"), "Write it like 1a2b3c4d/2")
        };
        let index = number.map(|text| text.parse().map_err(|_| not_a_number(text))).transpose()?;
        Ok(Target { run: line.find_run(prefix, &cx.dir()?).await?, index: index.or(self.task) })
    }

    async fn find(&self, cx: &Context, line: &Line) -> Result<(Run, Task), CommandError> {
        let target = self.target(cx, line).await?;
        let task = line.find_task(&target).await?;
        Ok((target.run, task))
    }
}
