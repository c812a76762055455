//! Reading a run's receipts, and tracing a commit back to them.

use std::path::Path;

use ptln_git::Repo;
use ptln_hub::{ExportReceipts, SearchReceipts};
use ptln_process::Launcher;
use ptln_receipts::{Fact, Flaw, Log, PublicKey};
use ptln_vocabulary::{Run, Task};

use crate::{Error, Line, machine_key, naming};

/// The task behind a commit.
pub struct Origin {
    pub commit: String,
    pub run: Run,
    pub task: Task,
    /// The task's commit that has this one in it. `None` if only a trailer says so, as after a rebase.
    pub within: Option<String>,
    pub receipts: Result<Log, Flaw>,
}

impl Line {
    /// The run's log as JSON Lines, exactly as it is stored.
    pub async fn export(&self, run: &Run) -> Result<String, Error> {
        let lines = self.hub.call(ExportReceipts { run: run.id.clone() }).await?;
        if lines.is_empty() {
            return Err(Error::refused(
                format!("Run {} has no receipts", run.short_id()),
                "See `ptln runs show`",
            ));
        }
        Ok(lines.join("\n") + "\n")
    }

    pub fn public_key(&self) -> Result<PublicKey, Error> {
        Ok(machine_key(&self.home)?.public())
    }

    /// Checks a log against this machine's key, the pinned ones and `also_trusted`.
    pub fn verify(&self, log: &str, also_trusted: &[PublicKey]) -> Result<Result<Log, Flaw>, Error> {
        let pinned = self.settings()?.trusted_keys.into_values();
        let trusted: Vec<_> = pinned.chain([self.public_key()?]).chain(also_trusted.to_vec()).collect();
        Ok(ptln_receipts::verify(log, &trusted))
    }

    /// As [`Line::verify`] for a stored run, whose log must also be its own.
    pub async fn verify_run(
        &self,
        run: &Run,
        also_trusted: &[PublicKey],
    ) -> Result<Result<Log, Flaw>, Error> {
        let lines = self.hub.call(ExportReceipts { run: run.id.clone() }).await?;
        Ok(self.verify(&lines.join("\n"), also_trusted)?.and_then(|log| match log.seal.run == run.id {
            true => Ok(log),
            false => Err(Flaw::WrongSeal(log.seal.entries)),
        }))
    }

    /// The task that made `subject`, which is a commit or `file:line`, in the repository at `dir`.
    pub async fn why(&self, dir: &Path, subject: &str) -> Result<Origin, Error> {
        let repo = Repo::discover(Launcher::direct(), dir).await?.for_looking();
        let commit = match subject.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)))
        {
            Some((file, line)) => repo.blame(&dir.join(file), line).await?,
            None => repo.resolve_commit(subject).await?,
        };
        let Some(commit) = commit else {
            return Err(Error::refused(
                format!("`{subject}` is not a commit or a committed line"),
                "Give a commit, or file:line",
            ));
        };

        let mentions = self.hub.call(SearchReceipts { text: commit.clone() }).await?;
        let made = mentions.into_iter().rev().find_map(|entry| match entry.fact()? {
            Fact::Committed { commit: tip, commits, .. } if commits.contains(&commit) => {
                Some((entry.run, entry.task?, Some(tip)))
            }
            _ => None,
        });
        let (run, index, within) = match made {
            Some(found) => found,
            None => {
                let trailer = repo.trailer(&commit, naming::TRAILER).await?;
                let claim = trailer
                    .split_once('/')
                    .and_then(|(run, index)| Some((run.to_owned(), index.parse().ok()?, None)));
                let message = format!("No task on this machine made commit {}", ptln_git::short(&commit));
                claim.ok_or_else(|| Error::refused(message, "`git show` has what else is known of it"))?
            }
        };
        let run = self.find_run(Some(&run), dir).await?;
        Ok(Origin {
            commit,
            task: self.task(&run, index).await?,
            within,
            receipts: self.verify_run(&run, &[]).await?,
            run,
        })
    }
}
