//! Plans as text, for people and for agents. None of it is yet safe to print on a terminal.

use std::collections::HashMap;
use std::fmt::Write;

use ptln_vocabulary::{Background, Criterion, Direction, Draft, Item, ItemKind, Readiness, short_id, text};

use crate::{Assessment, Filed, Requirement};

/// What every reply to a filing says.
pub const NOTHING_STARTED: &str = "Nothing has started";
const ITEMS_LISTED: usize = 60;

/// The plan document: `items`, each before its parts, and then how they came about.
pub fn document(items: &[Item]) -> String {
    let (mut out, titles): (_, HashMap<_, _>) =
        (String::new(), items.iter().map(|it| (&it.id, &it.title)).collect());
    for (item, depth) in with_depths(items) {
        let title = if item.title.is_empty() { "Untitled" } else { &item.title };
        let score = format!("{}/{}", item.readiness.score, Readiness::BEST);
        writeln!(
            out,
            "{} {title}\n\n{} · readiness {score}: {}\n",
            "#".repeat(depth + 1),
            item.kind,
            item.readiness.reasons.join("; ")
        )
        .ok();
        let name =
            |id: &String| titles.get(id).map_or(short_id(id).to_owned(), |title| format!("\"{title}\""));
        out += &labelled("After", &item.after.iter().map(name).collect::<Vec<_>>());
        out += &paragraph(&item.document);
        out += &labelled("Targets", &item.targets);
        out += &list(item.criteria.iter().map(criterion));
        out += &section("Comments", item.comments.iter().cloned());
    }
    for background in items.iter().filter_map(|item| item.background.as_ref()) {
        out += &section("Open questions", open_questions(background));
        out += &section("Assumptions", background.assumptions.iter().cloned());
        let idea =
            Some(&background.idea).filter(|idea| !idea.is_empty()).map(|idea| format!("The idea: {idea}"));
        let source = background
            .source
            .iter()
            .map(|it| format!("From {} {} {}", it.tool, it.id, it.url.as_deref().unwrap_or_default()));
        out += &section("Decision log", source.chain(idea).chain(decisions(background)));
    }
    out.trim_end().to_owned() + "\n"
}

/// All that a task's builder is told of it, apart from the criteria that the gate holds it to.
pub(crate) fn brief(task: &Item, containers: &[&Item], is_reviewed: bool) -> String {
    let mut out = paragraph(&task.title) + &paragraph(&task.document) + &labelled("Targets", &task.targets);
    let unjudged = task.criteria.iter().filter(|it| it.command.is_none() && !is_reviewed);
    out += &section("Further criteria", unjudged.map(criterion));
    for container in containers.iter().rev() {
        let heading = format!(
            "## Context: the {} \"{}\", of which this task is only a part",
            container.kind, container.title
        );
        out += &(paragraph(&heading) + &paragraph(&container.document));
    }
    let all = || containers.iter().copied().chain([task]);
    let backgrounds = || all().filter_map(|item| item.background.as_ref());
    out += &section("Decisions", backgrounds().flat_map(decisions));
    out += &section("Assumptions", backgrounds().flat_map(|background| background.assumptions.clone()));
    out += &section("Comments", all().flat_map(|item| item.comments.clone()));
    out.trim_end().to_owned()
}

/// Where a draft stands: its questions first, then its assumptions, a checklist and exactly one next step.
///
/// `to_file` is that step when nothing is missing.
pub fn standing(draft: &Draft, assessment: &Assessment, to_file: &str) -> String {
    let mut out = format!("Draft {}: {}\n\n", short_id(&draft.id), text::headline(draft.title(), 80));
    out += &section("Open questions", open_questions(&draft.background));
    out += &section("Assumptions", draft.background.assumptions.iter().cloned());
    let has_no_criteria = assessment.lacks.iter().any(|lack| lack.requirement == Requirement::Criteria);
    let line = |requirement: &Requirement| {
        let lacks: Vec<_> = assessment
            .lacks
            .iter()
            .filter(|it| it.requirement == *requirement)
            .map(ToString::to_string)
            .collect();
        match requirement {
            Requirement::Trial if lacks.is_empty() => "[ ] trial: commands are tried on filing".to_owned(),
            Requirement::Provable if lacks.is_empty() && has_no_criteria => format!("[ ] {requirement}"),
            _ if lacks.is_empty() => format!("[x] {requirement}"),
            Requirement::Questions => format!("[ ] {requirement}"),
            _ => format!("[ ] {requirement}: {}", text::some_of(&lacks, 5)),
        }
    };
    out += &section("Checklist", Requirement::ALL.iter().map(line));
    out += &section("Warnings", assessment.warnings.iter().take(10).cloned());
    out + &match assessment.lacks.first() {
        Some(lack) if lack.requirement == Requirement::Questions => {
            format!("Next: ask the person, and do not decide for them; {lack}")
        }
        Some(lack) => format!("Next: {lack}"),
        None => format!("Next: {to_file}"),
    }
}

/// What was filed, and that nothing has started.
pub fn filed(Filed { items, warnings, unproven, failures, overlaps }: &Filed) -> String {
    let id = short_id(&items[0].id);
    let mut out = format!("Filed. {NOTHING_STARTED}.\n\n{}\n", outline(items));
    out += &section("Warnings", warnings.iter().take(10).cloned());
    out += &section("On the base", failures.iter().take(10).cloned());
    out += &overlapping(overlaps);
    if !unproven.is_empty() {
        out += &format!(
            "Unproven, until the machine's owner runs `ptln plan approve {id}`:\n{}\n",
            commands(unproven)
        );
    }
    out + &format!("`ptln plan show {id}` reads it, and `ptln plan promote {id}` starts it.\n")
}

/// One line for each of `items`, indented under its parent.
pub fn outline(items: &[Item]) -> String {
    let line = |(item, depth): (&Item, usize)| {
        let Readiness { score, reasons } = &item.readiness;
        let why =
            Some(reasons.join("; ")).filter(|_| item.kind == ItemKind::Task && *score < Readiness::BEST);
        let why = why.map(|why| format!(": {why}")).unwrap_or_default();
        format!(
            "{}{} {} (readiness {score}/{}{why})\n",
            "  ".repeat(depth),
            item.kind,
            item.name(),
            Readiness::BEST
        )
    };
    let more = items
        .len()
        .checked_sub(ITEMS_LISTED)
        .filter(|&more| more > 0)
        .map(|more| format!("and {more} more\n"));
    with_depths(items).take(ITEMS_LISTED).map(line).chain(more).collect()
}

pub fn overlapping(items: &[Item]) -> String {
    let line = |item: &Item| {
        format!("{} {}{}", item.kind, item.name(), if item.build.is_some() { ", promoted" } else { "" })
    };
    section("Filed items that may overlap", items.iter().map(line))
}

/// Each command whole, and with nothing in it hidden, since a person is to approve them.
pub fn commands(commands: &[String]) -> String {
    let visible = |c: char| match c {
        '\n' => "\n  > ".to_owned(),
        '\'' | '"' | '\\' => c.to_string(),
        c => c.escape_debug().to_string(),
    };
    commands
        .iter()
        .map(|command| format!("  $ {}\n", command.chars().map(visible).collect::<String>()))
        .collect()
}

pub fn criterion(Criterion { text, direction, command, withheld, .. }: &Criterion) -> String {
    let how = match (command, direction) {
        (None, _) => "for the reviewer".to_owned(),
        _ if *withheld => "a withheld command".to_owned(),
        (Some(command), Direction::Acceptance) => format!("`{command}` fails before and passes after"),
        (Some(command), Direction::Guard) => format!("`{command}` keeps passing"),
    };
    if text.is_empty() { how } else { format!("{text} ({how})") }
}

/// Each item, with how many of `items` it is part of. Each must come before its parts.
pub fn with_depths(items: &[Item]) -> impl Iterator<Item = (&Item, usize)> {
    items.iter().scan(Vec::new(), |above: &mut Vec<&String>, item| {
        above.truncate(above.iter().position(|id| Some(*id) == item.parent.as_ref()).map_or(0, |at| at + 1));
        above.push(&item.id);
        Some((item, above.len() - 1))
    })
}

fn open_questions(background: &Background) -> impl Iterator<Item = String> {
    let open = background.questions.iter().zip(1..).filter(|(question, _)| question.answer.is_none());
    open.map(|(question, number)| format!("({number}) {}", question.text))
}

fn decisions(background: &Background) -> impl Iterator<Item = String> {
    background.questions.iter().filter_map(|it| Some(format!("{} → {}", it.text, it.answer.as_ref()?)))
}

fn section(heading: &str, entries: impl Iterator<Item = String>) -> String {
    let list = list(entries);
    if list.is_empty() { list } else { format!("## {heading}\n{list}") }
}

fn list(entries: impl Iterator<Item = String>) -> String {
    paragraph(&entries.map(|entry| format!("- {}\n", entry.trim().replace('\n', "\n  "))).collect::<String>())
}

fn labelled(label: &str, entries: &[String]) -> String {
    if entries.is_empty() { String::new() } else { format!("{label}: {}\n\n", entries.join(", ")) }
}

fn paragraph(text: &str) -> String {
    if text.trim().is_empty() { String::new() } else { format!("{}\n\n", text.trim()) }
}
