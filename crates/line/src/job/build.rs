//! The builder's turn.

use std::time::Duration;

use ptln_engines::{Agent, Fault};
use ptln_git::Worktree;
use ptln_memory::{Hatch, Memory, Place, Writer};
use ptln_process::Level;
use ptln_vocabulary::{Engine, GateCode, GateReport, PauseReason, Posture, Stage, TaskStatus, text};

use super::turn::Sitting;
use super::watch::CheckoutState;
use super::{Job, Step};
use crate::Error;
use crate::footing::Footing;
use crate::owner::{Interruption, STALLS_PER_TASK};
use crate::workspace::{Role, Tenancy};

const SUMMARY_BYTES: usize = 2000;

impl Job<'_> {
    pub(super) async fn build(&mut self) -> Step {
        let (tree, footing) = (self.worktree().await?, self.footing().await?);
        let workspace = self.workspace(&tree, &footing);
        if footing.rules.setup.is_some() {
            self.save(Some("setting up".to_owned())).await?;
        }
        let turns = async |tenancy: &Tenancy| -> Step {
            match &tenancy.failure {
                Some(failure) if self.task.builder.is_none() && self.task.gate.is_none() => {
                    let detail = format!("the set-up script {failure}");
                    return Ok(self.conclude(TaskStatus::Failed, None, Some(detail)).await?);
                }
                // The builder's own change may be what broke it, and only the builder can mend that.
                Some(_) => {
                    self.save(Some("the set-up script fails now; going on without it".to_owned())).await?
                }
                None => {}
            }
            let watched = match self.is_unconfined().await? {
                true => Some(CheckoutState::read(self.owner, &footing).await?),
                false => None,
            };
            let outcome = self.builder_turn(&tree, &footing, &tenancy.env).await;
            if let Some(before) = watched.filter(|_| !self.owner.is_stopping())
                && let changed @ [_, ..] = before.changes(self.owner, &footing).await?.as_slice()
            {
                let changed = text::some_of(changed, 10);
                let detail = format!(
                    "your checkout changed during the builder's turn: {changed}. If that was you, regate"
                );
                return Ok(self
                    .conclude(TaskStatus::Blocked, Some(GateCode::ReadonlyMutated), Some(detail))
                    .await?);
            }
            match outcome? {
                Ok(reply) => {
                    self.task.summary =
                        Some(text::tail(&reply, SUMMARY_BYTES).to_owned()).filter(|it| !it.is_empty());
                    Ok(self.enter(Stage::Commit, None).await?)
                }
                Err(fault) => Ok(self.give_up(&fault).await?),
            }
        };
        workspace.occupy(turns).await
    }

    /// Whether the builder could write anywhere. Otherwise a change to the user's checkout is the user's own.
    async fn is_unconfined(&self) -> Step<bool> {
        let crew = self.owner.crew()?;
        Ok(matches!(crew.builder, Agent::Command(_))
            || (crew.posture == Posture::Shell && self.owner.shop.confinement().await == Level::None))
    }

    /// Tries until the builder has answered, or has failed for a reason that is the task's own.
    async fn builder_turn(
        &mut self,
        tree: &Worktree<'_>,
        footing: &Footing,
        env: &[(String, String)],
    ) -> Step<Result<String, Fault>> {
        let (owner, crew) = (self.owner, self.owner.crew()?);
        let mut stalls = 0;
        loop {
            let agent = owner.available(&crew.builder).await?;
            let timeout =
                owner.options().timeout().saturating_sub(Duration::from_millis(self.task.builder_millis));
            if timeout.is_zero() {
                return Ok(Err(Fault::TimedOut));
            }
            self.task.session.take_if(|session| Some(session.engine) != crate::crew::engine_of(agent));
            let mut memory = self.memory(tree, agent);
            // Every task would meet the same, and none is to start without what the team has settled.
            let pause = |error: Error| Interruption::pause(PauseReason::Stall, error.with_hint());
            owner.refresh(&mut memory).await.map_err(pause)?;
            if self.has_comments().await? {
                let comments = self.take_comments();
                self.task.notes.extend(comments);
            }
            let brief = self.brief(&footing.rules);
            let prompt = match self.task.session {
                Some(_) => brief.carry_on(),
                None => {
                    let task =
                        [&self.task.text].into_iter().chain(&self.task.notes).cloned().collect::<Vec<_>>();
                    let known =
                        memory.brief(Some(&task.join("\n")), &[]).map_err(|error| pause(error.into()))?;
                    brief.build(matches!(agent, Agent::Engine { .. }).then_some(crew.posture), &known.text)
                }
            };
            let doing = match self.task.repairs {
                0 => "building".to_owned(),
                round => format!("repairing ({round} of {})", owner.options().max_repairs()),
            };
            let hatch = Hatch::open()?;
            let env = &[env, &[hatch.variable()]].concat();
            let sitting = Sitting { role: Role::Builder, agent, prompt: &prompt, tree, env, timeout, doing };
            let resuming = self.task.session.is_some();
            // Confined, it cannot write refs, and so could not commit on its branch.
            let detached = matches!(agent, Agent::Engine { .. }) && crew.posture == Posture::Shell;
            if detached {
                tree.detach().await?;
            }
            let turn = tokio::select! {
                turn = self.take_turn(sitting) => turn,
                never = hatch.serve(&mut memory) => match never {},
            };
            if detached && !owner.is_stopping() {
                // The commit step tries again, and reports what is in the way.
                self.return_to_branch(tree, &tree.status().await?).await.ok();
            }
            let fault = match turn?.1 {
                Ok(reply) => return Ok(Ok(reply)),
                Err(fault) => fault,
            };
            stalls += u32::from(fault == Fault::Stalled);
            if fault == Fault::SessionLost && resuming {
                self.task.session = None;
            } else if !self.is_retried(agent, &fault) || stalls == STALLS_PER_TASK {
                return Ok(Err(fault));
            }
        }
    }

    /// The run's memory, as this task's builder may use it.
    fn memory(&self, tree: &Worktree<'_>, agent: &Agent) -> Memory {
        let agent = crate::crew::engine_of(agent).map_or("a builder", Engine::word).to_owned();
        let writer =
            Writer::Task { run: self.owner.run.id.clone(), index: self.task.index, agent, mask: self.mask() };
        self.owner.memory(Place::of(&self.owner.shop.repo).within(tree.path()), writer)
    }

    /// A failed repair leaves the commit that the gate rejected, which is held like any other.
    async fn give_up(&mut self, fault: &Fault) -> Result<(), Error> {
        let cause = match fault {
            Fault::TimedOut => format!(
                "the builder ran out of time ({})",
                humantime::format_duration(self.owner.options().timeout())
            ),
            fault => format!("the builder failed: {fault}"),
        };
        match self.task.judgment().and_then(GateReport::failure).map(|lane| lane.code) {
            Some(code) => self.conclude(TaskStatus::Blocked, Some(code), Some(cause)).await,
            None if *fault == Fault::Stalled
                && self.task.builder.as_ref().is_some_and(|it| it.engine.is_some()) =>
            {
                self.conclude(TaskStatus::Blocked, Some(GateCode::ProviderTimeout), Some(cause)).await
            }
            None => self.conclude(TaskStatus::Failed, None, Some(cause)).await,
        }
    }
}
