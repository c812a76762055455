use ptln_line::{Line, RunFilter, RunView};
use ptln_vocabulary::{RunStatus, text};

use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::ui::{self, BAD, BOLD, DIM, GOOD, HINT, PLAIN, WARN};
use crate::{json, summary};

/// List this repository's runs, newest first
#[derive(clap::Args, Default)]
pub(super) struct Args {
    /// Those of every repository
    #[arg(long)]
    all: bool,
    /// How many to list [default: 30]
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
}

pub(super) async fn run(cx: &Context, line: &Line, args: Args) -> CommandResult {
    let repo = if args.all { None } else { Line::repo_at(&cx.dir()?).await };
    let several_repos = repo.is_none();
    let views = line
        .runs(RunFilter { repo, limit: Some(args.limit.unwrap_or(30).into()), ..RunFilter::default() })
        .await?;
    let row = |view: &RunView| {
        let run = &view.run;
        let repo =
            run.spec.repo.file_name().filter(|_| several_repos).map(|name| format!("{}: ", name.display()));
        vec![
            (BOLD, run.short_id().to_owned()),
            (DIM, ui::local_time(run.created)),
            standing(view),
            (PLAIN, summary::tally(run.tally)),
            (DIM, run.usage.describe().unwrap_or_default()),
            (PLAIN, repo.unwrap_or_default() + &text::headline(&run.spec.title, 50)),
        ]
    };
    let text = || match views.as_slice() {
        [] => "No runs yet. Start one with `ptln work \"<task>\"`.\n".to_owned(),
        views => ui::table(&views.iter().map(row).collect::<Vec<_>>()),
    };
    cx.ui.report(|| views.iter().map(json::run).collect(), text);
    Ok(Exit::Done)
}

fn standing(view: &RunView) -> (anstyle::Style, String) {
    match (view.run.status, &view.run.pause) {
        _ if view.is_interrupted() => (WARN, "interrupted".to_owned()),
        (status, Some(pause)) => (WARN, format!("{status} ({})", pause.reason)),
        (status @ RunStatus::Done, _) => (GOOD, status.to_string()),
        (status @ RunStatus::Running, _) => (HINT, status.to_string()),
        (status @ RunStatus::Failed, _) => (BAD, status.to_string()),
        (status, _) => (PLAIN, status.to_string()),
    }
}
