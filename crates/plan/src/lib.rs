//! Takes an idea to work items that are specific enough to build, and promotes them.
//!
//! Every way of filing goes through a [`Draft`], and every filing and start through one specificity gate.
//! Filing starts nothing.

mod approvals;
mod breakage;
mod drafts;
mod earlier;
mod filing;
mod import;
pub mod interview;
mod items;
mod lineup;
pub mod marks;
mod note;
mod order;
mod overlap;
mod promotion;
mod readiness;
pub mod render;
mod specificity;
mod target;
mod tree;
mod trial;
mod written;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use filing::{Filed, Filing};
pub use import::{Imported, Ticket};
pub use note::{Answer, Note};
pub use promotion::{Promoted, Start};
use ptln_hub::{DraftFilter, Hub, ItemFilter, ListDrafts, ListItems};
pub use ptln_line::Error;
use ptln_line::Line;
use ptln_vocabulary::{Author, Draft, Item, text};
pub use specificity::{Assessment, Lack, Requirement};

/// One repository's plans, as one author may change them.
#[derive(Clone)]
pub struct Planner {
    line: Line,
    /// The checkout that it was opened in.
    dir: PathBuf,
    repo: PathBuf,
    author: Author,
    /// The commands that a person has just written, which are approved once what they wrote is kept.
    vouched: BTreeSet<String>,
}

/// What an id names.
#[derive(Clone, Debug)]
pub enum Found {
    Draft(Draft),
    Item(Item),
}

impl Found {
    pub fn id(&self) -> &str {
        match self {
            Self::Draft(draft) => &draft.id,
            Self::Item(item) => &item.id,
        }
    }

    pub fn title(&self) -> &str {
        match self {
            Self::Draft(draft) => draft.title(),
            Self::Item(item) => &item.title,
        }
    }
}

impl Planner {
    /// The caller vouches for `author`: a person's commands run without being approved.
    pub async fn open(line: Line, dir: &Path, author: Author) -> Result<Self, Error> {
        let repo = ptln_git::Repo::discover(ptln_process::Launcher::direct(), dir).await?;
        Ok(Self {
            line,
            dir: repo.checkout().to_owned(),
            repo: repo.identity().to_owned(),
            author,
            vouched: BTreeSet::new(),
        })
    }

    /// The same plans, for what an agent or another tool has written.
    pub fn on_behalf_of(&self, author: Author) -> Self {
        Self { author: author.max(self.author), ..self.clone() }
    }

    pub fn line(&self) -> &Line {
        &self.line
    }

    pub fn author(&self) -> Author {
        self.author
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The repository's main checkout, by which its items and runs are kept.
    pub fn repo(&self) -> &Path {
        &self.repo
    }

    /// The draft or item of this repository whose id starts with `prefix`.
    pub async fn find(&self, prefix: &str) -> Result<Found, Error> {
        let (id_prefix, limit) = (Some(prefix.trim().to_lowercase()), Some(2));
        let filter = DraftFilter { id_prefix: id_prefix.clone(), limit, ..DraftFilter::default() };
        let drafts = self.hub().call(ListDrafts { filter }).await?.into_iter();
        let filter = ItemFilter { id_prefix, limit, ..ItemFilter::default() };
        let items = self.hub().call(ListItems { filter }).await?.into_iter();
        let drafts = drafts.map(|draft| (draft.repo.clone(), Found::Draft(draft)));
        let mut all = drafts.chain(items.map(|item| (item.repo.clone(), Found::Item(item))));
        match (all.next().filter(|_| !prefix.trim().is_empty()), all.next()) {
            (None, _) => Err(ptln_hub::Error::NoSuchItem(text::headline(prefix, 40)).into()),
            (Some(_), Some(_)) => Err(Error::refused("More than one id starts that way", "Type more of it")),
            (Some((repo, _)), None) if repo != self.repo => Err(Error::refused(
                format!("`{prefix}` belongs to the repository at {}", repo.display()),
                "Run this there",
            )),
            (Some((_, found)), None) => Ok(found),
        }
    }

    fn hub(&self) -> &Hub {
        self.line.hub()
    }
}
