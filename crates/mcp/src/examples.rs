//! The tools that publish a worked example and read the marks on it.

use std::sync::LazyLock;

use ptln_line::Error;
use ptln_plan::marks;
use ptln_vocabulary::Example;
use rmcp::model::Tool;
use serde::Deserialize;

use crate::work::Call;

pub(crate) static TOOLS: LazyLock<Vec<Tool>> =
    LazyLock::new(|| serde_json::from_str(include_str!("examples.json")).expect("a test lists them"));

pub(crate) async fn call(tool: &str, call: Call<'_>) -> Result<String, Error> {
    match tool {
        "publish_artifact" => publish(&call).await,
        _ => read_marks(&call).await,
    }
}

#[derive(Deserialize)]
struct Publish {
    work_item_id: String,
    html: String,
    title: Option<String>,
    note: Option<String>,
}

async fn publish(call: &Call<'_>) -> Result<String, Error> {
    let Publish { work_item_id, html, title, note } = call.parse()?;
    let (title, note) = (title.unwrap_or_default(), note.unwrap_or_default());
    let example = call.planner.publish_example(&work_item_id, &html, &title, &note).await?;
    let carried = marks::standing(&example, example.marks_on(example.latest()));
    let warning = Example::warning_about(&html).map(|it| format!(" {it}.")).unwrap_or_default();
    Ok(format!("Published version {}.{warning}\n{carried}", example.latest()))
}

#[derive(Deserialize)]
struct ReadMarks {
    work_item_id: String,
    version: Option<u32>,
}

async fn read_marks(call: &Call<'_>) -> Result<String, Error> {
    let ReadMarks { work_item_id, version } = call.parse()?;
    let example = call.planner.example(&work_item_id).await?;
    let known = example.version(version.unwrap_or(example.latest()));
    known.map_err(|message| Error::refused(message, "publish_artifact adds a version"))?;
    let marks: Vec<_> = match version {
        Some(version) => example.marks_on(version).collect(),
        None => example.marks.iter().collect(),
    };
    let none = if marks.is_empty() { "There are no marks." } else { "" };
    Ok(marks::standing(&example, marks.into_iter()) + none)
}
