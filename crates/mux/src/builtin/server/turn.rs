//! The server's loop: input first, then output, then painting, each as far as it goes without waiting.

use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll};

use tokio::sync::mpsc;
use tokio::time::{Instant, Sleep, sleep_until};

use super::{Event, Server};

const READ_SIZE: usize = 16 << 10;
const READS_IN_A_TURN: usize = 4;

impl Server {
    pub(super) async fn run(&mut self, mut inbox: mpsc::UnboundedReceiver<Event>) {
        let (mut buffer, mut timer) = (vec![0; READ_SIZE], pin!(None::<Sleep>));
        while !self.is_over() {
            let turn = |cx: &mut Context| {
                let mut has_more = false;
                while let Poll::Ready(Some(event)) = inbox.poll_recv(cx) {
                    self.handle(event);
                }
                has_more |= self.read_terminals(cx, &mut buffer);
                has_more |= self.read_panes(cx, &mut buffer);
                self.expire(Instant::now());
                self.paint(cx);
                let deadline = self.deadline();
                if deadline != timer.as_ref().as_pin_ref().map(|timer| timer.deadline()) {
                    timer.set(deadline.map(sleep_until));
                }
                has_more |= timer.as_mut().as_pin_mut().is_some_and(|timer| timer.poll(cx).is_ready());
                if has_more || self.is_over() { Poll::Ready(()) } else { Poll::Pending }
            };
            poll_fn(turn).await;
            // Only now does the runtime look for keys that were typed during a flood.
            tokio::task::yield_now().await;
        }
    }

    fn is_over(&self) -> bool {
        self.panes.is_empty() && self.starting_until.is_none()
    }

    /// True if there may be more to read.
    fn read_terminals(&mut self, cx: &mut Context, buffer: &mut [u8]) -> bool {
        let (mut has_more, now) = (false, Instant::now());
        for id in self.viewers.iter().map(|viewer| viewer.id).collect::<Vec<_>>() {
            has_more |= (0..READS_IN_A_TURN).all(|_| self.read_terminal(id, cx, buffer, now));
        }
        has_more
    }

    fn read_terminal(&mut self, id: u64, cx: &mut Context, buffer: &mut [u8], now: Instant) -> bool {
        match self.viewer(id).map(|viewer| viewer.poll_input(cx, buffer, now)) {
            Some(Poll::Ready(Some(inputs))) => inputs.into_iter().for_each(|input| self.input(id, input)),
            Some(Poll::Ready(None)) => self.handle(Event::Left(id)),
            Some(Poll::Pending) | None => return false,
        }
        true
    }

    /// True if there is more to read.
    fn read_panes(&mut self, cx: &mut Context, buffer: &mut [u8]) -> bool {
        let (mut has_more, shown) = (false, self.layout.shown());
        for (&id, pane) in &mut self.panes {
            pane.flush(cx);
            let Some(output) = pane.read(cx, buffer) else { continue };
            pane.flush(cx);
            has_more |= output.has_more;
            self.changes.send_replace(());
            let is_shown = shown.iter().any(|slot| slot.pane == id);
            // Only a program that has taken the mouse from us does the user's copying. A file that is
            // being printed must not reach the clipboard.
            let may_copy = self.focused == Some(id) && pane.screen.modes().wants_mouse();
            let user = self.viewers.iter_mut().max_by_key(|viewer| viewer.used).filter(|_| may_copy);
            if let Some((viewer, text)) = user.zip(output.effects.copied) {
                viewer.copy(text);
            }
            for viewer in &mut self.viewers {
                viewer.is_stale |= is_shown;
                viewer.footer.is_fresh &= pane.scroll.is_none();
                if output.effects.rang {
                    viewer.ring();
                }
            }
        }
        has_more
    }

    fn expire(&mut self, now: Instant) {
        self.starting_until.take_if(|until| *until <= now);
        let mut has_changed = self.announcement.take_if(|(_, until)| *until <= now).is_some();
        for pane in self.panes.values_mut() {
            if pane.held_until.take_if(|until| *until <= now).is_some() {
                pane.screen.release();
                has_changed = true;
            }
        }
        if has_changed {
            self.repaint();
        }
    }

    fn paint(&mut self, cx: &mut Context) {
        let now = Instant::now();
        for index in 0..self.viewers.len() {
            self.viewers[index].flush(cx);
            if self.viewers[index].frame_time().is_some_and(|time| time <= now) {
                let frame = self.frame(index);
                self.viewers[index].paint(frame, now);
                self.viewers[index].flush(cx);
            }
        }
    }

    fn deadline(&self) -> Option<Instant> {
        let own = [self.starting_until, self.announcement.as_ref().map(|(_, until)| *until)];
        let panes = self.panes.values().map(|pane| pane.held_until);
        let viewers = self.viewers.iter().flat_map(|viewer| viewer.deadlines());
        own.into_iter().chain(panes).flatten().chain(viewers).min()
    }
}
