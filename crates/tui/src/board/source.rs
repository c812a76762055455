//! Another tracker's board, from which cards are imported. It is read when it is opened, and on `g`.

use crossterm::event::KeyCode;
use ptln_board::sources::{Listing, Scope, Source, SourceCard, SourceColumn};
use ptln_plan::{Found, Imported, render};
use ptln_vocabulary::short_id;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::grid::{Grid, Lane, Tile, joined};
use super::{BoardView, Outcome, explain, refuse};
use crate::screen::{Input, Screen};
use crate::style::{BAD, BOLD, DIM, PLAIN};
use crate::text::{clip, lines};
use crate::{Choice, markdown};

pub(super) struct SourcePage {
    source: Source,
    scope: Option<Scope>,
    /// `None` until they have been read.
    scopes: Option<Result<Vec<Scope>, String>>,
    grid: Grid<SourceCard>,
    /// Tells the answer to the last read from those to earlier ones.
    awaited: Option<u64>,
}

impl SourcePage {
    pub(super) fn title(&self) -> String {
        let scope = self.scope.as_ref().map(|scope| format!(": {}", scope.label));
        format!("{}{}", self.source.name(), scope.unwrap_or_default())
    }

    pub(super) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect) {
        match (self.grid.selected(), self.awaited) {
            (Some(_), _) => self.grid.draw(frame, area, None),
            (None, Some(_)) => frame.render_widget(Line::styled(" Reading…", DIM), area),
            (None, None) => frame
                .render_widget(Line::styled(" No cards. p picks a project, and g reads again.", DIM), area),
        }
    }

    pub(super) fn about(&self, width: usize) -> Vec<Line<'static>> {
        let Some(card) = self.grid.selected().map(|tile| &tile.subject) else { return Vec::new() };
        let reading = self.awaited.map(|_| "reading again…");
        let facts =
            reading.into_iter().chain([&*card.id, &card.state, &card.subtitle]).chain(card.url.as_deref());
        let facts: Vec<_> =
            facts.filter(|fact| !fact.is_empty()).map(|fact| (fact.to_owned(), DIM)).collect();
        let [title, detail] = [(&card.title, BOLD), (&card.detail, PLAIN)]
            .map(|(it, style)| Line::styled(clip(it, width), style));
        vec![title, Line::from(joined(&facts, width)), detail]
    }
}

impl BoardView {
    pub(super) async fn choose_source(&mut self, screen: &mut Screen) -> Outcome {
        let planner = self.board.planner();
        let (forge, catalogued) = (Source::forge(planner).await, Source::catalogued(planner)?);
        if let (Err(error), []) = (&forge, &catalogued[..]) {
            let other = "A server in ~/.partyline/mcp.json is a source too, if it has `\"board\": true`";
            return refuse(format!("There is no other source. {}\n{other}", explain(error)));
        }
        let forge = forge.into_iter().map(|source| (source, "this repository's open issues"));
        let mut sources: Vec<_> =
            forge.chain(catalogued.into_iter().map(|source| (source, "an MCP server"))).collect();
        let others = sources.iter().map(|(source, about)| Choice::new(source.name(), about));
        let choices: Vec<_> = [Choice::new("partyline", "our own board")].into_iter().chain(others).collect();
        let Some(at) = screen.choose("Source", &choices).await? else { return Ok(None) };
        let page = |(source, _)| SourcePage {
            source,
            scope: None,
            scopes: None,
            grid: Grid::default(),
            awaited: None,
        };
        (self.source, self.detail) = (at.checked_sub(1).map(|at| page(sources.swap_remove(at))), None);
        self.read_source();
        Ok(None)
    }

    pub(super) async fn browse_source(&mut self, screen: &mut Screen, input: Input) -> Outcome {
        let Some(page) = &mut self.source else { return Ok(None) };
        if page.grid.steer(&input) {
            return Ok(None);
        }
        match (&input, page.grid.selected().map(|tile| tile.subject.clone())) {
            (Input::Key(KeyCode::Esc), _) => self.source = None,
            (Input::Key(KeyCode::Char('g')), _) => self.read_source(),
            (Input::Key(KeyCode::Char('p')), _) => return self.choose_scope(screen).await,
            (Input::Key(KeyCode::Char('i')), Some(card)) => self.import(&card),
            (Input::Key(KeyCode::Char('o')), Some(card)) => {
                return self.open_link(card.url, "It has no web link");
            }
            (Input::Key(KeyCode::Enter | KeyCode::Char('d')), Some(card)) => {
                screen
                    .page(&format!("{} {}", card.id, card.title), |width| (lay_out(&card, width), 0))
                    .await?;
            }
            (Input::Key(KeyCode::Char('S' | 'q' | '?' | 'n' | 'D' | 'P')) | Input::Control('c'), _) => {
                return self.act(screen, input).await;
            }
            (Input::Key(KeyCode::Char('a' | 's' | 'r' | 'm' | 'e' | 'c')), _) => {
                return refuse("This board is only read. i imports a card to ours");
            }
            _ => {}
        }
        Ok(None)
    }

    async fn choose_scope(&mut self, screen: &mut Screen) -> Outcome {
        let Some(page) = &mut self.source else { return Ok(None) };
        let scopes = match &page.scopes {
            None => return refuse("Its projects are still being read"),
            Some(Err(failure)) => return refuse(failure),
            Some(Ok(scopes)) if scopes.is_empty() => return refuse("It has no projects to pick from"),
            Some(Ok(scopes)) => scopes,
        };
        let choices: Vec<_> = scopes.iter().map(|scope| Choice::new(&scope.label, &scope.note)).collect();
        if let Some(at) = screen.choose("Project", &choices).await? {
            (page.scope, page.grid) = (Some(scopes[at].clone()), Grid::default());
            self.read_source();
        }
        Ok(None)
    }

    pub(super) fn read_source(&mut self) {
        let Some(page) = &mut self.source else { return };
        let (source, scope, ticket) = (page.source.clone(), page.scope.clone(), Some(self.keys_pressed));
        page.awaited = ticket;
        let reading = async move {
            let scope = scope.map(|scope| scope.id).filter(|id| !id.is_empty());
            tokio::join!(source.read(scope.as_deref()), source.scopes())
        };
        self.jobs.spawn(reading, move |view, (listing, scopes)| {
            let Some(page) = view.source.as_mut().filter(|page| page.awaited == ticket) else { return };
            (page.awaited, page.scopes) = (None, Some(scopes.map_err(|error| explain(&error))));
            match listing {
                Ok(Listing { columns, .. }) => page.grid.fill(columns.into_iter().map(lane).collect()),
                Err(error) => view.report(explain(&error)),
            }
        });
    }

    fn import(&mut self, card: &SourceCard) {
        let (ticket, id) = (card.ticket(), card.id.clone());
        let (key, doing) = (ticket.source.id.clone(), format!("Importing {id}"));
        let then = move |view: &mut Self, Imported { found, change }| {
            let standing = match &found {
                Found::Item(_) => "planned in our backlog",
                Found::Draft(_) => "a draft in our backlog, to plan further",
            };
            view.say(format!(
                "{id} {change}: {} is {standing}. {}.",
                short_id(found.id()),
                render::NOTHING_STARTED
            ));
        };
        self.undertake(key, doing, async move |board, to| board.planner().import(ticket, to).await, then);
    }
}

fn lane(SourceColumn { title, cards }: SourceColumn) -> Lane<SourceCard> {
    let tile = |card: SourceCard| {
        let note = [&card.id, &card.state, &card.subtitle].into_iter().filter(|it| !it.is_empty());
        Tile {
            key: card.id.clone(),
            mark: if card.urgent { Span::styled("!", BAD.bold()) } else { Span::styled("○", DIM) },
            title: card.title.clone(),
            note: Some(note.map(|it| (it.clone(), DIM)).collect()),
            is_nested: false,
            subject: card,
        }
    };
    Lane { title, total: cards.len(), if_empty: "", tiles: cards.into_iter().map(tile).collect() }
}

fn lay_out(card: &SourceCard, width: usize) -> Vec<Line<'static>> {
    let fields = card.fields.iter().map(|(label, value)| format!("{label}: {value}"));
    let facts = [&card.subtitle, &card.state].into_iter().chain(&card.url).cloned().chain(fields);
    let facts = facts.flat_map(|fact| lines(&fact, width, DIM));
    let texts = [&card.detail, &card.body].into_iter().filter(|text| !text.is_empty());
    facts
        .chain(texts.flat_map(|text| [vec![Line::default()], markdown::lay_out(text, width)].concat()))
        .collect()
}
