//! Reading and removing plans.

use std::collections::{HashMap, HashSet};

use ptln_plan::{Found, Planner, marks, render};
use ptln_vocabulary::{Item, ItemKind, Readiness, short_id, text};
use serde_json::json;

use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::ui::{self, DIM, PLAIN, WARN, paint};

const TITLE_CHARS: usize = 80;

pub(super) async fn ls(cx: &Context, planner: &Planner, words: &str) -> CommandResult {
    let drafts = if words.is_empty() { planner.drafts().await? } else { Vec::new() };
    let items = as_trees(planner.search(words, None).await?);
    let text = || {
        let drafts = drafts.iter().map(|draft| {
            let cells = [short_id(&draft.id), "draft", "", ""].map(|cell| (DIM, cell.to_owned()));
            cells.into_iter().chain([(PLAIN, text::headline(draft.title(), TITLE_CHARS))]).collect()
        });
        let rows: Vec<_> = drafts.chain(render::with_depths(&items).map(row)).collect();
        match rows.is_empty() {
            true if words.is_empty() => {
                "Nothing is planned here. Start with `ptln plan \"<idea>\"`.\n".to_owned()
            }
            true => "No work item has those words.\n".to_owned(),
            false => ui::table(&rows),
        }
    };
    cx.ui.report(
        || drafts.iter().map(super::json::draft).chain(items.iter().map(super::json::item)).collect(),
        text,
    );
    Ok(Exit::Done)
}

fn row((item, depth): (&Item, usize)) -> Vec<(anstyle::Style, String)> {
    let status = match item.kind {
        ItemKind::Task if item.is_planned() && !item.unproven.is_empty() => (WARN, "unproven".to_owned()),
        ItemKind::Task => (DIM, super::json::status(item).to_owned()),
        _ => (DIM, String::new()),
    };
    vec![
        (DIM, short_id(&item.id).to_owned()),
        (DIM, item.kind.to_string()),
        status,
        (DIM, format!("{}/{}", item.readiness.score, Readiness::BEST)),
        (PLAIN, "  ".repeat(depth) + &text::headline(&item.title, TITLE_CHARS)),
    ]
}

/// The same items, each followed by its parts.
fn as_trees(items: Vec<Item>) -> Vec<Item> {
    let ids: HashSet<_> = items.iter().map(|item| item.id.clone()).collect();
    let mut parts: HashMap<_, Vec<_>> = HashMap::new();
    for item in items.into_iter().rev() {
        parts.entry(item.parent.clone().filter(|parent| ids.contains(parent))).or_default().push(item);
    }
    let (mut stack, mut ordered) = (parts.remove(&None).unwrap_or_default(), Vec::new());
    while let Some(item) = stack.pop() {
        stack.extend(parts.remove(&Some(item.id.clone())).unwrap_or_default());
        ordered.push(item);
    }
    ordered
}

pub(super) async fn show(cx: &Context, planner: &Planner, id: &str) -> CommandResult {
    match planner.find(id).await? {
        Found::Item(item) => {
            let items: Vec<_> =
                item.with_parts(&planner.tree_of(&item).await?).into_iter().cloned().collect();
            let examples = planner.examples_of(&items).await?;
            let json = || super::json::with_examples(super::json::tree(&items), &examples);
            cx.ui.report(json, || paint(PLAIN, render::document(&items) + &marks::sections(&examples)));
        }
        Found::Draft(draft) => {
            let found = planner.assess(&draft).await?;
            let examples = planner.examples_of(&found.items).await?;
            let json = || {
                let mut value = super::json::with_examples(super::json::tree(&found.items), &examples);
                (value["status"], value["missing"]) = ("draft".into(), json!(found.lacks));
                value
            };
            let text = || {
                let standing = match found.passes() {
                    true => "This is a draft.".to_owned(),
                    false => found.refusal("This is a draft, which cannot be filed yet"),
                };
                let next = format!("`ptln plan --resume {}` carries on with it.", short_id(&draft.id));
                let document = render::document(&found.items) + &marks::sections(&examples);
                paint(PLAIN, format!("{document}\n{standing}\n{next}\n"))
            };
            cx.ui.report(json, text);
        }
    }
    Ok(Exit::Done)
}

pub(super) async fn rm(cx: &Context, planner: &Planner, id: &str) -> CommandResult {
    let found = planner.find(id).await?;
    let (ids, what) = match &found {
        Found::Draft(draft) => {
            planner.remove_draft(draft).await?;
            (vec![draft.id.clone()], format!("the draft {}", short_id(&draft.id)))
        }
        Found::Item(item) => {
            let ids: Vec<_> = planner.remove(item).await?.into_iter().map(|it| it.id).collect();
            let parts = Some(ids.len() - 1)
                .filter(|&n| n > 0)
                .map(|n| format!(" and its {}", text::count(n, "part")));
            (ids, item.name() + &parts.unwrap_or_default())
        }
    };
    cx.ui.report(|| json!({"id": found.id(), "removed": ids}), || paint(PLAIN, format!("Removed {what}.\n")));
    Ok(Exit::Done)
}
