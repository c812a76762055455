use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ptln_line::SessionTree;
use ptln_mux::Place;
use ptln_vocabulary::{Engine, Permissions, text};
use ptln_workspace::{KeepGoing, Launch, Opening, Workspace};

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::flags::one_of;
use crate::hosting;

const SHELL: &str = "shell";

/// Start a session here, briefed from the project's memory
///
/// It runs in the host, where `ctrl-\` opens the menu, and goes on when you close the terminal.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// An engine, or `shell` [default: the `engine` setting, or else the first that is installed]
    #[arg(value_parser = programs(), ignore_case = true)]
    engine: Option<String>,
    /// Work in a git worktree of its own, on this branch, which is made if need be
    #[arg(long, value_name = "BRANCH")]
    worktree: Option<String>,
    /// Copy uncommitted work into the new worktree
    #[arg(long, requires = "worktree")]
    with_state: bool,
    #[command(flatten)]
    session: SessionFlags,
}

#[derive(clap::Args, Default, PartialEq)]
struct SessionFlags {
    /// The first message
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// What the status line calls it [default: its title]
    #[arg(long)]
    name: Option<String>,
    /// The thread to brief it from, and to record its facts in [default: the one that this repository resolves to]
    #[arg(long)]
    thread: Option<String>,
    /// Give it no brief and no memory tools
    #[arg(long, conflicts_with = "thread")]
    no_thread: bool,
    /// When it ends a turn, send it back to work, at most this many times
    #[arg(long, value_name = "N")]
    keep_going: Option<u32>,
    /// What it keeps going towards
    #[arg(long, value_name = "TEXT", requires = "keep_going", allow_hyphen_values = true)]
    goal: Option<String>,
    #[command(flatten)]
    engine: EngineFlags,
}

#[derive(clap::Args, Default, PartialEq)]
#[group(skip)]
pub(crate) struct EngineFlags {
    /// The model, in the engine's own spelling
    #[arg(long)]
    model: Option<String>,
    /// How much the engine asks before it acts [default: as its own settings say]
    #[arg(long, value_parser = one_of(Permissions::ALL, Permissions::word), ignore_case = true)]
    permissions: Option<Permissions>,
    /// Arguments for the engine itself
    #[arg(last = true)]
    arguments: Vec<String>,
}

impl EngineFlags {
    pub(crate) fn apply(self, launch: Launch) -> Launch {
        let Self { model, permissions, arguments } = self;
        Launch { model, permissions: permissions.unwrap_or(Permissions::Default), arguments, ..launch }
    }
}

fn programs() -> impl TypedValueParser<Value = String> {
    PossibleValuesParser::new(Engine::ALL.iter().map(|engine| engine.word()).chain([SHELL]))
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let (workspace, here) = (cx.workspace()?, cx.dir()?);
    workspace.require_person("open a session").await?;
    let place = async || match &args.worktree {
        Some(branch) => worktree(&workspace, &here, branch, args.with_state).await,
        None => Ok(here.clone()),
    };
    let engine = match args.engine.as_deref().map(str::parse::<Engine>) {
        None => hosting::usual_engine(&workspace, &here)?,
        Some(Ok(engine)) => engine,
        Some(Err(_)) if args.session != SessionFlags::default() => {
            return Err(CommandError::usage(
                "A shell takes none of an engine's flags",
                "Leave them out, or name an engine",
            ));
        }
        Some(Err(_)) => {
            let opened = workspace.open_shell(&place().await?, Place::Window).await?;
            return hosting::enter(cx, &workspace, &[opened]).await;
        }
    };
    let SessionFlags { prompt, name, thread, no_thread, keep_going, goal, engine: flags } = args.session;
    let keep_going = keep_going.map(|limit| KeepGoing::new(engine, limit, goal)).transpose()?;
    let name = name.map(|name| text::headline(&name, 120)).filter(|name| !name.is_empty());
    let launch =
        flags.apply(Launch { name, thread, has_memory: !no_thread, ..Launch::new(engine, here.clone()) });
    // Before a worktree is made for nothing.
    workspace.check(&launch).await?;
    let launch = Launch { dir: place().await?, ..launch };
    let opened = workspace.open(Opening { prompt, keep_going, ..launch.into() }).await?;
    hosting::enter(cx, &workspace, &[opened]).await
}

pub(super) async fn worktree(
    workspace: &Workspace,
    from: &Path,
    branch: &str,
    with_state: bool,
) -> Result<PathBuf, CommandError> {
    Ok(SessionTree::open(workspace.home(), from, branch, with_state).await?.path)
}
