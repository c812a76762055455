//! What `work`, `crank`, `runs resume` and `demo` share: setting a run going and reporting its end.

use std::path::PathBuf;

use ptln_line::{Line, Order, Pending, worklist};
use ptln_vocabulary::{RunKind, RunOptions};

use super::doctor;
use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::{flags, json, summary};

const MAX_GLOBALS_BYTES: u64 = 256 << 10;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Run")]
pub(super) struct RunFlags {
    /// The branch to fork from, land on and open pull requests against [default: the repository's default branch, freshly fetched]
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// Leave the changes uncommitted in the worktree, and put a hidden snapshot of them through the gate
    #[arg(long)]
    no_commit: bool,
    /// A file of project rules, for the builder's and the reviewer's prompts
    #[arg(long, value_name = "FILE")]
    globals_file: Option<PathBuf>,
    /// The thread that builders read and add to, started if need be [default: the repository's]
    #[arg(long)]
    thread: Option<String>,
    /// A JSON list of acceptance criteria: commands that must fail before and pass after, or pass both times
    #[arg(long, value_name = "FILE")]
    acceptance_file: Option<PathBuf>,
    /// A JSON file of policies for the repository's checks, and of reviewers
    #[arg(long, value_name = "FILE")]
    pipeline: Option<PathBuf>,
    /// Go on in the background, even after the terminal closes
    #[arg(long)]
    pub(super) detach: bool,
    /// Try the logins, the set-up script and the checks on the base, and spend nothing
    #[arg(long, conflicts_with = "detach")]
    dry_run: bool,
}

/// What to do about an earlier run of the same worklist.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Earlier {
    Leave,
    Resume,
    Discard,
}

impl RunFlags {
    /// An order for `tasks` in the current directory.
    pub(super) fn order(
        &self,
        cx: &Context,
        kind: RunKind,
        tasks: Vec<String>,
        mut options: RunOptions,
    ) -> Result<Order, CommandError> {
        let criteria = self.acceptance_file.as_ref().map(|path| flags::read(path, ptln_gate::parse_criteria));
        let pipeline = self.pipeline.as_ref().map(|path| flags::read(path, ptln_gate::parse_pipeline));
        let (check_policies, lanes) = pipeline.transpose()?.unwrap_or_default();
        if !lanes.is_empty() {
            options.review_lanes.get_or_insert_default().extend(lanes);
        }
        let first = tasks.first().map_or("", String::as_str);
        Ok(Order {
            kind,
            dir: cx.dir()?,
            source: first.to_owned(),
            title: ptln_vocabulary::text::headline(first, 80),
            base: self.base.clone(),
            chain: None,
            name: None,
            no_commit: self.no_commit,
            globals: self
                .globals_file
                .as_ref()
                .map(|path| worklist::read_text(path, MAX_GLOBALS_BYTES))
                .transpose()?,
            thread: self.thread.clone(),
            criteria: criteria.transpose()?.unwrap_or_default(),
            check_policies,
            tasks,
            promotions: Vec::new(),
            options,
        })
    }

    pub(super) async fn start(
        &self,
        cx: &Context,
        order: Order,
        earlier: Earlier,
        max: Option<usize>,
    ) -> CommandResult {
        let live = cx.live()?;
        let (line, observer) = (cx.line().await?, live.observer());
        if self.dry_run {
            let diagnoses = line.dry_run(order, observer).await?;
            return Ok(doctor::report(cx, &diagnoses));
        }
        let filing = async {
            match earlier {
                Earlier::Resume => line.reopen(order, observer).await,
                _ => line.file(order, earlier == Earlier::Discard, observer).await,
            }
        };
        let Some(pending) = observer.stop.run_until_cancelled(filing).await else {
            return Ok(Exit::Interrupted);
        };
        if self.detach {
            detach(cx, &line, pending?, max).await
        } else {
            attend(cx, &line, pending?, max).await
        }
    }
}

pub(super) async fn attend(cx: &Context, line: &Line, pending: Pending, max: Option<usize>) -> CommandResult {
    let id = pending.run.clone();
    line.work(pending, max, cx.live()?.observer()).await?;
    report(cx, line, &id).await
}

pub(super) async fn detach(cx: &Context, line: &Line, pending: Pending, max: Option<usize>) -> CommandResult {
    line.detach(&pending.run, max).await?;
    report(cx, line, &pending.run).await.map(|_| Exit::Done)
}

pub(super) async fn report(cx: &Context, line: &Line, run_id: &str) -> CommandResult {
    let view = line.view(line.run(run_id).await?);
    let tasks = line.tasks(&view.run).await?;
    cx.ui.report(|| json::run_with_tasks(&view, &tasks), || summary::render(&view, &tasks));
    let pending = ptln_memory::Pending::all(line.home()).unwrap_or_default();
    if let count @ 1.. = pending.iter().filter(|fact| fact.run == view.run.id).count() {
        let facts = ptln_vocabulary::text::count(count, "fact");
        let thread = view.run.spec.thread.as_ref().map(|id| format!(" --thread {id}")).unwrap_or_default();
        let listing = format!("ptln memory ls --state provisional{thread}");
        cx.ui.note(format!("Provisional until their tasks land or are accepted: {facts} (`{listing}`)"));
    }
    Ok(Exit::of(&view.run, &tasks))
}
