//! Operations on a run as a whole.

use std::collections::HashMap;

use chrono::Utc;
use ptln_receipts::{Fact, digest};
use ptln_store::TaskFilter;
use ptln_vocabulary::text::count;
use ptln_vocabulary::{
    Criterion, Landing, Pause, PauseReason, Promotion, Run, RunOptions, RunRequest, RunSpec, RunStatus,
    Tally, Task, TaskRequest, Usage,
};
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Operation, Rule, items};

/// Files a run. Nothing starts until an owner begins it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CreateRun {
    pub id: String,
    pub spec: RunSpec,
    pub options: RunOptions,
    pub tasks: Vec<String>,
    /// For each task in turn, if they are promoted: where it comes from, and the revision of that item that was judged.
    pub promotions: Vec<(Promotion, u64)>,
}

impl Operation for CreateRun {
    const NAME: &str = "run.create";
    const RULE: Rule = Rule::Person;
    type Reply = ();

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        self.options.validate().map_err(Error::Conflict)?;
        if cx.transaction.run(&self.id).await?.is_some() {
            return Err(Error::Conflict(format!("There is already a run {}", self.id)));
        }
        let mut tasks = numbered(1, self.tasks);
        items::link(cx, &self.id, &mut tasks, self.promotions).await?;
        let run = Run {
            id: self.id,
            spec: self.spec,
            options: self.options,
            status: RunStatus::Queued,
            pause: None,
            request: None,
            owned: false,
            tally: Tally { unfinished: tasks.len(), ..Tally::default() },
            usage: Usage::default(),
            created: Utc::now(),
            updated: Utc::now(),
        };
        cx.transaction.put_tasks(&run, &tasks).await?;
        let (base_branch, options_sha256) = (run.spec.base_branch.clone(), digest_of(&run.options)?);
        cx.attest(&run.id, None, &[Fact::RunFiled { base_branch, tasks: tasks.len(), options_sha256 }])
            .await?;
        cx.save_run(run, None, None).await
    }
}

/// Adds promoted tasks to the end of a run that is at rest, with these options from now on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExtendRun {
    pub run: String,
    /// The number that the caller has counted on for the first of them.
    pub first: u32,
    pub tasks: Vec<String>,
    pub promotions: Vec<(Promotion, u64)>,
    pub criteria: Vec<Criterion>,
    pub options: RunOptions,
}

impl Operation for ExtendRun {
    const NAME: &str = "run.extend";
    const RULE: Rule = Rule::Person;
    type Reply = ();

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        self.options.validate().map_err(Error::Conflict)?;
        let mut run = cx.run(&self.run).await?;
        if run.owned || cx.transaction.task(&run.id, self.first).await?.is_some() {
            return Err(Error::Conflict(format!("Run {} has changed meanwhile; try again", run.short_id())));
        }
        let mut tasks = numbered(self.first, self.tasks);
        items::link(cx, &run.id, &mut tasks, self.promotions).await?;
        cx.transaction.put_tasks(&run, &tasks).await?;
        let facts = [
            Fact::WorklistRevised { added: tasks.len(), dropped: Vec::new() },
            Fact::RunResumed { options_sha256: digest_of(&self.options)? },
        ];
        cx.attest(&run.id, None, &facts).await?;
        run.spec.criteria.extend(self.criteria);
        run.tally.unfinished += tasks.len();
        let run = Run { status: RunStatus::Queued, options: self.options, pause: None, request: None, ..run };
        cx.save_run(run, None, Some(format!("{} promoted into it", count(tasks.len(), "task")))).await
    }
}

/// Options can hold a command line with a key in it, so receipts have only their hash.
fn digest_of(options: &RunOptions) -> Result<String, Error> {
    Ok(digest(serde_json::to_vec(options).map_err(ptln_store::Error::from)?))
}

fn numbered(first: u32, texts: Vec<String>) -> Vec<Task> {
    (first..).zip(texts).map(|(index, text)| Task { index, text, ..Task::default() }).collect()
}

/// Brings a run in line with an edited worklist: new tasks join at the end, and missing ones that
/// have no work to lose are dropped. The reply says what changed, if anything did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReviseWorklist {
    pub run: String,
    pub tasks: Vec<String>,
}

impl Operation for ReviseWorklist {
    const NAME: &str = "run.revise";
    const RULE: Rule = Rule::Person;
    type Reply = Option<String>;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let mut run = cx.run(&self.run).await?;
        let stored =
            cx.transaction.tasks(TaskFilter { run: Some(self.run), ..TaskFilter::default() }).await?;
        let next_index = stored.last().map_or(1, |(_, task)| task.index + 1);

        let (mut listed, mut known) = (HashMap::new(), HashMap::new());
        self.tasks.iter().for_each(|text| *listed.entry(text.clone()).or_insert(0) += 1);
        let mut dropped = Vec::new();
        for (_, task) in stored {
            let copies = known.entry(task.text.clone()).or_insert(0);
            *copies += 1;
            if *copies > listed.get(&task.text).copied().unwrap_or(0)
                && task.branch.is_none()
                && !task.discarded
            {
                cx.transaction.delete_task(&run.id, task.index).await?;
                *run.tally.count_of(&task) -= 1;
                dropped.push(task.index);
            }
        }
        let mut added = self.tasks;
        added.retain(|text| {
            known.get_mut(text).filter(|copies| **copies > 0).map(|copies| *copies -= 1).is_none()
        });

        let message = (!added.is_empty() || !dropped.is_empty()).then(|| {
            format!(
                "The worklist has changed: {} added, {} dropped",
                count(added.len(), "task"),
                dropped.len()
            )
        });
        let fact = message.as_ref().map(|_| Fact::WorklistRevised { added: added.len(), dropped });
        cx.attest(&run.id, None, fact.as_slice()).await?;
        run.tally.unfinished += added.len();
        cx.transaction.put_tasks(&run, &numbered(next_index, added)).await?;
        cx.save_run(run, None, message.clone()).await?;
        Ok(message)
    }
}

/// Lifts a pause or a stop, with these options from now on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResumeRun {
    pub run: String,
    pub options: RunOptions,
    /// Failed tasks to put back in the worklist.
    pub retry: Vec<u32>,
    /// Tasks that are done, but have yet to land or get their pull request.
    pub deliver: Vec<u32>,
}

impl Operation for ResumeRun {
    const NAME: &str = "run.resume";
    const RULE: Rule = Rule::Person;
    type Reply = ();

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        self.options.validate().map_err(Error::Conflict)?;
        for index in self.retry {
            let task = cx.task(&self.run, index).await?;
            if task.has_failed() && task.request.is_none() {
                cx.save_task(
                    &self.run,
                    &task,
                    task.clone().retried(None, None),
                    Some("queued again".to_owned()),
                )
                .await?;
            }
        }
        for index in self.deliver {
            let task = cx.task(&self.run, index).await?;
            let moving = task.has_landed() || task.landing.as_ref().is_some_and(Landing::is_under_way);
            if task.has_ended() && task.request.is_none() && !moving {
                let again = Task { request: Some(TaskRequest::Tidy), landing: None, ..task.clone() };
                cx.save_task(&self.run, &task, again, None).await?;
            }
        }
        let run = cx.run(&self.run).await?;
        let status = if run.owned { RunStatus::Running } else { RunStatus::Queued };
        let run = Run { status, options: self.options, pause: None, request: None, ..run };
        cx.attest(&run.id, None, &[Fact::RunResumed { options_sha256: digest_of(&run.options)? }]).await?;
        cx.save_run(run, None, Some("resumed".to_owned())).await
    }
}

/// Asks a run's owner to pause or stop.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequestRun {
    pub run: String,
    pub request: RunRequest,
}

impl Operation for RequestRun {
    const NAME: &str = "run.request";
    const RULE: Rule = Rule::Person;
    type Reply = ();

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let mut run = cx.run(&self.run).await?;
        // A stop outranks a pause.
        run.request = run.request.max(Some(self.request));
        if self.request == RunRequest::Pause && run.owned {
            run.status = RunStatus::Paused;
        }
        cx.attest(&run.id, None, &[Fact::Requested { request: self.request.to_string(), note_sha256: None }])
            .await?;
        cx.save_run(run, None, Some(format!("{} requested", self.request))).await
    }
}

/// Records that an owner has taken the run's lock.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BeginRun {
    pub run: String,
}

impl Operation for BeginRun {
    const NAME: &str = "run.begin";
    const RULE: Rule = Rule::Owner;
    type Reply = ();

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let run = cx.run(&self.run).await?;
        cx.save_run(Run { status: RunStatus::Running, owned: true, pause: None, ..run }, None, None).await
    }
}

/// Tells watchers something about a live run, and whether it is waiting.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NoteRun {
    pub run: String,
    pub pause: Option<Pause>,
    pub message: String,
}

impl Operation for NoteRun {
    const NAME: &str = "run.note";
    const RULE: Rule = Rule::Owner;
    type Reply = ();

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let run = cx.run(&self.run).await?;
        let paused = self.pause.is_some() || run.request == Some(RunRequest::Pause);
        let status = if paused { RunStatus::Paused } else { RunStatus::Running };
        cx.save_run(Run { status, pause: self.pause, ..run }, None, Some(self.message)).await
    }
}

/// Why an owner left tasks unfinished.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    Stopped,
    Paused(Pause),
}

/// Records that the owner is leaving. The run's status follows from its tasks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EndRun {
    pub run: String,
    pub halt: Option<Halt>,
}

impl Operation for EndRun {
    const NAME: &str = "run.end";
    const RULE: Rule = Rule::Owner;
    type Reply = ();

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let run = cx.run(&self.run).await?;
        let (status, pause) = standing(run.tally, self.halt);
        cx.attest(&run.id, None, &[Fact::RunEnded { status }]).await?;
        cx.save_run(Run { status, pause, owned: false, request: None, ..run }, None, None).await
    }
}

/// What a run with no owner is, given its tasks and what cut it short.
pub(crate) fn standing(tally: Tally, halt: Option<Halt>) -> (RunStatus, Option<Pause>) {
    match halt.filter(|_| tally.unfinished > 0) {
        Some(Halt::Stopped) => (RunStatus::Killed, None),
        Some(Halt::Paused(pause)) if pause.reason == PauseReason::RateLimit => {
            (RunStatus::Paused, Some(pause))
        }
        Some(Halt::Paused(pause)) => (RunStatus::NeedsApproval, Some(pause)),
        None if tally.held > 0 => {
            let message = format!("{} held for a person", count(tally.held, "task"));
            (RunStatus::NeedsApproval, Some(Pause { reason: PauseReason::Quarantine, message, until: None }))
        }
        None if tally.failed > 0 => (RunStatus::Failed, None),
        None if tally.unfinished > 0 => (RunStatus::Queued, None),
        None if tally.done == 0 => (RunStatus::Declined, None),
        None => (RunStatus::Done, None),
    }
}
