//! The tools that reach this machine's other sessions. A run's builder is offered none of them.

use std::sync::LazyLock;

use ptln_sessions::{Filter, Hit, Origin};
use ptln_vocabulary::text;
use ptln_workspace::{Answer, Error, Workspace, without_secrets};
use rmcp::model::{JsonObject, Tool};
use serde::Deserialize;

use crate::arguments::parse;

const USUAL_RESULTS: usize = 8;
const MAX_RESULTS: usize = 30;
const MAX_ANSWER_BYTES: usize = 20_000;

pub(crate) static TOOLS: LazyLock<Vec<Tool>> =
    LazyLock::new(|| serde_json::from_str(include_str!("sessions.json")).expect("a test lists them"));

/// None if there is no such tool.
pub(crate) async fn call(
    workspace: &Workspace,
    tool: &str,
    arguments: JsonObject,
) -> Option<Result<String, String>> {
    let outcome = match tool {
        "list_sessions" => Ok(list(workspace).await),
        "ask_session" => async { Ok(ask(workspace, parse(arguments)?).await) }.await,
        "search_sessions" => async { Ok(search(workspace, parse(arguments)?).await) }.await,
        "read_session" => async { Ok(read(workspace, parse(arguments)?).await) }.await,
        _ => return None,
    };
    Some(outcome.and_then(|answer| answer.map_err(|error| error.with_hint())))
}

async fn list(workspace: &Workspace) -> Result<String, Error> {
    let (all, own) = (workspace.survey(&mut workspace.catalog()?).await?, workspace.own_session().await?);
    let lines = all.iter().map(|live| {
        let note = match live.record() {
            Some(record) if own.as_ref().is_some_and(|own| own.key == record.key) => ", yours",
            Some(_) => "",
            None => ", in another terminal, so it cannot be asked",
        };
        let (title, place) =
            (text::headline(&without_secrets(&live.title), 70), text::headline(&live.place(), 40));
        format!(
            "- {} \"{title}\" ({} in {place}, {}{note})",
            text::headline(live.handle(), 60),
            live.engine,
            live.activity
        )
    });
    Ok(if all.is_empty() {
        "No session is running.".to_owned()
    } else {
        lines.collect::<Vec<_>>().join("\n")
    })
}

#[derive(Deserialize)]
struct Ask {
    session: String,
    question: String,
}

async fn ask(workspace: &Workspace, Ask { session, question }: Ask) -> Result<String, Error> {
    Ok(match workspace.ask(&session, &question).await? {
        Answer::Given(reply) => {
            format!("It answered:\n{}", &reply[..reply.floor_char_boundary(MAX_ANSWER_BYTES)])
        }
        Answer::Busy(reason) => format!("That session is busy: {reason}. Nothing was sent; try later."),
        Answer::Withheld => "It gave no answer: its turn failed or was stopped.".to_owned(),
        Answer::Pending => {
            "It is still answering. Ask the same question again to collect the answer.".to_owned()
        }
    })
}

#[derive(Deserialize)]
struct Search {
    query: String,
    limit: Option<usize>,
}

async fn search(workspace: &Workspace, Search { query, limit }: Search) -> Result<String, Error> {
    let limit = limit.unwrap_or(USUAL_RESULTS).clamp(1, MAX_RESULTS);
    // The asker's own transcript has the query in it.
    let own = workspace.own_session().await?.and_then(|record| record.launch.id);
    let filter =
        Filter { project: Some(std::env::current_dir()?), limit: Some(limit + 2), ..Filter::default() };
    let mut catalog = workspace.catalog()?;
    let mut found = catalog.search(&query, &filter)?;
    catalog.index_in_background();
    found.items.retain(|hit| Some(&hit.session.id) != own.as_ref());
    let line = |Hit { session, snippet, .. }: &Hit| {
        let [title, snippet] = [&session.title, snippet]
            .map(|text| text::headline(&without_secrets(text).replace('\n', " "), 300));
        format!(
            "- {}:{} ({}) \"{title}\"\n  {snippet}",
            session.engine,
            text::headline(&session.id, 60),
            session.updated.date_naive()
        )
    };
    let mut lines: Vec<_> = found.items.iter().take(limit).map(line).collect();
    lines.extend(lines.is_empty().then(|| "No past session of this project matches.".to_owned()));
    lines.extend(
        (found.items.len() > limit)
            .then(|| "There are more; narrow the query or raise the limit.".to_owned()),
    );
    lines.extend((!found.problems.is_empty()).then(|| "Some sessions could not be read.".to_owned()));
    Ok(lines.join("\n"))
}

#[derive(Deserialize)]
struct Read {
    session: String,
}

async fn read(workspace: &Workspace, Read { session }: Read) -> Result<String, Error> {
    let name = session.trim();
    let own = workspace
        .catalog()?
        .list(&Filter { project: Some(std::env::current_dir()?), ..Filter::default() })?
        .items;
    let session = own.iter().find(|it| {
        it.origin == Origin::Person && (it.id == name || format!("{}:{}", it.engine, it.id) == name)
    });
    let none = || Error::refused("This project has no such session", "Give an id from search_sessions");
    ptln_workspace::account(session.ok_or_else(none)?).await
}
