use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{message}")]
    Refused { message: String, hint: String },
    /// A session cannot be resumed until it is told where to run.
    #[error("{message}")]
    NoDirectory { message: String, id: String },
    #[error("{} is damaged: {reason}", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error(transparent)]
    Host(#[from] ptln_mux::Error),
    #[error(transparent)]
    Sessions(#[from] ptln_sessions::Error),
    #[error(transparent)]
    Memory(#[from] ptln_memory::Error),
    #[error(transparent)]
    Config(#[from] ptln_config::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    pub fn refused(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Refused { message: message.into(), hint: hint.into() }
    }

    /// Whether the fault is in what was asked or how things are set up, rather than a breakdown.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Sessions(error) => error.is_usage(),
            Self::Memory(error) => error.is_usage(),
            Self::Io(_) | Self::Host(ptln_mux::Error::Io(_)) => false,
            _ => true,
        }
    }

    /// The next step, where one is known.
    pub fn hint(&self) -> Option<String> {
        match self {
            Self::Refused { hint, .. } | Self::Host(ptln_mux::Error::Failed { fix: hint, .. }) => {
                Some(hint.clone())
            }
            Self::NoDirectory { id, .. } => Some(format!(
                "Say where it should run with `ptln llms move {id} DIR`, or read it with `ptln llms show {id}`"
            )),
            Self::Damaged { .. } => {
                Some("Mend that file or move it aside; it has not been changed".to_owned())
            }
            Self::Host(ptln_mux::Error::NotRunning) => Some("`ptln new` starts one".to_owned()),
            Self::Sessions(error) => error.hint(),
            Self::Memory(error) => error.hint().map(str::to_owned),
            _ => None,
        }
    }

    pub fn with_hint(&self) -> String {
        self.hint().map_or_else(|| self.to_string(), |hint| format!("{self}. {hint}"))
    }
}

impl From<ptln_engines::Problem> for Error {
    fn from(problem: ptln_engines::Problem) -> Self {
        Self::refused(problem.message, problem.fix)
    }
}
