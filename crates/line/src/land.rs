//! Landing tasks that were built earlier, whichever runs they are of.

use std::collections::BTreeSet;
use std::path::Path;

use ptln_git::Repo;
use ptln_hub::{LandingStep, LastCursor, ListRuns, RecordLandings, RunFilter};
use ptln_process::Launcher;
use ptln_vocabulary::{Landing, LandingState, Run, RunOptions, Task, TaskStatus};

use crate::owner::look_into;
use crate::shop::{self, Shop};
use crate::train::{self, Train};
use crate::{Error, Line, Observer, Progress, Target, doctor, worklist};

/// A task that was asked to land.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub run: Run,
    pub task: Task,
}

impl Candidate {
    /// Why the train will not take it.
    pub fn objection(&self) -> Option<String> {
        let (task, name) = (&self.task, self.run.task_name(&self.task));
        let held_by_train =
            matches!(task.landing_state(), Some(LandingState::Conflict | LandingState::Rejected));
        Some(match task.status {
            _ if task.has_landed() => return None,
            _ if self.run.spec.no_commit => "it was built with --no-commit".to_owned(),
            _ if !task.has_ended() || task.request.is_some() => {
                format!("it is unfinished; `ptln runs resume {}` carries on", self.run.short_id())
            }
            TaskStatus::Done if !task.may_land() => {
                format!("no check has covered it; `ptln runs accept {name}` lets it land")
            }
            TaskStatus::Done => return None,
            TaskStatus::Blocked if held_by_train => return None,
            _ => format!("the gate has not let it through; see `ptln runs show {name}`"),
        })
    }
}

impl Line {
    /// The tasks that `targets` name, with their prerequisites, oldest first. With no target, all in the repository at
    /// `dir` that are done, still have their branch, and have neither landed nor gone to a pull request.
    pub async fn candidates(&self, dir: &Path, targets: &[Target]) -> Result<Vec<Candidate>, Error> {
        let mut found = Vec::new();
        for Target { run, index } in targets {
            let tasks = self.tasks(run).await?;
            let mut wanted: BTreeSet<_> = index.iter().copied().collect();
            if let Some(index) = *index {
                self.task(run, index).await?;
            }
            for task in tasks.into_iter().rev() {
                let named = index.is_none_or(|index| index == task.index);
                let in_chain =
                    run.spec.chain.is_some() && wanted.last().is_some_and(|&last| task.index < last);
                let needed = (wanted.contains(&task.index) || in_chain) && !task.has_landed();
                if (named || needed) && (!task.discarded || *index == Some(task.index)) {
                    wanted.extend(worklist::prerequisites_of(&task));
                    found.push(Candidate { run: run.clone(), task });
                }
            }
        }
        if targets.is_empty() {
            let repo = Repo::discover(Launcher::direct(), dir).await?.for_looking();
            let (branches, filter) = (
                repo.branches().await?,
                RunFilter { repo: Some(repo.identity().to_owned()), ..RunFilter::default() },
            );
            for run in self
                .hub
                .call(ListRuns { filter })
                .await?
                .into_iter()
                .filter(|run| run.tally.done + run.tally.unfinished > 0 && !run.spec.no_commit)
            {
                let is_ready = |task: &Task| {
                    let in_review = task.pull_request.as_ref().is_some_and(|pull| pull.number.is_some());
                    let kept =
                        task.branch.as_ref().is_some_and(|branch| branches.contains(branch)) && !in_review;
                    let asked = task.landing.as_ref().is_some_and(Landing::is_under_way);
                    let is_done = task.has_ended() && task.status == TaskStatus::Done && !task.has_landed();
                    (is_done && (kept || asked)) || (task.sent_back && !task.has_ended())
                };
                let tasks = self.tasks(&run).await?.into_iter().filter(is_ready);
                found.extend(tasks.map(|task| Candidate { run: run.clone(), task }));
            }
        }
        found.sort_by_key(|it| (it.run.created, it.task.index));
        found.dedup_by_key(|it| (it.run.created, it.task.index));
        Ok(found)
    }

    /// Puts `candidates` on the train, and waits for each one's answer. It gives them as they then are.
    pub async fn land(
        &self,
        mut candidates: Vec<Candidate>,
        flags: RunOptions,
        observer: Observer<'_>,
    ) -> Result<Vec<Candidate>, Error> {
        let hub = self.hub.as_owner()?;
        doctor::require_git_to_land().await?;
        let mut boarding: Vec<_> = candidates
            .iter()
            .filter(|it| it.objection().is_none() && !it.task.has_landed())
            .cloned()
            .collect();
        while !boarding.is_empty() && !observer.stop.is_cancelled() {
            for Candidate { run, task } in
                boarding.iter().filter(|it| !it.task.landing.as_ref().is_some_and(Landing::is_under_way))
            {
                let step = LandingStep::new(run, task, Landing::new(LandingState::Waiting, None, None));
                // Another process has landed it, or a person has taken it back.
                match hub.call(RecordLandings(vec![step])).await {
                    Err(ptln_hub::Error::Conflict(_)) => {}
                    recorded => recorded?,
                }
            }
            self.run_trains(&boarding, &flags, observer).await?;
            boarding = self.see_to_requests(&boarding, observer).await?;
        }
        for Candidate { run, task } in &mut candidates {
            (*task, *run) = (self.task(run, task.index).await?, self.run(&run.id).await?);
        }
        Ok(candidates)
    }

    async fn run_trains(
        &self,
        boarding: &[Candidate],
        flags: &RunOptions,
        observer: Observer<'_>,
    ) -> Result<(), Error> {
        let hub = self.hub.as_owner()?;
        let allowed = boarding.iter().filter(|_| flags.allow_test_changes == Some(true));
        let allowed: Vec<_> = allowed.filter_map(|it| it.task.commit.clone()).collect();
        let say = |task: Option<&Task>, news: &str| observer.watcher.see(Progress::Delivery(task, news));
        let mut seen = BTreeSet::new();
        for Candidate { run, .. } in
            boarding.iter().rev().filter(|it| seen.insert((&it.run.spec.repo, &it.run.spec.base_branch)))
        {
            let launcher = Launcher::guarded(&shop::desk(&self.home, &run.spec.repo, train::LABEL))
                .cancelled_by(observer.stop.clone());
            let shop = Shop::new(
                &self.home,
                Repo::discover(launcher.clone(), look_into(run).await?.checkout()).await?,
                launcher,
                flags.clone().over(run.options.clone()),
            )?;
            shop.open()?;
            match (Train {
                hub: &hub,
                shop: &shop,
                base_branch: &run.spec.base_branch,
                allowed: &allowed,
                say: &say,
            })
            .run()
            .await
            {
                Err(_) if observer.stop.is_cancelled() => break,
                ended => ended?,
            }
        }
        Ok(())
    }

    /// Has builders resolve the conflicts that the train sent back, and gives the tasks that may then try again.
    async fn see_to_requests(
        &self,
        boarded: &[Candidate],
        observer: Observer<'_>,
    ) -> Result<Vec<Candidate>, Error> {
        let (mut again, mut any_served) = (Vec::new(), false);
        for Candidate { run, task: before } in boarded {
            let task = self.task(run, before.index).await?;
            if (task.request.is_some() || !task.has_ended()) && !observer.stop.is_cancelled() {
                match self.see_through(run, &[task.index], self.hub.call(LastCursor).await?, observer).await {
                    Err(Error::Refused { message, .. }) => observer.notice(&message),
                    served => drop(served?),
                }
                any_served = true;
            }
        }
        for Candidate { run, task: before } in boarded {
            let now = Candidate { run: run.clone(), task: self.task(run, before.index).await? };
            let has_new_verdict = now.task.commit != before.commit && now.task.landing.is_none();
            let was_delayed = any_served && now.task.landing_state() == Some(LandingState::Waiting);
            again.extend(((has_new_verdict || was_delayed) && now.objection().is_none()).then_some(now));
        }
        Ok(again)
    }
}
