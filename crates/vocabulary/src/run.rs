use std::collections::BTreeMap;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::{CheckPolicy, Criterion, RunOptions, Task, TaskStatus, Usage, words};

words! {
    RunStatus {
        Queued = "queued",
        Accepted = "accepted",
        Declined = "declined",
        Running = "running",
        NeedsApproval = "needs_approval",
        Paused = "paused",
        Done = "done",
        Failed = "failed",
        Killed = "killed",
    }
}

words! {
    PauseReason {
        Budget = "budget",
        RateLimit = "rate_limit",
        Entitlement = "entitlement",
        Quarantine = "quarantine",
        Stall = "stall",
    }
}

words! {
    RunKind {
        Work = "work",
        Crank = "crank",
        /// Promoted work items.
        Plan = "plan",
    }
}

words! {
    /// What a person has asked of a run's owner.
    RunRequest {
        Pause = "pause",
        Stop = "stop",
    }
}

/// Why a run is not moving.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pause {
    pub reason: PauseReason,
    pub message: String,
    /// When it is worth trying again, if that is known.
    pub until: Option<DateTime<Utc>>,
}

/// The text of a repository's `ptln` files, by path from its root.
pub type RepoFiles = BTreeMap<String, String>;

/// What was fixed when a run started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunSpec {
    pub kind: RunKind,
    /// The repository's main checkout, which all of its worktrees share.
    pub repo: PathBuf,
    /// The checkout that the run was started in.
    pub checkout: PathBuf,
    /// What `--resume` finds the run by: a worklist's path, or the task itself.
    pub source: String,
    pub title: String,
    pub base_branch: String,
    /// The one branch that every task builds on, in turn.
    pub chain: Option<String>,
    /// The user's name for the task's branch and worktree.
    pub name: Option<String>,
    pub no_commit: bool,
    /// Project rules for every prompt.
    pub globals: Option<String>,
    /// The files as the checkout had them, which count where the base commit has none.
    pub checkout_files: RepoFiles,
    #[serde(default)]
    pub criteria: Vec<Criterion>,
    #[serde(default)]
    pub check_policies: Vec<CheckPolicy>,
    /// The id of the thread that was asked for. Without one, the repository's own counts.
    #[serde(default)]
    pub thread: Option<String>,
}

impl RunSpec {
    pub fn criteria_of(&self, task: &Task) -> impl Iterator<Item = &Criterion> {
        self.criteria.iter().filter(|criterion| criterion.task.is_none_or(|index| index == task.index))
    }
}

/// One machine working through a list of tasks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: String,
    pub spec: RunSpec,
    pub options: RunOptions,
    pub status: RunStatus,
    pub pause: Option<Pause>,
    pub request: Option<RunRequest>,
    /// Whether an owner has begun and not yet recorded its end. With a free lock, it was interrupted.
    pub owned: bool,
    pub tally: Tally,
    pub usage: Usage,
    pub created: DateTime<Utc>,
    pub updated: DateTime<Utc>,
}

impl Run {
    /// The start of the id, which is what people see and type.
    pub fn short_id(&self) -> &str {
        crate::short_id(&self.id)
    }

    /// `RUN/N`, which is how people and commit trailers name a task.
    pub fn task_name(&self, task: &Task) -> String {
        format!("{}/{}", self.short_id(), task.index)
    }
}

/// How many of a run's tasks stand where.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub done: usize,
    pub held: usize,
    pub failed: usize,
    pub discarded: usize,
    pub unfinished: usize,
}

impl Tally {
    pub fn total(&self) -> usize {
        self.done + self.held + self.failed + self.discarded + self.unfinished
    }

    /// The count that `task` belongs in.
    pub fn count_of(&mut self, task: &Task) -> &mut usize {
        match task.status {
            _ if !task.has_ended() => &mut self.unfinished,
            _ if task.discarded => &mut self.discarded,
            TaskStatus::Done => &mut self.done,
            TaskStatus::Blocked => &mut self.held,
            _ => &mut self.failed,
        }
    }
}

/// One change, as it is kept in the journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub at: DateTime<Utc>,
    /// The id of the run, item, draft or room that changed.
    #[serde(alias = "run")]
    pub subject: String,
    pub task: Option<u32>,
    pub actor: String,
    pub operation: String,
    /// What happened, if it is worth a person's notice.
    pub message: Option<String>,
}
