//! What clients ask for, and the opening and closing of panes.

use ptln_term::{Code, Key, Size};
use tokio::time::Instant;

use super::pane::Pane;
use super::viewer::Viewer;
use super::{Event, Server};
use crate::builtin::wire::{Call, Reply};
use crate::host::ANNOUNCEMENT_TIME;
use crate::{Error, Order, PaneId, Place, Program};

impl Server {
    pub(super) fn handle(&mut self, event: Event) {
        match event {
            Event::Call(call, reply) => {
                reply.send(self.call(call).unwrap_or_else(Reply::from)).ok();
                return;
            }
            Event::Attached(viewer) => {
                self.size = viewer.size();
                self.viewers.push(*viewer);
            }
            Event::Resized(id) => {
                let Some(viewer) = self.viewers.iter_mut().find(|viewer| viewer.id == id) else { return };
                self.size = viewer.measure();
            }
            Event::Left(id) => drop(self.dismiss(id)),
            Event::Abandoned(id) => self.dismiss(id).into_iter().for_each(Viewer::reset),
            Event::Exited(id, code) => match self.pane(id) {
                Ok(pane) if code != 0 && !pane.is_shell => pane.die(),
                _ => self.close(id),
            },
        }
        self.rearrange();
    }

    pub(super) fn dismiss(&mut self, id: u64) -> Option<Viewer> {
        let viewer = self.viewers.extract_if(.., |viewer| viewer.id == id).next();
        self.size = self.viewers.iter().max_by_key(|viewer| viewer.used).map_or(self.size, Viewer::size);
        viewer
    }

    fn call(&mut self, call: Call) -> Result<Reply, Error> {
        match call {
            Call::Open(program, place, (columns, rows)) => {
                if self.starting_until.take().is_some() {
                    self.size = Size { columns, rows }.usable();
                }
                return self.open(program, place).map(Reply::Opened);
            }
            Call::Panes => return Ok(Reply::Panes(self.list())),
            Call::Screen(pane) => return Ok(Reply::Screen(self.pane(pane)?.screen.text())),
            Call::Order(order) => self.order(order)?,
            Call::CloseAll(panes) => {
                panes.into_iter().for_each(|pane| self.close(pane));
                self.rearrange();
            }
            Call::Watch | Call::Attach { .. } => unreachable!("a connection serves these itself"),
        }
        self.repaint();
        Ok(Reply::Done)
    }

    fn order(&mut self, order: Order) -> Result<(), Error> {
        match order {
            Order::Label { pane, label } => return self.pane(pane).map(|pane| pane.label = label),
            Order::Enter(pane) => {
                let pane = self.pane(pane)?;
                return pane.type_in(&pane.screen.modes().key(Key::plain(Code::ENTER)));
            }
            Order::Paste { pane, text } => {
                let pane = self.pane(pane)?;
                return pane.type_in(&pane.screen.modes().paste(text.as_bytes()));
            }
            Order::Announce(text) => {
                self.announce(text);
                self.viewers.iter_mut().for_each(Viewer::ring);
                return Ok(());
            }
            Order::Focus(pane) => self.pane(pane).map(drop).map(|()| self.layout.focus(pane))?,
            Order::Close(pane) => self.pane(pane).map(drop).map(|()| self.close(pane))?,
            Order::Join { pane, beside } if pane == beside => return self.order(Order::Focus(pane)),
            Order::Join { pane, beside } => {
                self.pane(pane)?;
                self.room_beside(beside)?;
                self.layout.place(pane, Some(beside), self.size.columns);
            }
            Order::Resize { pane, columns } => {
                self.pane(pane).map(drop).map(|()| self.layout.resize(pane, columns))?
            }
            Order::Quit => self.panes.drain().for_each(|(pane, _)| self.layout.remove(pane)),
        }
        self.rearrange();
        Ok(())
    }

    pub(super) fn announce(&mut self, text: String) {
        self.announcement = Some((text, Instant::now() + ANNOUNCEMENT_TIME));
        self.repaint();
    }

    pub(super) fn open(&mut self, program: Program, place: Place) -> Result<PaneId, Error> {
        let (beside, columns) = match place {
            Place::Window => (None, self.size.columns),
            Place::Beside(pane) => (Some(pane), self.room_beside(pane)?),
        };
        let (mut pane, leader) = Pane::start(program, Size { columns, rows: self.pane_rows() }, &self.site)?;
        pane.screen.set_palette(self.palette);
        let (id, events) = (PaneId(self.opened), self.events.clone());
        tokio::spawn(async move { events.send(Event::Exited(id, leader.wait().await)).ok() });
        self.opened += 1;
        self.panes.insert(id, pane);
        self.layout.place(id, beside, self.size.columns);
        self.rearrange();
        Ok(id)
    }

    fn room_beside(&mut self, pane: PaneId) -> Result<u16, Error> {
        self.pane(pane)?;
        self.layout.room_beside(pane).ok_or_else(|| Error::Failed {
            message: "There is no room for another pane".into(),
            fix: "Close one, or widen the terminal".into(),
        })
    }

    /// Closing its pty hangs up on its program.
    pub(super) fn close(&mut self, pane: PaneId) {
        self.panes.remove(&pane);
        self.layout.remove(pane);
    }

    fn list(&self) -> Vec<crate::Pane> {
        let shown = if self.viewers.is_empty() { Vec::new() } else { self.layout.shown() };
        let windows = self.layout.windows.iter().zip(1..);
        let slots = windows.flat_map(|(window, number)| window.slots.iter().map(move |slot| (slot, number)));
        let describe = |(slot, window): (&super::layout::Slot, u32)| {
            let pane = &self.panes[&slot.pane];
            crate::Pane {
                id: slot.pane,
                tag: pane.tag.clone(),
                pid: pane.pid,
                dir: pane.dir().to_string_lossy().into_owned().into(),
                window,
                columns: pane.screen.size().columns,
                title: pane.screen.title().into(),
                has_keyboard: self.layout.active() == Some(slot.pane),
                is_seen: shown.iter().any(|shown| shown.pane == slot.pane),
                is_dead: pane.is_dead,
                is_dialog: pane.is_dialog,
            }
        };
        slots.map(describe).collect()
    }
}
