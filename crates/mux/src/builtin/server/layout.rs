//! Which panes are in which windows, how wide they are, and which has the keyboard.

use crate::PaneId;

const NARROWEST: u16 = 2;
const BORDER: u16 = 1;

#[derive(Default)]
pub(super) struct Layout {
    pub(super) windows: Vec<Window>,
    /// The pane that has the keyboard is last, and before it those that had it.
    recent: Vec<PaneId>,
}

pub(super) struct Window {
    pub(super) slots: Vec<Slot>,
    zoomed: Option<PaneId>,
    columns: u16,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Slot {
    pub(super) pane: PaneId,
    pub(super) left: u16,
    pub(super) columns: u16,
}

impl Layout {
    pub(super) fn active(&self) -> Option<PaneId> {
        self.recent.last().copied()
    }

    /// The one that would get the keyboard in window `index`.
    pub(super) fn active_in(&self, index: usize) -> Option<PaneId> {
        let window = self.windows.get(index)?;
        self.recent.iter().copied().rfind(|&pane| window.slots.iter().any(|slot| slot.pane == pane))
    }

    /// The index of the window that is shown.
    pub(super) fn current(&self) -> usize {
        self.active().and_then(|pane| self.find(pane)).map_or(0, |(window, _)| window)
    }

    pub(super) fn shown(&self) -> Vec<Slot> {
        self.windows.get(self.current()).map(Window::shown).unwrap_or_default()
    }

    pub(super) fn is_zoomed(&self) -> bool {
        self.windows.get(self.current()).is_some_and(|window| window.zoomed.is_some())
    }

    /// The indexes of its window and its slot.
    fn find(&self, pane: PaneId) -> Option<(usize, usize)> {
        let position = |window: &Window| window.slots.iter().position(|slot| slot.pane == pane);
        self.windows.iter().enumerate().find_map(|(index, window)| Some((index, position(window)?)))
    }

    pub(super) fn focus(&mut self, pane: PaneId) {
        if let Some((window, _)) = self.find(pane) {
            self.windows[window].zoomed.take_if(|zoomed| *zoomed != pane);
            self.recent.retain(|&other| other != pane);
            self.recent.push(pane);
        }
    }

    pub(super) fn select(&mut self, index: usize) {
        self.active_in(index).into_iter().for_each(|pane| self.focus(pane));
    }

    pub(super) fn focus_next(&mut self) {
        if let Some((window, slot)) = self.active().and_then(|pane| self.find(pane)) {
            let slots = &self.windows[window].slots;
            self.focus(slots[(slot + 1) % slots.len()].pane);
        }
    }

    /// How wide a new pane would be beside this one, if there is room for it.
    pub(super) fn room_beside(&self, pane: PaneId) -> Option<u16> {
        let window = &self.windows[self.find(pane)?.0];
        Some((window.columns + BORDER) / (window.slots.len() as u16 + 1))
            .filter(|&share| share >= NARROWEST + BORDER)
            .map(|share| share - BORDER)
    }

    /// Adds the pane or moves it, to a new last window unless it goes `beside` another, and gives it the keyboard.
    pub(super) fn place(&mut self, pane: PaneId, beside: Option<PaneId>, columns: u16) {
        self.remove(pane);
        let slot = Slot { pane, left: 0, columns };
        match beside.and_then(|beside| self.find(beside)) {
            Some((index, after)) => {
                let window = &mut self.windows[index];
                window.slots.insert(after + 1, slot);
                window.slots.iter_mut().for_each(|slot| slot.columns = 1);
                window.fit(columns);
            }
            None => self.windows.push(Window { slots: vec![slot], zoomed: None, columns }),
        }
        self.focus(pane);
    }

    /// The keyboard stays in its window if it can, and otherwise goes back to where it was before.
    pub(super) fn remove(&mut self, pane: PaneId) {
        let Some((index, slot)) = self.find(pane) else { return };
        let had_keyboard = self.active() == Some(pane);
        self.recent.retain(|&other| other != pane);
        let window = &mut self.windows[index];
        window.slots.remove(slot);
        window.zoomed = None;
        if window.slots.is_empty() {
            self.windows.remove(index);
        } else if had_keyboard {
            self.select(index);
        }
    }

    pub(super) fn has_neighbour(&self, pane: PaneId) -> bool {
        self.find(pane).is_some_and(|(window, _)| self.windows[window].slots.len() > 1)
    }

    pub(super) fn toggle_zoom(&mut self) {
        let (index, active) = (self.current(), self.active().filter(|&pane| self.has_neighbour(pane)));
        if let Some(window) = self.windows.get_mut(index) {
            window.zoomed = active.filter(|_| window.zoomed.is_none());
        }
    }

    /// The difference comes from the panes to its right, nearest first, or for the last pane from its left.
    pub(super) fn resize(&mut self, pane: PaneId, columns: u16) {
        let Some((index, at)) = self.find(pane) else { return };
        let window = &mut self.windows[index];
        window.zoomed = None;
        let slots = &mut window.slots;
        let others: Vec<_> =
            if at + 1 < slots.len() { (at + 1..slots.len()).collect() } else { (0..at).rev().collect() };
        for other in others {
            let together = slots[at].columns + slots[other].columns;
            slots[at].columns = columns.clamp(NARROWEST, together - NARROWEST);
            slots[other].columns = together - slots[at].columns;
        }
    }

    /// Fits every window to `columns`, and gives every pane's place.
    pub(super) fn fit(&mut self, columns: u16) -> Vec<Slot> {
        self.windows.iter_mut().for_each(|window| window.fit(columns));
        self.windows
            .iter()
            .flat_map(|window| window.slots.iter().map(|&slot| window.magnified(slot)))
            .collect()
    }
}

impl Window {
    pub(super) fn shown(&self) -> Vec<Slot> {
        let shown = self.slots.iter().filter(|slot| self.zoomed.is_none_or(|zoomed| zoomed == slot.pane));
        shown.map(|&slot| self.magnified(slot)).collect()
    }

    fn magnified(&self, slot: Slot) -> Slot {
        if self.zoomed == Some(slot.pane) { Slot { left: 0, columns: self.columns, ..slot } } else { slot }
    }

    /// Panes keep their proportions.
    fn fit(&mut self, columns: u16) {
        self.columns = columns;
        let mut room = u32::from(columns.saturating_sub(BORDER * (self.slots.len() as u16 - 1)));
        let mut weight: u32 = self.slots.iter().map(|slot| u32::from(slot.columns)).sum();
        let mut left = 0;
        for slot in &mut self.slots {
            let share = ((room * u32::from(slot.columns) + weight / 2) / weight).max(NARROWEST.into());
            (room, weight) = (room.saturating_sub(share), weight - u32::from(slot.columns));
            (slot.left, slot.columns) = (left, share as u16);
            left += slot.columns + BORDER;
        }
    }
}
