use ptln_workspace::Launch;
use serde_json::json;

use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::hosting;

/// Go to the open sessions, or start one with your usual engine
///
/// Sessions run in a private tmux, or in the built-in multiplexer if there is no tmux 3.3 or
/// PARTYLINE_MUX is `classic`. This command serves both.
#[derive(clap::Args)]
#[group(multiple = false)]
pub(crate) struct Args {
    /// Bring back the last workspace, each conversation where it was
    #[arg(long)]
    resume: bool,
    /// Save the workspace, and stop every session and the host
    #[arg(long)]
    quit: bool,
    /// Print the configuration that the private tmux gets
    #[arg(long)]
    print_conf: bool,
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let workspace = cx.workspace()?;
    if args.print_conf {
        let conf = ptln_mux::tmux_conf(workspace.site());
        cx.ui.report(|| json!({"conf": conf}), || conf.clone());
        Ok(Exit::Done)
    } else if args.quit {
        hosting::quit(cx).await
    } else if args.resume {
        hosting::restore(cx, &workspace).await
    } else if workspace.host().await?.is_some() {
        hosting::enter(cx, &workspace, &[]).await
    } else {
        let (dir, has_saved) = (cx.dir()?, workspace.saved_count().is_ok_and(|count| count > 0));
        let mut opened =
            workspace.open(Launch::new(hosting::usual_engine(&workspace, &dir)?, dir).into()).await?;
        opened.notices.extend(has_saved.then(|| hosting::COMING_BACK.to_owned()));
        hosting::enter(cx, &workspace, &[opened]).await
    }
}
