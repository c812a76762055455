//! An example, as the page's frame gets it.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Response};

use crate::Server;
use crate::api::Failure;

const PROBE: &str = include_str!("../page/probe.js");

const HEADERS: [(&str, &str); 2] = [
    (
        "content-security-policy",
        // A form may be submitted so that its handlers run, but goes nowhere.
        "sandbox allow-scripts allow-forms; default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; \
         style-src 'unsafe-inline'; img-src data: blob:; font-src data:; media-src data: blob:; \
         form-action 'none'; base-uri 'none'; frame-ancestors 'self'",
    ),
    // For what the policy above does not cover: WebRTC, and connections made ahead of need.
    ("connection-allowlist", "()"),
];

pub(crate) async fn serve(
    State(server): State<Arc<Server>>,
    Path((id, version, _key)): Path<(String, u32, String)>,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    // Only the policy of the page around it keeps an example from navigating away, so it never stands alone.
    if headers.get("sec-fetch-dest").is_none_or(|destination| destination != "iframe") {
        return Ok(
            (StatusCode::FORBIDDEN, "An example is shown only inside the review page.\n").into_response()
        );
    }
    // A parser ignores the example's own doctype, and gives the root element the attributes of its `<html>`.
    let page = server.shelf.page(&id, version).await?;
    Ok((HEADERS, Html(format!("<!doctype html><script>{PROBE}</script>{page}"))).into_response())
}
