//! The cells, kept by `vt100`, and what `xterm-256color` promises that `vt100` lacks: line drawing, insert
//! mode, wrapping turned off, erasing in colour while scrolling and a few ways to move.
//!
//! `vt100` is given only whole sequences that we wrote, with counts no larger than the screen.

use std::num::NonZeroU16;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use unicode_width::UnicodeWidthChar;

use crate::token::{Csi, Token, token};
use crate::{Colour, Row, Size, Style, put};

/// What `_` to `~` mean in the DEC graphics set.
const LINE_DRAWING: &str = " ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";
/// `vt100` drops U+FFFD, so a noncharacter stands in for it.
const STAND_IN: &str = "\u{fdd0}";
/// Asks for the character before it as an emoji, which is wide.
const WIDENER: char = '\u{fe0f}';

pub(super) struct Grid {
    vt: vt100::Parser,
    pub(super) size: Size,
    pub(super) state: State,
    saved: Pen,
    /// The style that `vt100` has, if we know it.
    sent: Option<Style>,
    repeatable: Option<char>,
    /// Rows that have left the top of the main screen, until they are taken.
    pub(super) scrolled: Vec<Row>,
    /// Rows as they were last read, unless they have changed.
    read: Vec<Option<Arc<Row>>>,
    scratch: Vec<u8>,
}

#[derive(Clone, Default)]
pub(super) struct State {
    pub(super) pen: Pen,
    region: Option<Range<u16>>,
    pub(super) clips: bool,
    inserts: bool,
}

/// What is saved with the cursor.
#[derive(Clone, Copy, Default)]
pub(super) struct Pen {
    pub(super) style: Style,
    draws_lines: [bool; 2],
    is_shifted: bool,
    is_relative: bool,
}

impl Grid {
    pub(super) fn new(size: Size) -> Self {
        let (rows, columns) = non_zero(size);
        Self {
            vt: vt100::Parser::new(rows, columns, usize::MAX / 2),
            size,
            state: State::default(),
            saved: Pen::default(),
            sent: None,
            repeatable: None,
            scrolled: Vec::new(),
            read: Vec::new(),
            scratch: Vec::new(),
        }
    }

    pub(super) fn vt(&self) -> &vt100::Screen {
        self.vt.screen()
    }

    /// Row and column. The column is past the edge while a wrap is pending.
    pub(super) fn cursor(&self) -> (u16, u16) {
        self.vt().cursor_position()
    }

    /// As a program that asks expects it.
    pub(super) fn reported_cursor(&self) -> (u16, u16) {
        let (row, column) = self.cursor();
        let top = if self.state.pen.is_relative { self.region().start } else { 0 };
        (row.saturating_sub(top) + 1, column.min(self.size.columns - 1) + 1)
    }

    /// Lines of text go down the whole main screen and off its top, just as they are.
    pub(super) fn is_plain(&self) -> bool {
        let State { pen, clips, inserts, .. } = self.state;
        let is_whole = self.region() == (0..self.size.rows) && !self.vt().alternate_screen();
        is_whole && !clips && !inserts && !pen.draws_lines[usize::from(pen.is_shifted)]
    }

    pub(super) fn rows(&mut self) -> Vec<Arc<Row>> {
        self.read.resize(self.size.rows.into(), None);
        let rows = self.read.iter_mut().zip(0..);
        rows.map(|(row, at)| row.get_or_insert_with(|| read_row(self.vt.screen(), at).into()).clone())
            .collect()
    }

    /// Cuts or pads both screens.
    pub(super) fn resize(&mut self, size: Size) {
        let (rows, columns) = non_zero(size);
        self.vt.set_size(rows, columns);
        self.vt.screen_mut().clear_scrollback();
        (self.size, self.state.region) = (size, None);
        self.read.clear();
    }

    pub(super) fn play(&mut self, mut bytes: &[u8]) {
        while let Some((token, length)) = token(bytes) {
            self.apply(token);
            bytes = &bytes[length..];
        }
    }

    pub(super) fn apply(&mut self, token: Token) {
        let repeatable = self.repeatable.take();
        match token {
            Token::Text(text) => self.text(text),
            Token::Control(control @ (0x08 | b'\t' | b'\r')) => self.vt.process(&[control]),
            Token::Control(b'\n' | 0x0b | 0x0c) => self.line_feed(),
            Token::Control(shift @ (0x0e | 0x0f)) => self.state.pen.is_shifted = shift == 0x0e,
            Token::Escape { intermediate: None, last } => self.escape(last),
            Token::Escape { intermediate: Some(set @ (b'(' | b')')), last } => {
                self.state.pen.draws_lines[usize::from(set - b'(')] = last == b'0';
            }
            Token::Csi(csi) => self.csi(csi, repeatable),
            _ => {}
        }
        self.collect_scrolled();
    }

    fn text(&mut self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        self.repeatable = text.chars().next_back().filter(|last| last.width() > Some(0));
        let (row, column) = self.cursor();
        if usize::from(column) + text.len() <= self.size.columns.into() {
            self.touch(row);
        } else {
            self.read.clear();
        }
        self.send_style();
        let State { pen, clips, inserts, .. } = self.state;
        let draws_lines = pen.draws_lines[usize::from(pen.is_shifted)];
        let is_awkward = !text.is_ascii() && text.contains([char::REPLACEMENT_CHARACTER, WIDENER]);
        if !(draws_lines || clips || inserts || is_awkward) {
            return self.draw(bytes);
        }
        for character in text.chars() {
            let drawn = (character as usize).checked_sub('_' as usize).filter(|_| draws_lines);
            let character = drawn.and_then(|at| LINE_DRAWING.chars().nth(at)).unwrap_or(character);
            let width = character.width().unwrap_or(0).min(2) as u16;
            if clips && self.cursor().1 + width > self.size.columns {
                self.send(format_args!("\x1b[{}G", self.size.columns + 1 - width));
            }
            if inserts && width > 0 && self.cursor().1 < self.size.columns {
                self.send(format_args!("\x1b[{width}@"));
            }
            match character {
                // `vt100` loses a character that widens in the last column, and can panic over it later.
                WIDENER if self.is_after_narrow_last_cell() => {}
                char::REPLACEMENT_CHARACTER => self.draw(STAND_IN.as_bytes()),
                _ => self.draw(character.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
    }

    fn is_after_narrow_last_cell(&self) -> bool {
        let (row, column) = self.cursor();
        column == self.size.columns
            && self.vt().cell(row, column - 1).is_some_and(|it| !it.is_wide_continuation())
    }

    /// Odd runs of wide characters have made `vt100` panic. That must cost one screen its cells, and not
    /// every program in the process its life.
    fn draw(&mut self, text: &[u8]) {
        let drawn = catch_unwind(AssertUnwindSafe(|| self.vt.process(text)));
        debug_assert!(drawn.is_ok());
        if drawn.is_err() {
            self.escape(b'c');
        }
    }

    fn line_feed(&mut self) {
        let (row, _) = self.cursor();
        self.vt.process(b"\n");
        if row + 1 == self.region().end {
            self.read.clear();
            // On the main screen a colour left on would bleed into the next line.
            if self.vt().alternate_screen() {
                self.colour_rows(row..row + 1);
            }
        }
    }

    fn escape(&mut self, last: u8) {
        match last {
            b'D' => self.line_feed(),
            b'E' => self.play(b"\r\n"),
            b'M' => match self.cursor() {
                (row, _) if row == self.region().start => self.play(b"\x1b[T"),
                _ => self.play(b"\x1b[A"),
            },
            b'7' => {
                self.saved = self.state.pen;
                self.vt.process(b"\x1b7");
            }
            b'8' => {
                (self.state.pen, self.sent) = (self.saved, None);
                self.vt.process(b"\x1b8");
            }
            b'c' => *self = Self { scrolled: std::mem::take(&mut self.scrolled), ..Self::new(self.size) },
            _ => {}
        }
    }

    fn csi(&mut self, csi: Csi, repeatable: Option<char>) {
        match (csi.marker, csi.intermediate, csi.last) {
            (None, None, b'm') => self.state.pen.style.apply(csi.parameters),
            (None, None, b'b') => {
                let count = csi.number(0).clamp(1, self.size.columns.into());
                let text: String = repeatable.iter().cycle().take(count as usize).collect();
                self.text(text.as_bytes());
            }
            (None, None, b'h' | b'l') if csi.numbers().any(|mode| mode == 4) => {
                self.state.inserts = csi.last == b'h';
            }
            (None, None, _) | (Some(b'?'), None, b'J' | b'K') => self.edit(csi),
            (Some(b'?'), None, b'h' | b'l') => csi.numbers().for_each(|mode| self.set_mode(mode, csi.last)),
            (None, Some(b' '), b'q') => self.send(format_args!("\x1b[{} q", csi.number(0).min(7))),
            (None, Some(b'!'), b'p') => {
                self.play(b"\x1b7\x1b[r\x1b8\x1b[?25h\x1b[?1l");
                self.state = State {
                    pen: Pen { is_relative: self.saved.is_relative, ..Pen::default() },
                    ..State::default()
                };
            }
            _ => {}
        }
    }

    fn edit(&mut self, csi: Csi) {
        let largest = u32::from(self.size.rows.max(self.size.columns));
        let (first, second) = (csi.number(0).min(largest) as u16, csi.number(1).min(largest) as u16);
        let (count, last, (row, column), region) =
            (first.max(1), char::from(csi.last), self.cursor(), self.region());
        match last {
            'A'..='H' | 'd' | 'f' | '`' => self.send(format_args!("\x1b[{first};{second}{last}")),
            'a' => self.send(format_args!("\x1b[{count}C")),
            'e' => self.send(format_args!("\x1b[{count}B")),
            'I' => self.send(format_args!("\x1b[{}G", (column / 8 + count) * 8 + 1)),
            'Z' => self.send(format_args!("\x1b[{}G", column.div_ceil(8).saturating_sub(count) * 8 + 1)),
            's' => self.escape(b'7'),
            'u' => self.escape(b'8'),
            'r' => {
                let end = if second == 0 { self.size.rows } else { second.min(self.size.rows) };
                self.state.region = (count < end).then_some(count - 1..end);
                self.send(format_args!("\x1b[{count};{end}r\x1b[H"));
            }
            'J' | 'K' | 'X' | '@' | 'P' => {
                self.send_style();
                self.send(format_args!("\x1b[{first}{last}"));
                let edge = self.size.columns.saturating_sub(count).max(column);
                match last {
                    'J' => self.read.clear(),
                    '@' => self.colour(format_args!("\x1b[{count}X")),
                    'P' => self.colour(format_args!("\x1b[{}G\x1b[K\x1b[{}G", edge + 1, column + 1)),
                    _ => {}
                }
                self.touch(row);
            }
            'L' | 'M' if !region.contains(&row) => {}
            'L' | 'M' | 'S' | 'T' => {
                let top = if matches!(last, 'L' | 'M') { row } else { region.start };
                let count = count.min(region.end - top);
                self.send(format_args!("\x1b[{count}{last}"));
                self.read.clear();
                let is_downward = matches!(last, 'L' | 'T');
                self.colour_rows(if is_downward { top..top + count } else { region.end - count..region.end });
            }
            _ => {}
        }
    }

    fn set_mode(&mut self, mode: u32, last: u8) {
        let (is_on, last) = (last == b'h', char::from(last));
        match mode {
            7 => self.state.clips = !is_on,
            1048 => self.escape(if is_on { b'7' } else { b'8' }),
            47 | 1047 | 1049 if is_on == self.vt().alternate_screen() => {}
            47 | 1047 | 1049 => {
                // `vt100` has a region for each screen, where terminals have one.
                let region = self.region();
                let (row, column) = self.cursor();
                if is_on && mode == 1049 {
                    self.escape(b'7');
                }
                self.send(format_args!("\x1b[?47{last}\x1b[{};{}r", region.start + 1, region.end));
                self.send(format_args!("\x1b[?6{}", if self.state.pen.is_relative { 'h' } else { 'l' }));
                self.send(format_args!("\x1b[{}d\x1b[{}G", row + 1, column + 1));
                self.read.clear();
                match (mode, is_on) {
                    (1047 | 1049, true) => self.play(b"\x1b[2J"),
                    (1049, false) => self.escape(b'8'),
                    _ => {}
                }
            }
            1 | 6 | 9 | 25 | 1000 | 1002 | 1003 | 1005 | 1006 | 2004 => {
                if mode == 6 {
                    self.state.pen.is_relative = is_on;
                }
                self.send(format_args!("\x1b[?{mode}{last}"));
            }
            _ => {}
        }
    }

    fn region(&self) -> Range<u16> {
        self.state.region.clone().unwrap_or(0..self.size.rows)
    }

    /// Gives rows that scrolling has opened the pen's background.
    fn colour_rows(&mut self, rows: Range<u16>) {
        let back = self.cursor().0 + 1;
        rows.for_each(|row| self.colour(format_args!("\x1b[{}d\x1b[2K\x1b[{back}d", row + 1)));
    }

    fn colour(&mut self, erasure: std::fmt::Arguments) {
        if self.state.pen.style.background != Colour::Default {
            self.send_style();
            self.send(erasure);
        }
    }

    fn touch(&mut self, row: u16) {
        if let Some(read) = self.read.get_mut(usize::from(row)) {
            *read = None;
        }
    }

    fn send_style(&mut self) {
        let style = self.state.pen.style;
        if self.sent.replace(style) != Some(style) {
            self.scratch.clear();
            style.write(&mut self.scratch);
            self.vt.process(&self.scratch);
        }
    }

    fn send(&mut self, sequence: std::fmt::Arguments) {
        self.scratch.clear();
        put(&mut self.scratch, sequence);
        self.vt.process(&self.scratch);
    }

    /// `vt100` spends 32 bytes on a cell, so its scrollback is only where rows wait for us.
    fn collect_scrolled(&mut self) {
        let screen = self.vt.screen_mut();
        let count = screen.scrollback_len();
        if count > 0 {
            for offset in (1..=count).rev() {
                screen.set_scrollback(offset);
                self.scrolled.push(read_row(screen, 0));
            }
            screen.set_scrollback(0);
            screen.clear_scrollback();
        }
    }
}

pub(super) fn read_row(screen: &vt100::Screen, at: u16) -> Row {
    let columns = screen.size().1.get();
    let mut row = Row::with_capacity(columns);
    row.wraps = screen.row_wrapped(at);
    while let Some(cell) = screen.cell(at, row.columns() as u16).filter(|_| row.columns() < columns.into()) {
        let erased = Style { background: cell.bgcolor().into(), ..Style::default() };
        if !cell.has_contents() || (cell.is_wide() && row.columns() + 1 == columns.into()) {
            row.push(" ", false, erased);
            continue;
        }
        let style = Style {
            foreground: cell.fgcolor().into(),
            bold: cell.bold(),
            dim: cell.dim(),
            italic: cell.italic(),
            underline: cell.underline(),
            inverse: cell.inverse(),
            ..erased
        };
        let text = cell.contents();
        row.push(if text.starts_with(STAND_IN) { "\u{fffd}" } else { text }, cell.is_wide(), style);
    }
    row
}

fn non_zero(size: Size) -> (NonZeroU16, NonZeroU16) {
    let count = |count| NonZeroU16::new(count).unwrap_or(NonZeroU16::MIN);
    (count(size.rows), count(size.columns))
}
