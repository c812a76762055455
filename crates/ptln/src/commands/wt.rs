use std::path::Path;

use bytesize::ByteSize;
use ptln_line::{Line, SessionTree, WorktreeView};
use ptln_vocabulary::{TaskRequest, text};
use serde_json::{Value, json};

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::ui::{self, DIM, PLAIN};

const SESSION_REASON: &str = "made for a session";

/// List and remove the worktrees that tasks and sessions have left
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Those that tasks left in every repository, not only this one
    #[arg(long, global = true)]
    all: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List them, with their sizes and why each is kept
    #[command(alias = "list")]
    Ls,
    /// Remove one. Its branch stays
    Rm {
        /// Its task (`RUN/N`), branch or path
        worktree: String,
        /// Remove it even with uncommitted edits, which are kept under a rescue ref
        #[arg(long)]
        force: bool,
    },
    /// List those that nobody is waiting on and that have no uncommitted edits, and the pool of idle ones. Branches always stay
    Prune {
        /// Remove them instead of listing them
        #[arg(long)]
        yes: bool,
    },
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let line = cx.line().await?;
    let repo = if args.all { None } else { Line::repo_at(&cx.dir()?).await };
    let mut views = line.worktrees(repo.as_deref()).await?;
    let action = args.action.unwrap_or(Action::Ls);
    let mut of_sessions = match action {
        Action::Prune { .. } => Vec::new(),
        _ => SessionTree::all_at(&cx.dir()?).await,
    };
    if let Action::Rm { worktree, force } = &action {
        of_sessions.retain(|tree| is_named(worktree, Some(&tree.branch), &tree.path));
        if let Some(tree) = of_sessions.first() {
            return remove_sessions(cx, tree, *force).await;
        }
    }
    let pooled = match action {
        Action::Rm { .. } => 0,
        Action::Ls => line.pool_bytes(repo.as_deref(), false).await?,
        Action::Prune { yes } => line.pool_bytes(repo.as_deref(), yes).await?,
    };
    let (remove, ending) = match action {
        Action::Ls => (false, "in all"),
        Action::Rm { worktree, force } => {
            views = vec![choose(views, &worktree, force)?];
            (true, "removed")
        }
        Action::Prune { yes } => {
            views.retain(|view| view.prunable);
            (yes, if yes { "removed" } else { "would be removed by `ptln wt prune --yes`" })
        }
    };
    let sizes: Vec<_> = views.iter().map(WorktreeView::bytes).collect();
    for view in views.iter_mut().filter(|_| remove) {
        let request = TaskRequest::RemoveWorktree;
        view.task =
            line.request(&view.run, &[view.task.index], request, cx.live()?.observer()).await?.remove(0);
    }
    let sized = || views.iter().zip(sizes.iter().copied());
    let of_sessions: Vec<_> = of_sessions.iter().map(|tree| (tree, tree.bytes())).collect();
    let text = || {
        let pool = if pooled == 0 { String::new() } else { format!(" and a pool of {}", ByteSize(pooled)) };
        let total = format!(
            "{}, {}{pool}, {ending}\n",
            text::count(views.len() + of_sessions.len(), "worktree"),
            ByteSize(sizes.iter().chain(of_sessions.iter().map(|(_, bytes)| bytes)).sum())
        );
        let tasks = sized().map(|(view, bytes)| row(task_name(view), bytes, view.reason, &view.path));
        let sessions = of_sessions
            .iter()
            .map(|&(tree, bytes)| row(tree.branch.clone(), bytes, SESSION_REASON, &tree.path));
        ui::table(&tasks.chain(sessions).collect::<Vec<_>>()) + &total
    };
    let sessions = of_sessions.iter().map(|&(tree, bytes)| session_json(tree, bytes, None));
    cx.ui.report(|| sized().map(to_json).chain(sessions).collect(), text);
    Ok(Exit::Done)
}

async fn remove_sessions(cx: &Context, tree: &SessionTree, force: bool) -> CommandResult {
    let workspace = cx.workspace()?;
    if workspace
        .live()
        .await?
        .iter()
        .any(|live| live.dir.as_ref().is_some_and(|dir| dir.starts_with(&tree.path)))
    {
        return Err(CommandError::usage(
            format!("A session is open in {}", tree.path.display()),
            "Close it first",
        ));
    } else if tree.dirty && !force {
        return Err(uncommitted(&tree.path));
    }
    let (bytes, rescued) = (tree.bytes(), tree.remove(workspace.home()).await?);
    let kept: String = rescued.iter().map(|name| format!("Kept {name}\n")).collect();
    let text = || {
        ui::paint(PLAIN, format!("{kept}Removed {}; the branch {} stays\n", tree.path.display(), tree.branch))
    };
    cx.ui.report(|| json!([session_json(tree, bytes, Some(&rescued))]), text);
    Ok(Exit::Done)
}

fn is_named(name: &str, branch: Option<&str>, path: &Path) -> bool {
    branch == Some(name)
        || path.ends_with(name)
        || std::fs::canonicalize(name).is_ok_and(|named| named == path)
}

fn uncommitted(path: &Path) -> CommandError {
    let hint = "With --force they are kept under a rescue ref, and the worktree is removed";
    CommandError::usage(format!("{} has uncommitted edits", path.display()), hint)
}

fn choose(views: Vec<WorktreeView>, name: &str, force: bool) -> Result<WorktreeView, CommandError> {
    let named = |view: &WorktreeView| {
        task_name(view) == name || is_named(name, view.task.branch.as_deref(), &view.path)
    };
    match views.into_iter().find(named) {
        None => {
            Err(CommandError::usage(format!("No task has the worktree `{name}`"), "`ptln wt ls` lists them"))
        }
        Some(view) if view.dirty && !force => Err(uncommitted(&view.path)),
        Some(view) => Ok(view),
    }
}

fn task_name(view: &WorktreeView) -> String {
    view.run.task_name(&view.task)
}

fn row(name: String, bytes: u64, reason: &str, path: &Path) -> Vec<(anstyle::Style, String)> {
    vec![
        (PLAIN, name),
        (PLAIN, ByteSize(bytes).to_string()),
        (PLAIN, reason.to_owned()),
        (DIM, path.display().to_string()),
    ]
}

/// In the shape of a task's. `rescued` is given once it is removed.
fn session_json(tree: &SessionTree, bytes: u64, rescued: Option<&[String]>) -> Value {
    json!({
        "run": null,
        "index": null,
        "path": tree.path.to_string_lossy(),
        "branch": tree.branch,
        "bytes": bytes,
        "dirty": tree.dirty,
        "reason": SESSION_REASON,
        "prunable": false,
        "removed": rescued.is_some(),
        "rescued": rescued.unwrap_or_default(),
    })
}

fn to_json((view, bytes): (&WorktreeView, u64)) -> Value {
    json!({
        "run": view.run.id,
        "index": view.task.index,
        "path": view.path.to_string_lossy(),
        "branch": view.task.branch,
        "bytes": bytes,
        "dirty": view.dirty,
        "reason": view.reason,
        "prunable": view.prunable,
        "removed": view.task.worktree.is_none(),
        "rescued": view.task.rescued,
    })
}
