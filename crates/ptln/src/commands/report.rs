use chrono::{DateTime, Local, NaiveDate, Utc};
use ptln_line::{Line, RunFilter, RunView};
use ptln_vocabulary::{Task, TaskStatus, Usage, text};
use serde_json::json;

use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::ui::{self, BOLD, DIM, PLAIN, WARN, paint};
use crate::{json, summary};

/// The morning summary: what landed, what needs a person and why, and what it cost
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Cover the runs that were active since then: a time ago like `12h`, or a date like `2027-01-31`. What still waits for you is always listed
    #[arg(long, value_name = "WHEN", default_value = "24h", value_parser = moment)]
    since: DateTime<Utc>,
    /// Those of every repository, not only this one
    #[arg(long)]
    all: bool,
}

type Runs = [(RunView, Vec<Task>)];

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let line = cx.line().await?;
    let repo = if args.all { None } else { Line::repo_at(&cx.dir()?).await };
    let (mut runs, mut spent, mut active) = (Vec::new(), Usage::default(), 0);
    for view in line.runs(RunFilter { repo, ..RunFilter::default() }).await?.into_iter().rev() {
        let recent = view.live || view.run.updated >= args.since;
        if recent {
            active += 1;
            spent += view.run.usage;
        }
        // What waits for a person does not stop waiting by getting old.
        let waits = view.run.tally.held > 0 || view.run.pause.is_some() || view.is_interrupted();
        if recent || waits || view.run.options.lands() || view.run.options.opens_pull_requests() {
            let mut tasks = line.tasks(&view.run).await?;
            tasks.retain(|task| recent || needs_person(task));
            if recent || waits || !tasks.is_empty() {
                runs.push((view, tasks));
            }
        }
    }
    let json = || {
        let runs: Vec<_> = runs.iter().map(|(view, tasks)| json::run_with_tasks(view, tasks)).collect();
        json!({"since": args.since, "tokens": spent.tokens(), "cost_usd": spent.cost_usd, "runs": runs})
    };
    cx.ui.report(json, || render(&runs, active, args.since, spent));
    Ok(Exit::Done)
}

fn render(runs: &Runs, active: usize, since: DateTime<Utc>, spent: Usage) -> String {
    let spending = spent.describe().unwrap_or_else(|| "no tokens reported".to_owned());
    let title = format!("{} since {}", text::count(active, "run"), ui::local_time(since));
    let unfinished = runs
        .iter()
        .filter(|(view, _)| view.run.tally.unfinished > 0)
        .map(|(view, _)| summary::headline(view) + &summary::next_steps(view, &[]).replace("\nNext:\n", ""));
    let sections = [
        ("Held for you", list(runs, needs_person)),
        ("Failed", list(runs, Task::has_failed)),
        ("Unfinished", unfinished.collect()),
        (
            "Done",
            list(runs, |task| {
                task.has_ended()
                    && task.status == TaskStatus::Done
                    && !task.has_landed()
                    && !needs_person(task)
            }),
        ),
        ("Landed", list(runs, Task::has_landed)),
    ];
    let filled = sections.into_iter().filter(|(_, body)| !body.is_empty());
    let sections: String = filled.map(|(title, body)| format!("\n{}\n{body}", paint(BOLD, title))).collect();
    format!("{} · {spending}\n{sections}", paint(BOLD, title))
}

fn needs_person(task: &Task) -> bool {
    task.is_held() || task.stranded().is_some()
}

fn list(runs: &Runs, wanted: fn(&Task) -> bool) -> String {
    let mut rows = Vec::new();
    for (view, task) in runs
        .iter()
        .flat_map(|(view, tasks)| tasks.iter().filter(|task| wanted(task)).map(move |task| (view, task)))
    {
        let ((style, mark, outcome), name) = (summary::outcome(task), view.run.task_name(task));
        let (tone, more) = match task.status {
            TaskStatus::Done if task.has_landed() => (DIM, Some(&*view.run.spec.base_branch)),
            TaskStatus::Done if needs_person(task) => (WARN, task.stranded()),
            TaskStatus::Done => {
                (DIM, task.pull_request.as_ref().and_then(|it| it.url.as_deref()).or(task.branch.as_deref()))
            }
            _ => (WARN, task.detail.as_deref()),
        };
        rows.push(vec![(style, format!("{mark} {name}")), (PLAIN, text::headline(&task.text, 80))]);
        rows.push(vec![
            (PLAIN, String::new()),
            (tone, format!("{outcome}: {}", text::headline(more.unwrap_or_default(), 120))),
        ]);
    }
    ui::table(&rows)
}

pub(super) fn moment(text: &str) -> Result<DateTime<Utc>, &'static str> {
    let ago = || {
        Utc::now()
            .checked_sub_signed(chrono::TimeDelta::from_std(humantime::parse_duration(text).ok()?).ok()?)
    };
    let midnight =
        || text.parse::<NaiveDate>().ok()?.and_hms_opt(0, 0, 0)?.and_local_timezone(Local).earliest();
    ago()
        .or(midnight().map(|time| time.to_utc()))
        .or(text.parse().ok())
        .ok_or("write it like 12h, 7d or 2027-01-31")
}
