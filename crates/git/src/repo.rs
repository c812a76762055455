use std::fs::TryLockError;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ptln_process::Launcher;

use crate::runner::{Git, config_entries, path_from, records};
use crate::{Error, Status};

/// A repository, as seen from one of the user's checkouts.
#[derive(Clone, Debug)]
pub struct Repo {
    pub(crate) git: Git,
    pub(crate) git_dir: PathBuf,
    pub(crate) common_dir: PathBuf,
    config: Vec<(String, String)>,
}

impl Repo {
    /// The repository that `dir` is in, at any depth.
    pub async fn discover(launcher: Launcher, dir: &Path) -> Result<Self, Error> {
        let git = Git::new(launcher, dir);
        let (paths, config) = tokio::join!(
            git.quick("rev-parse --path-format=absolute --show-toplevel --git-dir --git-common-dir").bytes(),
            git.quick("config -z --list").bytes(),
        );
        let not_a_repository = |reason| Error::NotARepository { dir: dir.to_owned(), reason };
        let paths = paths.map_err(|error| match error {
            Error::Failed { output, .. } => not_a_repository(output),
            other => other,
        })?;
        let paths: Vec<_> = paths.trim_ascii_end().split(|&byte| byte == b'\n').map(path_from).collect();
        let [checkout, git_dir, common_dir] =
            paths.try_into().map_err(|_| not_a_repository("its path has a line break in it".to_owned()))?;

        let mut repo =
            Self { git: git.within(&checkout), git_dir, common_dir, config: config_entries(&config?) };
        if repo.config("core.ignorestat").is_some() {
            repo.git = repo.git.with_setting("core.ignoreStat=false".to_owned());
        }
        // A relative hooks folder would mean the task's copy, which the task can rewrite and which
        // lacks the files that hook managers generate.
        if let Some(hooks) = repo.config("core.hookspath").filter(|path| !path.starts_with(['/', '~'])) {
            let setting = format!("core.hooksPath={}", checkout.join(hooks).display());
            repo.git = repo.git.with_setting(setting);
        }
        Ok(repo)
    }

    /// The same repository, with its commands started by `launcher`.
    pub fn launched_by(mut self, launcher: Launcher) -> Self {
        self.git.launcher = launcher;
        self
    }

    /// The same repository, for looking at worktrees without getting in the way of their owners.
    pub fn for_looking(mut self) -> Self {
        self.git.onlooker = true;
        self
    }

    pub fn checkout(&self) -> &Path {
        &self.git.dir
    }

    /// The path that stands for the repository in every one of its worktrees.
    pub fn identity(&self) -> &Path {
        match self.common_dir.parent() {
            _ if self.git_dir == self.common_dir => self.checkout(),
            Some(main_checkout) if self.common_dir.ends_with(".git") => main_checkout,
            _ => &self.common_dir,
        }
    }

    /// The folder of the objects and refs that all of its worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// What is uncommitted in the user's checkout, read without writing to it.
    pub async fn status(&self) -> Result<Status, Error> {
        Status::read(&self.git.looking()).await
    }

    /// A commit of the user's checkout as it is, which no branch, index or hook knows of.
    pub async fn snapshot(&self) -> Result<String, Error> {
        self.status().await?.snapshot(&self.git, "Uncommitted work").await
    }

    /// `key` as `git config --list` spells it, in lower case but for its middle part.
    pub(crate) fn config(&self, key: &str) -> Option<&str> {
        self.config.iter().rfind(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// `origin`, or else the first remote.
    pub(crate) fn remote(&self) -> Option<&str> {
        let remotes =
            self.config.iter().filter_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".url"));
        remotes.min_by_key(|&name| name != "origin")
    }

    /// The remote's URL as it is written and, if `url.*.insteadOf` rewrites it, as git uses it.
    pub fn remote_spellings(&self) -> Vec<String> {
        let Ok(url) = self.remote_url() else { return Vec::new() };
        let rewritten = self.config.iter().filter_map(|(key, start)| {
            let base = key.strip_prefix("url.")?.strip_suffix(".insteadof")?;
            Some((start.len(), format!("{base}{}", url.strip_prefix(start)?)))
        });
        [url.to_owned()].into_iter().chain(rewritten.max().map(|(_, url)| url)).collect()
    }

    pub fn user_name(&self) -> Option<&str> {
        self.config("user.name")
    }

    pub async fn resolve_commit(&self, revision: &str) -> Result<Option<String>, Error> {
        self.git.resolve(&format!("{revision}^{{commit}}")).await
    }

    /// The object at `path` in `commit`.
    pub async fn object_at(&self, commit: &str, path: &str) -> Result<Option<String>, Error> {
        self.git.resolve(&format!("{commit}:{path}")).await
    }

    pub async fn branch_tip(&self, branch: &str) -> Result<Option<String>, Error> {
        self.git.resolve(&format!("refs/heads/{branch}")).await
    }

    pub async fn branches(&self) -> Result<std::collections::HashSet<String>, Error> {
        let names = self.git.quick("for-each-ref --format=%(refname:lstrip=2) refs/heads").text().await?;
        Ok(names.lines().map(str::to_owned).collect())
    }

    pub async fn is_valid_branch_name(&self, name: &str) -> Result<bool, Error> {
        let plausible = !name.starts_with('-') && !matches!(name, "HEAD" | "@");
        let check = self.git.quick("check-ref-format").arg(format!("refs/heads/{name}"));
        Ok(plausible && check.answer().await?.is_some())
    }

    /// The worktree that has `branch` checked out.
    pub async fn checkout_of(&self, branch: &str) -> Result<Option<PathBuf>, Error> {
        let list =
            self.git.quick("for-each-ref --format=%(worktreepath)").arg(format!("refs/heads/{branch}"));
        Ok(list.text().await?.lines().find(|path| !path.is_empty()).map(PathBuf::from))
    }

    pub async fn is_ancestor(&self, ancestor: &str, commit: &str) -> Result<bool, Error> {
        Ok(self.git.quick("merge-base --is-ancestor").args([ancestor, commit]).answer().await?.is_some())
    }

    /// A commit, other than a merge, that `commit` has and `base` lacks.
    pub async fn change_beyond(&self, base: &str, commit: &str) -> Result<Option<String>, Error> {
        let list = self.git.quick("rev-list --no-merges --max-count=1").args([commit, "--not", base, "--"]);
        Ok(Some(list.text().await?).filter(|id| !id.is_empty()))
    }

    pub async fn merge_base(&self, a: &str, b: &str) -> Result<Option<String>, Error> {
        self.git.quick("merge-base").args([a, b]).answer().await
    }

    /// Moves `branch` if it is still at `from`. `None` on either side means that it does not exist.
    pub async fn move_branch(&self, branch: &str, from: Option<&str>, to: Option<&str>) -> Result<(), Error> {
        let name = format!("refs/heads/{branch}");
        let call = match to {
            Some(to) => self.git.guarded("update-ref").args([&name, to]),
            None => self.git.guarded("update-ref -d").arg(&name),
        };
        call.arg(from.unwrap_or_default()).run().await
    }

    /// Points `refs/partyline/<name>` at `commit`, and gives the ref's full name.
    pub async fn keep(&self, name: &str, commit: &str) -> Result<String, Error> {
        let name = format!("refs/partyline/{name}");
        self.git.guarded("update-ref").args([&name, commit]).run().await?;
        Ok(name)
    }

    /// The contents of those of `paths` that are files in `commit`. Links within the commit are followed.
    pub async fn read_files(&self, commit: &str, paths: &[&str]) -> Result<Vec<(String, Vec<u8>)>, Error> {
        let requests: String = paths.iter().map(|path| format!("{commit}:{path}\n")).collect();
        let answers = self.git.quick("cat-file --batch --follow-symlinks").input(requests).bytes().await?;
        let (mut rest, mut files) = (answers.as_slice(), Vec::new());
        for path in paths {
            let header = rest.split(|&byte| byte == b'\n').next().unwrap_or_default();
            rest = rest.get(header.len() + 1..).unwrap_or_default();
            let header = String::from_utf8_lossy(header);
            let mut words = header.rsplit(' ');
            let Some(size) = words.next().and_then(|size| size.parse::<usize>().ok()) else { continue };
            match words.next() {
                Some("blob") => {
                    files.push(((*path).to_owned(), rest.get(..size).unwrap_or_default().to_vec()))
                }
                Some("tree" | "notdir") => {}
                _ => {
                    let output = format!("{path} is a link to something outside commit {commit}");
                    return Err(Error::Failed { subcommand: "cat-file".to_owned(), output });
                }
            }
            rest = rest.get(size + 1..).unwrap_or_default();
        }
        Ok(files)
    }

    /// The names at the top of `commit`, and every file under `folders`.
    pub async fn list(&self, commit: &str, folders: &[&str]) -> Result<Vec<String>, Error> {
        let (top, deep) = tokio::try_join!(
            self.git.quick("ls-tree -z --name-only").arg(commit).bytes(),
            self.git.quick("ls-tree -z --name-only -r").arg(commit).args(folders).bytes(),
        )?;
        Ok(records(&top)
            .chain(records(&deep))
            .map(|name| String::from_utf8_lossy(name).into_owned())
            .collect())
    }

    /// Fails, in git's words, if git does not know who commits.
    pub async fn committer(&self) -> Result<String, Error> {
        let identity = self.git.quick("var GIT_COMMITTER_IDENT").text().await?;
        Ok(identity.split_inclusive('>').next().unwrap_or_default().to_owned())
    }

    pub(crate) async fn signs_commits(&self) -> Result<bool, Error> {
        let ask = self.git.quick("config --type=bool commit.gpgSign");
        Ok(self.config("commit.gpgsign").is_some() && ask.answer().await?.as_deref() == Some("true"))
    }

    /// If commits are to be signed, signs one that no ref will name. It tells whether it had to.
    pub async fn try_signing(&self, commit: &str) -> Result<bool, Error> {
        let wanted = self.signs_commits().await?;
        if wanted {
            let sign = self.git.guarded("commit-tree -S -m trial").arg(format!("{commit}^{{tree}}"));
            sign.timeout(Duration::from_secs(60)).run().await?;
        }
        Ok(wanted)
    }

    /// Whether `commit` keeps files in LFS while git here has no LFS filter, and would check out pointers.
    pub async fn lacks_lfs(&self, commit: &str) -> Result<bool, Error> {
        if self.config("filter.lfs.process").or(self.config("filter.lfs.smudge")).is_some() {
            return Ok(false);
        }
        let search =
            self.git.quick("grep -q -e ^[^#]*filter=lfs").args([commit, "--", ":(glob)**/.gitattributes"]);
        Ok(search.answer().await?.is_some())
    }

    /// Keeps other `ptln` tasks out of the list of worktrees, which git changes without a lock and
    /// then trips over. The lock is on the folder itself, so it adds no file to the repository.
    pub(crate) async fn lock_worktree_list(&self) -> Result<std::fs::File, Error> {
        let folder = fs_err::File::open(&self.common_dir)?.into_file();
        while matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) {
            if self.git.launcher.cancellation().is_cancelled() {
                return Err(ptln_process::Error::Cancelled.into());
            }
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        Ok(folder)
    }
}
