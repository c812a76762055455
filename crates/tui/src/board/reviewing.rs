//! A card's diff, and the comments on it that are yet to be sent.

use crossterm::event::KeyCode;
use ptln_board::{Card, Comment, DiffLine};
use ptln_vocabulary::text::count;

use super::{BoardView, Halt, Outcome, refuse};
use crate::Choice;
use crate::diff::{DiffView, Place};
use crate::screen::{Input, Screen};

pub(super) struct DiffPage {
    /// As it was when its diff was read.
    pub(super) card: Card,
    pub(super) view: DiffView,
    pub(super) news: Option<String>,
}

impl BoardView {
    pub(super) async fn open_diff(&mut self, card: Card) -> Outcome {
        let view = DiffView::new(&self.board.diff(&card).await?);
        self.diff = Some(DiffPage { card, view, news: None });
        self.seen = self.sighting();
        Ok(None)
    }

    pub(super) async fn review(&mut self, screen: &mut Screen, input: Input) -> Outcome {
        let Some(page) = &mut self.diff else { return Ok(None) };
        let card = page.card.clone();
        match input {
            Input::Key(KeyCode::Char('c') | KeyCode::Enter) => {
                let Some((place, said)) = page.view.here() else {
                    return refuse("Move to a line of code to comment on it");
                };
                let title = format!("Comment on {}:{}", place.path, place.line);
                let about = ptln_vocabulary::text::headline(place.text, 130);
                if let Some(comment) = screen.ask(&title, &about, said).await? {
                    page.view.comment_here(comment);
                }
            }
            Input::Control('s') => self.send_comments().await?,
            Input::Key(KeyCode::Char('g')) if page.news.is_some() => {
                if self.settle_comments(screen).await? {
                    self.detail = None;
                    return self.open_diff(self.board.card(&card.id).await?).await;
                }
            }
            Input::Key(KeyCode::Char('a')) => {
                if self.settle_comments(screen).await? && self.diff.is_some() {
                    return self.choose_move(screen, card).await;
                }
            }
            Input::Key(KeyCode::Char('?' | 'o')) => return self.act(screen, input).await,
            input if input.is_back() => {
                if self.settle_comments(screen).await? {
                    self.diff = None;
                }
            }
            input => page.view.steer(&input),
        }
        Ok(None)
    }

    /// Whether no comment is left unsent, once the person has been asked about any.
    async fn settle_comments(&mut self, screen: &mut Screen) -> Result<bool, Halt> {
        let Some(page) = self.diff.as_mut().filter(|page| page.view.comments().count() > 0) else {
            return Ok(true);
        };
        let title = format!("{} not sent", count(page.view.comments().count(), "comment"));
        let choices = [
            Choice::new("Keep reading", ""),
            Choice::new("Send", "the task goes back to its builder"),
            Choice::new("Throw away", ""),
        ];
        match screen.choose(&title, &choices).await? {
            Some(1) => self.send_comments().await?,
            Some(2) => page.view.forget_comments(),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// They stay if that fails.
    async fn send_comments(&mut self) -> Result<(), Halt> {
        let Some(page) = self.diff.as_ref().filter(|page| page.view.comments().count() > 0) else {
            return refuse("There is nothing to send. c comments on a line");
        };
        let comment = |(Place { path, line, is_removed, text }, said): (Place<'_>, &str)| {
            let text = if is_removed { format!("(removed) {}", text.trim()) } else { text.to_owned() };
            Comment {
                text: said.to_owned(),
                line: Some(DiffLine { path: path.to_owned(), number: line.into(), text }),
            }
        };
        let said = self.board.comment(&page.card, page.view.comments().map(comment).collect()).await?;
        self.diff = None;
        self.say(said);
        Ok(())
    }
}
