use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::{
    Engine, Finding, GateCode, GateReport, Landing, LandingState, PullRequest, Session, Usage, Verdict, words,
};

words! {
    #[derive(Default)]
    TaskStatus {
        #[default]
        Queued = "queued",
        Running = "running",
        Blocked = "blocked",
        Done = "done",
        Failed = "failed",
    }
}

words! {
    /// The next step of a task. It is recorded before the step begins, and each step can be run again.
    #[derive(Default)]
    Stage {
        #[default]
        Prepare = "prepare",
        Build = "build",
        Commit = "commit",
        Check = "check",
        Review = "review",
        Tidy = "tidy",
        Ended = "ended",
    }
}

/// One task of a run, with all that it takes to carry on after a crash.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    /// Position in the worklist, from 1.
    pub index: u32,
    pub text: String,
    /// The work item that it builds, if it came from one.
    pub promotion: Option<Promotion>,
    pub status: TaskStatus,
    pub stage: Stage,
    pub branch: Option<String>,
    /// Whether the branch that the user named was there before this task, and so is not ours to delete.
    pub branch_existed: bool,
    pub worktree: Option<PathBuf>,
    /// The commit that the task forked from.
    pub base: Option<String>,
    /// The commit of the base branch whose rules judge the task.
    pub rules_commit: Option<String>,
    pub commit: Option<String>,
    pub change: Option<Change>,
    pub gate: Option<GateReport>,
    pub code: Option<GateCode>,
    /// Why the task is held, failed or waiting.
    pub detail: Option<String>,
    pub repairs: u32,
    pub restarts: u32,
    /// What the builder's next turn has to address.
    pub feedback: Option<String>,
    /// What people have asked for since the task was written. The reviewer sees it too.
    pub notes: Vec<String>,
    /// What people have said on its card. Only a person's operation adds to them, and they become notes.
    pub comments: Vec<String>,
    /// How many of the comments have become notes.
    pub heard: usize,
    /// Set while a person's own edits are being gated, which no builder may then touch.
    pub by_hand: bool,
    pub session: Option<Session>,
    pub builder: Option<AgentRecord>,
    /// The builder's own account of its work, which counts for nothing.
    pub summary: Option<String>,
    pub usage: Usage,
    /// The builder's time since a person last asked for a try, which the timeout bounds.
    pub builder_millis: u64,
    pub millis: u64,
    pub accepted: Option<Acceptance>,
    pub discarded: bool,
    /// Refs that hold work from a removed worktree or branch.
    pub rescued: Vec<String>,
    pub request: Option<TaskRequest>,
    /// Why the last request could not be met.
    pub refusal: Option<String>,
    /// What the last review found, which the next is asked to go by.
    pub earlier_findings: Vec<Finding>,
    /// Whether its acceptance commands have been seen to fail, and its guards to pass, without it.
    pub criteria_proven: bool,
    pub landing: Option<Landing>,
    /// Whether the builder has had its one chance at a conflict with the base.
    pub sent_back: bool,
    /// Whether it was sent back after being accepted to land, so that its new commit has to be accepted too.
    pub needs_acceptance: bool,
    /// The paths in which the builder has conflicts to resolve, each with the object that git left there.
    pub conflicts: BTreeMap<String, Option<String>>,
    pub pull_request: Option<PullRequest>,
}

impl Task {
    pub fn has_ended(&self) -> bool {
        self.stage == Stage::Ended
    }

    /// Whether the task waits for a person's decision.
    pub fn is_held(&self) -> bool {
        self.has_ended() && self.status == TaskStatus::Blocked
    }

    /// The task made unfinished again, at `stage`.
    pub fn reopened(self, stage: Stage) -> Self {
        Self { stage, status: TaskStatus::Queued, accepted: None, discarded: false, landing: None, ..self }
    }

    pub fn landing_state(&self) -> Option<LandingState> {
        self.landing.as_ref().map(|landing| landing.state)
    }

    pub fn has_landed(&self) -> bool {
        self.landing_state() == Some(LandingState::Landed)
    }

    /// Whether a check has covered its commit, or a person has taken that on themselves.
    pub fn may_land(&self) -> bool {
        self.accepted.is_some() || self.judgment().is_some_and(GateReport::is_verified)
    }

    /// What is to follow from its acceptance.
    pub fn sequel(&self) -> Option<Sequel> {
        self.accepted.as_ref()?.sequel
    }

    /// The comments that its builder has yet to be given.
    pub fn unheard(&self) -> &[String] {
        self.comments.get(self.heard..).unwrap_or_default()
    }

    /// Why a task that is done has not gone where it was sent.
    pub fn stranded(&self) -> Option<&str> {
        match &self.pull_request {
            _ if self.status != TaskStatus::Done || self.has_landed() => None,
            Some(pull) => pull.error.as_deref(),
            None => self.landing.as_ref()?.detail.as_deref(),
        }
    }

    /// The task set for another try, with a fresh allowance. `cause` is what went against the last.
    pub fn retried(mut self, cause: Option<String>, note: Option<String>) -> Self {
        let causes: Vec<_> = cause.or(self.detail.take()).into_iter().chain(note.clone()).collect();
        self.feedback = (self.branch.is_some() && !causes.is_empty()).then(|| causes.join("\n\n"));
        self.notes.extend(note);
        if self.branch.is_none() {
            (self.builder, self.gate) = (None, None);
        }
        Self { repairs: 0, builder_millis: 0, code: None, detail: None, ..self.reopened(Stage::Prepare) }
    }

    /// Whether the task ended in failure, rather than by being discarded.
    pub fn has_failed(&self) -> bool {
        self.has_ended() && self.status == TaskStatus::Failed && !self.discarded
    }

    /// The gate's report, if it is whole and about the task's present commit.
    pub fn judgment(&self) -> Option<&GateReport> {
        let whole = !matches!(self.stage, Stage::Check | Stage::Review);
        self.gate.as_ref().filter(|gate| whole && Some(&gate.commit) == self.commit.as_ref())
    }

    /// An empty diff fails without reaching the gate, and a task that cannot be judged is blocked.
    pub fn verdict(&self) -> Option<Verdict> {
        match self.code {
            Some(GateCode::ReviewerNoDiff) => Some(Verdict::Fail),
            Some(GateCode::GateUnjudgeable) if self.judgment().is_none_or(|it| it.failure().is_none()) => {
                Some(Verdict::Blocked)
            }
            Some(GateCode::ReadonlyMutated) => Some(Verdict::Fail),
            _ => self.judgment().map(GateReport::verdict),
        }
    }

    pub fn is_verified(&self) -> bool {
        self.status == TaskStatus::Done && self.judgment().is_some_and(GateReport::is_verified)
    }
}

/// What a task keeps of the work item that it was promoted from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Promotion {
    pub item: String,
    /// The tasks of its run that it builds on.
    pub after: BTreeSet<u32>,
    /// Whether it also builds on work that has landed since those forked.
    pub needs_tip: bool,
}

/// The size of a task's diff.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub files: usize,
    pub added: u64,
    pub removed: u64,
}

/// Who took a turn. No engine means the user's own command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AgentRecord {
    pub engine: Option<Engine>,
    pub version: Option<String>,
    pub model: Option<String>,
}

impl std::fmt::Display for AgentRecord {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Some(engine) = self.engine else { return f.write_str("your command") };
        write!(f, "{engine}")?;
        self.version.iter().try_for_each(|version| write!(f, " {version}"))?;
        self.model.iter().try_for_each(|model| write!(f, " ({model})"))
    }
}

/// A person's decision to take one commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Acceptance {
    pub by: String,
    pub at: DateTime<Utc>,
    pub commit: String,
    /// Whether the gate had not let this commit through.
    #[serde(rename = "override")]
    pub overrides_gate: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sequel: Option<Sequel>,
}

words! {
    /// What a person wants done with the commit that they accept.
    Sequel {
        /// Land it, once all that it builds on has landed or is landing.
        Land = "land",
        /// Take its pull request out of draft.
        Ready = "ready",
    }
}

/// What a person has asked the run's owner to do with an ended task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum TaskRequest {
    Retry {
        note: Option<String>,
    },
    Regate,
    /// Merge the base as it is now, and have the builder resolve the conflicts.
    CatchUp,
    /// Spend a repair round on what a pull request's CI or reviewers said. `answers` names each thing said.
    Revise {
        feedback: String,
        answers: Vec<String>,
    },
    /// Do what follows from being done: advance a chain, clear the worktree, land or open a pull request.
    Tidy,
    /// Build it again from its base. Its work so far is kept under a rescue ref.
    Restart,
    Discard,
    /// Discard it, and remove its work item unless another needs that.
    Delete,
    RestoreWorktree,
    RemoveWorktree,
}

impl TaskRequest {
    /// Whether it puts the task back to work, and so may spend.
    pub fn reopens(&self) -> bool {
        matches!(
            self,
            Self::Retry { .. } | Self::Regate | Self::CatchUp | Self::Revise { .. } | Self::Restart
        )
    }

    /// Whether it throws the task's work away, and so need not wait for that to be finished.
    pub fn abandons(&self) -> bool {
        matches!(self, Self::Restart | Self::Discard | Self::Delete)
    }
}
