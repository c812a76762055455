//! Making and finding the task's branch and its two checkouts.

use std::path::PathBuf;
use std::rc::Rc;

use ptln_git::{Head, Worktree, short};
use ptln_receipts::{Fact, digest};
use ptln_vocabulary::{Stage, text};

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

    pub(super) async fn existing_worktree(&mut self) -> Result<Option<Worktree<'a>>, Error> {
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
}
