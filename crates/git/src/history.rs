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

    /// The first value of a trailer in the commit's message, or nothing.
    pub async fn trailer(&self, commit: &str, key: &str) -> Result<String, Error> {
        let format = format!("--format=%(trailers:key={key},valueonly)");
        let values = self
            .git
            .quick("rev-list --max-count=1 --no-commit-header")
            .args([&format, commit, "--"])
            .text()
            .await?;
        Ok(values.lines().next().unwrap_or_default().trim().to_owned())
    }
}
