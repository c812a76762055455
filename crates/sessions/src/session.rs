use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use ptln_engines::Problem;
use ptln_engines::sessions::{Entry, Origin, Summary, Transcript, short_id};
use ptln_vocabulary::{Engine, Usage};

use crate::Error;

const NO_TITLE: &str = "(no prompt)";

#[derive(Clone, Debug)]
pub struct Session {
    pub engine: Engine,
    pub id: String,
    /// The user's name for it, else the engine's, else the first prompt. One printable line.
    pub title: String,
    /// Where it began, or where the user has said that directory went.
    pub cwd: Option<PathBuf>,
    /// See [`crate::project_of`].
    pub project: Option<PathBuf>,
    pub branch: Option<String>,
    pub model: Option<String>,
    pub started: DateTime<Utc>,
    pub updated: DateTime<Utc>,
    /// `None` until the whole transcript has been counted. Sub-agents have their own tokens.
    pub usage: Option<Usage>,
    pub origin: Origin,
    pub parent: Option<String>,
    /// Whether its turn looks finished.
    pub agent_spoke_last: bool,
    pub pinned: bool,
    pub archived: bool,
    /// The other home in which it was found.
    pub home: Option<PathBuf>,
    /// Its file or database.
    pub path: PathBuf,
    pub(crate) transcript: Transcript,
}

impl Session {
    pub(crate) fn new(transcript: Transcript, mut summary: Summary, home: Option<&Path>) -> Self {
        transcript.annotate(&mut summary);
        let written = summary.updated.filter(|_| transcript.row.is_none());
        let updated = written.unwrap_or(transcript.modified);
        let origin = summary.origin.unwrap_or(Origin::Person);
        Self {
            engine: transcript.engine,
            id: summary.id,
            title: summary.name.or(summary.title).or(summary.prompt).unwrap_or_else(|| NO_TITLE.to_owned()),
            cwd: summary.cwd,
            project: None,
            branch: summary.branch,
            model: summary.model,
            started: summary.started.map_or(updated, |started| started.min(updated)),
            updated,
            usage: None,
            origin,
            parent: summary.parent.filter(|_| origin == Origin::SubAgent),
            agent_spoke_last: summary.finished == Some(true),
            pinned: false,
            archived: summary.archived == Some(true),
            home: home.map(Path::to_owned),
            path: transcript.path.to_path_buf(),
            transcript,
        }
    }

    /// The last entries as they are now, oldest first and each cut short, with about `max_bytes` of text.
    pub fn tail(&self, max_bytes: usize) -> Result<Vec<Entry>, Error> {
        self.transcript.tail(max_bytes).map_err(|problem| self.explain(problem))
    }

    /// The whole conversation, oldest first.
    pub fn each_entry(&self, each: impl FnMut(Entry)) -> Result<(), Error> {
        self.transcript.each_entry(each).map_err(|problem| self.explain(problem))
    }

    pub fn has_title(&self) -> bool {
        self.title != NO_TITLE
    }

    pub fn short_id(&self) -> &str {
        short_id(self.engine, &self.id)
    }

    pub(crate) fn explain(&self, problem: Problem) -> Error {
        match self.path.try_exists() {
            Ok(false) => Error::Deleted { engine: self.engine, id: self.id.clone(), path: self.path.clone() },
            _ => problem.into(),
        }
    }
}
