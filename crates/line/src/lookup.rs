//! Finding runs and tasks, and reading what they hold.

use std::path::Path;

use ptln_git::Repo;
use ptln_hub::{GetRun, GetTask, ListEvents, ListRuns, ListTasks, RunFilter, TaskFilter};
use ptln_process::Launcher;
use ptln_vocabulary::{Event, Run, Task};

use crate::owner::{earlier_halt, look_into};
use crate::{Error, Line};

#[derive(Clone, Debug)]
pub struct RunView {
    pub run: Run,
    /// Whether a process owns it now.
    pub live: bool,
}

impl RunView {
    pub fn is_interrupted(&self) -> bool {
        self.run.owned && !self.live
    }

    /// Whether a person, a limit or a crash ended it before its tasks did.
    pub fn was_cut_short(&self) -> bool {
        !self.live && earlier_halt(&self.run).is_some()
    }
}

/// A run, and perhaps one of its tasks.
#[derive(Clone, Debug)]
pub struct Target {
    pub run: Run,
    pub index: Option<u32>,
}

impl Line {
    /// The repository that `dir` is in, as runs record it.
    pub async fn repo_at(dir: &Path) -> Option<std::path::PathBuf> {
        Repo::discover(Launcher::direct(), dir).await.ok().map(|repo| repo.identity().to_owned())
    }

    /// Newest first.
    pub async fn runs(&self, filter: RunFilter) -> Result<Vec<RunView>, Error> {
        Ok(self.hub.call(ListRuns { filter }).await?.into_iter().map(|run| self.view(run)).collect())
    }

    pub fn view(&self, run: Run) -> RunView {
        RunView { live: run.owned && self.is_live(&run), run }
    }

    pub async fn run(&self, id: &str) -> Result<Run, Error> {
        Ok(self.hub.call(GetRun { run: id.to_owned() }).await?)
    }

    pub async fn tasks(&self, run: &Run) -> Result<Vec<Task>, Error> {
        let filter = TaskFilter { run: Some(run.id.clone()), ..TaskFilter::default() };
        Ok(self.hub.call(ListTasks { filter }).await?.into_iter().map(|(_, task)| task).collect())
    }

    pub async fn task(&self, run: &Run, index: u32) -> Result<Task, Error> {
        Ok(self.hub.call(GetTask { run: run.id.clone(), index }).await?)
    }

    pub async fn events(&self, run: &Run, task: Option<u32>, after: i64) -> Result<Vec<(i64, Event)>, Error> {
        Ok(self.hub.call(ListEvents { run: run.id.clone(), task, after }).await?)
    }

    /// The run whose id starts with `prefix` or, with none, the latest in the repository at `dir`.
    pub async fn find_run(&self, prefix: Option<&str>, dir: &Path) -> Result<Run, Error> {
        let filter = match prefix {
            Some(prefix) => {
                RunFilter { id_prefix: Some(prefix.to_lowercase()), limit: Some(2), ..RunFilter::default() }
            }
            None => RunFilter { repo: Self::repo_at(dir).await, limit: Some(1), ..RunFilter::default() },
        };
        let mut runs = self.hub.call(ListRuns { filter }).await?;
        match (runs.pop(), prefix) {
            (Some(run), _) if runs.is_empty() => Ok(run),
            (Some(_), _) => Err(Error::refused("More than one run's id starts that way", "Type more of it")),
            (None, Some(prefix)) => Err(ptln_hub::Error::NoSuchRun(prefix.to_owned()).into()),
            (None, None) => {
                Err(Error::refused("There are no runs here yet", "Start one with `ptln work \"<task>\"`"))
            }
        }
    }

    /// The task that `target` means: the one named, or the run's only one, or its only held one.
    pub async fn find_task(&self, target: &Target) -> Result<Task, Error> {
        if let Some(index) = target.index {
            return self.task(&target.run, index).await;
        }
        let mut tasks = self.tasks(&target.run).await?;
        if tasks.len() > 1 {
            tasks.retain(Task::is_held);
        }
        <[Task; 1]>::try_from(tasks).map(|[task]| task).map_err(|_| {
            let id = target.run.short_id();
            Error::refused(
                format!("Run {id} has several tasks"),
                format!("Name one, as in {id}/1; `ptln runs show {id}` lists them"),
            )
        })
    }

    /// The task's change as a patch, or as a list of files. Edits not yet committed count.
    pub async fn diff(&self, run: &Run, task: &Task, stat: bool) -> Result<String, Error> {
        let repo = look_into(run).await?;
        let edits = match self.uncommitted(&repo, run, task).await? {
            Some((tree, work)) => Some(tree.snapshot(&work, "Uncommitted edits").await?),
            None => None,
        };
        Self::diff_to(&repo, task, edits.as_ref().or(task.commit.as_ref()), stat).await
    }

    /// The patch of the task's commit, whatever its worktree holds.
    pub async fn committed_diff(&self, run: &Run, task: &Task) -> Result<String, Error> {
        Self::diff_to(&look_into(run).await?, task, task.commit.as_ref(), false).await
    }

    async fn diff_to(repo: &Repo, task: &Task, tip: Option<&String>, stat: bool) -> Result<String, Error> {
        let nothing =
            || Error::refused(format!("Task {} has no change to show", task.index), "See `ptln runs show`");
        let (base, tip) = task.base.as_ref().zip(tip).ok_or_else(nothing)?;
        if stat {
            return Ok(repo.diff_stat(base, tip).await? + "\n");
        }
        let too_long =
            || Error::refused("The diff is too long to show", format!("Use `git diff {base} {tip}`"));
        repo.patch(base, tip, ptln_process::Output::MAX_BYTES).await?.ok_or_else(too_long)
    }
}
