//! What a live owner has set out to do. It is kept beside the run's lock, and means nothing once that is let go.

use std::collections::BTreeSet;
use std::io::ErrorKind;

use ptln_vocabulary::{Run, Task, TaskRequest, TaskStatus};

use super::Scope;
use crate::{Errand, Error, Line};

const FILE: &str = "remit.json";

/// The tasks that an owner was started for, if not for all.
#[derive(Clone, Debug, Default)]
pub struct Remit(Option<BTreeSet<u32>>);

impl Remit {
    /// One that a person has sent back since has a worker waiting for it.
    pub fn covers(&self, task: &Task) -> bool {
        self.0.as_ref().is_none_or(|indices| indices.contains(&task.index))
            || task.status == TaskStatus::Running
            || task.request.as_ref().is_some_and(TaskRequest::reopens)
    }

    /// What a worker needs in order to take the owner's place.
    pub fn errand(&self, tasks: &[Task]) -> Errand {
        match self.0 {
            None => Errand::WholeRun,
            Some(_) => Errand::Tasks(tasks.iter().filter(|it| self.covers(it)).map(|it| it.index).collect()),
        }
    }
}

impl Line {
    /// That of the run's live owner, if it has one.
    pub fn remit(&self, run_id: &str) -> Result<Option<Remit>, Error> {
        if !self.has_owner(run_id) {
            return Ok(None);
        }
        match fs_err::read(self.home.run_dir(run_id).join(FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Some(Remit::default())),
            read => Ok(Some(Remit(serde_json::from_slice(&read?).map_err(std::io::Error::other)?))),
        }
    }

    pub(super) async fn declare_remit(&self, run: &Run, scope: &Scope) -> Result<(), Error> {
        let indices = match scope {
            Scope::Worklist { max: None } => None,
            Scope::Worklist { max: Some(max) } => {
                let unfinished = self.tasks(run).await?.into_iter().filter(|task| !task.has_ended());
                Some(unfinished.map(|task| task.index).take(*max).collect())
            }
            Scope::Tasks(indices) => Some(indices.clone()),
        };
        let path = self.home.run_dir(&run.id).join(FILE);
        let draft = path.with_extension("new");
        fs_err::write(&draft, serde_json::to_vec(&indices).map_err(std::io::Error::other)?)?;
        Ok(fs_err::rename(draft, path)?)
    }
}
