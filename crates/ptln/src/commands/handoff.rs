use ptln_vocabulary::Engine;
use ptln_workspace::Launch;
use serde_json::json;

use super::new::EngineFlags;
use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::hosting;
use crate::ui::{PLAIN, paint};

/// Continue a conversation on another engine, in the same directory
///
/// The new engine gets a compact account: what you asked for, which files changed, and how the conversation ended. No
/// model writes it, so this works when the first engine is at its limit.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The session's id, or the start of it
    session: String,
    /// The engine that takes over
    #[arg(long, value_name = "ENGINE", value_parser = crate::flags::one_of(Engine::ALL, Engine::word), ignore_case = true, required_unless_present = "print")]
    to: Option<Engine>,
    /// Print what the engine would be told, and start nothing
    #[arg(long, conflicts_with_all = ["model", "permissions", "arguments"])]
    print: bool,
    #[command(flatten)]
    engine: EngineFlags,
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let workspace = cx.workspace()?;
    let session = workspace.catalog()?.find(&args.session)?;
    let Some(engine) = args.to.filter(|_| !args.print) else {
        let prompt = ptln_workspace::handoff_prompt(&session).await?;
        cx.ui.report(
            || json!({"engine": session.engine, "id": session.id, "prompt": prompt}),
            || paint(PLAIN, &prompt) + "\n",
        );
        return Ok(Exit::Done);
    };
    let launch = args.engine.apply(Launch::new(engine, Launch::resuming(&session)?.dir));
    let opened = workspace.hand_off(&session, launch).await?;
    hosting::enter(cx, &workspace, &[opened]).await
}
