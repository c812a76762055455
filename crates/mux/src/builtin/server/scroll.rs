//! Looking back through a pane, and selecting its text.

use std::ops::Range;
use std::sync::Arc;

use ptln_term::{Code, Key, Picture, Spot};

use super::pane::Pane;

/// Two cells, each a row and a column.
#[derive(Clone, Copy)]
pub(super) struct Selection {
    pub(super) anchor: (Spot, usize),
    pub(super) head: (Spot, usize),
}

impl Selection {
    fn ends(self) -> ((Spot, usize), (Spot, usize)) {
        (self.anchor.min(self.head), self.anchor.max(self.head))
    }

    fn columns_in(self, row: Spot) -> Option<Range<usize>> {
        let (from, to) = self.ends();
        let start = if row == from.0 { from.1 } else { 0 };
        (from.0..=to.0).contains(&row).then_some(start..if row == to.0 { to.1 + 1 } else { usize::MAX })
    }
}

impl Pane {
    pub(super) fn picture(&mut self) -> Picture {
        if self.scroll.is_none() && self.selection.is_none() {
            let picture = self.screen.picture();
            return Picture { cursor: picture.cursor.filter(|_| !self.is_dead), ..picture };
        }
        let (top, height, selection) = (self.top(), self.screen.size().rows.into(), self.selection);
        let rows = self.screen.rows_from(top).take(height).map(|(spot, row)| {
            selection
                .and_then(|it| it.columns_in(spot))
                .map_or(row.clone(), |it| Arc::new(row.highlighted(it)))
        });
        Picture { rows: rows.collect(), cursor: None }
    }

    fn top(&mut self) -> Spot {
        let live = self.screen.top();
        self.scroll.map_or(live, |spot| spot.min(live))
    }

    /// The cell that is shown at a place in the pane.
    pub(super) fn cell_at(&mut self, row: u16, column: u16) -> (Spot, usize) {
        let top = self.top();
        let spot = self.screen.rows_from(top).take(usize::from(row) + 1).last().map_or(top, |(spot, _)| spot);
        (spot, column.into())
    }

    pub(super) fn take_selected_text(&mut self) -> Option<String> {
        let (from, to) = self.selection.take()?.ends();
        Some(self.screen.text_between(from, to)).filter(|text| !text.trim().is_empty())
    }

    pub(super) fn scroll_up(&mut self, rows: usize) {
        let top = self.top();
        self.scroll = Some(self.screen.above(top, rows));
    }

    pub(super) fn scroll_down(&mut self, rows: usize) {
        self.scroll = self.scroll.map(|spot| self.screen.below(spot, rows));
    }

    /// False if the key is for the program.
    pub(super) fn scroll_by_key(&mut self, key: Key) -> bool {
        let page = usize::from(self.screen.size().rows);
        match (key.code, key.modifiers) {
            _ if self.scroll.is_none() => return false,
            (Code::UP | Code::Char('k'), 0) => self.scroll_up(1),
            (Code::DOWN | Code::Char('j'), 0) => self.scroll_down(1),
            (Code::PAGE_UP, _) | (Code::Char('b'), Key::CONTROL) => self.scroll_up(page - 1),
            (Code::PAGE_DOWN, _) | (Code::Char('f'), Key::CONTROL) => self.scroll_down(page - 1),
            (Code::Char('u'), Key::CONTROL) => self.scroll_up(page / 2),
            (Code::Char('d'), Key::CONTROL) => self.scroll_down(page / 2),
            (Code::HOME | Code::Char('g'), 0) => self.scroll = Some(Spot::default()),
            (Code::END | Code::Char('G'), 0) => self.scroll = Some(self.screen.top()),
            (Code::ESCAPE | Code::ENTER | Code::Char('q'), 0) | (Code::Char('c'), Key::CONTROL) => {
                self.scroll = None
            }
            _ => return false,
        }
        true
    }
}
