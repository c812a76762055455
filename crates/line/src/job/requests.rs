//! Carrying out what a person has asked for a task.

use ptln_vocabulary::{LandingState, Sequel, Stage, Task, TaskRequest, TaskStatus};

use super::{Job, recorded};
use crate::{Error, prompt, worklist};

impl Job<'_> {
    /// A request that cannot be met leaves a refusal, and changes nothing else.
    pub(super) async fn serve_request(&mut self) -> Result<(), Error> {
        self.task.refusal = None;
        let Some(request) = self.task.request.take() else { return Ok(()) };
        let heard = self.task.heard;
        // Taken first, or a retry that is refused would be asked for again without end.
        let request = match request {
            TaskRequest::Retry { note } => {
                let said: Vec<_> = note.into_iter().chain(self.take_comments()).collect();
                TaskRequest::Retry { note: (!said.is_empty()).then(|| said.join("\n\n")) }
            }
            other => other,
        };
        match self.serve(request).await {
            Ok(()) => self.record(None, true).await,
            Err(error @ Error::Hub(_)) => Err(error),
            Err(_) if self.owner.is_stopping() => {
                self.task.heard = heard;
                self.save(None).await
            }
            Err(error) => {
                self.task.refusal = Some(error.to_string());
                self.task.notes.extend_from_slice(&self.task.comments[heard..self.task.heard]);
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
            TaskRequest::Restart => {
                self.remove_gate_checkout().await?;
                self.withdraw().await?;
                self.unfork().await?;
                let task = std::mem::take(&mut self.task).retried(None, None);
                self.task = Task { restarts: task.restarts + 1, summary: None, by_hand: false, ..task };
            }
            TaskRequest::Discard | TaskRequest::Delete => {
                self.remove_gate_checkout().await?;
                self.withdraw().await?;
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
            TaskRequest::CatchUp => {
                self.catch_up().await?;
                self.task.needs_acceptance |= self.task.sequel() == Some(Sequel::Land);
                self.task = Task { sent_back: true, builder_millis: 0, ..std::mem::take(&mut self.task) };
                // If the conflict has gone, only the new verdict is wanted.
                let stage = if self.task.conflicts.is_empty() { Stage::Commit } else { Stage::Build };
                self.task = std::mem::take(&mut self.task).reopened(stage);
            }
            TaskRequest::Revise { feedback, answers } => {
                self.reopen_worktree().await?;
                self.task = std::mem::take(&mut self.task).reopened(Stage::Build);
                self.task.pull_request.get_or_insert_default().answered.extend(answers);
                self.task.notes.push(format!("On the pull request: {}", self.mask().apply(&feedback)));
                self.task.feedback =
                    Some("What was said on the pull request, which is the last of the notes.".to_owned());
                (self.task.repairs, self.task.builder_millis) = (self.task.repairs + 1, 0);
            }
            _ if self.is_on_chain() && self.task.status == TaskStatus::Done => {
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
                // What the train found cannot be seen, or mended, without the base as it is now.
                if matches!(self.task.landing_state(), Some(LandingState::Conflict | LandingState::Rejected))
                {
                    self.catch_up().await?;
                } else {
                    self.follow_prerequisites().await?;
                }
                let cause = self.task.judgment().and_then(prompt::feedback);
                self.task = std::mem::take(&mut self.task).retried(cause, note);
            }
        }
        Ok(())
    }

    /// Whether people have said something, perhaps just now, that the builder has not been given.
    pub(super) async fn has_comments(&mut self) -> Result<bool, Error> {
        self.task.comments = self.owner.line.task(&self.owner.run, self.task.index).await?.comments;
        Ok(!self.task.unheard().is_empty())
    }

    pub(super) fn take_comments(&mut self) -> Vec<String> {
        let unheard = self.task.unheard().to_vec();
        self.task.heard = self.task.comments.len();
        unheard
    }

    /// Starts to merge the base into the task's worktree, and makes it the task's base.
    async fn catch_up(&mut self) -> Result<(), Error> {
        self.reopen_worktree().await?;
        let (run, repo) = (&self.owner.run, &self.owner.shop.repo);
        let (tree, tip) = (self.worktree().await?, repo.tip(&run.spec.base_branch).await?.commit);
        let (tip, conflicts) = tree.begin_merge(&tip).await?;
        // What it stood on and has not landed now counts as its own change, which a reviewer has to expect.
        if !repo.is_ancestor(&recorded(&self.task.base)?, &tip).await? {
            self.task
                .notes
                .push("The change includes that of the earlier tasks which this one builds on.".to_owned());
        }
        (self.task.base, self.task.rules_commit, self.task.conflicts) =
            (Some(tip.clone()), Some(tip), conflicts);
        Ok(())
    }

    /// Starts to merge what its prerequisites have become into the task's worktree, and makes that its base.
    async fn follow_prerequisites(&mut self) -> Result<(), Error> {
        let (owner, repo) = (self.owner, &self.owner.shop.repo);
        let has_own_base = owner.run.spec.chain.is_none() && !owner.run.spec.no_commit;
        let Some(base) = self.task.base.clone().filter(|_| has_own_base) else { return Ok(()) };
        let mut is_behind = false;
        for index in worklist::prerequisites_of(&self.task) {
            let needed = owner.line.task(&owner.run, index).await?;
            // One that is not done has nothing to follow yet.
            let Some(commit) = needed.commit.filter(|_| needed.status == TaskStatus::Done) else {
                return Ok(());
            };
            is_behind |= !repo.is_ancestor(&commit, &base).await?;
        }
        if !is_behind {
            return Ok(());
        }
        let tree = self.worktree().await?;
        // Git may refuse to merge over edits, so they are committed first, by this round.
        if !self.workspace(&tree, &*self.footing().await?).work().await?.is_clean() {
            return Ok(());
        }
        let footing = owner.fresh_footing().await?;
        let mut fork = self.fork_point(&footing).await?;
        // What it already has of the base branch must not come to count as its own change.
        if let Some(had) = repo.merge_base(&base, &footing.commit).await? {
            let message = format!("Merge {}", owner.run.spec.base_branch);
            fork = repo.merge(&fork, &had, &message).await?.unwrap_or(fork);
        }
        let (fork, conflicts) = tree.begin_merge(&fork).await?;
        (self.task.base, self.task.rules_commit, self.task.conflicts) =
            (Some(fork), Some(footing.commit.clone()), conflicts);
        Ok(())
    }

    async fn reopen_worktree(&mut self) -> Result<(), Error> {
        self.leave_chain().await?;
        let had = self.task.worktree.clone();
        let tree = self.worktree().await.inspect_err(|_| self.task.worktree = had)?;
        Ok(ptln_git::copy_into(
            self.owner.shop.repo.checkout(),
            tree.path(),
            &self.footing().await?.included,
        )?)
    }
}
