//! Carrying out a move: it is recorded here, and whatever takes long is left to a worker.

use ptln_hub::{RequestRun, RequestTask};
use ptln_line::{Errand, Observer, worklist};
use ptln_plan::Start;
use ptln_vocabulary::{Run, RunOptions, RunRequest, Task, TaskRequest, TaskStatus, text};

use crate::detail::require_commit;
use crate::{Board, Card, CardId, Error, Move, standing};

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
                self.require_within_limits(run)?;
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

    pub(crate) fn require_within_limits(&self, run: &Run) -> Result<(), Error> {
        let reached = self.line().limit_reached(run);
        reached.map_or(Ok(()), |limit| Err(Error::refused(limit, standing::how_to_raise(&run.id))))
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

    async fn carry_on(&self, run: &Run, task: &Task) -> Result<String, Error> {
        let is_done = task.status == TaskStatus::Done;
        if task.request.is_none() && task.has_ended() {
            let request = if is_done { TaskRequest::Tidy } else { TaskRequest::Retry { note: None } };
            self.request(run, task.index, request).await?;
        }
        self.send(run, if is_done { Errand::Task(task.index) } else { Errand::Onward(task.index) }).await?;
        Ok("It carries on".to_owned())
    }

    pub(crate) async fn request(&self, run: &Run, index: u32, request: TaskRequest) -> Result<(), Error> {
        Ok(self.hub().call(RequestTask { run: run.id.clone(), index, request }).await.map(drop)?)
    }

    pub(crate) async fn stop(&self, run: &Run) -> Result<(), Error> {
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
