//! The live sessions that engines themselves publish, whoever hosts them.

use std::path::PathBuf;

use ptln_process::Launcher;
use ptln_vocabulary::{Activity, Engine};

use crate::engine::{claude, codex};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Running {
    pub engine: Engine,
    pub id: String,
    pub pid: u32,
    pub cwd: Option<PathBuf>,
    pub activity: Option<Activity>,
    /// What it waits for.
    pub reason: Option<String>,
}

/// Starts no process. What a dead process left behind is passed over.
pub fn running(launcher: &Launcher) -> Vec<Running> {
    [claude::running::list(launcher), codex::running::list(launcher)].concat()
}

/// Where a change may alter what [`running`] gives. They need not exist yet.
pub fn running_folders(launcher: &Launcher) -> Vec<PathBuf> {
    vec![claude::running::folder(launcher), codex::running::folder(launcher)]
}

/// Whether a session of `engine` that [`running`] leaves out is known not to be running.
pub fn lists_running(launcher: &Launcher, engine: Engine) -> bool {
    engine == Engine::Claude && claude::running::folder(launcher).is_dir()
}
