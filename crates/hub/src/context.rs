use std::collections::HashSet;
use std::sync::Arc;

use chrono::Utc;
use ptln_receipts::{Fact, MachineKey, Writer};
use ptln_store::{ItemFilter, Transaction};
use ptln_vocabulary::{Event, Item, Run, Tally, Task, TaskRequest};

use crate::{CreateRun, Error, Operation};

/// One operation's transaction. Saving through it is what keeps events and totals true.
pub struct Context {
    pub(crate) transaction: Transaction,
    pub(crate) actor: String,
    pub(crate) operation: &'static str,
    pub(crate) key: Arc<MachineKey>,
}

impl Context {
    pub(crate) async fn run(&self, id: &str) -> Result<Run, Error> {
        self.transaction.run(id).await?.ok_or_else(|| Error::NoSuchRun(id.to_owned()))
    }

    pub(crate) async fn task(&self, run: &str, index: u32) -> Result<Task, Error> {
        self.transaction.task(run, index).await?.ok_or(Error::NoSuchTask(index))
    }

    /// Adds `facts` to the run's receipts. The old seal, which is the last line, gives way to a new one.
    pub(crate) async fn attest(&self, run: &str, task: Option<u32>, facts: &[Fact]) -> Result<(), Error> {
        if facts.is_empty() {
            return Ok(());
        }
        let last = self.transaction.last_receipt(run).await?;
        let (entries, seal) =
            last.map_or((0, None), |(place, line)| (place, serde_json::from_str(&line).ok()));
        let mut writer = match self.operation {
            CreateRun::NAME => Writer::start(&self.key, run),
            _ => Writer::resume(&self.key, run, entries, seal),
        };
        let line = |fact| serde_json::to_string(&writer.append(Utc::now(), task, &self.actor, fact));
        let mut lines: Vec<_> = facts.iter().map(line).collect();
        lines.push(serde_json::to_string(&writer.seal()));
        let lines = lines.into_iter().collect::<Result<_, _>>().map_err(ptln_store::Error::from)?;
        Ok(self.transaction.put_receipts(run, entries, lines).await?)
    }

    pub(crate) async fn save_run(
        &self,
        mut run: Run,
        task: Option<u32>,
        message: Option<String>,
    ) -> Result<(), Error> {
        run.updated = Utc::now();
        self.transaction.put_run(&run).await?;
        self.announce(&run.id, task, message).await
    }

    /// Appends the event by which live views learn that `subject` has changed.
    pub(crate) async fn announce(
        &self,
        subject: &str,
        task: Option<u32>,
        message: Option<String>,
    ) -> Result<(), Error> {
        let (subject, actor, operation) = (subject.to_owned(), self.actor.clone(), self.operation.to_owned());
        let event = Event { at: Utc::now(), subject, task, actor, operation, message };
        Ok(self.transaction.append_event(&event).await?)
    }

    pub(crate) async fn item(&self, id: &str) -> Result<Item, Error> {
        self.transaction.item(id).await?.ok_or_else(|| Error::NoSuchItem(id.to_owned()))
    }

    pub(crate) async fn save_items(&self, mut items: Vec<Item>, message: Option<&str>) -> Result<(), Error> {
        for item in &mut items {
            (item.updated, item.revision) = (Utc::now(), item.revision + 1);
            self.announce(&item.id, None, message.map(str::to_owned)).await?;
        }
        Ok(self.transaction.put_items(&items).await?)
    }

    /// The run's totals are adjusted, not recounted, so a long worklist costs no more per task.
    pub(crate) async fn save_task(
        &self,
        run: &str,
        old: &Task,
        new: Task,
        message: Option<String>,
    ) -> Result<Tally, Error> {
        let mut run = self.run(run).await?;
        if new.discarded && !old.discarded {
            self.release_item(&new, old.request == Some(TaskRequest::Delete)).await?;
        }
        *run.tally.count_of(old) -= 1;
        *run.tally.count_of(&new) += 1;
        run.usage += new.usage.since(&old.usage);
        self.transaction.put_tasks(&run, &[new]).await?;
        let tally = run.tally;
        self.save_run(run, Some(old.index), message).await.map(|()| tally)
    }

    /// Puts a discarded task's item back in the backlog with what was said of it, unless that is to go too and can.
    async fn release_item(&self, task: &Task, is_unwanted: bool) -> Result<(), Error> {
        let Some(promotion) = &task.promotion else { return Ok(()) };
        let Some(mut item) = self.transaction.item(&promotion.item).await? else { return Ok(()) };
        if is_unwanted && self.dependent_of(std::slice::from_ref(&item)).await?.is_none() {
            return self.remove_item(&item.id).await;
        }
        item.comments.extend(task.comments.iter().cloned());
        self.save_items(vec![Item { build: None, ..item }], Some("back in the backlog")).await
    }

    /// With all that hangs on it.
    pub(crate) async fn remove_item(&self, id: &str) -> Result<(), Error> {
        self.transaction.delete_item(id).await?;
        self.transaction.delete_example(id).await?;
        self.transaction.delete_room(id).await?;
        self.announce(id, None, Some("removed".to_owned())).await
    }

    /// An item that comes after one of `items`, which are of one repository.
    pub(crate) async fn dependent_of(&self, items: &[Item]) -> Result<Option<Item>, Error> {
        let (ids, repo): (HashSet<_>, _) =
            (items.iter().map(|it| &it.id).collect(), items.first().map(|it| it.repo.clone()));
        let others = self.transaction.items(ItemFilter { repo, ..ItemFilter::default() }).await?;
        Ok(others.into_iter().find(|other| other.after.iter().any(|id| ids.contains(id))))
    }
}
