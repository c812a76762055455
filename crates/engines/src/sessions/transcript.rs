//! One saved conversation, and the ways to read it.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::ops::{ControlFlow, Range};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use ptln_vocabulary::Engine;
use serde::{Deserialize, Serialize};

use super::{Entry, Event, Notes, Role, Scope, Sink, WHOLE, format, hash, records, unreadable};
use crate::Problem;

/// The most of one entry that [`Transcript::tail`] gives: of a tool's call or output, and of speech.
const MAX_TOOL_BYTES: usize = 2 << 10;
const MAX_SPEECH_BYTES: usize = 16 << 10;
/// Forks of forks are followed no further, so that a loop among them ends.
const MAX_FORKS: usize = 32;

/// A file, or rows of a database, as a scan saw it.
#[derive(Clone, Debug)]
pub struct Transcript {
    pub engine: Engine,
    pub path: Arc<Path>,
    /// The session's id, in a database.
    pub row: Option<String>,
    /// Stands for `path` and `row`.
    pub key: u64,
    /// As a rule, nothing in it happened later.
    pub modified: DateTime<Utc>,
    /// Nothing did, even if a copy has been given an earlier time.
    pub changed: DateTime<Utc>,
    /// In bytes; a guess in a database.
    pub size: u64,
    /// Changes whenever the content may have.
    pub version: u64,
    pub(super) notes: Option<Arc<Notes>>,
}

/// How far a transcript has been read, and what it was like then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    pub version: u64,
    pub size: u64,
    pub offset: u64,
    pub fingerprint: u64,
}

impl Transcript {
    /// Whether it grows only at its end, and can be read from the start of any line. Any other is read
    /// whole, whatever range is asked for.
    pub fn is_log(&self) -> bool {
        self.is_lines() && !format(self.engine).revises()
    }

    pub(super) fn is_lines(&self) -> bool {
        self.row.is_none() && self.path.as_os_str().as_encoded_bytes().ends_with(b".jsonl")
    }

    /// The same for copies of it in other folders and homes.
    pub fn name(&self) -> &OsStr {
        self.row
            .as_deref()
            .map(OsStr::new)
            .or_else(|| format(self.engine).name(&self.path))
            .unwrap_or_default()
    }

    /// Whether its name suggests an id that starts with `prefix`. Files are named after their sessions.
    pub fn may_be(&self, prefix: &str) -> bool {
        match &self.row {
            Some(id) => id.starts_with(prefix),
            None => {
                self.path.to_str().is_none_or(|path| path.contains(&prefix[..prefix.floor_char_boundary(8)]))
            }
        }
    }

    /// The same as it is now. A file that is gone stays as it was, and fails when it is read.
    pub fn refreshed(&self) -> Self {
        let now = match &self.row {
            Some(_) => {
                let scan = format(self.engine).scan(&self.path, Scope::Everything);
                scan.transcripts.into_iter().find(|other| other.key == self.key)
            }
            None => self.path.metadata().ok().map(|about| Self::file(self.engine, self.path.clone(), &about)),
        };
        Self { notes: self.notes.clone(), ..now.unwrap_or_else(|| self.clone()) }
    }

    pub fn bookmark(&self, offset: u64) -> Bookmark {
        Bookmark { version: self.version, size: self.size, offset, fingerprint: self.fingerprint(offset) }
    }

    /// Whether what lies before `bookmark` is still what was read.
    pub fn still_has(&self, bookmark: &Bookmark) -> bool {
        bookmark.version == self.version
            || self.is_log()
                && self.size > bookmark.size
                && self.fingerprint(bookmark.offset) == bookmark.fingerprint
    }

    fn fingerprint(&self, offset: u64) -> u64 {
        let read = || {
            let file = records::open(&self.path).ok()?;
            let length = offset.min(4 << 10);
            let (mut first, mut last) = (vec![0; length as usize], vec![0; length as usize]);
            file.read_exact_at(&mut first, 0)
                .and_then(|()| file.read_exact_at(&mut last, offset - length))
                .ok()?;
            Some((file.metadata().ok()?.ino(), first, last))
        };
        hash(self.is_log().then(read))
    }

    /// Gives `each` all that is worth finding in the records that start within `range`, some of it more
    /// than once and a huge entry in parts. Lines of a file that fail `sieve` may be left out. The result
    /// is where to go on from.
    pub fn text(
        &self,
        range: Range<u64>,
        sieve: impl Fn(&[u8]) -> bool,
        each: impl FnMut(Entry) -> ControlFlow<()>,
    ) -> Result<u64, Problem> {
        let mut text = Text { sieve, each, is_full: false };
        if self.is_log() {
            self.read(range, &mut text)
        } else {
            self.read(WHOLE, &mut text).map(|_| self.size)
        }
    }

    /// The whole conversation, oldest first. Of an entry of megabytes only the first is given.
    pub fn each_entry(&self, mut each: impl FnMut(Entry)) -> Result<(), Problem> {
        let parts = self.lineage()?;
        parts.iter().rev().try_for_each(|(part, end)| part.entries(0..*end, &mut each))
    }

    /// The last entries, oldest first and each cut short, that together have about `max_bytes` of text.
    pub fn tail(&self, max_bytes: usize) -> Result<Vec<Entry>, Problem> {
        let mut tail = VecDeque::new();
        for (part, end) in self.refreshed().lineage()? {
            let room = max_bytes.saturating_sub(tail.iter().map(|entry: &Entry| entry.text.len()).sum());
            if room > 0 {
                part.last_entries(end, room)?.into_iter().rev().for_each(|entry| tail.push_front(entry));
            }
        }
        Ok(tail.into())
    }

    fn last_entries(&self, end: u64, max_bytes: usize) -> Result<VecDeque<Entry>, Problem> {
        let mut window = (max_bytes as u64).saturating_mul(8).max(64 << 10);
        loop {
            let from = if self.is_lines() { end.min(self.size).saturating_sub(window) } else { 0 };
            let from =
                records::line_start(&self.path, from).map_err(|error| unreadable(&self.path, error))?;
            let (mut last, mut bytes) = (VecDeque::<Entry>::new(), 0);
            self.entries(from..end, &mut |entry| {
                let is_speech = matches!(entry.role, Role::User | Role::Assistant);
                let entry = entry.capped(if is_speech { MAX_SPEECH_BYTES } else { MAX_TOOL_BYTES });
                bytes += entry.text.len();
                last.push_back(entry);
                while let Some(oldest) = last.pop_front_if(|oldest| bytes - oldest.text.len() >= max_bytes) {
                    bytes -= oldest.text.len();
                }
            })?;
            if bytes >= max_bytes || from == 0 {
                return Ok(last);
            }
            window = (end.min(self.size) - from).saturating_mul(2);
        }
    }

    fn entries(&self, range: Range<u64>, each: &mut dyn FnMut(Entry)) -> Result<(), Problem> {
        // Codex can record one message twice in a row: for the model, and for the screen.
        let (mut previous, mut has_speech) = (None, false);
        let mut said = |event: Event<'_>| {
            if let Event::Said(entry) = event {
                let speech =
                    matches!(entry.role, Role::User | Role::Assistant) && self.engine == Engine::Codex;
                has_speech |= speech;
                let this = speech.then(|| hash((entry.role, &entry.text)));
                if this.is_some() && this == previous {
                    previous = None;
                } else {
                    previous = this;
                    each(entry);
                }
            }
        };
        self.read(range.clone(), &mut said)?;
        if self.engine == Engine::Codex && !has_speech && !self.has_speech()? {
            self.read(range, &mut |event: Event<'_>| {
                if let Event::Echo(entry) = event {
                    each(entry);
                }
            })?;
        }
        Ok(())
    }

    /// Without any, the records for the model are all that there is of the conversation.
    fn has_speech(&self) -> Result<bool, Problem> {
        let mut speech = Speech(false);
        self.read(WHOLE, &mut speech).map(|_| speech.0)
    }

    /// This transcript, then those that hold its earlier history, each with where its part ends.
    fn lineage(&self) -> Result<Vec<(Self, u64)>, Problem> {
        let mut parts = vec![(self.clone(), u64::MAX)];
        while parts.len() < MAX_FORKS
            && let Some(base) = parts[parts.len() - 1].0.base()?
        {
            parts.push(base);
        }
        Ok(parts)
    }

    pub(super) fn base(&self) -> Result<Option<(Self, u64)>, Problem> {
        let mut base = None;
        if self.engine == Engine::Codex {
            self.read(0..1, &mut |event: Event<'_>| {
                if let Event::Continues { id, bytes } = event {
                    base = Some((id.to_owned(), bytes));
                }
            })?;
        }
        let find =
            |(id, bytes): (String, u64)| Some((crate::engine::codex::sessions::relative(self, &id)?, bytes));
        Ok(base.and_then(find))
    }

    pub(super) fn read(&self, range: Range<u64>, sink: &mut dyn Sink) -> Result<u64, Problem> {
        format(self.engine).read(self, range, sink)
    }
}

struct Speech(bool);

impl Sink for Speech {
    fn take(&mut self, event: Event<'_>) {
        self.0 |= matches!(event, Event::Said(_));
    }

    fn is_full(&self) -> bool {
        self.0
    }
}

struct Text<S, F> {
    sieve: S,
    each: F,
    is_full: bool,
}

impl<S: Fn(&[u8]) -> bool, F: FnMut(Entry) -> ControlFlow<()>> Sink for Text<S, F> {
    fn take(&mut self, event: Event<'_>) {
        if let Event::Said(entry) | Event::Echo(entry) = event {
            self.is_full = self.is_full || (self.each)(entry).is_break();
        }
    }

    fn wants(&self, line: &[u8]) -> bool {
        (self.sieve)(line)
    }

    fn is_full(&self) -> bool {
        self.is_full
    }

    fn is_thorough(&self) -> bool {
        true
    }
}
