//! The JSON that scripts rely on. It is spelled out here so that no rename inside can change it.

use ptln_line::{Diagnosis, Health, RunView};
use ptln_vocabulary::{AgentRecord, GateReport, Lane, Task, Usage};
use serde_json::{Value, json};

pub(crate) fn run_with_tasks(view: &RunView, tasks: &[Task]) -> Value {
    let mut value = run(view);
    value["tasks"] = tasks.iter().map(task).collect();
    value
}

pub(crate) fn run(view: &RunView) -> Value {
    let (run, tally) = (&view.run, view.run.tally);
    json!({
        "run": run.id,
        "kind": run.spec.kind,
        "title": run.spec.title,
        "repo": run.spec.repo.to_string_lossy(),
        "base": run.spec.base_branch,
        "status": run.status,
        "live": view.live,
        "interrupted": view.is_interrupted(),
        "pause": run.pause.as_ref().map(|it| json!({"reason": it.reason, "message": it.message, "until": it.until})),
        "counts": {
            "done": tally.done,
            "held": tally.held,
            "failed": tally.failed,
            "discarded": tally.discarded,
            "unfinished": tally.unfinished,
        },
        "tokens": run.usage.tokens(),
        "cost_usd": run.usage.cost_usd,
        "created": run.created,
    })
}

pub(crate) fn task(task: &Task) -> Value {
    json!({
        "index": task.index,
        "task": task.text,
        "item": task.promotion.as_ref().map(|it| &it.item),
        "status": task.status,
        "verdict": task.verdict(),
        "code": task.code,
        "verified": task.is_verified(),
        "held": task.is_held(),
        "detail": task.detail,
        "branch": task.branch,
        "base": task.base,
        "commit": task.commit,
        "landed": task.has_landed(),
        "landing": task.landing.as_ref().map(|it| {
            json!({"state": it.state, "at": it.at, "commit": it.commit, "detail": it.detail})
        }),
        "pull_request": task.pull_request.as_ref().map(|it| {
            json!({"number": it.number, "url": it.url, "auto_merge": it.auto_merge, "note": it.note, "error": it.error})
        }),
        "worktree": task.worktree.as_ref().map(|path| path.to_string_lossy()),
        "change": task.change.map(|it| json!({"files": it.files, "added": it.added, "removed": it.removed})),
        "repairs": task.repairs,
        "tokens": task.usage.tokens(),
        "cost_usd": task.usage.cost_usd,
        "usage": usage(task.usage),
        "millis": task.millis,
        "builder": task.builder.as_ref().map(agent),
        "summary": task.summary,
        "gate": task.judgment().map(gate),
        "accepted": task.accepted.as_ref().map(|it| {
            json!({"by": it.by, "at": it.at, "commit": it.commit, "override": it.overrides_gate})
        }),
        "discarded": task.discarded,
        "rescued": task.rescued,
    })
}

fn gate(gate: &GateReport) -> Value {
    let findings = gate.findings.iter().map(|it| {
        json!({"file": it.file, "line": it.line, "title": it.title, "body": it.body, "severity": it.severity})
    });
    json!({
        "version": 1,
        "commit": gate.commit,
        "verdict": gate.verdict(),
        "code": gate.code(),
        "started": gate.started,
        "checks": gate.lanes.iter().map(lane).collect::<Value>(),
        "findings": findings.collect::<Value>(),
        "grade": gate.grade(),
        "new_tests": gate.new_tests.as_ref().map(|it| {
            json!({"names": it.names, "proving": it.proving, "passing_anyway": it.passing_anyway})
        }),
        "confinement": gate.confinement,
        "screenshots": gate.screenshots.iter().map(|path| path.to_string_lossy()).collect::<Value>(),
        "notes": gate.notes,
    })
}

fn lane(lane: &Lane) -> Value {
    json!({
        "name": lane.name,
        "kind": lane.kind,
        "status": lane.status,
        "code": lane.code,
        "class": lane.class,
        "blocking": !lane.advisory,
        "cached": lane.cached,
        "detail": lane.detail,
        "command": lane.command,
        "agent": lane.agent.as_ref().map(agent),
        "millis": lane.millis,
    })
}

fn agent(agent: &AgentRecord) -> Value {
    json!({"engine": agent.engine, "version": agent.version, "model": agent.model})
}

fn usage(usage: Usage) -> Value {
    json!({"input": usage.input, "output": usage.output, "cache_read": usage.cache_read, "cache_write": usage.cache_write})
}

pub(crate) fn diagnoses(diagnoses: &[Diagnosis]) -> Value {
    let checks = diagnoses
        .iter()
        .map(|it| json!({"name": it.name, "status": it.health, "detail": it.detail, "fix": it.fix}));
    json!({"ok": diagnoses.iter().all(|it| it.health != Health::Fail), "checks": checks.collect::<Value>()})
}
