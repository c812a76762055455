//! Restart, To backlog and Discard, which all take a task's work out of its run.

use std::collections::BTreeSet;

use ptln_line::{Errand, worklist};
use ptln_plan::Note;
use ptln_vocabulary::{Column, Criterion, Run, Task, TaskRequest, short_id, text};

use crate::{Board, Error, Move};

impl Board {
    pub(crate) async fn give_up(&self, chosen: Move, run: &Run, task: &Task) -> Result<String, Error> {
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
