//! A person's decisions about one task.

use ptln_line::Line;
use ptln_vocabulary::{Run, Task, TaskRequest};

use super::TaskArgs;
use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::{json, summary};

pub(super) async fn regate(cx: &Context, line: &Line, args: TaskArgs) -> CommandResult {
    request(cx, line, args, TaskRequest::Regate).await
}

pub(super) async fn retry(cx: &Context, line: &Line, args: TaskArgs, note: Option<String>) -> CommandResult {
    request(cx, line, args, TaskRequest::Retry { note: note.filter(|note| !note.trim().is_empty()) }).await
}

pub(super) async fn discard(cx: &Context, line: &Line, args: TaskArgs) -> CommandResult {
    request(cx, line, args, TaskRequest::Discard).await
}

pub(super) async fn accept(cx: &Context, line: &Line, args: TaskArgs) -> CommandResult {
    cx.require_person("accept a task").await?;
    let (run, task) = args.find(cx, line).await?;
    let task = line.accept(&run, &task, cx.live()?.observer()).await?;
    report(cx, line, &run, &[task]).await
}

async fn request(cx: &Context, line: &Line, args: TaskArgs, request: TaskRequest) -> CommandResult {
    let (run, task) = args.find(cx, line).await?;
    let tasks = line.request(&run, &[task.index], request, cx.live()?.observer()).await?;
    report(cx, line, &run, &tasks).await
}

/// The exit code is that of these tasks, whatever has become of the run's others.
async fn report(cx: &Context, line: &Line, run: &Run, tasks: &[Task]) -> CommandResult {
    let view = line.view(line.run(&run.id).await?);
    cx.ui.report(|| json::run_with_tasks(&view, tasks), || summary::render(&view, tasks));
    Ok(Exit::of(&view.run, tasks))
}
