//! The task's branch and worktree, from fork to removal.

use std::path::PathBuf;
use std::rc::Rc;

use ptln_git::{Head, Worktree, short};
use ptln_receipts::{Fact, digest};
use ptln_vocabulary::{GateCode, Stage, TaskStatus, text};

use super::{Job, Step, recorded};
use crate::footing::Footing;
use crate::workspace::{Role, Workspace};
use crate::{Error, naming};

impl<'a> Job<'a> {
    pub(super) async fn prepare(&mut self) -> Step {
        let (owner, spec) = (self.owner, &self.owner.run.spec);
        if self.task.branch.is_none() {
            let footing = owner.fresh_footing().await?;
            let existing = match spec.chain.as_ref().or(spec.name.as_ref()) {
                Some(branch) => owner.repo.existing_branch(branch).await?,
                None => None,
            };
            self.task.branch_existed = existing.is_some();
            self.task.branch =
                Some(spec.name.clone().unwrap_or_else(|| naming::branch(&owner.run, &self.task)));
            self.task.base = Some(existing.unwrap_or_else(|| footing.commit.clone()));
            self.task.rules_commit = Some(footing.commit.clone());
            self.facts.push(Fact::Forked {
                title: text::headline(&self.task.text, 200),
                task_sha256: digest(&self.task.text),
                branch: recorded(&self.task.branch)?,
                base: recorded(&self.task.base)?,
                rules_commit: footing.commit.clone(),
            });
        }
        self.worktree().await?;
        self.task.stage = Stage::Build;
        Ok(())
    }

    /// The task's worktree, made afresh from its branch if it has gone.
    pub(super) async fn worktree(&mut self) -> Result<Worktree<'a>, Error> {
        let (repo, branch) = (&self.owner.repo, recorded(&self.task.branch)?);
        if let Some(tree) = self.existing_worktree().await? {
            return Ok(tree);
        }
        let path = self.owner.yard.free_path(&branch);
        self.task.worktree = Some(path.clone());
        let start = short(self.task.commit.as_ref().or(self.task.base.as_ref()).map_or("", |id| id));
        self.save(Some(format!("making a worktree at {start}"))).await?;

        let snapshot = self.task.commit.as_ref().filter(|_| self.owner.run.spec.no_commit);
        if repo.branch_tip(&branch).await?.is_none() {
            let tip = self.task.commit.as_ref().filter(|_| snapshot.is_none()).or(self.task.base.as_ref());
            repo.move_branch(&branch, None, tip.map(String::as_str)).await?;
        }
        let tree = repo.add_worktree(&path, &self.label(), Head::Branch(&branch)).await?;
        if let Some(snapshot) = snapshot {
            tree.restore(snapshot).await?;
        }
        Ok(tree)
    }

    async fn existing_worktree(&mut self) -> Result<Option<Worktree<'a>>, Error> {
        let (repo, label) = (&self.owner.repo, self.label());
        let Some(path) = &self.task.worktree else { return Ok(None) };
        let Some(tree) = repo.find_worktree(path, &label).await? else { return Ok(None) };
        if tree.is_present() {
            ptln_engines::recover(path, &self.scratch(Role::Builder))?;
            return Ok(Some(tree));
        }
        let (base, tip) = (recorded(&self.task.base)?, repo.branch_tip(&recorded(&self.task.branch)?).await?);
        let refs = tree.rescue_commits(Vec::new(), &base, tip.as_ref().unwrap_or(&base), &label).await?;
        self.note_rescued(refs).await?;
        tree.delete().await?;
        Ok(None)
    }

    /// A new checkout of `commit`, which nothing that the builder left behind can reach.
    pub(super) async fn gate_checkout(&self, commit: &str) -> Result<Worktree<'a>, Error> {
        self.remove_gate_checkout().await?;
        Ok(self.owner.repo.add_worktree(&self.gate_path(), &self.label(), Head::Detached(commit)).await?)
    }

    /// It holds nobody's work, so nothing is rescued.
    pub(super) async fn remove_gate_checkout(&self) -> Result<(), Error> {
        let found = self.owner.repo.find_worktree(&self.gate_path(), &self.label()).await?;
        let Some(tree) = found else { return Ok(()) };
        if tree.is_present() {
            ptln_engines::recover(tree.path(), &self.scratch(Role::Gate))?;
            self.workspace(&tree, &*self.footing().await?, Role::Gate).recover().await?;
        }
        Ok(tree.delete().await?)
    }

    fn gate_path(&self) -> PathBuf {
        self.owner.yard.path(&format!("gate-{}", self.label()))
    }

    pub(super) fn scratch(&self, role: Role) -> PathBuf {
        self.log_dir().join(format!("{}-engine", role.name()))
    }

    pub(super) async fn footing(&self) -> Result<Rc<Footing>, Error> {
        self.owner.footing_at(&recorded(&self.task.rules_commit)?).await
    }

    pub(super) fn workspace<'w>(
        &self,
        tree: &'w Worktree<'w>,
        footing: &'w Footing,
        role: Role,
    ) -> Workspace<'w>
    where
        'a: 'w,
    {
        Workspace {
            tree,
            footing,
            home: &self.owner.line.home,
            launcher: &self.owner.launcher,
            checkout: self.owner.repo.checkout(),
            log_dir: self.log_dir(),
            role,
            env: self.env(),
            timeout: self.owner.options().timeout(),
        }
    }

    /// For a task whose owner died, once every process that could hold one of its locks has been ended.
    pub(super) async fn recover_worktrees(&mut self) -> Result<(), Error> {
        if let Some(tree) = self.existing_worktree().await? {
            tree.clear_stale_locks(&recorded(&self.task.branch)?)?;
            let footing = self.footing().await?;
            let workspace = self.workspace(&tree, &footing, Role::Builder);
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
        let status = self.task.status;
        match status {
            TaskStatus::Done if self.owner.run.spec.no_commit => {}
            TaskStatus::Done if self.owner.run.spec.chain.is_some() && !self.is_on_chain() => {
                match self.extend_chain().await {
                    Ok(()) => self.join_chain().await?,
                    Err(error) if self.owner.is_stopping() => return Err(error),
                    Err(error) => {
                        (self.task.status, self.task.accepted) = (TaskStatus::Blocked, None);
                        self.task.code = Some(GateCode::GateUnjudgeable);
                        self.task.detail = Some(error.to_string());
                        let (commit, status, code) =
                            (self.task.commit.clone(), self.task.status, self.task.code);
                        self.facts.push(Fact::Concluded { commit, status, code });
                    }
                }
            }
            TaskStatus::Done => self.remove_worktree().await?,
            TaskStatus::Failed if self.task.branch.is_some() && !self.has_work().await? => {
                self.unfork().await?
            }
            _ => {}
        }
        self.enter(Stage::Ended, None).await
    }

    async fn has_work(&mut self) -> Result<bool, Error> {
        let Some(tree) = self.existing_worktree().await? else { return Ok(self.task.commit.is_some()) };
        tree.unmask().await?;
        let work = self.workspace(&tree, &*self.footing().await?, Role::Builder).work().await?;
        Ok(!work.is_clean() || Some(work.head) != self.task.base)
    }

    pub(super) fn is_on_chain(&self) -> bool {
        self.task.branch.is_some() && self.task.branch == self.owner.run.spec.chain
    }

    /// Moves the chain's branch to the task's commit.
    async fn extend_chain(&self) -> Result<(), Error> {
        let (repo, chain) = (&self.owner.repo, recorded(&self.owner.run.spec.chain)?);
        let (commit, tip) = (recorded(&self.task.commit)?, repo.branch_tip(&chain).await?);
        if tip.as_ref() == Some(&commit) {
            return Ok(());
        }
        if let Some(path) = repo.checkout_of(&chain).await? {
            return Err(Error::obstacle(format!(
                "{chain} is checked out in {}; switch away, then regate",
                path.display()
            )));
        }
        if !repo.is_ancestor(tip.as_ref().unwrap_or(&recorded(&self.task.base)?), &commit).await? {
            return Err(Error::obstacle(format!("{chain} has moved; rebase this task onto it, then regate")));
        }
        Ok(repo.move_branch(&chain, tip.as_deref(), Some(&commit)).await?)
    }

    /// Once the chain has its commit, the task needs no worktree or branch of its own.
    async fn join_chain(&mut self) -> Result<(), Error> {
        let (repo, chain) = (&self.owner.repo, recorded(&self.owner.run.spec.chain)?);
        let (own, commit) = (recorded(&self.task.branch)?, recorded(&self.task.commit)?);
        self.remove_worktree().await?;
        if repo.branch_tip(&own).await?.as_ref() == Some(&commit) && repo.checkout_of(&own).await?.is_none() {
            repo.move_branch(&own, Some(&commit), None).await?;
        }
        self.task.branch = Some(chain);
        Ok(())
    }

    /// Removes the worktree, once whatever the branch lacks of it has a ref.
    pub(super) async fn remove_worktree(&mut self) -> Result<(), Error> {
        if let Some(tree) = self.existing_worktree().await? {
            let footing = self.footing().await?;
            let workspace = self.workspace(&tree, &footing, Role::Builder);
            workspace.recover().await?;
            self.rescue(&workspace).await?;
            tree.delete().await?;
        }
        self.task.worktree = None;
        Ok(())
    }

    async fn rescue(&mut self, workspace: &Workspace<'_>) -> Result<(), Error> {
        workspace.tree.unmask().await?;
        let (work, base) = (workspace.work().await?, recorded(&self.task.base)?);
        let refs = workspace.tree.rescue(&work, &base, &self.label()).await?;
        self.note_rescued(refs).await
    }

    /// Takes back the worktree and the branch, so that the task could start over.
    pub(super) async fn unfork(&mut self) -> Result<(), Error> {
        self.remove_worktree().await?;
        let Some(branch) = self.task.branch.clone() else { return Ok(()) };
        let repo = &self.owner.repo;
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
        (task.session, task.feedback, task.accepted) = (None, None, None);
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
