use ptln_line::Pending;
use ptln_plan::{Planner, Start};
use ptln_vocabulary::{Author, ItemKind, text};

use super::approve;
use crate::commands::launch;
use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::flags::{self, OptionFlags, WorklistFlags};
use crate::json;
use crate::ui::{PLAIN, paint};

/// Start a task, or the tasks of a feature or an epic, in a worker that outlives the terminal
///
/// Tasks are built in order, each on the last, and a failure halts the rest. If any says what it depends on,
/// each waits only for that. Where the remote is a forge, the merge policy defaults to `pr`.
#[derive(clap::Args)]
pub(super) struct Args {
    /// Its id, or the start of that
    id: String,
    /// Refuse it unless it is a feature or an epic
    #[arg(long)]
    container: bool,
    /// The branch to fork from and to land on [default: the repository's default branch]
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// Build here and now, and exit as `crank` does
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    worklist: WorklistFlags,
    #[command(flatten)]
    options: OptionFlags,
}

pub(super) async fn run(cx: &Context, planner: &Planner, args: Args) -> CommandResult {
    let (item, max) = (planner.item(&args.id).await?, args.worklist.max);
    if args.container && item.kind == ItemKind::Task {
        return Err(CommandError::usage(format!("{} is a task", item.name()), "Leave out --container"));
    }
    let start = Start { base: args.base, options: flags::options(args.options, &args.worklist)? };
    if planner.author() == Author::Person
        && crate::hosting::is_interactive(cx)
        && start.options.allow_bash != Some(true)
    {
        let commands = planner.unapproved(&item, cx.live()?.observer()).await?;
        if approve::agrees_to(cx, &item, &commands).await? {
            planner.approve(&commands)?;
        }
    }
    let promoted = planner.queue(&item, start, cx.live()?.observer()).await?;
    promoted.warnings.iter().for_each(|warning| cx.ui.warn(warning));
    let (line, run) = (planner.line(), &promoted.run);
    if args.wait {
        return launch::attend(cx, line, Pending::new(run.id.clone()), max).await;
    }
    line.detach(&run.id, max).await?;
    let (view, tasks) = (line.view(line.run(&run.id).await?), line.tasks(run).await?);
    let json = || {
        let mut value = json::run_with_tasks(&view, &tasks);
        (value["id"], value["started"]) = (item.id.clone().into(), true.into());
        value
    };
    let text = || {
        let (count, id) = (text::count(promoted.tasks.len(), "task"), run.short_id());
        let watch = format!("Watch it with `ptln board` or `ptln runs logs {id} --follow`.");
        paint(PLAIN, format!("Started {count} of {} as run {id}, in the background.\n{watch}\n", item.name()))
    };
    cx.ui.report(json, text);
    Ok(Exit::Done)
}
