//! The order in which tasks can be built.

use std::collections::{BTreeSet, HashMap, HashSet};

use ptln_vocabulary::{Item, Parts, text};

/// The tasks under `top` in an order that they can be built in, each with those that it follows only because
/// something that they are both part of is a chain.
pub(crate) fn with_links<'a>(
    top: &'a Item,
    parts: &Parts<'a>,
) -> Result<Vec<(&'a Item, Vec<&'a Item>)>, String> {
    let ordered = in_order(parts.tasks(top))?;
    let place: HashMap<_, _> = ordered.iter().enumerate().map(|(at, task)| (&task.id, at)).collect();
    let declared = |at: usize| ordered[at].after.iter().filter_map(|id| place.get(id).copied());
    let mut links = vec![Vec::new(); ordered.len()];
    // The innermost first, so that a part which is itself a chain has one first and one last task.
    for chain in parts.under(top).into_iter().rev().filter(|item| item.is_chain) {
        let places =
            |part: &&'a Item| parts.tasks(part).iter().map(|task| place[&task.id]).collect::<BTreeSet<_>>();
        let mut groups: Vec<_> =
            parts.children(chain).iter().map(places).filter(|group| !group.is_empty()).collect();
        groups.sort();
        for (before, next) in groups.iter().zip(groups.iter().skip(1)) {
            let needs = |at: usize| declared(at).chain(links[at].iter().copied());
            let held: HashSet<_> = before.iter().flat_map(|&at| needs(at)).collect();
            let firsts: Vec<_> =
                next.iter().copied().filter(|&at| needs(at).all(|it| !next.contains(&it))).collect();
            for at in firsts {
                // Only links that agree with the order, so that none can close a cycle.
                links[at].extend(before.range(..at).filter(|last| !held.contains(last)));
            }
        }
    }
    let linked =
        |(&task, links): (&&'a Item, Vec<usize>)| (task, links.into_iter().map(|at| ordered[at]).collect());
    Ok(ordered.iter().zip(links).map(linked).collect())
}

/// `items` in their own order, but for each following those of them that it comes after. An error names a cycle.
pub(crate) fn in_order(items: Vec<&Item>) -> Result<Vec<&Item>, String> {
    let place: HashMap<_, _> = items.iter().enumerate().map(|(at, item)| (&item.id, at)).collect();
    let needs = |at: usize| items[at].after.iter().filter_map(|id| place.get(id).copied());
    let mut unmet: Vec<_> = (0..items.len()).map(|at| needs(at).count()).collect();
    let mut followers = vec![Vec::new(); items.len()];
    (0..items.len()).for_each(|at| needs(at).for_each(|needed| followers[needed].push(at)));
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
                items[from].after.push(to.to_string());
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
