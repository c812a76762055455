//! The worktrees that tasks have left, and why each is still there.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ptln_git::{Repo, Status, Worktree};
use ptln_hub::{ListTasks, TaskFilter};
use ptln_vocabulary::{Run, Task, TaskStatus};

use crate::footing::Footing;
use crate::naming::Yard;
use crate::owner::look_into;
use crate::pool::Pool;
use crate::{Error, Line, RunFilter, RunView, logs, naming, workspace};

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
        bytes_in(&self.path)
    }
}

pub(crate) fn bytes_in(dir: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(dir).into_iter().flatten();
    entries
        .filter_map(|entry| entry.metadata().ok())
        .filter(|it| !it.is_dir())
        .map(|file| file.blocks() * 512)
        .sum()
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

    /// The space that the pools of `repo`, or of every repository, take. With `empty`, they are then emptied.
    pub async fn pool_bytes(&self, repo: Option<&Path>, empty: bool) -> Result<u64, Error> {
        let runs = self.runs(RunFilter { repo: repo.map(Path::to_owned), ..RunFilter::default() }).await?;
        let (mut seen, mut bytes) = (HashSet::new(), 0);
        for RunView { run, .. } in runs {
            let pool = Pool::new(
                &self.home,
                &Yard::new(&self.home, &run.spec.repo, &run.options)?,
                &run.spec.repo,
                0,
            );
            if seen.insert(pool.dir.clone()) {
                bytes += bytes_in(&pool.dir);
                empty.then(|| pool.empty()).transpose()?;
            }
        }
        Ok(bytes)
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
        let footing = Footing::of_run(repo, rules_commit, &run.spec).await?;
        let work =
            workspace::builders_work(&tree, &footing, &logs::task_dir(&self.home, &run.id, task.index))
                .await?;
        Ok(Some((tree, work)))
    }
}
