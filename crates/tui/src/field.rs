//! Text that is being typed.

use crossterm::event::KeyCode;
use ptln_vocabulary::text::printable;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use crate::screen::Input;

const MAX_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(crate) struct Field {
    text: String,
    cursor: usize,
    has_lines: bool,
}

impl Field {
    pub(crate) fn new(text: &str) -> Self {
        let mut field = Self::default();
        field.insert(text);
        field
    }

    /// One in which Enter starts a new line.
    pub(crate) fn paragraphs() -> Self {
        Self { has_lines: true, ..Self::default() }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Whether `input` was a key for editing.
    pub(crate) fn edit(&mut self, input: &Input) -> bool {
        let before = self.text.floor_char_boundary(self.cursor.saturating_sub(1));
        let after = self.text.ceil_char_boundary(self.cursor + 1);
        match input {
            Input::Key(KeyCode::Char(c)) => self.insert(&c.to_string()),
            Input::Paste(text) => self.insert(text.trim_end_matches(['\r', '\n'])),
            Input::Key(KeyCode::Enter) if self.has_lines => self.insert("\n"),
            Input::Key(KeyCode::Backspace) => self.erase_from(before),
            Input::Key(KeyCode::Delete) => self.text.replace_range(self.cursor..after, ""),
            Input::Control('u') => self.erase_from(0),
            Input::Control('w') => {
                self.erase_from(self.text[..self.cursor].trim_end().rfind(' ').map_or(0, |at| at + 1))
            }
            Input::Key(KeyCode::Left) => self.cursor = before,
            Input::Key(KeyCode::Right) => self.cursor = after,
            Input::Key(KeyCode::Home) | Input::Control('a') => self.cursor = 0,
            Input::Key(KeyCode::End) | Input::Control('e') => self.cursor = self.text.len(),
            _ => return false,
        }
        true
    }

    pub(crate) fn draw(&self, frame: &mut Frame<'_>, area: Rect) {
        let cursor = self.show(frame, area);
        frame.set_cursor_position(cursor);
    }

    /// Gives the place of its cursor.
    pub(crate) fn show(&self, frame: &mut Frame<'_>, area: Rect) -> (u16, u16) {
        let room = if self.has_lines { area.width.into() } else { usize::MAX };
        let (mut rows, mut used, mut cursor) = (vec![Line::default()], 0, None);
        for (at, word) in self
            .text
            .split_inclusive([' ', '\n'])
            .flat_map(|word| pieces(word, room))
            .scan(0, |at, word| Some((std::mem::replace(at, *at + word.len()), word)))
        {
            if used > 0 && used + word.trim_end().width() >= room {
                rows.push(Line::default());
                used = 0;
            }
            if (at..at + word.len()).contains(&self.cursor) {
                cursor = Some((used + self.text[at..self.cursor].width(), rows.len() - 1));
            }
            used += word.width();
            rows.last_mut().expect("it starts with one").push_span(word.trim_end_matches('\n'));
            if word.ends_with('\n') {
                rows.push(Line::default());
                used = 0;
            }
        }
        let (column, row) = cursor.unwrap_or((used, rows.len() - 1));
        let (column, row) = (column.min(room.saturating_sub(1)) as u16, row as u16);
        let hidden = [(column, area.width), (row, area.height)]
            .map(|(at, size)| at.saturating_sub(size.saturating_sub(1)));
        frame.render_widget(Paragraph::new(rows).scroll((hidden[1], hidden[0])), area);
        (area.x + column - hidden[0], area.y + row - hidden[1])
    }

    fn insert(&mut self, text: &str) {
        let text = printable(text).replace(|c| c == '\t' || (c == '\n' && !self.has_lines), " ");
        let text = &text[..text.floor_char_boundary(MAX_BYTES - self.text.len())];
        self.text.insert_str(self.cursor, text);
        self.cursor += text.len();
    }

    fn erase_from(&mut self, start: usize) {
        self.text.replace_range(start..self.cursor, "");
        self.cursor = start;
    }
}

/// `word` in parts of at most half of `room` bytes, if it would not fit on a row.
fn pieces(mut word: &str, room: usize) -> impl Iterator<Item = &str> {
    let size = if word.width() < room { usize::MAX } else { (room / 2).max(1) };
    std::iter::from_fn(move || {
        let piece;
        (piece, word) = word.split_at(word.ceil_char_boundary(size));
        Some(piece).filter(|piece| !piece.is_empty())
    })
}
