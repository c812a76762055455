//! Plans as the JSON that scripts rely on.

use std::collections::HashMap;

use ptln_plan::Filed;
use ptln_vocabulary::{Criterion, Draft, Example, Item, ItemKind, Mark};
use serde_json::{Value, json};

pub(super) fn item(item: &Item) -> Value {
    let background = item.background.clone().unwrap_or_default();
    let questions = background.questions.iter().map(|it| json!({"question": it.text, "answer": it.answer}));
    json!({
        "id": item.id,
        "kind": item.kind,
        "status": status(item),
        "title": item.title,
        "document": item.document,
        "targets": item.targets,
        "acceptance_criteria": item.criteria.iter().map(criterion).collect::<Value>(),
        "parent": item.parent,
        "depends_on": item.after,
        "readiness": item.readiness.score,
        "readiness_reasons": item.readiness.reasons,
        "unproven": item.unproven,
        "idea": background.idea,
        "questions": questions.collect::<Value>(),
        "assumptions": background.assumptions,
        "source": background.source.map(|it| json!({"tool": it.tool, "id": it.id, "url": it.url})),
        "comments": item.comments,
        "author": item.author,
        "thread": item.thread,
        "run": item.build.as_ref().map(|build| &build.run),
        "task": item.build.as_ref().map(|build| build.index),
    })
}

pub(super) fn status(item: &Item) -> &'static str {
    match item.kind {
        ItemKind::Task if item.build.is_some() => "promoted",
        ItemKind::Task => "planned",
        _ => "filed",
    }
}

/// The first of `items`, with the others as its `children` and theirs.
pub(super) fn tree(items: &[Item]) -> Value {
    let mut children: HashMap<&String, Vec<Value>> = HashMap::new();
    let mut top = Value::Null;
    for (at, it) in items.iter().enumerate().rev() {
        let mut value = item(it);
        value["children"] = children.remove(&it.id).unwrap_or_default().into_iter().rev().collect();
        match it.parent.as_ref().filter(|_| at > 0) {
            Some(parent) => children.entry(parent).or_default().push(value),
            None => top = value,
        }
    }
    top
}

pub(super) fn with_examples(mut tree: Value, examples: &[(&Item, Example)]) -> Value {
    let mark = |it: &Mark| {
        json!({"number": it.number, "kind": it.kind, "body": it.body, "answer": it.answer,
            "selector": it.anchor.selector, "text": it.anchor.text, "blocks": it.blocks(), "criterion": it.binds()})
    };
    let example = |(_, it): &(_, Example)| {
        let marks: Value = it.marks.iter().map(mark).collect();
        json!({"id": it.id, "versions": it.latest(), "accepted": it.accepted, "marks": marks})
    };
    tree["examples"] = examples.iter().map(example).collect();
    tree
}

pub(super) fn filed(filed: &Filed) -> Value {
    let mut value = tree(&filed.items);
    value["started"] = false.into();
    value["message"] = format!("Filed. {}.", ptln_plan::render::NOTHING_STARTED).into();
    value["unproven"] = filed.unproven.clone().into();
    value["warnings"] = filed.warnings.clone().into();
    value["overlaps"] = filed.overlaps.iter().map(|it| json!({"id": it.id, "title": it.title})).collect();
    value
}

pub(super) fn draft(draft: &Draft) -> Value {
    json!({"id": draft.id, "status": "draft", "title": draft.title(), "updated": draft.updated})
}

fn criterion(Criterion { text, direction, command, withheld, .. }: &Criterion) -> Value {
    let verify = if command.is_some() { "executable check" } else { "adversarial review" };
    let command = command.as_ref().filter(|_| !withheld);
    json!({"text": text, "verify": verify, "direction": direction, "command": command, "withheld": withheld})
}
