//! What a card has to say of the tasks that it builds on, and of waiting for them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use ptln_hub::GetTask;
use ptln_line::worklist;
use ptln_vocabulary::{RunHead, Sequel, Task};

use crate::standing::WAITING_TO_LAND;
use crate::{Board, Card, CardId};

/// Whether one commit is in another's history, which never changes and takes a process to find out.
pub(crate) type Ancestry = Mutex<HashMap<(String, String), bool>>;

impl Board {
    pub(crate) async fn note_prerequisites(&self, card: &mut Card, run: &RunHead, task: &Task) {
        let mut notes = Vec::from_iter(card.note.take());
        if card.state == WAITING_TO_LAND {
            let (note, needs_a_person) = self.wait_of(run, task).await;
            notes.extend(note);
            if let Some(onward) = card.moves.first().filter(|_| !card.busy && !needs_a_person) {
                notes.push(format!(
                    "nothing is landing it; `ptln board move {} {onward}` carries on",
                    card.id
                ));
            }
        }
        if let Some(index) = self.revised_under(run, task).await {
            let name = name(run, index);
            notes.push(format!("{name} has changed since this was built on it; a comment brings that in"));
        }
        card.note = (!notes.is_empty()).then(|| notes.join("; "));
    }

    /// What an accepted task waits for, and whether any task under it has yet to be accepted.
    async fn wait_of(&self, run: &RunHead, task: &Task) -> (Option<String>, bool) {
        let under = |task: &Task| {
            let before = run.spec.chain.as_ref().map(|_| task.index - 1).filter(|index| *index > 0);
            worklist::prerequisites_of(task).into_iter().chain(before)
        };
        let mut left: BTreeSet<_> = under(task).filter(|_| task.sequel() == Some(Sequel::Land)).collect();
        let mut note = None;
        while let Some(index) = left.pop_last() {
            let needed = self.sibling(run, index).await;
            let Some(needed) = needed.filter(|it| !it.has_landed() && !it.discarded) else { continue };
            if needed.accepted.is_none() {
                return (Some(format!("it builds on {}, which nobody has accepted", name(run, index))), true);
            }
            note.get_or_insert_with(|| format!("it builds on {}, which has not landed", name(run, index)));
            left.extend(under(&needed));
        }
        (note, false)
    }

    /// A prerequisite whose present commit is not in what the task was built on.
    async fn revised_under(&self, run: &RunHead, task: &Task) -> Option<u32> {
        let is_at_rest = task.has_ended() && !task.has_landed() && run.spec.chain.is_none();
        // One that stands on the base branch itself has no earlier version of anything.
        let base = task.base.as_ref().filter(|_| is_at_rest && task.base != task.rules_commit)?;
        for index in worklist::prerequisites_of(task) {
            match self.sibling(run, index).await?.commit {
                Some(commit) if commit == *base || self.is_ancestor(commit.clone(), base).await? => {}
                _ => return Some(index),
            }
        }
        None
    }

    async fn sibling(&self, run: &RunHead, index: u32) -> Option<Task> {
        self.hub().call(GetTask { run: run.id.clone(), index }).await.ok()
    }

    /// `None` if git cannot tell, which must not keep the board from being read.
    async fn is_ancestor(&self, commit: String, base: &str) -> Option<bool> {
        let key = (commit, base.to_owned());
        let known = self.ancestry.lock().ok()?.get(&key).copied();
        if known.is_some() {
            return known;
        }
        let repo =
            ptln_git::Repo::discover(ptln_process::Launcher::direct(), self.planner.dir()).await.ok()?;
        let answer = repo.is_ancestor(&key.0, base).await.ok()?;
        self.ancestry.lock().ok()?.insert(key, answer);
        Some(answer)
    }
}

fn name(run: &RunHead, index: u32) -> CardId {
    CardId::Task { run: run.id.clone(), index }
}
