//! Who takes an interview's turns on this machine. It may name a command, so it is a file and never in the hub.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ptln_vocabulary::{Decision, Draft, RunOptions, Session, short_id};
use serde::{Deserialize, Serialize};

use crate::{Error, Planner};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Seat {
    /// The person's flags and the agent that they first came to, so that carrying on sends the code to no other vendor.
    pub(super) flags: RunOptions,
    pub(super) session: Option<Session>,
    /// The last message that the session knows of.
    pub(super) seen: u64,
    /// The questions that the agent has raised for later, with their choices.
    pub(super) later: Vec<Decision>,
}

impl Seat {
    /// `resolved` is `flags` over the settings, which may name another agent tomorrow.
    pub(super) fn taken_by(self, flags: RunOptions, resolved: &RunOptions) -> Self {
        let (engine, model) = match resolved.cmd {
            Some(_) => (None, None),
            None => (Some(resolved.engine()), resolved.model.clone()),
        };
        Self { flags: RunOptions { engine, model, cmd: resolved.cmd.clone(), ..flags }, ..self }
    }

    pub(super) fn raised(&self, question: &str) -> Option<&Decision> {
        self.later.iter().find(|it| it.text.eq_ignore_ascii_case(question))
    }

    pub(super) fn path(planner: &Planner, draft: &Draft) -> PathBuf {
        planner.line.consultation_dir(&planner.repo, short_id(&draft.id)).join("seat.json")
    }

    pub(super) fn load(path: &Path) -> Result<Self, Error> {
        match fs_err::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            bytes => serde_json::from_slice(&bytes?).map_err(|error| {
                let hint =
                    "Delete it and name the engine again; the draft and its conversation are not in it";
                Error::refused(format!("{} is damaged: {error}", path.display()), hint)
            }),
        }
    }

    pub(super) fn save(&self, path: &Path) -> Result<(), Error> {
        path.parent().map(fs_err::create_dir_all).transpose()?;
        Ok(ptln_config::replace_file(path, &serde_json::to_vec(self).map_err(std::io::Error::other)?)?)
    }
}
