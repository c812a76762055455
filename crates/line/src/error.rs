#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What was asked cannot be done as things stand.
    #[error("{message}")]
    Refused { message: String, hint: String },
    #[error("{message}")]
    CannotResume { message: String, hint: String },
    /// A consulted agent's turn failed.
    #[error("{message}")]
    Unanswered { message: String, hint: String },
    /// Why a task cannot go on, with any next step in the same words. It becomes the task's detail.
    #[error("{0}")]
    Obstacle(String),
    #[error("The worklist holds no tasks")]
    EmptyWorklist,
    #[error(transparent)]
    Config(#[from] ptln_config::Error),
    #[error(transparent)]
    Hub(#[from] ptln_hub::Error),
    #[error(transparent)]
    Git(#[from] ptln_git::Error),
    #[error(transparent)]
    Forge(#[from] ptln_forge::Error),
    #[error(transparent)]
    Memory(#[from] ptln_memory::Error),
    #[error(transparent)]
    Rules(#[from] ptln_gate::Error),
    #[error(transparent)]
    Process(#[from] ptln_process::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    pub fn refused(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Refused { message: message.into(), hint: hint.into() }
    }

    pub(crate) fn obstacle(message: impl Into<String>) -> Self {
        Self::Obstacle(message.into())
    }

    pub fn is_disk_full(&self) -> bool {
        match self {
            Self::Hub(ptln_hub::Error::Store(error)) => error.is_disk_full(),
            Self::Io(error) | Self::Memory(ptln_memory::Error::Io(error)) => {
                error.kind() == std::io::ErrorKind::StorageFull
            }
            _ => false,
        }
    }

    /// Whether the fault is in what was asked or how things are set up, rather than a breakdown.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Memory(error) => error.is_usage(),
            Self::Hub(ptln_hub::Error::Store(_))
            | Self::Io(_)
            | Self::Process(_)
            | Self::Unanswered { .. } => false,
            _ => true,
        }
    }

    pub fn with_hint(&self) -> String {
        self.hint().map_or_else(|| self.to_string(), |hint| format!("{self}. {hint}"))
    }

    /// The next step, where one is known.
    pub fn hint(&self) -> Option<&str> {
        use ptln_git::Error as Git;
        Some(match self {
            _ if self.is_disk_full() => "Free some space; `ptln runs resume` then carries on",
            Self::Refused { hint, .. } | Self::CannotResume { hint, .. } | Self::Unanswered { hint, .. } => {
                hint
            }
            Self::Forge(error) => return error.hint(),
            Self::Memory(error) => return error.hint(),
            Self::Git(Git::NoRemote) => "Add one with `git remote add`, or use --merge-policy manual",
            Self::EmptyWorklist => {
                "Write one task a line; blank lines and lines that start with # are skipped"
            }
            Self::Config(ptln_config::Error::Damaged { .. }) => "Mend that file; it has not been changed",
            Self::Config(ptln_config::Error::DamagedKey(_)) => {
                "Restore it, or move it aside: then pin the key that `ptln log verify` names before you touch an older run"
            }
            Self::Config(ptln_config::Error::Rejected { .. }) => "`ptln settings set --help` lists the keys",
            Self::Hub(ptln_hub::Error::NoSuchRun(_)) => "`ptln runs ls --all` lists the runs",
            Self::Hub(ptln_hub::Error::NoSuchItem(_)) => "`ptln plan ls` lists them",
            Self::Hub(ptln_hub::Error::PeopleOnly) => "Run it from your own terminal",
            Self::Hub(ptln_hub::Error::Store(_)) => {
                "Check the disk. If the file is damaged, restore it or move it aside: branches do not depend on it"
            }
            Self::Git(Git::NotARepository { .. }) => "Run this inside a git repository, or try `ptln demo`",
            Self::Git(Git::NoCommits) => "Make a first commit, for tasks to fork from",
            Self::Git(Git::NoSuchBase(_) | Git::NoDefaultBranch) => "Name an existing branch with --base",
            Self::Git(Git::Locked(_)) => "Release it with `git worktree unlock`",
            Self::Git(Git::Process(ptln_process::Error::Spawn { .. })) => "Install git, and put it on PATH",
            Self::Rules(ptln_gate::Error::Invalid { .. }) => {
                "Mend the file, and commit it if the base branch has it"
            }
            _ => return None,
        })
    }
}

impl From<ptln_engines::Problem> for Error {
    fn from(problem: ptln_engines::Problem) -> Self {
        Self::refused(problem.message, problem.fix)
    }
}
