use std::path::PathBuf;
use std::time::Duration;

use ptln_line::logs::{Reader, step};
use ptln_line::{Line, Target, logs};
use serde_json::json;

use super::TaskArgs;
use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::ui::{BOLD, DIM, PLAIN, paint};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(100);

/// Show what the agents, scripts and checks of a run or a task printed
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    task: TaskArgs,
    /// Keep printing until the run's owner leaves
    #[arg(long, short, conflicts_with = "json")]
    follow: bool,
    /// Show the engines' own streams instead
    #[arg(long)]
    raw: bool,
}

pub(super) async fn run(cx: &Context, line: &Line, args: Args) -> CommandResult {
    let Target { run, index } = args.task.target(cx, line).await?;
    let extension = if args.raw { logs::RAW } else { logs::READABLE };
    let files = |index| {
        logs::list(&logs::task_dir(line.home(), &run.id, index), extension)
            .into_iter()
            .map(move |path| (index, path))
    };
    let mut tasks: Vec<u32> = match index {
        Some(index) => vec![line.task(&run, index).await?.index],
        None => line.tasks(&run).await?.iter().map(|task| task.index).collect(),
    };
    let mut reader = Reader::default();
    if cx.ui.is_json() {
        let entry = |(index, path): (u32, PathBuf)| {
            Ok(json!({"index": index, "step": step(&path), "text": reader.rest(&path)?}))
        };
        let entries = tasks.into_iter().flat_map(files).map(entry).collect::<Result<_, CommandError>>()?;
        cx.ui.report(|| entries, String::new);
        return Ok(Exit::Done);
    }

    let (mut cursor, mut current) = (None, None);
    loop {
        let live = args.follow && line.view(line.run(&run.id).await?).live;
        let events = line.events(&run, index, cursor.unwrap_or(0)).await?;
        for (_, event) in &events {
            tasks.extend(event.task.filter(|task| !tasks.contains(task)));
        }
        for (index, path) in tasks.iter().copied().flat_map(files) {
            let text = reader.rest(&path)?;
            if !text.is_empty() && current.replace(path.clone()).as_ref() != Some(&path) {
                cx.ui.write(&format!("\n{}\n", paint(BOLD, format!("── task {index}: {}", step(&path)))));
            }
            if !cx.ui.write(&paint(PLAIN, text)) {
                return Ok(Exit::Done);
            }
        }
        for message in
            events.iter().filter(|_| cursor.is_some()).filter_map(|(_, event)| event.message.as_ref())
        {
            cx.ui.status(&paint(DIM, message));
        }
        if !live {
            return Ok(Exit::Done);
        }
        cursor = events.last().map(|(at, _)| *at).or(cursor).or(Some(0));
        // Only tasks in hand can gain output, and any other announces itself with an event.
        for index in std::mem::take(&mut tasks) {
            let task = line.task(&run, index).await?;
            tasks.extend((task.branch.is_some() && !task.has_ended()).then_some(index));
        }
        tokio::time::sleep(FOLLOW_INTERVAL).await;
    }
}
