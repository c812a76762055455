use std::path::PathBuf;

use ptln_sessions::{Catalog, Error, Filter, Mark, Session};
use ptln_vocabulary::text;
use serde_json::json;

use super::render::{self, SessionJson};
use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::ui;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Keep a session at the top of lists
    Pin(Target),
    /// Let a session take its place by age again
    Unpin(Target),
    /// Give a session a title of your own
    Rename {
        #[command(flatten)]
        target: Target,
        /// Leave it out to go back to the engine's
        title: Vec<String>,
    },
    /// Hide a session until --all. Nothing is deleted
    Archive(Target),
    /// List an archived session again
    Unarchive(Target),
    /// Say where a session's directory is now
    Move {
        #[command(flatten)]
        target: Target,
        /// The directory
        dir: PathBuf,
    },
    /// List the sessions whose directory is gone, other than pinned ones
    Prune {
        /// Archive them
        #[arg(long)]
        apply: bool,
    },
}

#[derive(clap::Args)]
pub(super) struct Target {
    /// The session's id, or the start of that
    id: String,
}

pub(super) fn run(cx: &Context, catalog: &mut Catalog, command: Command) -> CommandResult {
    let done = match command {
        Command::Pin(target) => mark(cx, catalog, &target, Mark::Pin(true)),
        Command::Unpin(target) => mark(cx, catalog, &target, Mark::Pin(false)),
        Command::Rename { target, title } => mark(cx, catalog, &target, Mark::Rename(Some(title.join(" ")))),
        Command::Archive(target) => mark(cx, catalog, &target, Mark::Archive(true)),
        Command::Unarchive(target) => mark(cx, catalog, &target, Mark::Archive(false)),
        Command::Move { target, dir } => mark(cx, catalog, &target, Mark::MoveTo(dir)),
        Command::Prune { apply } => prune(cx, catalog, apply),
    };
    done.map(|()| Exit::Done).map_err(CommandError::from)
}

fn mark(cx: &Context, catalog: &mut Catalog, target: &Target, mark: Mark) -> Result<(), Error> {
    let session = catalog.find(&target.id)?;
    catalog.mark(&session, mark)?;
    let session = catalog.find(&format!("{}:{}", session.engine, session.id))?;
    cx.ui.report(|| json!(SessionJson::of(&session)), || ui::table(&[render::row(&session, 0)]));
    Ok(())
}

fn prune(cx: &Context, catalog: &mut Catalog, apply: bool) -> Result<(), Error> {
    let mut listing = catalog.list(&Filter::default())?;
    let is_gone =
        |session: &Session| session.cwd.as_ref().is_some_and(|cwd| matches!(cwd.try_exists(), Ok(false)));
    listing.items.retain(|session| !session.pinned && is_gone(session));
    if apply && !listing.items.is_empty() {
        catalog.mark_all(&listing.items, &Mark::Archive(true))?;
        listing.items.iter_mut().for_each(|session| session.archived = true);
    }
    cx.ui.report(
        || listing.items.iter().map(|session| json!(SessionJson::of(session))).collect(),
        || ui::table(&listing.items.iter().map(|session| render::row(session, 0)).collect::<Vec<_>>()),
    );
    let count = text::count(listing.items.len(), "session");
    cx.ui.note(match apply {
        _ if listing.items.is_empty() => "Every session's directory is still there".to_owned(),
        true => format!("Archived {count}. `ptln llms unarchive ID` brings one back"),
        false => format!("--apply archives {count}. `ptln llms move ID DIR` says where a directory went"),
    });
    super::warn(cx, &listing.problems);
    Ok(())
}
