use ptln_git::short;
use ptln_line::Origin;
use serde_json::json;

use super::log;
use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::ui::{PLAIN, WARN, paint};
use crate::{json, summary};

/// Show the task and the evidence behind a commit or a line
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A commit, or `file:line`
    subject: String,
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let line = cx.line().await?;
    let Origin { commit, run, task, within, receipts } = line.why(&cx.dir()?, &args.subject).await?;
    let entries: Vec<_> =
        receipts.iter().flat_map(|log| &log.entries).filter(|entry| entry.task == Some(task.index)).collect();
    let (view, name) = (line.view(run.clone()), format!("task {}", run.task_name(&task)));
    let lead = match &within {
        None => paint(
            WARN,
            format!(
                "Commit {} names {name} in its trailer, but is not a commit that the gate saw.",
                short(&commit)
            ),
        ),
        Some(_) if within == task.commit => {
            paint(PLAIN, format!("Commit {} is part of {name}.", short(&commit)))
        }
        Some(_) => paint(
            WARN,
            format!(
                "Commit {} is part of an attempt at {name} that was replaced or discarded.",
                short(&commit)
            ),
        ),
    };
    let json = || {
        let origin = json::run_with_tasks(&view, std::slice::from_ref(&task));
        json!({"commit": commit, "within": within, "origin": origin, "receipts": log::to_json(&receipts, Some(&entries))})
    };
    cx.ui.report(json, || {
        format!(
            "{lead}\n\n{}\n{}{}",
            summary::task_block(&view, &task),
            log::table(&entries),
            log::standing(&receipts)
        )
    });
    Ok(if receipts.is_ok() { Exit::Done } else { Exit::Failed })
}
