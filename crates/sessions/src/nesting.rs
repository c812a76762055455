use std::collections::{HashMap, HashSet};

use crate::Session;

/// `items` with each sub-agent after its parent, if that is among them, and how many parents stand above each.
pub fn nested<'a, T>(items: &'a [T], session: impl Fn(&'a T) -> &'a Session) -> Vec<(usize, &'a T)> {
    let key = |item| (session(item).engine, &session(item).id);
    let ids: HashSet<_> = items.iter().map(key).collect();
    let mut children = HashMap::<_, Vec<_>>::new();
    for item in items {
        let parent = session(item).parent.as_ref().map(|id| (session(item).engine, id));
        children.entry(parent.filter(|parent| ids.contains(parent))).or_default().push(item);
    }
    let mut rows = Vec::new();
    let mut stack: Vec<_> =
        children.remove(&None).into_iter().flatten().rev().map(|item| (0, item)).collect();
    while let Some((depth, item)) = stack.pop() {
        rows.push((depth, item));
        let own = children.remove(&Some(key(item))).into_iter().flatten();
        stack.extend(own.rev().map(|child| (depth + 1, child)));
    }
    // Those that are each other's parents.
    rows.extend(children.into_values().flatten().map(|item| (0, item)));
    rows
}
