//! Work that is being planned, and work that has been filed.

use std::collections::HashMap;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::{Criterion, words};

words! {
    /// From the largest to the smallest. Only a task is built; the others hold tasks.
    #[derive(Default)]
    ItemKind {
        Epic = "epic",
        Feature = "feature",
        #[default]
        Task = "task",
    }
}

words! {
    /// Who wrote some work. Only a person's commands run without being approved.
    #[derive(Default)]
    Author {
        Person = "person",
        #[default]
        Agent = "agent",
        Import = "import",
    }
}

/// Work as it is written, with its parts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outline {
    /// What other parts call it in `depends_on`, besides its title.
    pub key: Option<String>,
    /// Otherwise it follows from how deep its parts go.
    pub kind: Option<ItemKind>,
    pub title: String,
    pub document: String,
    /// What it changes, beyond what the title and the document name.
    pub targets: Vec<String>,
    pub criteria: Vec<Criterion>,
    /// Keys, titles or numbers of other parts, or ids of filed items.
    pub depends_on: Vec<String>,
    /// Its author's own doubts, which can only lower its score.
    pub readiness: Option<u8>,
    pub readiness_note: Option<String>,
    pub children: Vec<Outline>,
}

/// Something that only a person can decide.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Question {
    pub text: String,
    pub answer: Option<String>,
}

/// Where imported work came from. The tool and the id together identify it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    pub tool: String,
    pub id: String,
    pub url: Option<String>,
}

/// How a plan came about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Background {
    /// As it was first put.
    pub idea: String,
    pub questions: Vec<Question>,
    pub assumptions: Vec<String>,
    pub source: Option<Source>,
}

/// A plan that has not been filed. Filing gives its id to the item at its top.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub id: String,
    /// The repository's main checkout.
    pub repo: PathBuf,
    pub thread: Option<String>,
    /// The filed epic or feature that it is to join.
    pub parent: Option<String>,
    pub outline: Outline,
    pub background: Background,
    pub author: Author,
    /// Counts its saves, so that one writer cannot undo another's.
    pub revision: u64,
    pub created: DateTime<Utc>,
    pub updated: DateTime<Utc>,
}

impl Draft {
    pub fn title(&self) -> &str {
        if self.outline.title.is_empty() { &self.background.idea } else { &self.outline.title }
    }
}

/// How likely a builder is to get it right unaided, and what holds the score down.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Readiness {
    pub score: u8,
    pub reasons: Vec<String>,
}

impl Readiness {
    pub const BEST: u8 = 5;
}

/// The task of a run that builds an item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Build {
    pub run: String,
    pub index: u32,
}

/// A filed epic, feature or task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Item {
    pub id: String,
    /// The repository's main checkout.
    pub repo: PathBuf,
    pub thread: Option<String>,
    pub kind: ItemKind,
    pub parent: Option<String>,
    /// The item at the top of its tree, which may be itself.
    pub root: String,
    /// Its place in the backlog, and so among its siblings. The lowest goes first.
    pub rank: i64,
    pub title: String,
    pub document: String,
    pub targets: Vec<String>,
    pub criteria: Vec<Criterion>,
    /// The ids of the tasks that it builds on.
    pub after: Vec<String>,
    /// Whether each of its parts builds on the one before, as when none said that it depends on another.
    pub is_chain: bool,
    pub readiness: Readiness,
    /// Its author's own doubts.
    pub doubts: Option<Readiness>,
    /// Its commands that have not been tried on the base, for want of approval.
    pub unproven: Vec<String>,
    /// Only the item at the top of a filing has one.
    pub background: Option<Background>,
    /// What people have added for its builder.
    pub comments: Vec<String>,
    pub author: Author,
    /// Set by promotion, and cleared if that work is discarded.
    pub build: Option<Build>,
    /// Counts its saves, so that one writer cannot undo another's.
    pub revision: u64,
    pub created: DateTime<Utc>,
    pub updated: DateTime<Utc>,
}

impl Item {
    /// Whether it is a task that waits to be promoted.
    pub fn is_planned(&self) -> bool {
        self.kind == ItemKind::Task && self.build.is_none()
    }

    /// `1a2b3c4d "Its title"`.
    pub fn name(&self) -> String {
        format!("{} \"{}\"", short_id(&self.id), crate::text::headline(&self.title, 60))
    }

    /// It and all that is under it in `tree`, each before its own parts.
    pub fn with_parts<'a>(&'a self, tree: &'a [Item]) -> Vec<&'a Item> {
        Parts::of(if self.kind == ItemKind::Task { &[] } else { tree }).under(self)
    }

    pub fn source(&self) -> Option<&Source> {
        self.background.as_ref()?.source.as_ref()
    }
}

/// The parts of each container in a tree.
pub struct Parts<'a>(HashMap<&'a str, Vec<&'a Item>>);

impl<'a> Parts<'a> {
    pub fn of(tree: &'a [Item]) -> Self {
        let mut parts: HashMap<_, Vec<_>> = HashMap::new();
        for (parent, item) in tree.iter().filter_map(|item| Some((item.parent.as_deref()?, item))) {
            parts.entry(parent).or_default().push(item);
        }
        Self(parts)
    }

    pub fn children(&self, item: &Item) -> &[&'a Item] {
        self.0.get(item.id.as_str()).map_or(&[], Vec::as_slice)
    }

    /// `item` and all that is under it, each before its own parts.
    pub fn under(&self, item: &'a Item) -> Vec<&'a Item> {
        std::iter::once(item).chain(self.children(item).iter().flat_map(|part| self.under(part))).collect()
    }

    /// The tasks at or under `item`.
    pub fn tasks(&self, item: &'a Item) -> Vec<&'a Item> {
        self.under(item).into_iter().filter(|part| part.kind == ItemKind::Task).collect()
    }
}

/// The start of an id, which is what people see and type.
pub fn short_id(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}
