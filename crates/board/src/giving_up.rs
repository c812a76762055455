//! Restart, To backlog and Discard, which all take a task's work out of its run.

use std::collections::BTreeSet;

use ptln_hub::FindDependent;
use ptln_line::{Errand, worklist};
use ptln_plan::Note;
use ptln_vocabulary::{Column, Criterion, Run, RunRequest, Task, TaskRequest, TaskStatus, short_id, text};

use crate::{Board, Error, Move};

impl Board {
    pub(crate) async fn give_up(&self, chosen: Move, run: &Run, task: &Task) -> Result<String, Error> {
        let tasks = self.line().tasks(run).await?;
        if let Some(built) = worklist::last_built_on(run, &tasks, task, |_| true) {
            let message = format!("Card {} builds on that one", run.task_name(built));
            let or = if is_in_chain(run, task) { "" } else { ", or comment on this one" };
            return Err(Error::refused(message, format!("Send it to the backlog first{or}")));
        }
        if chosen == Move::Restart {
            self.require_within_limits(run)?;
        }
        let later = worklist::dependents(run, &tasks, task.index);
        let later = tasks.iter().filter(|it| later.contains(&it.index) && !it.has_landed());
        // A chain passes over a link that has gone, but a task that names this one could never start.
        let mut gone = BTreeSet::from([task.index]);
        let stranded =
            later.filter(|it| !worklist::prerequisites_of(it).is_disjoint(&gone) && gone.insert(it.index));
        let stranded: Vec<_> = stranded.filter(|_| chosen != Move::Restart).collect();

        // One task cannot be taken out of an owner's hands, so the run is stopped and then carried on.
        let remit = self.line().remit(&run.id)?;
        let interrupted = remit.filter(|it| it.covers(task) && task.column() == Some(Column::Building));
        let is_paused = run.request == Some(RunRequest::Pause);
        if interrupted.is_some() {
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
                let errand = if is_paused { Errand::Task(task.index) } else { Errand::Onward(task.index) };
                let waits = is_paused && interrupted.is_none();
                let said = if waits {
                    "It will be built again once its run is resumed"
                } else {
                    "It is being built again"
                };
                (said.to_owned(), errand)
            }
            Move::ToBacklog => (self.send_back(run, task).await?, Errand::Housekeeping),
            _ => {
                let stays = match &task.promotion {
                    Some(it) => self.hub().call(FindDependent { id: it.item.clone() }).await?.is_some(),
                    None => false,
                };
                self.request(run, task.index, TaskRequest::Delete).await?;
                let said =
                    if stays { "Discarded. Its item stays planned, as others need it" } else { "Discarded" };
                (said.to_owned(), Errand::Housekeeping)
            }
        };
        let stays_stopped = is_paused && interrupted.is_some();
        let onward = interrupted.filter(|_| run.request.is_none()).map(|remit| remit.errand(&tasks));
        self.send(run, onward.unwrap_or(errand)).await?;
        let rest =
            if stays_stopped { ". The rest of its paused run waits until you continue that" } else { "" };
        Ok(said + &others + rest)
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
            document: Some(
                [std::slice::from_ref(&task.text), &task.notes, task.unheard()].concat().join("\n\n"),
            ),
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
}

/// Whether its commit is on the branch that its run's tasks share, where no round can change it.
pub(crate) fn is_in_chain(run: &Run, task: &Task) -> bool {
    task.status == TaskStatus::Done && run.spec.chain.is_some() && task.branch == run.spec.chain
}
