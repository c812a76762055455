//! A repository's drafts, planned tasks and runs as cards in five columns, and what a person can do with one.
//!
//! Nothing is stored about a card: all of it follows from the hub's records. What is in a [`Card`] is safe to print.
//! What is in a [`Detail`], a diff or a [`Log`] is as others wrote it.

mod accepting;
mod card;
mod carry;
mod comments;
mod detail;
mod edits;
mod giving_up;
mod log;
mod making;
mod moves;
mod prerequisites;
pub mod render;
mod snapshot;
pub mod sources;
mod standing;
mod watch;

use std::sync::{Arc, Mutex};

pub use card::{Card, CardId, Group};
pub use comments::{Comment, DiffLine};
pub use detail::{Detail, Judged};
pub use log::Log;
pub use moves::Move;
use ptln_hub::Hub;
pub use ptln_line::Error;
use ptln_line::{Line, Worker};
use ptln_plan::Planner;
pub use ptln_vocabulary::Column;
use ptln_vocabulary::{Author, Run, Task};
pub use snapshot::{Cards, Limits, Snapshot};
pub use watch::Watch;

#[derive(Clone)]
pub struct Board {
    planner: Planner,
    /// Tells watchers of our own changes, which the hub's watch leaves out.
    changes: tokio::sync::watch::Sender<()>,
    /// The one that the last move started.
    worker: Arc<Mutex<Option<Worker>>>,
    ancestry: Arc<prerequisites::Ancestry>,
}

impl Board {
    /// Only a planner that a person has opened can change anything.
    pub fn new(planner: Planner) -> Self {
        Self {
            planner,
            changes: tokio::sync::watch::Sender::new(()),
            worker: Arc::default(),
            ancestry: Arc::default(),
        }
    }

    pub fn planner(&self) -> &Planner {
        &self.planner
    }

    fn line(&self) -> &Line {
        self.planner.line()
    }

    fn hub(&self) -> &Hub {
        self.line().hub()
    }

    async fn task(&self, run: &str, index: u32) -> Result<(Run, Task), Error> {
        let run = self.line().run(run).await?;
        let task = self.line().task(&run, index).await?;
        Ok((run, task))
    }

    /// Lets a person through to `change`, and tells watchers of whatever it did, even if it failed halfway.
    async fn change<T>(&self, change: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        self.hub().actor().require_person()?;
        if self.planner.author() != Author::Person {
            let message = "Only a person may change the board, and an agent is running this";
            return Err(Error::refused(message, "Run it from your own terminal"));
        }
        let result = Box::pin(change).await;
        self.changes.send_replace(());
        result
    }
}
