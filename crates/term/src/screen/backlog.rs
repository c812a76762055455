//! Plain lines wait here until someone looks, so that those which scroll away unseen are never emulated.
//!
//! A plain line has only text, tabs, styles and erasures to the edge, and ends in CR LF. It looks the same
//! on any blank row, so the history can keep it as it came.

use super::grid::Grid;
use super::history::History;
use crate::Style;
use crate::token::ESC;

const LONGEST_LINE: usize = 4096;

#[derive(Default)]
pub(super) struct Backlog {
    /// Where each line ends, and the style that it leaves.
    lines: Vec<(usize, Style)>,
}

#[derive(PartialEq)]
pub(super) enum Rest {
    /// It may yet become a plain line.
    Unfinished,
    NotPlain,
}

impl Backlog {
    /// Notes further lines at the start of `bytes`, which were written in `style`, and says what follows them.
    pub(super) fn gather(&mut self, bytes: &[u8], style: Style) -> Rest {
        let (mut end, mut style) = self.lines.last().copied().unwrap_or((0, style));
        loop {
            let line = &bytes[end..bytes.len().min(end + LONGEST_LINE)];
            match plain_line(line, &mut style) {
                Ok(length) => end += length,
                Err(_) if line.len() == LONGEST_LINE => return Rest::NotPlain,
                Err(rest) => return rest,
            }
            self.lines.push((end, style));
        }
    }

    /// Leaves the grid and the history as emulating each gathered line would, and gives their length.
    pub(super) fn play(&mut self, bytes: &[u8], grid: &mut Grid, history: &mut History) -> usize {
        let shown = usize::from(grid.size.rows - 1);
        let (mut start, mut lines) = (0, &self.lines[..]);
        while let [(end, _), rest @ ..] = lines {
            grid.play(&bytes[start..*end]);
            (start, lines) = (*end, rest);
            // After a scroll the cursor is on a blank last row, and enough lines will push out all above it.
            if !grid.scrolled.is_empty() && lines.len() > shown && grid.is_plain() {
                let mut style = grid.state.pen.style;
                grid.play(format!("\x1b[m\x1b[{shown}S\x1b[H").as_bytes());
                history.take_from(grid);
                let unseen;
                (unseen, lines) = lines.split_at(lines.len() - shown);
                for &(end, next) in unseen {
                    history.push_line(style, &bytes[start..end - 2]);
                    (start, style) = (end, next);
                }
                grid.state.pen.style = style;
            }
            history.take_from(grid);
        }
        self.lines.clear();
        start
    }
}

/// Its length. `style` follows it.
fn plain_line(bytes: &[u8], style: &mut Style) -> Result<usize, Rest> {
    let mut at = 0;
    loop {
        at += text_length(&bytes[at..]);
        match bytes[at..] {
            [b'\r', b'\n', ..] => return Ok(at + 2),
            [] | [b'\r' | ESC] | [b'\r', b'\r'] => return Err(Rest::Unfinished),
            // The second return is the pty's, after a file's own.
            [b'\t', ..] | [b'\r', b'\r', b'\n', ..] => at += 1,
            [ESC, b'[', ref rest @ ..] => {
                let length = rest.iter().take(128).take_while(|byte| matches!(byte, b'0'..=b';')).count();
                match (&rest[..length], rest.get(length)) {
                    (parameters, Some(b'm')) => style.apply(parameters),
                    (b"" | b"0", Some(b'K')) => {}
                    (_, None) => return Err(Rest::Unfinished),
                    _ => return Err(Rest::NotPlain),
                }
                at += length + 3;
            }
            _ => return Err(Rest::NotPlain),
        }
    }
}

/// The bytes before the first one below a space, found eight at a time.
fn text_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let controls = word.wrapping_sub(ONES * 0x20) & !word & (ONES * 0x80);
        if controls != 0 {
            return index * 8 + controls.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|&&byte| byte >= b' ').count()
}
