use std::io::IsTerminal;

use ptln_line::Line;
use ptln_vocabulary::TaskRequest;
use serde_json::json;

use super::TaskArgs;
use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::summary::program;
use crate::ui::{DIM, PLAIN, paint};

/// Start a shell in a task's worktree, which is made again if it has gone
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    task: TaskArgs,
    /// Print the path instead, as happens without a terminal
    #[arg(long)]
    print: bool,
}

pub(super) async fn run(cx: &Context, line: &Line, args: Args) -> CommandResult {
    let (run, mut task) = args.task.find(cx, line).await?;
    if task.has_ended() {
        task = line
            .request(&run, &[task.index], TaskRequest::RestoreWorktree, cx.live()?.observer())
            .await?
            .remove(0);
    }
    let Some(path) = task.worktree.clone() else {
        return Err(CommandError::usage(
            format!("Task {} has not started", task.index),
            "`ptln runs resume` carries on",
        ));
    };
    if args.print || cx.ui.is_json() || !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
        let shown = path.to_string_lossy();
        cx.ui.report(
            || json!({"run": run.id, "index": task.index, "path": shown}),
            || paint(PLAIN, &shown) + "\n",
        );
        return Ok(Exit::Done);
    }
    let regate = format!("{} runs regate {}", program(), run.task_name(&task));
    cx.ui.status(&paint(
        DIM,
        format!("Now in {}\nMake your changes, leave this shell, and run `{regate}`.", path.display()),
    ));
    Err(ptln_process::replace_with_shell(&path).into())
}
