//! What the host, the watcher and engines' hooks call back. It is no part of the interface.

mod request;

use std::ffi::OsString;
use std::io::Read;
use std::path::PathBuf;

use ptln_config::Home;
use ptln_mux::{PaneId, Request};
use ptln_workspace::Workspace;

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;

/// An event can carry a tool's whole output.
const MAX_HOOK_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A pane's or a hook's environment may be anyone's.
    home: PathBuf,
    #[command(subcommand)]
    callback: Callback,
}

#[derive(clap::Subcommand)]
enum Callback {
    Hook {
        key: String,
    },
    Watch,
    Request {
        request: Request,
        pane: u32,
    },
    #[command(external_subcommand)]
    Mux(Vec<OsString>),
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let workspace = || Ok::<_, CommandError>(Workspace::new(Home::at(&args.home)?)?);
    match args.callback {
        // To an engine, a hook that fails may mean "go on" or "deny", so this one never does.
        Callback::Hook { key } => match workspace().and_then(|workspace| hook(&workspace, &key)) {
            Ok(reply) => drop(cx.ui.write(&reply)),
            Err(error) => drop(error.print(&cx.ui)),
        },
        Callback::Watch => {
            ptln_process::leave_terminal()?;
            workspace()?.watch().await?;
        }
        Callback::Request { request, pane } => {
            return request::run(cx, &workspace()?, request, PaneId(pane)).await;
        }
        Callback::Mux(words) => ptln_mux::run_callback(workspace()?.site().clone(), &words).await?,
    }
    Ok(Exit::Done)
}

fn hook(workspace: &Workspace, key: &str) -> Result<String, CommandError> {
    let mut input = Vec::new();
    std::io::stdin().take(MAX_HOOK_BYTES).read_to_end(&mut input)?;
    Ok(workspace.hook(key, &input)?)
}
