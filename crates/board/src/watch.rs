//! Knowing when to read the board again.

use std::time::Duration;

use crate::{Board, Error};

/// An owner that dies changes no record, so its lock is looked at this often. With no owner, nothing is.
const OWNER_POLL: Duration = Duration::from_secs(1);

pub struct Watch {
    board: Board,
    others: ptln_hub::Watch,
    ours: tokio::sync::watch::Receiver<()>,
    /// The runs that had an owner at the last change.
    live: Vec<String>,
    /// Whether a change has been noticed, and not yet reported.
    is_due: bool,
}

impl Board {
    /// Start it before the first snapshot, so that nothing falls between the two.
    pub async fn watch(&self) -> Result<Watch, Error> {
        let (others, ours) = (self.hub().watch().await?, self.changes.subscribe());
        let live = self.live_among(&self.owned_runs().await?);
        Ok(Watch { board: self.clone(), others, ours, live, is_due: false })
    }
}

impl Watch {
    /// Waits until the board may have changed. Nothing is missed if it is cancelled.
    pub async fn changed(&mut self) -> Result<(), Error> {
        if !self.is_due {
            let an_owner_leaves = async {
                while self.board.live_among(&self.live) == self.live {
                    tokio::time::sleep(OWNER_POLL).await;
                }
            };
            tokio::select! {
                changed = self.others.changed() => changed?,
                _ = self.ours.changed() => {}
                () = an_owner_leaves, if !self.live.is_empty() => {}
            }
            self.is_due = true;
        }
        self.live = self.board.live_among(&self.board.owned_runs().await?);
        self.is_due = false;
        Ok(())
    }
}
