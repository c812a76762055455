//! Ignored files that the user wants in every worktree, such as `.env`.

use std::io;
use std::path::{Path, PathBuf};

use crate::runner::{path_from, records};
use crate::{Error, Repo};

impl Repo {
    /// The files of the user's checkout that match one of `patterns` and that git ignores.
    pub async fn ignored_files(&self, patterns: &[&str]) -> Result<Vec<PathBuf>, Error> {
        if patterns.is_empty() {
            return Ok(Vec::new());
        }
        let list = self.git.quick("ls-files -z --others --ignored");
        let matching =
            list.args(patterns.iter().map(|pattern| format!("--exclude={pattern}"))).bytes().await?;
        let ignored = self.git.quick("check-ignore -z --stdin").input(matching).accepting(&[0, 1]).await?;
        Ok(records(&ignored.stdout).map(path_from).collect())
    }
}

/// Copies `files` from one checkout to another. Nothing is overwritten, or written through a link.
pub fn copy_into(from: &Path, to: &Path, files: &[PathBuf]) -> io::Result<()> {
    for file in files {
        let (source, target) = (from.join(file), to.join(file));
        let through_link = target.ancestors().take_while(|&path| path != to).any(Path::is_symlink);
        if through_link || target.exists() || !(source.is_file() || source.is_symlink()) {
            continue;
        }
        fs_err::create_dir_all(target.parent().unwrap_or(to))?;
        if source.is_file() && !source.is_symlink() {
            reflink_copy::reflink_or_copy(&source, &target)
                .map_err(|error| io::Error::other(format!("Cannot copy {}: {error}", source.display())))?;
            continue;
        }
        // A relative link that leaves the checkout would point elsewhere from the copy.
        let outside = fs_err::canonicalize(&source).ok().filter(|real| !real.starts_with(from));
        fs_err::os::unix::fs::symlink(outside.map_or_else(|| fs_err::read_link(&source), Ok)?, &target)?;
    }
    Ok(())
}
