//! Cards as tiles, each under the heading of its group.

use std::collections::{HashMap, HashSet};

use ptln_board::{Card, CardId, Cards, Column, Group, Move};
use ptln_vocabulary::{Readiness, text};
use ratatui::style::Style;
use ratatui::text::Span;

use super::grid::{Lane, Tile};
use crate::style::{ACCENT, BAD, DIM, GOOD, WARN};

pub(super) enum Subject {
    Card(Box<Card>),
    /// With the cards that it hides, if it is folded.
    Heading(Group, Vec<CardId>),
}

/// It stays the same as a draft is filed, started and sent back.
pub(super) fn key(card: &Card) -> String {
    match (&card.item, &card.id) {
        (Some(id), _) | (_, CardId::Draft(id) | CardId::Item(id)) => id.clone(),
        (None, CardId::Task { run, index }) => format!("{run}/{index}"),
    }
}

pub(super) fn title(column: Column) -> String {
    column.word()[..1].to_uppercase() + &column.word()[1..]
}

pub(super) fn lane(Cards { column, total, cards }: &Cards, folded: &HashSet<String>) -> Lane<Subject> {
    let (mut units, mut places) = (Vec::<Vec<&Card>>::new(), HashMap::new());
    for card in cards {
        let next = units.len();
        let at = card.group.as_ref().map_or(next, |group| *places.entry(&group.id).or_insert(next));
        units.resize(next.max(at + 1), Vec::new());
        units[at].push(card);
    }
    let mut tiles = Vec::new();
    for mut cards in units {
        if let Some(group) = cards[0].group.clone() {
            let key = format!("{column}/{}", group.id);
            let (mark, title, hidden) = match folded.contains(&key) {
                true => ("▸", format!("{} ({})", group.title, cards.len()), std::mem::take(&mut cards)),
                false => ("▾", group.title.clone(), Vec::new()),
            };
            let subject = Subject::Heading(group, hidden.iter().map(|card| card.id.clone()).collect());
            tiles.push(Tile {
                key,
                mark: Span::styled(mark, DIM),
                title,
                note: None,
                is_nested: false,
                subject,
            });
        }
        tiles.extend(cards.into_iter().map(tile));
    }
    let if_empty = match column {
        Column::Backlog => "n files work",
        Column::Building => "P starts it",
        Column::Blocked | Column::Review | Column::Accepted => "",
    };
    Lane { title: title(*column), total: *total as usize, if_empty, tiles }
}

fn tile(card: &Card) -> Tile<Subject> {
    let (mark, style) = match card.column {
        _ if card.busy => ("●", ACCENT),
        Column::Backlog if matches!(card.id, CardId::Draft(_)) => ("✎", DIM),
        Column::Backlog if card.moves.contains(&Move::Approve) => ("?", WARN),
        Column::Backlog => ("○", DIM),
        Column::Building => ("●", ACCENT),
        Column::Blocked if card.rejected || card.state == "failed" => ("✗", BAD),
        Column::Blocked => ("!", WARN),
        Column::Review if card.verified => ("◆", GOOD),
        Column::Review => ("◇", WARN),
        Column::Accepted => ("✓", DIM),
    };
    let state = match card.column {
        Column::Review if card.verified => "verified",
        Column::Review => "unverified",
        _ => &card.state,
    };
    let readiness = card.readiness.filter(|_| card.column == Column::Backlog);
    let note: [Option<(String, Style)>; 6] = [
        Some((state.to_owned(), style)),
        card.tests_changed.then(|| ("tests changed".to_owned(), WARN)),
        card.grade.map(|grade| (grade.to_string(), DIM)),
        readiness.map(|score| (format!("{score}/{}", Readiness::BEST), DIM)),
        card.pull_request.as_ref().map(|_| ("PR".to_owned(), DIM)).filter(|_| !state.starts_with("PR")),
        card.usage.cost_usd.map(|cost| (text::dollars(cost), DIM)),
    ];
    Tile {
        key: key(card),
        mark: Span::styled(mark, style),
        title: card.title.clone(),
        note: Some(note.into_iter().flatten().collect()),
        is_nested: card.group.is_some(),
        subject: Subject::Card(Box::new(card.clone())),
    }
}
