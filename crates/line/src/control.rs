//! What a person can ask of a run, from any process.
//!
//! A request is recorded first. The run's owner carries it out, and if there is none this process
//! becomes the owner.

use std::collections::BTreeSet;
use std::time::Duration;

use ptln_hub::{AcceptTask, LastCursor, RequestRun, RequestTask};
use ptln_vocabulary::{Run, RunKind, RunRequest, Sequel, Task, TaskRequest, TaskStatus};

use crate::owner::{Scope, look_into};
use crate::{Error, Line, Observer, Progress, doctor, worklist};

/// A lock's release cannot be watched for, so it is looked at this often.
const OWNER_POLL: Duration = Duration::from_millis(50);

impl Line {
    /// Has `request` carried out for each task, and waits for that. It gives the tasks as they then are.
    pub async fn request(
        &self,
        run: &Run,
        indices: &[u32],
        request: TaskRequest,
        observer: Observer<'_>,
    ) -> Result<Vec<Task>, Error> {
        let mut indices = indices.to_vec();
        if request.abandons() {
            self.require_chain_end(run, &indices).await?;
        }
        if request == TaskRequest::Discard {
            indices.extend(self.promoted_to_follow(run, &indices).await?);
        }
        let cursor = self.hub.call(LastCursor).await?;
        for &index in &indices {
            if self.is_live(run) && self.task(run, index).await?.status == TaskStatus::Running {
                let hint = format!("Wait for it, or run `ptln runs stop {}`", run.short_id());
                return Err(Error::refused(format!("Task {index} is being worked on"), hint));
            }
            self.hub.call(RequestTask { run: run.id.clone(), index, request: request.clone() }).await?;
        }
        self.see_through(run, &indices, cursor, observer).await
    }

    /// The promoted tasks that have not begun and wait for one of `indices`. They go back to the backlog with it.
    async fn promoted_to_follow(&self, run: &Run, indices: &[u32]) -> Result<Vec<u32>, Error> {
        let tasks =
            if run.spec.kind == RunKind::Plan { self.tasks(run).await? } else { return Ok(Vec::new()) };
        let later: BTreeSet<_> =
            indices.iter().flat_map(|&index| worklist::dependents(run, &tasks, index)).collect();
        let waiting = tasks.iter().filter(|task| later.contains(&task.index) && task.branch.is_none());
        Ok(waiting.map(|task| task.index).filter(|index| !indices.contains(index)).collect())
    }

    /// A commit that a later task stands on would stay in the chain, whatever was said of it.
    async fn require_chain_end(&self, run: &Run, indices: &[u32]) -> Result<(), Error> {
        let tasks = self.tasks(run).await?;
        let going: BTreeSet<_> = indices.iter().collect();
        let stays = |task: &Task| !going.contains(&task.index);
        if !tasks.iter().any(|task| stays(task) && task.branch.is_some()) {
            return Ok(());
        }
        let mut asked = tasks.iter().filter(|task| !stays(task));
        match asked.find_map(|task| worklist::last_built_on(run, &tasks, task, stays)) {
            Some(later) => {
                Err(Error::refused(format!("Task {} builds on that one", later.index), "Discard it first"))
            }
            None => Ok(()),
        }
    }

    /// Accepts the task's commit, and waits for what follows. Promoted work has its pull request readied.
    pub async fn accept(&self, run: &Run, task: &Task, observer: Observer<'_>) -> Result<Task, Error> {
        let sequel = (task.promotion.is_some() && run.options.opens_pull_requests()).then_some(Sequel::Ready);
        let cursor = self.hub.call(LastCursor).await?;
        self.record_acceptance(run, task, sequel).await?;
        Ok(self.see_through(run, &[task.index], cursor, observer).await?.remove(0))
    }

    /// Records that the person takes the task's commit, which must be all that its branch and worktree hold.
    pub async fn record_acceptance(
        &self,
        run: &Run,
        task: &Task,
        sequel: Option<Sequel>,
    ) -> Result<(), Error> {
        self.hub.actor().require_person()?;
        let name = run.task_name(task);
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
        if sequel == Some(Sequel::Land) {
            doctor::require_git_to_land().await?;
        }
        self.hub.call(AcceptTask { run: run.id.clone(), index: task.index, commit, sequel }).await?;
        Ok(())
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

    pub(crate) async fn see_through(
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
