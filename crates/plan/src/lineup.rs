//! What starts together: the tasks in their order, the containers that bear on them, and whose criteria are whose.

use std::collections::{BTreeSet, HashMap};

use ptln_line::Rehearsal;
use ptln_vocabulary::{Criterion, Direction, Item, ItemKind, Parts, Promotion};

use crate::earlier::Earlier;
use crate::items::containers_of;
use crate::trial::proofs_of;
use crate::{Error, Lack, Planner, Requirement, order};

pub(crate) struct Lineup {
    /// Each follows those that it comes after.
    pub(crate) tasks: Vec<Item>,
    /// Each comes before its parts, and has only the criteria that hold in this run.
    pub(crate) containers: Vec<Item>,
    pub(crate) earlier: Earlier,
    pub(crate) warnings: Vec<String>,
}

impl Planner {
    pub(crate) async fn line_up(
        &self,
        item: &Item,
        tree: &[Item],
        base: &Rehearsal,
    ) -> Result<Lineup, Error> {
        let parts = Parts::of(tree);
        let within: BTreeSet<_> = parts.tasks(item).into_iter().map(|task| &task.id).collect();
        let top = tree.iter().find(|it| it.id == item.root).unwrap_or(item);
        let linked =
            order::with_links(top, &parts).map_err(|cycle| Error::refused(cycle, "Remove one of them"))?;
        let (mut tasks, mut wishes) = (Vec::new(), Vec::new());
        for (task, links) in
            linked.into_iter().filter(|(task, _)| within.contains(&task.id) && task.is_planned())
        {
            let (inner, outer): (Vec<_>, Vec<_>) =
                links.into_iter().partition(|link| within.contains(&link.id));
            let after = task.after.iter().chain(inner.into_iter().map(|link| &link.id)).cloned().collect();
            wishes.extend(outer.into_iter().map(|link| (tasks.len(), link)));
            tasks.push(Item { after, ..task.clone() });
        }
        let earlier = self.prerequisites(&tasks, base).await?;
        let mut lineup = Lineup { tasks, containers: Vec::new(), earlier, warnings: Vec::new() };
        // A person who picks a part out of a chain may mean it to go ahead.
        for (at, link) in wishes {
            match self.reach(link, base, &mut lineup.earlier).await? {
                None => lineup.tasks[at].after.push(link.id.clone()),
                Some(obstacle) => {
                    let (name, link, state) = (lineup.tasks[at].name(), link.name(), obstacle.state);
                    lineup.warnings.push(format!("{name} is built without {link}, which {state}"));
                }
            }
        }
        self.find_containers(&mut lineup, item, tree, base).await?;
        Ok(lineup)
    }

    /// A container's guards always hold. Its other criteria are about the whole of it, and so hold only if this
    /// run completes it on a tree that has all of it.
    async fn find_containers<'a>(
        &self,
        lineup: &mut Lineup,
        item: &'a Item,
        tree: &'a [Item],
        base: &Rehearsal,
    ) -> Result<(), Error> {
        let starting: BTreeSet<_> = lineup.tasks.iter().map(|task| task.id.clone()).collect();
        let parts = Parts::of(tree);
        let inner = parts.under(item).into_iter().filter(|it| it.kind != ItemKind::Task);
        for container in containers_of(item, tree).into_iter().chain(inner) {
            let (now, others): (Vec<_>, Vec<_>) =
                parts.tasks(container).into_iter().partition(|it| starting.contains(&it.id));
            if now.is_empty() {
                continue;
            }
            let (mut criteria, mut of_whole): (Vec<_>, Vec<_>) = container
                .criteria
                .iter()
                .cloned()
                .partition(|criterion| criterion.direction == Direction::Guard);
            if others.iter().any(|other| other.is_planned()) {
                of_whole.clear();
            }
            for other in &others {
                if !of_whole.is_empty()
                    && let Some(obstacle) = self.reach(other, base, &mut lineup.earlier).await?
                {
                    let (name, other, state) = (container.name(), other.name(), obstacle.state);
                    lineup
                        .warnings
                        .push(format!("The criteria of {name} are not checked, as {other} {state}"));
                    of_whole.clear();
                }
            }
            // Some of the work is done, so they may pass already.
            criteria
                .extend(of_whole.into_iter().map(|it| Criterion { collective: !others.is_empty(), ..it }));
            lineup.containers.push(Item { criteria, ..container.clone() });
        }
        Ok(())
    }
}

impl Lineup {
    /// The number of the first task in its run.
    fn first(&self) -> u32 {
        self.earlier.run.as_ref().map_or(0, |run| run.tally.total() as u32) + 1
    }

    /// Each task has its own criteria and its containers' guards. The rest of a container's go to its last task,
    /// which is made to come after the others.
    pub(crate) fn deal_criteria(&mut self, tree: &[Item]) -> Vec<Criterion> {
        let (first, all) = (self.first(), Parts::of(tree));
        let on = |at: usize, criterion: &Criterion| Criterion {
            task: Some(first + at as u32),
            ..criterion.clone()
        };
        let own = self
            .tasks
            .iter()
            .enumerate()
            .flat_map(|(at, task)| task.criteria.iter().map(move |it| on(at, it)));
        let mut criteria: Vec<_> = own.collect();
        for container in self.containers.iter().filter(|container| !container.criteria.is_empty()) {
            let parts: BTreeSet<_> = all.tasks(container).into_iter().map(|task| &task.id).collect();
            let places: Vec<_> =
                (0..self.tasks.len()).filter(|&at| parts.contains(&self.tasks[at].id)).collect();
            let (guards, of_whole): (Vec<_>, Vec<_>) =
                container.criteria.iter().partition(|criterion| criterion.direction == Direction::Guard);
            criteria.extend(places.iter().flat_map(|&at| guards.iter().map(move |guard| on(at, guard))));
            let Some(&last) = places.last().filter(|_| !of_whole.is_empty()) else { continue };
            criteria.extend(of_whole.iter().map(|it| Criterion { collective: true, ..on(last, it) }));
            // What one of them comes after is in its tree already.
            let mut held: BTreeSet<_> = places.iter().flat_map(|&at| self.tasks[at].after.clone()).collect();
            held.insert(self.tasks[last].id.clone());
            self.tasks[last].after.extend(parts.into_iter().filter(|id| !held.contains(*id)).cloned());
        }
        criteria
    }

    /// For each task: what it keeps of its item, and the revision of that.
    pub(crate) fn promotions(&self) -> Vec<(Promotion, u64)> {
        let numbers: HashMap<_, _> = self.tasks.iter().map(|task| &task.id).zip(self.first()..).collect();
        let number = |id: &String| numbers.get(id).or_else(|| self.earlier.found.get(id)?.as_ref()).copied();
        let promotion = |task: &Item| {
            let in_base = task.after.iter().any(|id| self.earlier.found.get(id) == Some(&None));
            let (after, needs_tip) =
                (task.after.iter().filter_map(number).collect(), in_base && self.earlier.run.is_some());
            (Promotion { item: task.id.clone(), after, needs_tip }, task.revision)
        };
        self.tasks.iter().map(promotion).collect()
    }

    /// A task whose acceptance command would pass before it began, having proved a task that it builds on.
    pub(crate) fn repeated_proof(&self) -> Option<Lack> {
        let mut inherited: HashMap<&String, BTreeSet<&String>> = HashMap::new();
        let (mut seen, all) = (BTreeSet::new(), self.tasks.iter().flat_map(proofs_of));
        let repeated: BTreeSet<_> = all.filter(|command| !seen.insert(*command)).collect();
        for task in &self.tasks {
            let mut proved: BTreeSet<_> =
                task.after.iter().filter_map(|id| inherited.get(id)).flatten().copied().collect();
            if let Some(command) = proofs_of(task).find(|command| proved.contains(command)) {
                let why = "will pass before it begins, since it proves a task that this one builds on";
                return Some(Lack::new(
                    Requirement::Provable,
                    Some(task),
                    format!("`{command}` {why}; make it a guard, and add a check of its own"),
                ));
            }
            proved.extend(proofs_of(task).filter(|command| repeated.contains(command)));
            inherited.insert(&task.id, proved);
        }
        None
    }

    /// What the gate is to judge. A task that comes after only what is in the base has nothing left to wait for.
    pub(crate) fn for_the_gate(&self) -> Vec<Item> {
        let is_awaited = |id: &&String| self.earlier.found.get(*id) != Some(&None);
        let task = |task: &Item| Item {
            after: task.after.iter().filter(is_awaited).cloned().collect(),
            ..task.clone()
        };
        self.containers.iter().cloned().chain(self.tasks.iter().map(task)).collect()
    }
}
