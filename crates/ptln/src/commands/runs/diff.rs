use ptln_line::Line;
use serde_json::json;

use super::TaskArgs;
use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::ui::{BAD, BOLD, GOOD, HINT, PLAIN, paint};

/// Show a task's change, with any edits that are not committed yet
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    task: TaskArgs,
    /// List the changed files instead
    #[arg(long)]
    stat: bool,
}

pub(super) async fn run(cx: &Context, line: &Line, args: Args) -> CommandResult {
    let (run, task) = args.task.find(cx, line).await?;
    let diff = line.diff(&run, &task, args.stat).await?;
    cx.ui.report(
        || json!({"run": run.id, "index": task.index, "diff": diff}),
        || diff.split_terminator('\n').map(colour).collect(),
    );
    Ok(Exit::Done)
}

fn colour(line: &str) -> String {
    let styles = [("diff ", BOLD), ("+++ ", BOLD), ("--- ", BOLD), ("@@", HINT), ("+", GOOD), ("-", BAD)];
    let style = styles.iter().find(|(start, _)| line.starts_with(start)).map_or(PLAIN, |(_, style)| *style);
    // A file's own line ends are part of the change, and harmless.
    line.strip_suffix('\r').map_or_else(|| paint(style, line) + "\n", |line| paint(style, line) + "\r\n")
}
