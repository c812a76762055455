//! What the commands that open sessions share: showing a view, and ending up in the host.

use std::io::IsTerminal;
use std::path::Path;

use ptln_mux::{Kind, Order};
use ptln_tui::{Leaving, Screen};
use ptln_vocabulary::{Engine, text};
use ptln_workspace::{Opened, Workspace};
use serde_json::{Value, json};

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::ui::{PLAIN, paint};

pub(crate) const COMING_BACK: &str = "`ptln --resume` brings the last workspace back";

/// Whether a person is there, and nobody expects JSON.
pub(crate) fn is_interactive(cx: &Context) -> bool {
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    !cx.ui.is_json() && !is_dumb && std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

pub(crate) fn screen(workspace: &Workspace) -> Result<Screen, CommandError> {
    // Damaged settings are reported by whatever needs them.
    Ok(Screen::open(workspace.home().settings().load().ok().and_then(|it| it.sessions.theme))?)
}

pub(crate) async fn browse(cx: &Context, workspace: &Workspace) -> CommandResult {
    let leaving = ptln_tui::browse(&mut screen(workspace)?, workspace).await?;
    match leaving {
        Leaving::Quit => Ok(Exit::Done),
        Leaving::ToHost(opened) => enter(cx, workspace, &opened).await,
    }
}

/// Brings the saved workspace back.
pub(crate) async fn restore(cx: &Context, workspace: &Workspace) -> CommandResult {
    let mut restored = workspace.restore().await?;
    if restored.opened.is_empty() && !restored.failures.is_empty() {
        let last = restored.failures.remove(0);
        restored.failures.iter().for_each(|failure| cx.ui.warn(failure.with_hint()));
        return Err(last.into());
    }
    if let Some(first) = restored.opened.first_mut() {
        first.notices.extend(restored.failures.iter().map(ptln_workspace::Error::with_hint));
    }
    let exit = enter(cx, workspace, &restored.opened).await?;
    Ok(if restored.failures.is_empty() { exit } else { Exit::Failed })
}

pub(crate) async fn quit(cx: &Context) -> CommandResult {
    let saved = cx.workspace()?.quit().await?;
    cx.ui.report(
        || json!({"saved": saved}),
        || match saved {
            0 => "No sessions are open\n".to_owned(),
            _ => format!(
                "Saved and stopped {}; `ptln --resume` brings them back\n",
                text::count(saved, "session")
            ),
        },
    );
    Ok(Exit::Done)
}

/// Attaches to the host or, with no terminal, reports what was `opened` in it.
pub(crate) async fn enter(cx: &Context, workspace: &Workspace, opened: &[Opened]) -> CommandResult {
    let notices: Vec<_> = opened.iter().flat_map(|it| &it.notices).collect();
    notices.iter().for_each(|notice| cx.ui.warn(notice));
    if !is_interactive(cx) {
        cx.ui.report_each(opened, to_json, |it| {
            let name = it.record.as_ref().map_or("a shell".to_owned(), ptln_workspace::Record::name);
            paint(PLAIN, format!("{} {name}\n", if it.is_new { "Opened" } else { "Switched to" }))
        });
        cx.ui.note("`ptln tmux` attaches a terminal");
        return Ok(Exit::Done);
    }
    // What was opened may have ended already.
    let Some(host) = workspace.host().await? else { return Ok(Exit::Done) };
    workspace.revive_watcher()?;
    if let Some(&notice) = notices.first() {
        host.order(Order::Announce(notice.clone())).await.ok();
    }
    if !host.is_around_us() {
        host.attach().await.inspect_err(|_| cx.ui.note(COMING_BACK))?;
        let left = host.panes().await.unwrap_or_default().iter().filter(|pane| !pane.is_dialog).count();
        if left > 0 {
            cx.ui.note(format!("{} still running; `ptln tmux` goes back", text::count(left, "session")));
        } else if workspace.saved_count().is_ok_and(|count| count > 0) {
            cx.ui.note(COMING_BACK);
        }
    }
    Ok(Exit::Done)
}

fn to_json(opened: &Opened) -> Value {
    let launch = opened.record.as_ref().map(|record| &record.launch);
    json!({
        "engine": launch.map(|it| it.engine),
        "id": launch.and_then(|it| it.id.as_ref()),
        "key": opened.record.as_ref().map(|record| &record.key),
        "cwd": launch.map(|it| it.dir.to_string_lossy()),
        "new": opened.is_new,
        "notices": opened.notices,
    })
}

/// The engine that the settings name, or else the first that is installed.
pub(crate) fn usual_engine(workspace: &Workspace, dir: &Path) -> Result<Engine, CommandError> {
    let none = || {
        CommandError::usage(
            "No engine is installed",
            "`ptln welcome` lists them, and `ptln new shell` opens a shell",
        )
    };
    workspace.engines(dir)?.first().copied().ok_or_else(none)
}

pub(crate) fn host_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Tmux => "tmux",
        Kind::Builtin => "classic",
    }
}
