mod index;
mod ls;
mod mark;
mod render;
mod roots;
mod search;
mod show;
mod usage;

use std::path::PathBuf;

use ptln_process::Launcher;
use ptln_sessions::{Catalog, Problem};

use crate::context::Context;
use crate::error::{CommandError, CommandResult};

/// Find, search and read the sessions of every AI coding CLI on this machine
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Say where sessions are looked for, and how many each place holds
    #[arg(long)]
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
    Usage(usage::Args),
    #[command(flatten)]
    Mark(mark::Command),
    Index(index::Args),
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let mut catalog = catalog(cx, &args.look_in)?;
    match args.command {
        Some(_) if args.roots => {
            Err(CommandError::usage("--roots takes no command", "Run `ptln llms --roots`"))
        }
        None if args.roots => roots::run(cx, &mut catalog),
        None => ls::run(cx, &mut catalog, ls::Args::default()),
        Some(Command::Ls(args)) => ls::run(cx, &mut catalog, args),
        Some(Command::Search(args)) => search::run(cx, &mut catalog, args),
        Some(Command::Show(args)) => show::run(cx, &mut catalog, args),
        Some(Command::Usage(args)) => usage::run(cx, &mut catalog, args),
        Some(Command::Mark(command)) => mark::run(cx, &mut catalog, command),
        Some(Command::Index(args)) => index::run(cx, &mut catalog, args),
    }
}

/// A remembered home that is not there, as on a disk that is not mounted, is only warned of.
pub(crate) fn catalog(cx: &Context, look_in: &[PathBuf]) -> Result<Catalog, CommandError> {
    let home = cx.home()?;
    let (remembered, missing): (Vec<_>, Vec<_>) = home
        .settings()
        .load()?
        .sessions
        .look_in
        .into_iter()
        .partition(|dir| dir.is_absolute() && dir.is_dir());
    for dir in missing {
        cx.ui.warn(format!(
            "`sessions.look-in` has {}, which is not the full path of a directory",
            dir.display()
        ));
    }
    Catalog::open(&home, &Launcher::direct(), &[&remembered, look_in].concat())
        .map_err(CommandError::of_sessions)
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
