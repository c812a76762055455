//! The board and its cards as plain text, which is safe to print.

use ptln_plan::render::criterion;
use ptln_vocabulary::{LaneStatus, Readiness, text};

use crate::{Card, Cards, Detail, Snapshot};

const TITLE_CHARS: usize = 80;

pub fn board(snapshot: &Snapshot) -> String {
    snapshot.columns.iter().map(column).collect::<Vec<_>>().join("\n")
}

/// What there is to say of a card besides its title and its state, in a few words each.
pub fn facts(card: &Card) -> Vec<String> {
    let is_judged = card.moves.contains(&crate::Move::Accept) && !card.rejected;
    let facts = [
        card.readiness
            .filter(|_| card.commit.is_none())
            .map(|it| format!("readiness {it}/{}", Readiness::BEST)),
        card.commit.as_deref().map(|commit| ptln_git::short(commit).to_owned()),
        if card.verified { Some("verified".to_owned()) } else { is_judged.then(|| "unverified".to_owned()) },
        card.grade.map(|grade| format!("grade {grade}")),
        card.tests_changed.then(|| "tests changed".to_owned()),
        card.usage.describe(),
        card.pull_request.clone(),
    ];
    facts.into_iter().flatten().collect()
}

pub fn detail(detail: &Detail) -> String {
    let card = &detail.card;
    let moves: Vec<_> = card.moves.iter().map(|it| it.word()).collect();
    let change =
        detail.change.map(|it| format!("{} +{} -{}", text::count(it.files, "file"), it.added, it.removed));
    let standing = [format!("{}: {}", card.column, card.state)].into_iter().chain(facts(card)).chain(change);
    let mut out = format!("{} {}\n{}\n", card.id, card.title, standing.collect::<Vec<_>>().join(" · "));

    let criteria =
        detail.criteria.iter().map(|it| format!("{} {}", mark(it.status), criterion(&it.criterion)));
    let lanes = detail.lanes.iter().map(|lane| {
        let what =
            lane.command.clone().filter(|_| !lane.withheld).or(lane.agent.as_ref().map(ToString::to_string));
        let why = if lane.withheld { String::new() } else { lane.detail.replace('\n', "\n  ") };
        format!("{} {}  {}\n  {why}", mark(Some(lane.status)), lane.name, what.unwrap_or_default())
    });
    let events = detail.events.iter().filter_map(|event| {
        let time = event.at.with_timezone(&chrono::Local).format("%H:%M:%S");
        Some(format!("{time} {}: {}", event.actor, text::headline(event.message.as_ref()?, 200)))
    });
    let checks = format!("Checks on {}", card.commit.as_deref().map_or("", ptln_git::short));
    let sections: [(&str, Vec<String>); 10] = [
        ("Why", detail.cause.iter().chain(&card.note).take(1).cloned().collect()),
        ("Task", vec![detail.document.clone()]),
        ("Criteria", criteria.collect()),
        ("Readiness", detail.readiness_reasons.clone()),
        (&checks, lanes.collect()),
        ("Findings", detail.findings.iter().map(ToString::to_string).collect()),
        ("Tests", detail.test_changes.clone()),
        ("Comments", detail.comments.clone()),
        ("Timeline", events.collect()),
        ("Moves", vec![moves.join(", ")]),
    ];
    for (heading, entries) in sections.iter().filter(|(_, entries)| entries.iter().any(|it| !it.is_empty())) {
        out += &format!("\n{heading}\n");
        let lines = entries.iter().flat_map(|entry| entry.trim_end().lines());
        out.extend(lines.map(|line| format!("  {line}").trim_end().to_owned() + "\n"));
    }
    text::printable(&out)
}

fn column(Cards { column, total, cards }: &Cards) -> String {
    let mut out = format!("{} ({total})\n", column.word().to_uppercase());
    let mut group = None;
    for card in cards {
        if std::mem::replace(&mut group, card.group.as_ref()) != group
            && let Some(group) = group
        {
            let id = ptln_vocabulary::short_id(&group.id);
            out += &format!("  {id}  {}\n", text::headline(&group.title, TITLE_CHARS));
        }
        let (indent, title) =
            (if group.is_some() { "    " } else { "  " }, text::headline(&card.title, TITLE_CHARS));
        let facts = [vec![card.state.clone()], facts(card)].concat().join(" · ");
        out += &format!("{indent}{}  {title}  [{facts}]\n", card.id);
        out.extend(card.note.iter().map(|note| format!("{indent}  {note}\n")));
    }
    let more = total.saturating_sub(cards.len() as u64);
    out.extend((more > 0).then(|| format!("  and {more} more\n")));
    out
}

fn mark(status: Option<LaneStatus>) -> char {
    match status {
        Some(LaneStatus::Pass) => '✓',
        Some(LaneStatus::Fail) => '✗',
        Some(LaneStatus::Warn) => '!',
        Some(LaneStatus::Skip) => '-',
        None => '·',
    }
}
