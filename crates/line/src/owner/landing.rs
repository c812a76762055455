//! When a run's owner drives the merge train.

use std::time::Duration;

use ptln_vocabulary::{Sequel, Task};
use tokio::time::Instant;

use super::{Interruption, Owner};
use crate::train::Train;
use crate::{Error, Progress};

/// Each landing makes the tasks in flight need another test, so they are gathered, up to these limits.
const LONGEST_WAIT: Duration = Duration::from_secs(10 * 60);
const FULL_BATCH: usize = 16;

/// The run's tasks that have come to wait since the last train.
#[derive(Default)]
pub(super) struct Platform {
    count: usize,
    since: Option<Instant>,
    /// Whether a person is waiting for one of them.
    is_awaited: bool,
}

impl Platform {
    /// However a task that was sent back ends, those that stand on it are owed an answer.
    pub(super) fn admit(&mut self, task: &Task, advanced: bool) {
        if task.landing.as_ref().is_some_and(|landing| landing.is_under_way()) || (advanced && task.sent_back)
        {
            self.count += 1;
            self.since.get_or_insert_with(Instant::now);
            self.is_awaited |= task.sequel() == Some(Sequel::Land);
        }
    }

    pub(super) fn departure(&self) -> Option<Instant> {
        self.since.map(|since| since + LONGEST_WAIT)
    }

    pub(super) fn is_due(&self, idle: bool) -> bool {
        self.departure()
            .is_some_and(|time| idle || self.is_awaited || self.count >= FULL_BATCH || time <= Instant::now())
    }
}

impl Owner<'_> {
    pub(super) async fn drive_train(&self) -> Result<(), Error> {
        if let Err(Interruption::Halt(halt, _)) = self.checkpoint().await {
            self.halt(halt);
            return Ok(());
        }
        let say = |task: Option<&Task>, news: &str| self.report(Progress::Delivery(task, news));
        let train = Train {
            hub: &self.hub,
            shop: &self.shop,
            base_branch: &self.run.spec.base_branch,
            allowed: &[],
            say: &say,
        };
        let ended = train.run().await;
        // Tasks that fork from now on start from what has landed.
        self.footing.lock().await.take();
        ended.or_else(|error| if self.is_stopping() { Ok(()) } else { Err(error) })
    }
}
