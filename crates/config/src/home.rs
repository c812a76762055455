use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::{Error, SettingsFile};

/// The folder of everything that `ptln` stores: `$PARTYLINE_HOME`, or `~/.partyline`.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    pub fn from_environment() -> Result<Self, Error> {
        let named = std::env::var_os("PARTYLINE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = named.or_else(|| Some(std::env::home_dir()?.join(".partyline")));
        let home = Self::at(&path.ok_or(Error::NoHome)?)?;
        // To a confined child the folder looks empty, which must not pass for having no runs.
        if ptln_process::is_confined_within(home.root()) { Err(Error::Hidden(home.0)) } else { Ok(home) }
    }

    /// Creates the folder if need be, readable by its owner alone because logs quote private code.
    pub fn at(path: &Path) -> Result<Self, Error> {
        std::fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(path)
            .map_err(|error| std::io::Error::other(format!("Cannot create {}: {error}", path.display())))?;
        Ok(Self(fs_err::canonicalize(path)?))
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("hub.sqlite")
    }

    pub fn settings(&self) -> SettingsFile {
        SettingsFile::new(self.0.join("settings.toml"))
    }

    /// The catalogue in `mcp.json`.
    pub fn mcp_servers(&self) -> Result<Vec<crate::McpServer>, Error> {
        crate::catalogue::read(&self.0.join("mcp.json"))
    }

    /// The secret from which this machine's signing key is made.
    pub fn machine_seed(&self) -> Result<[u8; 32], Error> {
        crate::secrets::seed(&self.0.join("keys/machine"))
    }

    pub fn runs_dir(&self) -> PathBuf {
        self.0.join("runs")
    }

    pub fn run_dir(&self, run_id: &str) -> PathBuf {
        self.runs_dir().join(run_id)
    }

    /// The outcomes of checks.
    pub fn cache_dir(&self) -> PathBuf {
        self.0.join("cache/checks")
    }

    /// Idle worktrees and build caches.
    pub fn pools_dir(&self) -> PathBuf {
        self.0.join("cache/pools")
    }

    /// Each project's facts.
    pub fn projects_dir(&self) -> PathBuf {
        self.0.join("projects")
    }

    /// The indexes of those facts.
    pub fn memory_cache_dir(&self) -> PathBuf {
        self.0.join("cache/memory")
    }

    /// What it takes to put other tools' settings back as they were.
    pub fn edits_dir(&self) -> PathBuf {
        self.0.join("edits")
    }

    /// The index of engines' sessions.
    pub fn sessions_cache_dir(&self) -> PathBuf {
        self.0.join("cache/sessions")
    }

    /// The sessions that the user has pinned, renamed, archived or moved.
    pub fn session_marks(&self) -> PathBuf {
        self.0.join("session-marks.json")
    }

    /// The host's socket, and a folder for each session that it runs.
    pub fn host_dir(&self) -> PathBuf {
        self.0.join("host")
    }

    /// The commands that this machine's owner has let work items run.
    pub fn approvals_dir(&self) -> PathBuf {
        self.root().join("approved")
    }

    pub fn slots_dir(&self) -> PathBuf {
        self.0.join("slots")
    }

    /// For worktrees that cannot stand beside their repository.
    pub fn worktrees_dir(&self) -> PathBuf {
        self.0.join("worktrees")
    }
}

/// `path` for a person to read, with `~` for their home folder.
pub fn tilde(path: &Path) -> String {
    match std::env::home_dir()
        .filter(|home| home.parent().is_some())
        .and_then(|home| path.strip_prefix(home).ok())
    {
        Some(rest) => Path::new("~").join(rest).components().as_path().display().to_string(),
        None => path.display().to_string(),
    }
}
