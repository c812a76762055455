//! What `ptln` asks of the `git` executable, which brings the user's hooks, credentials, signing and LFS.
//!
//! Nothing here writes to the user's checkout or git config, and refs move only by compare-and-swap.

mod base;
mod diff;
mod history;
mod include;
mod repo;
mod rescue;
mod runner;
mod status;
mod submodules;
mod worktree;

pub use base::Base;
pub use include::copy_into;
pub use repo::Repo;
pub use runner::{Error, version};
pub use status::{Fingerprint, Status};
pub use worktree::{Head, Worktree};

/// The start of a commit id, for people.
pub fn short(commit: &str) -> &str {
    commit.get(..8).unwrap_or(commit)
}
