use ptln_line::{Candidate, Target};
use ptln_vocabulary::{RunOptions, Task, TaskStatus, text};
use serde_json::{Value, json};

use super::runs::TaskArgs;
use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::flags::CheckFlags;
use crate::ui::{self, BOLD, DIM, PLAIN, WARN, paint};
use crate::{json, summary};

/// Merge verified tasks into their base branch, testing the very tree that it will have
///
/// Tasks go oldest first, as one batch. If the batch fails, the task at fault is named and held, and the rest
/// land. A conflict goes back to the builder once. With a remote the base is pushed; without one your local
/// branch is fast-forwarded, and uncommitted work is left as it is.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// `RUN` or `RUN/N` [default: every task in this repository that is done, has its branch and has no pull request]
    tasks: Vec<String>,
    /// List what would be tried, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Let these tasks land though, with the base as it is now, they change what its tests expect
    #[arg(long)]
    allow_test_changes: bool,
    #[command(flatten)]
    checks: CheckFlags,
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    if !args.dry_run {
        cx.require_person("land a task").await?;
    }
    let (line, mut targets) = (cx.line().await?, Vec::<Target>::new());
    for name in args.tasks {
        targets.push(TaskArgs::named(name).target(cx, &line).await?);
    }
    let mut candidates = line.candidates(&cx.dir()?, &targets).await?;
    if !args.dry_run {
        let flags = RunOptions { allow_test_changes: Some(args.allow_test_changes), ..args.checks.options() };
        candidates = line.land(candidates, flags, cx.live()?.observer()).await?;
    }
    let document = || json!({"tasks": candidates.iter().map(to_json).collect::<Value>()});
    cx.ui.report(document, || render(&candidates, args.dry_run));

    // Nobody asked for an unverified task unless they named it.
    let is_left = |it: &&Candidate| {
        !it.task.has_landed()
            && (it.objection().is_none() || !targets.is_empty() || it.task.status != TaskStatus::Done)
    };
    let exit = |it: &Candidate| if it.task.has_failed() { Exit::Failed } else { Exit::Held };
    Ok(candidates.iter().filter(|_| !args.dry_run).filter(is_left).map(exit).max().unwrap_or(Exit::Done))
}

fn to_json(candidate: &Candidate) -> Value {
    let mut task = json::task(&candidate.task);
    (task["run"], task["objection"]) = (candidate.run.id.clone().into(), candidate.objection().into());
    task
}

fn render(candidates: &[Candidate], dry_run: bool) -> String {
    if candidates.is_empty() {
        return "Nothing is waiting to land.\n".to_owned();
    }
    let mut rows = Vec::new();
    for candidate @ Candidate { run, task } in candidates {
        let (style, mark, outcome) = summary::outcome(task);
        let why = held_up(task).map(str::to_owned).or(candidate.objection()).filter(|_| !task.has_landed());
        let (style, mark) = if why.is_some() { (WARN, '!') } else { (style, mark) };
        rows.push(vec![
            (style, format!("{mark} {}", run.task_name(task))),
            (PLAIN, text::headline(&task.text, 60)),
            (style, outcome),
        ]);
        rows.extend(why.map(|why| vec![(PLAIN, String::new()), (DIM, summary::excerpt(&why).join("\n"))]));
    }
    let count = |wanted: &dyn Fn(&Candidate) -> bool| candidates.iter().filter(|it| wanted(it)).count();
    let total = match dry_run {
        true => format!("{} would be tried", count(&|it| !it.task.has_landed() && it.objection().is_none())),
        false => format!("{} landed", count(&|it| it.task.has_landed())),
    };
    format!(
        "\n{}\n{}\n",
        ui::table(&rows),
        paint(BOLD, format!("Of {}, {total}", text::count(candidates.len(), "task")))
    )
}

fn held_up(task: &Task) -> Option<&str> {
    task.detail.as_deref().filter(|_| task.status != TaskStatus::Done).or(task.stranded())
}
