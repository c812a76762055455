//! Which task goes next.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use ptln_hub::{GetRun, ListTasks, TaskFilter};
use ptln_vocabulary::{RunRequest, Sequel, Task, TaskRequest, TaskStatus};
use tokio::time::{Instant, sleep_until};

use super::Owner;
use super::landing::Platform;
use crate::job::{self, Visit};
use crate::{Error, worklist};

/// What an owner has been started for. Housekeeping that people have asked for is done in any case.
#[derive(Clone, Debug)]
pub(crate) enum Scope {
    /// Every unfinished task, or the first `max` of them.
    Worklist {
        max: Option<usize>,
    },
    Tasks(Vec<u32>),
}

impl Scope {
    /// Whether this owner may spend on what a person asked for the task.
    fn covers(&self, index: u32) -> bool {
        match self {
            Self::Worklist { .. } => true,
            Self::Tasks(indices) => indices.contains(&index),
        }
    }
}

/// The train's place among the tasks in hand, which count from 1.
const TRAIN: u32 = 0;

/// What is waiting, shared between the scheduler and the watcher.
#[derive(Default)]
struct Waiting {
    queue: BTreeSet<u32>,
    requests: BTreeMap<u32, TaskRequest>,
    /// The prerequisites that are not done, of each task that has any.
    unmet: BTreeMap<u32, BTreeSet<u32>>,
    /// All the prerequisites of those tasks, done or not.
    needs: BTreeMap<u32, BTreeSet<u32>>,
    /// Those with several. They wait for the train too, which settles any conflict between them.
    joins: BTreeSet<u32>,
    platform: Platform,
}

impl Waiting {
    /// Holds back what has yet to start from task `index`, which is going back to its builder.
    fn hold_after(&mut self, index: u32) {
        for (later, _) in self.needs.iter().filter(|(_, needs)| needs.contains(&index)) {
            if self.queue.contains(later) {
                self.unmet.entry(*later).or_default().insert(index);
            }
        }
    }

    /// Lets go what has waited only for `task`.
    fn release_after(&mut self, task: &Task) {
        // One that was accepted may wait for a person to accept what it builds on.
        let is_landing = task.landing.as_ref().is_some_and(|landing| landing.is_under_way())
            && task.sequel() != Some(Sequel::Land);
        let is_done =
            task.status == TaskStatus::Done && !task.request.as_ref().is_some_and(TaskRequest::reopens);
        self.unmet.retain(|index, unmet| {
            if is_done && !(is_landing && self.joins.contains(index)) {
                unmet.remove(&task.index);
            }
            !unmet.is_empty()
        });
    }
}

impl Owner<'_> {
    pub(super) async fn work_through(&self, scope: &Scope) -> Result<(), Error> {
        let mut watch = self.hub.watch().await?;
        let tasks = self.line.tasks(&self.run).await?;
        for task in tasks.iter().filter(|task| task.status == TaskStatus::Running) {
            job::recover(self, task.clone()).await?;
        }
        let unfinished = tasks.iter().filter(|task| !task.has_ended()).map(|task| task.index);
        let max = if let Scope::Worklist { max: Some(max) } = scope { *max } else { usize::MAX };
        let queue = unfinished.filter(|&index| scope.covers(index)).take(max).collect();
        // A chain cannot go past a task that did not make it.
        let broken_link =
            |task: &&Task| task.has_ended() && task.status != TaskStatus::Done && !task.discarded;
        let broken = tasks.iter().filter(broken_link).map(|task| task.index).collect();
        let mut waiting = Waiting { queue, ..Waiting::default() };
        for task in tasks.iter().filter(|task| scope.covers(task.index)) {
            let needed = worklist::prerequisites_of(task);
            waiting.joins.extend((needed.len() > 1).then_some(task.index));
            waiting
                .unmet
                .extend((!needed.is_empty() && task.branch.is_none()).then_some((task.index, needed)));
            waiting.platform.admit(task, false);
        }
        waiting.needs = waiting.unmet.clone();
        let needed: BTreeSet<_> = waiting.unmet.values().flatten().copied().collect();
        tasks
            .into_iter()
            .filter(|task| needed.contains(&task.index))
            .for_each(|task| waiting.release_after(&task));

        let waiting = RefCell::new(waiting);
        self.look_again(scope, &waiting).await?;
        let follow_others = async {
            loop {
                watch.changed().await?;
                self.look_again(scope, &waiting).await?;
            }
        };
        // Siblings, so that neither is left unpolled while it holds the database connection.
        tokio::select! {
            result = self.schedule(scope, &waiting, broken) => result,
            result = follow_others => result,
        }
    }

    async fn look_again(&self, scope: &Scope, waiting: &RefCell<Waiting>) -> Result<(), Error> {
        let run = self.hub.call(GetRun { run: self.run.id.clone() }).await?;
        if run.request == Some(RunRequest::Stop) {
            self.shop.launcher.cancellation().cancel();
        }
        let filter = TaskFilter { run: Some(run.id.clone()), requested: Some(true), ..TaskFilter::default() };
        let requested = self.hub.call(ListTasks { filter }).await?;
        let requests = requested.into_iter().filter_map(|(_, task)| Some((task.index, task.request?)));
        waiting.borrow_mut().requests =
            requests.filter(|(index, it)| !it.reopens() || scope.covers(*index)).collect();
        self.latest.send_replace(run);
        Ok(())
    }

    async fn schedule(
        &self,
        scope: &Scope,
        waiting: &RefCell<Waiting>,
        mut broken: BTreeSet<u32>,
    ) -> Result<(), Error> {
        let mut changes = self.latest.subscribe();
        let (mut jobs, mut busy) = (FuturesUnordered::new(), BTreeSet::new());
        let (mut failures, mut fault) = (0, None);
        loop {
            let braked = self.options().halt_on_fail() > 0 && failures >= self.options().halt_on_fail();
            let chain_ends_at = broken.first().copied().filter(|_| self.run.spec.chain.is_some());
            let may_start = |index| !braked && chain_ends_at.is_none_or(|end| index <= end);
            while let Some(index) = self.next(&mut waiting.borrow_mut(), &busy, may_start) {
                busy.insert(index);
                jobs.push(async move { (index, self.see_to(index, scope, waiting).await) });
            }
            self.in_hand.set(busy.len());
            if jobs.is_empty() {
                let left = waiting.borrow().queue.first().copied().filter(|&index| !may_start(index));
                match (left, chain_ends_at) {
                    (None, _) => self.note_unmet(waiting).await?,
                    (_, Some(end)) => self.note(None, format!("The chain stops at task {end}")).await?,
                    (_, None) => {
                        self.note(None, format!("Halted: {failures} failed in a row (--halt-on-fail)"))
                            .await?
                    }
                }
                return fault.map_or(Ok(()), Err);
            }
            let departure = waiting.borrow().platform.departure().filter(|&time| time > Instant::now());
            let (index, result) = tokio::select! {
                Some(finished) = jobs.next() => finished,
                () = sleep_until(departure.unwrap_or_else(Instant::now)), if departure.is_some() => continue,
                _ = changes.changed() => continue,
            };
            busy.remove(&index);
            match result {
                Ok(Some(Visit { task, .. })) if task.discarded => drop(broken.remove(&index)),
                Ok(Some(Visit { task, advanced: true })) if task.has_ended() => {
                    failures = if task.status == TaskStatus::Failed { failures + 1 } else { 0 };
                    if task.status == TaskStatus::Done {
                        broken.remove(&index)
                    } else {
                        broken.insert(index)
                    };
                }
                Ok(_) => {}
                // Nothing can be recorded, so nothing more may be done.
                Err(error) => {
                    self.shop.launcher.cancellation().cancel();
                    fault.get_or_insert(error);
                }
            }
        }
    }

    /// Runs a task's job or the train, and notes what that lets go next.
    async fn see_to(
        &self,
        index: u32,
        scope: &Scope,
        waiting: &RefCell<Waiting>,
    ) -> Result<Option<Visit>, Error> {
        if index == TRAIN {
            self.drive_train().await?;
            let needed: BTreeSet<_> = waiting.borrow().unmet.values().flatten().copied().collect();
            for index in needed {
                let task = self.line.task(&self.run, index).await?;
                waiting.borrow_mut().release_after(&task);
            }
            return self.look_again(scope, waiting).await.map(|()| None);
        }
        let (visit, mut waiting) = (job::run(self, index).await?, waiting.borrow_mut());
        if scope.covers(index) || visit.task.sequel() == Some(Sequel::Land) {
            waiting.platform.admit(&visit.task, visit.advanced);
        }
        waiting.release_after(&visit.task);
        Ok(Some(visit))
    }

    async fn note_unmet(&self, waiting: &RefCell<Waiting>) -> Result<(), Error> {
        let first = waiting.borrow().unmet.iter().find_map(|(&index, unmet)| Some((index, *unmet.first()?)));
        match first.filter(|(_, needed)| !waiting.borrow().queue.contains(needed) && !self.is_stopping()) {
            Some((index, needed)) => {
                self.note(None, format!("Task {index} waits for task {needed}, which is not done")).await
            }
            None => Ok(()),
        }
    }

    /// Housekeeping needs no worker, and a person's retry goes before the rest of the worklist.
    fn next(
        &self,
        waiting: &mut Waiting,
        busy: &BTreeSet<u32>,
        may_start: impl Fn(u32) -> bool,
    ) -> Option<u32> {
        if self.is_stopping() || busy.len() >= 2 * ptln_vocabulary::RunOptions::MAX_WORKERS {
            return None;
        }
        if !busy.contains(&TRAIN) && waiting.platform.is_due(busy.is_empty()) {
            waiting.platform = Platform::default();
            return Some(TRAIN);
        }
        let has_worker = busy.len() < self.options().workers() && self.halt.borrow().is_none();
        let mut requests = waiting.requests.iter().filter(|(index, _)| !busy.contains(index));
        let requested =
            requests.find(|(_, request)| has_worker || !request.reopens()).map(|(&index, _)| index);
        let mut queued = waiting.queue.iter().copied().take_while(|&index| has_worker && may_start(index));
        let index = requested
            .or_else(|| queued.find(|index| !busy.contains(index) && !waiting.unmet.contains_key(index)))?;
        if waiting.requests.remove(&index).is_some_and(|request| request.reopens()) {
            waiting.hold_after(index);
        }
        waiting.queue.remove(&index);
        Some(index)
    }
}
