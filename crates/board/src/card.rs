//! What the board shows of one piece of work.

use std::fmt;

use chrono::{DateTime, Utc};
use ptln_hub::{Related, TaskRow};
use ptln_line::Remit;
use ptln_vocabulary::{Column, Draft, GateCode, GateReport, Item, ItemKind, RunHead, Usage, short_id, text};
use serde::{Serialize, Serializer};

use crate::Move;
use crate::standing::{self, Standing};

const TITLE_CHARS: usize = 200;
const NOTE_CHARS: usize = 300;

/// It holds whole ids, and is shown as `1a2b3c4d` or `1a2b3c4d/2`. [`Board::find`](crate::Board::find) reads those.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CardId {
    Draft(String),
    /// A planned task, or an epic or a feature.
    Item(String),
    Task {
        run: String,
        index: u32,
    },
}

impl fmt::Display for CardId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Draft(id) | Self::Item(id) => f.pad(short_id(id)),
            Self::Task { run, index } => f.pad(&format!("{}/{index}", short_id(run))),
        }
    }
}

impl Serialize for CardId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What cards fold under: the container of a planned task, or a run that has several tasks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Group {
    pub id: String,
    pub title: String,
    /// A container's own card, whose moves are about all of its parts. A run has none.
    pub card: Option<CardId>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Card {
    pub id: CardId,
    pub column: Column,
    pub title: String,
    /// In a word or two.
    pub state: String,
    /// One line on why it is blocked or waits, or why the last move came to nothing.
    pub note: Option<String>,
    /// Whether a process is at work on it, so that its log may grow.
    pub busy: bool,
    pub group: Option<Group>,
    /// The work item that it is or was promoted from, which stays the same when it is started.
    pub item: Option<String>,
    pub readiness: Option<u8>,
    pub commit: Option<String>,
    pub grade: Option<char>,
    pub verified: bool,
    /// Whether the gate found that the commit changes what existing tests expect.
    pub tests_changed: bool,
    /// Whether accepting it would go against the gate.
    pub rejected: bool,
    pub usage: Usage,
    pub pull_request: Option<String>,
    pub updated: DateTime<Utc>,
    /// The first is the usual one.
    pub moves: Vec<Move>,
}

impl Card {
    pub(crate) fn of_draft(draft: &Draft) -> Self {
        let standing = Standing::new("draft", [Move::Plan, Move::Delete]);
        Self::new(CardId::Draft(draft.id.clone()), draft.title(), standing, draft.updated)
    }

    pub(crate) fn of_item(item: &Item, container: Option<&Item>) -> Self {
        let is_unproven = [item].into_iter().chain(container).any(|it| !it.unproven.is_empty());
        let standing = match item.kind {
            _ if is_unproven => Standing::new("unproven", [Move::Approve, Move::Delete]),
            ItemKind::Task => Standing::new("planned", [Move::Start, Move::Delete]),
            // The commands of its parts may be unproven.
            kind => Standing::new(kind.word(), [Move::Start, Move::Approve, Move::Delete]),
        };
        let group = |container: &Item| Group {
            id: container.id.clone(),
            title: text::headline(&container.title, TITLE_CHARS),
            card: Some(CardId::Item(container.id.clone())),
        };
        Self {
            group: container.map(group),
            item: Some(item.id.clone()),
            readiness: Some(item.readiness.score),
            ..Self::new(CardId::Item(item.id.clone()), &item.title, standing, item.updated)
        }
    }

    pub(crate) fn of_task(row: &TaskRow, run: &RunHead, related: &Related, remit: Option<&Remit>) -> Self {
        let (task, gate) = (&row.task, row.task.judgment());
        let item = task.promotion.as_ref().and_then(|promotion| related.items.get(&promotion.item));
        let id = CardId::Task { run: run.id.clone(), index: task.index };
        let group =
            || Group { id: run.id.clone(), title: text::headline(&run.spec.title, TITLE_CHARS), card: None };
        let title = item.map_or(&task.text, |item| &item.title);
        Self {
            group: (run.tally.total() > 1).then(group),
            item: item.map(|item| item.id.clone()),
            readiness: item.map(|item| item.readiness.score),
            commit: task.commit.clone(),
            grade: gate.and_then(GateReport::grade),
            verified: task.is_verified(),
            tests_changed: gate.iter().flat_map(|it| &it.lanes).any(|it| it.code == GateCode::TestsWeakened),
            rejected: gate.is_some_and(|gate| !gate.verdict().lets_through()),
            usage: task.usage,
            pull_request: task
                .pull_request
                .as_ref()
                .and_then(|pull| pull.url.as_deref())
                .map(text::printable),
            ..Self::new(id, title, standing::of(task, run, remit), row.updated)
        }
    }

    fn new(id: CardId, title: &str, standing: Standing, updated: DateTime<Utc>) -> Self {
        let Standing { column, state, note, busy, moves } = standing;
        Self {
            id,
            column,
            title: text::headline(title, TITLE_CHARS),
            state,
            note: note.map(|note| text::headline(&note, NOTE_CHARS)),
            busy,
            group: None,
            item: None,
            readiness: None,
            commit: None,
            grade: None,
            verified: false,
            tests_changed: false,
            rejected: false,
            usage: Usage::default(),
            pull_request: None,
            updated,
            moves,
        }
    }

    pub fn has_landed(&self) -> bool {
        self.state == standing::LANDED
    }

    /// What a front end asks before making `chosen`, if that loses something or goes against the gate.
    pub fn question(&self, chosen: Move) -> Option<String> {
        let name = format!("\"{}\"", text::headline(&self.title, 60));
        let kept = "Its work so far is kept under a rescue ref";
        let stops = if self.column == Column::Building { ", and its run stops for a moment" } else { "" };
        Some(match chosen {
            Move::Accept if self.rejected => format!("Accept {name}, though the gate did not pass it?"),
            Move::Delete => format!("Delete {name}, with any parts that it has?"),
            Move::Cancel => format!("Stop the whole run of {name}? It can be continued."),
            Move::Restart => format!("Build {name} again from its base? {kept}{stops}."),
            Move::ToBacklog => format!("Send {name} back, with what waits for it? {kept}{stops}."),
            Move::Discard => format!("Discard {name}? {kept}{stops}."),
            _ => return None,
        })
    }
}
