//! Cuts the bytes from the user's terminal into [`Input`]s, wherever its reads happen to end.

use std::time::Duration;

use super::encode::{PASTE_END, PASTE_START};
use super::{Code, Input, Key, Mouse};
use crate::token::{Csi, ESC, Token, number, token};

const LONGEST_ANSWER: usize = 256;
/// Caps Lock and Num Lock, which the kitty protocol counts as modifiers.
const LOCKS: u32 = 64 | 128;

#[derive(Default)]
pub struct Splitter {
    waiting: Vec<u8>,
    paste: Option<Input>,
}

/// What some bytes meant, if anything, and how many they were.
type Found = (Option<Input>, usize);

impl Splitter {
    pub const LONGEST_PASTE: usize = 8 << 20;

    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Input> {
        self.waiting.extend_from_slice(bytes);
        let (mut inputs, mut rest) = (Vec::new(), &self.waiting[..]);
        loop {
            if let Some(paste) = &mut self.paste {
                let end = memchr::memmem::find(rest, PASTE_END);
                let pasted;
                (pasted, rest) = rest.split_at(end.unwrap_or(rest.len().saturating_sub(PASTE_END.len() - 1)));
                extend(paste, pasted);
                if end.is_none() {
                    break;
                }
                inputs.extend(self.paste.take());
                rest = &rest[PASTE_END.len()..];
            } else if let Some(after) = rest.strip_prefix(PASTE_START) {
                (self.paste, rest) = (Some(Input::Paste(Vec::new())), after);
            } else if let Some((input, length)) = first(rest) {
                inputs.extend(input);
                rest = &rest[length..];
            } else {
                break;
            }
        }
        self.waiting.drain(..self.waiting.len() - rest.len());
        inputs
    }

    /// If something is unfinished, how long to wait for more before [`Splitter::give_up`].
    pub fn patience(&self) -> Option<Duration> {
        let milliseconds = match self.waiting[..] {
            _ if self.paste.is_some() => 10_000,
            [] => return None,
            // These are also keys in their own right.
            [ESC] | [ESC, ESC] => 25,
            [ESC, _] => 250,
            _ => 2000,
        };
        Some(Duration::from_millis(milliseconds))
    }

    /// Takes what is unfinished to be all there is.
    pub fn give_up(&mut self) -> Option<Input> {
        let waiting = std::mem::take(&mut self.waiting);
        if let Some(mut paste) = self.paste.take() {
            extend(&mut paste, &waiting);
            return Some(paste);
        }
        match waiting[..] {
            [byte] => Some(Input::Key(byte_key(byte))),
            [ESC, byte] => Some(with_alt(byte_key(byte))),
            _ => None,
        }
    }
}

fn extend(paste: &mut Input, more: &[u8]) {
    match paste {
        Input::Paste(text) if text.len() + more.len() <= Splitter::LONGEST_PASTE => text.extend(more),
        _ => *paste = Input::PasteTooLong,
    }
}

fn first(bytes: &[u8]) -> Option<Found> {
    match *bytes {
        [] | [ESC] | [ESC, b'O' | b']' | ESC] | [ESC, b']', b'1'] => None,
        [ESC, b'[', b'M', ref rest @ ..] => {
            let [code, column, row] = rest.first_chunk()?.map(|byte| u32::from(byte.saturating_sub(32)));
            Some((mouse(code, column, row, code & 0b110_0011 == 3), 6))
        }
        [ESC, b'[', ..] => match token(bytes)? {
            (Token::Csi(csi), length) => Some((sequence(csi), length)),
            (_, length) => Some((None, length)),
        },
        [ESC, b']', b'1', b'0' | b'1', ..] => match token(bytes) {
            Some((Token::Osc(answer), length)) if bytes[length - 1] == 0x07 => Some((colour(answer), length)),
            Some((Token::Osc(answer), length)) => bytes.get(length + 1).map(|_| (colour(answer), length + 2)),
            _ => (bytes.len() > LONGEST_ANSWER).then_some((None, bytes.len())),
        },
        [ESC, b'O', last @ (b'A'..=b'F' | b'H' | b'P'..=b'S'), ..] => {
            Some((Some(Input::Key(Key::plain(Code::Letter(last)))), 3))
        }
        [ESC, ESC, next, ..] if !matches!(next, b'[' | b'O') => Some((Some(Input::Key(byte_key(ESC))), 1)),
        [ESC, ref rest @ ..] => match first(rest)? {
            (Some(Input::Key(key)), length) => Some((Some(with_alt(key)), 1 + length)),
            // Escape was pressed just before a paste or a click.
            _ => Some((Some(Input::Key(byte_key(ESC))), 1)),
        },
        [byte @ ..0x80, ..] => Some((Some(Input::Key(byte_key(byte))), 1)),
        [lead, ..] => {
            let length = (lead.leading_ones() as usize).min(bytes.len());
            let (code, length) = match std::str::from_utf8(&bytes[..length]) {
                Ok(text) => (Code::Char(text.chars().next()?), length),
                Err(error) if error.error_len().is_none() => return None,
                Err(_) => (Code::Byte(lead), 1),
            };
            Some((Some(Input::Key(Key::plain(code))), length))
        }
    }
}

fn byte_key(byte: u8) -> Key {
    match byte {
        0 => Key::control(' '),
        b'\t' | b'\r' | ESC | 0x20..0x80 => Key::plain(Code::Char(byte.into())),
        1..0x20 => Key::control((byte | 0x40).to_ascii_lowercase().into()),
        0x80.. => Key::plain(Code::Byte(byte)),
    }
}

fn with_alt(key: Key) -> Input {
    Input::Key(Key { modifiers: key.modifiers | Key::ALT, ..key })
}

fn sequence(csi: Csi) -> Option<Input> {
    let modifiers = (csi.number(1).saturating_sub(1) & !LOCKS) as u8;
    let code = match (csi.marker, csi.intermediate, csi.last) {
        (Some(b'<'), None, last @ (b'M' | b'm')) => {
            return mouse(csi.number(0), csi.number(1), csi.number(2), last == b'm');
        }
        (None, None, last @ (b'I' | b'O')) => return Some(Input::Focus(last == b'I')),
        (None, None, b'Z') => return character('\t', modifiers | Key::SHIFT),
        (None, None, b'u') => return kitty_key(csi.parameters, modifiers),
        (None, None, last @ (b'A'..=b'F' | b'H' | b'P'..=b'S')) => Code::Letter(last),
        (None, None, b'~') => match csi.number(0) {
            27 => return character(char::from_u32(csi.number(2))?, modifiers),
            1 | 7 => Code::HOME,
            4 | 8 => Code::END,
            function @ 11..=14 => Code::Letter(b'P' + function as u8 - 11),
            other @ 2..=34 => Code::Tilde(other as u8),
            _ => return None,
        },
        _ => return None,
    };
    Some(Input::Key(Key { code, modifiers }))
}

/// `code:shifted:base;modifiers:event`
fn kitty_key(parameters: &[u8], modifiers: u8) -> Option<Input> {
    const KEYPAD_TEXT: &[u8] = b"0123456789./*-+\r=,";
    #[rustfmt::skip]
    const KEYPAD_MOVES: [Code; 11] = [
        Code::LEFT, Code::RIGHT, Code::UP, Code::DOWN, Code::PAGE_UP, Code::PAGE_DOWN, Code::HOME, Code::END,
        Code::Tilde(2), Code::Tilde(3), Code::Letter(b'E'),
    ];
    let part = |field: usize, index: usize| {
        let field = parameters.split(|&byte| byte == b';').nth(field)?;
        field.split(|&byte| byte == b':').nth(index).map(number).filter(|&value| value > 0)
    };
    let code = part(0, 0).filter(|_| part(1, 1) != Some(3))?;
    match code as usize {
        at @ 57399..=57416 => character(KEYPAD_TEXT[at - 57399].into(), modifiers),
        at @ 57417..=57427 => Some(Input::Key(Key { code: KEYPAD_MOVES[at - 57417], modifiers })),
        57344..=63743 => None,
        _ => {
            // On a Cyrillic layout, ctrl-c is the key that is C on a Latin one.
            let base = part(0, 2).filter(|_| code > 0x7f && modifiers & Key::CONTROL != 0);
            let shifted = part(0, 1).filter(|_| modifiers & Key::SHIFT != 0);
            character(char::from_u32(base.or(shifted).unwrap_or(code))?, modifiers)
        }
    }
}

/// Shift becomes part of a printable character, so that a key is the same from every terminal.
fn character(character: char, modifiers: u8) -> Option<Input> {
    let key = if modifiers & Key::SHIFT != 0 && character > ' ' && !character.is_control() {
        Key { code: Code::Char(character.to_ascii_uppercase()), modifiers: modifiers & !Key::SHIFT }
    } else if modifiers & Key::CONTROL != 0 {
        Key { code: Code::Char(character.to_ascii_lowercase()), modifiers }
    } else {
        Key { code: Code::Char(character), modifiers }
    };
    Some(Input::Key(key))
}

fn mouse(code: u32, column: u32, row: u32, is_release: bool) -> Option<Input> {
    let place = |place: u32| u16::try_from(place.saturating_sub(1)).ok();
    Some(Input::Mouse(Mouse {
        code: code.try_into().ok()?,
        is_release,
        row: place(row)?,
        column: place(column)?,
    }))
}

/// `10;rgb:rr/gg/bb`, with one to four digits to a channel.
fn colour(answer: &[u8]) -> Option<Input> {
    let (code, channels) = std::str::from_utf8(answer).ok()?.split_once(";rgb:")?;
    let mut channels =
        channels.split('/').map(|digits| u16::from_str_radix(digits.repeat(4).get(..4)?, 16).ok());
    let colour = [channels.next()??, channels.next()??, channels.next()??];
    Some(if code == "10" { Input::Foreground(colour) } else { Input::Background(colour) })
}
