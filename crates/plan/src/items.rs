//! Finding and changing what has been filed.

use std::collections::{HashMap, HashSet};

use ptln_hub::{ItemFilter, ListItems, RemoveItem, ReviseItems};
use ptln_line::Observer;
use ptln_vocabulary::{Item, ItemKind, Outline, short_id, text};

use crate::{Assessment, Error, Found, Note, Planner, readiness};

const MAX_COMMENT_BYTES: usize = 16 << 10;
const MAX_SEARCH_WORDS: usize = 32;

impl Planner {
    pub async fn item(&self, prefix: &str) -> Result<Item, Error> {
        match self.find(prefix).await? {
            Found::Item(item) => Ok(item),
            Found::Draft(draft) => Err(Error::refused(
                format!("{} is a draft, which has not been filed", short_id(&draft.id)),
                format!("`ptln plan --resume {}` carries on with it", short_id(&draft.id)),
            )),
        }
    }

    /// The items that have all of `words`, in the backlog's order.
    pub async fn search(&self, words: &str, limit: Option<u64>) -> Result<Vec<Item>, Error> {
        let words =
            words.split_whitespace().take(MAX_SEARCH_WORDS).map(|word| text::headline(word, 200)).collect();
        self.items(ItemFilter { words, limit, ..ItemFilter::default() }).await
    }

    /// All the items under the same top as `item`, in the backlog's order.
    pub async fn tree_of(&self, item: &Item) -> Result<Vec<Item>, Error> {
        let filter = ItemFilter { root: Some(item.root.clone()), ..ItemFilter::default() };
        Ok(self.hub().call(ListItems { filter }).await?)
    }

    pub(crate) async fn items(&self, filter: ItemFilter) -> Result<Vec<Item>, Error> {
        Ok(self
            .hub()
            .call(ListItems { filter: ItemFilter { repo: Some(self.repo.clone()), ..filter } })
            .await?)
    }

    /// Removes an item with its parts, and gives them.
    pub async fn remove(&self, item: &Item) -> Result<Vec<Item>, Error> {
        let removed = self.hub().call(RemoveItem { id: item.id.clone() }).await?;
        self.rescore(item, &[], "lost a part").await?;
        self.line.forget_consultations(&self.repo, short_id(&item.id)).map(|()| removed)
    }

    /// Adds words for the builder of a task, or of each task in a container, that is yet to be promoted.
    pub async fn comment(&self, item: &Item, comment: &str) -> Result<(), Error> {
        let comment = text::normalise(comment).trim().to_owned();
        if comment.is_empty() || comment.len() > MAX_COMMENT_BYTES {
            return Err(Error::refused("A comment has from 1 character to 16 KiB", "Write it again"));
        }
        let item = Item { comments: [&item.comments[..], &[comment]].concat(), ..item.clone() };
        self.revise(vec![item], "commented on").await
    }

    /// Changes an item's words or criteria, if the gate then lets it through.
    pub async fn edit(&self, item: &Item, note: Note, observer: Observer<'_>) -> Result<Assessment, Error> {
        let Note { title, document, targets, criteria, .. } = note.clone();
        let is_retitling = note == Note { title: title.clone(), ..Note::default() };
        if note != (Note { title, document, targets, criteria, ..Note::default() }) {
            let message = "Only the title, document, targets and criteria of a filed item can change";
            return Err(Error::refused(message, "Remove it and file it again"));
        }
        if item.build.is_some() && !is_retitling {
            let message = format!("{} has been promoted", item.name());
            return Err(Error::refused(
                message,
                "Comment on it on the board, or send it back to the backlog",
            ));
        }
        // A command that only stays as it was is not this author's.
        let mut own = note.clone();
        own.criteria.iter_mut().for_each(|all| all.retain(|criterion| !item.criteria.contains(criterion)));
        let planner = self.trusting(&own);
        let Item { title, document, targets, criteria, .. } = item.clone();
        let Outline { title, document, targets, criteria, .. } =
            note.over(Outline { title, document, targets, criteria, ..Outline::default() });
        let edited = Item { title, document, targets, criteria, ..item.clone() };
        let base = if edited.criteria == item.criteria { None } else { Some(self.base(observer).await?) };
        let found =
            planner.gate(vec![edited], Vec::new(), base.as_ref().map(|base| (base, observer))).await?;
        planner.keep(found, "edited").await
    }

    /// Puts what waits under `item` through the gate again, as after an approval, and keeps what that proves.
    pub async fn prove(&self, item: &Item, observer: Observer<'_>) -> Result<Assessment, Error> {
        let tree = self.tree_of(item).await?;
        let waiting = item.with_parts(&tree).into_iter().filter(|part| part.build.is_none());
        let base = self.base(observer).await?;
        let found = self.gate(waiting.cloned().collect(), Vec::new(), Some((&base, observer))).await?;
        self.keep(found, "tried on the base").await
    }

    /// The commands under `item`, or of what it is part of, that this machine may not run yet.
    pub async fn unapproved(&self, item: &Item, observer: Observer<'_>) -> Result<Vec<String>, Error> {
        let (tree, base) = (self.tree_of(item).await?, self.base(observer).await?);
        let waiting = containers_of(item, &tree).into_iter().chain(item.with_parts(&tree));
        let criteria = waiting.filter(|part| part.build.is_none()).flat_map(|part| &part.criteria);
        let mut seen = HashSet::new();
        let commands = criteria.filter_map(|criterion| criterion.command.as_ref());
        Ok(commands.filter(|it| seen.insert(*it) && !self.may_run(it, &base)).cloned().collect())
    }

    /// Stores what passed. Scores follow from the whole tree, so the rest of that is scored again too.
    async fn keep(&self, mut found: Assessment, message: &str) -> Result<Assessment, Error> {
        let Some(first) = found.items.first().filter(|_| found.passes()) else { return Ok(found) };
        self.keep_trust()?;
        found.items = self.rescore(first, &found.items, message).await?;
        Ok(found)
    }

    /// Scores the tree of `member` with `edited` in it, stores what that changes, and gives `edited` as scored.
    async fn rescore(&self, member: &Item, edited: &[Item], message: &str) -> Result<Vec<Item>, Error> {
        let (stored, edited): (_, HashMap<_, _>) =
            (self.tree_of(member).await?, edited.iter().map(|it| (&it.id, it)).collect());
        let before: Vec<_> = stored
            .iter()
            .filter(|item| item.id == item.root)
            .flat_map(|top| top.with_parts(&stored))
            .collect();
        let mut tree: Vec<_> =
            before.iter().map(|&item| edited.get(&item.id).copied().unwrap_or(item).clone()).collect();
        readiness::score(&mut tree);
        let changed =
            tree.iter().zip(before).filter(|(now, before)| now != before).map(|(now, _)| now.clone());
        self.revise(changed.collect(), message).await?;
        tree.retain(|item| edited.contains_key(&item.id));
        Ok(tree)
    }

    pub(crate) async fn revise(&self, items: Vec<Item>, message: &str) -> Result<(), Error> {
        Ok(self.hub().call(ReviseItems { items, message: Some(message.to_owned()) }).await?)
    }
}

/// What `item` is part of, from the top down.
pub(crate) fn containers_of<'a>(item: &Item, tree: &'a [Item]) -> Vec<&'a Item> {
    let parent = |item: &Item| {
        tree.iter().find(|it| it.kind != ItemKind::Task && Some(&it.id) == item.parent.as_ref())
    };
    let mut containers: Vec<_> = std::iter::successors(parent(item), |item| parent(item)).collect();
    containers.reverse();
    containers
}
