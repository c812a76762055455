//! The one revision that a server has under way, and how the last one failed.

use std::sync::{Mutex, MutexGuard, PoisonError};

use chrono::{DateTime, Utc};
use ptln_line::{Error, Observer, Progress, Watcher};
use ptln_process::CancellationToken;
use ptln_vocabulary::{RunOptions, text};
use serde::Serialize;
use tokio::sync::mpsc;

use crate::Server;
use crate::revision::Request;
use crate::shelf::conflict;

pub(crate) struct Turns {
    options: RunOptions,
    last: Mutex<Option<Turn>>,
    requests: mpsc::UnboundedSender<(Request, CancellationToken)>,
}

pub(crate) struct Queue(mpsc::UnboundedReceiver<(Request, CancellationToken)>);

struct Turn {
    example: String,
    stop: CancellationToken,
    status: Status,
}

#[derive(Clone, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub(crate) enum Status {
    Working { since: DateTime<Utc>, activity: String },
    Failed { message: String },
}

impl Turns {
    pub(crate) fn new(options: RunOptions) -> (Self, Queue) {
        let (requests, queue) = mpsc::unbounded_channel();
        (Self { options, last: Mutex::default(), requests }, Queue(queue))
    }

    pub(crate) fn status(&self, example: &str) -> Option<Status> {
        self.last().as_ref().filter(|turn| turn.example == example).map(|turn| turn.status.clone())
    }

    pub(crate) fn start(&self, request: Request) -> Result<(), Error> {
        let mut last = self.last();
        if last.as_ref().is_some_and(Turn::is_working) {
            return Err(conflict("A revision is under way; wait for it, or stop it"));
        }
        let (example, stop) = (request.id.clone(), CancellationToken::new());
        self.requests.send((request, stop.clone())).map_err(|_| conflict("The server is stopping"))?;
        let status = Status::Working { since: Utc::now(), activity: String::new() };
        *last = Some(Turn { example, stop, status });
        Ok(())
    }

    pub(crate) fn stop(&self, example: &str) {
        let mut last = self.last();
        last.iter().filter(|turn| turn.example == example).for_each(|turn| turn.stop.cancel());
        last.take_if(|turn| turn.example == example && !turn.is_working());
    }

    fn last(&self) -> MutexGuard<'_, Option<Turn>> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Turn {
    fn is_working(&self) -> bool {
        matches!(self.status, Status::Working { .. })
    }
}

impl Queue {
    /// Takes the turns that are asked for, until `stop`.
    pub(crate) async fn work(mut self, server: &Server, stop: &CancellationToken) {
        while let Some((request, own_stop)) = stop.run_until_cancelled(self.0.recv()).await.flatten() {
            let observer = Observer { watcher: server, stop: &own_stop };
            let mut turn = Box::pin(request.carry_out(server, server.turns.options.clone(), observer));
            let outcome = match stop.run_until_cancelled(&mut turn).await {
                Some(outcome) => outcome,
                None => {
                    own_stop.cancel();
                    turn.await
                }
            };
            let mut last = server.turns.last();
            *last = outcome.err().filter(|_| !own_stop.is_cancelled()).and_then(|error| {
                Some(Turn { status: Status::Failed { message: error.with_hint() }, ..last.take()? })
            });
            server.changes.send_replace(());
        }
    }
}

impl Watcher for Server {
    fn see(&self, progress: Progress<'_>) {
        if let Progress::Notice(news) | Progress::Activity(_, news) = progress
            && let Some(Turn { status: Status::Working { activity, .. }, .. }) = &mut *self.turns.last()
        {
            *activity = text::headline(news, 120);
            self.changes.send_replace(());
        }
    }
}
