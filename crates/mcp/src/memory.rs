//! The tools of shared memory, which every caller has.

use std::sync::LazyLock;

use ptln_memory::{Desk, Draft, Lookup, Recorded};
use ptln_vocabulary::{FactKind, FactState, text};
use rmcp::model::{JsonObject, Tool};
use serde::Deserialize;

use crate::arguments::{List, parse};

const USUAL_RESULTS: usize = 10;
const MAX_RESULTS: usize = 50;
const MAX_FACT_CHARS: usize = 4000;

pub(crate) struct Answer {
    pub(crate) text: String,
    pub(crate) wrote: bool,
}

pub(crate) static TOOLS: LazyLock<Vec<Tool>> =
    LazyLock::new(|| serde_json::from_str(include_str!("memory.json")).expect("a test lists them"));

/// None if there is no such tool.
pub(crate) fn call(desk: &mut Desk, tool: &str, arguments: JsonObject) -> Option<Result<Answer, String>> {
    let reading = |text| Answer { text, wrote: false };
    let (schema, also) = (&TOOLS.iter().find(|it| it.name == tool)?.input_schema, ["entity", "sources"]);
    let is_known = |name: &&String| schema["properties"].get(name).is_some() || also.contains(&name.as_str());
    let unknown: Vec<_> =
        arguments.keys().filter(|name| !is_known(name)).map(|name| text::headline(name, 40)).collect();
    let mut outcome = match tool {
        "read_context" => parse(arguments).and_then(|it| read_context(desk, it)).map(reading),
        "recall" => parse(arguments).and_then(|it| recall(desk, it)).map(reading),
        "remember" => parse(arguments).and_then(|it| record(desk, it, false)),
        "propose_fact" => parse(arguments).and_then(|it| record(desk, it, true)),
        _ => return None,
    };
    // Not refused, since some clients add arguments of their own.
    if let Some(answer) = outcome.as_mut().ok().filter(|_| !unknown.is_empty()) {
        answer.text += &format!("\nIgnored, as {tool} has no such argument: {}.", text::some_of(&unknown, 5));
    }
    Some(outcome)
}

#[derive(Deserialize)]
struct Context {
    task: Option<String>,
    #[serde(default)]
    files: List,
}

fn read_context(desk: &mut Desk, Context { task, files }: Context) -> Result<String, String> {
    let brief = desk.brief(task, files.items()).map_err(|error| error.with_hint())?;
    let text =
        if brief.text.is_empty() { "The team has recorded nothing here yet.".to_owned() } else { brief.text };
    Ok(text + &brief.notice.map(|notice| format!("\n{notice}.")).unwrap_or_default())
}

#[derive(Deserialize)]
struct Search {
    #[serde(alias = "entity")]
    query: Option<String>,
    limit: Option<usize>,
}

fn recall(desk: &mut Desk, Search { query, limit }: Search) -> Result<String, String> {
    let (words, limit) = (
        query.filter(|words| !words.trim().is_empty()),
        limit.unwrap_or(USUAL_RESULTS).clamp(1, MAX_RESULTS),
    );
    let found = desk
        .look_up(Lookup { words, limit: Some(limit + 1), ..Lookup::default() })
        .map_err(|error| error.with_hint())?;
    let mut lines: Vec<_> = found.facts.iter().take(limit).map(|entry| entry.line(MAX_FACT_CHARS)).collect();
    lines.extend(lines.is_empty().then(|| "No fact matches.".to_owned()));
    lines.extend(
        (found.facts.len() > limit)
            .then(|| "There are more; narrow the query or raise the limit.".to_owned()),
    );
    lines.extend(
        (!found.damaged.is_empty())
            .then(|| format!("{} could not be searched.", text::count(found.damaged.len(), "damaged file"))),
    );
    Ok(lines.join("\n"))
}

#[derive(Deserialize)]
struct Record {
    kind: String,
    body: String,
    repo: Option<String>,
    #[serde(default)]
    supersedes: List,
    #[serde(default)]
    tags: List,
    #[serde(default)]
    entities: List,
    #[serde(default)]
    sources: List,
}

fn record(desk: &mut Desk, record: Record, propose: bool) -> Result<Answer, String> {
    let Record { kind, body, repo, supersedes, tags, entities, sources } = record;
    let kinds = || FactKind::ALL.iter().map(|kind| kind.word()).collect::<Vec<_>>().join(", ");
    let kind = kind.trim().parse().map_err(|_| format!("`kind` must be one of {}", kinds()))?;
    let (repo, subjects) =
        (repo.filter(|name| !name.trim().is_empty()), [tags.items(), entities.items()].concat());
    let draft = Draft {
        kind,
        body,
        repo,
        supersedes: supersedes.items(),
        subjects,
        sources: sources.items(),
        propose,
    };
    let Recorded { entry, new, .. } = desk.remember(draft).map_err(|error| error.with_hint())?;
    let mut text =
        format!("{} {}.", if new { "Recorded as" } else { "That is known already, as" }, entry.fact.id);
    match entry.state {
        FactState::Live => {}
        FactState::Provisional => {
            text += " This run sees it now, and the team once the task lands or is accepted."
        }
        FactState::Proposed => text += " It waits for a person to accept it.",
        state => text += &format!(" It is {state}."),
    }
    if !entry.conflicts.is_empty() {
        text += &format!(
            " It is shown as in conflict with {}, for a person to resolve.",
            entry.conflicts.join(", ")
        );
    }
    if !entry.gone.is_empty() {
        text += &format!(" There is no {} in the repository.", entry.gone.join(", "));
    }
    Ok(Answer { text, wrote: new })
}
