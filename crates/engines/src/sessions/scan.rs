//! Finding transcripts without opening them.

use std::collections::HashMap;
use std::fs::{DirEntry, Metadata};
use std::hash::Hash;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::DateTime;
use ptln_process::Launcher;
use ptln_vocabulary::Engine;
use rayon::prelude::*;

use super::{Transcript, format, hash, unreadable};
use crate::Problem;

/// Fewer files than this in one folder are not worth sharing among threads.
const MIN_FILES_A_THREAD: usize = 256;
/// What a session in a database is taken to weigh.
const ROW_BYTES: u64 = 128 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// May leave out sub-agents, where that saves time.
    TopLevel,
    Everything,
}

/// One source that cannot be read hides no others.
#[derive(Debug, Default)]
pub struct Scan {
    pub transcripts: Vec<Transcript>,
    pub problems: Vec<Problem>,
}

/// A folder in which an engine keeps sessions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root {
    pub engine: Engine,
    pub path: PathBuf,
    pub exists: bool,
    /// Whether the folders within it matter too. They do not beside a database.
    pub is_nested: bool,
}

/// What an engine records about a session outside its transcript.
#[derive(Debug, Default)]
pub(crate) struct Note {
    pub(crate) name: Option<String>,
    pub(crate) cwd: Option<PathBuf>,
}

/// By a session's id, or by the name of a folder that it is in.
pub(crate) type Notes = HashMap<String, Note>;

/// The transcripts that `engines` would find in the launcher's environment.
pub fn scan(launcher: &Launcher, engines: &[Engine], scope: Scope) -> Scan {
    let places = |&engine| format(engine).places(launcher).into_iter().map(move |place| (engine, place));
    let places: Vec<_> = engines.iter().flat_map(places).collect();
    places
        .par_iter()
        .map(|(engine, place)| format(*engine).scan(place, scope))
        .reduce(Scan::default, Scan::and)
}

pub fn roots(launcher: &Launcher) -> Vec<Root> {
    let root = |engine, place: PathBuf| {
        let is_nested = place.extension().is_none();
        let path = place.parent().filter(|_| !is_nested).unwrap_or(&place).to_owned();
        Root { engine, exists: path.is_dir(), path, is_nested }
    };
    let of = |&engine| format(engine).places(launcher).into_iter().map(move |place| root(engine, place));
    Engine::ALL.iter().flat_map(of).collect()
}

impl Scan {
    pub fn and(mut self, mut more: Self) -> Self {
        // Their order means nothing, so the fewer are moved.
        if self.transcripts.len() < more.transcripts.len() {
            std::mem::swap(&mut self.transcripts, &mut more.transcripts);
        }
        self.transcripts.append(&mut more.transcripts);
        self.problems.append(&mut more.problems);
        self
    }

    /// The files below `folder`. Given a name and its depth, counted from 0, `is_transcript` picks the
    /// files and `enters` the folders.
    pub(crate) fn walk(
        engine: Engine,
        folder: &Path,
        enters: impl Fn(&str, usize) -> bool + Sync,
        is_transcript: impl Fn(&str, usize) -> bool + Sync,
    ) -> Self {
        Walk { engine, enters: &enters, is_transcript: &is_transcript }.folder(folder, 0)
    }

    /// Reads the notes only if there is a transcript for them to be about.
    pub(crate) fn with_notes(mut self, read: impl FnOnce(&mut Notes) -> Result<(), Problem>) -> Self {
        let mut notes = Notes::new();
        if !self.transcripts.is_empty() {
            self.problems.extend(read(&mut notes).err());
        }
        let notes = (!notes.is_empty()).then(|| Arc::new(notes));
        self.transcripts.iter_mut().for_each(|transcript| transcript.notes.clone_from(&notes));
        self
    }

    /// Engines delete old sessions by themselves, at any time.
    fn fail(&mut self, path: &Path, error: &io::Error) {
        if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
            self.problems.push(unreadable(path, error));
        }
    }
}

struct Walk<'a> {
    engine: Engine,
    enters: &'a (dyn Fn(&str, usize) -> bool + Sync),
    is_transcript: &'a (dyn Fn(&str, usize) -> bool + Sync),
}

impl Walk<'_> {
    fn folder(&self, folder: &Path, depth: usize) -> Scan {
        let (mut scan, mut files, mut folders) = (Scan::default(), Vec::new(), Vec::new());
        let listed = std::fs::read_dir(folder).and_then(|entries| {
            for entry in entries {
                let entry = entry?;
                let name = entry.file_name();
                let name = name.to_string_lossy();
                if (self.is_transcript)(&name, depth) {
                    files.push(entry);
                } else if (self.enters)(&name, depth) && !entry.file_type()?.is_file() {
                    folders.push(entry.path());
                }
            }
            Ok(())
        });
        listed.unwrap_or_else(|error| scan.fail(folder, &error));
        let files = files.par_chunks(MIN_FILES_A_THREAD).map(|files| self.files(files));
        let folders = folders.par_iter().map(|folder| self.folder(folder, depth + 1));
        scan.and(files.chain(folders).reduce(Scan::default, Scan::and))
    }

    fn files(&self, entries: &[DirEntry]) -> Scan {
        let mut scan = Scan { transcripts: Vec::with_capacity(entries.len()), problems: Vec::new() };
        for entry in entries {
            let path = entry.path();
            match entry.metadata().and_then(|it| if it.is_symlink() { path.metadata() } else { Ok(it) }) {
                Ok(about) if about.is_file() => {
                    scan.transcripts.push(Transcript::file(self.engine, path.into(), &about))
                }
                Ok(_) => scan.problems.push(unreadable(&path, "it is not a file")),
                Err(error) => scan.fail(&path, &error),
            }
        }
        scan
    }
}

impl Transcript {
    pub(super) fn file(engine: Engine, path: Arc<Path>, about: &Metadata) -> Self {
        let time = |seconds, nanos: i64| DateTime::from_timestamp(seconds, nanos as u32).unwrap_or_default();
        let modified = time(about.mtime(), about.mtime_nsec());
        Self {
            engine,
            key: hash(path.as_os_str()),
            path,
            row: None,
            modified,
            changed: modified.max(time(about.ctime(), about.ctime_nsec())),
            size: about.len(),
            version: version(about),
            notes: None,
        }
    }

    /// One of the sessions in `path`, which last changed at `millis` since 1970. `state` changes with it.
    pub(crate) fn row(
        engine: Engine,
        path: &Path,
        id: String,
        millis: Option<i64>,
        state: impl Hash,
    ) -> Self {
        let modified = millis.and_then(DateTime::from_timestamp_millis).unwrap_or_default();
        Self {
            engine,
            path: path.into(),
            key: hash((path.as_os_str(), &id)),
            row: Some(id),
            modified,
            changed: modified,
            size: ROW_BYTES,
            version: hash((millis, state)),
            notes: None,
        }
    }
}

pub(super) fn version(about: &Metadata) -> u64 {
    hash([
        about.len() as i64,
        about.ino() as i64,
        about.mtime(),
        about.mtime_nsec(),
        about.ctime(),
        about.ctime_nsec(),
    ])
}
