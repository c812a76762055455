//! A run as a person reads it: outcome, evidence, spending and what to type next.

use std::time::Duration;

use anstyle::Style;
use ptln_line::RunView;
use ptln_vocabulary::{
    GateCode, GateReport, LandingState, LaneKind, LaneStatus, PauseReason, Run, RunRequest, Tally, Task,
    TaskStatus, text,
};

use crate::ui::{self, BAD, BOLD, DIM, GOOD, HINT, PLAIN, WARN, paint};

const DETAIL_LINES: usize = 8;
const FINDINGS_SHOWN: usize = 3;

pub(crate) fn render(view: &RunView, tasks: &[Task]) -> String {
    let begun = tasks.iter().filter(|task| task.branch.is_some() || task.has_ended());
    let mut out: String = begun.map(|task| format!("\n{}", task_block(view, task))).collect();
    out += &format!("\n{}", headline(view));
    out + &next_steps(view, tasks)
}

pub(crate) fn headline(view: &RunView) -> String {
    let run = &view.run;
    let spending = run.usage.describe().unwrap_or_else(|| "no tokens reported".to_owned());
    let mut out =
        format!("{} {} · {spending}\n", paint(BOLD, format!("Run {}:", run.short_id())), tally(run.tally));
    match &run.pause {
        _ if view.is_interrupted() => out += &paint(WARN, "It was interrupted.\n"),
        _ if run.request == Some(RunRequest::Pause) => out += &paint(WARN, "A person has paused it.\n"),
        Some(pause) if pause.reason != PauseReason::Quarantine => {
            let until =
                pause.until.map(|time| format!(" (until {})", ui::local_time(time))).unwrap_or_default();
            out += &paint(WARN, format!("{}{until}\n", pause.message));
        }
        _ => {}
    }
    out
}

pub(crate) fn tally(tally: Tally) -> String {
    let Tally { done, held, failed, discarded, unfinished } = tally;
    let counts =
        [(done, "done"), (held, "held"), (failed, "failed"), (discarded, "discarded"), (unfinished, "to go")];
    counts
        .iter()
        .filter(|(n, _)| *n > 0)
        .map(|(n, word)| format!("{n} {word}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// A task's standing as a style, a mark and a few words.
pub(crate) fn outcome(task: &Task) -> (Style, char, String) {
    let code = task.code.map(|code| format!(" ({code})")).unwrap_or_default();
    let fate = match task.landing_state() {
        Some(LandingState::Landed) => ", landed",
        Some(LandingState::Waiting | LandingState::Pushing) => ", waiting to land",
        Some(_) => ", not landed",
        None => "",
    };
    match (task.status, &task.accepted) {
        _ if task.discarded => (DIM, '-', "discarded".to_owned()),
        (TaskStatus::Blocked, _) if task.is_held() => (WARN, '!', format!("held{code}")),
        (_, Some(it)) if it.overrides_gate => {
            (WARN, '✓', format!("accepted by {}, overriding the gate{code}{fate}", it.by))
        }
        (TaskStatus::Done, accepted) => {
            let by = accepted.as_ref().map(|it| format!(", accepted by {}", it.by)).unwrap_or_default();
            match task.is_verified() {
                true if task.stranded().is_some() => (WARN, '!', format!("verified{by}{fate}")),
                true => (GOOD, '✓', format!("verified{by}{fate}")),
                false => (WARN, '✓', format!("done but unverified, as no check covered it{by}{fate}")),
            }
        }
        (TaskStatus::Failed, _) => (BAD, '✗', format!("failed{code}")),
        _ => (DIM, '·', format!("unfinished, at {}{code}", task.stage)),
    }
}

pub(crate) fn task_block(view: &RunView, task: &Task) -> String {
    let (style, mark, outcome) = outcome(task);
    let mut lines = Vec::new();
    let repairs =
        (task.repairs > 0).then(|| format!("after {}", text::count(task.repairs as usize, "repair")));
    let evidence = task.judgment().map(evidence).unwrap_or_default();
    lines.push(
        paint(style, outcome)
            + &paint(
                PLAIN,
                repairs.into_iter().chain(evidence).map(|it| format!(" · {it}")).collect::<String>(),
            ),
    );

    let detail = task.detail.as_deref().filter(|_| task.has_ended() && task.status != TaskStatus::Done);
    let refusal =
        task.landing.as_ref().and_then(|it| it.detail.as_deref()).filter(|_| task.status == TaskStatus::Done);
    let pull = task.pull_request.as_ref();
    let no_pull = pull.and_then(|it| it.error.as_ref()).map(|error| format!("no pull request: {error}"));
    for text in [detail, refusal, no_pull.as_deref()].into_iter().flatten() {
        lines.extend(
            excerpt(text).iter().enumerate().map(|(n, line)| paint(if n == 0 { PLAIN } else { DIM }, line)),
        );
    }
    let warnings = task.judgment().into_iter().flat_map(|gate| &gate.lanes).filter(|lane| {
        lane.kind != LaneKind::Reviewer
            && (lane.status == LaneStatus::Warn || lane.code == GateCode::VisualNoRenderer)
    });
    lines.extend(
        warnings.map(|lane| paint(WARN, text::headline(&format!("{}: {}", lane.name, lane.detail), 200))),
    );
    let new_tests = task.judgment().and_then(|gate| gate.new_tests.as_ref());
    lines.extend(new_tests.map(|it| paint(if it.proving { DIM } else { WARN }, it)));
    lines.extend(pull.and_then(|it| {
        let auto = it.note.as_ref().map(|why| format!(" (left open, as {why})"));
        let auto =
            if it.auto_merge { " (set to merge by itself)".to_owned() } else { auto.unwrap_or_default() };
        Some(paint(HINT, it.url.as_ref()?) + &paint(DIM, auto))
    }));
    let findings = task.judgment().into_iter().flat_map(|gate| &gate.findings).take(FINDINGS_SHOWN);
    lines.extend(findings.map(|finding| paint(PLAIN, text::headline(&finding.to_string(), 160))));

    let at =
        task.commit.as_deref().map(|commit| format!(" at {}", ptln_git::short(commit))).unwrap_or_default();
    let change = task.change.filter(|it| it.files > 0);
    let facts = [
        task.branch.as_ref().filter(|_| !view.run.spec.no_commit).map(|branch| format!("{branch}{at}")),
        change.map(|it| format!("{} +{} -{}", text::count(it.files, "file"), it.added, it.removed)),
        task.usage.describe(),
        Some(ui::duration(Duration::from_millis(task.millis))),
    ];
    lines.push(paint(DIM, facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")));
    lines.extend(task.worktree.iter().map(|path| paint(DIM, format!("worktree {}", path.display()))));
    lines.extend(task.rescued.iter().map(|name| paint(DIM, format!("kept as {name}"))));

    let title =
        format!("{} {} {}\n", paint(style, mark), task.index, paint(BOLD, text::headline(&task.text, 90)));
    lines.iter().fold(title, |out, line| format!("{out}    {line}\n"))
}

/// The first line of a cause, and the last few.
pub(crate) fn excerpt(detail: &str) -> Vec<String> {
    let all: Vec<_> = detail.lines().filter(|line| !line.trim().is_empty()).collect();
    let rest = all.iter().skip(all.len().saturating_sub(DETAIL_LINES).max(1));
    let first = all.first().map(|line| text::headline(line, 600));
    first.into_iter().chain(rest.map(|line| format!("│ {}", text::headline(line, 160)))).collect()
}

fn evidence(gate: &GateReport) -> Vec<String> {
    let passed =
        |kind| gate.lanes.iter().filter(move |lane| lane.kind == kind && lane.status == LaneStatus::Pass);
    let checks: Vec<_> = [LaneKind::Acceptance, LaneKind::Guard, LaneKind::Check, LaneKind::Visual]
        .into_iter()
        .flat_map(passed)
        .map(|lane| lane.name.as_str())
        .collect();
    let checks = (!checks.is_empty()).then(|| format!("passed {}", checks.join(", ")));
    let review = passed(LaneKind::Reviewer)
        .filter_map(|lane| lane.agent.as_ref())
        .map(|by| format!("approved by {by}"));
    let unreviewed = gate.failure().is_none() && passed(LaneKind::Reviewer).next().is_none();
    checks
        .into_iter()
        .chain(review)
        .chain(gate.grade().map(|grade| format!("grade {grade}")))
        .chain(unreviewed.then(|| "not reviewed".to_owned()))
        .collect()
}

pub(crate) fn next_steps(view: &RunView, tasks: &[Task]) -> String {
    let (run, id) = (&view.run, view.run.short_id());
    let first = |wanted: fn(&Task) -> bool| {
        tasks.iter().find(|task| task.has_ended() && !task.discarded && wanted(task))
    };
    let name = |task: &Task| if run.tally.total() == 1 { id.to_owned() } else { run.task_name(task) };
    let mut steps: Vec<(String, &str)> = Vec::new();
    if view.live {
        steps.push(match run.request {
            Some(RunRequest::Pause) => (format!("runs resume {id}"), "carry on"),
            _ => (format!("runs logs {id} --follow"), "watch it"),
        });
        steps.push((format!("runs stop {id}"), "stop it"));
    } else if run.tally.unfinished > 0 {
        steps.push((format!("runs resume {id}{}", raised_budget(run)), "carry on"));
    }
    if let Some(task) = first(Task::is_held) {
        steps.push((format!("runs show {}", name(task)), "see why it is held"));
        steps.push(match task.code {
            Some(GateCode::TestsWeakened) if task.landing.is_none() => {
                (format!("runs accept {}", name(task)), "take it, if the tests were meant to change")
            }
            Some(code)
                if task.landing.is_none() && !code.is_repairable() && code != GateCode::ProviderTimeout =>
            {
                (format!("runs regate {}", name(task)), "judge it again, once the cause is mended")
            }
            _ => (format!("runs retry {} --note \"…\"", name(task)), "send it back to the builder"),
        });
        steps.push((format!("runs open {}", name(task)), "fix it by hand, then `runs regate`"));
    }
    if let Some(task) = first(|task| task.status == TaskStatus::Failed) {
        steps.push((format!("runs logs {}", name(task)), "see what happened"));
        steps.push((format!("runs retry {}", name(task)), "try again"));
    }
    let done = first(|task| task.status == TaskStatus::Done);
    steps.extend(done.map(|task| (format!("runs diff {}", name(task)), "read the change")));

    let in_review =
        |task: &Task| !task.has_landed() && task.pull_request.as_ref().is_some_and(|it| it.number.is_some());
    steps.extend(first(in_review).map(|_| (format!("runs follow {id}"), "answer CI and review comments")));
    let no_pull = first(|task| task.pull_request.is_some() && task.stranded().is_some());
    steps.extend(no_pull.map(|_| (format!("runs resume {id}"), "try the pull request again")));
    let untaken =
        first(|task| task.status == TaskStatus::Done && !task.has_landed() && task.pull_request.is_none());
    steps.extend(untaken.filter(|_| !run.spec.no_commit && !view.live).map(|task| match task.may_land() {
        true => (format!("land {id}"), "test it on the latest base, and move the base to it"),
        false => (format!("runs accept {}", name(task)), "vouch for it, so that it may land"),
    }));

    let program = program();
    let steps = steps.into_iter().map(|(command, why)| (format!("{program} {command}"), why));
    let rows: Vec<_> =
        steps.map(|(command, why)| vec![(HINT, format!("  {command}")), (DIM, why.to_owned())]).collect();
    if rows.is_empty() { String::new() } else { format!("\nNext:\n{}", ui::table(&rows)) }
}

/// The flag that would let a run go on that has spent its budget.
fn raised_budget(run: &Run) -> String {
    let cost = run.usage.cost_usd.unwrap_or(0.0);
    let over_budget = run.pause.as_ref().is_some_and(|pause| pause.reason == PauseReason::Budget);
    match (run.options.max_tokens(), run.options.max_cost()) {
        (Some(max), _) if run.usage.tokens() >= max => {
            format!(" --max-tokens {}", run.usage.tokens().saturating_mul(2))
        }
        (_, Some(max)) if cost >= max / 2.0 && over_budget => {
            format!(" --max-cost {:.2}", (cost.max(max) * 2.0).max(0.01))
        }
        _ => String::new(),
    }
}

/// How this program was started, so that a suggested command works before it is installed.
pub(crate) fn program() -> String {
    let started_as = std::env::args_os().next().unwrap_or_default();
    let relative = std::path::Path::new(&started_as).is_relative();
    if relative { started_as.to_string_lossy().into_owned() } else { "ptln".to_owned() }
}
