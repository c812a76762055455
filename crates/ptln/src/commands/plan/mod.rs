mod add;
mod approve;
mod import;
mod interview;
mod json;
mod list;
mod promote;

use crate::context::Context;
use crate::error::{CommandError, CommandResult};

/// Turn an idea into work items that are specific enough to build
///
/// With no command, an agent reads the repository and interviews you, one decision at a time. Nothing starts.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    interview: interview::Args,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List this repository's drafts and work items
    #[command(alias = "list")]
    Ls {
        /// Only the items that have all of these words
        words: Vec<String>,
    },
    /// Print a draft or a work item, with its parts and its decision log
    Show {
        /// Its id, or the start of that
        id: String,
        /// Print the interview in which it was planned instead
        #[arg(long)]
        conversation: bool,
    },
    /// Remove a draft, or a work item with its parts
    Rm {
        /// Its id, or the start of that
        id: String,
    },
    Add(add::AddArgs),
    Edit(add::EditArgs),
    Import(import::Args),
    Approve(approve::Args),
    Promote(Box<promote::Args>),
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let planner = &cx.planner().await?;
    let Some(action) = args.action else { return interview::run(cx, planner, args.interview).await };
    if args.interview != interview::Args::default() {
        return Err(CommandError::usage("An interview takes no command", "Put a command's flags after it"));
    }
    match action {
        Action::Ls { words } => list::ls(cx, planner, &words.join(" ")).await,
        Action::Show { id, conversation: true } => interview::conversation(cx, planner, &id).await,
        Action::Show { id, .. } => list::show(cx, planner, &id).await,
        Action::Rm { id } => list::rm(cx, planner, &id).await,
        Action::Add(args) => add::add(cx, planner, args).await,
        Action::Edit(args) => add::edit(cx, planner, args).await,
        Action::Import(args) => import::run(cx, planner, args).await,
        Action::Approve(args) => approve::run(cx, planner, args).await,
        Action::Promote(args) => promote::run(cx, planner, *args).await,
    }
}
