//! What the page asks for and is told, as JSON.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::{Path, RawQuery, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use ptln_hub::Subject;
use ptln_line::Error;
use ptln_vocabulary::{Example, ExampleVersion, Markup, text};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Server;

/// How long a request for the next change is held.
const PATIENCE: Duration = Duration::from_secs(50);

type Shared = State<Arc<Server>>;

pub(crate) struct Failure(Error);

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match &self.0 {
            Error::Hub(ptln_hub::Error::NoSuchItem(_)) => StatusCode::NOT_FOUND,
            error if error.is_usage() => StatusCode::CONFLICT,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, self.0.with_hint()).into_response()
    }
}

pub(crate) async fn index(State(server): Shared) -> Result<Json<Value>, Failure> {
    let entry = |(subject, example): (Subject, Example)| {
        json!({
            "id": example.id,
            "title": text::headline(&subject.title, 200),
            "repo": subject.repo.file_name().map(|name| name.to_string_lossy()),
            "versions": example.latest(),
            "accepted": example.accepted,
            "open": example.marks.iter().filter(|mark| mark.resolved_in.is_none()).count(),
            "questions": example.marks.iter().filter(|mark| mark.blocks()).count(),
        })
    };
    Ok(Json(server.shelf.list().await?.into_iter().map(entry).collect()))
}

/// All that the page shows. With `?seen=STAMP` it waits until that is out of date.
pub(crate) async fn view(
    State(server): Shared,
    Path(id): Path<String>,
    RawQuery(query): RawQuery,
) -> Result<Json<Value>, Failure> {
    let id = server.shelf.whole_id(id).await?;
    let seen = query.as_deref().and_then(|query| query.strip_prefix("seen="));
    let (mut ours, mut others) = (server.changes.subscribe(), server.line.hub().watch().await?);
    let mut patience = std::pin::pin!(tokio::time::sleep(PATIENCE));
    loop {
        let view = view_of(&server, &id).await?;
        if view["stamp"].as_str() != seen {
            return Ok(Json(view));
        }
        tokio::select! {
            _ = ours.changed() => {}
            changed = others.changed() => changed?,
            () = &mut patience => return Ok(Json(view)),
        }
    }
}

async fn view_of(server: &Server, id: &str) -> Result<Value, Error> {
    // Read first, so that a turn is never seen to have ended before its version is seen.
    let turn = server.turns.status(id);
    let (subject, example) = server.shelf.get(id).await?;
    let version = |(it, number): (&ExampleVersion, u32)| {
        json!({"number": number, "title": it.title, "note": it.note, "author": it.author,
            "created": it.created, "frame": server.access.frame_path(id, number)})
    };
    let mut view = json!({
        "id": id,
        "title": text::headline(&subject.title, 200),
        "promoted": subject.promoted,
        "loose": server.shelf.is_loose(),
        "indexed": server.shelf.only().is_none(),
        "versions": example.versions.iter().zip(1..).map(version).collect::<Value>(),
        "accepted": example.accepted,
        "marks": example.marks,
        "turn": turn,
    });
    let mut hasher = DefaultHasher::new();
    view.hash(&mut hasher);
    view["stamp"] = hasher.finish().to_string().into();
    Ok(view)
}

pub(crate) async fn mark_up(
    State(server): Shared,
    Path(id): Path<String>,
    Json(markup): Json<Markup>,
) -> Result<StatusCode, Failure> {
    server.shelf.mark_up(&id, markup).await?;
    server.changes.send_replace(());
    Ok(StatusCode::NO_CONTENT)
}

pub(crate) async fn download(
    State(server): Shared,
    Path((id, version)): Path<(String, u32)>,
) -> Result<Response, Failure> {
    let headers = [(header::CONTENT_TYPE, "application/octet-stream")];
    Ok((headers, server.shelf.page(&id, version).await?).into_response())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Revise {
    /// With none, the first version is drawn from the plan.
    from: Option<u32>,
}

pub(crate) async fn revise(
    State(server): Shared,
    Path(id): Path<String>,
    Json(Revise { from }): Json<Revise>,
) -> Result<StatusCode, Failure> {
    server.turns.start(crate::revision::Request::new(&server.shelf, id, from).await?)?;
    server.changes.send_replace(());
    Ok(StatusCode::ACCEPTED)
}

/// Stops the turn that is under way, or dismisses the failure of the last.
pub(crate) async fn stop_revising(State(server): Shared, Path(id): Path<String>) -> StatusCode {
    server.turns.stop(&id);
    server.changes.send_replace(());
    StatusCode::NO_CONTENT
}
