use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ptln_sessions::{Catalog, Filter, Session};
use ptln_vocabulary::Engine;

use super::render::{self, SessionJson};
use crate::commands::report::moment;
use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::ui;

/// List sessions: pinned ones first, then the newest
#[derive(clap::Args, Default)]
pub(super) struct Args {
    /// Also automated, sub-agent and archived sessions
    #[arg(long, short)]
    all: bool,
    /// No more than this many
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    narrowing: Narrowing,
}

#[derive(clap::Args, Default)]
pub(super) struct Narrowing {
    /// Only this engine's
    #[arg(long, value_parser = any_engine(), ignore_case = true)]
    engine: Option<Engine>,
    /// Only those of the project that this directory is in, its worktrees included
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Only those of the project that you are in
    #[arg(long, conflicts_with = "project")]
    here: bool,
    /// Only since then: a time ago like `7d`, or a date like `2027-01-31`
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<DateTime<Utc>>,
}

impl Args {
    pub(super) fn filter(&self, cx: &Context) -> Result<Filter, CommandError> {
        Ok(Filter { all: self.all, limit: self.limit, ..self.narrowing.filter(cx)? })
    }
}

impl Narrowing {
    pub(super) fn filter(&self, cx: &Context) -> Result<Filter, CommandError> {
        let project = match &self.project {
            // A project that is gone can be named by its full path, but a slip of the hand must not pass for one.
            Some(dir) if dir.is_relative() && !dir.is_dir() => {
                let message = format!("{} is not a directory", dir.display());
                return Err(CommandError::usage(message, "Give --project the path of the project"));
            }
            _ if self.here => Some(cx.dir()?),
            project => project.clone(),
        };
        Ok(Filter { engine: self.engine, project, since: self.since, ..Filter::default() })
    }
}

fn any_engine() -> impl TypedValueParser<Value = Engine> {
    PossibleValuesParser::new(Engine::ALL.iter().map(|engine| engine.word())).try_map(|name| name.parse())
}

pub(super) fn run(cx: &Context, catalog: &mut Catalog, args: Args) -> CommandResult {
    let listing = catalog.list(&args.filter(cx)?).map_err(CommandError::of_sessions)?;
    if cx.ui.is_json() {
        cx.ui.report_each(&listing.items, SessionJson::of, |_| String::new());
    } else if listing.items.is_empty() {
        let hidden = if args.all { "" } else { " --all adds automated and archived ones." };
        cx.ui.note(format!("No sessions.{hidden} `ptln llms --roots` says where they are looked for"));
    } else {
        let rows = nested(&listing.items).into_iter().map(|(depth, session)| render::row(session, depth));
        cx.ui.write(&ui::table(&[render::heading()].into_iter().chain(rows).collect::<Vec<_>>()));
    }
    super::warn(cx, &listing.problems);
    catalog.index_in_background();
    Ok(Exit::Done)
}

/// Each sub-agent follows its parent, if that is listed.
fn nested(sessions: &[Session]) -> Vec<(usize, &Session)> {
    let ids: HashSet<_> = sessions.iter().map(|session| (session.engine, &session.id)).collect();
    let mut children = HashMap::<_, Vec<_>>::new();
    for session in sessions {
        let parent =
            session.parent.as_ref().map(|id| (session.engine, id)).filter(|parent| ids.contains(parent));
        children.entry(parent).or_default().push(session);
    }
    let mut rows = Vec::new();
    let mut stack: Vec<_> =
        children.remove(&None).into_iter().flatten().rev().map(|session| (0, session)).collect();
    while let Some((depth, session)) = stack.pop() {
        rows.push((depth, session));
        let own = children.remove(&Some((session.engine, &session.id))).into_iter().flatten();
        stack.extend(own.rev().map(|child| (depth + 1, child)));
    }
    // Those that are each other's parents.
    rows.extend(children.into_values().flatten().map(|session| (0, session)));
    rows
}
