//! Where work stands on the board. Nobody puts a card in a column: that follows from its records.

use serde::{Deserialize, Serialize};

use crate::{Pause, RunOptions, RunRequest, Tally, Task, TaskRequest, TaskStatus, words};

words! {
    Column {
        Backlog = "backlog",
        Building = "building",
        Blocked = "blocked",
        Review = "review",
        Accepted = "accepted",
    }
}

impl Task {
    /// Its column for as long as its run is moving; otherwise what would be building is blocked.
    /// A discarded task has none.
    pub fn column(&self) -> Option<Column> {
        let is_stranded = self.has_ended() && self.request.is_none() && self.stranded().is_some();
        Some(match self.status {
            _ if self.has_landed() => Column::Accepted,
            _ if self.request.as_ref().is_some_and(TaskRequest::reopens) => Column::Building,
            _ if self.discarded => return None,
            TaskStatus::Done if is_stranded => Column::Blocked,
            TaskStatus::Done if self.accepted.is_some() => Column::Accepted,
            TaskStatus::Queued if self.branch.is_none() && self.detail.is_none() => Column::Backlog,
            _ if !self.has_ended() => Column::Building,
            TaskStatus::Done => Column::Review,
            _ => Column::Blocked,
        })
    }
}

/// The small part of a [`Run`](crate::Run) that cards need. It is read from the same record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunHead {
    pub id: String,
    pub spec: SpecHead,
    pub options: RunOptions,
    pub pause: Option<Pause>,
    pub request: Option<RunRequest>,
    pub owned: bool,
    pub tally: Tally,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpecHead {
    pub repo: std::path::PathBuf,
    pub title: String,
    pub chain: Option<String>,
    pub no_commit: bool,
}
