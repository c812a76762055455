//! A diff to read, and to comment on line by line. Only what comes into sight is coloured, so its size is no matter.

mod patch;
mod syntax;
mod words;

use std::collections::BTreeMap;

use crossterm::event::KeyCode;
pub(crate) use patch::Place;
use patch::{Kind, Patch};
use ptln_vocabulary::text::count;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthChar;

use crate::dialog::page_frame;
use crate::screen::{Input, Interruption, Screen};
use crate::style::{ACCENT, BAD, BOLD, DIM, GOOD, SELECTED, WARN, hints};
use crate::text::{clip, fold};

/// A longer line is machine-made, and says how much of it is left out.
const MAX_FOLDS: usize = 16;

pub(crate) struct DiffView {
    patch: Patch,
    /// By row.
    comments: BTreeMap<usize, String>,
    at: usize,
    top: usize,
    /// Where it was last drawn, and the row on each line of that.
    shown: (Rect, Vec<usize>),
}

impl Screen {
    pub(crate) async fn read_diff(&mut self, title: &str, patch: &str) -> Result<(), Interruption> {
        let mut view = DiffView::new(patch);
        loop {
            self.draw_passing(|frame| {
                let keys =
                    [("↑↓", "move"), ("space", "page"), ("n N", "change"), ("] [", "file"), ("esc", "back")];
                let body = page_frame(frame, title, &view.position(), hints(&keys, frame.area().width));
                view.draw(frame, body);
            })?;
            match self.input().await? {
                input if input.is_back() || input == Input::Key(KeyCode::Enter) => return Ok(()),
                input => view.steer(&input),
            }
        }
    }
}

impl DiffView {
    pub(crate) fn new(patch: &str) -> Self {
        Self {
            patch: Patch::parse(patch),
            comments: BTreeMap::new(),
            at: 0,
            top: 0,
            shown: Default::default(),
        }
    }

    pub(crate) fn position(&self) -> String {
        let Patch { files, rows, .. } = &self.patch;
        let (added, removed) = files.iter().fold((0, 0), |sum, it| (sum.0 + it.added, sum.1 + it.removed));
        let at = rows.len().min(self.at + 1);
        format!("{} +{added} -{removed} · {at}/{}", count(files.len(), "file"), rows.len())
    }

    /// The line that the cursor is on, with any comment that it has.
    pub(crate) fn here(&self) -> Option<(Place<'_>, &str)> {
        Some((self.patch.place(self.at)?, self.comments.get(&self.at).map_or("", String::as_str)))
    }

    /// An empty one takes the line's comment away.
    pub(crate) fn comment_here(&mut self, comment: String) {
        match comment.is_empty() {
            true => self.comments.remove(&self.at),
            false => self.comments.insert(self.at, comment),
        };
    }

    pub(crate) fn comments(&self) -> impl Iterator<Item = (Place<'_>, &str)> {
        self.comments.iter().filter_map(|(&row, comment)| Some((self.patch.place(row)?, comment.as_str())))
    }

    pub(crate) fn forget_comments(&mut self) {
        self.comments.clear();
    }

    pub(crate) fn steer(&mut self, input: &Input) {
        let (rows, (area, shown)) = (&self.patch.rows, &self.shown);
        let page = shown.last().map_or(1, |last| last.saturating_sub(self.top).max(1));
        let is_change = |at: usize| matches!(rows[at].kind, Kind::Added | Kind::Removed);
        let starts_change = |&at: &usize| is_change(at) && !is_change(at - 1);
        let starts_file = |&at: &usize| rows[at].kind == Kind::File;
        let (mut before, mut after) = ((0..self.at).rev(), self.at + 1..rows.len());
        let (to, lead) = match input {
            Input::Key(KeyCode::Char('n')) => (after.find(starts_change), Some(3)),
            Input::Key(KeyCode::Char('N')) => (before.find(starts_change), Some(3)),
            Input::Key(KeyCode::Char(']') | KeyCode::Tab) => (after.find(starts_file), Some(0)),
            Input::Key(KeyCode::Char('[') | KeyCode::BackTab) => (before.find(starts_file), Some(0)),
            Input::Key(KeyCode::Char(' ') | KeyCode::PageDown) => {
                (Some((self.top + page).min(rows.len().saturating_sub(1))), Some(0))
            }
            Input::Click { row, .. } => {
                (row.checked_sub(area.y).and_then(|line| shown.get(usize::from(line)).copied()), None)
            }
            input => (input.moves(self.at, rows.len().saturating_sub(1), page), None),
        };
        if let Some(to) = to {
            self.at = to;
            self.top = lead.map_or(self.top, |lead| to.saturating_sub(lead));
        }
    }

    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect) {
        if self.patch.rows.is_empty() {
            return frame.render_widget(Line::styled(" Nothing has changed.", DIM), area);
        }
        let (width, height) = (usize::from(area.width), usize::from(area.height).saturating_sub(1));
        let (mut first, mut used) = (self.at, self.lines(self.at, width).len());
        while first > self.top {
            used += self.lines(first - 1, width).len();
            if used > height {
                break;
            }
            first -= 1;
        }
        self.top = first;
        // The file's name stays in sight.
        let heading = self.patch.files[self.patch.rows[first].file].row;
        let (mut lines, mut shown) = (Vec::new(), Vec::new());
        for row in (heading < first).then_some(heading).into_iter().chain(first..self.patch.rows.len()) {
            if lines.len() > height {
                break;
            }
            lines.extend(self.lines(row, width));
            shown.resize(lines.len(), row);
        }
        frame.render_widget(Paragraph::new(lines), area);
        self.shown = (area, shown);
    }

    fn lines(&mut self, at: usize, width: usize) -> Vec<Line<'static>> {
        self.patch.colour_around(at);
        let (row, digits) = (&self.patch.rows[at], self.patch.digits);
        let pointer = Span::styled(if at == self.at { "❯" } else { " " }, SELECTED);
        let (sign, style) = match row.kind {
            Kind::File => return vec![self.heading(pointer, row.file, width)],
            Kind::Note => {
                let note = clip(&row.text, width.saturating_sub(digits + 2));
                return vec![Line::from(vec![pointer, Span::styled(format!("{:digits$} {note}", ""), DIM)])];
            }
            Kind::Added => ("+", GOOD),
            Kind::Removed => ("-", BAD),
            Kind::Same => (" ", DIM),
        };
        let room = width.saturating_sub(digits + 3).max(8);
        let mut lines = Vec::new();
        for (fold, spans) in fold_styled(&row.text, |at| row.style_at(at), room).into_iter().enumerate() {
            let number = if fold == 0 { row.number.to_string() } else { "↪".to_owned() };
            let margin = [
                if fold == 0 { pointer.clone() } else { Span::raw(" ") },
                Span::styled(format!("{number:>digits$} "), if at == self.at { SELECTED } else { style }),
                Span::styled(sign, style.bold()),
            ];
            lines.push(Line::from_iter(margin.into_iter().chain(spans)));
        }
        let comment = self.comments.get(&at).into_iter().flat_map(|it| fold(it, room.saturating_sub(1)));
        lines.extend(comment.map(|line| Line::styled(format!(" {:digits$} ┃ {line}", ""), WARN)));
        lines
    }

    fn heading(&self, pointer: Span<'static>, file: usize, width: usize) -> Line<'static> {
        let file = &self.patch.files[file];
        Line::from(vec![
            pointer,
            Span::styled("── ", ACCENT),
            Span::styled(clip(&file.path, width.saturating_sub(16)), BOLD),
            Span::styled(format!(" +{}", file.added), GOOD),
            Span::styled(format!(" -{} ", file.removed), BAD),
            Span::styled("─".repeat(width), ACCENT),
        ])
    }
}

/// Folds between any two characters, since code that runs off the edge would go unread.
fn fold_styled(text: &str, style_at: impl Fn(usize) -> Style, width: usize) -> Vec<Vec<Span<'static>>> {
    let (mut folds, mut spans, mut used) = (Vec::new(), Vec::<Span<'static>>::new(), 0);
    for (at, c) in text.char_indices() {
        if used + c.width().unwrap_or(0) > width {
            folds.push(std::mem::take(&mut spans));
            used = 0;
            if folds.len() == MAX_FOLDS {
                spans.push(Span::styled(format!("… {} more bytes", text.len() - at), WARN));
                break;
            }
        }
        used += c.width().unwrap_or(0);
        match (spans.last_mut(), style_at(at)) {
            (Some(last), style) if last.style == style => last.content.to_mut().push(c),
            (_, style) => spans.push(Span::styled(c.to_string(), style)),
        }
    }
    folds.push(spans);
    folds
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;
    use ratatui::buffer::Buffer;

    use super::*;
    use crate::style::{ADDED_WORDS, KEYWORD, LITERAL, REMOVED_WORDS};

    const PATCH: &str = "diff --git a/a b.rs b/a b.rs\nindex 1..2 100644\n--- a/a b.rs\t\n+++ b/a b.rs\t\n\
        @@ -9,3 +9,3 @@ mod a\n fn f() {\n--- one(\"x\");\n+-- two(\"x\"); // and a long remark\n }\n\
        diff --git a/x b/y\nsimilarity index 100%\nrename from x\nrename to y\n";

    fn draw(view: &mut DiffView, width: u16, height: u16) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| view.draw(frame, frame.area())).unwrap().buffer.clone()
    }

    #[test]
    fn lines_are_numbered_folded_coloured_and_commented_on() {
        let mut view = DiffView::new(PATCH);
        view.steer(&Input::Key(KeyCode::Char('n')));
        view.comment_here("Why?".to_owned());
        let screen = draw(&mut view, 30, 10);
        let row = |y| (0..30).map(|x| screen[(x, y)].symbol()).collect::<String>().trim_end().to_owned();
        let expected = [
            " ── a b.rs +1 -1 ─────────────",
            "     ⋯ mod a",
            "   9  fn f() {",
            "❯ 10 --- one(\"x\");",
            "     ┃ Why?",
            "  10 +-- two(\"x\"); // and a lo",
            "   ↪ +ng remark",
            "  11  }",
            " ── y +0 -0 ──────────────────",
            "     rename from x",
        ];
        assert_eq!((0..10).map(row).collect::<Vec<_>>(), expected);
        for (x, y, style) in
            [(6, 2, KEYWORD.dim()), (9, 3, REMOVED_WORDS), (9, 5, ADDED_WORDS), (14, 5, LITERAL)]
        {
            assert_eq!((Some(screen[(x, y)].fg), screen[(x, y)].modifier), (style.fg, style.add_modifier));
        }
        let (place, _) = view.comments().next().unwrap();
        assert_eq!((place.path, place.line, place.is_removed), ("a b.rs", 10, true));
    }

    #[test]
    fn only_what_is_in_sight_is_coloured() {
        let lines: String = (0..100_000).map(|n| format!("+let a{n} = {n};\n")).collect();
        let mut view = DiffView::new(&format!("diff --git a/a.rs b/a.rs\n@@ -0,0 +1,100000 @@\n{lines}"));
        view.steer(&Input::Key(KeyCode::End));
        draw(&mut view, 80, 24);
        let coloured = view.patch.rows.iter().filter(|row| !row.marks.is_empty()).count();
        assert!((24..1000).contains(&coloured), "{coloured}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_patch_is_inert_at_any_size(
            patch in "((diff --git a/a.rs b/a.rs|@@ -1 \\+1 @@|[-+ ])[ -~\\x00-\\x1b日é]{0,20}\n){0,12}",
            keys in "[nN\\[\\] jkG]{0,8}", width in 0..30u16, height in 0..8u16,
        ) {
            let mut view = DiffView::new(&patch);
            for key in keys.chars() {
                view.steer(&Input::Key(KeyCode::Char(key)));
                draw(&mut view, width, height);
            }
            prop_assert!(view.patch.rows.iter().all(|row| !row.text.contains(char::is_control)));
        }
    }
}
