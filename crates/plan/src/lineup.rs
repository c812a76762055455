//! What starts together: the tasks in their order, the containers that bear on them, and whose criteria are whose.

use std::collections::{BTreeSet, HashMap};

use ptln_line::Rehearsal;
use ptln_vocabulary::{Criterion, Direction, Item, ItemKind, Promotion};

use crate::earlier::Earlier;
use crate::items::containers_of;
use crate::{Error, Planner, tree};

pub(crate) struct Lineup {
    /// Each follows those that it comes after.
    pub(crate) tasks: Vec<Item>,
    /// Each comes before its parts, and has only the criteria that hold in this run.
    pub(crate) containers: Vec<Item>,
    /// Whether each task simply comes after the last, as when none says what it depends on.
    pub(crate) is_chain: bool,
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
        let all = tasks_of(item, tree);
        let waiting: Vec<_> = all.iter().copied().filter(|task| task.is_planned()).collect();
        let mut lineup = Lineup {
            earlier: self.prerequisites(&waiting, base).await?,
            tasks: tree::in_order(waiting)
                .map_err(|cycle| Error::refused(cycle, "Remove one of them"))?
                .into_iter()
                .cloned()
                .collect(),
            containers: Vec::new(),
            is_chain: all.iter().all(|task| task.after.is_empty()),
            warnings: Vec::new(),
        };
        if lineup.is_chain {
            let before: HashMap<_, _> = all.windows(2).map(|pair| (&pair[1].id, &pair[0].id)).collect();
            for task in &mut lineup.tasks {
                task.after.extend(before.get(&task.id).copied().cloned());
            }
        }
        self.keep_what_can_be_built_on(&mut lineup, tree, base).await?;
        self.find_containers(&mut lineup, item, tree, base).await?;
        Ok(lineup)
    }

    /// A chain's order is only a default, so a link that started by itself and cannot be built on holds nothing up.
    async fn keep_what_can_be_built_on(
        &self,
        lineup: &mut Lineup,
        tree: &[Item],
        base: &Rehearsal,
    ) -> Result<(), Error> {
        let promoted: HashMap<_, _> =
            tree.iter().filter(|it| it.build.is_some()).map(|it| (&it.id, it)).collect();
        for task in lineup.tasks.iter_mut().filter(|_| lineup.is_chain) {
            let Some(before) = task.after.first().and_then(|id| promoted.get(id)) else { continue };
            if let Some(obstacle) = self.reach(before, base, &mut lineup.earlier).await? {
                lineup.warnings.push(format!(
                    "{} is built without {}, which {}",
                    task.name(),
                    before.name(),
                    obstacle.state
                ));
                task.after.clear();
            }
        }
        Ok(())
    }

    /// A container's guards always hold. Its other criteria are about the whole of it, and so hold only if this
    /// run completes it on a tree that has all of it.
    async fn find_containers(
        &self,
        lineup: &mut Lineup,
        item: &Item,
        tree: &[Item],
        base: &Rehearsal,
    ) -> Result<(), Error> {
        let starting: BTreeSet<_> = lineup.tasks.iter().map(|task| task.id.clone()).collect();
        let inner = item.with_parts(tree).into_iter().filter(|it| it.kind != ItemKind::Task);
        for container in containers_of(item, tree).into_iter().chain(inner) {
            let (now, others): (Vec<_>, Vec<_>) =
                tasks_of(container, tree).into_iter().partition(|it| starting.contains(&it.id));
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
        let first = self.first();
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
            let parts: BTreeSet<_> = tasks_of(container, tree).into_iter().map(|task| &task.id).collect();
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

fn tasks_of<'a>(item: &'a Item, tree: &'a [Item]) -> Vec<&'a Item> {
    item.with_parts(tree).into_iter().filter(|part| part.kind == ItemKind::Task).collect()
}
