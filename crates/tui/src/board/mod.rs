//! The board on screen. A key acts on the card as it was drawn, and whatever is slow goes on behind.

mod actions;
mod carrying;
mod detail;
mod filing;
mod form;
mod grid;
mod jobs;
mod reviewing;
mod source;
mod tiles;
mod view;

use std::collections::HashSet;
use std::time::Duration;

use crossterm::event::KeyCode;
use ptln_board::{Board, Card, Error, Limits, Move, Snapshot};
use ptln_workspace::{Opened, Workspace};
use tokio::task::LocalSet;

use self::detail::DetailPage;
use self::form::Form;
use self::grid::{Grid, Hand};
use self::jobs::Jobs;
use self::reviewing::DiffPage;
use self::source::SourcePage;
use self::tiles::Subject;
use crate::screen::{Input, Interruption, Screen};

/// Of each column at first. More are read as the cursor comes near the last.
const CARDS_READ: u64 = 80;
/// Only while a busy card's log is in sight.
const LOG_INTERVAL: Duration = Duration::from_millis(100);

/// Why the board gave the terminal up. After any but `Quit` it can be shown again, as it was.
pub enum Departure {
    Quit,
    /// To plan this idea.
    Describe(String),
    /// To carry on with the draft that has this id.
    Plan(String),
    ToHost(Box<Opened>),
}

pub struct BoardView {
    board: Board,
    workspace: Workspace,
    jobs: Jobs,
    snapshot: Option<Snapshot>,
    limits: Limits,
    grid: Grid<Subject>,
    /// The keys of the headings whose cards are hidden.
    folded: HashSet<String>,
    hand: Option<Hand>,
    /// The card as it was when the person last turned to it.
    seen: Option<Sighting>,
    /// Of these pages, the first that is open has the screen.
    form: Form,
    diff: Option<DiffPage>,
    detail: Option<DetailPage>,
    source: Option<SourcePage>,
    /// The commands to ask about, which have just been looked up.
    approval: Option<(Card, Vec<String>)>,
    notice: Option<Notice>,
    keys_pressed: u64,
}

/// What Enter would do, and to what.
#[derive(PartialEq)]
struct Sighting {
    key: String,
    commit: Option<String>,
    usual: Option<Move>,
}

enum Notice {
    /// It goes at the next key.
    Said(String),
    /// It outlasts moving about, since it may have come while the person was.
    Failed(String),
}

/// A failure is shown and the board stays; an interruption ends it.
enum Halt {
    Failed(String),
    Interrupted(Interruption),
}

type Outcome = Result<Option<Departure>, Halt>;

impl From<Interruption> for Halt {
    fn from(interruption: Interruption) -> Self {
        Self::Interrupted(interruption)
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(explain(&error))
    }
}

impl From<ptln_workspace::Error> for Halt {
    fn from(error: ptln_workspace::Error) -> Self {
        Self::Failed(error.with_hint())
    }
}

fn explain(error: &Error) -> String {
    [Some(error.to_string()), error.hint().map(str::to_owned)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("\n")
}

fn refuse<T>(reason: impl Into<String>) -> Result<T, Halt> {
    Err(Halt::Failed(reason.into()))
}

impl BoardView {
    pub fn new(board: Board, workspace: Workspace) -> Self {
        Self {
            board,
            workspace,
            jobs: Jobs::default(),
            snapshot: None,
            limits: Limits::each(CARDS_READ),
            grid: Grid::default(),
            folded: HashSet::new(),
            hand: None,
            seen: None,
            form: Form::default(),
            diff: None,
            detail: None,
            source: None,
            approval: None,
            notice: None,
            keys_pressed: 0,
        }
    }

    /// Has `failure` shown when the board next is.
    pub fn report(&mut self, failure: String) {
        self.notice = Some(Notice::Failed(failure));
    }

    /// The inner error is that the board could not be read at all.
    pub async fn show(&mut self, screen: &mut Screen) -> Result<Result<Departure, Error>, Interruption> {
        // Jobs are tasks of their own, so that none stalls inside a transaction while a dialog is open.
        let showing = async {
            let opening = async {
                let watch = self.board.watch().await?;
                self.refresh().await.map(|()| watch)
            };
            let watch = match opening.await {
                Ok(watch) => watch,
                Err(error) => return Ok(Err(error)),
            };
            self.seen = self.seen.take().or(self.sighting());
            self.read_source();
            let departure = self.attend(screen, watch).await?;
            self.finish_jobs(screen).await?;
            Ok(Ok(departure))
        };
        LocalSet::new().run_until(Box::pin(showing)).await
    }

    async fn attend(
        &mut self,
        screen: &mut Screen,
        mut watch: ptln_board::Watch,
    ) -> Result<Departure, Interruption> {
        let mut is_watching = true;
        loop {
            screen.draw(|frame| self.draw(frame))?;
            let is_logging = self.detail.as_ref().is_some_and(DetailPage::is_busy) && self.diff.is_none();
            let outcome = match self.approval.take() {
                Some((card, commands)) => self.approve(screen, card, commands).await,
                None => tokio::select! {
                    biased;
                    input = screen.input() => {
                        is_watching = true;
                        Box::pin(self.handle(screen, input?)).await
                    }
                    done = self.jobs.next() => self.land(done).await,
                    // The board holds still while a card is carried.
                    changed = watch.changed(), if is_watching && self.hand.is_none() => {
                        // A database that fails is not asked again until a key is pressed.
                        is_watching = changed.is_ok();
                        async { changed.and(self.refresh().await) }.await.map(|()| None).map_err(Into::into)
                    }
                    () = tokio::time::sleep(LOG_INTERVAL), if is_logging => {
                        self.detail.iter_mut().for_each(DetailPage::read_log);
                        Ok(None)
                    }
                },
            };
            match outcome {
                Ok(Some(departure)) => return Ok(departure),
                Ok(None) => {}
                Err(Halt::Failed(failure)) => self.report(failure),
                Err(Halt::Interrupted(interruption)) => return Err(interruption),
            }
        }
    }

    async fn refresh(&mut self) -> Result<(), Error> {
        self.snapshot = Some(self.board.snapshot(self.limits).await?);
        self.arrange();
        if let Some(page) = &mut self.detail {
            page.follow(&self.board).await?;
        }
        if let Some(page) = &mut self.diff {
            let now = self.board.card(&page.card.id).await;
            let has_landed = !page.card.has_landed() && now.as_ref().is_ok_and(Card::has_landed);
            let landed = || has_landed.then(|| "It has landed, and takes no more comments".to_owned());
            page.news = detail::news_of(&page.card, &now).or_else(landed);
        }
        Ok(())
    }

    fn arrange(&mut self) {
        let columns = self.snapshot.iter().flat_map(|snapshot| &snapshot.columns);
        self.grid.fill(columns.map(|cards| tiles::lane(cards, &self.folded)).collect());
    }

    /// Reads more of a column whose last tile is near, and less of one whose cursor is back at the top.
    async fn read_on(&mut self, to_the_end: bool) -> Result<(), Error> {
        let (lane, margin) = (self.grid.lane, CARDS_READ as usize / 2);
        while let Some(cards) = self.snapshot.as_ref().map(|snapshot| &snapshot.columns[lane]) {
            let is_near = to_the_end || self.grid.at() + margin > self.grid.lanes[lane].tiles.len();
            if !is_near || cards.cards.len() as u64 >= cards.total || self.limits.0[lane] >= cards.total {
                break;
            }
            self.limits.0[lane] = if to_the_end { cards.total + CARDS_READ } else { 2 * self.limits.0[lane] };
            self.refresh().await?;
        }
        if self.grid.at() == 0 && self.folded.is_empty() && !to_the_end {
            self.limits.0[lane] = CARDS_READ;
        }
        Ok(())
    }

    async fn handle(&mut self, screen: &mut Screen, input: Input) -> Outcome {
        if input == Input::Resize {
            return Ok(None);
        }
        self.keys_pressed += 1;
        let failure = self.notice.take().filter(|notice| matches!(notice, Notice::Failed(_)));
        if self.form.is_open {
            return self.fill_in(&input);
        } else if self.diff.is_some() {
            return self.review(screen, input).await;
        } else if let Some(hand) = self.hand {
            let outcome = self.carry(screen, hand, &input).await;
            if self.hand.is_none() {
                self.refresh().await?;
            }
            return outcome;
        } else if let Some(page) = &mut self.detail {
            if page.steer(&input) {
                return Ok(None);
            } else if input.is_back() {
                self.detail = None;
                return Ok(None);
            }
        } else if self.source.is_some() {
            return self.browse_source(screen, input).await;
        } else {
            if matches!(input, Input::Key(KeyCode::End | KeyCode::Char('G'))) {
                self.read_on(true).await?;
            }
            if self.grid.steer(&input) {
                (self.seen, self.notice) = (self.sighting(), failure);
                return Ok(self.read_on(false).await.map(|()| None)?);
            } else if input == Input::Key(KeyCode::Esc) {
                return Ok(None);
            }
        }
        self.act(screen, input).await
    }

    /// The card that is in front of the person.
    fn card(&self) -> Option<&Card> {
        match (&self.diff, &self.detail, self.grid.selected().map(|tile| &tile.subject)) {
            (Some(page), ..) => Some(&page.card),
            (_, Some(page), _) => Some(page.card()),
            (.., Some(Subject::Card(card))) => Some(card),
            _ => None,
        }
    }

    fn sighting(&self) -> Option<Sighting> {
        let card = self.card()?;
        Some(Sighting {
            key: tiles::key(card),
            commit: card.commit.clone(),
            usual: card.moves.first().copied(),
        })
    }

    fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice::Said(text.into()));
    }
}
