//! Where the work is that tasks build on, when it does not start with them.
//!
//! What builds on work that is done but has not landed joins that work's run. There it stacks on it, and lands
//! after it, like any dependent task.

use std::collections::{BTreeSet, HashMap};

use ptln_hub::ItemFilter;
use ptln_line::Rehearsal;
use ptln_vocabulary::{Author, Item, Run, TaskStatus};

use crate::{Error, Planner};

#[derive(Default)]
pub(crate) struct Earlier {
    /// The run to join.
    pub(crate) run: Option<Run>,
    /// For each item that can be built on, its task's number in that run, or none if it is in the base.
    pub(crate) found: HashMap<String, Option<u32>>,
}

/// Why an item cannot be built on yet.
pub(crate) struct Obstacle {
    pub(crate) state: &'static str,
    hint: &'static str,
}

impl Planner {
    /// Refuses unless all that `tasks` come after is among them, or can be built on.
    pub(crate) async fn prerequisites(&self, tasks: &[Item], base: &Rehearsal) -> Result<Earlier, Error> {
        let own: BTreeSet<_> = tasks.iter().map(|task| &task.id).collect();
        let others: BTreeSet<_> =
            tasks.iter().flat_map(|task| &task.after).filter(|id| !own.contains(id)).collect();
        let filter = ItemFilter { ids: Some(others.into_iter().cloned().collect()), ..ItemFilter::default() };
        let mut earlier = Earlier::default();
        for needed in self.items(filter).await? {
            if let Some(Obstacle { state, hint }) = self.reach(&needed, base, &mut earlier).await? {
                let task = tasks.iter().find(|task| task.after.contains(&needed.id)).unwrap_or(&tasks[0]);
                return Err(Error::refused(
                    format!("{} comes after {}, which {state}", task.name(), needed.name()),
                    hint,
                ));
            }
        }
        Ok(earlier)
    }

    /// Adds `needed` to `earlier`, unless something is in the way.
    pub(crate) async fn reach(
        &self,
        needed: &Item,
        base: &Rehearsal,
        earlier: &mut Earlier,
    ) -> Result<Option<Obstacle>, Error> {
        let obstacle = |state, hint| Ok(Some(Obstacle { state, hint }));
        let Some(build) = &needed.build else {
            return obstacle(
                "has not been promoted",
                "Promote that first, or the feature that has them both",
            );
        };
        let run = self.line.run(&build.run).await?;
        let task = self.line.task(&run, build.index).await?;
        if task.status != TaskStatus::Done || !task.has_ended() {
            return obstacle("is not done", "Promote this once it is; `ptln board` shows how far it has got");
        }
        let landed = task.landing.as_ref().filter(|_| task.has_landed()).and_then(|it| it.commit.as_ref());
        if let Some(commit) = landed.or(task.commit.as_ref())
            && base.repo().is_ancestor(commit, base.commit()).await.unwrap_or(false)
        {
            earlier.found.insert(needed.id.clone(), None);
            return Ok(None);
        }
        // The run has the options that a person gave it, which an agent must not come by.
        let can_join = self.author == Author::Person
            && earlier.run.as_ref().is_none_or(|other| other.id == run.id)
            && run.spec.base_branch == base.branch()
            && !(run.owned || run.tally.unfinished > 0 || task.has_landed());
        if !can_join {
            return obstacle(
                "is not in the base yet",
                "Accept it on the board, and promote this once it has landed",
            );
        }
        earlier.found.insert(needed.id.clone(), Some(build.index));
        earlier.run = Some(run);
        Ok(None)
    }
}
