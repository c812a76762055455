//! What the user does: read from their terminal in whatever encoding it has, and written in the program's.

mod encode;
mod split;
#[cfg(test)]
mod tests;

pub(crate) use encode::Keyboard;
pub use encode::Modes;
pub use split::Splitter;

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Key(Key),
    /// Without its brackets.
    Paste(Vec<u8>),
    /// It was longer than [`Splitter::LONGEST_PASTE`], and none of it was kept.
    PasteTooLong,
    Mouse(Mouse),
    Focus(bool),
    /// The terminal's answers to [`crate::Painter`]'s questions.
    Foreground([u16; 3]),
    Background([u16; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub code: Code,
    /// A sum of [`Key::SHIFT`] and the others. A character that Shift alone makes has none.
    pub modifiers: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Char(char),
    /// A key whose sequence ends in this letter: an arrow, Home, End or F1 to F4.
    Letter(u8),
    /// A key whose sequence is this number and `~`.
    Tilde(u8),
    /// A byte that is no character.
    Byte(u8),
}

impl Code {
    pub const ENTER: Self = Self::Char('\r');
    pub const TAB: Self = Self::Char('\t');
    pub const ESCAPE: Self = Self::Char('\x1b');
    pub const BACKSPACE: Self = Self::Char('\x7f');
    pub const UP: Self = Self::Letter(b'A');
    pub const DOWN: Self = Self::Letter(b'B');
    pub const RIGHT: Self = Self::Letter(b'C');
    pub const LEFT: Self = Self::Letter(b'D');
    pub const END: Self = Self::Letter(b'F');
    pub const HOME: Self = Self::Letter(b'H');
    pub const PAGE_UP: Self = Self::Tilde(5);
    pub const PAGE_DOWN: Self = Self::Tilde(6);
}

impl Key {
    pub const SHIFT: u8 = 1;
    pub const ALT: u8 = 2;
    pub const CONTROL: u8 = 4;

    pub const fn plain(code: Code) -> Self {
        Self { code, modifiers: 0 }
    }

    pub const fn control(character: char) -> Self {
        Self { code: Code::Char(character), modifiers: Self::CONTROL }
    }
}

/// Rows and columns count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mouse {
    /// As xterm numbers it: the button, with bits for modifiers, motion and the wheel.
    pub code: u8,
    pub is_release: bool,
    pub row: u16,
    pub column: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gesture {
    Press { is_left: bool },
    Drag,
    Release,
    Hover,
    WheelUp,
    WheelDown,
    WheelSideways,
}

impl Mouse {
    pub fn gesture(self) -> Gesture {
        match self.code & !0b11100 {
            _ if self.is_release => Gesture::Release,
            64 => Gesture::WheelUp,
            65 => Gesture::WheelDown,
            66 | 67 => Gesture::WheelSideways,
            35 => Gesture::Hover,
            code if code & 32 != 0 => Gesture::Drag,
            code => Gesture::Press { is_left: code == 0 },
        }
    }
}
