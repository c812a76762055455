//! Putting the task's commit through the gate, and deciding what follows.

use ptln_engines::{Agent, Fault};
use ptln_gate::{Answer, Part, Rules};
use ptln_git::Worktree;
use ptln_receipts::Fact;
use ptln_vocabulary::{GateCode, GateReport, Lane, LaneKind, Stage, TaskStatus};

use super::turn::Sitting;
use super::{Job, Step, recorded};
use crate::prompt::{self, Brief};
use crate::workspace::Role;
use crate::{Error, Progress};

impl Job<'_> {
    pub(super) async fn gate(&mut self) -> Step {
        let (owner, commit) = (self.owner, recorded(&self.task.commit)?);
        let (footing, reviewer) = (self.footing().await?, owner.crew()?.reviewer.as_ref());
        let mut report =
            self.task.gate.clone().unwrap_or_else(|| GateReport::new(&commit, chrono::Utc::now()));
        let mut checkout = None;

        if self.task.stage == Stage::Check && !footing.rules.checks.is_empty() {
            let tree = checkout.insert(self.gate_checkout(&commit).await?);
            let starting = |name: &str| owner.report(Progress::Step(&self.task, &format!("checking {name}")));
            report.lanes = self.workspace(tree, &footing, Role::Gate).run_checks(&commit, starting).await?;
            if report.failure().is_some() {
                owner.check_disk()?;
            }
            self.facts.extend(report.lanes.iter().map(|lane| lane_fact(&commit, lane)));
        }
        if let Some(reviewer) = reviewer.filter(|_| report.failure().is_none()) {
            (self.task.stage, self.task.gate) = (Stage::Review, Some(report.clone()));
            owner.checkpoint().await?;
            self.require_independent(reviewer, &commit).await?;
            let tree = match checkout {
                Some(tree) => {
                    tree.revert(&tree.status().await?, &commit).await?;
                    tree
                }
                None => self.gate_checkout(&commit).await?,
            };
            let base = recorded(&self.task.base)?;
            let ask = async |part: Part<'_>| {
                self.reviewer_turn(reviewer, &tree, &footing.rules, &report, part).await
            };
            let review = ptln_gate::review(&owner.repo, &tree, (&base, &commit), ask).await?;
            if review.parts > 1 {
                report.notes.push(format!("The diff was reviewed in {} parts", review.parts));
            }
            report.notes.extend(review.lanes.first().and_then(|lane| self.same_model_note(lane)));
            report.lanes.extend(review.lanes);
            report.findings = review.findings;
        }
        // The verdict is about one commit, and the branch is what people will take.
        let branch = recorded(&self.task.branch)?;
        if !owner.run.spec.no_commit && owner.repo.branch_tip(&branch).await? != Some(commit) {
            let detail = format!("{branch} moved while the gate was judging it");
            report.lanes.push(Lane::new(LaneKind::Readonly, "branch", GateCode::ReadonlyMutated, detail));
        }
        Ok(self.decide(report).await?)
    }

    /// A review command runs in the commit's checkout, where the task could have rewritten it.
    async fn require_independent(&self, reviewer: &Agent, commit: &str) -> Result<(), Error> {
        let Agent::Command(command) = reviewer else { return Ok(()) };
        let (Some(script), repo) = (ptln_gate::script_of(command), &self.owner.repo) else { return Ok(()) };
        let rules = recorded(&self.task.rules_commit)?;
        if repo.object_at(&rules, script).await? != repo.object_at(commit, script).await? {
            let message =
                format!("its {script}, the reviewer, is not the base's; restore it or rebase, then regate");
            return Err(Error::obstacle(message));
        }
        Ok(())
    }

    async fn reviewer_turn(
        &mut self,
        reviewer: &Agent,
        tree: &Worktree<'_>,
        rules: &Rules,
        report: &GateReport,
        part: Part<'_>,
    ) -> Step<Answer> {
        let (owner, crew, env) = (self.owner, self.owner.crew()?, self.env());
        let prompt = Brief { task: &self.task, rules, globals: owner.run.spec.globals.as_deref() }
            .review(report, part);
        loop {
            let available = owner.available(reviewer).await?;
            let builder = self.task.builder.clone().unwrap_or_default();
            let second = crew.second_model(available, &builder, &owner.launcher).await;
            let agent = &crew.reviewing_with(available, second.clone());
            let doing = if part.of > 1 {
                format!("reviewing part {} of {}", part.number, part.of)
            } else {
                "reviewing".into()
            };
            let timeout = owner.options().timeout();
            let sitting = Sitting {
                role: Role::Gate,
                agent,
                prompt: &prompt,
                dir: tree.path(),
                env: &env,
                timeout,
                doing,
            };
            let (by, outcome) = self.take_turn(sitting).await?;
            let reply = match (outcome, second) {
                (Ok(reply), _) => Ok(reply),
                (Err(Fault::Entitlement(_)), Some(refused)) => {
                    crew.forget_second_model(&refused);
                    continue;
                }
                // The gate bounds the tries of a reviewer that stalls.
                (Err(fault), _) if self.is_retried(agent, &fault) && fault != Fault::Stalled => continue,
                (Err(fault @ (Fault::TimedOut | Fault::Stalled)), _) => {
                    Err((GateCode::ReviewerTimeout, fault.to_string()))
                }
                (Err(fault), _) => Err((GateCode::EngineLaunchFailed, fault.to_string())),
            };
            return Ok(Answer { by, reply });
        }
    }

    fn same_model_note(&self, lane: &Lane) -> Option<String> {
        let (reviewer, builder) = (lane.agent.as_ref()?, self.task.builder.as_ref()?);
        let same = reviewer.engine.is_some()
            && (reviewer.engine, &reviewer.model) == (builder.engine, &builder.model);
        same.then(|| {
            "The reviewer was the builder's own model in a fresh conversation; --review-model names another"
                .into()
        })
    }

    async fn decide(&mut self, report: GateReport) -> Result<(), Error> {
        let (code, failure, feedback) =
            (report.code(), report.failure().map(explain), prompt::feedback(&report));
        self.facts.extend(facts(&report));
        self.task.gate = Some(report);
        match failure {
            None => self.conclude(TaskStatus::Done, Some(code), None).await,
            Some(cause)
                if feedback.is_some()
                    && !self.task.by_hand
                    && self.task.repairs < self.owner.options().max_repairs() =>
            {
                (self.task.repairs, self.task.feedback) = (self.task.repairs + 1, feedback);
                self.enter(Stage::Build, ptln_vocabulary::text::headline(&cause, 200)).await?;
                self.remove_gate_checkout().await
            }
            cause => self.conclude(TaskStatus::Blocked, Some(code), cause).await,
        }
    }
}

/// A failed lane as a phrase, with any output on the lines after it.
pub(super) fn explain(lane: &Lane) -> String {
    match (lane.kind, lane.code) {
        (LaneKind::Check, _) => format!("check {} {}", lane.name, lane.detail),
        (LaneKind::Setup, _) => format!("the set-up script {}", lane.detail),
        (LaneKind::Reviewer, GateCode::ReviewerRejected) => {
            format!("the reviewer rejected it: {}", lane.detail)
        }
        (LaneKind::Reviewer, _) => format!("the review gave no verdict: {}", lane.detail),
        (LaneKind::Readonly | LaneKind::Checkout, _) => lane.detail.clone(),
    }
}

fn lane_fact(commit: &str, lane: &Lane) -> Fact {
    let Lane { name, kind, command, agent, code, .. } = lane.clone();
    Fact::Lane { commit: commit.to_owned(), name, lane: kind, command, agent, code }
}

/// The rest of a finished report, for the receipts. Its checks went in before the review began.
pub(super) fn facts(report: &GateReport) -> Vec<Fact> {
    let (commit, findings) = (report.commit.clone(), report.findings.len());
    let judged = Fact::Judged { commit, verdict: report.verdict(), code: report.code(), findings };
    let rest = report.lanes.iter().filter(|lane| !matches!(lane.kind, LaneKind::Setup | LaneKind::Check));
    rest.map(|lane| lane_fact(&report.commit, lane)).chain([judged]).collect()
}
