//! One turn of an agent on the task's behalf: its logs, its spending and its session.

use std::time::{Duration, Instant};

use ptln_engines::{Agent, Event, Fault, McpServer, Turn};
use ptln_git::Worktree;
use ptln_process::CappedLog;
use ptln_receipts::{Fact, digest};
use ptln_vocabulary::{AgentRecord, PauseReason, Posture, text};
use tokio::sync::mpsc;

use super::{Job, Step};
use crate::crew::engine_of;
use crate::owner::Interruption;
use crate::workspace::Role;
use crate::{Error, Progress, logs};

/// Events that may wait for us before the engine has to.
const BACKLOG: usize = 16;

pub(super) struct Sitting<'s> {
    pub(super) role: Role,
    pub(super) agent: &'s Agent,
    pub(super) prompt: &'s str,
    pub(super) tree: &'s Worktree<'s>,
    pub(super) env: &'s [(String, String)],
    pub(super) timeout: Duration,
    pub(super) doing: String,
}

impl Job<'_> {
    pub(super) async fn take_turn(
        &mut self,
        sitting: Sitting<'_>,
    ) -> Step<(AgentRecord, Result<String, Fault>)> {
        let Sitting { role, agent, prompt, tree, env, timeout, doing } = sitting;
        let (scratch, mask) = (self.station().engine_scratch(role), self.mask());
        let (owner, crew, options) = (self.owner, self.owner.crew()?, self.owner.options());
        let engine = engine_of(agent);
        let mut launcher = owner.shop.launcher.clone();
        let mut share = None;
        if engine.is_some() {
            share = owner.admit_turn(std::mem::take(&mut self.outspent)).await?;
            launcher = owner.shop.confined_to(tree, &scratch).await?.cancelled_by(owner.end_turns.clone());
        }
        let mut by = crew.record(agent, &owner.shop.launcher).await;
        let building = role == Role::Builder;
        if building {
            self.task.builder = Some(by.clone());
        }
        let part = if building { "builder" } else { "reviewer" };
        self.facts.push(Fact::TurnBegan {
            role: part.to_owned(),
            agent: by.clone(),
            prompt_sha256: digest(prompt),
        });
        self.save(Some(format!("{doing} with {by}"))).await?;

        let (mut log, log_path) =
            logs::start(&self.log_dir(), if building { "build" } else { "review" }, &mask)?;
        let session = self.task.session.clone().filter(|_| building);
        let server = building.then(memory_server).transpose()?;
        let turn = Turn {
            agent,
            posture: if building { crew.posture } else { Posture::ReadOnly },
            prompt,
            dir: tree.path(),
            mask: &mask,
            scratch: &scratch,
            raw_log: &log_path.with_extension(logs::RAW),
            env,
            servers: server.as_slice(),
            resume: session.as_ref(),
            timeout,
            // A user's command may well be silent until it is done.
            stall_timeout: engine.map(|_| options.stall_timeout()).or(options.stall_timeout),
            max_wait: options.max_wait(),
            max_cost_usd: share.as_ref().map(|share| share.usd),
        };
        let (sender, mut events) = mpsc::channel(BACKLOG);
        let (usage_before, time_before, started) =
            (self.task.usage, self.task.builder_millis, Instant::now());
        let elapsed = || time_before + started.elapsed().as_millis() as u64;
        let follow = async {
            while let Some(event) = events.recv().await {
                // Only working time counts: an engine that waits out an outage is doing none.
                if building && matches!(event, Event::Text(_) | Event::Tool { .. }) {
                    self.task.builder_millis = elapsed();
                }
                // A turn that cannot be accounted for must not go on spending.
                self.absorb(event, role, &mut by, &mut log).await.inspect_err(|_| {
                    owner.end_turns.cancel();
                    events.close();
                })?;
            }
            Ok::<_, Error>(())
        };
        let (outcome, followed) = tokio::join!(ptln_engines::run_turn(&launcher, turn, sender), follow);
        followed?;
        if building && matches!(outcome, Ok(_) | Err(Fault::TimedOut | Fault::Failed(_))) {
            self.task.builder_millis = elapsed();
        }

        let spent = self.task.usage.since(&usage_before);
        self.facts.push(Fact::TurnEnded {
            role: part.to_owned(),
            agent: by.clone(),
            reply_sha256: outcome.as_ref().ok().map(digest),
            tokens: spent.tokens(),
            micro_usd: spent.cost_usd.map(|cost| (cost * 1e6).round() as u64),
        });
        let priced = spent.cost_usd.is_some_and(|cost| cost > 0.0);
        let answered = engine.filter(|_| outcome.is_ok());
        if options.max_tokens().is_some() && answered.is_some() && spent.tokens() == 0 {
            owner.exhaust_budget(format!("{by} reported no tokens, so --max-tokens cannot be kept"));
        } else if share.is_some() && !priced && (answered.is_some() || spent.tokens() > 0) {
            owner.exhaust_budget(format!("{by} reported no cost for a turn, so --max-cost cannot be kept"));
        }
        match &outcome {
            // Only its share is gone, and the next try finds out whether the budget is.
            Err(Fault::CostLimit) if priced && building => {}
            // A review cannot go on from where it stopped.
            Err(Fault::CostLimit) if priced => self.outspent = spent.cost_usd.unwrap_or_default(),
            Err(Fault::Cancelled) if owner.is_stopping() => return Err(Interruption::STOPPED),
            Err(Fault::Cancelled | Fault::CostLimit) => {
                owner.check_budget()?;
                return Err(Interruption::pause(PauseReason::Budget, "The budget is spent".to_owned()));
            }
            Err(fault) => log.write(format!("\n! {fault}\n").as_bytes()),
            Ok(_) => answered.into_iter().for_each(|engine| owner.providers.clear(engine)),
        }
        Ok((by, outcome.map(|reply| mask.apply(&reply))))
    }

    async fn absorb(
        &mut self,
        event: Event,
        role: Role,
        by: &mut AgentRecord,
        log: &mut CappedLog,
    ) -> Result<(), Error> {
        let line = match event {
            Event::Session(session) if role == Role::Builder => {
                self.task.session = Some(session);
                return self.save(None).await;
            }
            Event::Session(_) => return Ok(()),
            Event::Model(model) => {
                by.model = Some(model);
                if role == Role::Builder {
                    self.task.builder = Some(by.clone());
                }
                return Ok(());
            }
            Event::Usage(usage) => {
                self.task.usage += usage;
                self.owner.spend(usage);
                return self.save(None).await;
            }
            event => logs::line_of(&event).unwrap_or_default(),
        };
        log.write(line.as_bytes());
        self.owner.report(Progress::Activity(self.task.index, text::tail(&self.mask().apply(&line), 400)));
        Ok(())
    }

    /// Whether `fault` is not the task's own, so that the turn is to be tried again. It may pause the engine.
    pub(super) fn is_retried(&self, agent: &Agent, fault: &Fault) -> bool {
        *fault == Fault::CostLimit
            || engine_of(agent).is_some_and(|engine| self.owner.providers.block(engine, fault))
    }
}

fn memory_server() -> std::io::Result<McpServer> {
    Ok(McpServer {
        name: ptln_memory::SERVER_NAME.to_owned(),
        command: ptln_process::installed_executable()?,
        args: vec!["cg-mcp".to_owned()],
        variables: vec![ptln_memory::DESK_VARIABLE.to_owned()],
    })
}
