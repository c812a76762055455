//! A line that is being typed.

use crossterm::event::KeyCode;
use ptln_vocabulary::text::printable;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use crate::screen::Input;

const MAX_BYTES: usize = 4000;

#[derive(Default)]
pub(crate) struct Field {
    text: String,
    cursor: usize,
}

impl Field {
    pub(crate) fn new(text: &str) -> Self {
        let mut field = Self::default();
        field.insert(text);
        field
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
        let column = self.text[..self.cursor].width() as u16;
        let hidden = column.saturating_sub(area.width.saturating_sub(1));
        frame.render_widget(Paragraph::new(self.text.as_str()).scroll((0, hidden)), area);
        frame.set_cursor_position((area.x + column - hidden, area.y));
    }

    fn insert(&mut self, text: &str) {
        let text = printable(text).replace(['\n', '\t'], " ");
        let text = &text[..text.floor_char_boundary(MAX_BYTES - self.text.len())];
        self.text.insert_str(self.cursor, text);
        self.cursor += text.len();
    }

    fn erase_from(&mut self, start: usize) {
        self.text.replace_range(start..self.cursor, "");
        self.cursor = start;
    }
}
