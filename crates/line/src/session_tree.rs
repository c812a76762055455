//! Worktrees for people's own sessions. No run owns them, so they stay until a person removes them.

use std::path::{Path, PathBuf};

use ptln_config::Home;
use ptln_git::{Head, Repo, Reuse, Worktree};
use ptln_process::Launcher;

use crate::Error;
use crate::footing::Footing;
use crate::naming::Yard;
use crate::worktrees::bytes_in;

const CLAIM: &str = "session ";

#[derive(Clone, Debug)]
pub struct SessionTree {
    pub path: PathBuf,
    pub branch: String,
    /// Whether it has edits that no commit has.
    pub dirty: bool,
    repo: Repo,
}

pub(crate) fn is_session_claim(claim: &str) -> bool {
    claim.starts_with(CLAIM)
}

impl SessionTree {
    /// The worktree for `branch`, made if need be. A new branch starts at the commit that `dir` has checked
    /// out and, `with_state`, with a copy of its uncommitted work.
    pub async fn open(home: &Home, dir: &Path, branch: &str, with_state: bool) -> Result<Self, Error> {
        let repo = Repo::discover(Launcher::direct(), dir).await?;
        if !repo.is_valid_branch_name(branch).await? {
            return Err(Error::refused(
                format!("`{branch}` cannot be a branch's name"),
                "Try one such as `fix-login`",
            ));
        }
        let (claim, tip) = (format!("{CLAIM}{branch}"), repo.branch_tip(branch).await?);
        let head = repo.resolve_commit("HEAD").await?.ok_or(ptln_git::Error::NoCommits)?;
        let opened = |path: &Path| Self {
            path: path.to_owned(),
            branch: branch.to_owned(),
            dirty: with_state,
            repo: repo.clone(),
        };
        if with_state && tip.is_some() {
            let message =
                format!("The branch `{branch}` exists, and uncommitted work is copied only to a new one");
            return Err(Error::refused(message, "Choose another name, or leave out --with-state"));
        } else if let Some(tree) = repo.find_claimed(&claim).await?.filter(Worktree::is_present) {
            return Ok(opened(tree.path()));
        } else if let Some(path) = repo.checkout_of(branch).await? {
            let hint = "Start the session there or choose another name; `ptln wt rm` forgets a worktree that was deleted";
            return Err(Error::refused(format!("`{branch}` is checked out in {}", path.display()), hint));
        }

        let options = home.settings().load()?.run_options(repo.identity());
        let path = Yard::new(home, repo.identity(), &options)?.free_path(branch);
        let footing = Footing::load(&repo, &head, &ptln_gate::read_checkout(repo.checkout())?, &[]).await?;
        if tip.is_none() {
            repo.move_branch(branch, None, Some(&head)).await?;
        }
        let (tree, _) = repo.add_worktree([path], &claim, Head::Branch(branch), Reuse::default()).await?;
        if with_state {
            tree.restore(&repo.snapshot().await?).await?;
        }
        ptln_git::copy_into(repo.checkout(), tree.path(), &footing.included)?;
        Ok(opened(tree.path()))
    }

    /// Those of the repository that `dir` is in, if it is in one.
    pub async fn all_at(dir: &Path) -> Vec<Self> {
        let Ok(repo) = Repo::discover(Launcher::direct(), dir).await.map(Repo::for_looking) else {
            return Vec::new();
        };
        let mut all = Vec::new();
        for tree in repo.worktrees() {
            if let Some(branch) =
                tree.claimant().and_then(|claim| claim.strip_prefix(CLAIM).map(str::to_owned))
            {
                let dirty = tree.is_present() && !tree.status().await.is_ok_and(|status| status.is_clean());
                all.push(Self { path: tree.path().to_owned(), branch, dirty, repo: repo.clone() });
            }
        }
        all.sort_by(|a, b| a.branch.cmp(&b.branch));
        all
    }

    pub fn bytes(&self) -> u64 {
        bytes_in(&self.path)
    }

    /// Its branch stays. It gives the refs under which anything else in it was kept.
    pub async fn remove(&self, home: &Home) -> Result<Vec<String>, Error> {
        crate::require_person(home)?;
        let Some(tree) = self.repo.claimed_worktree(&self.path, &format!("{CLAIM}{}", self.branch)) else {
            return Ok(Vec::new());
        };
        let base = self
            .repo
            .branch_tip(&self.branch)
            .await?
            .or(self.repo.resolve_commit("HEAD").await?)
            .unwrap_or_default();
        let label = format!("session/{}", self.branch);
        let rescued = match tree.is_present() {
            true => tree.rescue(&tree.unmasked_status().await?, &base, &label).await?,
            false => tree.rescue_commits(Vec::new(), &base, &base, &label).await?,
        };
        tree.delete().await?;
        Ok(rescued)
    }
}
