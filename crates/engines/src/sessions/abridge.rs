//! Shortening JSON that is too large to hold, by leaving text out of its long strings.

use std::io::{self, BufRead};
use std::ops::Range;

/// Every string keeps this much of its start, which tells what kind of text it is.
const STRING_HEAD: u64 = 2 << 10;
/// JSON that is larger than this even so is no record of a conversation.
const MAX_BYTES: usize = 96 << 20;

/// The JSON in `source`, with only the starts of its strings and what lies within `keep`. A space stands
/// for what is left out. A character may be cut in two, but never an escape.
pub(super) fn abridge(mut source: impl BufRead, keep: Range<u64>) -> io::Result<Vec<u8>> {
    let mut abridger = Abridger { keep, ..Abridger::default() };
    loop {
        let block = source.fill_buf()?;
        if block.is_empty() {
            return Ok(abridger.kept);
        } else if abridger.kept.len() > MAX_BYTES {
            return Ok(Vec::new());
        }
        let taken = abridger.take(block);
        source.consume(taken);
    }
}

#[derive(Default)]
struct Abridger {
    keep: Range<u64>,
    kept: Vec<u8>,
    position: u64,
    string_start: Option<u64>,
    escape: Escape,
    is_skipping: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Escape {
    #[default]
    None,
    Begun,
    Digits(u8),
}

impl Abridger {
    fn take(&mut self, block: &[u8]) -> usize {
        let mut rest = block;
        while let Some(&byte) = rest.first() {
            let length = match (self.string_start, self.escape) {
                (Some(start), Escape::None) if byte != b'"' => self.text(start, rest),
                (Some(_), Escape::Begun) => self.escaped(byte, if byte == b'u' { 4 } else { 0 }),
                (Some(_), Escape::Digits(left)) => self.escaped(byte, left - 1),
                (start, _) => {
                    if byte == b'"' {
                        self.string_start = start.is_none().then_some(self.position);
                        self.is_skipping = false;
                    }
                    self.kept.push(byte);
                    1
                }
            };
            self.position += length as u64;
            rest = &rest[length..];
        }
        block.len()
    }

    /// Takes a run of plain text, or the backslash that begins an escape.
    fn text(&mut self, string_start: u64, rest: &[u8]) -> usize {
        let (head_end, position) = (string_start + STRING_HEAD, self.position);
        let skips = position >= head_end && !self.keep.contains(&position);
        if skips && !self.is_skipping {
            self.kept.push(b' ');
        }
        self.is_skipping = skips;
        let edge =
            [head_end, self.keep.start, self.keep.end].into_iter().filter(|&edge| edge > position).min();
        let room = edge.map_or(rest.len(), |edge| (edge - position).min(rest.len() as u64) as usize);
        let length = memchr::memchr2(b'"', b'\\', &rest[..room]).unwrap_or(room);
        if length == 0 {
            self.escape = Escape::Begun;
        }
        if !skips {
            self.kept.extend_from_slice(&rest[..length.max(1)]);
        }
        length.max(1)
    }

    fn escaped(&mut self, byte: u8, left: u8) -> usize {
        self.escape = if left == 0 { Escape::None } else { Escape::Digits(left) };
        if !self.is_skipping {
            self.kept.push(byte);
        }
        1
    }
}
