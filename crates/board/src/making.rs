//! Carrying out a move: it is recorded here, and whatever takes long is left to a worker.

use std::collections::BTreeSet;

use ptln_hub::{LandTask, RequestRun, RequestTask};
use ptln_line::{Errand, Observer, worklist};
use ptln_plan::{Note, Start};
use ptln_vocabulary::{
    Column, Criterion, Run, RunOptions, RunRequest, Sequel, Task, TaskRequest, TaskStatus, short_id, text,
};

use crate::detail::require_commit;
use crate::{Board, Card, CardId, Error, Move};

impl Board {
    /// Makes a move on `card` as it was shown, and says what follows. It does not ask first.
    ///
    /// Only Start takes long: it tries the card's commands on the base, and tells `observer` of that.
    pub async fn make(&self, card: &Card, chosen: Move, observer: Observer<'_>) -> Result<String, Error> {
        self.change(async {
            let now = self.card(&card.id).await?;
            if now.id != card.id || !now.moves.contains(&chosen) {
                let moves: Vec<_> = now.moves.iter().map(|it| it.word()).collect();
                let hint = match moves.is_empty() {
                    true => "It has no moves".to_owned(),
                    false => format!("Its moves are {}", moves.join(", ")),
                };
                return Err(Error::refused(
                    format!("Card {} cannot {chosen}: it is {}", now.id, now.state),
                    hint,
                ));
            }
            match (&card.id, chosen) {
                (CardId::Task { run, index }, _) => {
                    let (run, task) = self.task(run, *index).await?;
                    self.move_task(card, chosen, &run, task, observer).await
                }
                (CardId::Draft(id), Move::Delete) => {
                    self.planner.remove_draft(&self.planner.draft(id).await?).await?;
                    Ok("Deleted the draft".to_owned())
                }
                (_, Move::Delete) => {
                    let removed = self.planner.remove(&self.planned(card).await?).await?;
                    Ok(format!("Deleted {}", text::count(removed.len(), "item")))
                }
                (_, Move::Start) => {
                    let started =
                        self.planner.promote(&self.planned(card).await?, Start::default(), observer).await?;
                    let (count, run) = (text::count(started.tasks.len(), "task"), started.run.short_id());
                    Ok([vec![format!("Started {count} as run {run}")], started.warnings].concat().join(". "))
                }
                (id, Move::Approve) => Err(Error::refused(
                    "Commands are approved once they have been seen",
                    format!("Run `ptln plan approve {id}`"),
                )),
                (id, _) => Err(Error::refused(
                    "Planning is a conversation",
                    format!("Run `ptln plan --resume {id}`"),
                )),
            }
        })
        .await
    }

    /// Waits for the worker that the last move or comment started, and then until no run here is moving.
    pub async fn wait(&self) -> Result<(), Error> {
        let worker = self.worker.lock().ok().and_then(|mut worker| worker.take());
        if let Some(worker) = worker {
            worker.exit().await;
        }
        let mut watch = self.watch().await?;
        loop {
            let mut is_moving = false;
            for run in self.live_among(&self.owned_runs().await?) {
                is_moving |= self.line().run(&run).await?.request != Some(RunRequest::Pause);
            }
            if !is_moving {
                return Ok(());
            }
            watch.changed().await?;
        }
    }

    async fn move_task(
        &self,
        card: &Card,
        chosen: Move,
        run: &Run,
        task: Task,
        observer: Observer<'_>,
    ) -> Result<String, Error> {
        let (line, id) = (self.line(), run.short_id());
        match chosen {
            Move::Accept | Move::Land => {
                require_commit(card, &task)?;
                if chosen == Move::Accept {
                    self.accept(run, &task).await
                } else {
                    self.land(run, &task).await
                }
            }
            Move::Continue => self.carry_on(run, &task).await,
            Move::Pause => {
                line.pause(run).await.map(|()| format!("Run {id} will wait after its present steps"))
            }
            Move::Resume | Move::ContinueRun => {
                if chosen == Move::ContinueRun && !line.view(run.clone()).was_cut_short() {
                    self.require_nothing_in_the_way(run, &task).await?;
                }
                if let Some(pending) = line.resume(run, RunOptions::default(), None, observer).await? {
                    line.detach(&pending.run, None).await?;
                }
                Ok(format!("Run {id} carries on"))
            }
            Move::Cancel => {
                self.stop(run).await?;
                self.send(run, Errand::Housekeeping).await.map(|()| format!("Run {id} is stopping"))
            }
            _ => self.give_up(chosen, run, &task).await,
        }
    }

    /// Carrying the run on would pass over a task that waits for a held one.
    async fn require_nothing_in_the_way(&self, run: &Run, task: &Task) -> Result<(), Error> {
        let tasks = self.line().tasks(run).await?;
        let waits_for = |held: &&Task| worklist::dependents(run, &tasks, held.index).contains(&task.index);
        match tasks.iter().filter(|it| it.is_held()).find(waits_for) {
            Some(held) => Err(Error::refused(
                format!("Card {} waits for {}, which is held", run.task_name(task), run.task_name(held)),
                "Accept or continue that one",
            )),
            None => Ok(()),
        }
    }

    async fn accept(&self, run: &Run, task: &Task) -> Result<String, Error> {
        let options = &run.options;
        let sequel = match (options.land, options.merge_policy) {
            _ if run.spec.no_commit => None,
            _ if task.pull_request.is_some() => Some(Sequel::Ready),
            (Some(true), _) | (None, None) => Some(Sequel::Land),
            _ => options.opens_pull_requests().then_some(Sequel::Ready),
        };
        self.line().record_acceptance(run, task, sequel).await?;
        let said = match sequel {
            Some(Sequel::Land) => format!("Accepted. {}", self.board_prerequisites(run, task).await?),
            Some(Sequel::Ready) => "Accepted. Its pull request will be marked ready".to_owned(),
            None => "Accepted".to_owned(),
        };
        // What waited for a held task goes on, unless a person or a limit has stopped the run.
        let releases = task.is_held() && !self.line().view(run.clone()).was_cut_short();
        self.send(run, if releases { Errand::Onward(task.index) } else { Errand::Task(task.index) }).await?;
        Ok(said)
    }

    async fn land(&self, run: &Run, task: &Task) -> Result<String, Error> {
        self.ask_to_land(run, task).await?;
        let said = self.board_prerequisites(run, task).await?;
        self.send(run, Errand::Task(task.index)).await.map(|()| said)
    }

    /// Sends the accepted tasks that `task` builds on to land before it, and says what it then waits for.
    async fn board_prerequisites(&self, run: &Run, task: &Task) -> Result<String, Error> {
        let (mut needed, mut unaccepted) = (worklist::prerequisites_of(task), Vec::new());
        for earlier in self.line().tasks(run).await?.iter().rev().filter(|it| it.index < task.index) {
            let is_needed = needed.contains(&earlier.index) || run.spec.chain.is_some();
            if !is_needed || earlier.has_landed() || earlier.discarded {
                continue;
            }
            needed.extend(worklist::prerequisites_of(earlier));
            let is_on_its_way =
                earlier.request.is_some() || earlier.landing.as_ref().is_some_and(|it| it.is_under_way());
            match earlier.accepted {
                _ if is_on_its_way => {}
                Some(_) if earlier.status == TaskStatus::Done && earlier.has_ended() => {
                    self.ask_to_land(run, earlier).await?;
                }
                Some(_) => {}
                None => unaccepted.insert(0, run.task_name(earlier)),
            }
        }
        Ok(match unaccepted.as_slice() {
            [] => format!("It is on its way to {}", run.spec.base_branch),
            names => format!("It will land once you accept {}", text::some_of(names, 5)),
        })
    }

    async fn ask_to_land(&self, run: &Run, task: &Task) -> Result<(), Error> {
        let commit = task.commit.clone().unwrap_or_default();
        Ok(self.hub().call(LandTask { run: run.id.clone(), index: task.index, commit }).await.map(drop)?)
    }

    async fn carry_on(&self, run: &Run, task: &Task) -> Result<String, Error> {
        let is_done = task.status == TaskStatus::Done;
        if task.request.is_none() && task.has_ended() {
            let request = if is_done { TaskRequest::Tidy } else { TaskRequest::Retry { note: None } };
            self.request(run, task.index, request).await?;
        }
        self.send(run, if is_done { Errand::Task(task.index) } else { Errand::Onward(task.index) }).await?;
        Ok("It carries on".to_owned())
    }

    /// Restart, To backlog and Discard, which all take the task's work out of the run.
    async fn give_up(&self, chosen: Move, run: &Run, task: &Task) -> Result<String, Error> {
        let tasks = self.line().tasks(run).await?;
        let later = worklist::dependents(run, &tasks, task.index);
        let later = tasks.iter().filter(|it| later.contains(&it.index) && !it.has_landed());
        if let Some(built) = later.clone().rfind(|it| it.branch.is_some() && task.commit.is_some()) {
            let message = format!("Card {} builds on that one", run.task_name(built));
            return Err(Error::refused(message, "Send it to the backlog first, or comment on this one"));
        }
        // A chain passes over a link that has gone, but a task that names this one could never start.
        let mut gone = BTreeSet::from([task.index]);
        let stranded =
            later.filter(|it| !worklist::prerequisites_of(it).is_disjoint(&gone) && gone.insert(it.index));
        let stranded: Vec<_> = stranded.filter(|_| chosen != Move::Restart).collect();

        // One task cannot be taken out of an owner's hands, so the run is stopped and then carried on.
        let is_in_hand = self.line().has_owner(&run.id) && task.column() == Some(Column::Building);
        if is_in_hand {
            self.stop(run).await?;
        }
        for dependent in stranded.iter().rev() {
            self.send_back(run, dependent).await?;
        }
        let others = match stranded.len() {
            0 => String::new(),
            count => format!(". {} that waited for it went to the backlog", text::count(count, "task")),
        };
        let (said, errand) = match chosen {
            Move::Restart => {
                self.request(run, task.index, TaskRequest::Restart).await?;
                ("It is being built again".to_owned(), Errand::Onward(task.index))
            }
            Move::ToBacklog => (self.send_back(run, task).await?, Errand::Housekeeping),
            _ => {
                self.request(run, task.index, TaskRequest::Delete).await?;
                let stays = task.promotion.is_some() && !stranded.is_empty();
                let said =
                    if stays { "Discarded. Its item stays planned, as others need it" } else { "Discarded" };
                (said.to_owned(), Errand::Housekeeping)
            }
        };
        let carries_on = is_in_hand && run.request.is_none();
        self.send(run, if carries_on { Errand::WholeRun } else { errand }).await?;
        Ok(said + &others)
    }

    /// Discards the task's work. Its item is planned again and, if it had none, it becomes a draft.
    async fn send_back(&self, run: &Run, task: &Task) -> Result<String, Error> {
        if task.promotion.is_some() {
            self.request(run, task.index, TaskRequest::Discard).await?;
            return Ok("Sent back to the backlog".to_owned());
        }
        let criteria = run.spec.criteria_of(task).map(|it| Criterion { task: None, ..it.clone() });
        let note = Note {
            title: Some(text::headline(&task.text, 120)),
            document: Some([&[task.text.clone()], &task.notes[..], task.unheard()].concat().join("\n\n")),
            criteria: Some(criteria.collect()),
            ..Note::default()
        };
        // The draft comes first, so that a crash between the two leaves both and not neither.
        let draft = self.planner.note(&self.planner.new_draft(&task.text)?, note).await?;
        if let Err(error) = self.request(run, task.index, TaskRequest::Discard).await {
            return self.planner.remove_draft(&draft).await.and(Err(error));
        }
        Ok(format!("Sent back to the backlog, as draft {}", short_id(&draft.id)))
    }

    async fn request(&self, run: &Run, index: u32, request: TaskRequest) -> Result<(), Error> {
        Ok(self.hub().call(RequestTask { run: run.id.clone(), index, request }).await.map(drop)?)
    }

    async fn stop(&self, run: &Run) -> Result<(), Error> {
        Ok(self.hub().call(RequestRun { run: run.id.clone(), request: RunRequest::Stop }).await?)
    }

    pub(crate) async fn send(&self, run: &Run, errand: Errand) -> Result<(), Error> {
        let worker = self.line().send(run, errand).await?;
        if let Ok(mut last) = self.worker.lock() {
            *last = Some(worker);
        }
        Ok(())
    }
}
