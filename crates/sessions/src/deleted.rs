//! Noticing that transcripts have been deleted, and remembering no more of them than which they were.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use ptln_engines::Problem;
use ptln_vocabulary::Engine;

use crate::cache::EDITION;
use crate::records::Records;
use crate::summaries::Known;
use crate::{Catalog, Error, Root};

impl Catalog {
    /// Whether something is cached of a deleted transcript. `seen` are the keys of a survey of every engine.
    ///
    /// It can leave out sub-agents and other homes. Those are looked for once and then noted, to keep lists
    /// quick, so it is left to the next indexer to notice when they go.
    pub(crate) fn has_deleted(&self, mut seen: Vec<u64>, problems: &[Problem]) -> bool {
        seen.sort_unstable();
        let unseen = without(self.summaries.saved_keys(), seen.into_iter());
        if unseen.is_empty() {
            return false;
        }
        let (noted, roots) = (self.cache_dir.join(format!("elsewhere-{EDITION}")), self.roots());
        let new = without(unseen.iter().copied(), Records::open(&noted).keys());
        if new.iter().filter_map(|&key| self.summaries.saved(key)).any(|it| is_gone(&it, &roots, problems)) {
            return true;
        } else if !new.is_empty() && problems.is_empty() {
            Records::replace(&noted, unseen.into_iter().map(|key| (key, Vec::new()))).ok();
        }
        false
    }

    /// Keeps their engines, ids and paths, and nothing that was said.
    pub(crate) fn note_deleted(&self, gone: Vec<(u64, Known)>) -> io::Result<()> {
        if gone.is_empty() {
            return Ok(());
        }
        let earlier = Records::open(&self.deleted_file());
        let mut all: BTreeMap<_, _> =
            earlier.keys().filter_map(|key| Some((key, earlier.get(key)?))).collect();
        let stub = |known: Known| postcard::to_stdvec(&(known.engine, known.summary?.id, known.path)).ok();
        all.extend(gone.into_iter().filter_map(|(key, known)| Some((key, stub(known)?))));
        Records::replace(&self.deleted_file(), all.into_iter())
    }

    /// Why no session has an id that starts with `prefix`.
    pub(crate) fn missing(&self, engine: Option<Engine>, prefix: &str) -> Error {
        let cached = self.summaries.all().filter_map(|(_, it)| Some((it.engine, it.summary?.id, it.path)));
        let is_meant = |(of, id, _): &(Engine, String, PathBuf)| {
            !prefix.is_empty() && engine.is_none_or(|engine| engine == *of) && id.starts_with(prefix)
        };
        let stubs = Records::open(&self.deleted_file());
        let stubs = stubs.keys().filter_map(|key| postcard::from_bytes(&stubs.get(key)?).ok());
        match cached.filter(is_meant).filter(|(.., path)| !path.exists()).chain(stubs.filter(is_meant)).next()
        {
            Some((engine, id, path)) => Error::Deleted { engine, id, path },
            None => Error::NotFound { id: prefix.to_owned() },
        }
    }

    fn deleted_file(&self) -> PathBuf {
        self.cache_dir.join(format!("deleted-{EDITION}"))
    }
}

/// For one that a survey of `roots` did not find: whether its file is gone, or was read and no longer has it.
pub(crate) fn is_gone(known: &Known, roots: &[Root], problems: &[Problem]) -> bool {
    let holds_it = |root: &Root| {
        let folder = if root.is_nested { root.path.parent() } else { Some(&*root.path) };
        root.engine == known.engine && folder == known.path.parent()
    };
    let is_about_it = |problem: &Problem| problem.message.contains(&*known.path.to_string_lossy());
    known.path.try_exists().is_ok_and(|exists| !exists)
        || roots.iter().any(holds_it) && !problems.iter().any(is_about_it)
}

/// Both are in order.
fn without(keys: impl Iterator<Item = u64>, others: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut others = others.peekable();
    let is_kept = |key: &u64| {
        while others.next_if(|other| other < key).is_some() {}
        others.peek() != Some(key)
    };
    keys.filter(is_kept).collect()
}
