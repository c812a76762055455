mod moves;
pub(super) mod screen;

use ptln_board::{Board, Limits, render};
use serde_json::json;

use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;

/// Of each column, when the board is printed.
const CARDS_PRINTED: u64 = 50;

/// See this repository's work in five columns, and act on it
///
/// The columns are backlog, building, blocked, review and accepted. Piped, it prints the board once.
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print every card, and not only the first 50 of each column
    #[arg(long)]
    all: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a card with its criteria, checks, comments and moves
    Show {
        /// The start of a draft's or an item's id, or `RUN/N`
        card: String,
        /// Print the patch of its commit instead
        #[arg(long)]
        diff: bool,
        /// Print the end of its log instead
        #[arg(long, conflicts_with = "diff")]
        log: bool,
    },
    Accept(moves::AcceptArgs),
    Comment(moves::CommentArgs),
    Move(moves::MoveArgs),
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let board = &Board::new(cx.planner().await?);
    match args.action {
        None if crate::hosting::is_interactive(cx) && !args.all => {
            screen::show(cx, &cx.workspace()?, board).await
        }
        None => print(cx, board, args.all).await,
        Some(Action::Show { card, diff, log }) => show(cx, board, &card, (diff, log)).await,
        Some(Action::Accept(args)) => moves::accept(cx, board, args).await,
        Some(Action::Comment(args)) => moves::comment(cx, board, args).await,
        Some(Action::Move(args)) => moves::make(cx, board, args).await,
    }
}

async fn print(cx: &Context, board: &Board, all: bool) -> CommandResult {
    let snapshot = board.snapshot(if all { Limits::NONE } else { Limits::each(CARDS_PRINTED) }).await?;
    cx.ui.report(|| json!(snapshot), || render::board(&snapshot));
    Ok(Exit::Done)
}

async fn show(cx: &Context, board: &Board, name: &str, (diff, log): (bool, bool)) -> CommandResult {
    const LOG_BYTES: u64 = 64 << 10;
    let card = board.find(name).await?;
    if diff || log {
        let text = if diff { board.diff(&card).await? } else { board.log(&card.id, LOG_BYTES).read()? };
        cx.ui.report(|| json!({"card": card, "text": text}), || ptln_vocabulary::text::printable(&text));
    } else {
        let detail = board.detail(&card.id).await?;
        cx.ui.report(|| json!(detail), || render::detail(&detail));
    }
    Ok(Exit::Done)
}
