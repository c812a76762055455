//! From an outline to items: their kinds, what each comes after, and an order that respects that.

use std::collections::{BTreeSet, HashMap};

use ptln_vocabulary::{Draft, Item, ItemKind, Outline, Readiness, text};

use crate::{Error, Found, Lack, Planner, Requirement};

/// A draft's items, each before its parts, and what is wrong with how they fit together.
pub(crate) struct Tree {
    pub(crate) items: Vec<Item>,
    pub(crate) lacks: Vec<Lack>,
}

/// Where an item came from in the outline.
struct Node<'a> {
    outline: &'a Outline,
    /// The places of it and its siblings.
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
        for (at, node) in nodes.iter().enumerate() {
            for name in &node.outline.depends_on {
                let siblings = node.parent.map_or(&[][..], |parent| &nodes[parent].children);
                let numbered = name.trim_start_matches('#').parse::<usize>().ok();
                let numbered = numbered.and_then(|number| siblings.get(number.checked_sub(1)?));
                let needed = match (by_name.get(&name.to_lowercase()), numbered) {
                    (Some(places), _) if places.len() > 1 => Err("names several parts; give each a `key`"),
                    (Some(places), _) => Ok(places.iter().flat_map(|&it| tree.tasks(it, &nodes)).collect()),
                    (None, Some(&place)) => Ok(tree.tasks(place, &nodes)),
                    (None, None) => {
                        self.filed_tasks(name).await?.ok_or("is no part of the plan and no filed item")
                    }
                };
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
        const SHORTEST_ID: usize = 6;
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

    /// The ids of the tasks at or under a place.
    fn tasks(&self, at: usize, nodes: &[Node<'_>]) -> Vec<String> {
        let tasks = self.items[at..nodes[at].end].iter().filter(|item| item.kind == ItemKind::Task);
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

/// `items` in their own order, but for each following those of them that it comes after. An error names a cycle.
pub(crate) fn in_order(items: Vec<&Item>) -> Result<Vec<&Item>, String> {
    let place: HashMap<_, _> = items.iter().enumerate().map(|(at, item)| (&item.id, at)).collect();
    let needs = |at: usize| items[at].after.iter().filter_map(|id| place.get(id).copied());
    let (mut unmet, mut followers) = (vec![0; items.len()], vec![Vec::new(); items.len()]);
    for at in 0..items.len() {
        for needed in needs(at) {
            unmet[at] += 1;
            followers[needed].push(at);
        }
    }
    let mut ready: BTreeSet<_> = (0..items.len()).filter(|&at| unmet[at] == 0).collect();
    let mut ordered = Vec::new();
    while let Some(at) = ready.pop_first() {
        ordered.push(items[at]);
        for &follower in &followers[at] {
            unmet[follower] -= 1;
            ready.extend((unmet[follower] == 0).then_some(follower));
        }
    }
    let Some(stuck) = unmet.iter().position(|&count| count > 0) else { return Ok(ordered) };
    let next = |&at: &usize| needs(at).find(|&needed| unmet[needed] > 0);
    // After as many steps as there are items, the walk has left whatever only leads to the cycle.
    let first = std::iter::successors(Some(stuck), next).nth(items.len()).unwrap_or(stuck);
    let rest = std::iter::successors(next(&first), next).take_while(|&at| at != first);
    let title = |at: usize| format!("\"{}\"", text::headline(&items[at].title, 60));
    let names: Vec<_> = [first].into_iter().chain(rest.take(10)).chain([first]).map(title).collect();
    Err(format!("its tasks depend on each other in a cycle: {}", names.join(" after ")))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(6), ..ProptestConfig::default() })]

        #[test]
        fn there_is_an_order_unless_there_is_a_cycle(edges in prop::collection::vec((0..6usize, 0..6usize), 0..8)) {
            let mut items: Vec<_> = (0..6).map(|n| Item { id: n.to_string(), ..Item::default() }).collect();
            let mut reaches = [[false; 6]; 6];
            for &(from, to) in &edges {
                come_after(&mut items[from], &[to.to_string()]);
                reaches[from][to] = true;
            }
            for (via, from, to) in (0..216).map(|n| (n / 36, n / 6 % 6, n % 6)) {
                reaches[from][to] |= reaches[from][via] && reaches[via][to];
            }
            match in_order(items.iter().collect()) {
                Ok(ordered) => {
                    let at = |n: usize| ordered.iter().position(|item| item.id == n.to_string()).unwrap();
                    prop_assert!(ordered.len() == 6 && edges.iter().all(|&(from, to)| at(to) < at(from)));
                }
                Err(_) => prop_assert!((0..6).any(|n| reaches[n][n])),
            }
        }
    }
}
