//! The board's moves, for scripts. None of them asks first.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ptln_board::{Board, CardId, Column, Comment, Move};
use serde_json::json;

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::ui::{PLAIN, paint};

/// The shortest start of a commit's id that git itself takes.
const SHORTEST_COMMIT: usize = 4;

#[derive(clap::Args)]
struct CardArgs {
    /// The start of a draft's or an item's id, or `RUN/N`
    card: String,
    /// Wait until no run of this repository is moving, and exit with 4 if the card is then blocked
    #[arg(long)]
    wait: bool,
}

/// Take a card's commit, and land it or ready its pull request as the merge policy says
#[derive(clap::Args)]
pub(super) struct AcceptArgs {
    #[command(flatten)]
    card: CardArgs,
    /// Refuse unless this is still the card's commit
    #[arg(long, value_name = "SHA")]
    commit: Option<String>,
}

/// Say something to a card's builder. A task that has ended goes back to it
#[derive(clap::Args)]
pub(super) struct CommentArgs {
    #[command(flatten)]
    card: CardArgs,
    /// What to tell the builder
    text: String,
    /// The line of the card's commit that it is about
    #[arg(long, value_name = "PATH:LINE", value_parser = place)]
    on: Option<(String, u64)>,
}

/// Make one of a card's moves, which `ptln board show` lists
#[derive(clap::Args)]
pub(super) struct MoveArgs {
    #[command(flatten)]
    card: CardArgs,
    /// The move, which `ptln board show` lists for each card
    #[arg(value_name = "MOVE", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(Move::ALL.iter().map(|it| it.word())).try_map(|it| it.parse::<Move>()))]
    chosen: Move,
}

pub(super) async fn accept(cx: &Context, board: &Board, args: AcceptArgs) -> CommandResult {
    cx.require_person("accept a task").await?;
    let mut card = board.find(&args.card.card).await?;
    if let Some(shown) = args.commit.map(|commit| commit.trim().to_lowercase()) {
        if shown.len() < SHORTEST_COMMIT || !shown.chars().all(|c| c.is_ascii_hexdigit()) {
            return Err(CommandError::usage("--commit takes a commit's id", "Give at least 4 of its digits"));
        }
        card.commit = card.commit.filter(|commit| commit.starts_with(&shown)).or(Some(shown));
    }
    let said = board.make(&card, Move::Accept, cx.live()?.observer()).await?;
    report(cx, board, Some(card.id), &said, &args.card).await
}

pub(super) async fn comment(cx: &Context, board: &Board, args: CommentArgs) -> CommandResult {
    let card = board.find(&args.card.card).await?;
    let line = match args.on {
        Some((path, number)) => Some(board.line_of(&card, &path, number).await?),
        None => None,
    };
    let said = board.comment(&card, vec![Comment { text: args.text, line }]).await?;
    report(cx, board, Some(card.id), &said, &args.card).await
}

pub(super) async fn make(cx: &Context, board: &Board, args: MoveArgs) -> CommandResult {
    let card = board.find(&args.card.card).await?;
    let said = board.make(&card, args.chosen, cx.live()?.observer()).await?;
    // What goes back to the backlog lives on as its item, or as a draft that has just been named.
    let subject = match args.chosen {
        Move::ToBacklog => card.item.map(CardId::Item),
        _ => Some(card.id),
    };
    report(cx, board, subject, &said, &args.card).await
}

async fn report(
    cx: &Context,
    board: &Board,
    id: Option<CardId>,
    said: &str,
    args: &CardArgs,
) -> CommandResult {
    if args.wait {
        let stop = cx.live()?.observer().stop.clone();
        stop.run_until_cancelled(board.wait()).await.transpose()?;
    }
    let now = match id {
        Some(id) => match board.card(&id).await {
            Err(error) if error.is_usage() => None,
            now => Some(now?),
        },
        None => None,
    };
    let text = || {
        let standing = now.as_ref().filter(|_| args.wait).map(|card| {
            let note = card.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
            format!("Card {} is now {}{note}\n", card.id, card.state)
        });
        paint(PLAIN, format!("{said}.\n{}", standing.unwrap_or_default()))
    };
    cx.ui.report(|| json!({"message": said, "card": now}), text);
    let is_blocked = args.wait && now.is_some_and(|card| card.column == Column::Blocked);
    Ok(if is_blocked { Exit::Held } else { Exit::Done })
}

fn place(text: &str) -> Result<(String, u64), &'static str> {
    let place = text.rsplit_once(':').and_then(|(path, line)| Some((path.to_owned(), line.parse().ok()?)));
    place.ok_or("write it like src/main.rs:12")
}
