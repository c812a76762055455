//! What a pull request says: the task, and the gate's evidence. Others' words are set as code, so they stay text.

use ptln_forge::Forge;
use ptln_forge::markdown::{block, inline};
use ptln_git::{Repo, short};
use ptln_process::{Launcher, Mask};
use ptln_vocabulary::{GateReport, Lane, LaneStatus, Run, RunOptions, Task, text};

use crate::Error;

const TASK_BYTES: usize = 8000;

pub(crate) fn forge(repo: &Repo, launcher: &Launcher, options: &RunOptions) -> Result<Forge, Error> {
    Ok(Forge::open(launcher, repo.remote_url()?, options.git_provider)?)
}

impl crate::Line {
    /// The forge of the repository that `dir` is in, as the settings have it.
    pub async fn forge_at(&self, dir: &std::path::Path) -> Result<Forge, Error> {
        let repo = Repo::discover(Launcher::direct(), dir).await?;
        forge(&repo, &Launcher::direct(), &self.settings()?.run_options(repo.identity()))
    }
}

/// The reports in `tasks` are already masked.
pub(crate) fn body(run: &Run, tasks: &[Task], mask: &Mask) -> String {
    let sections: Vec<_> = tasks.iter().map(|task| section(run, task, mask)).collect();
    format!(
        "{}\n\n`ptln log verify {}` checks the signed receipts of this run.\n",
        sections.join("\n\n"),
        run.short_id()
    )
}

fn section(run: &Run, task: &Task, mask: &Mask) -> String {
    let words = mask.apply(&task.text);
    let mut parts = vec![
        format!("### Task {}", run.task_name(task)),
        block(&words[..words.floor_char_boundary(TASK_BYTES)]),
    ];
    if let Some(gate) = task.judgment() {
        parts.push(standing(task, gate));
        let rows: String = gate.lanes.iter().map(row).collect();
        parts.extend((!rows.is_empty()).then(|| format!("| Lane | Result | What |\n|---|---|---|\n{rows}")));
        let remarks = gate
            .new_tests
            .iter()
            .map(ToString::to_string)
            .chain(gate.findings.iter().map(ToString::to_string));
        let remarks: Vec<_> = remarks.chain(gate.notes.clone()).collect();
        parts.extend((!remarks.is_empty()).then(|| block(&remarks.join("\n"))));
    }
    parts.join("\n\n")
}

fn standing(task: &Task, gate: &GateReport) -> String {
    let word = match &task.accepted {
        Some(acceptance) if acceptance.overrides_gate => {
            format!("**Accepted by {} against the gate**", inline(&acceptance.by))
        }
        _ if gate.is_verified() => "**Verified**".to_owned(),
        _ => "**Unverified**, as no check covered it,".to_owned(),
    };
    let facts = [
        Some(format!("{word} at `{}`: `{}`", short(&gate.commit), gate.verdict())),
        gate.grade().map(|grade| format!("review grade {grade}")),
        gate.confinement.as_ref().map(|level| format!("confinement: {level}")),
        task.builder.as_ref().map(|by| format!("built by {}", inline(&by.to_string()))),
        (task.repairs > 0).then(|| text::count(task.repairs as usize, "repair")),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn row(lane: &Lane) -> String {
    let what =
        lane.command.clone().filter(|_| !lane.withheld).or(lane.agent.as_ref().map(ToString::to_string));
    let why = Some(&lane.detail).filter(|detail| !detail.is_empty() && !lane.withheld);
    let cells: Vec<_> = what.iter().chain(why).map(|cell| inline(&text::headline(cell, 300))).collect();
    let code = if lane.status == LaneStatus::Pass { String::new() } else { format!(" (`{}`)", lane.code) };
    format!("| {} | {}{code} | {} |\n", inline(&lane.name), lane.status, cells.join(" "))
}
