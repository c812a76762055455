//! Picking a card up and putting it down: elsewhere in the backlog, or in the column that a move leads to.

use crossterm::event::KeyCode;
use ptln_board::{CardId, Column};

use super::grid::{Hand, Tile};
use super::tiles::Subject;
use super::{BoardView, Outcome, refuse};
use crate::screen::{Input, Screen};

impl BoardView {
    pub(super) fn pick_up(&mut self) -> Outcome {
        if self.card().is_none() {
            return refuse("Only a card can be picked up");
        }
        self.hand = Some(self.resting());
        Ok(None)
    }

    pub(super) async fn carry(&mut self, screen: &mut Screen, hand: Hand, input: &Input) -> Outcome {
        let beside = |lane: usize| {
            let lane = lane.min(Column::ALL.len() - 1);
            if lane == self.grid.lane { self.resting() } else { Hand { lane, at: 0 } }
        };
        self.hand = match input {
            Input::Key(KeyCode::Left | KeyCode::Char('h')) => Some(beside(hand.lane.saturating_sub(1))),
            Input::Key(KeyCode::Right | KeyCode::Char('l')) => Some(beside(hand.lane + 1)),
            Input::Key(KeyCode::Enter | KeyCode::Char('m')) => return self.put_down(screen, hand).await,
            input if input.is_cancel() || *input == Input::Key(KeyCode::Char('q')) => None,
            input => Some(self.step(hand, input)),
        };
        Ok(None)
    }

    pub(super) async fn shift(&mut self, arrow: KeyCode) -> Outcome {
        if self.places().is_empty() {
            return refuse("Only planned tasks have an order that can change");
        }
        self.reorder(self.step(self.resting(), &Input::Key(arrow)).at).await
    }

    pub(super) fn drop_label(&self) -> &'static str {
        match self.hand.filter(|hand| hand.lane != self.grid.lane).zip(self.card()) {
            Some((hand, card)) => {
                card.move_to(Column::ALL[hand.lane]).map_or("no move leads here", |it| it.label())
            }
            None => "drop",
        }
    }

    async fn put_down(&mut self, screen: &mut Screen, hand: Hand) -> Outcome {
        self.hand = None;
        match self.card().cloned() {
            Some(card) if hand.lane != self.grid.lane => match card.move_to(Column::ALL[hand.lane]) {
                Ok(chosen) => self.make(screen, card, chosen).await,
                Err(reason) => refuse(reason),
            },
            _ => self.reorder(hand.at).await,
        }
    }

    fn resting(&self) -> Hand {
        Hand { lane: self.grid.lane, at: self.grid.at() }
    }

    fn step(&self, hand: Hand, input: &Input) -> Hand {
        let places = if hand.lane == self.grid.lane { self.places() } else { Vec::new() };
        let now = places.iter().position(|&place| place == hand.at);
        let to = now.and_then(|now| input.moves(now, places.len() - 1, 10));
        Hand { at: to.map_or(hand.at, |to| places[to]), ..hand }
    }

    /// The tiles of the selected one's lane, without it.
    fn others(&self) -> Vec<&Tile<Subject>> {
        let tiles = self.grid.lanes[self.grid.lane].tiles.iter().enumerate();
        tiles.filter(|(at, _)| *at != self.grid.at()).map(|(_, tile)| tile).collect()
    }

    /// Where among those the selected card can go. It stays in its container, or out of any.
    fn places(&self) -> Vec<usize> {
        let Some(card) = self.card().filter(|card| matches!(card.id, CardId::Item(_))) else {
            return Vec::new();
        };
        let (others, group) = (self.others(), card.group.as_ref().map(|group| &group.id));
        let group_of = |tile: &Tile<Subject>| match &tile.subject {
            Subject::Card(card) => card.group.clone().filter(|group| group.card.is_some()),
            Subject::Heading(group, _) => group.card.is_some().then(|| group.clone()),
        };
        let is_planned = |tile: &&Tile<Subject>| group_of(tile).is_some() || !planned(tile).is_empty();
        let is_open = |&at: &usize| {
            let (above, below) = (at.checked_sub(1).map(|at| others[at]), others.get(at).copied());
            match group {
                Some(group) => above.and_then(group_of).is_some_and(|it| it.id == *group),
                None => {
                    below.is_none_or(|tile| !tile.is_nested) && above.iter().chain(&below).any(is_planned)
                }
            }
        };
        (0..=others.len()).filter(|at| *at == self.grid.at() || is_open(at)).collect()
    }

    async fn reorder(&mut self, to: usize) -> Outcome {
        let (from, mut tiles) = (self.grid.at(), self.others());
        let Some(carried) = self.grid.selected().filter(|_| to != from) else { return Ok(None) };
        tiles.insert(to, carried);
        let ids: Vec<_> =
            tiles[from.min(to)..=from.max(to)].iter().flat_map(|tile| planned(tile)).cloned().collect();
        self.board.reorder(&ids).await?;
        // At once, so that the next key finds it in its new place.
        self.refresh().await?;
        Ok(self.read_on(false).await.map(|()| None)?)
    }
}

/// The planned tasks that a tile stands for.
fn planned(tile: &Tile<Subject>) -> Vec<&CardId> {
    let ids = match &tile.subject {
        Subject::Card(card) => std::slice::from_ref(&card.id),
        Subject::Heading(_, hidden) => hidden,
    };
    ids.iter().filter(|id| matches!(id, CardId::Item(_))).collect()
}
