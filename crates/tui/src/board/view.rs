//! Drawing whichever page has the screen, and what is said below it.

use ptln_board::{Card, Move, render};
use ptln_vocabulary::{Author, text};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Padding, Paragraph};

use super::grid::joined;
use super::tiles::Subject;
use super::{BoardView, Notice};
use crate::dialog::page_frame;
use crate::style::{ACCENT, BAD, BOLD, DIM, GOOD, PLAIN, WARN, hints};
use crate::text::{clip, lines};

type Keys = Vec<(&'static str, &'static str)>;

const NOTHING_YET: [(&str, &str); 3] = [
    ("D", "describe a problem, and plan it with an agent"),
    ("n", "file a task that you can already specify"),
    ("S", "import an issue"),
];

impl BoardView {
    pub(super) fn draw(&mut self, frame: &mut Frame<'_>) {
        let width = usize::from(frame.area().width).saturating_sub(2);
        let keys = hints(&self.keys(), frame.area().width);
        let (title, corner) = self.heading();
        let body = page_frame(frame, &title, &corner, keys);
        let mut below = self.status(width);
        if below.len() > usize::from(body.height) * 2 / 3 {
            below.truncate((usize::from(body.height) * 2 / 3).saturating_sub(1));
            below.push(Line::styled("…", BAD));
        }
        let [body, status] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(below.len() as u16)]).areas(body);
        frame.render_widget(Paragraph::new(below), padded(status));
        if self.form.is_open {
            self.form.draw(frame, padded(body));
        } else if let Some(page) = &mut self.diff {
            page.view.draw(frame, body);
        } else if let Some(page) = &mut self.detail {
            page.draw(frame, padded(body));
        } else if let Some(page) = &mut self.source {
            page.draw(frame, body);
        } else {
            self.grid.draw(frame, body, self.hand);
            if self.grid.selected().is_none() {
                draw_welcome(frame, body);
            }
        }
    }

    fn heading(&self) -> (String, String) {
        if self.form.is_open {
            ("File work".to_owned(), "filing starts nothing".to_owned())
        } else if let Some(page) = &self.diff {
            let commit = page.card.commit.as_deref().map_or("", ptln_git::short);
            (format!("{commit} {}", page.card.title), page.view.position())
        } else if let Some(page) = &self.detail {
            (page.card().title.clone(), page.card().id.to_string())
        } else if let Some(page) = &self.source {
            (page.title(), "read only".to_owned())
        } else {
            let planner = self.board.planner();
            let name = planner.repo().file_name().unwrap_or_default().to_string_lossy();
            let corner = if planner.author() == Author::Person { "" } else { "an agent cannot make moves" };
            (format!("Board of {name}"), corner.to_owned())
        }
    }

    /// What has changed, is going on or has come of it. On the columns it always takes the same room, if it fits.
    fn status(&self, width: usize) -> Vec<Line<'static>> {
        let is_on_columns = !self.form.is_open && self.diff.is_none() && self.detail.is_none();
        let news = self
            .diff
            .as_ref()
            .map_or(self.detail.as_ref().and_then(|it| it.news.as_ref()), |it| it.news.as_ref());
        let mut said: Vec<_> = news.iter().flat_map(|news| lines(news, width, WARN)).collect();
        said.extend(
            self.jobs
                .pending
                .iter()
                .map(|(_, doing)| Line::styled(clip(&format!("{doing}…"), width), ACCENT)),
        );
        said.extend(match &self.notice {
            Some(Notice::Said(text)) => lines(text, width, GOOD),
            Some(Notice::Failed(text)) => lines(text, width, BAD),
            None => Vec::new(),
        });
        if !is_on_columns {
            return said;
        }
        let mut about = match (&self.source, self.card()) {
            (Some(page), _) => page.about(width),
            (None, Some(card)) => self.about(card, width),
            (None, None) => Vec::new(),
        };
        about.truncate(3_usize.saturating_sub(said.len()));
        about.resize(3_usize.saturating_sub(said.len()), Line::default());
        [vec![Line::styled("─".repeat(width), DIM)], about, said].concat()
    }

    fn about(&self, card: &Card, width: usize) -> Vec<Line<'static>> {
        let id = format!("  {}", card.id);
        let title = Span::styled(clip(&card.title, width.saturating_sub(id.len())), BOLD);
        let facts = [card.state.clone()].into_iter().chain(render::facts(card));
        let has_changed = self.seen.as_ref().zip(self.sighting()).is_some_and(|(seen, now)| {
            seen.key == now.key && seen.commit.is_some() && seen.commit != now.commit
        });
        let news = has_changed.then(|| ("changed since you chose it".to_owned(), WARN));
        let facts: Vec<_> = news.into_iter().chain(facts.map(|fact| (fact, DIM))).collect();
        let note = card.note.as_ref().map(|note| Line::styled(clip(note, width), WARN));
        [Line::from(vec![title, Span::styled(id, DIM)]), Line::from(joined(&facts, width))]
            .into_iter()
            .chain(note)
            .collect()
    }

    fn keys(&self) -> Keys {
        if self.form.is_open {
            return vec![("tab", "next"), ("ctrl-s", "file it"), ("esc", "put it aside")];
        } else if self.hand.is_some() {
            return vec![("↑↓←→", "place"), ("↵", self.drop_label()), ("esc", "put it back")];
        } else if let Some(page) = &self.diff {
            let send = (page.view.comments().count() > 0).then_some(("ctrl-s", "send comments"));
            let rest =
                [("a", "moves"), ("n N", "change"), ("] [", "file"), ("space", "page"), ("esc", "back")];
            return [("c", "comment")].into_iter().chain(send).chain(rest).collect();
        } else if self.source.is_some() && self.detail.is_none() {
            let keys = [("i", "import"), ("↵", "detail"), ("o", "open"), ("p", "project"), ("S", "source")];
            return [&keys[..], &[("g", "refresh"), ("esc", "our board")]].concat();
        }
        let card = self.card();
        let usual = match (card, self.grid.selected().map(|tile| &tile.subject)) {
            (Some(card), _) => card.moves.first().map(|&usual| Move::label(usual)),
            (_, Some(Subject::Heading(_, hidden))) => Some(if hidden.is_empty() { "fold" } else { "unfold" }),
            _ => None,
        };
        let (has_tile, is_detail) = (self.grid.selected().is_some(), self.detail.is_some());
        let keys = [
            usual.map(|label| ("↵", label)),
            has_tile.then_some(("a", "moves")),
            if is_detail { Some(("tab", "log")) } else { has_tile.then_some(("d", "detail")) },
            card.and_then(|card| card.commit.as_ref()).map(|_| ("r", "diff")),
            card.and_then(|card| card.pull_request.as_ref()).map(|_| ("o", "PR")),
            card.map(|_| ("c", "comment")),
            Some(("n", "file")).filter(|_| !is_detail),
            Some(("D", "describe")).filter(|_| !is_detail),
            Some(("P", "promote")).filter(|_| !is_detail),
            Some(("S", "source")).filter(|_| !is_detail),
            Some(("q", "quit")).filter(|_| !is_detail),
            Some(if is_detail { ("esc", "back") } else { ("?", "keys") }),
        ];
        keys.into_iter().flatten().collect()
    }
}

fn padded(area: Rect) -> Rect {
    Block::new().padding(Padding::horizontal(1)).inner(area)
}

fn draw_welcome(frame: &mut Frame<'_>, area: Rect) {
    let way = |(key, what)| {
        Line::from(vec![Span::styled(format!("{key}  "), ACCENT.bold()), Span::styled(what, PLAIN)])
    };
    let text = [
        vec![Line::styled("No work is planned here yet.", BOLD), Line::default()],
        NOTHING_YET.map(way).into(),
    ];
    let area = area.centered(Constraint::Length(48), Constraint::Length(5));
    frame.render_widget(Paragraph::new(text.concat()), area);
}

/// `"Its title"`, for a question or a status.
pub(super) fn quoted(title: &str) -> String {
    format!("\"{}\"", text::headline(title, 50))
}
