//! What is known of each session in the host. Its hooks, the watcher and commands all change it, under a lock.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use ptln_vocabulary::{Activity, Engine, Permissions};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, KeepGoing, Workspace};

const FILE: &str = "session.json";

/// All that it takes to start a session, or to start it again. It is stored in the saved workspace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub engine: Engine,
    pub dir: PathBuf,
    /// The engine's id for the conversation, once it is known.
    pub id: Option<String>,
    /// Whether anything was said in it. An engine saves nothing before that.
    pub has_history: bool,
    pub name: Option<String>,
    pub permissions: Permissions,
    pub model: Option<String>,
    /// The user's own arguments for the engine.
    pub arguments: Vec<String>,
    pub has_memory: bool,
    pub thread: Option<String>,
    /// The other home that it was found in.
    pub home: Option<PathBuf>,
}

impl Launch {
    pub fn new(engine: Engine, dir: PathBuf) -> Self {
        Self {
            engine,
            dir,
            id: None,
            has_history: false,
            name: None,
            permissions: Permissions::Default,
            model: None,
            arguments: Vec::new(),
            has_memory: true,
            thread: None,
            home: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The tag of its pane.
    pub key: String,
    pub launch: Launch,
    pub opened: DateTime<Utc>,
    /// When its pane was found to have gone.
    pub(crate) closed: Option<DateTime<Utc>>,
    pub title: Option<String>,
    pub keep_going: Option<KeepGoing>,
    /// Whether it was given `ptln cg-mcp`.
    pub has_server: bool,
    pub(crate) signal: Option<Signalled>,
    /// A turn has ended, and its pane has not been on a screen since.
    pub(crate) is_unread: bool,
    /// A first message that has to be typed, once the engine is ready for it.
    pub(crate) to_type: Option<String>,
    /// When other sessions put questions to it.
    pub(crate) asked: Vec<DateTime<Utc>>,
    /// Its turn is an answer to the last of those.
    pub(crate) is_answering: bool,
}

/// What the engine's hooks last said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Signalled {
    pub(crate) activity: Activity,
    pub(crate) reason: Option<String>,
    pub(crate) at: DateTime<Utc>,
}

impl Record {
    /// What the person calls it.
    pub fn name(&self) -> String {
        let place = || format!("{} in {}", self.launch.engine, base_name(&self.launch.dir));
        self.launch.name.clone().or_else(|| self.title.clone()).unwrap_or_else(place)
    }
}

pub(crate) fn base_name(dir: &Path) -> String {
    dir.file_name().unwrap_or(dir.as_os_str()).to_string_lossy().into_owned()
}

impl Workspace {
    pub(crate) fn records_dir(&self) -> PathBuf {
        self.site.dir.join("sessions")
    }

    pub(crate) fn record_dir(&self, key: &str) -> PathBuf {
        self.records_dir().join(key)
    }

    pub(crate) fn record(&self, key: &str) -> Result<Option<Record>, Error> {
        read(&self.record_dir(key).join(FILE))
    }

    /// Those that can be read, of closed sessions too.
    pub(crate) fn records(&self) -> impl Iterator<Item = Record> {
        let folders = std::fs::read_dir(self.records_dir()).into_iter().flatten().flatten();
        folders.filter_map(|folder| self.record(folder.file_name().to_str()?).ok()?)
    }

    pub(crate) fn write_record(&self, record: &Record) -> Result<(), Error> {
        write(&self.record_dir(&record.key).join(FILE), record)
    }

    /// The change is durable before its result is returned. Nothing is written if it changes nothing.
    pub(crate) fn update<T>(&self, key: &str, change: impl FnOnce(&mut Record) -> T) -> Result<T, Error> {
        let _lock = self.hold("records")?;
        let before = self.record(key)?.ok_or(ptln_mux::Error::NoSuchPane)?;
        let mut record = before.clone();
        let result = change(&mut record);
        if record != before {
            self.write_record(&record)?;
        }
        Ok(result)
    }
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    let damaged = |reason: String| Error::Damaged { path: path.to_owned(), reason };
    match fs_err::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => {
            let text = ptln_vocabulary::text::decode(&bytes?).map_err(|reason| damaged(reason.to_owned()))?;
            serde_json::from_str(&text).map(Some).map_err(|error| damaged(error.to_string()))
        }
    }
}

pub(crate) fn write(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    let json = serde_json::to_vec_pretty(value).map_err(std::io::Error::other)?;
    Ok(ptln_config::replace_file(path, &json)?)
}
