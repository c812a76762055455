use ptln_sessions::Catalog;
use ptln_workspace::{Launch, Workspace};

use crate::commands::new::EngineFlags;
use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::hosting;

/// Carry a session on, in the directory where it was held. One that is open is switched to
#[derive(clap::Args)]
pub(super) struct Args {
    /// Its id, or the start of that
    session: String,
    #[command(flatten)]
    engine: EngineFlags,
}

pub(super) async fn run(
    cx: &Context,
    workspace: &Workspace,
    catalog: &mut Catalog,
    args: Args,
) -> CommandResult {
    let launch = args.engine.apply(Launch::resuming(&catalog.find(&args.session)?)?);
    let mut opened = workspace.open(launch.clone().into()).await?;
    let differs = |open: &Launch| {
        (&open.model, open.permissions, &open.arguments)
            != (&launch.model, launch.permissions, &launch.arguments)
    };
    if !opened.is_new && opened.record.as_ref().is_some_and(|record| differs(&record.launch)) {
        opened
            .notices
            .push("It was open already, and keeps the model and permissions that it has".to_owned());
    }
    hosting::enter(cx, workspace, &[opened]).await
}

/// None is opened unless all can be found.
pub(super) async fn all(
    cx: &Context,
    workspace: &Workspace,
    catalog: &mut Catalog,
    ids: &[String],
) -> CommandResult {
    let launches = ids.iter().map(|id| Ok(Launch::resuming(&catalog.find(id)?)?));
    let mut opened = Vec::new();
    for launch in launches.collect::<Result<Vec<_>, CommandError>>()? {
        opened.push(workspace.open(launch.into()).await?);
    }
    hosting::enter(cx, workspace, &opened).await
}
