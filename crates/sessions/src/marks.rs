//! What the user has said about sessions. Unlike the caches, this cannot be rebuilt.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ptln_vocabulary::{Engine, text};
use serde::{Deserialize, Serialize};

use crate::{Error, Session};

const VERSION: u32 = 1;
const MAX_NAME_CHARS: usize = 200;

#[derive(Clone, Debug)]
pub enum Mark {
    Pin(bool),
    Archive(bool),
    /// `None` goes back to the engine's title.
    Rename(Option<String>),
    /// Says where the session's directory is now.
    MoveTo(PathBuf),
}

#[derive(Default)]
pub(crate) struct Marks(BTreeMap<String, Vec<Marked>>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    sessions: Vec<Marked>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Marked {
    engine: Engine,
    id: String,
    /// goose's ids are unique only within one home.
    #[serde(skip_serializing_if = "Option::is_none")]
    home: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pinned: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    archived: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    directory: Option<PathBuf>,
}

impl Marks {
    pub(crate) fn load(path: &Path) -> Result<Self, Error> {
        let damaged =
            |reason: &dyn ToString| Error::DamagedMarks { path: path.to_owned(), reason: reason.to_string() };
        let text = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => {
                text::decode(&read.map_err(|error| damaged(&error))?).map_err(|reason| damaged(&reason))?
            }
        };
        let document: serde_json::Value = serde_json::from_str(&text).map_err(|error| damaged(&error))?;
        if document["version"].as_u64() > Some(VERSION.into()) {
            return Err(damaged(&"a later release of ptln wrote it"));
        }
        let mut marks = Self::default();
        for marked in Stored::deserialize(document).map_err(|error| damaged(&error))?.sessions {
            marks.0.entry(marked.id.clone()).or_default().push(marked);
        }
        Ok(marks)
    }

    /// Other processes wait their turn, so that no mark is lost.
    pub(crate) fn add(path: &Path, sessions: &[Session], mark: &Mark) -> Result<(), Error> {
        let lock = fs_err::File::create(path.with_extension("lock"))?.into_file();
        lock.lock()?;
        let mut marks = Self::load(path)?;
        for session in sessions {
            let marked = marks.entry(session);
            match mark {
                Mark::Pin(pinned) => marked.pinned = *pinned,
                Mark::Archive(archived) => marked.archived = Some(*archived),
                Mark::Rename(name) => marked.name = name.as_deref().and_then(line),
                Mark::MoveTo(dir) => marked.directory = Some(directory(dir)?),
            }
        }
        let says_something =
            |it: &Marked| it.pinned || it.archived.is_some() || it.name.is_some() || it.directory.is_some();
        let sessions = marks.0.into_values().flatten().filter(says_something).collect();
        let json = serde_json::to_string_pretty(&Stored { version: VERSION, sessions })
            .map_err(std::io::Error::from)?;
        Ok(ptln_config::replace_file(path, (json + "\n").as_bytes())?)
    }

    pub(crate) fn apply(&self, session: &mut Session) {
        let Some(marked) = self.0.get(&session.id).into_iter().flatten().find(|marked| marked.is_of(session))
        else {
            return;
        };
        session.pinned = marked.pinned;
        session.archived = marked.archived.unwrap_or(session.archived);
        session.cwd = marked.directory.clone().or(session.cwd.take());
        if let Some(name) = marked.name.as_deref().and_then(line) {
            session.title = name;
        }
    }

    pub(crate) fn pinned(&self) -> Vec<(Engine, &str)> {
        self.0
            .values()
            .flatten()
            .filter(|marked| marked.pinned)
            .map(|marked| (marked.engine, &*marked.id))
            .collect()
    }

    fn entry(&mut self, session: &Session) -> &mut Marked {
        let alike = self.0.entry(session.id.clone()).or_default();
        let place = alike.iter().position(|marked| marked.is_of(session)).unwrap_or_else(|| {
            let (engine, id, home) = (session.engine, session.id.clone(), session.home.clone());
            alike.push(Marked {
                engine,
                id,
                home,
                pinned: false,
                archived: None,
                name: None,
                directory: None,
            });
            alike.len() - 1
        });
        &mut alike[place]
    }
}

impl Marked {
    fn is_of(&self, session: &Session) -> bool {
        self.engine == session.engine && self.home == session.home
    }
}

fn line(name: &str) -> Option<String> {
    Some(text::headline(name, MAX_NAME_CHARS)).filter(|name| !name.is_empty())
}

pub(crate) fn directory(path: &Path) -> Result<PathBuf, Error> {
    path.canonicalize().ok().filter(|path| path.is_dir()).ok_or_else(|| Error::NoDirectory(path.to_owned()))
}
