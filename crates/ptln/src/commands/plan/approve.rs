use ptln_plan::{Planner, render};
use ptln_vocabulary::{Item, short_id, text};
use serde_json::json;

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::ui::{PLAIN, paint};

/// Let this machine run the commands that an agent or a ticket wrote for an item, and try them on the base
#[derive(clap::Args)]
pub(super) struct Args {
    /// Its id, or the start of that
    id: String,
    /// Do not ask first, as without a terminal
    #[arg(long)]
    yes: bool,
}

pub(super) async fn run(cx: &Context, planner: &Planner, args: Args) -> CommandResult {
    cx.require_person("approve a command").await?;
    let item = planner.item(&args.id).await?;
    let commands = planner.unapproved(&item, cx.live()?.observer()).await?;
    if !args.yes && crate::hosting::is_interactive(cx) && !agrees_to(cx, &item, &commands).await? {
        return Err(CommandError::usage("Nothing was approved", "`ptln plan edit` changes the commands"));
    }
    grant(cx, planner, &item, &commands).await
}

/// Approves `commands`, and tries all of the item's on the base.
pub(super) async fn grant(
    cx: &Context,
    planner: &Planner,
    item: &Item,
    commands: &[String],
) -> CommandResult {
    planner.approve(commands)?;
    let (found, id) = (planner.prove(item, cx.live()?.observer()).await?, short_id(&item.id));
    if !found.passes() {
        let heading = "The commands are approved, but they could not show that the work is done";
        return Err(CommandError::usage(found.refusal(heading), "`ptln plan edit` changes them"));
    }
    found.warnings.iter().for_each(|warning| cx.ui.warn(warning));
    let text = || {
        let (count, listed) = (text::count(commands.len(), "command"), render::commands(commands));
        let next = format!("{}. `ptln plan promote {id}` starts it.", render::NOTHING_STARTED);
        paint(PLAIN, format!("Approved {count}.\n{listed}\n{}\n{next}\n", render::outline(&found.items)))
    };
    cx.ui.report(|| json!({"id": item.id, "approved": commands, "started": false}), text);
    Ok(Exit::Done)
}

/// Shows `commands` to the person at the terminal, and asks whether they may run.
pub(super) async fn agrees_to(cx: &Context, item: &Item, commands: &[String]) -> Result<bool, CommandError> {
    if commands.is_empty() {
        return Ok(true);
    }
    let listed = render::commands(commands);
    cx.ui.status(&paint(PLAIN, format!("{} has commands that you did not write:\n{listed}", item.name())));
    cx.confirm("Let this machine run them?").await
}
