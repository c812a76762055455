//! Telling from an engine's screen what it is doing.
//!
//! A reply can quote anything, so only the frame counts: what a UI draws below the conversation, and
//! in the columns that it keeps replies out of.

use ptln_vocabulary::{Activity, Engine};

use super::ui;

/// `None` when it cannot be told. Waiting is any dialog, and idle is the engine's prompt.
pub fn read_screen(engine: Engine, title: &str, screen: &str) -> Option<Activity> {
    (ui(engine).activity)(&Screen::new(title, screen))
}

/// Whether the person has unsent text at the prompt, so that nothing else may be typed there.
pub fn has_draft(engine: Engine, screen: &str) -> bool {
    (ui(engine).has_draft)(&Screen::new("", screen))
}

pub(crate) struct Screen<'a> {
    pub(crate) title: &'a str,
    pub(crate) text: &'a str,
    /// Those that are not blank, with their indentation.
    pub(crate) lines: Vec<&'a str>,
}

impl<'a> Screen<'a> {
    fn new(title: &'a str, text: &'a str) -> Self {
        Self { title, text, lines: text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect() }
    }

    /// The lowest line, without its indentation.
    pub(crate) fn last(&self) -> &'a str {
        self.lines.last().map_or("", |line| line.trim_start())
    }

    /// What lies above the lowest line that `is_mark` accepts, and what lies from there down.
    pub(crate) fn split(&self, is_mark: impl Fn(&str) -> bool) -> Option<(&[&'a str], &[&'a str])> {
        Some(self.lines.split_at(self.lines.iter().rposition(|line| is_mark(line))?))
    }
}

/// Whether one of `lines` has one of the lower-case `phrases`, in any case.
pub(crate) fn says(lines: &[&str], phrases: &[&str]) -> bool {
    lines
        .iter()
        .map(|line| line.to_lowercase())
        .any(|line| phrases.iter().any(|phrase| line.contains(phrase)))
}

/// The lowest `count` of `lines`.
pub(crate) fn lowest<'a, 'b>(lines: &'a [&'b str], count: usize) -> &'a [&'b str] {
    &lines[lines.len().saturating_sub(count)..]
}

/// A line across the screen. Replies are indented, so none can draw it.
pub(crate) fn is_rule(line: &str) -> bool {
    line.starts_with("───")
}

pub(crate) fn is_braille(c: char) -> bool {
    ('\u{2801}'..='\u{28ff}').contains(&c)
}
