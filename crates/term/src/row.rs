//! One row of cells, as it is kept for painting. It never holds a control character.

use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use crate::Style;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    text: String,
    slots: Vec<Slot>,
    /// Its line goes on in the next row.
    pub wraps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Slot {
    end: u32,
    width: u8,
    style: Style,
}

/// One column. A wide character is followed by a cell with no text and no width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell<'a> {
    pub text: &'a str,
    pub width: u8,
    pub style: Style,
}

impl Cell<'_> {
    pub(crate) fn is_erased(&self) -> bool {
        self.text == " " && self.style == self.style.erased()
    }
}

impl Row {
    /// Our own text, cut or padded to `columns`.
    pub fn of<'a>(spans: impl IntoIterator<Item = (&'a str, Style)>, columns: u16) -> Self {
        let (mut row, columns) = (Self::default(), usize::from(columns));
        let characters = spans.into_iter().flat_map(|(text, style)| text.chars().map(move |it| (it, style)));
        for (character, style) in characters {
            match character.width().map(|width| width.min(2)) {
                None => {}
                Some(0) => row.combine(character),
                Some(width) if row.columns() + width > columns => break,
                Some(width) => row.push(character.encode_utf8(&mut [0; 4]), width == 2, style),
            }
        }
        (row.columns()..columns).for_each(|_| row.push(" ", false, Style::default()));
        row
    }

    pub(crate) fn with_capacity(columns: u16) -> Self {
        let columns = usize::from(columns);
        Self { text: String::with_capacity(columns), slots: Vec::with_capacity(columns), wraps: false }
    }

    pub(crate) fn push(&mut self, text: &str, is_wide: bool, style: Style) {
        self.text.push_str(text);
        let slot = Slot { end: self.text.len() as u32, width: 1 + u8::from(is_wide), style };
        self.slots.push(slot);
        if is_wide {
            self.slots.push(Slot { width: 0, ..slot });
        }
    }

    fn combine(&mut self, mark: char) {
        if let Some(base) = self.slots.iter().rposition(|slot| slot.width > 0) {
            self.text.push(mark);
            self.slots[base..].iter_mut().for_each(|slot| slot.end = self.text.len() as u32);
        }
    }

    pub fn columns(&self) -> usize {
        self.slots.len()
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = Cell<'_>> + ExactSizeIterator + Clone {
        self.slots.iter().enumerate().map(|(column, slot)| Cell {
            text: &self.text[self.start(column)..slot.end as usize],
            width: slot.width,
            style: slot.style,
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The characters that begin in `columns`.
    pub fn text_in(&self, columns: Range<usize>) -> &str {
        let end = columns.end.min(self.columns());
        &self.text[self.start(columns.start.min(end))..self.start(end)]
    }

    /// A copy with `columns` shown as selected.
    pub fn highlighted(&self, columns: Range<usize>) -> Self {
        let mut row = self.clone();
        row.slots
            .iter_mut()
            .take(columns.end)
            .skip(columns.start)
            .for_each(|slot| slot.style.inverse ^= true);
        row
    }

    fn start(&self, column: usize) -> usize {
        column.checked_sub(1).map_or(0, |before| self.slots[before].end as usize)
    }

    /// How many columns come before the blanks of one colour that end it.
    pub(crate) fn used_columns(&self) -> usize {
        let fill = self.cells().next_back().filter(|last| last.is_erased() && !self.wraps);
        self.columns() - self.cells().rev().take_while(|cell| Some(*cell) == fill).count()
    }

    /// Text and styles that draw `columns` again, from and back to the default style. If they reach the
    /// blanks at its end, those are erased and not written, so that they fit any width.
    pub(crate) fn write(&self, columns: Range<usize>, out: &mut Vec<u8>) {
        let mut pen = Style::default();
        for cell in self.cells().take(columns.end).skip(columns.start) {
            pen.change_to(cell.style, out);
            out.extend(cell.text.as_bytes());
        }
        let fill = self.slots.get(columns.end).filter(|_| columns.end >= self.used_columns());
        if let Some(fill) = fill.filter(|fill| fill.style != Style::default()) {
            pen.change_to(fill.style, out);
            out.extend(b"\x1b[K");
        }
        pen.change_to(Style::default(), out);
    }
}
