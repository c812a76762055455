//! Planning in an engine's own terminal UI, for the engines that take no turns for us.

use std::path::Path;

use ptln_engines::interactive;
use ptln_memory::SERVER_NAME;
use ptln_plan::interview::{self, Pace};
use ptln_process::Launcher;
use ptln_vocabulary::{Draft, Permissions, RunOptions, short_id};
use ptln_workspace::{Launch, Opening};

use super::Args;
use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::hosting;

/// Refuses what could not work, and starts nothing.
pub(super) async fn prepare(
    cx: &Context,
    draft: &Draft,
    dir: &Path,
    options: RunOptions,
    args: &Args,
) -> Result<Launch, CommandError> {
    let (engine, has_answer) = (options.engine(), args.resume.is_some() && args.words.is_some());
    if has_answer || args.timeout.is_some() || args.max_tokens.is_some() || args.max_cost.is_some() {
        let message =
            format!("{engine} plans in a session of its own, which takes no limit or answer from here");
        return Err(CommandError::usage(message, "Leave them out, or name another --engine"));
    }
    let workspace = cx.workspace()?;
    let can_be_held = interactive::permissions(engine).contains(&Permissions::Plan);
    let launch = Launch {
        name: Some(format!("plan {}", short_id(&draft.id))),
        permissions: if can_be_held { Permissions::Plan } else { Permissions::Default },
        model: options.model,
        thread: draft.thread.clone(),
        ..Launch::new(engine, dir.to_owned())
    };
    workspace.check(&launch).await?;
    if !interactive::equipment(&Launcher::direct(), engine, &launch.dir)
        .servers
        .iter()
        .any(|it| it == SERVER_NAME)
    {
        return Err(CommandError::usage(
            format!("{engine} takes MCP servers only from your own settings, which lack the planning tools"),
            format!("Run `ptln thread connect {engine}` once"),
        ));
    }
    Ok(launch)
}

pub(super) async fn open(cx: &Context, draft: &Draft, launch: Launch, args: &Args) -> CommandResult {
    let (workspace, engine, can_be_held) =
        (cx.workspace()?, launch.engine, launch.permissions == Permissions::Plan);
    let prompt = Some(interview::opening(draft, if args.quick { Pace::Quick } else { Pace::Usual }));
    let mut opened = workspace.open(Opening { prompt, ..launch.into() }).await?;
    if !can_be_held {
        opened
            .notices
            .insert(0, format!("{engine} has no read-only mode; it is only told to change no file"));
    }
    hosting::enter(cx, &workspace, &[opened]).await
}
