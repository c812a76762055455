//! A program's screen, and the user's terminal.
//!
//! Output goes [`Screen`] → [`Frame`] → [`Painter`], and input goes [`Splitter`] → [`Modes`]. Both are taken
//! apart and written afresh, so no bytes pass between a program and a terminal unread. None of them does I/O.

mod input;
mod paint;
mod row;
mod screen;
mod style;
mod takeover;
mod token;

use std::io::Write;
use std::os::fd::AsFd;

pub use input::{Code, Gesture, Input, Key, Modes, Mouse, Splitter};
pub use paint::{Cursor, Frame, Line, Painter};
pub use row::{Cell, Row};
pub use screen::{Effects, Palette, Picture, Screen, Spot};
pub use style::{Colour, Style};
pub use takeover::{Hangup, Takeover};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub columns: u16,
    pub rows: u16,
}

impl Size {
    /// For when there is no terminal to ask.
    pub const CLASSIC: Self = Self { columns: 80, rows: 24 };

    pub fn of(terminal: impl AsFd) -> Option<Self> {
        let size =
            rustix::termios::tcgetwinsize(terminal).ok().filter(|it| it.ws_col > 0 && it.ws_row > 0)?;
        Some(Self { columns: size.ws_col, rows: size.ws_row }.usable())
    }

    /// Room for a wide character to wrap, and no more than the largest displays have.
    pub fn usable(self) -> Self {
        Self { columns: self.columns.clamp(2, 2000), rows: self.rows.clamp(2, 1000) }
    }
}

fn put(out: &mut Vec<u8>, text: std::fmt::Arguments) {
    out.write_fmt(text).expect("a vector takes every write");
}
