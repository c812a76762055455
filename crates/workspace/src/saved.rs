//! The set of sessions that was last open, and bringing it back.

use std::path::PathBuf;

use ptln_mux::{Order, Pane, PaneId, Place};
use serde::{Deserialize, Serialize};

use crate::record::{read, write};
use crate::{Error, Launch, Opened, Opening, Workspace};

const VERSION: u32 = 1;

#[derive(PartialEq, Serialize, Deserialize)]
struct Saved {
    version: u32,
    windows: Vec<Vec<SavedPane>>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct SavedPane {
    #[serde(flatten)]
    content: Content,
    columns: u16,
    has_keyboard: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Content {
    Shell(PathBuf),
    Session(Launch),
}

#[derive(Default)]
pub struct Restored {
    pub opened: Vec<Opened>,
    /// Why each of the others was not.
    pub failures: Vec<Error>,
}

impl Workspace {
    fn saved_file(&self) -> PathBuf {
        self.home.root().join("llms-workspace.json")
    }

    fn saved(&self) -> Result<Option<Saved>, Error> {
        match read::<Saved>(&self.saved_file())? {
            Some(saved) if saved.version > VERSION => Err(Error::refused(
                format!("{} was saved by a newer ptln", self.saved_file().display()),
                "Upgrade ptln, or move that file aside",
            )),
            saved => Ok(saved),
        }
    }

    /// How many panes [`Workspace::restore`] would open.
    pub fn saved_count(&self) -> Result<usize, Error> {
        Ok(self.saved()?.map_or(0, |saved| saved.windows.iter().map(Vec::len).sum()))
    }

    /// An empty set never replaces the one that is saved. The caller holds the lock on saving.
    pub(crate) fn save(&self, panes: &[Pane]) -> Result<usize, Error> {
        let mut windows = Vec::new();
        for window in panes.chunk_by(|a, b| a.window == b.window) {
            let mut saved = Vec::new();
            for pane in window.iter().filter(|pane| !pane.is_dialog) {
                let record = pane.tag.as_ref().map(|key| self.record(key)).transpose()?.flatten();
                let content =
                    record.map_or(Content::Shell(pane.dir.clone()), |it| Content::Session(it.launch));
                saved.push(SavedPane { content, columns: pane.columns, has_keyboard: pane.has_keyboard });
            }
            windows.extend((!saved.is_empty()).then_some(saved));
        }
        let (count, saved) = (windows.iter().map(Vec::len).sum(), Saved { version: VERSION, windows });
        if count > 0 && self.saved()?.as_ref() != Some(&saved) {
            write(&self.saved_file(), &saved)?;
        }
        Ok(count)
    }

    /// Saves the workspace and stops the host. It gives the number of panes that were saved.
    pub async fn quit(&self) -> Result<usize, Error> {
        let Some(host) = self.host().await? else { return Ok(0) };
        self.require_person("stop every session").await?;
        // The watcher would save the set again as it dwindles.
        let lock = self.lock_file("saving")?;
        lock.lock()?;
        let panes = host.panes().await?;
        let mut catalog = self.catalog()?;
        for key in panes.iter().filter_map(|pane| pane.tag.as_ref()) {
            self.identify(key, &mut catalog)?;
        }
        let count = self.save(&panes)?;
        host.order(Order::Quit).await?;
        Ok(count)
    }

    /// Opens the saved set, unless the host is running: what it has open is then the saved set.
    pub async fn restore(&self) -> Result<Restored, Error> {
        let lock = self.lock_file("saving")?;
        lock.lock()?;
        if self.host().await?.is_some() {
            return Ok(Restored::default());
        }
        let nothing =
            || Error::refused("No workspace has been saved", "Open a session with `ptln` or `ptln new`");
        let saved = self.saved()?.ok_or_else(nothing)?;
        let mut restored = Restored::default();
        let (mut orders, mut focus) = (Vec::new(), None);
        for window in saved.windows {
            let mut row = Vec::<(PaneId, u16)>::new();
            for SavedPane { content, columns, has_keyboard } in window {
                let place = row.last().map_or(Place::Window, |&(left, _)| Place::Beside(left));
                match self.reopen(content, place).await {
                    Ok(opened) => {
                        row.push((opened.pane, columns));
                        focus = has_keyboard.then_some(Order::Focus(opened.pane)).or(focus);
                        restored.opened.push(opened);
                    }
                    Err(error) => restored.failures.push(error),
                }
            }
            orders.extend((row.len() > 1).then_some(row));
        }
        if let Some(host) = self.host().await? {
            let panes = host.panes().await?;
            for order in orders.iter().flat_map(|row| widths(row, &panes)).chain(focus) {
                // A program may have ended already.
                host.order(order).await.ok();
            }
        }
        Ok(restored)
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
        match self.session_of(&launch).transpose() {
            Some(Ok(session)) if !launch.dir.is_dir() => {
                (launch.dir, launch.has_history) = (Launch::resuming(&session)?.dir, true)
            }
            Some(Ok(_)) => launch.has_history = true,
            Some(Err(error)) if launch.has_history => return Err(error),
            _ if !launch.dir.is_dir() => return Err(gone(&launch.dir)),
            _ => launch.id = None,
        }
        self.open(Opening { place, ..launch.into() }).await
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
