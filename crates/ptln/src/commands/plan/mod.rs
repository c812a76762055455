mod add;
mod approve;
mod import;
mod json;
mod list;
mod promote;

use crate::context::Context;
use crate::error::CommandResult;

/// Turn an idea into work items that are specific enough to build
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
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
    match args.action {
        Action::Ls { words } => list::ls(cx, planner, &words.join(" ")).await,
        Action::Show { id } => list::show(cx, planner, &id).await,
        Action::Rm { id } => list::rm(cx, planner, &id).await,
        Action::Add(args) => add::add(cx, planner, args).await,
        Action::Edit(args) => add::edit(cx, planner, args).await,
        Action::Import(args) => import::run(cx, planner, args).await,
        Action::Approve(args) => approve::run(cx, planner, args).await,
        Action::Promote(args) => promote::run(cx, planner, *args).await,
    }
}
