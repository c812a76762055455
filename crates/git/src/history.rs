//! Where a line or a commit came from.

use std::path::Path;

use crate::{Error, Repo};

impl Repo {
    /// The newest thousand commits that `commit` has and `base` does not.
    pub async fn commits_since(&self, base: &str, commit: &str) -> Result<Vec<String>, Error> {
        let list = self.git.quick("rev-list --max-count=1000").args([commit, "--not", base, "--"]);
        Ok(list.text().await?.lines().map(str::to_owned).collect())
    }

    /// The commit that last changed a line of the checkout, unless that is an uncommitted edit.
    pub async fn blame(&self, file: &Path, line: u64) -> Result<Option<String>, Error> {
        let blame = self
            .git
            .quick("blame --porcelain -L")
            .args([&format!("{line},{line}"), "--"])
            .arg(file)
            .text()
            .await?;
        Ok(blame.split(' ').next().filter(|id| id.bytes().any(|digit| digit != b'0')).map(str::to_owned))
    }

    /// The first value of a trailer in the commit's message, or nothing. A squash merge quotes it, indented.
    pub async fn trailer(&self, commit: &str, key: &str) -> Result<String, Error> {
        let message = self.git.quick("cat-file commit").arg(commit).text().await?;
        let value = message.lines().find_map(|line| line.trim_start().strip_prefix(key)?.strip_prefix(':'));
        Ok(value.unwrap_or_default().trim().to_owned())
    }
}
