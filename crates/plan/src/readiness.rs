//! Scores from 1 to 5 for how likely a builder is to get an item right unaided, with their reasons.

use std::collections::HashMap;
use std::sync::LazyLock;

use ptln_vocabulary::{Item, ItemKind, Readiness, text};
use regex::Regex;

use crate::specificity::{MAX_TASK_CHARS, size_of};
use crate::target;
use crate::trial::proofs_of;

const THIN_DOCUMENT_CHARS: usize = 60;
const MANY_TARGETS: usize = 12;

/// A test's name or a test file's path, as runners take them.
static PIN: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = r"[\w./-]*(?:\btests?/[\w./-]+\.\w+|[._-](?:test|spec)\.\w+)|\btest_\w+|\bTest[A-Z]\w+";
    Regex::new(shapes).expect("it is tested")
});

/// Scores `items`, of which each comes before its parts. A container is as ready as its least ready task.
pub(crate) fn score(items: &mut [Item]) {
    let assumptions = items.iter().flat_map(|item| &item.background).map(|it| it.assumptions.len()).sum();
    let mut weakest: HashMap<String, Readiness> = HashMap::new();
    for item in items.iter_mut().rev() {
        let mut readiness = match item.kind {
            ItemKind::Task => of_task(item, assumptions),
            _ => weakest
                .remove(&item.id)
                .unwrap_or(Readiness { score: 1, reasons: vec!["it has no tasks".to_owned()] }),
        };
        if let Some(doubts) = item.doubts.as_ref().filter(|doubts| doubts.score < readiness.score) {
            let why: String = doubts.reasons.iter().map(|reason| format!(": {reason}")).collect();
            readiness.score = doubts.score.max(1);
            readiness.reasons.push(format!("its author gives it {}{why}", doubts.score));
        }
        if let Some(parent) = &item.parent
            && weakest.get(parent).is_none_or(|known| readiness.score <= known.score)
        {
            let reasons = vec![format!("as its least ready part, \"{}\"", text::headline(&item.title, 60))];
            weakest.insert(parent.clone(), Readiness { score: readiness.score, reasons });
        }
        item.readiness = readiness;
    }
}

fn of_task(task: &Item, assumptions: usize) -> Readiness {
    let targets = target::of(task);
    let is_provable = proofs_of(task).next().is_some();
    let deductions = [
        (targets.is_empty() || !is_provable, 4, "it lacks a target or an acceptance command".to_owned()),
        (!task.unproven.is_empty(), 2, "its commands are unproven on the base".to_owned()),
        (task.document.chars().count() < THIN_DOCUMENT_CHARS, 1, "its document says little".to_owned()),
        (
            size_of(task) > MAX_TASK_CHARS * 3 / 4 || targets.len() > MANY_TARGETS,
            1,
            "it is large for one task".to_owned(),
        ),
        (assumptions > 0, 1, format!("the plan rests on {}", text::count(assumptions, "assumption"))),
        (pins(task).next().is_some(), 1, "a command pins a test that its document does not name".to_owned()),
    ];
    let applying = || deductions.iter().filter(|(applies, ..)| *applies);
    let mut reasons: Vec<_> = applying().map(|(.., reason)| reason.clone()).collect();
    if reasons.is_empty() {
        reasons.push(format!("it names {} and has an acceptance command", text::some_of(&targets, 3)));
    }
    let lost = applying().map(|(_, points, _)| points).sum();
    Readiness { score: Readiness::BEST.saturating_sub(lost).max(1), reasons }
}

/// Warnings of commands that right work would fail, if it called its test something else.
pub(crate) fn pins(item: &Item) -> impl Iterator<Item = String> {
    proofs_of(item).filter_map(|command| {
        let is_told = |name: &&str| {
            item.targets.iter().chain([&item.title, &item.document]).any(|it| it.contains(name))
        };
        let name = PIN.find_iter(command).map(|name| name.as_str()).find(|name| !is_told(name))?;
        Some(format!("`{command}` pins `{name}`: right work under another name would fail it"))
    })
}
