//! Reading the board, or one card of it.

use std::collections::HashMap;

use ptln_hub::{GetItem, ListOwnedRuns, ReadBoard, ReadCard, Related, TaskRow};
use ptln_line::Remit;
use ptln_plan::Found;
use ptln_vocabulary::{Column, Item, ItemKind, text};
use serde::Serialize;

use crate::{Board, Card, CardId, Error, Move};

/// How often to read again because a run began or ended meanwhile.
const REREADS: usize = 3;

/// The most cards to read of each column, in [`Column::ALL`]'s order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits(pub [u64; 5]);

impl Limits {
    pub const NONE: Self = Self::each(u64::MAX);

    pub const fn each(limit: u64) -> Self {
        Self([limit; 5])
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Snapshot {
    /// In [`Column::ALL`]'s order.
    pub columns: Vec<Cards>,
    /// That of the last event that it reflects.
    pub cursor: i64,
}

/// The first cards of a column, and how many it has in all.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cards {
    pub column: Column,
    pub total: u64,
    pub cards: Vec<Card>,
}

impl Board {
    pub async fn snapshot(&self, limits: Limits) -> Result<Snapshot, Error> {
        let repo = self.planner.repo();
        let (mut owned, mut rereads) = (self.owned_runs().await?, 0..REREADS);
        let (records, live) = loop {
            let live = self.live_among(&owned);
            let read = ReadBoard { repo: repo.to_owned(), live: live.clone(), limits: limits.0 };
            let records = self.hub().call(read).await?;
            if records.owned == owned || rereads.next().is_none() {
                break (records, live);
            }
            owned = records.owned;
        };
        let mut remits = HashMap::new();
        for run in live {
            let remit = self.line().remit(&run)?.unwrap_or_default();
            remits.insert(run, remit);
        }
        let (mut columns, related) = (Vec::new(), &records.related);
        for (&column, page) in Column::ALL.iter().zip(&records.tasks) {
            let mut rows: Vec<_> = page.first.iter().collect();
            if column >= Column::Review {
                gather_by_run(&mut rows);
            }
            let mut cards = Vec::new();
            for row in rows {
                cards.push(self.task_card(row, related, remits.get(&row.run)).await?);
            }
            columns.push(Cards { column, total: page.total, cards });
        }
        // The hub cannot know which tasks of a live run its owner passes over.
        if let [_, building, blocked, ..] = columns.as_mut_slice() {
            let stopped: Vec<_> = building.cards.extract_if(.., |it| it.column == Column::Blocked).collect();
            building.total -= stopped.len() as u64;
            blocked.total += stopped.len() as u64;
            blocked.cards.splice(..0, stopped);
        }
        let container = |item: &Item| item.parent.as_ref().and_then(|id| related.items.get(id));
        let backlog = &mut columns[0];
        backlog.total += records.planned.total + records.drafts.total;
        backlog.cards.extend(records.planned.first.iter().map(|item| Card::of_item(item, container(item))));
        backlog.cards.extend(records.drafts.first.iter().map(Card::of_draft));
        Ok(Snapshot { columns, cursor: records.cursor })
    }

    /// The card that `name` means: the start of a draft's or an item's id, or `RUN/N`, or a run with one task.
    pub async fn find(&self, name: &str) -> Result<Card, Error> {
        let (name, index) = match name.trim().split_once('/') {
            Some((run, number)) => {
                let message = || format!("`{}` is not a task's number", text::headline(number, 40));
                (
                    run,
                    Some(number.parse().map_err(|_| Error::refused(message(), "Write it like 1a2b3c4d/2"))?),
                )
            }
            None => (name.trim(), None),
        };
        let unknown = || {
            Error::refused(
                format!("There is no card `{}`", text::headline(name, 40)),
                "`ptln board` lists them",
            )
        };
        if name.is_empty() {
            return Err(unknown());
        } else if index.is_none() {
            match self.planner.find(name).await {
                Err(Error::Hub(ptln_hub::Error::NoSuchItem(_))) => {}
                found => return self.found_card(found?).await,
            }
        }
        let run = match self.line().find_run(Some(name), self.planner.dir()).await {
            Err(Error::Hub(ptln_hub::Error::NoSuchRun(_))) => return Err(unknown()),
            run => run?,
        };
        if run.spec.repo != self.planner.repo() {
            let message = format!("`{name}` belongs to the repository at {}", run.spec.repo.display());
            return Err(Error::refused(message, "Run this there"));
        }
        let id = run.id.clone();
        let index = self.line().find_task(&ptln_line::Target { run, index }).await?.index;
        self.card(&CardId::Task { run: id, index }).await
    }

    /// The card as it is now. A draft that has been filed, or an item that has been started, gives what it became.
    pub async fn card(&self, id: &CardId) -> Result<Card, Error> {
        match id {
            CardId::Draft(id) | CardId::Item(id) => self.found_card(self.planner.find(id).await?).await,
            CardId::Task { run, index } => self.card_of_run(run, *index).await,
        }
    }

    async fn found_card(&self, found: Found) -> Result<Card, Error> {
        match found {
            Found::Draft(draft) => Ok(Card::of_draft(&draft)),
            Found::Item(Item { build: Some(build), .. }) => self.card_of_run(&build.run, build.index).await,
            Found::Item(item) => {
                let container = match item.parent.clone() {
                    Some(id) => Some(self.hub().call(GetItem { id }).await?),
                    None => None,
                };
                let mut card = Card::of_item(&item, container.as_ref());
                let (started, is_any_planned) = self.started_parts(&item).await?;
                card.moves.retain(|it| started.is_empty() || (is_any_planned && *it != Move::Delete));
                if let Some(column) = started.iter().map(|it| it.column).min().filter(|_| !is_any_planned) {
                    let names: Vec<_> = started.iter().map(|it| it.id.to_string()).collect();
                    card.note = Some(format!("its cards are {}", text::some_of(&names, 5)));
                    (card.column, card.state) = (column, "started".to_owned());
                }
                Ok(card)
            }
        }
    }

    /// The cards of a container's tasks that have been promoted, and whether any other has not.
    pub(crate) async fn started_parts(&self, item: &Item) -> Result<(Vec<Card>, bool), Error> {
        let tree = if item.kind == ItemKind::Task { Vec::new() } else { self.planner.tree_of(item).await? };
        let (parts, mut cards) = (item.with_parts(&tree), Vec::new());
        for build in parts.iter().flat_map(|part| &part.build) {
            cards.push(self.card_of_run(&build.run, build.index).await?);
        }
        Ok((cards, parts.iter().any(|part| part.kind == ItemKind::Task && part.build.is_none())))
    }

    async fn card_of_run(&self, run: &str, index: u32) -> Result<Card, Error> {
        // Looked at on both sides, so that an owner that begins or ends meanwhile is not taken for a dead one.
        let before = self.line().remit(run)?;
        let (row, related) = self.hub().call(ReadCard { run: run.to_owned(), index }).await?;
        self.task_card(&row, &related, self.line().remit(run)?.or(before).as_ref()).await
    }

    async fn task_card(
        &self,
        row: &TaskRow,
        related: &Related,
        remit: Option<&Remit>,
    ) -> Result<Card, Error> {
        let run = related.runs.get(&row.run).ok_or_else(|| ptln_hub::Error::NoSuchRun(row.run.clone()))?;
        let mut card = Card::of_task(row, run, related, remit.filter(|_| run.owned));
        self.note_prerequisites(&mut card, run, &row.task).await;
        Ok(card)
    }

    pub(crate) async fn owned_runs(&self) -> Result<Vec<String>, Error> {
        Ok(self.hub().call(ListOwnedRuns { repo: self.planner.repo().to_owned() }).await?)
    }

    pub(crate) fn live_among(&self, runs: &[String]) -> Vec<String> {
        runs.iter().filter(|run| self.line().has_owner(run)).cloned().collect()
    }
}

/// Puts each run's tasks together and in their order, where the first of them was.
fn gather_by_run(rows: &mut [&TaskRow]) {
    let places: HashMap<_, _> = rows.iter().enumerate().rev().map(|(at, &row)| (&row.run, at)).collect();
    rows.sort_by_key(|row| (places[&row.run], row.task.index));
}
