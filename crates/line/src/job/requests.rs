//! Carrying out what a person has asked for a task.

use ptln_vocabulary::{Stage, Task, TaskRequest, TaskStatus};

use super::Job;
use crate::{Error, prompt};

impl Job<'_> {
    /// A request that cannot be met leaves a refusal, and changes nothing else.
    pub(super) async fn serve_request(&mut self) -> Result<(), Error> {
        self.task.refusal = None;
        let Some(request) = self.task.request.take() else { return Ok(()) };
        match self.serve(request).await {
            Ok(()) => self.record(None, true).await,
            Err(error @ Error::Hub(_)) => Err(error),
            Err(_) if self.owner.is_stopping() => self.save(None).await,
            Err(error) => {
                self.task.refusal = Some(error.to_string());
                self.record(None, true).await
            }
        }
    }

    async fn serve(&mut self, request: TaskRequest) -> Result<(), Error> {
        match request {
            TaskRequest::Tidy => self.task.stage = Stage::Tidy,
            TaskRequest::RemoveWorktree => {
                self.remove_gate_checkout().await?;
                self.remove_worktree().await?;
            }
            TaskRequest::Discard => {
                self.remove_gate_checkout().await?;
                self.unfork().await?;
                let task = std::mem::take(&mut self.task);
                self.task = Task {
                    status: TaskStatus::Failed,
                    stage: Stage::Ended,
                    discarded: true,
                    gate: None,
                    code: None,
                    detail: None,
                    ..task
                };
            }
            _ if self.is_on_chain() => {
                return Err(Error::obstacle(
                    "The task is already part of its chain's branch; add a new task",
                ));
            }
            TaskRequest::RestoreWorktree => self.reopen_worktree().await?,
            TaskRequest::Regate => {
                self.reopen_worktree().await?;
                self.task = Task { by_hand: true, ..std::mem::take(&mut self.task).reopened(Stage::Commit) };
            }
            TaskRequest::Retry { note } => {
                if self.task.branch.is_some() {
                    self.reopen_worktree().await?;
                }
                let cause = self.task.judgment().and_then(prompt::feedback);
                self.task = std::mem::take(&mut self.task).retried(cause, note);
            }
        }
        Ok(())
    }

    async fn reopen_worktree(&mut self) -> Result<(), Error> {
        let had = self.task.worktree.clone();
        let tree = self.worktree().await.inspect_err(|_| self.task.worktree = had)?;
        Ok(ptln_git::copy_into(self.owner.repo.checkout(), tree.path(), &self.footing().await?.included)?)
    }
}
