//! Putting the task's commit through the gate, and deciding what follows.

use ptln_gate::{Case, Check};
use ptln_receipts::Fact;
use ptln_vocabulary::{GateCode, GateReport, Lane, LaneKind, Stage, Task, TaskStatus, text};

use super::{Job, Step, recorded};
use crate::footing::Footing;
use crate::rig::GateRig;
use crate::{Error, Progress, masking, prompt};

impl Job<'_> {
    pub(super) async fn gate(&mut self) -> Step {
        let (owner, commit) = (self.owner, recorded(&self.task.commit)?);
        let mut report =
            self.task.gate.clone().unwrap_or_else(|| GateReport::new(&commit, chrono::Utc::now()));
        self.with_rig(async |job, footing, rig| {
            if job.task.stage == Stage::Check {
                job.run_checks(footing, rig, &mut report).await?;
            }
            if report.failure().is_none() {
                job.review(footing, rig, &mut report).await?;
            }
            Ok(())
        })
        .await?;
        // The verdict is about one commit, and the branch is what people will take.
        let branch = recorded(&self.task.branch)?;
        if !owner.run.spec.no_commit && owner.shop.repo.branch_tip(&branch).await? != Some(commit) {
            let detail = format!("{branch} moved while the gate was judging it");
            report.lanes.push(Lane::new(LaneKind::Readonly, "branch", GateCode::ReadonlyMutated, detail));
        }
        Ok(self.decide(report).await?)
    }

    /// Fails the task, before anything is spent on it, if its criteria could not show that it was done.
    pub(super) async fn prove_criteria(&mut self) -> Step {
        let own = self.owner.run.spec.criteria_of(&self.task).filter(|criterion| !criterion.collective);
        let (criteria, base) = (Check::of_criteria(own), recorded(&self.task.base)?);
        if criteria.is_empty() || self.task.criteria_proven {
            return Ok(());
        }
        self.save(None).await?;
        let prove = async |_: &mut Self, _: &Footing, rig: &mut GateRig<'_>| {
            Ok(ptln_gate::fault_in_criteria(&criteria, &base, rig).await?)
        };
        match self.with_rig(prove).await? {
            None => self.task.criteria_proven = true,
            fault => self.conclude(TaskStatus::Failed, Some(GateCode::GateUnjudgeable), fault).await?,
        }
        Ok(())
    }

    async fn with_rig<T>(
        &mut self,
        body: impl AsyncFnOnce(&mut Self, &Footing, &mut GateRig<'_>) -> Step<T>,
    ) -> Step<T> {
        let (owner, footing) = (self.owner, self.footing().await?);
        let named = Task { index: self.task.index, text: self.task.text.clone(), ..Task::default() };
        let say = |step: &str| owner.report(Progress::Step(&named, step));
        let mut rig = GateRig::new(&owner.shop, &footing, self.station(), &say);
        rig.afresh |= self.task.by_hand;
        let result = body(self, &footing, &mut rig).await;
        let released = rig.release().await;
        let value = result?;
        released?;
        Ok(value)
    }

    async fn run_checks(
        &mut self,
        footing: &Footing,
        rig: &mut GateRig<'_>,
        report: &mut GateReport,
    ) -> Step {
        let (owner, criteria, commit) = (self.owner, self.criteria(), report.commit.clone());
        let case = Case {
            repo: &owner.shop.repo,
            base: &recorded(&self.task.base)?,
            commit: &commit,
            rules: &footing.rules,
            criteria: &criteria,
            allow_test_changes: owner.options().allow_test_changes == Some(true),
            boarding: None,
        };
        ptln_gate::judge(case, rig, report).await?;
        if report.failure().is_some() {
            owner.check_disk()?;
        }
        if report.lanes.iter().any(|lane| lane.command.is_some()) {
            report.confinement = Some(owner.shop.confinement().await.to_string());
        }
        masking::report(report, &footing.mask);
        self.facts.extend(report.lanes.iter().map(|lane| Fact::of_lane(&commit, lane)));
        Ok(())
    }

    fn criteria(&self) -> Vec<Check> {
        Check::of_criteria(self.owner.run.spec.criteria_of(&self.task))
    }

    async fn decide(&mut self, mut report: GateReport) -> Result<(), Error> {
        masking::report(&mut report, &self.mask());
        let (code, failure, feedback) =
            (report.code(), report.failure().map(explain), prompt::feedback(&report));
        self.facts.extend(facts(&report));
        if report.grade().is_some() {
            self.task.earlier_findings = report.objections();
        }
        self.task.gate = Some(report);
        match failure {
            None => self.conclude(TaskStatus::Done, Some(code), None).await,
            Some(cause)
                if feedback.is_some()
                    && !self.task.by_hand
                    && self.task.repairs < self.owner.options().max_repairs() =>
            {
                (self.task.repairs, self.task.feedback) = (self.task.repairs + 1, feedback);
                self.enter(Stage::Build, text::headline(&cause, 200)).await
            }
            cause => self.conclude(TaskStatus::Blocked, Some(code), cause).await,
        }
    }
}

/// A failed lane as a phrase, with any output on the lines after it.
pub(crate) fn explain(lane: &Lane) -> String {
    let Lane { name, detail, .. } = lane;
    match lane.kind {
        LaneKind::Check => format!("check {name} {detail}"),
        LaneKind::Acceptance | LaneKind::Guard => format!("{name} {detail}"),
        LaneKind::NewCheck if lane.command.is_some() => format!("its new check {name} {detail}"),
        LaneKind::Setup => format!("the set-up script {detail}"),
        LaneKind::Visual if lane.agent.is_none() => format!("rendering {detail}"),
        LaneKind::Visual if lane.is_repairable() => format!("the reviewer rejected how it looks: {detail}"),
        LaneKind::Reviewer if lane.is_repairable() => format!("the reviewer rejected it: {detail}"),
        LaneKind::Reviewer | LaneKind::Visual => format!("the review gave no verdict: {detail}"),
        LaneKind::NewCheck | LaneKind::Tests | LaneKind::Readonly | LaneKind::Checkout => detail.clone(),
    }
}

/// The rest of a finished report, for the receipts. Its checks went in before the review began.
pub(super) fn facts(report: &GateReport) -> Vec<Fact> {
    let (commit, findings) = (report.commit.clone(), report.findings.len());
    let judged = Fact::Judged { commit, verdict: report.verdict(), code: report.code(), findings };
    let is_mechanical = |kind: LaneKind| {
        kind.runs_a_check() || matches!(kind, LaneKind::Setup | LaneKind::Tests | LaneKind::NewCheck)
    };
    let rest = report.lanes.iter().filter(|lane| !is_mechanical(lane.kind));
    rest.map(|lane| Fact::of_lane(&report.commit, lane)).chain([judged]).collect()
}
