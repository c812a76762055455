//! One task's way from its text to a verdict.
//!
//! The task's next [`Stage`] is recorded before that step starts, and every step can be run again,
//! so an owner that dies anywhere is followed by one that carries on.

mod build;
mod chain;
mod commit;
mod deliver;
mod gate;
mod requests;
mod review;
mod tidy;
mod tree;
mod turn;
mod watch;

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

pub(crate) use gate::explain;
use ptln_hub::{Halt, RecordTask};
use ptln_process::Mask;
use ptln_receipts::Fact;
use ptln_vocabulary::{GateCode, Lane, LaneKind, Stage, Task, TaskRequest, TaskStatus};

use crate::facts::Merges;
use crate::footing::Footing;
use crate::owner::{Interruption, Owner};
use crate::prompt::Brief;
use crate::workspace::Station;
use crate::{Error, Progress, logs, masking, naming};

type Step<T = ()> = Result<T, Interruption>;

struct Job<'a> {
    owner: &'a Owner<'a>,
    task: Task,
    /// When the task's time was last added to its record.
    clock: Instant,
    /// Steps for the receipts, which are written with the next record so that a crash cannot part the two.
    facts: Vec<Fact>,
    /// What the last turn cost, if it ran out of money and has to start over.
    outspent: f64,
    /// The last one that was looked up.
    footing: RefCell<Option<Rc<Footing>>>,
    /// Whether a person has had the task in hand, and may have a shell or an editor in its worktree.
    attended: bool,
}

/// What a job did with its task.
pub(crate) struct Visit {
    pub(crate) task: Task,
    /// Whether it was worked on, rather than only seen to.
    pub(crate) advanced: bool,
}

/// Takes a task as far as it can go. An error means that its state could not be recorded.
pub(crate) async fn run(owner: &Owner<'_>, index: u32) -> Result<Visit, Error> {
    let (mut job, mut advanced) = (Job::new(owner, owner.line.task(&owner.run, index).await?), false);
    loop {
        job.serve_request().await?;
        if !job.task.has_ended() && job.task.refusal.is_none() {
            advanced = true;
            job.advance().await?;
        }
        // A comment that came too late for the builder's last turn has asked for another.
        let stored = owner.line.task(&owner.run, index).await?;
        let is_called_back =
            matches!(stored.request, Some(TaskRequest::Retry { .. })) && !stored.unheard().is_empty();
        if !is_called_back || !stored.has_ended() || owner.is_stopping() {
            job.task.request = stored.request;
            break;
        }
        job = Job::new(owner, stored);
    }
    if job.task.discarded || job.task.accepted.is_some() {
        owner.settle_facts(Merges::Recorded).await;
    }
    owner.report(Progress::Left { task: &job.task, advanced });
    Ok(Visit { task: job.task, advanced })
}

/// Clears up after an owner that died while it had `task`, as that owner would have on being stopped.
pub(crate) async fn recover(owner: &Owner<'_>, task: Task) -> Result<(), Error> {
    let mut job = Job::new(owner, Task { status: TaskStatus::Queued, ..task });
    // Whatever is in the way now is met again, and reported, when the task goes on.
    job.recover_worktrees().await.ok();
    job.save(Some("was interrupted".to_owned())).await?;
    owner.report(Progress::Left { task: &job.task, advanced: false });
    Ok(())
}

impl<'a> Job<'a> {
    fn new(owner: &'a Owner<'a>, task: Task) -> Self {
        let attended = task.request.is_some() || task.by_hand;
        Self {
            owner,
            task,
            clock: Instant::now(),
            facts: Vec::new(),
            outspent: 0.0,
            footing: RefCell::default(),
            attended,
        }
    }

    async fn advance(&mut self) -> Result<(), Error> {
        let mut step = self.take_up().await;
        loop {
            match step {
                Ok(()) if self.task.has_ended() => return Ok(()),
                Ok(()) => {}
                Err(Interruption::Error(error @ Error::Hub(_))) => return Err(error),
                Err(Interruption::Halt(halt, code)) => return self.set_down(halt, code).await,
                Err(Interruption::Error(_)) if self.owner.is_stopping() => {
                    return self.set_down(Halt::Stopped, None).await;
                }
                Err(Interruption::Error(error)) => match self.owner.check_disk() {
                    // A full disk makes anything fail, through no fault of the task.
                    Err(Interruption::Halt(halt, code)) => return self.set_down(halt, code).await,
                    _ => self.end_in_error(&error).await?,
                },
            }
            step = self.step().await;
        }
    }

    async fn take_up(&mut self) -> Step {
        match self.task.stage {
            Stage::Tidy => return Ok(()),
            Stage::Prepare => self.owner.check_budget()?,
            _ => {}
        }
        (self.task.status, self.task.code, self.task.detail) = (TaskStatus::Running, None, None);
        // A new task's first record comes with its branch's name, before anything is made.
        if self.task.branch.is_some() {
            self.save(None).await?;
        }
        Ok(())
    }

    async fn step(&mut self) -> Step {
        if !matches!(self.task.stage, Stage::Tidy | Stage::Ended) {
            self.owner.checkpoint().await?;
        }
        match self.task.stage {
            Stage::Prepare => self.prepare().await,
            Stage::Build => self.build().await,
            Stage::Commit => self.commit().await,
            Stage::Check | Stage::Review => self.gate().await,
            Stage::Tidy => Ok(self.tidy().await?),
            Stage::Ended => Ok(()),
        }
    }

    /// Leaves the task ready to resume.
    async fn set_down(&mut self, halt: Halt, code: Option<GateCode>) -> Result<(), Error> {
        if self.task.stage != Stage::Tidy {
            self.task.status = if code.is_some() { TaskStatus::Blocked } else { TaskStatus::Queued };
            self.task.code = code;
            self.task.detail = match &halt {
                Halt::Paused(pause) => Some(pause.message.clone()),
                Halt::Stopped => None,
            };
        }
        self.owner.halt(halt);
        self.save(None).await
    }

    /// Once there may be work to lose, an error is for a person to look at.
    async fn end_in_error(&mut self, error: &Error) -> Result<(), Error> {
        match self.task.stage {
            Stage::Tidy => {
                self.task.stage = Stage::Ended;
                self.save(Some(format!("its worktree stays: {error}"))).await
            }
            Stage::Prepare => self.conclude(TaskStatus::Failed, None, Some(error.to_string())).await,
            stage => {
                let code = GateCode::GateUnjudgeable;
                // Otherwise the lanes that did run would pass for the whole report.
                if let Some(gate) =
                    self.task.gate.as_mut().filter(|_| matches!(stage, Stage::Check | Stage::Review))
                {
                    gate.lanes.push(Lane::new(LaneKind::Checkout, "checkout", code, error.to_string()));
                    self.facts.extend(gate::facts(gate));
                }
                self.conclude(TaskStatus::Blocked, Some(code), Some(error.to_string())).await
            }
        }
    }

    async fn conclude(
        &mut self,
        status: TaskStatus,
        code: Option<GateCode>,
        detail: Option<String>,
    ) -> Result<(), Error> {
        self.facts.push(Fact::Concluded { commit: self.task.commit.clone(), status, code });
        self.task = Task {
            status,
            code,
            detail,
            stage: Stage::Tidy,
            by_hand: false,
            ..std::mem::take(&mut self.task)
        };
        self.save(None).await
    }

    async fn enter(&mut self, stage: Stage, message: impl Into<Option<String>>) -> Result<(), Error> {
        self.task.stage = stage;
        self.save(message.into()).await
    }

    async fn save(&mut self, message: Option<String>) -> Result<(), Error> {
        self.record(message, false).await
    }

    async fn record(&mut self, message: Option<String>, served: bool) -> Result<(), Error> {
        self.task.millis += std::mem::replace(&mut self.clock, Instant::now()).elapsed().as_millis() as u64;
        let mask = self.mask();
        masking::task(&mut self.task, &mask);
        let message = message.map(|message| mask.apply(&message));
        let (run, task) = (self.owner.run.id.clone(), self.task.clone());
        let facts = std::mem::take(&mut self.facts);
        let tally =
            self.owner.hub.call(RecordTask { run, task, served, message: message.clone(), facts }).await?;
        self.owner.report(Progress::Tally(tally));
        if let Some(message) = message {
            self.owner.report(Progress::Step(&self.task, &message));
        }
        Ok(())
    }

    fn label(&self) -> String {
        naming::label(&self.owner.run, &self.task)
    }

    fn log_dir(&self) -> PathBuf {
        logs::task_dir(&self.owner.line.home, &self.owner.run.id, self.task.index)
    }

    fn station(&self) -> Station {
        Station::of(&self.owner.line.home, &self.owner.run, &self.task)
    }

    fn mask(&self) -> Mask {
        self.footing.borrow().as_ref().map(|footing| footing.mask.clone()).unwrap_or_default()
    }

    fn brief<'b>(&'b self, rules: &'b ptln_gate::Rules) -> Brief<'b> {
        Brief {
            task: &self.task,
            rules,
            spec: &self.owner.run.spec,
            may_change_tests: self.owner.options().allow_test_changes == Some(true),
        }
    }
}

/// A field that an earlier stage has filled in.
fn recorded(field: &Option<String>) -> Result<String, Error> {
    field
        .clone()
        .ok_or_else(|| Error::obstacle("The task has no branch or commit; `ptln runs retry` builds it"))
}
