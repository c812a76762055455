use std::path::PathBuf;

use ptln_engines::Problem;
use ptln_vocabulary::{Engine, text};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// `matches` are of the form `engine:id`.
    #[error("Several sessions have an id that starts with `{id}`: {}", text::some_of(matches, 3))]
    Ambiguous { id: String, matches: Vec<String> },
    #[error("No engine has a session `{id}`")]
    NotFound { id: String },
    #[error("The transcript of {engine} session {id} has been deleted from {}", path.display())]
    Deleted { engine: Engine, id: String, path: PathBuf },
    #[error("{}", .0.message)]
    Unreadable(Problem),
    #[error("The pins, names and archive in {} cannot be read: {reason}", path.display())]
    DamagedMarks { path: PathBuf, reason: String },
    #[error("{} is not a directory", .0.display())]
    NoDirectory(PathBuf),
    #[error(
        "A search takes from 1 to {} words of up to {} bytes",
        crate::words::MAX_WORDS,
        crate::words::MAX_WORD_BYTES
    )]
    BadSearch,
    #[error("The index of sessions cannot be written: {0}")]
    Index(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    pub fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Ambiguous { .. } => "Give more of the id, or put its engine in front as shown",
            Self::NotFound { .. } => {
                "`ptln llms ls --all` lists them. Claude Code and Gemini CLI delete theirs after 30 days by default"
            }
            Self::Deleted { .. } => {
                "It cannot be read or resumed unless you restore it. Some engines delete old sessions by themselves"
            }
            Self::Unreadable(problem) => &problem.fix,
            Self::DamagedMarks { .. } => "Mend that file, or move it away to start with none",
            Self::NoDirectory(_) => "Name one that exists",
            Self::BadSearch => "Give a few words that the session has in it",
            Self::Index(_) => "Check the free space. Searches are complete without it, only slower",
            Self::Io(_) => return None,
        };
        Some(hint.to_owned())
    }

    /// Whether what was asked for is at fault.
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::Ambiguous { .. } | Self::NoDirectory(_) | Self::BadSearch)
    }

    pub(crate) fn into_problem(self) -> Problem {
        Problem { message: self.to_string(), fix: self.hint().unwrap_or_default() }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Unreadable(problem)
    }
}
