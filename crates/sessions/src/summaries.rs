//! The cache behind lists.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use ptln_engines::Problem;
use ptln_engines::sessions::{Ledger, Summary, Transcript};
use ptln_vocabulary::{Engine, Usage};
use serde::{Deserialize, Serialize};

use crate::cache::EDITION;
use crate::records::Records;

/// Summarising a transcript again takes about as long as saving this many.
const SAVED_A_CHANGE: usize = 200;

/// What is known of one version of a transcript.
#[derive(Serialize, Deserialize)]
pub(crate) struct Known {
    version: u64,
    pub(crate) engine: Engine,
    pub(crate) path: PathBuf,
    pub(crate) summary: Option<Summary>,
    pub(crate) usage: Option<Usage>,
}

impl Known {
    pub(crate) fn count(&mut self, ledger: &Ledger) {
        self.usage = Some(ledger.total());
        if let Some(summary) = &mut self.summary {
            ledger.complete(summary);
        }
    }

    /// One with a path that is not UTF-8 cannot be stored, and is read again each time.
    pub(crate) fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).unwrap_or_default()
    }
}

pub(crate) struct Summaries {
    path: PathBuf,
    saved: Records,
    /// Not yet saved. An empty one is to be forgotten.
    changes: HashMap<u64, Vec<u8>>,
}

impl Summaries {
    pub(crate) fn new(dir: &Path) -> Self {
        Self {
            path: dir.join(format!("summaries-{EDITION}")),
            saved: Records::default(),
            changes: HashMap::new(),
        }
    }

    /// Takes up what other processes have saved.
    pub(crate) fn reload(&mut self) {
        self.saved = Records::open(&self.path);
    }

    /// What is known of it, read anew if it has changed. That is told by the flag, and is worth a [`Self::put`].
    pub(crate) fn of(&self, transcript: &Transcript) -> Result<(Known, bool), Problem> {
        let Transcript { key, version, engine, .. } = *transcript;
        let records = [self.saved.get(key), self.changes.get(&key).cloned()].into_iter().flatten();
        let known = records.filter_map(|record| postcard::from_bytes::<Known>(&record).ok());
        let earlier = match known.max_by_key(|known| (known.version == version, known.usage.is_some())) {
            Some(known) if known.version == version => return Ok((known, false)),
            earlier => earlier.and_then(|known| known.summary),
        };
        let mut summary = transcript.summary()?;
        // A name stays when the session grows past the record of it.
        if let Some((summary, earlier)) = summary.as_mut().zip(earlier)
            && summary.started == earlier.started
        {
            summary.name = summary.name.take().or(earlier.name);
            summary.title = summary.title.take().or(earlier.title);
        }
        Ok((Known { version, engine, path: transcript.path.to_path_buf(), summary, usage: None }, true))
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (u64, Known)> {
        self.records().filter_map(|(key, record)| Some((key, postcard::from_bytes(&record).ok()?)))
    }

    /// In order.
    pub(crate) fn saved_keys(&self) -> impl Iterator<Item = u64> {
        self.saved.keys()
    }

    pub(crate) fn saved(&self, key: u64) -> Option<Known> {
        postcard::from_bytes(&self.saved.get(key)?).ok()
    }

    pub(crate) fn put(&mut self, key: u64, record: Vec<u8>) {
        self.changes.insert(key, record);
    }

    pub(crate) fn forget(&mut self, key: u64) {
        self.put(key, Vec::new());
    }

    /// Failing to is no loss.
    pub(crate) fn save_if_worthwhile(&mut self) {
        if self.changes.len() * SAVED_A_CHANGE > self.saved.len() {
            self.save().ok();
        }
    }

    pub(crate) fn save(&mut self) -> io::Result<()> {
        if !self.changes.is_empty() {
            self.reload();
            Records::replace(&self.path, self.records())?;
            self.changes.clear();
            self.reload();
        }
        Ok(())
    }

    fn records(&self) -> impl Iterator<Item = (u64, Vec<u8>)> {
        let keys: BTreeSet<_> = self.saved.keys().chain(self.changes.keys().copied()).collect();
        let record = |key| Some((key, self.changes.get(&key).cloned().or_else(|| self.saved.get(key))?));
        keys.into_iter().filter_map(record).filter(|(_, record)| !record.is_empty())
    }
}
