//! Lines that have scrolled away, kept as their text and styles and cut into rows only to be shown.

use std::collections::VecDeque;

use super::grid::Grid;
use crate::{Row, Size, Style};

pub(super) const MOST_LINES: usize = 50_000;
const MOST_BYTES: usize = 32 << 20;
/// A line is broken once it is this long, so that showing a part of it stays cheap.
const LONGEST_LINE: usize = 32 << 10;

#[derive(Default)]
pub(super) struct History {
    bytes: VecDeque<u8>,
    /// Where each line starts, counting the bytes that have been dropped.
    starts: VecDeque<u64>,
    dropped_bytes: u64,
    dropped_lines: u64,
    /// The last line goes on in the screen's first row.
    pub(super) is_open: bool,
    scratch: Vec<u8>,
}

impl History {
    /// A line keeps its number while older ones are dropped.
    pub(super) fn numbers(&self) -> std::ops::Range<u64> {
        self.dropped_lines..self.dropped_lines + self.starts.len() as u64
    }

    pub(super) fn take_from(&mut self, grid: &mut Grid) {
        grid.scrolled.drain(..).for_each(|row| self.push_row(&row));
    }

    fn push_row(&mut self, row: &Row) {
        // Without a character to wrap, a row of blanks would be lost.
        let columns = row.used_columns().max(self.is_open.into());
        row.write(0..columns, &mut self.scratch);
        self.append(&[]);
        let start = self.starts.back().map_or(0, |start| start - self.dropped_bytes);
        self.is_open = row.wraps && self.bytes.len() - (start as usize) < LONGEST_LINE;
    }

    /// A whole line as the program wrote it, starting in `style`.
    pub(super) fn push_line(&mut self, style: Style, line: &[u8]) {
        Style::default().change_to(style, &mut self.scratch);
        self.is_open = false;
        self.append(line);
    }

    fn append(&mut self, after_scratch: &[u8]) {
        if !self.is_open {
            self.starts.push_back(self.dropped_bytes + self.bytes.len() as u64);
        }
        self.bytes.extend(&self.scratch);
        self.bytes.extend(after_scratch);
        self.scratch.clear();
        while self.starts.len() > MOST_LINES || self.bytes.len() > MOST_BYTES {
            self.starts.pop_front();
            self.bytes.drain(..(self.starts[0] - self.dropped_bytes) as usize);
            (self.dropped_bytes, self.dropped_lines) = (self.starts[0], self.dropped_lines + 1);
        }
    }

    pub(super) fn pop(&mut self) -> Option<Vec<u8>> {
        let start = self.starts.pop_back()? - self.dropped_bytes;
        self.is_open = false;
        Some(self.bytes.drain(start as usize..).collect())
    }

    pub(super) fn clear(&mut self) {
        *self = Self { dropped_lines: self.numbers().end, ..Self::default() };
    }

    /// At least one. `number` is among [`History::numbers`].
    pub(super) fn rows(&self, number: u64, columns: u16) -> Vec<Row> {
        let offset = |index: usize| self.starts.get(index).map(|start| (start - self.dropped_bytes) as usize);
        let index = (number - self.dropped_lines) as usize;
        let bounds = offset(index).unwrap_or(0)..offset(index + 1).unwrap_or(self.bytes.len());
        let line: Vec<u8> = self.bytes.range(bounds).chain(b"\r\n\n").copied().collect();
        let mut grid = Grid::new(Size { columns, rows: 2 });
        grid.play(&line);
        if let Some(last) = grid.scrolled.last_mut() {
            last.wraps = self.is_open && index + 1 == self.starts.len();
        }
        grid.scrolled
    }
}
