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
            let made_here =
                inner.quick("rev-list --topo-order --max-count=1000 --ignore-missing --all --reflog");
            let made_here = made_here.args(uncommitted(&inner, &status).await?).args(["--not", "--remotes"]);
            // A submodule's tags are its remote's.
            let made_here =
                made_here.args(pinned.iter().flat_map(|pinned| ["--tags", pinned])).arg("--").text().await?;
            for tip in tips(&inner, made_here.lines().collect()).await? {
                let git = self.git.clone().with_setting("protocol.file.allow=always".into());
                git.fetch().arg(&inner.dir).arg(&tip).run().await?;
                refs.push(self.rescue_commit(label, &tip).await?);
            }
            let pinned = pinned.unwrap_or_else(|| "HEAD".to_owned());
            refs.extend(Box::pin(self.rescue_nested(&inner, &status, &pinned, label)).await?);
        }
        Ok(refs)
    }
}

impl Worktree<'_> {
    /// Gives a ref to the edits in `status` and to every commit made here that its branch does not reach.
    ///
    /// `base` is where the worktree started. Ignored files are not saved.
    pub async fn rescue(&self, status: &Status, base: &str, label: &str) -> Result<Vec<String>, Error> {
        let git = self.git()?;
        let kept = if status.branch.is_some() && !status.head.is_empty() { &status.head } else { base };
        let mut edits = uncommitted(&git, status).await?;
        edits.extend(Some(status.head.clone()).filter(|head| !head.is_empty()));
        let (nested, own) = tokio::join!(
            self.repo.rescue_nested(&git, status, base, label),
            self.rescue_commits(edits, base, kept, label),
        );
        Ok([nested?, own?].concat())
    }

    /// Gives a ref to those of `commits`, and of all that HEAD has been at, that `kept` does not reach.
    /// It needs only git's records, not the worktree's folder.
    pub async fn rescue_commits(
        &self,
        commits: Vec<String>,
        base: &str,
        kept: &str,
        label: &str,
    ) -> Result<Vec<String>, Error> {
        let git = &self.repo.git;
        let visited = git
            .quick("rev-list --walk-reflogs --ignore-missing HEAD --")
            .env("GIT_DIR", &self.git_dir)
            .text()
            .await?;
        let commits = visited.lines().chain(commits.iter().map(String::as_str)).filter(|&id| id != base);
        let mut refs = Vec::new();
        for tip in tips(git, commits.chain([kept]).collect()).await?.iter().filter(|&tip| tip != kept) {
            refs.push(self.repo.rescue_commit(label, tip).await?);
        }
        Ok(refs)
    }
}

/// Commits of the files as they stand and, if it differs from both them and HEAD, of the index.
async fn uncommitted(git: &Git, status: &Status) -> Result<Vec<String>, Error> {
    let mut commits = Vec::new();
    if !status.is_clean() {
        commits.push(status.snapshot(git, MESSAGE).await?);
    }
    if status.partly_staged && !status.conflicted {
        commits.push(status.commit_tree(git, &git.quick("write-tree").text().await?, MESSAGE).await?);
    }
    Ok(commits)
}

/// Those of `commits` that no other of them reaches.
async fn tips(git: &Git, commits: BTreeSet<&str>) -> Result<Vec<String>, Error> {
    if commits.len() < 2 {
        return Ok(commits.into_iter().map(str::to_owned).collect());
    }
    Ok(git.quick("merge-base --independent").args(commits).text().await?.lines().map(str::to_owned).collect())
}
