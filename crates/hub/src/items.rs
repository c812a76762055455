//! Operations on filed work items. Whether one is specific enough is for its caller to have found out.

use std::collections::HashSet;
use std::path::PathBuf;

use chrono::Utc;
use ptln_store::ItemFilter;
use ptln_vocabulary::{Build, Draft, Item, Promotion, Task, short_id};
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Operation, Rule, drafts};

/// Puts `items` at the end of the backlog, in place of the draft that they come from. Nothing starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileItems {
    pub draft: Draft,
    pub items: Vec<Item>,
}

impl Operation for FileItems {
    const NAME: &str = "item.file";
    const RULE: Rule = Rule::Person;
    type Reply = ();

    async fn apply(mut self, cx: &Context) -> Result<Self::Reply, Error> {
        drafts::require_unchanged(cx, &self.draft).await?;
        if let Some(filed) = cx.transaction.item(&self.draft.id).await? {
            return Err(conflict(&filed, "has been filed already"));
        }
        let own: HashSet<_> = self.items.iter().map(|item| &item.id).collect();
        let named = self.items.iter().flat_map(|item| item.after.iter().chain(&item.parent));
        for id in named.filter(|id| !own.contains(id)) {
            cx.item(id).await?;
        }
        let first_rank = cx.transaction.last_rank().await? + 1;
        for (item, rank) in self.items.iter_mut().zip(first_rank..) {
            (item.rank, item.created, item.build) = (rank, Utc::now(), None);
        }
        cx.transaction.delete_draft(&self.draft.id).await?;
        cx.save_items(self.items, Some("filed")).await
    }
}

/// Stores edited items, unless one has changed since it was read. Their places and builds stay as they are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReviseItems {
    pub items: Vec<Item>,
    pub message: Option<String>,
}

impl Operation for ReviseItems {
    const NAME: &str = "item.revise";
    const RULE: Rule = Rule::Person;
    type Reply = ();

    async fn apply(mut self, cx: &Context) -> Result<Self::Reply, Error> {
        for item in &mut self.items {
            let stored = cx.item(&item.id).await?;
            require_revision(&stored, item.revision)?;
            (item.repo, item.kind, item.parent) = (stored.repo, stored.kind, stored.parent);
            (item.root, item.rank, item.build) = (stored.root, stored.rank, stored.build);
        }
        cx.save_items(self.items, self.message.as_deref()).await
    }
}

/// Deals the places that these items have in the backlog out among them again, in this order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReorderItems {
    pub ids: Vec<String>,
}

impl Operation for ReorderItems {
    const NAME: &str = "item.reorder";
    const RULE: Rule = Rule::Person;
    type Reply = ();

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let (mut items, mut seen) = (Vec::new(), HashSet::new());
        for id in self.ids.iter().filter(|id| seen.insert(*id)) {
            items.push(cx.item(id).await?);
        }
        let mut ranks: Vec<_> = items.iter().map(|item| item.rank).collect();
        ranks.sort_unstable();
        let moved = items.into_iter().zip(ranks).filter(|(item, rank)| item.rank != *rank);
        cx.save_items(moved.map(|(item, rank)| Item { rank, ..item }).collect(), None).await
    }
}

/// Removes an item with its parts, and gives them. None may be promoted, or needed by a task that stays.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RemoveItem {
    pub id: String,
}

impl Operation for RemoveItem {
    const NAME: &str = "item.remove";
    const RULE: Rule = Rule::Person;
    type Reply = Vec<Item>;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let top = cx.item(&self.id).await?;
        let filter = ItemFilter { root: Some(top.root.clone()), ..ItemFilter::default() };
        let doomed: Vec<_> =
            top.with_parts(&cx.transaction.items(filter).await?).into_iter().cloned().collect();
        for item in &doomed {
            if item.build.is_some() {
                return Err(conflict(item, "has been promoted; send it back to the backlog first"));
            }
            cx.remove_item(&item.id).await?;
        }
        match cx.dependent_of(&doomed).await? {
            Some(other) => Err(conflict(&top, &format!("is needed by {}; remove that first", other.name()))),
            None => Ok(doomed),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetItem {
    pub id: String,
}

impl Operation for GetItem {
    const NAME: &str = "item.get";
    const RULE: Rule = Rule::Anyone;
    type Reply = Item;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        cx.item(&self.id).await
    }
}

/// An item that comes after this one, and so keeps it from being removed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FindDependent {
    pub id: String,
}

impl Operation for FindDependent {
    const NAME: &str = "item.dependent";
    const RULE: Rule = Rule::Anyone;
    type Reply = Option<Item>;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        cx.dependent_of(&[cx.item(&self.id).await?]).await
    }
}

/// In the backlog's order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListItems {
    pub filter: ItemFilter,
}

impl Operation for ListItems {
    const NAME: &str = "item.list";
    const RULE: Rule = Rule::Anyone;
    type Reply = Vec<Item>;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        Ok(cx.transaction.items(self.filter).await?)
    }
}

/// The id of each of a repository's items, with its title and then its targets, one a line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListGists {
    pub repo: PathBuf,
}

impl Operation for ListGists {
    const NAME: &str = "item.gists";
    const RULE: Rule = Rule::Anyone;
    type Reply = Vec<(String, String)>;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        Ok(cx.transaction.gists(&self.repo).await?)
    }
}

/// Ties each of a run's new `tasks` to the item that it builds, which must still be as it was judged.
pub(crate) async fn link(
    cx: &Context,
    run: &str,
    tasks: &mut [Task],
    promotions: Vec<(Promotion, u64)>,
) -> Result<(), Error> {
    let mut items = Vec::new();
    for (task, (promotion, revision)) in tasks.iter_mut().zip(promotions) {
        let item = cx.item(&promotion.item).await?;
        if !item.is_planned() {
            return Err(conflict(&item, "has been promoted already"));
        }
        require_revision(&item, revision)?;
        items.push(Item { build: Some(Build { run: run.to_owned(), index: task.index }), ..item });
        task.promotion = Some(promotion);
    }
    cx.save_items(items, Some("promoted")).await
}

fn require_revision(stored: &Item, revision: u64) -> Result<(), Error> {
    if stored.revision == revision {
        Ok(())
    } else {
        Err(conflict(stored, "has changed meanwhile; try again"))
    }
}

fn conflict(item: &Item, what: &str) -> Error {
    Error::Conflict(format!("The {} {} {what}", item.kind, short_id(&item.id)))
}
