//! Bringing the saved workspace back.

use std::path::PathBuf;

use ptln_mux::{Order, Pane, PaneId, Place};

use crate::saved::{Content, SavedPane, count};
use crate::{Error, Launch, Opened, Opening, Workspace};

/// A disk may be mounted or an engine installed by the next time, but not every loss is passing.
const MAX_FAILURES: u32 = 3;
/// In the names of engines' flags that choose a conversation or start a turn.
const ONCE_ONLY: &[&str] =
    &["resume", "continue", "session", "conversation", "fork", "prompt", "worktree", "text"];

#[derive(Default)]
pub struct Restored {
    pub opened: Vec<Opened>,
    /// Why each of the others was not.
    pub failures: Vec<Error>,
}

impl Workspace {
    /// Opens the set that was last open, beside any sessions that have been opened since.
    pub async fn restore(&self) -> Result<Restored, Error> {
        self.require_person("open sessions").await?;
        let _saving = self.hold("saving")?;
        let has_host = self.host().await?.is_some();
        self.change_saved(|saved| saved.queue(has_host))?;
        let windows = self.saved()?.unopened;
        if windows.is_empty() && !has_host {
            return Err(Error::refused(
                "No workspace has been saved",
                "Open a session with `ptln` or `ptln new`",
            ));
        }
        let (mut restored, mut orders, mut focus) = (Restored::default(), Vec::new(), None);
        for window in windows {
            let mut row = Vec::<(PaneId, u16)>::new();
            for pane in window {
                let place = row.last().map_or(Place::Window, |&(left, _)| Place::Beside(left));
                let outcome = self.reopen(pane.content.clone(), place).await;
                self.tick_off(outcome.is_ok()).await?;
                match outcome {
                    Ok(opened) => {
                        row.extend(opened.is_new.then_some((opened.pane, pane.columns)));
                        focus = pane.has_keyboard.then_some(Order::Focus(opened.pane)).or(focus);
                        restored.opened.push(opened);
                    }
                    Err(error) => restored.failures.push(error),
                }
            }
            if row.len() > 1 {
                orders.extend(widths(&row, &self.panes().await?));
            }
        }
        if let Some(host) = self.host().await? {
            for order in orders.into_iter().chain(focus) {
                // A program may have ended already.
                host.order(order).await.ok();
            }
        }
        let left = count(&self.saved()?.earlier);
        if let Some(last) = restored.opened.last_mut().filter(|_| left > 1) {
            last.notices.push(format!("{left} more were open before these; `ptln --resume` again adds them"));
        }
        Ok(restored)
    }

    /// Records each pane as it is dealt with, so that an interrupted restore neither loses nor doubles any.
    async fn tick_off(&self, has_opened: bool) -> Result<(), Error> {
        self.save(&self.panes().await?)?;
        self.change_saved(|saved| {
            let done =
                saved.unopened.iter_mut().find(|window| !window.is_empty()).map(|window| window.remove(0));
            let again =
                done.map(|pane| SavedPane { failures: pane.failures + 1, has_keyboard: false, ..pane });
            saved.unopened.extend(
                again.filter(|pane| !has_opened && pane.failures < MAX_FAILURES).map(|pane| vec![pane]),
            );
            saved.unopened.retain(|window| !window.is_empty());
        })
    }

    async fn reopen(&self, content: Content, place: Place) -> Result<Opened, Error> {
        let gone = |dir: &PathBuf| {
            Error::refused(format!("{} is gone", dir.display()), "What was open there was left out")
        };
        let mut launch = match content {
            Content::Shell(dir) if dir.is_dir() => return self.open_shell(&dir, place).await,
            Content::Shell(dir) => return Err(gone(&dir)),
            Content::Session(launch) => launch,
        };
        match self.session_of(&launch) {
            Ok(Some(session)) if launch.has_history || session.has_title() => {
                launch.has_history = true;
                if !launch.dir.is_dir() {
                    launch.dir = Launch::resuming(&session)?.dir;
                }
            }
            Err(error) if launch.has_history => return Err(error),
            _ if !launch.dir.is_dir() => return Err(gone(&launch.dir)),
            _ => launch.id = None,
        }
        let notice = launch.drop_unrepeatable_arguments();
        let mut opened = self.open(Opening { place, ..launch.into() }).await?;
        opened.notices.extend(notice);
        Ok(opened)
    }
}

impl Launch {
    /// A bare word may be a flag's value or a prompt, which a second start would act on again.
    pub fn drop_unrepeatable_arguments(&mut self) -> Option<String> {
        let is_repeatable = |argument: &String| {
            let name =
                argument.split('=').next().and_then(|flag| flag.strip_prefix("--")).unwrap_or_default();
            !name.is_empty()
                && (name.contains("system") || !name.split('-').any(|word| ONCE_ONLY.contains(&word)))
        };
        (!self.arguments.iter().all(is_repeatable)).then(|| {
            self.arguments.clear();
            format!(
                "{} starts without its own arguments: only those like --name=value are passed again",
                self.engine
            )
        })
    }
}

/// Gives a row of panes the shares that they had, of the width that they have now.
fn widths(row: &[(PaneId, u16)], panes: &[Pane]) -> Vec<Order> {
    let then: u32 = row.iter().map(|&(_, columns)| u32::from(columns)).sum();
    let in_row = panes.iter().filter(|pane| row.iter().any(|&(id, _)| id == pane.id));
    let now: u32 = in_row.map(|pane| u32::from(pane.columns)).sum();
    let resize = |&(pane, columns): &(PaneId, u16)| Order::Resize {
        pane,
        columns: (u32::from(columns) * now / then.max(1)) as u16,
    };
    row[..row.len() - 1].iter().map(resize).collect()
}
