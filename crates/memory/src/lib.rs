//! What a team has settled: facts as files, the threads and projects that hold them, and getting the right
//! ones to an agent.
//!
//! Records are only ever added, so two machines agree once they have the same files. Nothing that reads
//! touches the network.

mod adopt;
mod anchor;
mod brief;
mod declare;
mod desk;
mod document;
mod draft;
mod entry;
mod error;
mod fact;
mod govern;
mod harvest;
mod index;
mod layout;
mod links;
mod lookup;
mod pending;
mod place;
mod project;
mod remotes;
mod scribe;
mod search;
mod secrets;
mod sheet;
mod standing;
mod sync;
mod thread;
mod view;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::OnceLock;

pub use anchor::Anchor;
pub use brief::Brief;
pub use declare::Declared;
pub use desk::{DESK_VARIABLE, Desk, Hatch};
pub use draft::{Draft, Recorded};
pub use entry::{Damage, Entry};
pub use error::Error;
pub use fact::Fact;
pub use harvest::Harvest;
use index::Index;
pub use lookup::{Found, Lookup};
pub use pending::Pending;
pub use place::Place;
use project::Registry;
pub use project::{Member, Project};
use ptln_config::Home;
use ptln_process::Mask;
pub use scribe::{Distilled, Scribe};
pub use secrets::likely_secret;
pub use standing::Standing;
pub use sync::{IN_PASSING, Synced, launcher, remote_of, sync};
pub use thread::{Seat, Thread};

/// The name by which engines know `ptln cg-mcp`.
pub const SERVER_NAME: &str = "partyline-context-threads";

/// Whom facts are recorded for.
#[derive(Clone, Debug)]
pub enum Writer {
    /// Whoever runs the command.
    Person,
    /// An agent in a person's own session, by its client's name.
    Session(String),
    /// The builder of a task, whose facts are provisional.
    Task { run: String, index: u32, agent: String, mask: Mask },
}

/// The memory that a place resolves to. It resolves again for each call, so it may be kept open.
pub struct Memory {
    home: Home,
    place: Place,
    /// The thread that was asked for by name.
    wanted: Option<String>,
    writer: Writer,
    indexes: HashMap<PathBuf, Index>,
    is_guarded: OnceLock<bool>,
}

impl Memory {
    pub fn new(home: Home, place: Place, thread: Option<String>, writer: Writer) -> Self {
        Self { home, place, wanted: thread, writer, indexes: HashMap::new(), is_guarded: OnceLock::new() }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn place(&self) -> &Place {
        &self.place
    }

    pub fn seat(&self) -> Result<Seat, Error> {
        Registry::read(&self.home)?.seat(&self.place, self.wanted.as_deref())
    }

    /// As [`Memory::seat`], for when a thread that was named must be there already.
    pub fn existing_seat(&self) -> Result<Seat, Error> {
        let seat = self.seat()?;
        match self.wanted.as_ref().filter(|_| !seat.thread.exists() && !seat.thread.is_own()) {
            Some(name) => Err(Error::refused(
                format!("There is no thread `{name}` here"),
                "`ptln thread ls --all` lists them, and `ptln thread new` starts one",
            )),
            None => Ok(seat),
        }
    }

    pub fn names_thread(&self) -> bool {
        self.wanted.is_some()
    }

    pub fn set_writer(&mut self, writer: Writer) {
        self.writer = writer;
    }

    /// Whether a run started this process, though not as a builder with its own way in.
    fn is_stray(&self) -> bool {
        !matches!(self.writer, Writer::Task { .. })
            && *self.is_guarded.get_or_init(|| ptln_process::is_guarded_within(self.home.root()))
    }

    pub fn require_person(&self) -> Result<(), Error> {
        match self.writer {
            Writer::Person if !self.is_stray() => Ok(()),
            _ => Err(Error::refused(
                "Only a person can do that, and an agent is running this",
                "Run it from your own terminal",
            )),
        }
    }
}
