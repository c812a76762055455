//! The form for filing a task. It outlasts being closed or refused, so nothing typed is lost.

use crossterm::event::KeyCode;
use ptln_plan::Note;
use ptln_vocabulary::Criterion;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Padding, Paragraph};

use crate::field::Field;
use crate::screen::Input;
use crate::style::{BAD, BOLD, DIM, SELECTED};
use crate::text::lines;

const LABELS: [(&str, &str); 3] = [
    ("Title", ""),
    ("Document", "what to build, and in which files"),
    ("Check", "a command that fails now, and passes once it is done"),
];

pub(super) struct Form {
    fields: [Field; 3],
    at: usize,
    pub(super) is_open: bool,
    /// What the gate said last.
    pub(super) refusal: String,
}

impl Default for Form {
    fn default() -> Self {
        let fields = [Field::default(), Field::paragraphs(), Field::default()];
        Self { fields, at: 0, is_open: false, refusal: String::new() }
    }
}

impl Form {
    pub(super) fn is_blank(&self) -> bool {
        self.fields.iter().all(|field| field.text().trim().is_empty())
    }

    pub(super) fn note(&self) -> Note {
        let [title, document, check] = self.fields.each_ref().map(|field| field.text().trim().to_owned());
        let check = Some(check).filter(|check| !check.is_empty());
        let criteria = check.map(|check| vec![Criterion { command: Some(check), ..Criterion::default() }]);
        Note { title: Some(title), document: Some(document), criteria, ..Note::default() }
    }

    /// Whether it is to be filed now.
    pub(super) fn edit(&mut self, input: &Input) -> bool {
        match input {
            Input::Control('s') => return true,
            Input::Key(KeyCode::Enter) if self.at == 2 => return true,
            input if self.fields[self.at].edit(input) => {}
            Input::Key(KeyCode::Tab | KeyCode::Enter | KeyCode::Down) => self.at = (self.at + 1) % 3,
            Input::Key(KeyCode::BackTab | KeyCode::Up) => self.at = (self.at + 2) % 3,
            _ => {}
        }
        false
    }

    pub(super) fn draw(&self, frame: &mut Frame<'_>, area: Rect) {
        let refusal = lines(&self.refusal, area.width.into(), BAD);
        let heights = [Constraint::Length(3), Constraint::Max(12), Constraint::Length(3)];
        let below = Constraint::Min((refusal.len() as u16).min(area.height.saturating_sub(9)));
        let areas = Layout::vertical(heights.into_iter().chain([below])).split(area);
        for (at, (field, (label, about))) in self.fields.iter().zip(LABELS).enumerate() {
            let [head, body, _] =
                Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)])
                    .areas(areas[at]);
            let style = if at == self.at { SELECTED } else { BOLD };
            frame.render_widget(
                Line::from(vec![Span::styled(label, style), Span::styled(format!("  {about}"), DIM)]),
                head,
            );
            let edge = Block::new().borders(Borders::LEFT).padding(Padding::left(1));
            let edge = edge.border_style(if at == self.at { SELECTED } else { DIM });
            frame.render_widget(&edge, body);
            let cursor = field.show(frame, edge.inner(body));
            if at == self.at {
                frame.set_cursor_position(cursor);
            }
        }
        frame.render_widget(Paragraph::new(refusal), areas[3]);
    }
}
