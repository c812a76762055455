//! Slow work, which goes on while the board takes keys.

use ptln_board::{Board, Error};
use ptln_line::Observer;
use ptln_process::CancellationToken;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::{BoardView, Notice, Outcome, explain};
use crate::screen::{Input, Interruption, Screen};

pub(super) struct Jobs {
    /// Those that have to end before the board is left: what each is about, and what it is doing.
    pub(super) pending: Vec<(String, String)>,
    stop: CancellationToken,
    sender: UnboundedSender<Done>,
    receiver: UnboundedReceiver<Done>,
}

/// What is left to do to the view.
pub(super) type Done = Box<dyn FnOnce(&mut BoardView)>;

impl Default for Jobs {
    fn default() -> Self {
        let (sender, receiver) = unbounded_channel();
        Self { pending: Vec::new(), stop: CancellationToken::new(), sender, receiver }
    }
}

impl Jobs {
    pub(super) async fn next(&mut self) -> Done {
        self.receiver.recv().await.expect("we hold a sender")
    }

    /// What is being done about `key`.
    pub(super) fn doing(&self, key: &str) -> Option<&str> {
        self.pending.iter().find(|(about, _)| about == key).map(|(_, doing)| doing.as_str())
    }

    /// For reading, which leaving the board may cut short.
    pub(super) fn spawn<T: 'static>(
        &self,
        work: impl Future<Output = T> + 'static,
        then: impl FnOnce(&mut BoardView, T) + 'static,
    ) {
        let sender = self.sender.clone();
        tokio::task::spawn_local(Box::pin(async move {
            let result = work.await;
            sender.send(Box::new(move |view| then(view, result))).ok();
        }));
    }
}

impl BoardView {
    /// For a change, of which there is one at a time for each `key`. A failure is reported.
    pub(super) fn undertake<T: 'static>(
        &mut self,
        key: String,
        doing: String,
        work: impl AsyncFnOnce(Board, Observer<'_>) -> Result<T, Error> + 'static,
        then: impl FnOnce(&mut Self, T) + 'static,
    ) {
        if self.jobs.doing(&key).is_some() {
            return;
        }
        self.jobs.pending.push((key.clone(), doing));
        let (board, stop) = (self.board.clone(), self.jobs.stop.clone());
        let work = async move { work(board, Observer { watcher: &(), stop: &stop }).await };
        self.jobs.spawn(work, move |view, result| {
            view.jobs.pending.retain(|(about, _)| *about != key);
            match result {
                Ok(value) => then(view, value),
                Err(error) => view.report(explain(&error)),
            }
        });
    }

    /// What a person's own move does to a card is no surprise to them, unless it has a new commit.
    pub(super) async fn land(&mut self, done: Done) -> Outcome {
        let refreshed = if self.hand.is_none() { self.refresh().await } else { Ok(()) };
        let moved =
            self.seen.as_ref().map(|seen| seen.key.clone()).filter(|key| self.jobs.doing(key).is_some());
        let failure = self.notice.take_if(|notice| matches!(notice, Notice::Failed(_)));
        done(self);
        if !matches!(self.notice, Some(Notice::Failed(_))) && failure.is_some() {
            self.notice = failure;
        }
        if let Some((seen, now)) = self.seen.as_ref().zip(self.sighting())
            && moved.is_some_and(|key| key == now.key && self.jobs.doing(&key).is_none())
            && seen.commit == now.commit
        {
            self.seen = Some(now);
        }
        Ok(refreshed.map(|()| None)?)
    }

    /// Ctrl-C asks them to stop.
    pub(super) async fn finish_jobs(&mut self, screen: &mut Screen) -> Result<(), Interruption> {
        self.notice = None;
        while !self.jobs.pending.is_empty() {
            if self.notice.is_none() {
                self.say("Leaving once this is done. Ctrl-C stops it");
            }
            screen.draw(|frame| self.draw(frame))?;
            tokio::select! {
                done = self.jobs.next() => done(self),
                input = screen.input() => if input? == Input::Control('c') {
                    self.jobs.stop.cancel();
                },
            }
            if let Some(Notice::Failed(failure)) =
                self.notice.take().filter(|_| !self.jobs.stop.is_cancelled())
            {
                screen.tell("That did not work", &failure).await?;
            }
        }
        (self.jobs.stop, self.approval) = (CancellationToken::new(), None);
        Ok(())
    }
}
