//! From an outline to items: their kinds, and what each comes after.

use std::collections::{BTreeSet, HashMap};

use ptln_vocabulary::{Draft, Item, ItemKind, Outline, Readiness, text};

use crate::order::in_order;
use crate::{Error, Found, Lack, Planner, Requirement};

/// Of all the tasks of a plan together. Each task of a container that depends on another has all of that one's.
const MAX_DEPENDENCIES: usize = 200_000;

/// A draft's items, each before its parts, and what is wrong with how they fit together.
pub(crate) struct Tree {
    pub(crate) items: Vec<Item>,
    pub(crate) lacks: Vec<Lack>,
}

/// Where an item came from in the outline.
struct Node<'a> {
    outline: &'a Outline,
    parent: Option<usize>,
    children: Vec<usize>,
    /// Its parts are the nodes that follow it, up to here.
    end: usize,
}

impl Planner {
    pub(crate) async fn grow(&self, draft: &Draft) -> Result<Tree, Error> {
        let parent = match &draft.parent {
            Some(id) => Some(self.item(id).await?),
            None => None,
        };
        let (mut tree, mut nodes) = (Tree { items: Vec::new(), lacks: Vec::new() }, Vec::new());
        tree.add(&mut nodes, draft, &draft.outline, None, parent.as_ref());
        tree.items[0].background = Some(draft.background.clone());

        let mut by_name: HashMap<String, BTreeSet<usize>> = HashMap::new();
        for (at, Node { outline, .. }) in nodes.iter().enumerate() {
            for name in outline.key.iter().chain([&outline.title]) {
                by_name.entry(name.to_lowercase()).or_default().insert(at);
            }
        }
        let mut dependencies = 0;
        for (at, node) in nodes.iter().enumerate() {
            for name in &node.outline.depends_on {
                let siblings = node.parent.map_or(&[][..], |parent| &nodes[parent].children);
                let numbered = name.trim_start_matches('#').parse::<usize>().ok();
                let numbered = numbered.and_then(|number| siblings.get(number.checked_sub(1)?));
                let named = by_name.get(&name.to_lowercase());
                let needed = match named.and_then(BTreeSet::first).or(numbered) {
                    _ if named.is_some_and(|places| places.len() > 1) => {
                        Err("names several parts; give each a `key`")
                    }
                    Some(&place) => Ok(tree.join(at, place, &nodes)),
                    None => self.filed_tasks(name).await?.ok_or("is no part of the plan and no filed item"),
                };
                dependencies += needed.as_ref().map_or(0, Vec::len) * (node.end - at);
                if dependencies > MAX_DEPENDENCIES {
                    let message = format!("The plan's tasks have more than {MAX_DEPENDENCIES} dependencies");
                    return Err(Error::refused(message, "Split it, or depend on single tasks"));
                }
                match needed {
                    Ok(needed) => {
                        tree.items[at..node.end].iter_mut().for_each(|item| come_after(item, &needed))
                    }
                    Err(why) => {
                        tree.fault(at, format!("it depends on `{}`, which {why}", text::headline(name, 60)))
                    }
                }
            }
        }
        if let Err(cycle) = in_order(tree.items.iter().collect()) {
            tree.lacks.push(Lack::new(Requirement::Order, None, cycle));
        }
        Ok(tree)
    }

    async fn filed_tasks(&self, id: &str) -> Result<Option<Vec<String>>, Error> {
        // A mistyped number must not pass for the start of some id.
        const SHORTEST_ID: usize = 4;
        match self.find(id).await {
            Ok(Found::Item(item)) if id.len() >= SHORTEST_ID => {
                let tree = self.tree_of(&item).await?;
                let tasks = item.with_parts(&tree).into_iter().filter(|it| it.kind == ItemKind::Task);
                Ok(Some(tasks.map(|task| task.id.clone()).collect()))
            }
            Err(error) if !error.is_usage() => Err(error),
            _ => Ok(None),
        }
    }
}

impl Tree {
    fn add<'a>(
        &mut self,
        nodes: &mut Vec<Node<'a>>,
        draft: &Draft,
        outline: &'a Outline,
        parent_at: Option<usize>,
        parent: Option<&Item>,
    ) {
        let (at, is_deep) = (nodes.len(), outline.children.iter().any(|child| !child.children.is_empty()));
        let id = if at == 0 { draft.id.clone() } else { uuid::Uuid::new_v4().to_string() };
        let kind = outline.kind.unwrap_or(match outline.children.is_empty() {
            true => ItemKind::Task,
            false if is_deep || outline.children.iter().any(|it| it.kind == Some(ItemKind::Feature)) => {
                ItemKind::Epic
            }
            false => ItemKind::Feature,
        });
        let note = outline.readiness_note.iter().cloned().collect();
        let item = Item {
            root: parent.map_or(&id, |parent| &parent.root).clone(),
            id,
            repo: draft.repo.clone(),
            thread: draft.thread.clone().or(parent.and_then(|parent| parent.thread.clone())),
            kind,
            parent: parent.map(|parent| parent.id.clone()),
            title: outline.title.clone(),
            document: outline.document.clone(),
            targets: outline.targets.clone(),
            criteria: outline.criteria.clone(),
            doubts: outline.readiness.map(|score| Readiness { score, reasons: note }),
            is_chain: kind != ItemKind::Task,
            author: draft.author,
            ..Item::default()
        };
        self.items.push(item.clone());
        nodes.push(Node { outline, parent: parent_at, children: Vec::new(), end: at });
        if let Some(parent) = parent.filter(|parent| parent.kind >= kind) {
            self.fault(at, format!("this {kind} cannot be part of a {}", parent.kind));
        }
        if kind != ItemKind::Task && outline.children.is_empty() {
            self.fault(at, format!("this {kind} has no tasks"));
        }
        for child in &outline.children {
            let child_at = nodes.len();
            nodes[at].children.push(child_at);
            self.add(nodes, draft, child, Some(at), Some(&item));
        }
        nodes[at].end = nodes.len();
    }

    /// Notes that the part `at` depends on the part `needed`, and gives the ids of the tasks of that.
    fn join(&mut self, at: usize, needed: usize, nodes: &[Node<'_>]) -> Vec<String> {
        // The container in which their ways part has said how its parts go together.
        let mut above = std::iter::successors(nodes[at].parent, |&at| nodes[at].parent);
        if let Some(container) = above.find(|&it| (it..nodes[it].end).contains(&needed)) {
            self.items[container].is_chain = false;
        }
        let tasks = self.items[needed..nodes[needed].end].iter().filter(|item| item.kind == ItemKind::Task);
        tasks.map(|task| task.id.clone()).collect()
    }

    fn fault(&mut self, at: usize, message: String) {
        self.lacks.push(Lack::new(Requirement::Order, Some(&self.items[at]), message));
    }
}

fn come_after(item: &mut Item, needed: &[String]) {
    if item.kind == ItemKind::Task {
        item.after.extend_from_slice(needed);
        item.after.sort();
        item.after.dedup();
    }
}
