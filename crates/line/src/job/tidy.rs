//! Clearing away a task's worktree and branch without losing what is in them.

use ptln_vocabulary::{GateCode, Stage, TaskStatus};

use super::{Job, recorded};
use crate::Error;
use crate::workspace::{Role, Workspace};

impl Job<'_> {
    /// For a task whose owner died, once every process that could hold one of its locks has been ended.
    pub(super) async fn recover_worktrees(&mut self) -> Result<(), Error> {
        if let Some(tree) = self.existing_worktree().await? {
            tree.clear_stale_locks(&recorded(&self.task.branch)?)?;
            let footing = self.footing().await?;
            let workspace = self.workspace(&tree, &footing);
            if workspace.was_in_script()? {
                self.rescue(&workspace).await?;
            }
            workspace.recover().await?;
        }
        self.remove_gate_checkout().await
    }

    /// Clears away what an ended task no longer needs. A held task keeps everything.
    pub(super) async fn tidy(&mut self) -> Result<(), Error> {
        self.remove_gate_checkout().await?;
        // It is about to go back to its builder, and so goes nowhere else.
        if self.has_comments().await? {
            return self.enter(Stage::Ended, None).await;
        }
        let status = self.task.status;
        match status {
            TaskStatus::Done if self.owner.run.spec.no_commit => {}
            TaskStatus::Done if self.owner.run.spec.chain.is_some() && !self.is_on_chain() => {
                match self.extend_chain().await {
                    Ok(()) => self.join_chain().await?,
                    Err(error) if self.owner.is_stopping() => return Err(error),
                    Err(error) => {
                        self.task.accepted = None;
                        let (code, detail) = (Some(GateCode::GateUnjudgeable), Some(error.to_string()));
                        self.conclude(TaskStatus::Blocked, code, detail).await?;
                    }
                }
            }
            TaskStatus::Done => self.remove_worktree().await?,
            TaskStatus::Failed if self.task.branch.is_some() && !self.has_work().await? => {
                self.unfork().await?
            }
            _ => {}
        }
        if self.task.status == TaskStatus::Done && !self.owner.run.spec.no_commit {
            self.deliver().await?;
        }
        self.enter(Stage::Ended, None).await
    }

    async fn has_work(&mut self) -> Result<bool, Error> {
        let Some(tree) = self.existing_worktree().await? else { return Ok(self.task.commit.is_some()) };
        let work = self.workspace(&tree, &*self.footing().await?).work().await?;
        Ok(!work.is_clean() || Some(work.head) != self.task.base)
    }

    /// Removes the worktree, once whatever the branch lacks of it has a ref.
    pub(super) async fn remove_worktree(&mut self) -> Result<(), Error> {
        if let Some(tree) = self.existing_worktree().await? {
            let footing = self.footing().await?;
            let workspace = self.workspace(&tree, &footing);
            workspace.recover().await?;
            self.rescue(&workspace).await?;
            match self.attended {
                true => tree.delete().await?,
                false => self.owner.shop.pool.put(Role::Builder, tree, 0, &footing).await?,
            }
        }
        self.task.worktree = None;
        Ok(())
    }

    async fn rescue(&mut self, workspace: &Workspace<'_>) -> Result<(), Error> {
        let (work, base) = (workspace.work().await?, recorded(&self.task.base)?);
        let refs = workspace.tree.rescue(&work, &base, &self.label()).await?;
        self.note_rescued(refs).await
    }

    /// Takes back the worktree and the branch, so that the task could start over.
    pub(super) async fn unfork(&mut self) -> Result<(), Error> {
        self.remove_worktree().await?;
        let Some(branch) = self.task.branch.clone() else { return Ok(()) };
        let repo = &self.owner.shop.repo;
        if let Some(tip) = repo.branch_tip(&branch).await? {
            let named = self.owner.run.spec.name.is_some() || self.is_on_chain();
            let back_to = self.task.base.clone().filter(|_| named && self.task.branch_existed);
            let ours =
                !named || [&self.task.commit, &self.task.base].iter().any(|id| id.as_ref() == Some(&tip));
            if !ours || repo.checkout_of(&branch).await?.is_some() {
                if self.is_on_chain() {
                    return Err(Error::obstacle(format!(
                        "{branch} is checked out or has moved on, so the task stays in it"
                    )));
                }
                if back_to != Some(tip) {
                    self.save(Some(format!("{branch} is left as it is, being checked out or built upon")))
                        .await?;
                }
            } else {
                if Some(&tip) != self.task.base.as_ref() {
                    self.note_rescued(vec![repo.rescue_commit(&self.label(), &tip).await?]).await?;
                }
                repo.move_branch(&branch, Some(&tip), back_to.as_deref()).await?;
            }
        }
        let task = &mut self.task;
        (task.branch, task.base, task.commit, task.change) = (None, None, None, None);
        (task.session, task.feedback, task.accepted, task.landing) = (None, None, None, None);
        (task.criteria_proven, task.sent_back, task.conflicts, task.earlier_findings) = Default::default();
        task.needs_acceptance = false;
        Ok(())
    }

    pub(super) async fn note_rescued(&mut self, refs: Vec<String>) -> Result<(), Error> {
        for name in refs {
            if !self.task.rescued.contains(&name) {
                self.task.rescued.push(name.clone());
                self.save(Some(format!("kept as {name}"))).await?;
            }
        }
        Ok(())
    }
}
