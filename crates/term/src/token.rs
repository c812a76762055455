//! Cuts a terminal's bytes, in either direction, into text, controls and whole escape sequences.

pub(crate) const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const LONGEST_SEQUENCE: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    /// Has no controls, and ends between characters.
    Text(&'a [u8]),
    Control(u8),
    Escape {
        intermediate: Option<u8>,
        last: u8,
    },
    Csi(Csi<'a>),
    /// The `ESC \` that may end it is the next token.
    Osc(&'a [u8]),
    /// Another kind of string, or a malformed sequence.
    Ignored,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Csi<'a> {
    pub(crate) marker: Option<u8>,
    pub(crate) parameters: &'a [u8],
    pub(crate) intermediate: Option<u8>,
    pub(crate) last: u8,
}

impl Csi<'_> {
    pub(crate) fn numbers(&self) -> impl Iterator<Item = u32> {
        self.parameters.split(|&byte| byte == b';').map(number)
    }

    /// Zero if it was left out.
    pub(crate) fn number(&self, index: usize) -> u32 {
        self.numbers().nth(index).unwrap_or(0)
    }
}

/// The value of the leading digits.
pub(crate) fn number(bytes: &[u8]) -> u32 {
    let digits = bytes.iter().take_while(|byte| byte.is_ascii_digit());
    digits.fold(0, |value: u32, digit| value.saturating_mul(10).saturating_add(u32::from(digit - b'0')))
}

/// The first token and its length, or `None` until more bytes have come.
pub(crate) fn token(bytes: &[u8]) -> Option<(Token<'_>, usize)> {
    match *bytes {
        [] | [ESC] => None,
        [ESC, b'[', ..] => csi(bytes),
        [ESC, kind @ (b']' | b'P' | b'X' | b'^' | b'_'), ref rest @ ..] => {
            let end = memchr::memchr3(BEL, ESC, CAN, rest)?;
            let token = if kind == b']' { Token::Osc(&rest[..end]) } else { Token::Ignored };
            Some((token, 2 + end + usize::from(rest[end] != ESC)))
        }
        [ESC, 0x20..=0x2f] => None,
        [ESC, first @ 0x20..=0x2f, last @ 0x30..=0x7e, ..] => {
            Some((Token::Escape { intermediate: Some(first), last }, 3))
        }
        [ESC, last @ 0x30..=0x7e, ..] => Some((Token::Escape { intermediate: None, last }, 2)),
        [ESC, ..] => Some((Token::Ignored, 1)),
        [control @ (..0x20 | 0x7f), ..] => Some((Token::Control(control), 1)),
        _ => {
            let end = bytes.iter().position(u8::is_ascii_control).unwrap_or_else(|| whole_characters(bytes));
            (end > 0).then(|| (Token::Text(&bytes[..end]), end))
        }
    }
}

fn csi(bytes: &[u8]) -> Option<(Token<'_>, usize)> {
    let length =
        bytes[2..].iter().take(LONGEST_SEQUENCE).take_while(|byte| matches!(byte, 0x20..=0x3f)).count();
    let (body, last) = (&bytes[2..2 + length], *bytes.get(2 + length)?);
    if !matches!(last, 0x40..=0x7e) {
        return Some((Token::Ignored, 2 + length));
    }
    let marker = body.first().copied().filter(|&byte| byte >= b'<');
    let intermediate = body.last().copied().filter(|&byte| byte < b'0');
    let parameters = &body[usize::from(marker.is_some())..length - usize::from(intermediate.is_some())];
    let is_sound = parameters.iter().all(|byte| matches!(byte, b'0'..=b';'));
    let csi = Csi { marker, parameters, intermediate, last };
    Some((if is_sound { Token::Csi(csi) } else { Token::Ignored }, 3 + length))
}

/// The length without a last character that has only begun.
fn whole_characters(bytes: &[u8]) -> usize {
    let mut starts = (bytes.len().saturating_sub(3)..bytes.len()).rev();
    let lead = starts.find(|&at| bytes[at] >= 0xc0);
    lead.filter(|&at| at + bytes[at].leading_ones() as usize > bytes.len()).unwrap_or(bytes.len())
}
