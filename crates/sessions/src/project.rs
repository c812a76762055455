//! Which project a directory belongs to, from git's files alone.

use std::path::{Path, PathBuf};

/// The main checkout of the repository or linked worktree that `dir` is or was in, or else `dir`.
pub fn project_of(dir: &Path) -> PathBuf {
    let checkout = dir.ancestors().filter(|_| dir.is_absolute()).find_map(|folder| {
        if let Some(repository) = removed_worktree(folder) {
            return Some(repository);
        }
        let git = folder.join(".git").metadata().ok()?;
        Some(git.is_file().then(|| main_checkout(folder)).flatten().unwrap_or_else(|| folder.to_owned()))
    });
    let project = checkout.unwrap_or_else(|| dir.to_owned());
    project.canonicalize().unwrap_or(project)
}

/// `ptln` makes its worktrees beside their repository, as `<repository>--<name>`, and removes them when done.
fn removed_worktree(folder: &Path) -> Option<PathBuf> {
    let repository = folder.with_file_name(folder.file_name()?.to_str()?.split_once("--")?.0);
    (!folder.exists() && repository.join(".git").exists()).then_some(repository)
}

/// A submodule has no `commondir`, and is a project of its own.
fn main_checkout(worktree: &Path) -> Option<PathBuf> {
    let read = |path: PathBuf| path.is_file().then(|| std::fs::read_to_string(path).ok()).flatten();
    let own = worktree.join(read(worktree.join(".git"))?.strip_prefix("gitdir:")?.trim());
    let common = own.join(read(own.join("commondir"))?.trim()).canonicalize().ok()?;
    Some(common.parent().filter(|_| common.ends_with(".git")).unwrap_or(&common).to_owned())
}
