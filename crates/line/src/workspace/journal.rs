//! What a crash must not make us forget about a worktree's scripts.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ptln_git::Fingerprint;
use serde::{Deserialize, Serialize};

use super::Role;
use crate::Error;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Entries {
    /// The slot of a set-up that has not been torn down.
    pub(super) slot: Option<u32>,
    /// While a script runs, the paths that were work before it started.
    pub(super) work_before_script: Option<BTreeSet<String>>,
    /// Files that scripts wrote. They are not work unless someone writes them again.
    pub(super) by_scripts: Fingerprint,
}

pub(super) struct Journal(PathBuf);

impl Journal {
    pub(super) fn new(log_dir: &Path, role: Role) -> Self {
        Self(log_dir.join(format!("{}-workspace.json", role.name())))
    }

    pub(super) fn read(&self) -> Result<Entries, Error> {
        match fs_err::read(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Entries::default()),
            bytes => serde_json::from_slice(&bytes?).map_err(|error| {
                Error::refused(format!("{} is damaged: {error}", self.0.display()), "Delete it")
            }),
        }
    }

    pub(super) fn update(&self, change: impl FnOnce(&mut Entries)) -> Result<(), Error> {
        let mut entries = self.read()?;
        change(&mut entries);
        self.0.parent().map(fs_err::create_dir_all).transpose()?;
        Ok(ptln_config::replace_file(&self.0, &serde_json::to_vec(&entries).map_err(std::io::Error::from)?)?)
    }
}
