use std::path::PathBuf;

use chrono::{DateTime, Utc};
use ptln_sessions::{Catalog, Filter, nested};
use ptln_vocabulary::{Activity, Engine};
use ptln_workspace::Workspace;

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
    #[arg(long, value_parser = crate::flags::one_of(Engine::ALL, Engine::word), ignore_case = true)]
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

pub(super) async fn run(
    cx: &Context,
    workspace: &Workspace,
    catalog: &mut Catalog,
    args: Args,
) -> CommandResult {
    let listing = catalog.list(&args.filter(cx)?)?;
    let live = workspace.live().await.inspect_err(|error| cx.ui.warn(error.with_hint())).unwrap_or_default();
    if cx.ui.is_json() {
        cx.ui.report_each(
            &listing.items,
            |it| SessionJson::of(it).doing(workspace.activity_of(it, &live)),
            |_| String::new(),
        );
    } else if listing.items.is_empty() && args.limit != Some(0) {
        let hidden = if args.all { "" } else { " --all adds automated and archived ones." };
        cx.ui.note(format!("No sessions.{hidden} `ptln llms --roots` says where they are looked for"));
    } else {
        let rows = nested(&listing.items, |session| session).into_iter().map(|(depth, session)| {
            let mut row = render::row(session, depth);
            if let Some(activity) = workspace.activity_of(session, &live) {
                row[1] =
                    (if activity == Activity::Waiting { ui::WARN } else { ui::GOOD }, activity.to_string());
            }
            row
        });
        cx.ui.write(&ui::table(&[render::heading()].into_iter().chain(rows).collect::<Vec<_>>()));
    }
    super::warn(cx, &listing.problems);
    catalog.index_in_background();
    Ok(Exit::Done)
}
