//! Making a worktree's contents reachable from refs before it goes.

use std::collections::BTreeSet;

use crate::runner::Git;
use crate::submodules::gitlinks;
use crate::{Error, Repo, Status, Worktree, short};

const MESSAGE: &str = "Work rescued from a removed worktree";

impl Repo {
    /// Keeps `commit` under `refs/partyline/rescue/<label>/`, and gives the ref.
    pub async fn rescue_commit(&self, label: &str, commit: &str) -> Result<String, Error> {
        self.keep(&format!("rescue/{label}/{}", short(commit)), commit).await
    }

    /// Saves edits and commits made inside submodules, whose objects are deleted with the worktree.
    async fn rescue_nested(
        &self,
        git: &Git,
        status: &Status,
        base: &str,
        label: &str,
    ) -> Result<Vec<String>, Error> {
        let paths: BTreeSet<_> = gitlinks(git).await?.into_iter().chain(status.nested.clone()).collect();
        let mut refs = Vec::new();
        for path in paths.iter().filter(|path| git.dir.join(path).join(".git").exists()) {
            let inner = git.within(&git.dir.join(path));
            let status = Status::read(&inner).await?;
            let pinned = git.resolve(&format!("{base}:{}", path.display())).await?;
            let tip = status.snapshot(&inner, MESSAGE).await?;
            if pinned.as_ref() != Some(&tip) {
                let git = self.git.clone().with_setting("protocol.file.allow=always".into());
                let fetch =
                    git.guarded("fetch --quiet --no-tags --no-recurse-submodules --no-write-fetch-head --");
                fetch.arg(&inner.dir).arg(&tip).run().await?;
                refs.push(self.rescue_commit(label, &tip).await?);
            }
            refs.extend(Box::pin(self.rescue_nested(&inner, &status, &pinned.unwrap_or(tip), label)).await?);
        }
        Ok(refs)
    }
}

impl Worktree<'_> {
    /// Gives a ref to the edits in `status` and to every commit made here that `kept` does not reach.
    ///
    /// `base` is where the worktree started. Ignored files are not saved.
    pub async fn rescue(
        &self,
        status: &Status,
        base: &str,
        kept: &str,
        label: &str,
    ) -> Result<Vec<String>, Error> {
        let git = self.git()?;
        let (nested, visited) = tokio::join!(
            self.repo.rescue_nested(&git, status, base, label),
            git.quick("rev-list --walk-reflogs HEAD --").text(),
        );
        let (mut refs, visited) = (nested?, visited?);
        let snapshot = status.snapshot(&git, MESSAGE).await?;
        let commits: BTreeSet<_> =
            visited.lines().chain([&*snapshot]).filter(|&id| id != base && id != kept).collect();
        if !commits.is_empty() {
            let tips = git.quick("merge-base --independent").arg(kept).args(commits).text().await?;
            for tip in tips.lines().filter(|&tip| tip != kept) {
                refs.push(self.repo.rescue_commit(label, tip).await?);
            }
        }
        Ok(refs)
    }
}
