mod index;
mod ls;
mod mark;
mod render;
mod resume;
mod roots;
mod search;
mod show;
mod usage;

use std::path::PathBuf;

use ptln_sessions::Problem;

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::hosting;

/// Find, search and resume the sessions of every AI coding CLI on this machine
///
/// On a terminal it opens the browser, as `ptln` alone does.
#[derive(clap::Args, Default)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Open these sessions, each by its id or the start of that
    #[arg(value_name = "SESSION")]
    sessions: Vec<String>,
    /// Bring back the last workspace, each conversation where it was
    #[arg(long, conflicts_with = "sessions")]
    resume: bool,
    /// Say where sessions are looked for, and how many each place holds
    #[arg(long, conflicts_with_all = ["sessions", "resume"])]
    roots: bool,
    /// Also look in this home, such as a second login's. The setting `sessions.look-in` remembers a list
    #[arg(long, value_name = "DIR", global = true)]
    look_in: Vec<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    Ls(ls::Args),
    Search(search::Args),
    Show(show::Args),
    Resume(resume::Args),
    Usage(usage::Args),
    #[command(flatten)]
    Mark(mark::Command),
    Index(index::Args),
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let workspace = cx.workspace()?.looking_in(args.look_in);
    let mut catalog = workspace.catalog()?;
    for dir in workspace.home().settings().load()?.sessions.look_in {
        if !dir.is_absolute() || !dir.is_dir() {
            cx.ui.warn(format!(
                "`sessions.look-in` has {}, which is not the full path of a directory",
                dir.display()
            ));
        }
    }
    match args.command {
        Some(_) if args.roots || args.resume || !args.sessions.is_empty() => {
            Err(CommandError::usage("--roots, --resume and ids take no command", "Run one or the other"))
        }
        None if args.roots => roots::run(cx, &mut catalog),
        None if args.resume => hosting::restore(cx, &workspace).await,
        None if !args.sessions.is_empty() => resume::all(cx, &workspace, &mut catalog, &args.sessions).await,
        None if hosting::is_interactive(cx) => hosting::browse(cx, &workspace).await,
        None => ls::run(cx, &workspace, &mut catalog, ls::Args::default()).await,
        Some(Command::Ls(args)) => ls::run(cx, &workspace, &mut catalog, args).await,
        Some(Command::Resume(args)) => resume::run(cx, &workspace, &mut catalog, args).await,
        Some(Command::Search(args)) => search::run(cx, &mut catalog, args),
        Some(Command::Show(args)) => show::run(cx, &mut catalog, args),
        Some(Command::Usage(args)) => usage::run(cx, &mut catalog, args),
        Some(Command::Mark(command)) => mark::run(cx, &mut catalog, command),
        Some(Command::Index(args)) => index::run(cx, &mut catalog, args),
    }
}

fn warn(cx: &Context, problems: &[Problem]) {
    const MAX_SHOWN: usize = 5;
    problems
        .iter()
        .take(MAX_SHOWN)
        .for_each(|problem| cx.ui.warn(format!("{}. {}", problem.message, problem.fix)));
    if problems.len() > MAX_SHOWN {
        cx.ui.warn(format!("{} more cannot be read", problems.len() - MAX_SHOWN));
    }
}
