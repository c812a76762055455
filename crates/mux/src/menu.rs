//! What both hosts draw at the foot of the screen: the two status rows, and the menu.
//!
//! The first row is a [`tab`] for each window and, on the right, [`waiting`]. The second is a note and,
//! on the right, the [`hint`]. While the prefix is pending, the [`menu`] takes the second row's place.

use ptln_vocabulary::Activity;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::{Action, Binding, KEYMAP, Key, Label, Request};

/// The most rows that the menu takes at 80 columns or more.
pub(crate) const MENU_ROWS: usize = 4;

pub(crate) const SHELL_NAME: &str = "shell";
/// The note of a pane whose program failed.
pub(crate) const FAILED_NOTE: &str = "It failed. Press Enter to close this pane";
/// The note of a pane that is scrolled back.
pub(crate) const SCROLL_NOTE: &str = "Scrolled back: ↑ ↓ PgUp PgDn to move, q to return";

const NAME_COLUMNS: usize = 24;
const NOTE_COLUMNS: usize = 400;
const GAP: &str = "  ";

/// Each keeps the terminal's own background, and none is needed to read the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    Dim,
    /// Bold cyan.
    Key,
    /// Bold and reversed.
    Current,
    /// Green.
    Busy,
    /// Bold yellow.
    Alert,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub text: String,
    pub style: Style,
}

pub(crate) fn piece(text: impl Into<String>, style: Style) -> Piece {
    Piece { text: text.into(), style }
}

pub(crate) fn width(pieces: &[Piece]) -> usize {
    pieces.iter().map(|piece| piece.text.width()).sum()
}

/// A window goes by its active pane's name and activity, but is waiting if any of its panes is.
pub(crate) fn tab(number: &str, name: &str, activity: Option<Activity>, is_current: bool) -> Vec<Piece> {
    let mark = activity.map(|activity| format!(" {}", activity.mark())).unwrap_or_default();
    let mark_style = match activity {
        Some(Activity::Working) => Style::Busy,
        Some(Activity::Waiting) => Style::Alert,
        Some(Activity::Idle) => Style::Dim,
        None => Style::Plain,
    };
    if is_current {
        return vec![piece(format!(" {number} {name}{mark} "), Style::Current)];
    }
    let name_style = if activity == Some(Activity::Waiting) { Style::Alert } else { Style::Plain };
    vec![
        piece(format!(" {number} "), Style::Dim),
        piece(name, name_style),
        piece(format!("{mark} "), mark_style),
    ]
}

/// Shown when any pane is.
pub(crate) fn waiting(count: &str) -> Vec<Piece> {
    vec![piece(format!(" {count} waiting "), Style::Alert)]
}

pub(crate) fn hint() -> Vec<Piece> {
    vec![piece(" ctrl-\\", Style::Key), piece(" menu ", Style::Dim)]
}

/// Every binding: in columns where those fit in `columns`, and otherwise run together.
pub(crate) fn menu(columns: usize) -> Vec<Vec<Piece>> {
    let fits = |rows: &Vec<Vec<Piece>>| rows.iter().all(|row| width(row) <= columns);
    (1..=MENU_ROWS).map(in_columns).find(fits).unwrap_or_else(|| run_together(columns))
}

fn in_columns(height: usize) -> Vec<Vec<Piece>> {
    let mut rows = vec![Vec::new(); height];
    for column in KEYMAP.chunks(height) {
        let key_width = column.iter().map(|binding| key_name(binding.key).width()).max().unwrap_or(0);
        let start = rows.iter().map(|row| width(row)).max().filter(|&end| end > 0);
        let start = start.map_or(1, |end| end + GAP.len());
        for (row, binding) in rows.iter_mut().zip(column) {
            let padding = start - width(row) + key_width - key_name(binding.key).width();
            row.push(piece(" ".repeat(padding), Style::Plain));
            row.extend(entry(binding));
        }
    }
    rows
}

fn run_together(columns: usize) -> Vec<Vec<Piece>> {
    let mut rows: Vec<Vec<Piece>> = Vec::new();
    for entry in KEYMAP.iter().map(entry) {
        match rows.last_mut().filter(|row| width(row) + GAP.len() + width(&entry) <= columns) {
            Some(row) => row.extend([piece(GAP, Style::Plain)].into_iter().chain(entry)),
            None => rows.push([piece(" ", Style::Plain)].into_iter().chain(entry).collect()),
        }
    }
    rows
}

fn entry(binding: &Binding) -> [Piece; 2] {
    [piece(key_name(binding.key), Style::Key), piece(format!(" {}", binding.name), Style::Plain)]
}

fn key_name(key: Key) -> String {
    match key {
        Key::Char(character) => character.into(),
        Key::Digit => "1-9".into(),
        Key::Arrow => "←→".into(),
        Key::Tab => "tab".into(),
        Key::Escape => "esc".into(),
        Key::Prefix => "^\\".into(),
    }
}

/// What the window of a request is called.
pub(crate) fn dialog_name(request: Request) -> &'static str {
    let binding = KEYMAP.iter().find(|binding| binding.action == Action::Request(request));
    binding.map_or(request.word(), |binding| binding.name)
}

/// A label as hosts are given it: short, and free of anything that a terminal would act on.
pub(crate) fn presentable(label: Label) -> Label {
    Label { name: one_line(&label.name, NAME_COLUMNS), note: announcement(&label.note), ..label }
}

pub(crate) fn announcement(text: &str) -> String {
    one_line(text, NOTE_COLUMNS)
}

fn one_line(text: &str, columns: usize) -> String {
    let line = text.replace(char::is_control, " ");
    if line.width() <= columns {
        return line;
    }
    let mut used = 0;
    let fitting = line.chars().take_while(|character| {
        used += character.width().unwrap_or(0);
        used < columns
    });
    fitting.chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(rows: &[Vec<Piece>]) -> String {
        let line = |row: &Vec<Piece>| row.iter().map(|piece| piece.text.as_str()).collect::<String>() + "\n";
        rows.iter().map(line).collect()
    }

    #[test]
    fn the_menu_is_whole_at_every_width() {
        for columns in 20..300 {
            let rows = menu(columns);
            assert!(rows.iter().all(|row| width(row) <= columns), "{columns}");
            assert!(columns < 80 || rows.len() <= MENU_ROWS, "{columns}");
            let text = text(&rows);
            assert!(KEYMAP.iter().all(|binding| text.contains(binding.name)), "{text}");
        }
    }

    #[test]
    fn names_are_one_short_line() {
        assert_eq!(one_line("a\x1b[2Jb\nc", 24), "a [2Jb c");
        assert_eq!(one_line("日本語の名前", 12), "日本語の名前");
        assert_eq!(one_line("日本語の名前", 8), "日本語…");
    }
}
