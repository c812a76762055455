//! Sending a task that is done on its way: to the merge train, or to a pull request.

use ptln_forge::{AutoMerge, Proposal};
use ptln_receipts::Fact;
use ptln_vocabulary::{Landing, LandingState, MergePolicy, PullRequest, Sequel, Task, TaskStatus, text};

use super::{Job, recorded};
use crate::{Error, pulls, worklist};

impl Job<'_> {
    /// What the train does not take, or has given back, goes by the merge policy.
    pub(super) async fn deliver(&mut self) -> Result<(), Error> {
        let options = self.owner.options();
        // One that the train sent back was asked to land, whatever its run does.
        let is_asked = options.land.unwrap_or(self.task.sent_back && !self.task.needs_acceptance)
            || self.task.sequel() == Some(Sequel::Land);
        if is_asked && self.task.landing.is_none() && self.task.may_land() {
            self.task.landing = Some(Landing::new(LandingState::Waiting, None, None));
        }
        if !options.opens_pull_requests()
            || self.task.landing_state().is_some_and(|it| it != LandingState::Refused)
        {
            return Ok(());
        }
        let mut pull = PullRequest { error: None, ..self.task.pull_request.clone().unwrap_or_default() };
        let message = match self.propose(&mut pull).await {
            Ok(()) => format!("pull request {}", pull.url.as_deref().unwrap_or_default()),
            Err(error) if self.owner.is_stopping() => return Err(error),
            Err(error) => format!("no pull request: {}", pull.error.insert(error.with_hint())),
        };
        self.task.pull_request = Some(pull);
        self.save(Some(message)).await
    }

    async fn propose(&mut self, pull: &mut PullRequest) -> Result<(), Error> {
        let (owner, options, head) = (self.owner, self.owner.options(), recorded(&self.task.branch)?);
        let (run, mask) = (&owner.run, self.footing().await?.mask.clone());
        let forge = pulls::forge(&owner.shop.repo, &owner.shop.launcher, &options)?;
        let (members, whole) = self.proposed_together().await?;
        let commit = recorded(&members.last().unwrap_or(&self.task).commit)?;
        let base = self.prerequisite_in_review().await?.unwrap_or_else(|| run.spec.base_branch.clone());

        // It was granted for the last commit, and most forges would let the next one inherit it.
        if let Some(number) =
            pull.number.filter(|_| options.merge_policy == Some(MergePolicy::Auto) || pull.auto_merge)
        {
            forge.cancel_auto_merge(number).await?;
            pull.auto_merge = false;
        }
        owner.shop.repo.publish(&commit, &head).await?;
        // Masked first, since half a value is not recognised.
        let title = text::headline(&mask.apply(if members.len() > 1 { &head } else { &self.task.text }), 120);
        let (body, draft) = (pulls::body(run, &members, &mask), options.draft == Some(true));
        let opened =
            forge.propose(&Proposal { head: &head, base: &base, title: &title, body: &body, draft }).await?;
        (pull.number, pull.url, pull.commit) =
            (Some(opened.number), Some(opened.url.clone()), Some(commit.clone()));

        let is_readied = whole && members.iter().all(|task| task.sequel() == Some(Sequel::Ready));
        if is_readied {
            forge.ready(opened.number).await?;
        }

        let withheld = |reason: &str| Ok(AutoMerge::Withheld(reason.to_owned()));
        let auto = match options.merge_policy {
            Some(MergePolicy::Auto) if draft && !is_readied => Some(withheld("it is a draft")),
            Some(MergePolicy::Auto) if !members.iter().all(Task::may_land) => {
                Some(withheld("no check has covered it"))
            }
            Some(MergePolicy::Auto) if !whole => Some(withheld("the chain is not finished")),
            Some(MergePolicy::Auto) if base != run.spec.base_branch => {
                Some(withheld("its prerequisite has not merged"))
            }
            Some(MergePolicy::Auto) => Some(forge.merge_when_green(opened.number, &base, &commit).await),
            _ => None,
        };
        pull.auto_merge = matches!(auto, Some(Ok(AutoMerge::Enabled)));
        self.facts.push(Fact::Proposed { commit, url: opened.url, auto_merge: pull.auto_merge });
        pull.note = match auto.transpose()? {
            Some(AutoMerge::Withheld(reason)) => Some(reason),
            _ => None,
        };
        Ok(())
    }

    /// The tasks of this one's pull request, which are several for a chain, and whether no more will join them.
    async fn proposed_together(&self) -> Result<(Vec<Task>, bool), Error> {
        if !self.is_on_chain() {
            return Ok((vec![self.task.clone()], true));
        }
        let mut tasks = self.owner.line.tasks(&self.owner.run).await?;
        tasks.retain(|task| !task.discarded && !task.has_landed());
        let all = tasks.len();
        tasks.retain(|task| task.status == TaskStatus::Done);
        let whole = tasks.len() == all;
        Ok((tasks, whole))
    }

    /// The branch of the prerequisite that this task stacks on, so that its pull request shows only its own change.
    async fn prerequisite_in_review(&self) -> Result<Option<String>, Error> {
        for index in worklist::prerequisites_of(&self.task).into_iter().filter(|_| !self.is_on_chain()) {
            let task = self.owner.line.task(&self.owner.run, index).await?;
            if task.commit == self.task.base
                && !task.has_landed()
                && task.pull_request.is_some_and(|it| it.number.is_some())
            {
                return Ok(task.branch);
            }
        }
        Ok(None)
    }

    /// Closes the pull request of a task that is to be discarded. A chain's is its other tasks' too.
    pub(super) async fn withdraw(&mut self) -> Result<(), Error> {
        let (shop, options) = (&self.owner.shop, self.owner.options());
        let is_own = self.owner.run.spec.chain.is_none() || self.task.index == 1;
        if let Some(PullRequest { number: Some(number), auto_merge, .. }) = self.task.pull_request
            && is_own
        {
            let close = async {
                Ok::<_, Error>(pulls::forge(&shop.repo, &shop.launcher, &options)?.close(number).await?)
            };
            let message = match close.await {
                Ok(()) => format!("closed pull request {number}"),
                Err(error) if auto_merge => {
                    return Err(Error::obstacle(format!(
                        "Pull request {number} is set to merge, and cannot be closed: {error}"
                    )));
                }
                Err(error) => format!("pull request {number} is still open: {error}"),
            };
            self.save(Some(message)).await?;
        }
        self.task.pull_request = None;
        Ok(())
    }
}
