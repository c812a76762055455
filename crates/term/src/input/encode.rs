//! Writes input as a program has asked for it.

use vt100::{MouseProtocolEncoding, MouseProtocolMode};

use super::{Code, Gesture, Key, Mouse};
use crate::token::ESC;

pub(super) const PASTE_START: &[u8] = b"\x1b[200~";
pub(super) const PASTE_END: &[u8] = b"\x1b[201~";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Modes {
    pub(crate) keyboard: Keyboard,
    pub(crate) application_cursor: bool,
    pub(crate) bracketed_paste: bool,
    pub(crate) focus: bool,
    pub(crate) mouse: MouseProtocolMode,
    pub(crate) mouse_encoding: MouseProtocolEncoding,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Keyboard {
    #[default]
    Legacy,
    /// xterm's modifyOtherKeys, at levels 1 and 2.
    SomeOtherKeys,
    AllOtherKeys,
    Kitty,
}

impl Modes {
    pub fn wants_mouse(self) -> bool {
        self.mouse != MouseProtocolMode::None
    }

    pub fn wants_hover(self) -> bool {
        self.mouse == MouseProtocolMode::AnyMotion
    }

    pub fn key(self, key: Key) -> Vec<u8> {
        let (parameter, is_kitty) = (u16::from(key.modifiers) + 1, self.keyboard == Keyboard::Kitty);
        let sequence = match (key.code, key.modifiers) {
            (Code::Char(character), _) => return self.character(character, key.modifiers),
            (Code::Byte(byte), _) => return vec![byte],
            (Code::Letter(b'R'), 1..) if is_kitty => format!("\x1b[13;{parameter}~"),
            (Code::Letter(last), 0) if self.application_cursor || last >= b'P' => {
                format!("\x1bO{}", last as char)
            }
            (Code::Letter(last), 0) => format!("\x1b[{}", last as char),
            (Code::Letter(last), _) => format!("\x1b[1;{parameter}{}", last as char),
            (Code::Tilde(number), 0) => format!("\x1b[{number}~"),
            (Code::Tilde(number), _) => format!("\x1b[{number};{parameter}~"),
        };
        sequence.into_bytes()
    }

    fn character(self, character: char, modifiers: u8) -> Vec<u8> {
        let is_shifted = character.is_ascii_uppercase() && modifiers != 0;
        let parameter = u16::from(modifiers | u8::from(is_shifted)) + 1;
        let (legacy, is_faithful) = legacy(character, modifiers);
        let sequence = match (self.keyboard, character, modifiers) {
            // Agents read this as a new line in the prompt, whether or not they have asked for it.
            (_, '\r', Key::SHIFT) => "\x1b[13;2u".to_owned(),
            (Keyboard::Kitty, '\x1b', 0) => "\x1b[27u".to_owned(),
            (_, _, 0) | (Keyboard::Legacy, ..) | (Keyboard::Kitty, ' ', Key::SHIFT) => return legacy,
            (Keyboard::Kitty, ..) => format!("\x1b[{};{parameter}u", character.to_ascii_lowercase() as u32),
            (_, '\t', Key::SHIFT) => return legacy,
            (Keyboard::SomeOtherKeys, ..) if is_faithful => return legacy,
            _ => format!("\x1b[27;{parameter};{}~", character as u32),
        };
        sequence.into_bytes()
    }

    pub fn paste(self, text: &[u8]) -> Vec<u8> {
        if self.bracketed_paste { [PASTE_START, text, PASTE_END].concat() } else { text.to_vec() }
    }

    /// Empty if the program does not want it.
    pub fn focus(self, is_gained: bool) -> &'static [u8] {
        match (self.focus, is_gained) {
            (false, _) => b"",
            (true, true) => b"\x1b[I",
            (true, false) => b"\x1b[O",
        }
    }

    /// Empty if the program does not want it, or its encoding cannot reach that far.
    pub fn mouse(self, mouse: Mouse) -> Vec<u8> {
        let is_wanted = match mouse.gesture() {
            Gesture::Hover => self.wants_hover(),
            Gesture::Drag => self.wants_hover() || self.mouse == MouseProtocolMode::ButtonMotion,
            Gesture::Release => self.wants_mouse() && self.mouse != MouseProtocolMode::Press,
            _ => self.wants_mouse(),
        };
        let (column, row) = (u32::from(mouse.column) + 1, u32::from(mouse.row) + 1);
        let code = u32::from(if mouse.is_release { mouse.code | 3 } else { mouse.code });
        let offset = [code, column, row].into_iter().map(|value| value + 32);
        let report = match self.mouse_encoding {
            _ if !is_wanted => None,
            MouseProtocolEncoding::Sgr => {
                let last = if mouse.is_release { 'm' } else { 'M' };
                return format!("\x1b[<{};{column};{row}{last}", mouse.code).into_bytes();
            }
            MouseProtocolEncoding::Utf8 => {
                offset.map(char::from_u32).collect::<Option<String>>().map(Vec::from)
            }
            MouseProtocolEncoding::Default => offset.map(|value| u8::try_from(value).ok()).collect(),
        };
        report.map(|report| [b"\x1b[M", &report[..]].concat()).unwrap_or_default()
    }
}

/// The bytes that terminals have always sent, and whether they tell of every modifier.
fn legacy(character: char, modifiers: u8) -> (Vec<u8>, bool) {
    let control = match character {
        ' ' | '2' => Some(0),
        '@'..='~' => Some(character as u8 & 0x1f),
        '3'..='7' => Some(character as u8 - b'3' + ESC),
        '/' | '-' => Some(0x1f),
        '8' | '?' => Some(0x7f),
        '\x7f' => Some(0x08),
        _ => None,
    };
    let mut bytes = if modifiers & Key::ALT == 0 { Vec::new() } else { vec![ESC] };
    let told = match control.filter(|_| modifiers & Key::CONTROL != 0) {
        Some(control) => {
            bytes.push(control);
            Key::CONTROL
        }
        None if character == '\t' && modifiers & Key::SHIFT != 0 => {
            bytes.extend(b"\x1b[Z");
            Key::SHIFT
        }
        None => {
            bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
            0
        }
    };
    (bytes, modifiers & !(told | Key::ALT) == 0)
}
