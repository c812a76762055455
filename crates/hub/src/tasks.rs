//! Operations on one task. Each replies with the run's tally as it then stands.

use chrono::Utc;
use ptln_receipts::{Fact, digest};
use ptln_vocabulary::{Acceptance, LandingState, Sequel, Tally, Task, TaskRequest, TaskStatus};
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Operation, Rule};

/// The owner's record of where a task stands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordTask {
    pub run: String,
    pub task: Task,
    /// Whether this answers the task's request. Otherwise one made meanwhile is kept.
    pub served: bool,
    pub message: Option<String>,
    /// The steps that led here, for the receipts.
    pub facts: Vec<Fact>,
}

impl Operation for RecordTask {
    const NAME: &str = "task.record";
    const RULE: Rule = Rule::Owner;
    type Reply = Tally;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let stored = cx.task(&self.run, self.task.index).await?;
        let mut task = self.task;
        task.request = stored.request.clone().filter(|_| !self.served);
        // A task does not come to rest with a comment that its builder has not had.
        task.comments = stored.comments.clone();
        if task.has_ended() && !task.discarded && !task.unheard().is_empty() {
            task.request.get_or_insert(TaskRequest::Retry { note: None });
        }
        // The train may have moved it on since the owner read it.
        if stored.has_ended() && task.has_ended() && !task.discarded {
            task.landing = stored.landing.clone();
        }
        // Only a person's operation makes an acceptance, and it holds for one commit.
        task.accepted = stored
            .accepted
            .clone()
            .filter(|it| task.accepted.is_some() && task.commit.as_ref() == Some(&it.commit));
        let passed = task.judgment().is_some_and(|gate| gate.verdict().lets_through());
        if task.status == TaskStatus::Done && !passed && task.accepted.is_none() {
            return Err(conflict(&task, "cannot be done without a gate report that lets its commit through"));
        }
        cx.attest(&self.run, Some(task.index), &self.facts).await?;
        cx.save_task(&self.run, &stored, task, self.message).await
    }
}

/// Asks the run's owner to do something with a task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequestTask {
    pub run: String,
    pub index: u32,
    pub request: TaskRequest,
}

impl Operation for RequestTask {
    const NAME: &str = "task.request";
    const RULE: Rule = Rule::Person;
    type Reply = Tally;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let stored = cx.task(&self.run, self.index).await?;
        let (decision, note) = match &self.request {
            TaskRequest::Retry { note } => (Some("retry"), note.as_ref()),
            TaskRequest::Regate => (Some("regate"), None),
            TaskRequest::CatchUp => (Some("catch-up"), None),
            TaskRequest::Revise { .. } => (Some("revision"), None),
            TaskRequest::Restart => (Some("restart"), None),
            TaskRequest::Discard | TaskRequest::Delete => (Some("discard"), None),
            TaskRequest::Tidy | TaskRequest::RestoreWorktree | TaskRequest::RemoveWorktree => (None, None),
        };
        if stored.discarded && stored.promotion.is_some() && self.request.reopens() {
            return Err(conflict(
                &stored,
                "has gone back to the backlog; `ptln plan promote` starts it again",
            ));
        }
        if decision.is_some() {
            require_unlanded(&stored)?;
        }
        let message = decision
            .map(|word| format!("{word} requested{}", note.map(|it| format!(": {it}")).unwrap_or_default()));
        let fact =
            decision.map(|word| Fact::Requested { request: word.to_owned(), note_sha256: note.map(digest) });
        cx.attest(&self.run, Some(self.index), fact.as_slice()).await?;
        // Asking again is how a request that was interrupted gets an owner.
        if stored.request.as_ref() != Some(&self.request) && !self.request.abandons() {
            require_at_rest(&stored)?;
        }
        let task = Task { request: Some(self.request), refusal: None, ..stored.clone() };
        cx.save_task(&self.run, &stored, task, message).await
    }
}

/// A person takes the commit that they were shown, whatever the gate said of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AcceptTask {
    pub run: String,
    pub index: u32,
    pub commit: String,
    pub sequel: Option<Sequel>,
}

impl Operation for AcceptTask {
    const NAME: &str = "task.accept";
    const RULE: Rule = Rule::Person;
    type Reply = Tally;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let stored = cx.task(&self.run, self.index).await?;
        require_at_rest(&stored)?;
        require_unlanded(&stored)?;
        let Some(gate) = stored.judgment().filter(|gate| gate.commit == self.commit && !stored.discarded)
        else {
            return Err(conflict(&stored, "has no gate report for that commit"));
        };
        let overrides_gate = !gate.verdict().lets_through();
        let message = if overrides_gate {
            format!("accepted, overriding {}", gate.code())
        } else {
            "accepted".to_owned()
        };
        cx.attest(
            &self.run,
            Some(self.index),
            &[Fact::Accepted { commit: self.commit.clone(), overrides_gate }],
        )
        .await?;
        let Self { commit, sequel, .. } = self;
        let accepted =
            Some(Acceptance { by: cx.actor.clone(), at: Utc::now(), commit, overrides_gate, sequel });
        let task = Task {
            status: TaskStatus::Done,
            accepted,
            request: Some(TaskRequest::Tidy),
            landing: None,
            refusal: None,
            ..stored.clone()
        };
        cx.save_task(&self.run, &stored, task, Some(message)).await
    }
}

/// A person asks for the commit that has been accepted to land.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LandTask {
    pub run: String,
    pub index: u32,
    pub commit: String,
}

impl Operation for LandTask {
    const NAME: &str = "task.land";
    const RULE: Rule = Rule::Person;
    type Reply = Tally;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let stored = cx.task(&self.run, self.index).await?;
        let mut task = Task { request: Some(TaskRequest::Tidy), refusal: None, ..stored.clone() };
        if stored.has_landed() {
            return Err(conflict(&stored, "has landed"));
        } else if stored.request != task.request {
            require_at_rest(&stored)?;
        }
        let accepted = task.accepted.as_mut().filter(|it| it.commit == self.commit);
        let Some(acceptance) = accepted.filter(|_| stored.status == TaskStatus::Done) else {
            return Err(conflict(&stored, "has not been accepted at that commit"));
        };
        acceptance.sequel = Some(Sequel::Land);
        task.landing.take_if(|landing| !landing.is_under_way());
        let fact = Fact::Requested { request: "landing".to_owned(), note_sha256: None };
        cx.attest(&self.run, Some(self.index), &[fact]).await?;
        cx.save_task(&self.run, &stored, task, Some("landing requested".to_owned())).await
    }
}

/// Adds words for the builder. A task that has ended goes back to it for them, and any other will before it ends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommentOnTask {
    pub run: String,
    pub index: u32,
    pub text: String,
}

impl Operation for CommentOnTask {
    const NAME: &str = "task.comment";
    const RULE: Rule = Rule::Person;
    type Reply = Tally;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let stored = cx.task(&self.run, self.index).await?;
        require_unlanded(&stored)?;
        if stored.discarded {
            return Err(conflict(&stored, "has been discarded"));
        }
        let fact = Fact::Requested { request: "comment".to_owned(), note_sha256: Some(digest(&self.text)) };
        cx.attest(&self.run, Some(self.index), &[fact]).await?;
        let message = format!("commented: {}", self.text);
        let mut task = Task { refusal: None, ..stored.clone() };
        task.comments.push(self.text);
        if task.has_ended() {
            task.request.get_or_insert(TaskRequest::Retry { note: None });
        }
        cx.save_task(&self.run, &stored, task, Some(message)).await
    }
}

fn require_unlanded(task: &Task) -> Result<(), Error> {
    match task.landing_state() {
        Some(LandingState::Landed) => {
            Err(conflict(task, "has landed; start a new task to change or revert it"))
        }
        Some(LandingState::Pushing) => Err(conflict(task, "may have landed by now; `ptln land` finds out")),
        _ => Ok(()),
    }
}

pub(crate) fn require_at_rest(task: &Task) -> Result<(), Error> {
    match &task.request {
        _ if !task.has_ended() => Err(conflict(task, "has not finished; `ptln runs resume` carries it on")),
        Some(_) => Err(conflict(task, "has an earlier request waiting; `ptln runs resume` carries it out")),
        None => Ok(()),
    }
}

pub(crate) fn conflict(task: &Task, what: &str) -> Error {
    Error::Conflict(format!("Task {} {what}", task.index))
}
