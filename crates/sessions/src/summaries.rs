//! The cache behind lists: one file that is replaced whole, so that nobody ever waits for it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use ptln_engines::Problem;
use ptln_engines::sessions::{Ledger, Summary, Transcript};
use ptln_vocabulary::{Engine, Usage};
use serde::{Deserialize, Serialize};

use crate::cache::{self, EDITION};

/// Summarising a transcript again takes about as long as writing this much of the file.
const BYTES_A_CHANGE: usize = 64 << 10;

/// What is known of one version of a transcript.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Known<'a> {
    version: u64,
    pub(crate) engine: Engine,
    #[serde(borrow)]
    pub(crate) path: Cow<'a, str>,
    pub(crate) summary: Option<Summary>,
    pub(crate) usage: Option<Usage>,
}

impl Known<'_> {
    pub(crate) fn count(&mut self, ledger: &Ledger) {
        self.usage = Some(ledger.total());
        if let Some(summary) = &mut self.summary {
            summary.name = ledger.name.clone().or(summary.name.take());
        }
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        // A directory that is not UTF-8 cannot be stored, and is read again each time.
        postcard::to_stdvec(self).unwrap_or_default()
    }
}

/// Records are decoded only as they are asked for.
#[derive(Default)]
pub(crate) struct Summaries {
    path: PathBuf,
    bytes: Vec<u8>,
    /// Sorted by key.
    places: Vec<(u64, Range<usize>)>,
    /// Not yet saved. An empty one is to be forgotten.
    changes: HashMap<u64, Vec<u8>>,
}

impl Summaries {
    pub(crate) fn new(dir: &Path) -> Self {
        Self { path: dir.join(format!("summaries-{EDITION}")), ..Self::default() }
    }

    /// Takes up what other processes have saved. A file that is missing or damaged has nothing in it.
    pub(crate) fn reload(&mut self) {
        self.bytes =
            self.path.is_file().then(|| std::fs::read(&self.path).ok()).flatten().unwrap_or_default();
        self.places.clear();
        let all = cache::unseal(&self.bytes).unwrap_or_default();
        let mut rest = all;
        while let Ok(((key, record), after)) = postcard::take_from_bytes::<([u8; 8], &[u8])>(rest) {
            let end = all.len() - after.len();
            self.places.push((u64::from_le_bytes(key), end - record.len()..end));
            rest = after;
        }
    }

    /// What is known of it, read anew if it has changed. That is told by the flag, and is worth a [`Self::put`].
    pub(crate) fn of<'a>(&'a self, transcript: &'a Transcript) -> Result<(Known<'a>, bool), Problem> {
        let Transcript { key, version, engine, .. } = *transcript;
        let saved = self.places.binary_search_by_key(&key, |(key, _)| *key).ok();
        let records = [
            saved.map(|place| &self.bytes[self.places[place].1.clone()]),
            self.changes.get(&key).map(|it| &**it),
        ];
        let known =
            records.into_iter().flatten().filter_map(|record| postcard::from_bytes::<Known<'_>>(record).ok());
        let mut name = None;
        let current = known.filter(|known| {
            if known.version != version {
                name =
                    known.summary.as_ref().and_then(|summary| Some((summary.started, summary.name.clone()?)));
            }
            known.version == version
        });
        if let Some(known) = current.max_by_key(|known| known.usage.is_some()) {
            return Ok((known, false));
        }
        let mut summary = transcript.summary()?;
        // A name stays when the session grows past the record of it.
        if let Some((summary, (started, name))) = summary.as_mut().zip(name)
            && summary.started == started
        {
            summary.name.get_or_insert(name);
        }
        Ok((Known { version, engine, path: transcript.path.to_string_lossy(), summary, usage: None }, true))
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (u64, Known<'_>)> {
        self.records().filter_map(|(key, record)| Some((key, postcard::from_bytes(record).ok()?)))
    }

    pub(crate) fn put(&mut self, key: u64, record: Vec<u8>) {
        self.changes.insert(key, record);
    }

    pub(crate) fn forget(&mut self, key: u64) {
        self.put(key, Vec::new());
    }

    /// Failing to is no loss.
    pub(crate) fn save_if_worthwhile(&mut self) {
        if self.changes.len() * BYTES_A_CHANGE > self.bytes.len() {
            self.save().ok();
        }
    }

    pub(crate) fn save(&mut self) -> io::Result<()> {
        if self.changes.is_empty() {
            return Ok(());
        }
        self.reload();
        let mut records: Vec<_> = self.records().filter(|(_, record)| !record.is_empty()).collect();
        records.sort_unstable_by_key(|(key, _)| *key);
        let mut bytes = Vec::with_capacity(records.iter().map(|(_, record)| record.len() + 16).sum());
        for (key, record) in records {
            bytes =
                postcard::to_extend(&(key.to_le_bytes(), record.len()), bytes).map_err(io::Error::other)?;
            bytes.extend_from_slice(record);
        }
        let dir = self.path.parent().unwrap_or(&self.path);
        cache::create_dir(dir)?;
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        file.write_all(&cache::seal(bytes))?;
        file.persist(&self.path)?;
        self.changes.clear();
        self.reload();
        Ok(())
    }

    fn records(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let unchanged = self.places.iter().filter(|(key, _)| !self.changes.contains_key(key));
        let changed = self.changes.iter().map(|(key, record)| (*key, &**record));
        unchanged.map(|(key, place)| (*key, &self.bytes[place.clone()])).chain(changed)
    }
}
