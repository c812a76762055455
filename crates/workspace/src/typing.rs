//! Typing a message into an engine's prompt.
//!
//! The screen is read before each key, since an Enter that met a dialog would grant a permission.

use std::time::Duration;

use ptln_engines::interactive;
use ptln_mux::{Host, Order, PaneId};
use ptln_vocabulary::{Activity, Engine};

use crate::Error;

/// An engine that is loading shows its prompt before it takes keys.
const SETTLING: Duration = Duration::from_millis(300);
const MAX_ENTERS: usize = 8;

#[derive(Clone)]
pub(crate) struct Prompt {
    pub(crate) host: Host,
    pub(crate) pane: PaneId,
    pub(crate) engine: Engine,
}

impl Prompt {
    pub(crate) async fn is_empty(&self) -> Result<bool, Error> {
        Ok(self.read().await? == (Some(Activity::Idle), false))
    }

    /// False if the prompt was not empty, and nothing was typed.
    pub(crate) async fn submit(&self, text: &str) -> Result<bool, Error> {
        tokio::time::sleep(SETTLING).await;
        if !self.is_empty().await? {
            return Ok(false);
        }
        self.host.order(Order::Paste { pane: self.pane, text: text.to_owned() }).await?;
        for pressed in 0..MAX_ENTERS {
            match self.read().await? {
                (Some(Activity::Idle), true) => {}
                // A long text can push what tells a prompt off the screen.
                (Some(Activity::Idle) | None, _) if pressed == 0 => {}
                _ => break,
            }
            self.host.order(Order::Enter(self.pane)).await?;
            tokio::time::sleep(2 * SETTLING).await;
        }
        Ok(true)
    }

    /// What the screen says that the engine is doing, and whether there is unsent text.
    async fn read(&self) -> Result<(Option<Activity>, bool), Error> {
        let pane = self.host.panes().await?.into_iter().find(|pane| pane.id == self.pane);
        let (title, screen) =
            (pane.ok_or(ptln_mux::Error::NoSuchPane)?.title, self.host.screen(self.pane).await?);
        Ok((
            interactive::read_screen(self.engine, &title, &screen),
            interactive::has_draft(self.engine, &screen),
        ))
    }
}
