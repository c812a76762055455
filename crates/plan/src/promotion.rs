//! Starting filed work: a task, or a container's tasks in their order, as one run.

use std::collections::{BTreeSet, HashMap};

use ptln_hub::ItemFilter;
use ptln_line::{Observer, Order, Rehearsal};
use ptln_vocabulary::{
    Author, Criterion, Direction, Item, ItemKind, MergePolicy, Promotion, Run, RunKind, RunOptions, short_id,
    text,
};

use crate::items::containers_of;
use crate::{Error, Planner, render, tree};

/// Tasks that need not wait for each other are built this many at a time, unless the options say otherwise.
const USUAL_WORKERS: usize = 4;

/// How to start.
#[derive(Clone, Debug, Default)]
pub struct Start {
    pub base: Option<String>,
    /// Only what was asked for, to go over the settings.
    pub options: RunOptions,
}

#[derive(Clone, Debug)]
pub struct Promoted {
    pub run: Run,
    /// In the run's order.
    pub tasks: Vec<Item>,
    pub warnings: Vec<String>,
}

impl Planner {
    /// Files a run of what waits under `item`, if the gate lets it through, and starts a worker that outlives us.
    pub async fn promote(
        &self,
        item: &Item,
        start: Start,
        observer: Observer<'_>,
    ) -> Result<Promoted, Error> {
        let promoted = self.queue(item, start, observer).await?;
        self.line.detach(&promoted.run.id, None).await?;
        Ok(Promoted { run: self.line.run(&promoted.run.id).await?, ..promoted })
    }

    /// As [`Planner::promote`], for a caller that will own the run itself.
    pub async fn queue(&self, item: &Item, start: Start, observer: Observer<'_>) -> Result<Promoted, Error> {
        let tree = self.tree_of(item).await?;
        let item = tree.iter().find(|it| it.id == item.id).unwrap_or(item);
        let waiting: Vec<_> = item.with_parts(&tree).into_iter().filter(|it| it.is_planned()).collect();
        if waiting.is_empty() {
            let message = format!("{} has been promoted already", item.name());
            return Err(Error::refused(message, "`ptln board` shows how far it has got"));
        }
        let base =
            self.line.rehearsal(&self.dir, start.base.as_deref(), start.options.clone(), observer).await?;
        self.require_prerequisites(&waiting, &base).await?;
        let (mut tasks, is_chain) = sequence(waiting)?;

        let mut containers = bearing_on(item, &tasks, &tree);
        let judged = containers.iter().chain(&tasks).cloned().collect();
        let mut found = self.gate(judged, Vec::new(), Some((&base, observer))).await?;
        let id = short_id(&item.id);
        if !found.passes() {
            let hint = format!("Nothing has started. `ptln plan edit {id}` changes it");
            return Err(Error::refused(found.refusal(&format!("{} cannot start", item.name())), hint));
        }
        if !found.unproven.is_empty() {
            let message = format!(
                "Nobody has approved what {} runs:\n{}",
                item.name(),
                render::commands(&found.unproven)
            );
            let hint = format!("Nothing has started. The machine's owner can run `ptln plan approve {id}`");
            return Err(Error::refused(message.trim_end(), hint));
        }

        let is_reviewed = base.options().review != Some(false);
        let examples = self.hold_to_marks(&mut tasks, &mut containers, &tree, is_reviewed).await?;
        let mut criteria = criteria_of(&mut tasks, &containers);
        if base.options().review == Some(false) && criteria.iter().any(|it| it.command.is_none()) {
            criteria.retain(|criterion| criterion.command.is_some());
            let warning =
                "With no reviewer, the criteria that have no command are yours to judge on accepting";
            found.warnings.push(warning.to_owned());
        }
        let place: HashMap<_, _> = tasks.iter().map(|task| &task.id).zip(1..).collect();
        let promotion = |task: &Item| {
            let after = task.after.iter().filter_map(|id| place.get(id).copied()).collect();
            (Promotion { item: task.id.clone(), after }, task.revision)
        };
        let order = Order {
            kind: RunKind::Plan,
            dir: self.dir.clone(),
            source: item.id.clone(),
            title: text::headline(&item.title, 80),
            tasks: tasks
                .iter()
                .map(|task| {
                    render::brief(task, &containers_of(task, &containers), is_reviewed)
                        + examples.get(&task.id).map_or("", String::as_str)
                })
                .collect(),
            promotions: tasks.iter().map(promotion).collect(),
            base: start.base,
            chain: None,
            name: None,
            no_commit: false,
            globals: None,
            thread: item.thread.clone(),
            criteria,
            check_policies: Vec::new(),
            options: self.options(start.options, &base, if is_chain { 1 } else { tasks.len() })?,
        };
        let pending = self.line.file(order, false, observer).await?;
        Ok(Promoted { run: self.line.run(&pending.run).await?, tasks, warnings: found.warnings })
    }

    /// What a task comes after must be built with it, or be in the base.
    async fn require_prerequisites(&self, tasks: &[&Item], base: &Rehearsal) -> Result<(), Error> {
        let own: BTreeSet<_> = tasks.iter().map(|task| &task.id).collect();
        let others: BTreeSet<_> =
            tasks.iter().flat_map(|task| &task.after).filter(|id| !own.contains(id)).collect();
        let filter = ItemFilter { ids: Some(others.into_iter().cloned().collect()), ..ItemFilter::default() };
        for needed in self.items(filter).await? {
            let (state, hint) = match &needed.build {
                None => ("has not been promoted", "Promote that first, or the feature that has them both"),
                Some(build) => {
                    let task = self.line.task(&self.line.run(&build.run).await?, build.index).await?;
                    let landed =
                        task.landing.as_ref().filter(|_| task.has_landed()).and_then(|it| it.commit.as_ref());
                    if let Some(commit) = landed.or(task.commit.as_ref().filter(|_| task.may_land()))
                        && base.repo().is_ancestor(commit, base.commit()).await.unwrap_or(false)
                    {
                        continue;
                    }
                    ("is not in the base yet", "Accept it on the board, and promote this once it has landed")
                }
            };
            let task = tasks.iter().find(|task| task.after.contains(&needed.id)).unwrap_or(&tasks[0]);
            return Err(Error::refused(
                format!("{} comes after {}, which {state}", task.name(), needed.name()),
                hint,
            ));
        }
        Ok(())
    }

    /// Where there is a forge, work goes to a draft pull request, which accepting readies.
    fn options(&self, mut asked: RunOptions, base: &Rehearsal, width: usize) -> Result<RunOptions, Error> {
        let set = self.line.settings()?.run_options(&self.repo);
        if self.author != Author::Person {
            let policy =
                asked.merge_policy.filter(|&it| it != MergePolicy::Auto || set.merge_policy == Some(it));
            if asked != (RunOptions { merge_policy: policy, ..RunOptions::default() }) {
                let message = "Only a person may have work merge by itself, or set a run's options";
                return Err(Error::refused(message, "Nothing has started. Promote it with no options"));
            }
        }
        let options = base.options();
        if options.merge_policy.is_none() && !options.lands() && base.has_forge() {
            asked.merge_policy = Some(MergePolicy::Pr);
        }
        if asked.merge_policy.or(options.merge_policy) == Some(MergePolicy::Pr) && options.draft.is_none() {
            asked.draft = Some(true);
        }
        asked.workers = options.workers.or(Some(width.min(USUAL_WORKERS)));
        Ok(asked)
    }
}

/// The tasks in an order that they can be built in, each with only those of them that it comes after, and
/// whether they are one chain. They are, unless any says what it depends on.
fn sequence(tasks: Vec<&Item>) -> Result<(Vec<Item>, bool), Error> {
    let ordered =
        tree::in_order(tasks).map_err(|cycle| Error::refused(cycle, "Remove one, and file it again"))?;
    let (own, is_chain): (BTreeSet<_>, _) =
        (ordered.iter().map(|task| &task.id).collect(), ordered.iter().all(|task| task.after.is_empty()));
    let with_needs = |(at, task): (usize, &&Item)| {
        let after = match is_chain {
            true => at.checked_sub(1).map(|last| ordered[last].id.clone()).into_iter().collect(),
            false => task.after.iter().filter(|id| own.contains(id)).cloned().collect(),
        };
        Item { after, ..(*task).clone() }
    };
    Ok((ordered.iter().enumerate().map(with_needs).collect(), is_chain))
}

/// The containers of `tasks`, each before its parts. One keeps the criteria that are about the whole of it only if
/// the whole of it starts now.
fn bearing_on(item: &Item, tasks: &[Item], tree: &[Item]) -> Vec<Item> {
    let all: Vec<_> = tree.iter().filter(|it| it.kind != ItemKind::Task).cloned().collect();
    let starting: BTreeSet<_> = tasks.iter().map(|task| &task.id).collect();
    let narrowed = |container: &Item| {
        let parts = container.with_parts(tree);
        let mut tasks = parts.iter().filter(|part| part.kind == ItemKind::Task);
        let (any, whole) =
            (tasks.clone().any(|it| starting.contains(&it.id)), tasks.all(|it| starting.contains(&it.id)));
        let criteria = container.criteria.iter().filter(|it| whole || it.direction == Direction::Guard);
        any.then(|| Item { criteria: criteria.cloned().collect(), ..container.clone() })
    };
    let inner = item.with_parts(&all).into_iter().filter(|it| it.kind != ItemKind::Task);
    containers_of(item, &all).into_iter().chain(inner).filter_map(narrowed).collect()
}

/// Each task has its own criteria and its containers' guards. The rest of a container's go to its last task, which
/// is made to come after the others.
fn criteria_of(tasks: &mut [Item], containers: &[Item]) -> Vec<Criterion> {
    let on = |at: usize, criterion: &Criterion| Criterion { task: Some(at as u32 + 1), ..criterion.clone() };
    let own = tasks.iter().enumerate().flat_map(|(at, task)| task.criteria.iter().map(move |it| on(at, it)));
    let mut criteria: Vec<_> = own.collect();
    for container in containers.iter().filter(|container| !container.criteria.is_empty()) {
        let is_within =
            |at: &usize| containers_of(&tasks[*at], containers).iter().any(|it| it.id == container.id);
        let places: Vec<_> = (0..tasks.len()).filter(is_within).collect();
        let Some((&last, earlier)) = places.split_last() else { continue };
        let (guards, whole): (Vec<_>, Vec<_>) =
            container.criteria.iter().partition(|criterion| criterion.direction == Direction::Guard);
        criteria.extend(places.iter().flat_map(|&at| guards.iter().map(move |guard| on(at, guard))));
        criteria.extend(whole.iter().map(|it| Criterion { collective: true, ..on(last, it) }));
        // What one of them comes after is in its tree already.
        let held: BTreeSet<_> = places.iter().flat_map(|&at| tasks[at].after.clone()).collect();
        let loose = earlier
            .iter()
            .map(|&at| tasks[at].id.clone())
            .filter(|id| !held.contains(id) && !whole.is_empty());
        let loose: Vec<_> = loose.collect();
        tasks[last].after.extend(loose);
    }
    criteria
}
