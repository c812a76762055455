//! The one reader of the conversations that engines have saved. Their files are only ever read.
//!
//! [`scan`] finds [`Transcript`]s by names, sizes and times alone. Each engine's format turns its
//! records into the same events, from which come a [`Summary`], the [`Entry`]s and a [`Ledger`].

mod abridge;
mod conversation;
pub(crate) mod database;
mod entry;
mod event;
mod ledger;
pub(crate) mod records;
mod scan;
mod summary;
#[cfg(test)]
mod tests;
mod transcript;

use std::ffi::OsStr;
use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};

pub use conversation::{Conversation, Message, SessionFile, find_session};
pub use entry::{Entry, Role};
pub(crate) use entry::{join_unmarked, strings, texts};
pub(crate) use event::{Event, Sink};
pub use ledger::{Charge, Ledger};
use ptln_process::Launcher;
use ptln_vocabulary::Engine;
pub(crate) use scan::{Note, Notes};
pub use scan::{Root, Scan, Scope, roots, scan};
use serde_json::Value;
pub use summary::{Origin, Summary};
pub use transcript::{Bookmark, Transcript};

use crate::Problem;
use crate::engine::{antigravity, claude, codex, gemini, goose, llm, opencode, prime_agent};

/// Every byte of a transcript.
pub const WHOLE: Range<u64> = 0..u64::MAX;

/// How one engine keeps its sessions.
pub(crate) trait Format: Sync {
    /// The folders or databases that hold them.
    fn places(&self, launcher: &Launcher) -> Vec<PathBuf>;

    fn scan(&self, place: &Path, scope: Scope) -> Scan;

    /// Tells what one record of a file says. It cannot depend on the records before it.
    fn decode(&self, _record: &Value, _sink: &mut dyn Sink) {}

    /// Tells what the records that start within `range` say. Gives the end of the last whole one.
    fn read(&self, transcript: &Transcript, range: Range<u64>, sink: &mut dyn Sink) -> Result<u64, Problem> {
        records::read(transcript, range, sink, |_, record, sink| self.decode(record, sink))
    }

    /// Adds what is known from elsewhere than the records.
    fn describe(&self, _transcript: &Transcript, _summary: &mut Summary) -> Result<(), Problem> {
        Ok(())
    }

    /// The part of a file's path that every copy of it has.
    fn name<'a>(&self, path: &'a Path) -> Option<&'a OsStr> {
        path.file_name()
    }

    /// One of these is in every line that can name a session.
    fn title_marks(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether a later line can take back an earlier one.
    fn revises(&self) -> bool {
        false
    }

    /// How much of an id it takes to tell sessions apart. Some begin with the time.
    fn short_id_length(&self, _id: &str) -> usize {
        8
    }
}

fn format(engine: Engine) -> &'static dyn Format {
    match engine {
        Engine::Claude => &claude::sessions::Sessions,
        Engine::Codex => &codex::sessions::Sessions,
        Engine::Gemini => &gemini::sessions::Sessions,
        Engine::Opencode => &opencode::sessions::Sessions,
        Engine::Goose => &goose::sessions::Sessions,
        Engine::Antigravity => &antigravity::sessions::Sessions,
        Engine::Llm => &llm::sessions::Sessions,
        Engine::PrimeAgent => &prime_agent::sessions::Sessions,
    }
}

/// The start of `id`, enough as a rule to find the session by.
pub fn short_id(engine: Engine, id: &str) -> &str {
    &id[..id.floor_char_boundary(format(engine).short_id_length(id))]
}

/// The same from run to run of one build, which is all that a cache needs.
pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub(crate) fn unreadable(path: &Path, cause: impl Display) -> Problem {
    Problem {
        message: format!("{} cannot be read ({cause})", path.display()),
        fix: "Check that it is yours to read and that its engine still opens it, and update ptln".to_owned(),
    }
}
