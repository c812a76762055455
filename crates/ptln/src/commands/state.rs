use chrono::Utc;
use ptln_line::RunFilter;
use ptln_vocabulary::{Activity, PauseReason, text};
use ptln_workspace::Live;
use serde_json::{Value, json};

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::{hosting, ui};

const TITLE_CHARS: usize = 70;
const RECENT_RUNS: u64 = 20;

pub(super) async fn run(cx: &Context) -> CommandResult {
    let workspace = cx.workspace()?;
    let live = workspace.survey(&mut workspace.catalog()?).await?;
    let mut state = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "host": workspace.host().await?.map(|host| hosting::host_name(host.kind())),
        "waiting": live.iter().filter(|live| live.activity == Activity::Waiting).count(),
        "sessions": live.iter().map(session).collect::<Vec<_>>(),
    });
    if let Some(limit) = rate_limit(cx).await? {
        state["rate_limit"] = limit;
    }
    cx.ui.write(&ui::escape_controls(&format!("{state}\n")));
    Ok(Exit::Done)
}

fn session(live: &Live) -> Value {
    json!({
        "id": live.id.as_deref().unwrap_or(live.handle()),
        "tool": live.engine,
        "dir": live.place(),
        "title": text::headline(&live.title, TITLE_CHARS),
        "status": live.activity,
        "reason": live.reason,
        "window": live.hosted.as_ref().map(|(pane, _)| pane.window),
    })
}

/// The newest run that a provider is holding up.
async fn rate_limit(cx: &Context) -> Result<Option<Value>, CommandError> {
    if !cx.home()?.database().exists() {
        return Ok(None);
    }
    let runs = cx.line().await?.runs(RunFilter { limit: Some(RECENT_RUNS), ..RunFilter::default() }).await?;
    Ok(runs.into_iter().find_map(|view| {
        let pause = view
            .run
            .pause
            .filter(|it| matches!(it.reason, PauseReason::RateLimit | PauseReason::Entitlement))?;
        let mut limit = json!({"note": pause.message, "run": view.run.id});
        match pause.until {
            Some(until) if until < Utc::now() => return None,
            Some(until) => limit["reset_at"] = json!(until),
            None => {}
        }
        Some(limit)
    }))
}
