use ptln_workspace::{KeepGoing, Live, Record, named};
use serde_json::{Value, json};

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::ui::{self, BOLD, DIM, PLAIN};

/// Send a session back to work each time that it ends a turn, up to a hard cap
///
/// It stops at the cap, or when the agent prints `<<keep-going-done>>`. An error always ends the turn.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the sessions that are kept going, and the turns that each has used
    Status,
    /// Keep an open session going, from the end of its next turn
    On {
        /// The most turns to add
        turns: u32,
        /// Its id, or a part of its name [default: the only one that is open]
        session: Option<String>,
        /// What it keeps going towards
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        goal: Option<String>,
    },
    /// Let a session stop at the end of its turn
    Off {
        /// Its id, or a part of its name [default: all]
        session: Option<String>,
    },
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let workspace = cx.workspace()?;
    let mut hosted = workspace.live().await?;
    hosted.retain(|live| live.hosted.is_some());
    let chosen = |name: Option<String>| match name {
        Some(name) => named(&hosted, &name).map(|live| live.record().into_iter().collect()),
        None => Ok(hosted.iter().filter_map(Live::record).collect::<Vec<_>>()),
    };
    match args.action.unwrap_or(Action::Status) {
        Action::Status => {}
        Action::On { turns, session, goal } => {
            let [record] = chosen(session)?[..] else {
                let message =
                    if hosted.is_empty() { "No session is open" } else { "Several sessions are open" };
                return Err(CommandError::usage(
                    message,
                    "Name one that `ptln state` lists, or use `ptln new --keep-going N`",
                ));
            };
            workspace
                .set_keep_going(record, Some(KeepGoing::new(record.launch.engine, turns, goal)?))
                .await?;
        }
        Action::Off { session } => {
            for record in chosen(session)? {
                workspace.set_keep_going(record, None).await?;
            }
        }
    }
    let live = workspace.live().await?;
    let kept: Vec<_> =
        live.iter().filter_map(Live::record).filter_map(|it| Some((it, it.keep_going.as_ref()?))).collect();
    let row = |&(record, kept): &(&Record, &KeepGoing)| {
        let goal = ptln_vocabulary::text::headline(kept.goal.as_deref().unwrap_or_default(), 60);
        vec![(BOLD, record.key.clone()), (PLAIN, record.name()), (PLAIN, kept.to_string()), (DIM, goal)]
    };
    let text = || match kept[..] {
        [] => "No session is kept going\n".to_owned(),
        _ => ui::table(&kept.iter().map(row).collect::<Vec<_>>()),
    };
    cx.ui.report(|| kept.iter().map(to_json).collect(), text);
    Ok(Exit::Done)
}

fn to_json(&(record, kept): &(&Record, &KeepGoing)) -> Value {
    json!({
        "key": record.key,
        "engine": record.launch.engine,
        "id": record.launch.id,
        "title": record.name(),
        "active": kept.is_active(),
        "done": kept.is_done,
        "used": kept.used,
        "limit": kept.limit,
        "goal": kept.goal,
    })
}
