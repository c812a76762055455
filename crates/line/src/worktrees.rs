//! The worktrees that tasks have left, and why each is still there.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ptln_git::{Repo, Status, Worktree};
use ptln_hub::{ListTasks, TaskFilter};
use ptln_vocabulary::{Run, Task, TaskStatus};

use crate::footing::Footing;
use crate::owner::look_into;
use crate::{Error, Line, logs, naming, workspace};

#[derive(Clone, Debug)]
pub struct WorktreeView {
    pub run: Run,
    pub task: Task,
    pub path: PathBuf,
    /// Whether it has edits that no commit has.
    pub dirty: bool,
    pub reason: &'static str,
    /// Whether nobody is waiting on it and removing it would take nothing away.
    pub prunable: bool,
}

impl WorktreeView {
    /// The space that it takes on disk.
    pub fn bytes(&self) -> u64 {
        let entries = walkdir::WalkDir::new(&self.path).into_iter().flatten();
        entries.filter_map(|entry| entry.metadata().ok()).map(|file| file.blocks() * 512).sum()
    }
}

impl Line {
    /// The worktrees of `repo`, or of every repository.
    pub async fn worktrees(&self, repo: Option<&Path>) -> Result<Vec<WorktreeView>, Error> {
        let filter = TaskFilter { has_worktree: Some(true), ..TaskFilter::default() };
        let (mut runs, mut views) = (HashMap::new(), Vec::new());
        for (run_id, task) in self.hub.call(ListTasks { filter }).await? {
            if !runs.contains_key(&run_id) {
                let run = self.run(&run_id).await?;
                let wanted = repo.is_none_or(|repo| repo == run.spec.repo);
                let opened = if wanted { Some((look_into(&run).await.ok(), run)) } else { None };
                runs.insert(run_id.clone(), opened);
            }
            let (Some((repo, run)), Some(path)) = (&runs[&run_id], task.worktree.clone()) else { continue };
            let running = task.status == TaskStatus::Running && self.is_live(run);
            let dirty = match repo {
                Some(repo) if !running => self
                    .uncommitted(repo, run, &task)
                    .await
                    .map_or(true, |it| it.is_some_and(|(_, work)| !work.is_clean())),
                _ => false,
            };
            let (reason, prunable) = match task.status {
                _ if running => ("running", false),
                _ if repo.is_none() => ("its repository has moved", false),
                _ if !task.has_ended() => ("waiting to be resumed", false),
                TaskStatus::Blocked => ("held for a person", false),
                _ if !path.exists() => ("already deleted", true),
                TaskStatus::Done if dirty => ("done, with uncommitted edits", false),
                TaskStatus::Done => ("done", true),
                _ if dirty => ("failed, with uncommitted edits", false),
                _ => ("failed", true),
            };
            views.push(WorktreeView { run: run.clone(), task, path, dirty, reason, prunable });
        }
        views.sort_by_key(|view| (view.run.created, view.task.index));
        Ok(views)
    }

    /// The task's worktree, if it has one, and the edits in it that are someone's work.
    pub(crate) async fn uncommitted<'r>(
        &self,
        repo: &'r Repo,
        run: &Run,
        task: &Task,
    ) -> Result<Option<(Worktree<'r>, Status)>, Error> {
        let tree =
            task.worktree.as_ref().and_then(|path| repo.claimed_worktree(path, &naming::label(run, task)));
        let tree = tree.filter(Worktree::is_present);
        let (Some(tree), Some(rules_commit)) = (tree, &task.rules_commit) else { return Ok(None) };
        let footing = Footing::load(repo, rules_commit, &run.spec.checkout_files).await?;
        let work =
            workspace::builders_work(&tree, &footing, &logs::task_dir(&self.home, &run.id, task.index))
                .await?;
        Ok(Some((tree, work)))
    }
}
