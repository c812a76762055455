//! Accepting a card, and what follows from that by its run's merge policy.

use ptln_hub::LandTask;
use ptln_line::{Errand, worklist};
use ptln_vocabulary::{Run, Sequel, Task, TaskStatus, text};

use crate::{Board, Error};

impl Board {
    pub(crate) async fn accept(&self, run: &Run, task: &Task) -> Result<String, Error> {
        let options = &run.options;
        let sequel = match (options.land, options.merge_policy) {
            _ if run.spec.no_commit => None,
            _ if task.pull_request.is_some() => Some(Sequel::Ready),
            (Some(true), _) | (None, None) => Some(Sequel::Land),
            _ => options.opens_pull_requests().then_some(Sequel::Ready),
        };
        self.line().record_acceptance(run, task, sequel).await?;
        let said = match sequel {
            Some(Sequel::Land) => format!("Accepted. {}", self.board_prerequisites(run, task).await?),
            Some(Sequel::Ready) => "Accepted. Its pull request will be marked ready".to_owned(),
            None => "Accepted".to_owned(),
        };
        // What waited for a held task goes on, unless a person or a limit has stopped the run.
        let releases = task.is_held() && !self.line().view(run.clone()).was_cut_short();
        self.send(run, if releases { Errand::Onward(task.index) } else { Errand::Task(task.index) }).await?;
        Ok(said)
    }

    pub(crate) async fn land(&self, run: &Run, task: &Task) -> Result<String, Error> {
        self.ask_to_land(run, task).await?;
        let said = self.board_prerequisites(run, task).await?;
        self.send(run, Errand::Task(task.index)).await.map(|()| said)
    }

    /// Sends the accepted tasks that `task` builds on to land before it, and says what it then waits for.
    async fn board_prerequisites(&self, run: &Run, task: &Task) -> Result<String, Error> {
        let (mut needed, mut unaccepted) = (worklist::prerequisites_of(task), Vec::new());
        for earlier in self.line().tasks(run).await?.iter().rev().filter(|it| it.index < task.index) {
            let is_needed = needed.contains(&earlier.index) || run.spec.chain.is_some();
            if !is_needed || earlier.has_landed() || earlier.discarded {
                continue;
            }
            needed.extend(worklist::prerequisites_of(earlier));
            let is_on_its_way =
                earlier.request.is_some() || earlier.landing.as_ref().is_some_and(|it| it.is_under_way());
            match earlier.accepted {
                _ if is_on_its_way => {}
                Some(_) if earlier.status == TaskStatus::Done && earlier.has_ended() => {
                    self.ask_to_land(run, earlier).await?;
                }
                Some(_) => {}
                None => unaccepted.insert(0, run.task_name(earlier)),
            }
        }
        Ok(match unaccepted.as_slice() {
            [] => format!("It is on its way to {}", run.spec.base_branch),
            names => format!("It will land once you accept {}", text::some_of(names, 5)),
        })
    }

    async fn ask_to_land(&self, run: &Run, task: &Task) -> Result<(), Error> {
        let commit = task.commit.clone().unwrap_or_default();
        Ok(self.hub().call(LandTask { run: run.id.clone(), index: task.index, commit }).await.map(drop)?)
    }
}
