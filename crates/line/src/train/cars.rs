//! The tasks that wait to land, and what can keep one from being merged at all.

use std::collections::HashMap;
use std::rc::Rc;

use ptln_git::Tip;
use ptln_hub::{GetRun, GetTask, LandingStep, ListTasks, TaskFilter};
use ptln_vocabulary::{
    Criterion, GateCode, GateReport, Landing, LandingState, Run, Sequel, Task, TaskRequest, text,
};

use super::Train;
use crate::workspace::INDEX_VARIABLE;
use crate::{Error, worklist};

pub(super) struct Car {
    pub(super) run: Rc<Run>,
    pub(super) task: Task,
    pub(super) commit: String,
    pub(super) base: String,
    pub(super) may_change_tests: bool,
}

impl Car {
    pub(super) fn name(&self) -> String {
        self.run.task_name(&self.task)
    }

    /// Whether one run of the gate can stand for both.
    pub(super) fn travels_with(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.run.spec, &other.run.spec);
        (self.may_change_tests, self.accepts_debt()) == (other.may_change_tests, other.accepts_debt())
            && (&ours.check_policies, &ours.checkout_files)
                == (&theirs.check_policies, &theirs.checkout_files)
    }

    pub(super) fn accepts_debt(&self) -> bool {
        self.task.accepted.is_some()
            && self.task.judgment().and_then(GateReport::failure).is_some_and(|lane| lane.red_on_base)
    }

    /// Several tasks' commands share one environment, so one that goes by its task's number is given it.
    pub(super) fn criteria(&self) -> impl Iterator<Item = Criterion> {
        let own = |command: String| match command.contains(INDEX_VARIABLE) {
            true => format!("export {INDEX_VARIABLE}={}; {command}", self.task.index),
            false => command,
        };
        self.run
            .spec
            .criteria_of(&self.task)
            .cloned()
            .map(move |it| Criterion { command: it.command.map(own), ..it })
    }

    pub(super) fn brought_by(&self) -> Option<String> {
        self.task.landing.as_ref()?.commit.clone()
    }

    pub(super) fn step(
        &self,
        state: LandingState,
        commit: Option<String>,
        detail: Option<String>,
    ) -> LandingStep {
        LandingStep::new(&self.run, &self.task, Landing::new(state, commit, detail))
    }

    /// It stays done, and goes by its run's merge policy instead.
    pub(super) fn refused(&self, reason: &str) -> LandingStep {
        let request = (self.run.options.opens_pull_requests() && self.task.pull_request.is_none())
            .then_some(TaskRequest::Tidy);
        LandingStep { request, ..self.step(LandingState::Refused, None, Some(reason.to_owned())) }
    }
}

impl Train<'_> {
    /// Oldest first.
    pub(super) async fn waiting(&self) -> Result<Vec<Car>, Error> {
        let filter = TaskFilter { landing: Some(true), ..TaskFilter::default() };
        let (mut runs, mut cars) = (HashMap::<String, Rc<Run>>::new(), Vec::new());
        for (id, task) in self.hub.call(ListTasks { filter }).await? {
            if !runs.contains_key(&id) {
                runs.insert(id.clone(), Rc::new(self.hub.call(GetRun { run: id.clone() }).await?));
            }
            let run = runs[&id].clone();
            let is_ours =
                run.spec.repo == self.shop.repo.identity() && run.spec.base_branch == self.base_branch;
            let at_rest = task.has_ended() && task.request.is_none();
            let Some((commit, base)) =
                task.commit.clone().zip(task.base.clone()).filter(|_| is_ours && at_rest)
            else {
                continue;
            };
            let weakens = task
                .judgment()
                .into_iter()
                .flat_map(|gate| &gate.lanes)
                .find(|lane| lane.code == GateCode::TestsWeakened);
            // Only a task that has used its allowance gets it here, so that it covers no other's change.
            let may_change_tests = self.allowed.contains(&commit)
                || weakens.is_some_and(|lane| lane.advisory || task.accepted.is_some());
            cars.push(Car { run, task, commit, base, may_change_tests });
        }
        cars.sort_by_key(|car| (car.run.created, car.task.index));
        // One whose prerequisite is with its builder again waits for a later train.
        let (mut ready, mut delayed) = (Vec::new(), Vec::new());
        let mut carriers = HashMap::new();
        for run in runs.values().filter(|run| run.spec.chain.is_some()) {
            carriers.insert(&run.id, self.carrier_of(run).await?);
        }
        for car in cars {
            // One that was accepted to land waits for what it builds on to be, however long that takes.
            let is_patient = car.task.sequel() == Some(Sequel::Land);
            let is_coming = |task: &Task| {
                let is_off_the_train =
                    !task.has_landed() && !task.landing.as_ref().is_some_and(Landing::is_under_way);
                (is_patient && is_off_the_train && !task.discarded)
                    || !task.has_ended()
                    || task.request.is_some()
                    || delayed.contains(&car.run.task_name(task))
            };
            let is_carried = carriers.get(&car.run.id).is_some_and(|&carrier| Some(car.task.index) < carrier);
            if is_carried || self.prerequisites(&car).await?.iter().any(is_coming) {
                delayed.push(car.name())
            } else {
                ready.push(car)
            }
        }
        Ok(ready)
    }

    /// The task of a chain that is on its way with the base merged in, and so brings those before it.
    async fn carrier_of(&self, run: &Run) -> Result<Option<u32>, Error> {
        let filter = TaskFilter { run: Some(run.id.clone()), ..TaskFilter::default() };
        let is_on_its_way = |task: &Task| {
            let moving = !task.has_ended() || task.landing.as_ref().is_some_and(Landing::is_under_way);
            task.request == Some(TaskRequest::CatchUp) || (task.sent_back && moving)
        };
        let tasks = self.hub.call(ListTasks { filter }).await?.into_iter().map(|(_, task)| task);
        Ok(tasks.rev().find(is_on_its_way).map(|task| task.index))
    }

    /// The tasks that `car` was built on: those that it names, and the one before it in a chain.
    async fn prerequisites(&self, car: &Car) -> Result<Vec<Task>, Error> {
        let get = async |index| self.hub.call(GetTask { run: car.run.id.clone(), index }).await;
        let mut tasks = Vec::new();
        for index in
            (1..car.task.index).rev().take_while(|_| car.run.spec.chain.is_some() && !car.task.sent_back)
        {
            if let Some(task) = get(index).await.ok().filter(|task| !task.discarded) {
                tasks.push(task);
                break;
            }
        }
        for index in worklist::prerequisites_of(&car.task) {
            tasks.push(get(index).await?);
        }
        Ok(tasks)
    }

    /// Why `car` cannot follow `top`, which is `tip` with the cars before it.
    pub(super) async fn obstacle(&self, car: &Car, tip: &Tip, top: &str) -> Result<Option<String>, Error> {
        let repo = &self.shop.repo;
        if let Some(branch) = car.task.branch.as_ref().filter(|_| car.run.spec.chain.is_none())
            && repo.branch_tip(branch).await?.is_some_and(|tip| tip != car.commit)
        {
            return Ok(Some(format!(
                "{branch} has moved since the gate judged it; run `ptln runs regate {}`",
                car.name()
            )));
        }
        if !repo.is_ancestor(&car.base, top).await?
            && let Some(reason) = self.unlanded_footing(car, top).await?
        {
            return Ok(Some(reason));
        }
        let overlap = repo.in_the_way(tip, &car.base, &car.commit).await?;
        let overlap: Vec<_> = overlap.iter().map(|path| path.to_string_lossy()).collect();
        Ok((!overlap.is_empty()).then(|| {
            format!(
                "your checkout has uncommitted changes to {}; commit or stash them, then run `ptln land`",
                text::some_of(&overlap, 5)
            )
        }))
    }

    /// Merging a task brings all that it stands on, which must not be anything that was kept out of the base.
    async fn unlanded_footing(&self, car: &Car, top: &str) -> Result<Option<String>, Error> {
        let (spec, needed) = (&car.run.spec, self.prerequisites(car).await?);
        for task in &needed {
            let Some(commit) = &task.commit else {
                return Ok(Some(format!("it builds on task {}, which is gone", task.index)));
            };
            if !self.shop.repo.is_ancestor(commit, top).await? {
                return Ok(Some(format!(
                    "it builds on task {}, which has not landed",
                    car.run.task_name(task)
                )));
            }
        }
        // A prerequisite that was amended or built again has landed without what this one still stands on.
        if !needed.is_empty()
            && let Some(abandoned) = self.shop.repo.change_beyond(top, &car.base).await?
        {
            let abandoned = ptln_git::short(&abandoned);
            return Ok(Some(format!(
                "it builds on {abandoned}, which its prerequisite has since dropped; restart it"
            )));
        }
        // A branch that the user named brings their own commits, as they meant it to.
        Ok((needed.is_empty() && !car.task.branch_existed).then(|| {
            format!(
                "it forked from {}, which {} no longer has; rebase it, then regate",
                ptln_git::short(&car.base),
                spec.base_branch
            )
        }))
    }
}
