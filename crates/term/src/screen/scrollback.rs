//! The history and the screen as one run of rows.

use std::sync::Arc;

use super::Screen;
use crate::Row;

/// A row, which stays the same row while more output arrives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    line: u64,
    row: usize,
}

impl Screen {
    /// The screen's first row.
    pub fn top(&mut self) -> Spot {
        self.settle();
        Spot { line: self.history.numbers().end, row: 0 }
    }

    /// How many lines lie between `spot` and the screen, and how many are kept.
    pub fn depth(&self, spot: Spot) -> (u64, u64) {
        let numbers = self.history.numbers();
        (numbers.end.saturating_sub(spot.line.max(numbers.start)), numbers.end - numbers.start)
    }

    /// From `spot`, or the oldest row that is left, to the bottom of the screen.
    pub fn rows_from(&mut self, spot: Spot) -> impl Iterator<Item = (Spot, Arc<Row>)> {
        let (live, numbers, columns) = (self.picture().rows, self.history.numbers(), self.size().columns);
        let history = &self.history;
        let kept = (spot.line.max(numbers.start)..numbers.end).flat_map(move |line| {
            let rows = history.rows(line, columns).into_iter().enumerate();
            rows.map(move |(row, cells)| (Spot { line, row }, Arc::new(cells)))
        });
        let live = live.into_iter().zip(numbers.end..).map(|(cells, line)| (Spot { line, row: 0 }, cells));
        kept.chain(live).filter(move |(at, _)| *at >= spot)
    }

    /// The row `count` above `spot`, or the oldest.
    pub fn above(&mut self, spot: Spot, count: usize) -> Spot {
        let (mut spot, mut count) = (spot.min(self.top()), count);
        let oldest = self.history.numbers().start;
        while count > spot.row && spot.line > oldest {
            count -= spot.row + 1;
            let line = spot.line - 1;
            spot = Spot { line, row: self.history.rows(line, self.size().columns).len() - 1 };
        }
        Spot { row: spot.row.saturating_sub(count), ..spot }.max(Spot { line: oldest, row: 0 })
    }

    /// The row `count` below `spot`, or the screen's first.
    pub fn below(&mut self, spot: Spot, count: usize) -> Spot {
        let top = self.top();
        self.rows_from(spot).nth(count).map_or(top, |(spot, _)| spot.min(top))
    }

    /// The text from one cell to another, both included. Wrapped rows are joined.
    pub fn text_between(&mut self, from: (Spot, usize), to: (Spot, usize)) -> String {
        let mut text = String::new();
        for (spot, row) in self.rows_from(from.0).take_while(|(spot, _)| *spot <= to.0) {
            let start = if spot == from.0 { from.1 } else { 0 };
            let part = row.text_in(start..if spot == to.0 { to.1 + 1 } else { usize::MAX });
            text += if row.wraps { part } else { part.trim_end() };
            if !row.wraps && spot != to.0 {
                text.push('\n');
            }
        }
        text
    }
}
