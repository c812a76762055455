//! Filing a run, and setting it going.

use std::path::PathBuf;

use ptln_git::Repo;
use ptln_hub::{CreateRun, Halt, ListRuns, RunFilter};
use ptln_memory::{Memory, Place, Writer};
use ptln_vocabulary::{
    CheckPolicy, Criterion, Promotion, Run, RunKind, RunOptions, RunSpec, Task, TaskRequest,
};

use crate::doctor::{Examination, Ready};
use crate::footing::Footing;
use crate::owner::{Scope, earlier_halt};
use crate::{Error, Line, Observer, lock, worklist};

/// What a person has asked to be built.
#[derive(Clone, Debug)]
pub struct Order {
    pub kind: RunKind,
    /// Anywhere inside the repository.
    pub dir: PathBuf,
    pub source: String,
    pub title: String,
    pub tasks: Vec<String>,
    /// For each task in turn, if they are promoted: where it comes from, and the revision of that item that was judged.
    pub promotions: Vec<(Promotion, u64)>,
    pub base: Option<String>,
    pub chain: Option<String>,
    pub name: Option<String>,
    pub no_commit: bool,
    pub globals: Option<String>,
    /// By id or title. One that does not exist is started.
    pub thread: Option<String>,
    pub criteria: Vec<Criterion>,
    pub check_policies: Vec<CheckPolicy>,
    /// Only what the person gave, to go over their settings.
    pub options: RunOptions,
}

/// A run that is ready for an owner.
pub struct Pending {
    pub run: String,
    footing: Option<Footing>,
}

impl Pending {
    pub fn new(run: String) -> Self {
        Self { run, footing: None }
    }
}

impl Line {
    /// Files a new run, if nothing would stop it. With `restart`, the worklist's last run is discarded first.
    pub async fn file(&self, order: Order, restart: bool, observer: Observer<'_>) -> Result<Pending, Error> {
        self.hub.actor().require_person()?;
        order.validate()?;
        let mut exam = Examination::default();
        let Some(ready) = exam
            .all(&self.home, &order.dir, order.base.as_deref(), order.options.clone(), &order.check_policies)
            .await
        else {
            return Err(exam.error.expect("an examination is only unready for a reason"));
        };
        exam.warnings().for_each(|warning| observer.notice(warning));
        order.check_branches(&ready).await?;
        let memory = self.memory_for(&ready.repo, &order);
        let mut thread = memory.seat()?.thread;
        if order.thread.is_some() && !thread.exists() {
            thread = memory.start_thread()?.0;
            observer.notice(&format!("Started the thread {}, which is empty", thread.id));
        }
        let thread = order.thread.as_ref().map(|_| thread.id);

        match self.latest_run(&ready.repo, &order).await? {
            Some(last) if restart => self.discard_run(&last, observer).await?,
            Some(last) if last.tally.unfinished > 0 && order.kind == RunKind::Crank => {
                self.require_no_owner(&last)?;
                let notice = format!(
                    "Starting anew, though run {0} is unfinished (`ptln runs resume {0}`)",
                    last.short_id()
                );
                observer.notice(&notice);
            }
            _ => {}
        }
        let Order {
            kind,
            source,
            title,
            tasks,
            promotions,
            chain,
            name,
            no_commit,
            globals,
            criteria,
            check_policies,
            ..
        } = order;
        let Ready { repo, mut options, base_branch, checkout_files, footing } = ready;
        options.workers.take_if(|_| chain.is_some());
        let (repo, checkout) = (repo.identity().to_owned(), repo.checkout().to_owned());
        let spec = RunSpec {
            kind,
            repo,
            checkout,
            source,
            title,
            base_branch,
            chain,
            name,
            no_commit,
            globals,
            checkout_files,
            criteria,
            check_policies,
            thread,
        };
        let id = uuid::Uuid::new_v4().to_string();
        self.hub.call(CreateRun { id: id.clone(), spec, options, tasks, promotions }).await?;
        Ok(Pending { run: id, footing: Some(footing) })
    }

    /// Owns the run until it has finished, or has done `max` tasks, or cannot go on.
    pub async fn work(
        &self,
        pending: Pending,
        mut max: Option<usize>,
        observer: Observer<'_>,
    ) -> Result<(), Error> {
        let Pending { run: id, mut footing } = pending;
        loop {
            let before = self.run(&id).await?;
            if !self.own(&id, Scope::Worklist { max }, footing.take(), observer).await? {
                return Err(already_owned(&before));
            }
            // A person may have raised the limit while the owner was already winding down for it.
            let after = self.run(&id).await?;
            if after.options == before.options || !matches!(earlier_halt(&after), Some(Halt::Paused(_))) {
                return Ok(());
            }
            max = max.map(|max| {
                max.saturating_sub(before.tally.unfinished.saturating_sub(after.tally.unfinished))
            });
        }
    }

    /// Starts an owner that outlives this process and its terminal, and waits until it has the run.
    pub async fn detach(&self, run_id: &str, max: Option<usize>) -> Result<(), Error> {
        let max = max.map(|max| format!("--max={max}"));
        let args: Vec<_> =
            ["runs", "resume", run_id, "--detached"].into_iter().chain(max.as_deref()).collect();
        self.start_worker(run_id, &args).await.map(drop)
    }

    pub(crate) fn memory_for(&self, repo: &Repo, order: &Order) -> Memory {
        Memory::new(self.home.clone(), Place::of(repo), order.thread.clone(), Writer::Person)
    }

    pub(crate) async fn latest_run(&self, repo: &Repo, order: &Order) -> Result<Option<Run>, Error> {
        let (repo, source) = (Some(repo.identity().to_owned()), Some(order.source.clone()));
        Ok(self
            .hub
            .call(ListRuns { filter: RunFilter { repo, source, limit: Some(1), ..RunFilter::default() } })
            .await?
            .pop())
    }

    /// Last task first, so that a chain's branch is wound back step by step. Accepted and landed work stays.
    async fn discard_run(&self, run: &Run, observer: Observer<'_>) -> Result<(), Error> {
        self.require_no_owner(run)?;
        let tasks = self.tasks(run).await?;
        let is_taken = |task: &Task| task.accepted.is_some() || task.has_landed();
        let doomed = tasks
            .iter()
            .rev()
            .take_while(|task| run.spec.chain.is_none() || !is_taken(task))
            .filter(|task| !is_taken(task) && !task.discarded)
            .map(|task| task.index);
        let (doomed, quiet) = (doomed.collect::<Vec<_>>(), observer.silenced());
        for batch in doomed.chunks(if run.spec.chain.is_some() { 1 } else { usize::MAX }) {
            self.request(run, batch, TaskRequest::Discard, quiet).await?;
        }
        let notice =
            format!("Discarded run {0}; its work is under refs/partyline/rescue/{0}-*", run.short_id());
        observer.notice(&notice);
        Ok(())
    }

    pub(crate) fn is_live(&self, run: &Run) -> bool {
        self.has_owner(&run.id)
    }

    /// Whether a process holds the run's lock now.
    pub fn has_owner(&self, run_id: &str) -> bool {
        lock::is_held(&self.home.run_dir(run_id))
    }

    pub(crate) fn require_no_owner(&self, run: &Run) -> Result<(), Error> {
        if self.is_live(run) { Err(already_owned(run)) } else { Ok(()) }
    }
}

pub(crate) fn already_owned(run: &Run) -> Error {
    let id = run.short_id();
    let hint = format!("Watch it with `ptln runs logs {id} --follow`, or end it with `ptln runs stop {id}`");
    Error::CannotResume { message: format!("Run {id} is still being worked on by another process"), hint }
}

impl Order {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        if self.promotions.is_empty() {
            worklist::validate(&self.tasks)?;
        }
        let unlisted = self
            .criteria
            .iter()
            .filter_map(|it| it.task)
            .find(|&index| index == 0 || index as usize > self.tasks.len());
        if let Some(index) = unlisted {
            return Err(Error::refused(
                format!("A criterion is for task {index}, which is not listed"),
                "Tasks count from 1; --dry-run lists them",
            ));
        }
        if self.no_commit && (self.options.lands() || self.options.opens_pull_requests()) {
            return Err(Error::refused(
                "With --no-commit there is nothing to land or to push",
                "Leave out one or the other",
            ));
        }
        Ok(())
    }

    /// Refuses a branch that the run could not move without harm, and flags that would do nothing.
    pub(crate) async fn check_branches(&self, ready: &Ready) -> Result<(), Error> {
        if (self.options.draft.is_some() || self.options.git_provider.is_some())
            && !ready.options.opens_pull_requests()
        {
            return Err(Error::refused(
                "--draft and --git-provider are about pull requests",
                "Add --merge-policy pr",
            ));
        }
        if ready.options.review == Some(false) && self.criteria.iter().any(|it| it.command.is_none()) {
            return Err(Error::refused(
                "A criterion with no command needs a reviewer",
                "Give it a command, or leave out --no-review",
            ));
        }
        let Some(branch) = self.chain.as_ref().or(self.name.as_ref()) else { return Ok(()) };
        if !ready.repo.is_valid_branch_name(branch).await? {
            return Err(Error::refused(
                format!("`{branch}` cannot be a branch's name"),
                "Use letters, digits, - and /",
            ));
        }
        if *branch == ready.base_branch {
            return Err(Error::refused(format!("`{branch}` is the base branch"), "Choose another name"));
        }
        if let Some(path) = ready.repo.checkout_of(branch).await? {
            let message = format!("`{branch}` is checked out in {}", path.display());
            return Err(Error::refused(
                message,
                "Choose another name, or switch that checkout to another branch",
            ));
        }
        if self.chain.is_some() && self.options.workers() > 1 {
            return Err(Error::refused(
                "A chain builds one task at a time",
                "Leave out --workers or --branch",
            ));
        }
        Ok(())
    }
}
