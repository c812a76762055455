//! Operations that change nothing.

use ptln_receipts::Entry;
use ptln_store::{RunFilter, TaskFilter};
use ptln_vocabulary::{Event, Run, Task};
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Operation, Rule};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetRun {
    pub run: String,
}

impl Operation for GetRun {
    const NAME: &str = "run.get";
    const RULE: Rule = Rule::Anyone;
    type Reply = Run;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        cx.run(&self.run).await
    }
}

/// Newest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListRuns {
    pub filter: RunFilter,
}

impl Operation for ListRuns {
    const NAME: &str = "run.list";
    const RULE: Rule = Rule::Anyone;
    type Reply = Vec<Run>;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        Ok(cx.transaction.runs(self.filter).await?)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetTask {
    pub run: String,
    pub index: u32,
}

impl Operation for GetTask {
    const NAME: &str = "task.get";
    const RULE: Rule = Rule::Anyone;
    type Reply = Task;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        cx.task(&self.run, self.index).await
    }
}

/// Each task with its run's id, in worklist order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListTasks {
    pub filter: TaskFilter,
}

impl Operation for ListTasks {
    const NAME: &str = "task.list";
    const RULE: Rule = Rule::Anyone;
    type Reply = Vec<(String, Task)>;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        Ok(cx.transaction.tasks(self.filter).await?)
    }
}

/// A run's events after a cursor, each with its own, oldest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListEvents {
    pub run: String,
    pub task: Option<u32>,
    pub after: i64,
}

impl Operation for ListEvents {
    const NAME: &str = "event.list";
    const RULE: Rule = Rule::Anyone;
    type Reply = Vec<(i64, Event)>;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        Ok(cx.transaction.events(&self.run, self.task, self.after).await?)
    }
}

/// The cursor to follow from in order to see only what happens next.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LastCursor;

impl Operation for LastCursor {
    const NAME: &str = "event.cursor";
    const RULE: Rule = Rule::Anyone;
    type Reply = i64;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        Ok(cx.transaction.last_cursor().await?)
    }
}

/// A run's receipts, as stored lines of JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExportReceipts {
    pub run: String,
}

impl Operation for ExportReceipts {
    const NAME: &str = "receipt.export";
    const RULE: Rule = Rule::Anyone;
    type Reply = Vec<String>;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        Ok(cx.transaction.receipts(&self.run).await?)
    }
}

/// The entries of any run that mention `text`. They are leads, and have not been verified.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SearchReceipts {
    pub text: String,
}

impl Operation for SearchReceipts {
    const NAME: &str = "receipt.search";
    const RULE: Rule = Rule::Anyone;
    type Reply = Vec<Entry>;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let lines = cx.transaction.search_receipts(&self.text).await?;
        Ok(lines.iter().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }
}
