//! Making and finding the task's branch and its two checkouts.

use std::rc::Rc;

use ptln_git::{Head, Worktree, short};
use ptln_receipts::{Fact, digest};
use ptln_vocabulary::{Stage, TaskStatus, text};

use super::{Job, Step, recorded};
use crate::footing::Footing;
use crate::rig::GateRig;
use crate::workspace::{Role, Workspace};
use crate::{Error, naming, worklist};

impl<'a> Job<'a> {
    pub(super) async fn prepare(&mut self) -> Step {
        let (owner, spec) = (self.owner, &self.owner.run.spec);
        if self.task.branch.is_none() {
            let footing = owner.fresh_footing().await?;
            let existing = match spec.chain.as_ref().or(spec.name.as_ref()) {
                Some(branch) => owner.shop.repo.existing_branch(branch).await?,
                None => None,
            };
            self.task.branch_existed = existing.is_some();
            let base = match existing {
                Some(tip) => tip,
                None => self.fork_point(&footing).await?,
            };
            self.task.branch = Some(
                spec.name.clone().unwrap_or_else(|| naming::branch(&owner.run, &self.task, &footing.mask)),
            );
            self.task.base = Some(base);
            self.task.rules_commit = Some(footing.commit.clone());
            self.facts.push(Fact::Forked {
                title: text::headline(&footing.mask.apply(&self.task.text), 200),
                task_sha256: digest(&self.task.text),
                branch: recorded(&self.task.branch)?,
                base: recorded(&self.task.base)?,
                rules_commit: footing.commit.clone(),
            });
        }
        self.prove_criteria().await?;
        if self.task.stage == Stage::Prepare {
            self.worktree().await?;
            self.task.stage = Stage::Build;
        }
        Ok(())
    }

    /// The base's tip or, while any prerequisite has yet to land, a commit that has all of them.
    pub(super) async fn fork_point(
        &self,
        Footing { commit: tip, mask, .. }: &Footing,
    ) -> Result<String, Error> {
        let (owner, repo) = (self.owner, &self.owner.shop.repo);
        let needs_tip = self.task.promotion.as_ref().is_some_and(|promotion| promotion.needs_tip);
        let (mut stack, mut all_landed) = (needs_tip.then(|| tip.clone()), true);
        for index in worklist::prerequisites_of(&self.task) {
            let task = owner.line.task(&owner.run, index).await?;
            let Some(commit) = task.commit.as_ref().filter(|_| task.status == TaskStatus::Done) else {
                return Err(Error::obstacle(format!("it comes after task {index}, which is not done")));
            };
            all_landed &= task.has_landed();
            let commit = if task.has_landed() { tip } else { commit };
            let merged = repo
                .merge(
                    stack.as_deref().unwrap_or(commit),
                    commit,
                    &naming::merge_message(&owner.run, &task, mask),
                )
                .await?;
            stack = Some(merged.map_err(|paths| {
                Error::obstacle(format!("its prerequisites conflict in {}", text::some_of(&paths, 10)))
            })?);
        }
        Ok(stack.filter(|_| !all_landed).unwrap_or_else(|| tip.to_owned()))
    }

    /// The task's worktree, made afresh from its branch if it has gone.
    pub(super) async fn worktree(&mut self) -> Result<Worktree<'a>, Error> {
        let (repo, branch) = (&self.owner.shop.repo, recorded(&self.task.branch)?);
        if let Some(tree) = self.existing_worktree().await? {
            return Ok(tree);
        }
        let path = self.owner.shop.yard.free_path(&branch);
        self.task.worktree = Some(path.clone());
        let start = short(self.task.commit.as_ref().or(self.task.base.as_ref()).map_or("", |id| id));
        self.save(Some(format!("making a worktree at {start}"))).await?;

        let snapshot = self.task.commit.as_ref().filter(|_| self.owner.run.spec.no_commit);
        if repo.branch_tip(&branch).await?.is_none() {
            let tip = self.task.commit.as_ref().filter(|_| snapshot.is_none()).or(self.task.base.as_ref());
            repo.move_branch(&branch, None, tip.map(String::as_str)).await?;
        }
        let (label, footing) = (self.label(), self.footing().await?);
        let tree = self
            .owner
            .shop
            .pool
            .take_for_builder(repo, path, (&label, Head::Branch(&branch)), &footing)
            .await?;
        if let Some(snapshot) = snapshot {
            tree.restore(snapshot).await?;
        }
        Ok(tree)
    }

    pub(super) async fn existing_worktree(&mut self) -> Result<Option<Worktree<'a>>, Error> {
        let (repo, label) = (&self.owner.shop.repo, self.label());
        let Some(path) = &self.task.worktree else { return Ok(None) };
        let Some(tree) = repo.find_worktree(path, &label).await? else { return Ok(None) };
        if tree.is_present() {
            ptln_engines::recover(path, &self.station().engine_scratch(Role::Builder))?;
            return Ok(Some(tree));
        }
        let (base, tip) = (recorded(&self.task.base)?, repo.branch_tip(&recorded(&self.task.branch)?).await?);
        let refs = tree.rescue_commits(Vec::new(), &base, tip.as_ref().unwrap_or(&base), &label).await?;
        self.note_rescued(refs).await?;
        tree.delete().await?;
        Ok(None)
    }

    pub(super) async fn remove_gate_checkout(&self) -> Result<(), Error> {
        if self.task.rules_commit.is_none() {
            return Ok(());
        }
        GateRig::clear_away(&self.owner.shop, &*self.footing().await?, &self.station()).await
    }

    pub(super) async fn footing(&self) -> Result<Rc<Footing>, Error> {
        let commit = recorded(&self.task.rules_commit)?;
        let known = self.footing.borrow().clone().filter(|footing| footing.commit == commit);
        let footing = match known {
            Some(footing) => footing,
            None => self.owner.footing_at(&commit).await?,
        };
        self.footing.replace(Some(footing.clone()));
        Ok(footing)
    }

    pub(super) fn workspace<'w>(&self, tree: &'w Worktree<'w>, footing: &'w Footing) -> Workspace<'w>
    where
        'a: 'w,
    {
        Workspace { tree, footing, shop: &self.owner.shop, station: self.station(), role: Role::Builder }
    }
}
