//! The mouse: tabs, borders, focus, the wheel and copying, unless a program has asked for it.

use ptln_term::{Code, Gesture, Key, Mouse, Spot};
use tokio::time::Instant;

use super::Server;
use super::keys::Mode;
use super::layout::Slot;
use super::pane::Pane;
use super::scroll::Selection;
use crate::PaneId;

const WHEEL_ROWS: usize = 3;

/// What a button went down on. It has the mouse until the button comes up.
#[derive(Clone, Copy)]
pub(super) enum Grip {
    Program(PaneId),
    Text(PaneId, (Spot, usize)),
    /// The one to the right of this pane.
    Border(PaneId),
}

impl Server {
    pub(super) fn mouse(&mut self, id: u64, mouse: Mouse) {
        match (mouse.gesture(), self.viewer(id).and_then(|viewer| viewer.grip)) {
            (Gesture::Press { is_left }, _) => {
                let grip = self.press(id, mouse, is_left);
                self.viewer(id)
                    .into_iter()
                    .for_each(|viewer| (viewer.grip, viewer.used) = (grip, Instant::now()));
            }
            (Gesture::Drag | Gesture::Release, Some(grip)) => self.drag(id, grip, mouse),
            (Gesture::Drag | Gesture::Release, None) => {}
            (gesture, _) => {
                let Some(slot) = self.slot_at(mouse) else { return };
                let (mouse, Some(pane)) = (self.within(slot, mouse), self.panes.get_mut(&slot.pane)) else {
                    return;
                };
                match gesture {
                    _ if has_mouse(pane) => return pane.tell(&pane.screen.modes().mouse(mouse)),
                    Gesture::WheelUp => wheel(pane, Code::UP),
                    Gesture::WheelDown => wheel(pane, Code::DOWN),
                    _ => return,
                }
                self.repaint();
            }
        }
    }

    fn press(&mut self, id: u64, mouse: Mouse, is_left: bool) -> Option<Grip> {
        let viewer = self.viewer(id)?;
        let (is_on_footer, tab) = (mouse.row >= viewer.footer.top, viewer.footer.tab_at(mouse));
        self.set_mode(id, Mode::Typing);
        if is_on_footer {
            self.layout.select(tab?);
            self.rearrange();
            return None;
        }
        let Some(slot) = self.slot_at(mouse) else {
            let border =
                self.layout.shown().into_iter().find(|slot| slot.left + slot.columns == mouse.column);
            return border.map(|slot| Grip::Border(slot.pane));
        };
        self.layout.focus(slot.pane);
        self.rearrange();
        let mouse = self.within(slot, mouse);
        let pane = self.pane(slot.pane).ok()?;
        pane.selection = None;
        if has_mouse(pane) {
            pane.tell(&pane.screen.modes().mouse(mouse));
            return Some(Grip::Program(slot.pane));
        }
        is_left.then(|| Grip::Text(slot.pane, pane.cell_at(mouse.row, mouse.column)))
    }

    fn drag(&mut self, id: u64, grip: Grip, outer: Mouse) {
        let (Grip::Program(gripped) | Grip::Text(gripped, _) | Grip::Border(gripped)) = grip;
        self.viewer(id).filter(|_| outer.is_release).into_iter().for_each(|viewer| viewer.grip = None);
        let Some(slot) = self.layout.shown().into_iter().find(|slot| slot.pane == gripped) else { return };
        let (mouse, Some(pane)) = (self.within(slot, outer), self.panes.get_mut(&gripped)) else { return };
        match grip {
            Grip::Program(_) => return pane.tell(&pane.screen.modes().mouse(mouse)),
            Grip::Border(_) => {
                self.layout.resize(gripped, outer.column.saturating_sub(slot.left));
                return self.rearrange();
            }
            Grip::Text(_, anchor) => {
                let head = pane.cell_at(mouse.row, mouse.column);
                if head != anchor || pane.selection.is_some() {
                    pane.selection = Some(Selection { anchor, head });
                }
            }
        }
        if let Some(text) = mouse.is_release.then(|| pane.take_selected_text()).flatten() {
            self.announce(format!("Copied {} characters", text.chars().count()));
            self.viewer(id).into_iter().for_each(|viewer| viewer.copy(text.clone().into()));
        }
        self.repaint();
    }

    fn slot_at(&self, mouse: Mouse) -> Option<Slot> {
        let is_under = |slot: &Slot| (slot.left..slot.left + slot.columns).contains(&mouse.column);
        self.layout.shown().into_iter().find(is_under).filter(|_| mouse.row < self.pane_rows())
    }

    /// In the pane's own coordinates, at its edge if it is outside.
    fn within(&self, slot: Slot, mouse: Mouse) -> Mouse {
        let row = mouse.row.min(self.pane_rows().saturating_sub(1));
        Mouse { row, column: mouse.column.saturating_sub(slot.left).min(slot.columns - 1), ..mouse }
    }
}

fn has_mouse(pane: &Pane) -> bool {
    pane.screen.modes().wants_mouse() && pane.scroll.is_none() && !pane.is_dead
}

fn wheel(pane: &mut Pane, direction: Code) {
    // A pager has no history of ours to show, and moves by arrow keys.
    if pane.screen.is_alternate() && pane.scroll.is_none() {
        return pane.tell(&pane.screen.modes().key(Key::plain(direction)).repeat(WHEEL_ROWS));
    }
    if direction == Code::UP {
        pane.scroll_up(WHEEL_ROWS)
    } else {
        pane.scroll_down(WHEEL_ROWS)
    }
    let live = pane.screen.top();
    pane.scroll.take_if(|spot| *spot == live);
}
