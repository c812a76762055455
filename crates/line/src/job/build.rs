//! The builder's turn, and the commit of what it did.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use chrono::Utc;
use ptln_engines::{Agent, Fault};
use ptln_git::{Status, Worktree};
use ptln_receipts::{Fact, digest};
use ptln_vocabulary::{Disposition, GateCode, GateReport, Lane, Stage, TaskStatus, text};

use super::turn::Sitting;
use super::{Job, Step, recorded};
use crate::owner::STALLS_PER_TASK;
use crate::prompt::Brief;
use crate::workspace::{Role, Tenancy};
use crate::{Error, naming};

const SUMMARY_BYTES: usize = 2000;

impl Job<'_> {
    pub(super) async fn build(&mut self) -> Step {
        let (tree, footing) = (self.worktree().await?, self.footing().await?);
        let workspace = self.workspace(&tree, &footing, Role::Builder);
        if footing.rules.setup.is_some() {
            self.save(Some("setting up".to_owned())).await?;
        }
        let turns = async |tenancy: &Tenancy| -> Step {
            match &tenancy.failure {
                Some(failure) if self.task.builder.is_none() && self.task.gate.is_none() => {
                    let detail = format!("the set-up script {failure}");
                    return Ok(self.conclude(TaskStatus::Failed, None, Some(detail)).await?);
                }
                // The builder's own change may be what broke it, and only the builder can mend that.
                Some(_) => {
                    self.save(Some("the set-up script fails now; going on without it".to_owned())).await?
                }
                None => {}
            }
            match self.builder_turn(&tree, &footing.rules, &tenancy.env).await? {
                Ok(reply) => {
                    self.task.summary =
                        Some(text::tail(&reply, SUMMARY_BYTES).to_owned()).filter(|it| !it.is_empty());
                    Ok(self.enter(Stage::Commit, None).await?)
                }
                Err(fault) => Ok(self.give_up(&fault).await?),
            }
        };
        workspace.occupy(turns).await
    }

    /// Tries until the builder has answered, or has failed for a reason that is the task's own.
    async fn builder_turn(
        &mut self,
        tree: &Worktree<'_>,
        rules: &ptln_gate::Rules,
        env: &[(String, String)],
    ) -> Step<Result<String, Fault>> {
        let (owner, crew) = (self.owner, self.owner.crew()?);
        let mut stalls = 0;
        loop {
            let agent = owner.available(&crew.builder).await?;
            let timeout =
                owner.options().timeout().saturating_sub(Duration::from_millis(self.task.builder_millis));
            if timeout.is_zero() {
                return Ok(Err(Fault::TimedOut));
            }
            self.task.session.take_if(|session| Some(session.engine) != crate::crew::engine_of(agent));
            let brief = Brief { task: &self.task, rules, globals: owner.run.spec.globals.as_deref() };
            let prompt = match self.task.session {
                Some(_) => brief.carry_on(),
                None => brief.build(matches!(agent, Agent::Engine { .. }).then_some(crew.posture)),
            };
            let doing = match self.task.repairs {
                0 => "building".to_owned(),
                round => format!("repairing ({round} of {})", owner.options().max_repairs()),
            };
            let sitting = Sitting {
                role: Role::Builder,
                agent,
                prompt: &prompt,
                dir: tree.path(),
                env,
                timeout,
                doing,
            };
            let resuming = self.task.session.is_some();
            let fault = match self.take_turn(sitting).await?.1 {
                Ok(reply) => return Ok(Ok(reply)),
                Err(fault) => fault,
            };
            stalls += u32::from(fault == Fault::Stalled);
            if fault == Fault::SessionLost && resuming {
                self.task.session = None;
            } else if !self.is_retried(agent, &fault) || stalls == STALLS_PER_TASK {
                return Ok(Err(fault));
            }
        }
    }

    /// A failed repair leaves the commit that the gate rejected, which is held like any other.
    async fn give_up(&mut self, fault: &Fault) -> Result<(), Error> {
        let cause = match fault {
            Fault::TimedOut => format!(
                "the builder ran out of time ({})",
                humantime::format_duration(self.owner.options().timeout())
            ),
            fault => format!("the builder failed: {fault}"),
        };
        match self.task.judgment().and_then(GateReport::failure).map(|lane| lane.code) {
            Some(code) => self.conclude(TaskStatus::Blocked, Some(code), Some(cause)).await,
            None if *fault == Fault::Stalled
                && self.task.builder.as_ref().is_some_and(|it| it.engine.is_some()) =>
            {
                self.conclude(TaskStatus::Blocked, Some(GateCode::ProviderTimeout), Some(cause)).await
            }
            None => self.conclude(TaskStatus::Failed, None, Some(cause)).await,
        }
    }

    pub(super) async fn commit(&mut self) -> Step {
        let (tree, footing) = (self.worktree().await?, self.footing().await?);
        let workspace = self.workspace(&tree, &footing, Role::Builder);
        workspace.recover().await?;
        tree.unmask().await?;
        let work = workspace.work().await?;
        if let Some(nested) = work.nested.first() {
            let message = format!(
                "{} is a repository of its own, whose edits no commit here can carry",
                nested.display()
            );
            return Err(Error::obstacle(message).into());
        }
        tree.require_settled(&work)?;
        self.return_to_branch(&tree, &work).await?;

        // Read now, so that a task held for its message can be regated once the setting is put right.
        let prefix = self
            .owner
            .line
            .settings()
            .ok()
            .and_then(|it| it.run_options(&self.owner.run.spec.repo).commit_prefix);
        let (repo, message) = (&self.owner.repo, naming::commit_message(&self.owner.run, &self.task, prefix));
        let commit = match self.owner.run.spec.no_commit {
            true => tree.snapshot(&work, &message).await?,
            false => tree.commit(&work, &message, self.owner.options().timeout()).await?,
        };
        if self.owner.run.spec.no_commit {
            repo.keep(&format!("snapshots/{}/{}", self.label(), ptln_git::short(&commit)), &commit).await?;
        }
        if self.task.by_hand {
            self.follow_rebase(&commit).await?;
        } else if let Some(lane) = self.unchanged_rejection(&commit).await? {
            let detail = format!("the repair changed nothing; {}", super::gate::explain(&lane));
            return Ok(self.conclude(TaskStatus::Blocked, Some(lane.code), Some(detail)).await?);
        }

        let base = recorded(&self.task.base)?;
        if work.head != base && !repo.is_ancestor(&base, &commit).await? {
            let base = ptln_git::short(&base);
            return Err(Error::obstacle(format!(
                "the branch no longer builds on {base}; rebase it, then regate"
            ))
            .into());
        }
        let (change, commits, diff) = tokio::try_join!(
            repo.change(&base, &commit),
            repo.commits_since(&base, &commit),
            repo.raw_diff(&base, &commit)
        )?;
        self.refuse_included_files(&commit, &footing.included).await?;
        let mut report = GateReport::new(&commit, Utc::now());
        (self.task.commit, self.task.change, self.task.feedback) = (Some(commit), Some(change), None);
        if change.files == 0 {
            (self.task.commit, self.task.gate) = (None, None);
            let detail = "nothing was changed".to_owned();
            return Ok(self
                .conclude(TaskStatus::Failed, Some(GateCode::ReviewerNoDiff), Some(detail))
                .await?);
        }
        self.facts.push(Fact::Committed {
            base,
            commit: report.commit.clone(),
            commits,
            diff_sha256: digest(diff),
        });
        report.notes.extend(footing.rules.note.clone());
        let verb = if self.owner.run.spec.no_commit { "took snapshot" } else { "committed" };
        let message = format!("{verb} {}", ptln_git::short(&report.commit));
        self.task.gate = Some(report);
        Ok(self.enter(Stage::Check, message).await?)
    }

    /// We never stage them, but an agent with a shell can, and they are usually secrets.
    async fn refuse_included_files(&self, commit: &str, included: &[PathBuf]) -> Result<(), Error> {
        if included.is_empty() {
            return Ok(());
        }
        let added = self.owner.repo.added_paths(&recorded(&self.task.base)?, commit).await?;
        let included: HashSet<_> = included.iter().collect();
        match added.iter().find(|path| included.contains(path)) {
            Some(path) => Err(Error::obstacle(format!(
                "{}, a file of .worktreeinclude, has been committed",
                path.display()
            ))),
            None => Ok(()),
        }
    }

    /// An agent with a shell may have left the branch. Its work is wherever it is now.
    async fn return_to_branch(&mut self, tree: &Worktree<'_>, work: &Status) -> Result<(), Error> {
        let (repo, branch) = (&self.owner.repo, recorded(&self.task.branch)?);
        if work.branch.as_ref() == Some(&branch) {
            return Ok(());
        }
        if let Some(path) = repo.checkout_of(&branch).await? {
            return Err(Error::obstacle(format!("{branch} is checked out in {}", path.display())));
        }
        let tip = repo.branch_tip(&branch).await?;
        if let Some(tip) = &tip
            && !repo.is_ancestor(tip, &work.head).await?
        {
            self.note_rescued(vec![repo.rescue_commit(&self.label(), tip).await?]).await?;
        }
        repo.move_branch(&branch, tip.as_deref(), Some(&work.head)).await?;
        Ok(tree.attach(&branch).await?)
    }

    /// If a person has rebased or merged, what came from the base is not the task's change.
    async fn follow_rebase(&mut self, commit: &str) -> Result<(), Error> {
        let (repo, base) = (&self.owner.repo, recorded(&self.task.base)?);
        let footing = self.owner.fresh_footing().await?;
        let chain = match &self.owner.run.spec.chain {
            Some(chain) => repo.branch_tip(chain).await?,
            None => None,
        };
        if let Some(fork) = repo.merge_base(chain.as_ref().unwrap_or(&footing.commit), commit).await?
            && fork != commit
            && (repo.is_ancestor(&base, &fork).await? || !repo.is_ancestor(&base, commit).await?)
        {
            self.task.base = Some(fork);
        }
        // The person may have mended the rules rather than the code.
        self.task.rules_commit = Some(footing.commit.clone());
        Ok(())
    }

    /// The lane that rejected this very content, which is never given a second throw of the dice.
    async fn unchanged_rejection(&self, commit: &str) -> Result<Option<Lane>, Error> {
        let Some(gate) = self.task.judgment() else { return Ok(None) };
        let Some(lane) =
            gate.failure().filter(|lane| lane.class == Disposition::Hard && lane.code.is_repairable())
        else {
            return Ok(None);
        };
        Ok((self.owner.repo.change(&gate.commit, commit).await?.files == 0).then(|| lane.clone()))
    }
}
