use chrono::Utc;
use ptln_store::Transaction;
use ptln_vocabulary::{Event, Run, Tally, Task};

use crate::Error;

/// One operation's transaction. Saving through it is what keeps events and totals true.
pub struct Context {
    pub(crate) transaction: Transaction,
    pub(crate) actor: String,
    pub(crate) operation: &'static str,
}

impl Context {
    pub(crate) async fn run(&self, id: &str) -> Result<Run, Error> {
        self.transaction.run(id).await?.ok_or_else(|| Error::NoSuchRun(id.to_owned()))
    }

    pub(crate) async fn task(&self, run: &str, index: u32) -> Result<Task, Error> {
        self.transaction.task(run, index).await?.ok_or(Error::NoSuchTask(index))
    }

    pub(crate) async fn save_run(
        &self,
        mut run: Run,
        task: Option<u32>,
        message: Option<String>,
    ) -> Result<(), Error> {
        run.updated = Utc::now();
        self.transaction.put_run(&run).await?;
        let (actor, operation) = (self.actor.clone(), self.operation.to_owned());
        let event = Event { at: run.updated, run: run.id, task, actor, operation, message };
        Ok(self.transaction.append_event(&event).await?)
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
        *run.tally.count_of(old) -= 1;
        *run.tally.count_of(&new) += 1;
        run.usage += new.usage.since(&old.usage);
        self.transaction.put_tasks(&run.id, &[new]).await?;
        let tally = run.tally;
        self.save_run(run, Some(old.index), message).await.map(|()| tally)
    }
}
