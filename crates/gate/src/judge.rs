//! The mechanical gate: a commit's checks, each held against the same check on the commit's base.

use ptln_git::Repo;
use ptln_results::Status;
use ptln_suite::Survey;
use ptln_vocabulary::{GateCode, GateReport, Lane, LaneKind, LaneStatus};

use crate::standing::{Comparison, FLAKE_ATTEMPTS};
use crate::{Attempt, Check, Exit, Outcome, Purpose, Rig, Rules, Trial, added_checks, new_tests, weakening};

/// How often the base is run in search of a flake.
const HUNT_ATTEMPTS: usize = 6;

/// One commit to judge.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub repo: &'a Repo,
    pub base: &'a str,
    pub commit: &'a str,
    pub rules: &'a Rules,
    /// The commands of the task's acceptance criteria, which go first.
    pub criteria: &'a [Check],
    pub allow_test_changes: bool,
    /// `None` for a task's own gate. The train's leaves out what only informs.
    pub boarding: Option<&'a Boarding>,
}

/// What the tasks on the merge train bring from their own gates, which the base cannot show.
#[derive(Default)]
pub struct Boarding {
    /// Tests that must still run.
    pub new_tests: Vec<String>,
    /// Tests that must still pass, though they fail on the base.
    pub mended: Vec<String>,
    /// Whether a person has accepted failures that cannot be told from the base's.
    pub accepts_debt: bool,
}

/// The checks in scope, with their outcomes on both commits.
pub(crate) struct Evidence<'a> {
    pub(crate) case: Case<'a>,
    pub(crate) survey: Survey,
    pub(crate) checks: Vec<Check>,
    pub(crate) before: Vec<Outcome>,
    pub(crate) after: Vec<Outcome>,
}

/// Adds to `report` a lane for each check, and one for the strength of the tests if that is in question.
pub async fn judge<R: Rig>(case: Case<'_>, rig: &mut R, report: &mut GateReport) -> Result<(), R::Error> {
    let Case { repo, base, commit, rules, .. } = case;
    let is_task = case.boarding.is_none();
    let all: Vec<_> =
        case.criteria.iter().chain(&rules.checks).filter(|it| is_task || !it.advisory).collect();
    let commands: Vec<_> =
        all.iter().map(|check| check.command.as_str()).chain(rules.setup.as_deref()).collect();
    let survey = Survey::of(repo, base, commit, &commands, &rules.tests).await?;
    let (checks, skipped): (Vec<_>, Vec<_>) =
        all.into_iter().cloned().partition(|it| is_affected(it, &survey));

    let mut evidence = Evidence { case, survey, checks, before: Vec::new(), after: Vec::new() };
    match evidence.gather(rig).await? {
        Ok(()) => report.lanes = evidence.lanes(rig).await?,
        Err(setup) => report.lanes = vec![setup],
    }
    if report.failure().is_some() {
        return Ok(());
    }
    let unaffected = "nothing in its paths has changed";
    report.lanes.extend(skipped.iter().map(|check| check.lane(GateCode::Skipped, unaffected)));
    let strength = weakening::examine(&evidence, rig).await?;
    report.lanes.extend(strength.map(|lane| if case.allow_test_changes { lane.advising() } else { lane }));
    if report.failure().is_none() {
        report.lanes.extend(added_checks::run(&evidence, rig).await?);
    }
    if is_task && report.failure().is_none() {
        report.mended = evidence.mended();
        report.new_tests = new_tests::prove(&evidence, rig).await?;
    }
    Ok(())
}

/// Why `criteria` could not tell a change from none on `base`, if they could not.
pub async fn fault_in_criteria<R: Rig>(
    criteria: &[Check],
    base: &str,
    rig: &mut R,
) -> Result<Option<String>, R::Error> {
    let outcomes = match rig.run(Trial::new(Purpose::Base, base, criteria)).await? {
        Ok(outcomes) => outcomes,
        Err(failure) => return Ok(Some(format!("the set-up script {failure}"))),
    };
    let fault = |(check, outcome): (&Check, Outcome)| fault_on_base(check, &outcome.last);
    Ok(criteria.iter().zip(outcomes).find_map(fault))
}

/// Why a criterion that fared so on the base could not tell a change from none, if it could not.
pub fn fault_on_base(Check { kind, command, .. }: &Check, attempt: &Attempt) -> Option<String> {
    let fault = match (kind, attempt.exit) {
        (LaneKind::Acceptance, Exit::Failed) | (LaneKind::Guard, Exit::Passed) => return None,
        (_, Exit::Passed) => "already passes without the change, so it could prove nothing".to_owned(),
        (_, Exit::Unrunnable) => format!("cannot be run: it {}", attempt.detail),
        _ => format!("on the base {}", attempt.detail),
    };
    Some(format!("the {kind} command `{command}` {fault}"))
}

/// A check's own scripts count as within its paths, as does test configuration at the top of the project.
fn is_affected(check: &Check, survey: &Survey) -> bool {
    let at_top = || survey.restored().iter().any(|file| !file.path.contains('/'));
    check.scope.as_ref().is_none_or(|scope| {
        survey.changed_paths().iter().any(|path| scope.covers(path))
            || survey.rewires(&check.command)
            || (at_top() && survey.concerns(&check.command))
    })
}

impl Evidence<'_> {
    /// The base goes first, since what it builds is what warms the caches.
    async fn gather<R: Rig>(&mut self, rig: &mut R) -> Result<Result<(), Lane>, R::Error> {
        let setup = |code, detail| Ok(Err(Lane::new(LaneKind::Setup, "setup", code, detail)));
        if self.checks.is_empty() {
            return Ok(Ok(()));
        }
        // A listed flake that happened to fail twice would otherwise excuse breaking it for good.
        let has_flake = |at: usize, outcome: &Outcome| {
            outcome.last.failures().iter().any(|id| self.case.rules.lists_as_flaky(&self.checks[at], id))
        };
        let trial = Trial {
            again: &|at, outcome| {
                outcome.is_unconfirmed() || (outcome.attempts() < FLAKE_ATTEMPTS && has_flake(at, outcome))
            },
            ..Trial::new(Purpose::Base, self.case.base, &self.checks)
        };
        match rig.run(trial).await? {
            Ok(outcomes) => self.before = outcomes,
            Err(failure) => {
                return setup(GateCode::GateUnjudgeable, format!("fails on the base: it {failure}"));
            }
        }
        let trial = Trial {
            again: &|at, outcome| self.compare(at, outcome).wants_another_attempt(),
            ends: &|at, outcome| {
                !self.checks[at].advisory && self.compare(at, outcome).lane().status == LaneStatus::Fail
            },
            ..Trial::new(Purpose::Candidate, self.case.commit, &self.checks)
        };
        match rig.run(trial).await? {
            Ok(outcomes) => self.after = outcomes,
            Err(failure) => return setup(GateCode::CheckFailed, failure),
        }
        Ok(Ok(()))
    }

    async fn lanes<R: Rig>(&self, rig: &mut R) -> Result<Vec<Lane>, R::Error> {
        let mut lanes = Vec::new();
        for (at, outcome) in self.after.iter().enumerate() {
            let (check, comparison) = (&self.checks[at], self.compare(at, outcome));
            let mut lane = comparison.lane();
            let flakes = comparison.unexcused_flakes();
            if lane.status != LaneStatus::Fail
                && !check.advisory
                && !flakes.is_empty()
                && !self.base_flakes(at, &flakes, rig).await?
            {
                lane = comparison.flaky_lane();
            }
            lane = Lane { millis: outcome.millis, cached: outcome.cached, ..lane };
            lanes.push(if check.advisory { lane.advising() } else { lane });
        }
        Ok(lanes)
    }

    async fn base_flakes<R: Rig>(&self, at: usize, flakes: &[&str], rig: &mut R) -> Result<bool, R::Error> {
        let shows = |outcome: &Outcome| flakes.iter().all(|id| outcome.flakes().contains(id));
        let trial = Trial {
            again: &|now, outcome| now == at && outcome.attempts() < HUNT_ATTEMPTS && !shows(outcome),
            ..Trial::new(Purpose::FlakeHunt, self.case.base, &self.checks[..=at])
        };
        let Some(mut hunt) = rig.run(trial).await?.ok().and_then(|mut outcomes| outcomes.pop()) else {
            return Ok(false);
        };
        hunt.earlier.push(self.before[at].last.clone());
        Ok(shows(&hunt))
    }

    pub(crate) fn compare<'c>(&'c self, at: usize, after: &'c Outcome) -> Comparison<'c> {
        let (check, before) = (&self.checks[at], &self.before[at]);
        Comparison { check, before, after, survey: &self.survey, case: &self.case }
    }

    fn mended(&self) -> Vec<String> {
        let mended = |at: usize| {
            let after = &self.after[at].last.results.tests;
            self.before[at].last.failures().into_iter().filter(move |&id| {
                after.get(id) == Some(&Status::Passed)
                    && !self.case.rules.lists_as_flaky(&self.checks[at], id)
            })
        };
        self.binding().flat_map(mended).take(new_tests::MAX_NAMES).map(str::to_owned).collect()
    }
}

impl Check {
    pub(crate) fn lane(&self, code: GateCode, detail: impl Into<String>) -> Lane {
        let lane = Lane::new(self.kind, &self.name, code, detail);
        Lane { command: Some(self.command.clone()), withheld: self.withheld, ..lane }
    }
}
