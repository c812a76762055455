//! The gate's last step: seeing each command fail, or pass, on the base for the right reason.

use std::collections::{BTreeSet, HashMap, HashSet};

use ptln_gate::{Attempt, Check, Exit};
use ptln_hub::ItemFilter;
use ptln_line::{Observer, Rehearsal};
use ptln_vocabulary::{Criterion, Direction, Item, text};

use crate::{Assessment, Error, Lack, Planner, Requirement, breakage, target};

impl Planner {
    pub(crate) async fn try_commands(
        &self,
        found: &mut Assessment,
        base: &Rehearsal,
        observer: Observer<'_>,
    ) -> Result<(), Error> {
        let (mut runnable, mut seen) = (Vec::new(), HashSet::new());
        for item in &mut found.items {
            item.unproven.clear();
            for (criterion, command) in item.criteria.iter().filter_map(|it| Some((it, it.command.clone()?)))
            {
                let is_new = seen.insert(command.clone());
                if self.may_run(&command, base) {
                    runnable.extend(is_new.then(|| criterion.clone()));
                } else {
                    found.unproven.extend(is_new.then(|| command.clone()));
                    item.unproven.push(command);
                }
            }
        }
        if runnable.is_empty() {
            return Ok(());
        }
        let checks = Check::of_criteria(&runnable);
        match base.try_out(&checks, observer).await? {
            Ok(outcomes) => {
                let attempts =
                    checks.iter().zip(&outcomes).map(|(check, it)| (check.command.as_str(), &it.last));
                let needed: BTreeSet<_> = found.items.iter().flat_map(|item| item.after.clone()).collect();
                let own: HashSet<_> = found.items.iter().map(|item| &item.id).collect();
                let ids = Some(needed.into_iter().filter(|id| !own.contains(id)).collect());
                let prerequisites = self.items(ItemFilter { ids, ..ItemFilter::default() }).await?;
                weigh(found, &attempts.collect(), &prerequisites);
            }
            Err(failure) => {
                let message = format!("no command could be tried, as the set-up script {failure}");
                found.lacks.push(Lack::new(Requirement::Trial, None, message));
            }
        }
        Ok(())
    }
}

fn weigh(found: &mut Assessment, attempts: &HashMap<&str, &Attempt>, prerequisites: &[Item]) {
    let Assessment { items, lacks, warnings, failures, .. } = found;
    let is_planned = |name: &str| {
        let names = |item: &Item| {
            item.targets.iter().chain([&item.title, &item.document]).any(|it| has_word(it, name))
        };
        items.iter().chain(prerequisites).any(names)
    };
    let breakages: HashMap<_, _> = attempts
        .iter()
        .map(|(&command, attempt)| (command, breakage::of(command, attempt, is_planned)))
        .collect();
    let mut proving = HashSet::new();
    for (at, item) in items.iter().enumerate() {
        for (criterion, command) in item.criteria.iter().filter_map(|it| Some((it, it.command.as_ref()?))) {
            let Some(attempt) = attempts.get(command.as_str()) else { continue };
            let is_guard = criterion.direction == Direction::Guard;
            // The base has yet to get what the task stands on, and the command is tried again once it has.
            let awaits_others = || {
                let mut made = items[..at].iter().filter(|it| it.is_planned()).flat_map(target::of);
                !item.after.is_empty()
                    || proving.contains(command)
                    || made.any(|name| has_word(command, &name))
            };
            let fault = match (&breakages[command.as_str()], attempt.exit) {
                (Some(why), _) => Some(format!(
                    "the {} command `{command}` cannot be run, whatever is built: {why}",
                    criterion.direction
                )),
                (None, Exit::Passed) if criterion.collective => continue,
                (None, Exit::Failed) if is_guard && awaits_others() => {
                    warnings.push(format!(
                        "The guard `{command}` fails on the base, so the tasks before it must make it pass"
                    ));
                    continue;
                }
                (None, _) => Check::of_criteria([criterion])
                    .iter()
                    .find_map(|it| ptln_gate::fault_on_base(it, attempt)),
            };
            match fault {
                Some(fault) => lacks.push(Lack::new(Requirement::Trial, Some(item), fault)),
                None if is_guard => {}
                None if proving.contains(command) => {
                    warnings.push(format!(
                        "`{command}` is to prove several tasks, so none of them can build on another"
                    ));
                }
                None => failures.extend((!criterion.withheld).then(|| failure(command, attempt))),
            }
        }
        proving.extend(proofs_of(item).filter(|_| item.is_planned()));
    }
}

/// The commands that are to show that `item` is done.
pub(crate) fn proofs_of(item: &Item) -> impl Iterator<Item = &String> {
    let is_proof = |criterion: &&Criterion| criterion.direction == Direction::Acceptance;
    item.criteria.iter().filter(is_proof).filter_map(|criterion| criterion.command.as_ref())
}

/// How it ended and the last that it said, so that a person can see whether that is the right reason.
fn failure(command: &str, attempt: &Attempt) -> String {
    let mut lines = attempt.detail.lines().map(|line| text::headline(line, 160));
    let (ending, said) =
        (lines.next().unwrap_or_default(), lines.next_back().map(|line| format!(": {line}")));
    format!("`{}` {ending}{}", text::headline(command, 80), said.unwrap_or_default())
}

fn has_word(text: &str, word: &str) -> bool {
    let is_edge = |next: Option<char>| next.is_none_or(|c| !c.is_alphanumeric());
    let stands_alone = |(at, _): (usize, &str)| {
        is_edge(text[..at].chars().next_back()) && is_edge(text[at + word.len()..].chars().next())
    };
    !word.is_empty() && text.match_indices(word).any(stands_alone)
}
