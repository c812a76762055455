//! What a program has drawn. Nothing that it writes gets further than cells, a title and [`Effects`].

mod backlog;
mod dialogue;
mod grid;
mod history;
mod reflow;
mod scrollback;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use backlog::{Backlog, Rest};
use dialogue::Dialogue;
pub use dialogue::{Effects, Palette};
use grid::Grid;
use history::History;
pub use scrollback::Spot;

use crate::input::{Keyboard, Modes};
use crate::token::{Csi, ESC, Token, token};
use crate::{Cursor, Row, Size};

const LARGEST_BACKLOG: usize = 512 << 10;
/// Room for a large copy to the clipboard.
const LONGEST_STRING: usize = 1 << 20;

pub struct Screen {
    grid: Grid,
    history: History,
    dialogue: Dialogue,
    /// Plain lines, or the start of a sequence.
    waiting: Vec<u8>,
    backlog: Backlog,
    /// What is shown while the program is in the middle of a synchronised update.
    held: Option<Picture>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// A row that has not changed is the same allocation as last time.
    pub rows: Vec<Arc<Row>>,
    pub cursor: Option<Cursor>,
}

impl Screen {
    pub fn new(size: Size) -> Self {
        Self {
            grid: Grid::new(size.usable()),
            history: History::default(),
            dialogue: Dialogue::default(),
            waiting: Vec::new(),
            backlog: Backlog::default(),
            held: None,
        }
    }

    /// Takes the program's output, cut anywhere.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.waiting.extend_from_slice(bytes);
        let mut waiting = std::mem::take(&mut self.waiting);
        let mut rest = &waiting[..];
        loop {
            let is_plain = self.backlog.gather(rest, self.grid.state.pen.style) == Rest::Unfinished;
            if is_plain && rest.len() < LARGEST_BACKLOG {
                break;
            }
            rest = &rest[self.backlog.play(rest, &mut self.grid, &mut self.history)..];
            match self.emulate_line(rest) {
                0 => break,
                length => rest = &rest[length..],
            }
        }
        waiting.drain(..waiting.len() - rest.len());
        if waiting.len() > LONGEST_STRING {
            waiting = vec![ESC, b'_'];
        }
        self.waiting = waiting;
    }

    /// Up to a line feed or an unfinished token. Gives the length.
    fn emulate_line(&mut self, bytes: &[u8]) -> usize {
        let mut done = 0;
        while let Some((token, length)) = token(&bytes[done..]) {
            done += length;
            self.grid.apply(token);
            self.history.take_from(&mut self.grid);
            self.dialogue.hear(token, &self.grid);
            match token {
                Token::Control(b'\n') => break,
                Token::Csi(Csi { parameters: b"3", last: b'J', .. }) => self.history.clear(),
                _ if self.dialogue.is_drawing == self.held.is_some() => {}
                _ => self.held = self.dialogue.is_drawing.then(|| self.live_picture()),
            }
        }
        done
    }

    fn settle(&mut self) {
        let mut waiting = std::mem::take(&mut self.waiting);
        let played = self.backlog.play(&waiting, &mut self.grid, &mut self.history);
        waiting.drain(..played + self.emulate_line(&waiting[played..]));
        self.waiting = waiting;
    }

    pub fn picture(&mut self) -> Picture {
        self.settle();
        self.held.clone().unwrap_or_else(|| self.live_picture())
    }

    fn live_picture(&mut self) -> Picture {
        let ((row, column), vt) = (self.grid.cursor(), self.grid.vt());
        let (column, shape) = (column.min(self.grid.size.columns - 1), vt.cursor_style() as u8);
        let cursor = (!vt.hide_cursor()).then_some(Cursor { row, column, shape });
        Picture { rows: self.grid.rows(), cursor }
    }

    /// The picture stays as it was until the program ends its update, or [`Screen::release`] is called.
    pub fn is_held(&self) -> bool {
        self.held.is_some()
    }

    pub fn release(&mut self) {
        (self.held, self.dialogue.is_drawing) = (None, false);
    }

    /// One line for each row, without trailing blanks.
    pub fn text(&mut self) -> String {
        let rows = self.picture().rows;
        rows.iter().map(|row| row.text().trim_end()).collect::<Vec<_>>().join("\n").trim_end().to_owned()
    }

    pub fn size(&self) -> Size {
        self.grid.size
    }

    pub fn resize(&mut self, size: Size) {
        if size.usable() != self.size() {
            self.settle();
            self.release();
            reflow::resize(&mut self.grid, &mut self.history, size.usable());
        }
    }

    pub fn title(&self) -> &str {
        &self.dialogue.title
    }

    pub fn is_alternate(&self) -> bool {
        self.grid.vt().alternate_screen()
    }

    /// What the program is told if it asks for its colours.
    pub fn set_palette(&mut self, palette: Palette) {
        self.dialogue.palette = palette;
    }

    pub fn take_effects(&mut self) -> Effects {
        std::mem::take(&mut self.dialogue.effects)
    }

    /// How the program wants its input.
    pub fn modes(&self) -> Modes {
        let vt = self.grid.vt();
        Modes {
            keyboard: match (self.dialogue.keyboard_flags(&self.grid), self.dialogue.other_keys_level) {
                (1.., _) => Keyboard::Kitty,
                (0, 0) => Keyboard::Legacy,
                (0, 1) => Keyboard::SomeOtherKeys,
                (0, 2..) => Keyboard::AllOtherKeys,
            },
            application_cursor: vt.application_cursor(),
            bracketed_paste: vt.bracketed_paste(),
            focus: self.dialogue.wants_focus,
            mouse: vt.mouse_protocol_mode(),
            mouse_encoding: vt.mouse_protocol_encoding(),
        }
    }
}
