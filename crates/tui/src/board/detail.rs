//! One card in full, beside its log. Once it shows a commit that could be accepted, it keeps to that.

use crossterm::event::KeyCode;
use ptln_board::{Board, Card, Column, Detail, Error, Log, Move, render};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use crate::screen::Input;
use crate::style::{ACCENT, BAD, BOLD, DIM, GOOD, PLAIN, WARN};
use crate::text::{fold, lines};

const LOG_BYTES: usize = 64 << 10;
/// From this width on the log is beside the rest, and not below it.
const WIDE: u16 = 130;

pub(super) struct DetailPage {
    detail: Detail,
    /// Why it no longer follows its card.
    pub(super) news: Option<String>,
    is_busy: bool,
    log: Log,
    printed: String,
    /// Whether the log has the whole page, and the keys.
    pub(super) is_on_log: bool,
    /// The detail's, and the log's.
    panes: [Pane; 2],
}

#[derive(Default)]
struct Pane {
    /// As laid out for that width.
    content: Option<(u16, Vec<Line<'static>>)>,
    /// `None` keeps to the end.
    top: Option<usize>,
    height: usize,
}

/// Why what was `shown` of a card is no longer to be replaced by what it is `now`.
pub(super) fn news_of(shown: &Card, now: &Result<Card, Error>) -> Option<String> {
    let old = shown.commit.as_deref().map(ptln_git::short);
    match now {
        Ok(now) if shown.commit.is_none() || now.commit == shown.commit => {
            let is_reopened = can_be_taken(shown) && !can_be_taken(now) && now.column < Column::Review;
            is_reopened.then(|| format!("It has changed, and is now {}. g shows that", now.state))
        }
        Ok(now) => {
            let new = now.commit.as_deref().map_or("no commit", ptln_git::short);
            Some(format!("It has changed: this is {}, and it now has {new}. g shows that", old?))
        }
        Err(error) => Some(format!("It has changed: {error}")),
    }
}

fn can_be_taken(card: &Card) -> bool {
    card.moves.iter().any(|it| matches!(it, Move::Accept | Move::Land))
}

impl DetailPage {
    pub(super) async fn open(board: &Board, card: &Card) -> Result<Self, Error> {
        let detail = board.detail(&card.id).await?;
        let (log, is_busy) = (board.log(&detail.card.id, LOG_BYTES as u64), detail.card.busy);
        let panes = [Pane { top: Some(0), ..Pane::default() }, Pane::default()];
        let mut page =
            Self { detail, news: None, is_busy, log, printed: String::new(), is_on_log: false, panes };
        page.read_log();
        Ok(page)
    }

    pub(super) fn card(&self) -> &Card {
        &self.detail.card
    }

    pub(super) fn is_busy(&self) -> bool {
        self.is_busy
    }

    pub(super) async fn follow(&mut self, board: &Board) -> Result<(), Error> {
        let (now, detail) = match board.detail(&self.card().id).await {
            Ok(detail) => (Ok(detail.card.clone()), Some(detail)),
            Err(error) if error.is_usage() => (Err(error), None),
            Err(error) => return Err(error),
        };
        self.news = news_of(self.card(), &now).filter(|_| can_be_taken(self.card()) || now.is_err());
        self.is_busy = now.is_ok_and(|card| card.busy);
        if let Some(detail) = detail.filter(|detail| self.news.is_none() && *detail != self.detail) {
            if detail.card.id != self.card().id {
                self.log = board.log(&detail.card.id, LOG_BYTES as u64);
            }
            (self.detail, self.panes[0].content) = (detail, None);
        }
        self.read_log();
        Ok(())
    }

    pub(super) fn read_log(&mut self) {
        let more = self.log.read().unwrap_or_else(|error| {
            self.is_busy = false;
            format!("\nThe log could not be read: {error}\n")
        });
        if !more.is_empty() {
            self.printed += &more;
            // Not under a reader who has scrolled back, unless it is a flood.
            let kept = if self.panes[1].top.is_some() { 8 * LOG_BYTES } else { LOG_BYTES };
            self.printed.drain(..self.printed.floor_char_boundary(self.printed.len().saturating_sub(kept)));
            self.panes[1].content = None;
        }
    }

    /// Whether `input` was for moving.
    pub(super) fn steer(&mut self, input: &Input) -> bool {
        let pane = &mut self.panes[usize::from(self.is_on_log)];
        let last = pane.content.as_ref().map_or(0, |(_, lines)| lines.len()).saturating_sub(pane.height);
        let at = pane.top.unwrap_or(last).min(last);
        let to = match input {
            Input::Key(KeyCode::Tab) => {
                self.is_on_log = !self.is_on_log;
                return true;
            }
            Input::Key(KeyCode::Char('g')) => None,
            Input::Key(KeyCode::Char(' ')) => Some((at + pane.height).min(last)),
            input => input.moves(at, last, pane.height),
        };
        to.map(|to| pane.top = Some(to).filter(|&to| to < last || !self.is_on_log)).is_some()
    }

    pub(super) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect) {
        let share = |log| [Constraint::Fill(1), log];
        let [about, log] = match () {
            () if self.is_on_log => [Rect::default(), area],
            () if self.printed.is_empty() => [area, Rect::default()],
            () if area.width >= WIDE => Layout::horizontal(share(Constraint::Fill(1))).spacing(3).areas(area),
            () => Layout::vertical(share(Constraint::Length(area.height / if self.is_busy { 2 } else { 4 })))
                .areas(area),
        };
        let [rule, log] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(log);
        let name = if self.is_busy { "Log, live " } else { "Log " };
        frame.render_widget(
            Line::from(vec![Span::styled(name, BOLD), Span::styled("─".repeat(rule.width.into()), DIM)]),
            rule,
        );
        let [about_pane, log_pane] = &mut self.panes;
        about_pane.draw(frame, about, |width| lay_out(&self.detail, width));
        log_pane.draw(frame, log, |width| match self.printed.as_str() {
            "" => lines("Nothing has been printed yet.", width, DIM),
            printed => {
                let style = |line: String| {
                    Line::styled(line.clone(), if line.starts_with("── ") { ACCENT } else { PLAIN })
                };
                fold(printed, width).into_iter().map(style).collect()
            }
        });
    }
}

impl Pane {
    fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, lay_out: impl FnOnce(usize) -> Vec<Line<'static>>) {
        if area.is_empty() {
            return;
        }
        self.content.take_if(|(width, _)| *width != area.width);
        let (_, lines) = self.content.get_or_insert_with(|| (area.width, lay_out(area.width.into())));
        self.height = area.height.into();
        let last = lines.len().saturating_sub(self.height);
        let top = self.top.unwrap_or(last).min(last);
        let mut shown: Vec<_> = lines.iter().skip(top).take(self.height).cloned().collect();
        if let Some(line) = shown.last_mut().filter(|_| top < last && self.height > 2) {
            *line = Line::styled(format!("↓ {} more lines", last - top + 1), DIM);
        }
        frame.render_widget(Paragraph::new(shown), area);
    }
}

/// The text that `ptln board show` prints, less its title, with its headings and its marks picked out.
fn lay_out(detail: &Detail, width: usize) -> Vec<Line<'static>> {
    let (text, mut out, mut has_marks) = (render::detail(detail), Vec::new(), false);
    for (at, line) in text.lines().skip(1).enumerate() {
        let is_heading = at > 0 && !line.is_empty() && !line.starts_with(' ');
        if is_heading {
            has_marks = line == "Criteria" || line.starts_with("Checks");
        }
        let marks = [("  ✓", GOOD), ("  ✗", BAD), ("  !", WARN)];
        let mark = marks.into_iter().find(|(mark, _)| has_marks && line.starts_with(mark));
        let style = if is_heading {
            BOLD
        } else if has_marks && line.starts_with("    ") {
            DIM
        } else {
            PLAIN
        };
        let mut folded = if line.is_empty() { vec![Line::default()] } else { lines(line, width, style) };
        if let Some((mark, style)) = mark {
            let rest = folded[0].to_string().trim_start_matches(mark).to_owned();
            folded[0] = Line::from(vec![Span::styled(mark, style), Span::raw(rest)]);
        }
        out.extend(folded);
    }
    out
}
