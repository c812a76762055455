//! Readying an earlier run to carry on.

use std::collections::HashSet;

use ptln_git::Repo;
use ptln_hub::{ExtendRun, ResumeRun, ReviseWorklist};
use ptln_process::Launcher;
use ptln_vocabulary::{Run, RunOptions, Task, TaskStatus};

use crate::doctor::Examination;
use crate::lock::RunLock;
use crate::owner::{earlier_halt, look_into};
use crate::{Error, Line, Observer, Order, Pending, worklist};

impl Line {
    /// Readies the latest run of `order`'s worklist to carry on, with the worklist as it is now.
    pub async fn reopen(&self, order: Order, observer: Observer<'_>) -> Result<Pending, Error> {
        order.validate()?;
        let repo = Repo::discover(Launcher::direct(), &order.dir).await?;
        let Some(run) = self.latest_run(&repo, &order).await? else {
            let message = format!("There is no run of {} in this repository to resume", order.title);
            return Err(Error::CannotResume { message, hint: "Leave out --resume to start one".to_owned() });
        };
        self.require_no_owner(&run)?;
        let spec = &run.spec;
        let differs =
            |given: &Option<String>, fixed: Option<&String>| given.is_some() && given.as_ref() != fixed;
        let other_base = order
            .base
            .as_ref()
            .is_some_and(|base| !format!("/{base}").ends_with(&format!("/{}", spec.base_branch)));
        let thread = order.thread.as_ref().map(|_| self.memory_for(&repo, &order).seat()).transpose()?;
        if other_base
            || differs(&thread.map(|seat| seat.thread.id), spec.thread.as_ref())
            || differs(&order.chain, spec.chain.as_ref())
            || differs(&order.globals, spec.globals.as_ref())
            || (!order.criteria.is_empty() && order.criteria != spec.criteria)
            || (!order.check_policies.is_empty() && order.check_policies != spec.check_policies)
            || (order.no_commit && !spec.no_commit)
        {
            let message = "--base, --branch, --thread, --globals-file, --acceptance-file, --pipeline and --no-commit cannot change during a run";
            return Err(Error::refused(message, "Leave them out, or use --restart"));
        }
        self.require_same_numbers(&run, &order).await?;
        let options = self.resumed_options(&run, order.options, observer).await?;
        let revision = ReviseWorklist { run: run.id.clone(), tasks: order.tasks.clone() };
        if let Some(change) = self.hub.call(revision).await? {
            observer.notice(&change);
        }
        let listed: HashSet<_> = order.tasks.iter().collect();
        self.lift(&run, options, |task| listed.contains(&task.text)).await?;
        Ok(Pending::new(run.id))
    }

    /// Adds `order`'s promoted tasks, numbered on from the last, to a run that has what they build on.
    pub async fn extend(&self, run: &Run, order: Order, observer: Observer<'_>) -> Result<(), Error> {
        let options = self.resumed_options(run, order.options, observer).await?;
        // An owner reads the criteria once, so none may begin between that and seeing the tasks.
        let Some(_lock) = RunLock::take(&self.home.run_dir(&run.id)).await? else {
            return Err(crate::start::already_owned(run));
        };
        let Order { tasks, promotions, criteria, .. } = order;
        let first = run.tally.total() as u32 + 1;
        Ok(self
            .hub
            .call(ExtendRun { run: run.id.clone(), first, tasks, promotions, criteria, options })
            .await?)
    }

    /// A run's tasks keep their numbers, so one that the worklist goes by must still mean the same task.
    async fn require_same_numbers(&self, run: &Run, order: &Order) -> Result<(), Error> {
        let named = order.tasks.iter().flat_map(|task| worklist::prerequisites(task));
        let Some(last) = named.chain(run.spec.criteria.iter().filter_map(|it| it.task)).max() else {
            return Ok(());
        };
        let stored = self.tasks(run).await?;
        let mut pairs = stored.iter().zip(order.tasks.iter().zip(1..=last));
        match pairs.find(|(task, (text, number))| task.text != **text || task.index != *number) {
            Some((_, (_, number))) => {
                let message =
                    format!("Task {number} has changed or moved, and tasks are named by number up to {last}");
                Err(Error::refused(message, "Put it back and add new tasks at the end, or use --restart"))
            }
            None => Ok(()),
        }
    }

    /// Lifts a pause or stop, with `flags` over the run's options. `None` means that a live owner carries on.
    pub async fn resume(
        &self,
        run: &Run,
        flags: RunOptions,
        max: Option<usize>,
        observer: Observer<'_>,
    ) -> Result<Option<Pending>, Error> {
        self.hub.actor().require_person()?;
        let live = self.is_live(run);
        let beyond_limits = RunOptions { max_tokens: None, max_cost: None, max_wait: None, ..flags.clone() };
        if live && (max.is_some() || beyond_limits != RunOptions::default()) {
            let message = "Only --max-tokens, --max-cost and --max-wait can change while the run is live";
            return Err(Error::refused(message, format!("Run `ptln runs stop {}` first", run.short_id())));
        }
        let options = self.resumed_options(run, flags, observer).await?;
        self.lift(run, options, |_| true).await?;
        Ok((!live).then(|| Pending::new(run.id.clone())))
    }

    /// The run's options with `flags` over them, if it could go on with those.
    async fn resumed_options(
        &self,
        run: &Run,
        flags: RunOptions,
        observer: Observer<'_>,
    ) -> Result<RunOptions, Error> {
        let mut options = flags.over(run.options.clone());
        options.workers.take_if(|_| run.spec.chain.is_some());
        let mut exam = Examination::default();
        exam.crew(&options, &self.settings()?).await;
        exam.warnings().for_each(|warning| observer.notice(warning));
        exam.error.map_or(Ok(()), Err)?;
        look_into(run).await?;
        Ok(options)
    }

    /// A run that was cut short only carries on. One that ran its course has its `wanted` failures tried again.
    /// Either way, what is done gets another chance to land or to have its pull request.
    async fn lift(
        &self,
        run: &Run,
        options: RunOptions,
        wanted: impl Fn(&Task) -> bool,
    ) -> Result<(), Error> {
        let (tasks, ran_its_course) = (self.tasks(run).await?, earlier_halt(run).is_none());
        let indices = |chosen: &dyn Fn(&Task) -> bool| {
            tasks.iter().filter(|task| chosen(task)).map(|task| task.index).collect()
        };
        let retry = indices(&|task| ran_its_course && task.has_failed() && wanted(task));
        let deliver = indices(&|task| {
            let proposed = task.pull_request.as_ref().is_some_and(|pull| pull.error.is_none());
            let due = (options.lands() && task.may_land()) || options.opens_pull_requests();
            task.status == TaskStatus::Done && due && !proposed && !run.spec.no_commit
        });
        Ok(self.hub.call(ResumeRun { run: run.id.clone(), options, retry, deliver }).await?)
    }
}
