//! What a person can see of runs and ask of them, from any process.
//!
//! A request is recorded first. The run's owner carries it out, and if there is none this process
//! becomes the owner.

use std::path::Path;
use std::time::Duration;

use ptln_git::Repo;
use ptln_hub::{
    AcceptTask, GetRun, GetTask, LastCursor, ListEvents, ListRuns, ListTasks, RequestRun, RequestTask,
    RunFilter, TaskFilter,
};
use ptln_process::Launcher;
use ptln_vocabulary::{Event, Run, RunRequest, Task, TaskRequest, TaskStatus};

use crate::owner::{Scope, look_into};
use crate::{Error, Line, Observer, Progress};

/// A lock's release cannot be watched for, so it is looked at this often.
const OWNER_POLL: Duration = Duration::from_millis(50);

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
        let nothing =
            || Error::refused(format!("Task {} has no change to show", task.index), "See `ptln runs show`");
        let edits = match self.uncommitted(&repo, run, task).await? {
            Some((tree, work)) => Some(tree.snapshot(&work, "Uncommitted edits").await?),
            None => None,
        };
        let (base, tip) =
            task.base.as_ref().zip(edits.as_ref().or(task.commit.as_ref())).ok_or_else(nothing)?;
        if stat {
            return Ok(repo.diff_stat(base, tip).await? + "\n");
        }
        let too_long =
            || Error::refused("The diff is too long to show", format!("Use `git diff {base} {tip}`"));
        repo.patch(base, tip, ptln_process::Output::MAX_BYTES).await?.ok_or_else(too_long)
    }

    /// Has `request` carried out for each task, and waits for that. It gives the tasks as they then are.
    pub async fn request(
        &self,
        run: &Run,
        indices: &[u32],
        request: TaskRequest,
        observer: Observer<'_>,
    ) -> Result<Vec<Task>, Error> {
        if request == TaskRequest::Discard && run.spec.chain.is_some() {
            self.require_chain_end(run, indices).await?;
        }
        let cursor = self.hub.call(LastCursor).await?;
        for &index in indices {
            if self.is_live(run) && self.task(run, index).await?.status == TaskStatus::Running {
                let hint = format!("Wait for it, or run `ptln runs stop {}`", run.short_id());
                return Err(Error::refused(format!("Task {index} is being worked on"), hint));
            }
            self.hub.call(RequestTask { run: run.id.clone(), index, request: request.clone() }).await?;
        }
        self.see_through(run, indices, cursor, observer).await
    }

    /// A commit that a later task stands on would stay in the chain, whatever was said of it.
    async fn require_chain_end(&self, run: &Run, indices: &[u32]) -> Result<(), Error> {
        let tasks = self.tasks(run).await?;
        let commits: Vec<_> =
            tasks.iter().filter(|task| indices.contains(&task.index)).flat_map(|task| &task.commit).collect();
        match tasks.iter().rfind(|task| task.base.as_ref().is_some_and(|base| commits.contains(&base))) {
            Some(later) => {
                Err(Error::refused(format!("Task {} builds on that one", later.index), "Discard it first"))
            }
            None => Ok(()),
        }
    }

    /// Records that the person takes the task's commit, which must be all that its branch and worktree hold.
    pub async fn accept(&self, run: &Run, task: &Task, observer: Observer<'_>) -> Result<Task, Error> {
        self.hub.actor().require_person()?;
        let name = format!("{}/{}", run.short_id(), task.index);
        let regate = |what: &str| {
            Error::refused(format!("Task {name} {what}"), format!("Run `ptln runs regate {name}` first"))
        };
        if !task.has_ended() || task.branch.is_none() {
            return Err(Error::refused(
                format!("Task {name} has nothing to accept"),
                format!("See `ptln runs show {name}`"),
            ));
        }
        let commit = task
            .judgment()
            .map(|gate| gate.commit.clone())
            .ok_or_else(|| regate("has no commit that the gate has judged"))?;
        let repo = look_into(run).await?;
        let present = match (self.uncommitted(&repo, run, task).await?, &task.branch) {
            (Some((tree, work)), _) => Some(tree.snapshot(&work, "Uncommitted edits").await?),
            (None, Some(branch)) if !run.spec.no_commit && task.branch != run.spec.chain => {
                repo.branch_tip(branch).await?
            }
            (None, _) => None,
        };
        if let Some(present) = present.filter(|present| *present != commit)
            && (!run.spec.no_commit || repo.change(&commit, &present).await?.files > 0)
        {
            return Err(regate("has changed since the gate judged it"));
        }
        let cursor = self.hub.call(LastCursor).await?;
        self.hub.call(AcceptTask { run: run.id.clone(), index: task.index, commit }).await?;
        Ok(self.see_through(run, &[task.index], cursor, observer).await?.remove(0))
    }

    /// Asks a live run to wait once its present steps are over.
    pub async fn pause(&self, run: &Run) -> Result<(), Error> {
        if !self.is_live(run) {
            return Err(Error::refused(
                format!("Run {} is not running", run.short_id()),
                "See `ptln runs ls`",
            ));
        }
        Ok(self.hub.call(RequestRun { run: run.id.clone(), request: RunRequest::Pause }).await?)
    }

    /// Stops the runs, and waits until none of their processes is left.
    pub async fn stop(&self, runs: &[Run], observer: Observer<'_>) -> Result<(), Error> {
        self.hub.actor().require_person()?;
        for run in runs {
            self.hub.call(RequestRun { run: run.id.clone(), request: RunRequest::Stop }).await?;
        }
        for run in runs {
            // An owner that ends in good order clears the request. Otherwise we end the run in its place.
            while self.run(&run.id).await?.request.is_some() && !observer.stop.is_cancelled() {
                if !self.own(&run.id, Scope::Tasks(Vec::new()), None, observer).await? {
                    tokio::time::sleep(OWNER_POLL).await;
                }
            }
        }
        Ok(())
    }

    async fn see_through(
        &self,
        run: &Run,
        indices: &[u32],
        start: i64,
        observer: Observer<'_>,
    ) -> Result<Vec<Task>, Error> {
        let (mut cursor, mut owned) = (start, false);
        loop {
            let mut tasks = Vec::new();
            for &index in indices {
                tasks.push(self.task(run, index).await?);
            }
            // As owner we have reported each step already.
            for (at, event) in if owned { Vec::new() } else { self.events(run, None, cursor).await? } {
                cursor = at;
                if let Some((task, message)) =
                    tasks.iter().find(|task| event.task == Some(task.index)).zip(event.message)
                {
                    observer.watcher.see(Progress::Step(task, &message));
                }
            }
            if owned
                || observer.stop.is_cancelled()
                || tasks.iter().all(|task| task.has_ended() && task.request.is_none())
            {
                return match tasks.iter().find_map(|task| task.refusal.as_ref()) {
                    Some(reason) => Err(Error::refused(reason, "Nothing was lost")),
                    None => Ok(tasks),
                };
            }
            owned = self.own(&run.id, Scope::Tasks(indices.to_vec()), None, observer).await?;
            if !owned {
                tokio::time::sleep(OWNER_POLL).await;
            }
        }
    }
}
