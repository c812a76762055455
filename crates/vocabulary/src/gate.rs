use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::{AgentRecord, words};

words! {
    /// The gate's judgment of one commit. `Skipped` proves nothing.
    Verdict {
        Pass = "pass",
        PassWithFindings = "pass_with_findings",
        Fail = "fail",
        Blocked = "blocked",
        Skipped = "skipped",
    }
}

impl Verdict {
    pub fn lets_through(self) -> bool {
        !matches!(self, Self::Fail | Self::Blocked)
    }
}

words! {
    /// Why a lane of the gate ended as it did.
    GateCode {
        Ok = "ok",
        Skipped = "skipped",
        CheckFailed = "check.failed",
        CheckTimeout = "check.timeout",
        CheckBaselineRed = "check.baseline_red",
        ReviewerRejected = "reviewer.rejected",
        ReviewerUnparseable = "reviewer.unparseable",
        ReviewerTimeout = "reviewer.timeout",
        ReviewerNoDiff = "reviewer.no_diff",
        VisualRejected = "visual.rejected",
        VisualNoRenderer = "visual.no_renderer",
        ReadonlyMutated = "readonly.mutated",
        ProviderRateLimited = "provider.rate_limited",
        ProviderTimeout = "provider.timeout",
        ProviderUnavailable = "provider.unavailable",
        EngineUnknown = "engine.unknown",
        EngineLaunchFailed = "engine.launch_failed",
        TestsWeakened = "tests.weakened",
        GateUnjudgeable = "gate.unjudgeable",
    }
}

words! {
    /// Whether the same commit may be tried again without a person.
    Disposition {
        None = "none",
        Transient = "transient",
        Hard = "hard",
    }
}

impl GateCode {
    pub fn disposition(self) -> Disposition {
        match self {
            Self::Ok | Self::Skipped | Self::CheckBaselineRed | Self::VisualNoRenderer => Disposition::None,
            Self::CheckTimeout
            | Self::ReviewerTimeout
            | Self::ProviderRateLimited
            | Self::ProviderTimeout
            | Self::ProviderUnavailable
            | Self::EngineLaunchFailed => Disposition::Transient,
            Self::CheckFailed
            | Self::ReviewerRejected
            | Self::ReviewerUnparseable
            | Self::ReviewerNoDiff
            | Self::VisualRejected
            | Self::ReadonlyMutated
            | Self::EngineUnknown
            | Self::TestsWeakened
            | Self::GateUnjudgeable => Disposition::Hard,
        }
    }

    /// Whether the fault is in the change, so that its builder could mend it.
    pub fn is_repairable(self) -> bool {
        matches!(self, Self::CheckFailed | Self::CheckTimeout | Self::ReviewerRejected | Self::VisualRejected)
    }
}

words! {
    LaneKind {
        Checkout = "checkout",
        Setup = "setup",
        Check = "check",
        Reviewer = "reviewer",
        Readonly = "readonly",
    }
}

words! {
    LaneStatus {
        Pass = "pass",
        Fail = "fail",
    }
}

words! {
    #[derive(Default)]
    Severity {
        High = "high",
        #[default]
        Medium = "medium",
        Low = "low",
    }
}

/// One thing that the gate ran, and how it went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    pub name: String,
    pub kind: LaneKind,
    pub status: LaneStatus,
    pub code: GateCode,
    pub class: Disposition,
    /// The end of a failing command's output, or the reviewer's reason.
    pub detail: String,
    pub command: Option<String>,
    pub agent: Option<AgentRecord>,
    pub millis: u64,
}

impl Lane {
    pub fn new(kind: LaneKind, name: impl Into<String>, code: GateCode, detail: impl Into<String>) -> Self {
        let class = code.disposition();
        let status = if class == Disposition::None { LaneStatus::Pass } else { LaneStatus::Fail };
        let (name, detail) = (name.into(), detail.into());
        Self { name, kind, status, code, class, detail, command: None, agent: None, millis: 0 }
    }
}

/// Something that a reviewer wants changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub file: Option<String>,
    pub line: Option<u64>,
    pub title: String,
    pub body: String,
    pub severity: Severity,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "[{}] ", self.severity)?;
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) => {}
        }
        let separator = if self.title.is_empty() || self.body.is_empty() { "" } else { " — " };
        write!(f, "{}{separator}{}", self.title, self.body)
    }
}

/// The evidence about one commit. The verdict is derived from it, so the two cannot disagree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GateReport {
    pub commit: String,
    pub started: DateTime<Utc>,
    pub lanes: Vec<Lane>,
    pub findings: Vec<Finding>,
    /// What a reader needs to weigh the evidence, such as a test command that was only detected.
    pub notes: Vec<String>,
}

impl GateReport {
    pub fn new(commit: impl Into<String>, started: DateTime<Utc>) -> Self {
        Self { commit: commit.into(), started, lanes: Vec::new(), findings: Vec::new(), notes: Vec::new() }
    }

    /// The lane that decides against the commit. A hard failure outranks a transient one.
    pub fn failure(&self) -> Option<&Lane> {
        self.lanes.iter().filter(|lane| lane.status == LaneStatus::Fail).max_by_key(|lane| lane.class)
    }

    pub fn verdict(&self) -> Verdict {
        match self.failure() {
            Some(lane) if lane.class == Disposition::Transient => Verdict::Blocked,
            Some(_) => Verdict::Fail,
            None if self.lanes.is_empty() => Verdict::Skipped,
            None if self.findings.is_empty() => Verdict::Pass,
            None => Verdict::PassWithFindings,
        }
    }

    pub fn code(&self) -> GateCode {
        match self.failure() {
            Some(lane) => lane.code,
            None if self.lanes.is_empty() => GateCode::Skipped,
            None => GateCode::Ok,
        }
    }

    /// Whether the commit passed and an executable check covered it.
    pub fn is_verified(&self) -> bool {
        self.failure().is_none() && self.lanes.iter().any(|lane| lane.kind == LaneKind::Check)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(lanes: &[(LaneKind, GateCode)]) -> GateReport {
        let lanes = lanes.iter().map(|&(kind, code)| Lane::new(kind, "lane", code, "")).collect();
        GateReport { lanes, ..GateReport::new("abc", Utc::now()) }
    }

    #[test]
    fn a_hard_failure_outranks_a_transient_one() {
        let timeout = (LaneKind::Reviewer, GateCode::ReviewerTimeout);
        let mutated = (LaneKind::Readonly, GateCode::ReadonlyMutated);
        assert_eq!(report(&[timeout]).verdict(), Verdict::Blocked);
        assert_eq!(report(&[mutated, timeout]).verdict(), Verdict::Fail);
        assert_eq!(report(&[mutated, timeout]).code(), GateCode::ReadonlyMutated);
    }

    #[test]
    fn only_an_executable_check_verifies() {
        assert_eq!(report(&[]).verdict(), Verdict::Skipped);
        assert!(!report(&[(LaneKind::Reviewer, GateCode::Ok)]).is_verified());
        assert!(report(&[(LaneKind::Check, GateCode::Ok)]).is_verified());
    }
}
