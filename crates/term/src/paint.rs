//! Brings a terminal from the frame that it shows to the next one.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::{Cell, Row, Size, Style, put};

/// Clicks and drags, focus, keys that tell of their modifiers, and the default colours. Wrapping is off, so
/// a character that the terminal thinks wider than we do cannot push the screen up.
const SET_UP: &str =
    "\x1b[?1002h\x1b[?1006h\x1b[?1004h\x1b[>4;2m\x1b[>5u\x1b[?7l\x1b]10;?\x1b\\\x1b]11;?\x1b\\";
/// A longer update may reach the terminal in pieces.
const SHORT_UPDATE: usize = 64;

/// Rows, side by side. An allocation for each line would be the largest cost of an echo.
pub type Line = smallvec::SmallVec<[Arc<Row>; 3]>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    /// What does not fit the terminal is cut.
    pub lines: Vec<Line>,
    pub cursor: Option<Cursor>,
    pub wants_hover: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cursor {
    pub row: u16,
    pub column: u16,
    /// As in `CSI n SP q`.
    pub shape: u8,
}

/// It expects a terminal that is under a [`crate::Takeover`], which undoes all that it sets.
pub struct Painter {
    size: Size,
    has_true_colour: bool,
    shown: Option<Frame>,
    pen: Style,
    /// Row and column, if we can be sure of them.
    position: Option<(usize, usize)>,
    shape: u8,
    hovers: bool,
}

impl Painter {
    pub fn begin(size: Size, has_true_colour: bool, out: &mut Vec<u8>) -> Self {
        out.extend(SET_UP.as_bytes());
        Self {
            size,
            has_true_colour,
            shown: None,
            pen: Style::default(),
            position: None,
            shape: 0,
            hovers: false,
        }
    }

    pub fn size(&self) -> Size {
        self.size
    }

    /// The next frame is painted whole.
    pub fn resize(&mut self, size: Size) {
        (self.size, self.shown) = (size, None);
    }

    pub fn copy(text: &[u8], out: &mut Vec<u8>) {
        put(out, format_args!("\x1b]52;c;{}\x07", STANDARD.encode(text)));
    }

    pub fn paint(&mut self, mut frame: Frame, out: &mut Vec<u8>) {
        let start = out.len();
        let shown = self.shown.take().unwrap_or_else(|| {
            out.extend(b"\x1b[m\x1b[?25l\x1b[2J");
            (self.pen, self.position) = (Style::default(), None);
            Frame::default()
        });
        frame.lines.resize(self.size.rows.into(), Line::new());
        frame.cursor = frame.cursor.filter(|it| it.row < self.size.rows && it.column < self.size.columns);
        for (row, new) in frame.lines.iter().enumerate() {
            let old = shown.lines.get(row).map_or(&[][..], Line::as_slice);
            if old.len() != new.len() || old.iter().zip(new).any(|(old, new)| !Arc::ptr_eq(old, new)) {
                self.line(row, &self.cells(old), &self.cells(new), out);
            }
        }

        let is_long = out.len() - start > SHORT_UPDATE;
        if is_long {
            out.splice(start..start, *b"\x1b[?2026h\x1b[?25l");
        }
        if let Some(cursor) = frame.cursor {
            self.go(cursor.row.into(), cursor.column.into(), out);
            if std::mem::replace(&mut self.shape, cursor.shape) != cursor.shape {
                put(out, format_args!("\x1b[{} q", cursor.shape));
            }
        }
        if frame.cursor.is_some() != (shown.cursor.is_some() && !is_long) {
            out.extend(if frame.cursor.is_some() { b"\x1b[?25h" } else { b"\x1b[?25l" });
        }
        if is_long {
            out.extend(b"\x1b[?2026l");
        }
        if std::mem::replace(&mut self.hovers, frame.wants_hover) != frame.wants_hover {
            out.extend(if frame.wants_hover { &b"\x1b[?1003h"[..] } else { b"\x1b[?1003l\x1b[?1002h" });
        }
        self.shown = Some(frame);
    }

    /// Exactly one for each of the terminal's columns.
    fn cells<'a>(&self, line: &'a [Arc<Row>]) -> Vec<Cell<'a>> {
        let blank = Cell { text: " ", width: 1, style: Style::default() };
        let mut cells = Vec::with_capacity(self.size.columns.into());
        line.iter().for_each(|row| cells.extend(row.cells()));
        cells.resize(self.size.columns.into(), blank);
        if let Some(cut) = cells.last_mut().filter(|last| last.width == 2) {
            *cut = blank;
        }
        cells
    }

    fn line(&mut self, row: usize, old: &[Cell], new: &[Cell], out: &mut Vec<u8>) {
        let blank_from = new.iter().rposition(|it| !it.is_erased() || it.style != Style::default());
        let blank_from = blank_from.map_or(0, |last| last + 1);
        let differs = |column: usize| old[column] != new[column];
        for (column, cell) in new[..blank_from].iter().enumerate().filter(|(_, cell)| cell.width > 0) {
            // Writing over a short gap is cheaper than jumping it.
            let bridges = self.position == Some((row, column)) && (column..blank_from).take(5).any(differs);
            if differs(column) || bridges {
                self.go(row, column, out);
                self.pen.change_to(if self.has_true_colour { cell.style } else { cell.style.indexed() }, out);
                out.extend(cell.text.as_bytes());
                // Terminals disagree on the width of emoji and clusters.
                let is_certain = cell.width == 1 && cell.text.chars().nth(1).is_none();
                self.position = (is_certain && column + 1 < new.len()).then_some((row, column + 1));
            }
        }
        if (blank_from..new.len()).any(differs) {
            self.go(row, blank_from, out);
            self.pen.change_to(Style::default(), out);
            out.extend(b"\x1b[K");
        }
    }

    fn go(&mut self, row: usize, column: usize, out: &mut Vec<u8>) {
        if self.position.replace((row, column)) != Some((row, column)) {
            put(out, format_args!("\x1b[{};{}H", row + 1, column + 1));
        }
    }
}
