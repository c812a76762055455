use ptln_sessions::Catalog;
use ptln_vocabulary::text;
use serde_json::json;

use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;

/// Bring the search index up to date now. It otherwise happens by itself, in the background
#[derive(clap::Args)]
pub(super) struct Args {
    /// As started by another command: detached, and at the lowest priority
    #[arg(long, hide = true)]
    background: bool,
}

pub(super) fn run(cx: &Context, catalog: &mut Catalog, args: Args) -> CommandResult {
    let indexed = if args.background {
        ptln_process::leave_terminal()?;
        catalog.index_unobtrusively()
    } else {
        catalog.index()
    };
    let indexed = indexed?;
    cx.ui.report(
        || json!({"indexed": indexed.transcripts}),
        || format!("Indexed {}\n", text::count(indexed.transcripts, "new or changed transcript")),
    );
    super::warn(cx, &indexed.problems);
    Ok(Exit::Done)
}
