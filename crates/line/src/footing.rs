use std::path::PathBuf;

use ptln_gate::Rules;
use ptln_git::Repo;
use ptln_vocabulary::RepoFiles;

use crate::Error;

/// A commit of the base branch, and what it asks of the tasks that fork from it.
#[derive(Debug)]
pub(crate) struct Footing {
    pub(crate) commit: String,
    pub(crate) rules: Rules,
    /// The ignored files of the user's checkout that each worktree gets.
    pub(crate) included: Vec<PathBuf>,
}

impl Footing {
    pub(crate) async fn load(repo: &Repo, commit: &str, checkout_files: &RepoFiles) -> Result<Self, Error> {
        let rules = Rules::load(repo, commit, checkout_files).await?;
        let patterns: Vec<_> = rules.include.iter().map(String::as_str).collect();
        Ok(Self { commit: commit.to_owned(), included: repo.ignored_files(&patterns).await?, rules })
    }
}
