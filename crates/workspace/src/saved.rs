//! The file that holds the set of sessions which was last open. Whoever changes it holds the lock on saving.

use std::path::PathBuf;

use ptln_mux::{Order, Pane};
use serde::{Deserialize, Serialize};

use crate::record::{read, write};
use crate::{Error, Launch, Workspace};

const VERSION: u32 = 1;

pub(crate) type Windows = Vec<Vec<SavedPane>>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Saved {
    version: u32,
    /// Those of the running host, or else of the last.
    pub(crate) windows: Windows,
    /// Those of a host before that one, until they are brought back.
    #[serde(default)]
    pub(crate) earlier: Windows,
    /// What a restore has yet to open, or could not for a reason that may pass.
    #[serde(default)]
    pub(crate) unopened: Windows,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedPane {
    #[serde(flatten)]
    pub(crate) content: Content,
    pub(crate) columns: u16,
    pub(crate) has_keyboard: bool,
    /// How often it has failed to open.
    #[serde(default)]
    pub(crate) failures: u32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Content {
    Shell(PathBuf),
    Session(Launch),
}

impl Saved {
    /// Makes `unopened` all that a restore is to open now.
    pub(crate) fn queue(&mut self, has_host: bool) {
        let was_interrupted = self.unopened.iter().flatten().any(|pane| pane.failures == 0);
        let set = match has_host {
            false if !self.windows.is_empty() => std::mem::take(&mut self.windows),
            _ if was_interrupted => Vec::new(),
            _ => std::mem::take(&mut self.earlier),
        };
        self.unopened.splice(0..0, set);
    }
}

pub(crate) fn count(windows: &Windows) -> usize {
    windows.iter().map(Vec::len).sum()
}

impl Workspace {
    fn saved_file(&self) -> PathBuf {
        self.home.root().join("llms-workspace.json")
    }

    pub(crate) fn saved(&self) -> Result<Saved, Error> {
        match read::<Saved>(&self.saved_file())? {
            Some(saved) if saved.version > VERSION => Err(Error::refused(
                format!("{} was saved by a newer ptln", self.saved_file().display()),
                "Upgrade ptln, or move that file aside",
            )),
            Some(saved) => Ok(saved),
            None => {
                Ok(Saved { version: VERSION, windows: Vec::new(), earlier: Vec::new(), unopened: Vec::new() })
            }
        }
    }

    pub(crate) fn change_saved(&self, change: impl FnOnce(&mut Saved)) -> Result<(), Error> {
        let before = self.saved()?;
        let mut saved = before.clone();
        change(&mut saved);
        if saved == before { Ok(()) } else { write(&self.saved_file(), &saved) }
    }

    /// How many panes [`Workspace::restore`] would open if no host were running.
    pub fn saved_count(&self) -> Result<usize, Error> {
        let mut saved = self.saved()?;
        saved.queue(false);
        Ok(count(&saved.unopened))
    }

    /// Keeps the last host's set from being saved over by one that is about to start.
    pub(crate) fn set_saved_aside(&self) -> Result<(), Error> {
        self.change_saved(|saved| {
            // A lone pane is a quick visit or the last to be closed, and does not push out a day's work.
            let last = std::mem::take(&mut saved.windows);
            if count(&last) >= count(&saved.earlier).clamp(1, 2) {
                saved.earlier = last;
            }
        })
    }

    /// An empty set never replaces the one that is saved.
    pub(crate) fn save(&self, panes: &[Pane]) -> Result<(), Error> {
        let describe = |pane: &Pane| {
            // With its record damaged, all that is known of a session is where it was.
            let record = pane.tag.as_ref().and_then(|key| self.record(key).ok()?);
            let content = record.map_or(Content::Shell(pane.dir.clone()), |it| Content::Session(it.launch));
            SavedPane { content, columns: pane.columns, has_keyboard: pane.has_keyboard, failures: 0 }
        };
        let panes: Vec<_> = panes.iter().filter(|pane| !pane.is_dialog).collect();
        let windows = panes
            .chunk_by(|a, b| a.window == b.window)
            .map(|row| row.iter().copied().map(describe).collect());
        if panes.is_empty() { Ok(()) } else { self.change_saved(|saved| saved.windows = windows.collect()) }
    }

    /// Saves the workspace and stops the host. It gives the number of panes that were saved.
    pub async fn quit(&self) -> Result<usize, Error> {
        let Some(host) = self.host().await? else { return Ok(0) };
        self.require_person("stop every session").await?;
        // The watcher would save the set again as it dwindles.
        let _saving = self.hold("saving")?;
        let panes = host.panes().await?;
        for key in panes.iter().filter_map(|pane| pane.tag.as_ref()) {
            self.identify(key).ok();
        }
        if let Err(Error::Damaged { path, .. }) = self.saved() {
            let stamp = chrono::Utc::now().format("%Y%m%dT%H%M%S");
            fs_err::rename(&path, path.with_extension(format!("damaged-{stamp}.json")))?;
        }
        self.save(&panes)?;
        host.order(Order::Quit).await?;
        Ok(panes.iter().filter(|pane| !pane.is_dialog).count())
    }
}
