use std::collections::HashSet;
use std::path::PathBuf;

use ptln_vocabulary::Change;

use crate::runner::{Call, path_from, records};
use crate::{Error, Repo};

/// A file that git calls binary is looked at again only up to this size.
const DISGUISED_TEXT_BYTES: usize = 1 << 20;
const MAX_READABLE_BYTES: usize = 16 << 20;
/// Each takes a process to show.
const MAX_NEW_FILES: usize = 50;

impl Repo {
    pub async fn change(&self, from: &str, to: &str) -> Result<Change, Error> {
        let mut change = Change::default();
        for line in self.diff("--numstat", from, to).text().await?.lines() {
            let mut counts = line.split('\t').map(|count| count.parse().unwrap_or(0));
            change.files += 1;
            change.added += counts.next().unwrap_or(0);
            change.removed += counts.next().unwrap_or(0);
        }
        Ok(change)
    }

    /// Each changed path with its modes and object ids: the diff, in a form that no setting or version changes.
    pub async fn raw_diff(&self, from: &str, to: &str) -> Result<Vec<u8>, Error> {
        self.diff("--raw -z --no-renames", from, to).bytes().await
    }

    pub async fn added_paths(&self, from: &str, to: &str) -> Result<Vec<PathBuf>, Error> {
        let names = self.diff("--name-only -z --no-renames --diff-filter=A", from, to).bytes().await?;
        Ok(records(&names).map(path_from).collect())
    }

    pub async fn changed_paths(&self, from: &str, to: &str) -> Result<Vec<PathBuf>, Error> {
        Ok(records(&self.diff("--name-only -z --no-renames", from, to).bytes().await?)
            .map(path_from)
            .collect())
    }

    pub async fn diff_stat(&self, from: &str, to: &str) -> Result<String, Error> {
        self.diff("--stat", from, to).text().await
    }

    /// The whole patch, or `None` if it is longer than `limit` bytes.
    ///
    /// An attribute or one NUL byte makes git call a source file binary, which would hide it
    /// from a reviewer, so such files are added as text.
    pub async fn patch(&self, from: &str, to: &str, limit: usize) -> Result<Option<String>, Error> {
        let Some(patch) = within(limit, self.diff("--patch", from, to)).await? else { return Ok(None) };
        let mut patch = String::from_utf8_lossy(&patch).into_owned();
        if patch.contains("\nBinary files ") {
            let counts = self.diff("--numstat -z --no-renames", from, to).bytes().await?;
            for path in records(&counts).filter_map(|record| record.strip_prefix(b"-\t-\t")) {
                let call = self
                    .diff("--patch --text", from, to)
                    .arg(path_from(path))
                    .env("GIT_LITERAL_PATHSPECS", "1");
                let Some(bytes) = within(DISGUISED_TEXT_BYTES, call).await? else { continue };
                let text = String::from_utf8_lossy(&bytes);
                if text.matches('\u{fffd}').count() * 20 < text.len() {
                    let between_nuls: Vec<_> = text.split('\0').filter(|piece| !piece.is_empty()).collect();
                    patch.push_str(&between_nuls.join("\u{2400}"));
                }
            }
        }
        Ok((patch.len() <= limit).then_some(patch))
    }

    /// What is uncommitted in the user's checkout, new files included, for a person to read. Nothing is written.
    pub async fn uncommitted_patch(&self) -> Result<String, Error> {
        let (status, git) =
            (self.status().await?, self.git.looking().with_setting("core.quotePath=false".to_owned()));
        let mut patch = Vec::new();
        if !status.head.is_empty() {
            patch = git
                .quick("diff-index --patch --find-renames HEAD --")
                .output_limit(MAX_READABLE_BYTES)
                .bytes()
                .await?;
        }
        let tracked: HashSet<_> = status.tracked.iter().filter(|_| !status.head.is_empty()).collect();
        for (at, path) in status.paths.iter().filter(|path| !tracked.contains(path)).enumerate() {
            let is_small = self
                .checkout()
                .join(path)
                .symlink_metadata()
                .is_ok_and(|it| it.is_file() && it.len() < 1 << 18);
            if at < MAX_NEW_FILES && is_small {
                let diff = git
                    .quick("diff --no-index --no-color --no-ext-diff --no-textconv -- /dev/null")
                    .arg(path);
                patch.extend(diff.accepting(&[0, 1]).await?.stdout);
            } else {
                patch.extend(format!("diff of new file {} left out\n", path.display()).bytes());
            }
        }
        Ok(String::from_utf8_lossy(&patch).into_owned())
    }

    /// Plumbing, so that the user's diff settings and drivers do not change what is seen.
    fn diff(&self, format: &str, from: &str, to: &str) -> Call {
        let command = format!("diff-tree -r --find-renames --ignore-submodules=none {format}");
        self.git
            .clone()
            .with_setting("core.quotePath=false".to_owned())
            .quick(&command)
            .args([from, to, "--"])
    }
}

async fn within(limit: usize, call: Call) -> Result<Option<Vec<u8>>, Error> {
    match call.output_limit(limit).bytes().await {
        Err(Error::Process(ptln_process::Error::TooMuchOutput { .. })) => Ok(None),
        bytes => bytes.map(Some),
    }
}
