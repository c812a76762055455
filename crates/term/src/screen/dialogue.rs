//! What a program says to its terminal that is not drawing: questions, modes, its title and its bell.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::grid::Grid;
use crate::put;
use crate::token::{Csi, Token};

const LONGEST_TITLE: usize = 256;
const DEEPEST_KEYBOARD_STACK: usize = 16;
/// Of the kitty keyboard protocol's flags, we honour "disambiguate escape codes".
const KEYBOARD_FLAGS: u32 = 1;

/// What a program has done since it was last asked.
#[derive(Debug, Default, PartialEq)]
pub struct Effects {
    /// To be written to it.
    pub answers: Vec<u8>,
    pub rang: bool,
    /// What it wants in the clipboard.
    pub copied: Option<Vec<u8>>,
}

/// The default colours of the user's terminal, 16 bits to a channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Palette {
    pub foreground: [u16; 3],
    pub background: [u16; 3],
}

impl Default for Palette {
    fn default() -> Self {
        Self { foreground: [u16::MAX; 3], background: [0; 3] }
    }
}

#[derive(Default)]
pub(super) struct Dialogue {
    pub(super) effects: Effects,
    pub(super) palette: Palette,
    pub(super) title: String,
    pub(super) wants_focus: bool,
    pub(super) is_drawing: bool,
    pub(super) other_keys_level: u32,
    /// One for each screen.
    keyboard_stacks: [Vec<u32>; 2],
}

impl Dialogue {
    pub(super) fn keyboard_flags(&self, grid: &Grid) -> u32 {
        self.keyboard_stacks[usize::from(grid.vt().alternate_screen())]
            .last()
            .map_or(0, |it| it & KEYBOARD_FLAGS)
    }

    pub(super) fn hear(&mut self, token: Token, grid: &Grid) {
        match token {
            Token::Control(0x07) => self.effects.rang = true,
            Token::Csi(csi) => self.csi(csi, grid),
            Token::Osc(command) => self.command(command),
            Token::Escape { intermediate: None, last: b'c' } => {
                let Self { effects, palette, title, .. } = std::mem::take(self);
                *self = Self { effects, palette, title, ..Self::default() };
            }
            _ => {}
        }
    }

    fn csi(&mut self, csi: Csi, grid: &Grid) {
        let stack = &mut self.keyboard_stacks[usize::from(grid.vt().alternate_screen())];
        let first = csi.number(0);
        match (csi.marker, csi.intermediate, csi.last, first) {
            (None, None, b'c', 0) => self.answer(format_args!("\x1b[?62;22c")),
            (Some(b'>'), None, b'c', 0) => self.answer(format_args!("\x1b[>1;10;0c")),
            (Some(b'>'), None, b'q', 0) => {
                self.answer(format_args!("\x1bP>|ptln {}\x1b\\", env!("CARGO_PKG_VERSION")));
            }
            (None, None, b'n', 5) => self.answer(format_args!("\x1b[0n")),
            (None | Some(b'?'), None, b'n', 6) => {
                let (marker, (row, column)) = (csi.marker.map_or("", |_| "?"), grid.reported_cursor());
                self.answer(format_args!("\x1b[{marker}{row};{column}R"));
            }
            (None, None, b't', 18) => {
                self.answer(format_args!("\x1b[8;{};{}t", grid.size.rows, grid.size.columns))
            }
            (Some(b'?'), Some(b'$'), b'p', mode) => {
                let state = self.mode(mode, grid).map_or(0, |is_on| if is_on { 1 } else { 2 });
                self.answer(format_args!("\x1b[?{mode};{state}$y"));
            }
            (Some(b'?'), None, b'h' | b'l', _) => csi.numbers().for_each(|mode| match mode {
                1004 => self.wants_focus = csi.last == b'h',
                2026 => self.is_drawing = csi.last == b'h',
                // A program that died on the alternate screen must not decide the next one's keys.
                1049 if csi.last == b'l' => self.keyboard_stacks[1].clear(),
                _ => {}
            }),
            (Some(b'>'), None, b'm', 0 | 4) => self.other_keys_level = csi.number(1),
            (Some(b'>'), None, b'n', 4) => self.other_keys_level = 0,
            (Some(b'?'), None, b'u', _) => {
                let flags = self.keyboard_flags(grid);
                self.answer(format_args!("\x1b[?{flags}u"));
            }
            (Some(b'>'), None, b'u', flags) => {
                stack.drain(..stack.len().saturating_sub(DEEPEST_KEYBOARD_STACK));
                stack.push(flags);
            }
            (Some(b'<'), None, b'u', count) => {
                stack.truncate(stack.len().saturating_sub(count.max(1) as usize))
            }
            (Some(b'='), None, b'u', flags) => {
                let old = stack.pop().unwrap_or(0);
                stack.push(match csi.number(1) {
                    2 => old | flags,
                    3 => old & !flags,
                    _ => flags,
                });
            }
            _ => {}
        }
    }

    fn mode(&self, mode: u32, grid: &Grid) -> Option<bool> {
        let vt = grid.vt();
        Some(match mode {
            1 => vt.application_cursor(),
            7 => !grid.state.clips,
            25 => !vt.hide_cursor(),
            1000 => vt.mouse_protocol_mode() == vt100::MouseProtocolMode::PressRelease,
            1002 => vt.mouse_protocol_mode() == vt100::MouseProtocolMode::ButtonMotion,
            1003 => vt.mouse_protocol_mode() == vt100::MouseProtocolMode::AnyMotion,
            1004 => self.wants_focus,
            1006 => vt.mouse_protocol_encoding() == vt100::MouseProtocolEncoding::Sgr,
            1049 => vt.alternate_screen(),
            2004 => vt.bracketed_paste(),
            2026 => self.is_drawing,
            _ => return None,
        })
    }

    fn command(&mut self, command: &[u8]) {
        match command {
            [b'0' | b'2', b';', title @ ..] => {
                let title = String::from_utf8_lossy(title);
                self.title = title.chars().filter(|it| !it.is_control()).take(LONGEST_TITLE).collect();
            }
            b"10;?" => self.answer_colour(10, self.palette.foreground),
            b"11;?" => self.answer_colour(11, self.palette.background),
            // A question about the clipboard is not base64, and so gets no answer.
            [b'5', b'2', b';', rest @ ..] => {
                let text =
                    rest.rsplit(|&byte| byte == b';').next().and_then(|text| STANDARD.decode(text).ok());
                self.effects.copied = text.or(self.effects.copied.take());
            }
            _ => {}
        }
    }

    fn answer_colour(&mut self, code: u8, [red, green, blue]: [u16; 3]) {
        self.answer(format_args!("\x1b]{code};rgb:{red:04x}/{green:04x}/{blue:04x}\x1b\\"));
    }

    fn answer(&mut self, answer: std::fmt::Arguments) {
        put(&mut self.effects.answers, answer);
    }
}
