//! The tools that plan, file and promote work.

use std::sync::{LazyLock, PoisonError};

use ptln_line::Error;
use ptln_plan::{Filing, Found, Note, Start, Ticket, render};
use ptln_vocabulary::{Draft, Item, ItemKind, MergePolicy, RunOptions, Source, short_id, text};
use rmcp::model::Tool;
use serde::Deserialize;
use serde_json::Value;

use crate::work::Call;

const RESULTS: usize = 25;
const MAX_DOCUMENT_BYTES: usize = 30_000;

pub(crate) static TOOLS: LazyLock<Vec<Tool>> =
    LazyLock::new(|| serde_json::from_str(include_str!("planning.json")).expect("a test lists them"));

/// Each files in one call, through the same gate. They are not listed, so that agents learn one way.
pub(crate) const OTHER_NAMES: [&str; 3] = ["propose_work_item", "plan_file_tree", "send_to_partyline"];

pub(crate) async fn call(tool: &str, call: Call<'_>) -> Result<String, Error> {
    match tool {
        "planning_open" => open(&call).await,
        "planning_note" => note(call).await,
        "planning_finalize" => finalize(&call).await,
        "promote_work_item" => promote(&call).await,
        "search_work_items" => search(&call).await,
        "import_work_item" => import(&call).await,
        _ => file_at_once(call).await,
    }
}

#[derive(Deserialize)]
struct Open {
    idea: Option<String>,
    title: Option<String>,
    draft: Option<String>,
    parent_id: Option<String>,
}

async fn open(call: &Call<'_>) -> Result<String, Error> {
    let Open { idea, title, draft, parent_id } = call.parse()?;
    let draft = match (draft, idea.filter(|idea| !idea.trim().is_empty())) {
        (Some(id), _) => call.planner.draft(&id).await?,
        (None, Some(idea)) => {
            let parent = match parent_id {
                Some(id) => Some(call.planner.item(&id).await?.id),
                None => None,
            };
            let draft = Draft { parent, thread: call.work.thread.clone(), ..call.planner.new_draft(&idea)? };
            call.planner.note(&draft, read_note(serde_json::json!({"title": title}))?).await?
        }
        (None, None) => return Err(which_draft(call).await),
    };
    let overlaps = call.planner.overlapping(&[draft.title(), &draft.background.idea]).await?;
    let so_far = match draft.revision > 1 || draft.background.source.is_some() {
        true => shortened(&render::document(&call.planner.assess(&draft).await?.items)),
        false => String::new(),
    };
    Ok(format!("{so_far}{}{}", render::overlapping(&overlaps), standing(call, &draft).await?))
}

async fn note(mut call: Call<'_>) -> Result<String, Error> {
    let draft = draft_in_hand(&call).await?;
    call.arguments.remove("draft");
    let draft = call.planner.note(&draft, read_note(call.arguments.clone().into())?).await?;
    standing(&call, &draft).await
}

async fn finalize(call: &Call<'_>) -> Result<String, Error> {
    let draft = draft_in_hand(call).await?;
    let filing = call.planner.finalize(&draft, call.observer).await?;
    if matches!(filing, Filing::Filed(_)) {
        hold(call, None);
    }
    reply_to(
        filing,
        "The draft is kept: mend it with planning_note, and ask the person whatever is theirs to decide",
    )
}

fn reply_to(filing: Filing, next: &str) -> Result<String, Error> {
    match filing {
        Filing::Filed(filed) => {
            Ok(render::filed(&filed) + "Tell the person that it is filed and that nothing has started.")
        }
        Filing::Refused(found) => {
            let message = format!("{}\n{}", found.refusal("Not filed"), render::NOTHING_STARTED);
            Err(Error::refused(message, next))
        }
    }
}

async fn file_at_once(mut call: Call<'_>) -> Result<String, Error> {
    let mut take = |name| call.arguments.remove(name).filter(|value| !value.is_null());
    let (tree, is_preview) = (take("root").or(take("tree")), take("preview") == Some(true.into()));
    let parent = take("parent_id").as_ref().and_then(Value::as_str).map(str::to_owned);
    // There is one repository to file in, and work that is filed at once has no ticket to follow.
    for name in ["project_label", "source_tool", "source_url"] {
        take(name);
    }
    let note = read_note(tree.unwrap_or_else(|| call.arguments.clone().into()))?;
    let draft = Draft { parent, thread: call.work.thread.clone(), ..call.planner.new_draft("")? };
    if is_preview {
        return standing(&call, &call.planner.note(&draft, note).await?).await;
    }
    reply_to(
        call.planner.file(draft, note, call.observer).await?,
        "Nothing was stored. planning_open goes step by step",
    )
}

fn read_note(arguments: Value) -> Result<Note, Error> {
    Note::from_json(arguments)
        .map_err(|reason| Error::refused(format!("Cannot use that: {reason}"), "Nothing was saved"))
}

async fn standing(call: &Call<'_>, draft: &Draft) -> Result<String, Error> {
    hold(call, Some(draft.id.clone()));
    let to_file = "show the person the plan, and call planning_finalize once they agree";
    Ok(render::standing(draft, &call.planner.assess(draft).await?, to_file))
}

fn hold(call: &Call<'_>, draft: Option<String>) {
    *call.work.draft.lock().unwrap_or_else(PoisonError::into_inner) = draft;
}

#[derive(Deserialize)]
struct Named {
    draft: Option<String>,
}

/// The one that is named, or that this session last had, or, as after a restart, the only one that there is.
async fn draft_in_hand(call: &Call<'_>) -> Result<Draft, Error> {
    let held = call.work.draft.lock().unwrap_or_else(PoisonError::into_inner).clone();
    if let Some(id) = call.parse::<Named>()?.draft.or(held) {
        return call.planner.draft(&id).await;
    }
    let mut drafts = call.planner.drafts().await?;
    drafts.retain(|draft| draft.background.source.is_none());
    match <[Draft; 1]>::try_from(drafts) {
        Ok([only]) => Ok(only),
        Err(_) => Err(which_draft(call).await),
    }
}

async fn which_draft(call: &Call<'_>) -> Error {
    let drafts = call.planner.drafts().await.unwrap_or_default();
    let names =
        drafts.iter().map(|it| format!("{} \"{}\"", short_id(&it.id), text::headline(it.title(), 60)));
    let others = Some(text::some_of(&names.collect::<Vec<_>>(), RESULTS)).filter(|names| !names.is_empty());
    let others =
        others.map(|names| format!(", or give one of these as `draft`: {names}")).unwrap_or_default();
    Error::refused("No draft is open", format!("Call planning_open with the person's `idea`{others}"))
}

#[derive(Deserialize)]
struct Promote {
    #[serde(alias = "id")]
    work_item_id: String,
    #[serde(default)]
    container: bool,
    merge_policy: Option<MergePolicy>,
    machine: Option<String>,
}

async fn promote(call: &Call<'_>) -> Result<String, Error> {
    let Promote { work_item_id, container, merge_policy, machine } = call.parse()?;
    let item = call.planner.item(&work_item_id).await?;
    if item.kind != ItemKind::Task && !container {
        let message = format!("{} is not a task, and promoting it starts all of its tasks", item.name());
        return Err(Error::refused(
            message,
            "Nothing has started. Give `container: true` if that is what is wanted",
        ));
    }
    if machine.is_some_and(|name| !name.is_empty()) {
        return Err(Error::refused(
            "Work is built on this machine only",
            "Nothing has started. Leave out `machine`",
        ));
    }
    let start = Start { base: None, options: RunOptions { merge_policy, ..RunOptions::default() } };
    let promoted = call.planner.promote(&item, start, call.observer).await?;
    let warnings: String =
        promoted.warnings.iter().take(10).map(|warning| format!("\nWarning: {warning}")).collect();
    Ok(format!(
        "Started {} as run {}, on this machine and at the person's expense. read_run follows it. Only a person can \
         accept the result, on `ptln board`.{warnings}",
        text::count(promoted.tasks.len(), "task"),
        promoted.run.short_id(),
    ))
}

#[derive(Deserialize)]
struct Search {
    #[serde(default)]
    query: String,
}

async fn search(call: &Call<'_>) -> Result<String, Error> {
    let (Search { query }, planner) = (call.parse()?, call.planner);
    if let Ok(Found::Item(item)) = planner
        .find(&query)
        .await
        .map_err(drop)
        .and_then(|found| (query.trim().len() >= short_id(found.id()).len()).then_some(found).ok_or(()))
    {
        let parts: Vec<_> = item.with_parts(&planner.tree_of(&item).await?).into_iter().cloned().collect();
        return Ok(format!("{}\n{}", render::outline(&parts), shortened(&render::document(&parts))));
    }
    let mut items = planner.search(&query, Some(RESULTS as u64 + 1)).await?;
    if items.is_empty() {
        items = planner.overlapping(&[&query]).await?;
    }
    let line = |item: &Item| {
        let state = match &item.build {
            Some(build) => format!(", promoted as {}/{}", short_id(&build.run), build.index),
            None if item.is_planned() => ", not started".to_owned(),
            None => String::new(),
        };
        format!("- {} {}{state}", item.kind, item.name())
    };
    let mut lines: Vec<_> = items.iter().take(RESULTS).map(line).collect();
    lines.extend(items.is_empty().then(|| "No work item matches.".to_owned()));
    lines.extend((items.len() > RESULTS).then(|| "There are more; narrow the query.".to_owned()));
    Ok(lines.join("\n"))
}

#[derive(Deserialize)]
struct Import {
    title: String,
    source_tool: String,
    source_id: Value,
    source_url: Option<String>,
    #[serde(default)]
    document: String,
    kind: Option<ItemKind>,
}

async fn import(call: &Call<'_>) -> Result<String, Error> {
    let Import { title, source_tool, source_id, source_url, document, kind } = call.parse()?;
    let id = source_id.as_str().map_or_else(|| source_id.to_string(), str::to_owned);
    let ticket = Ticket { source: Source { tool: source_tool, id, url: source_url }, title, document, kind };
    let imported = call.planner.import(ticket, call.observer).await?;
    let said = format!("The ticket is {}. {}.", imported.change, render::NOTHING_STARTED);
    Ok(match &imported.found {
        Found::Item(item) => format!("{said} It is filed:\n{}", render::outline(std::slice::from_ref(item))),
        Found::Draft(draft) => {
            format!("{said} It is a draft until it is specific enough.\n\n{}", standing(call, draft).await?)
        }
    })
}

fn shortened(document: &str) -> String {
    let (shown, rest) = document.split_at(document.floor_char_boundary(MAX_DOCUMENT_BYTES));
    format!("{shown}{}\n", if rest.is_empty() { "" } else { "\n[The rest is left out.]\n" })
}
