//! The page's own files, which are built into the binary.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};

use crate::{Server, access};

macro_rules! files {
    ($($name:literal),+) => { &[$(($name, include_str!(concat!("../page/", $name)))),+] };
}

const SHELL: &str = include_str!("../page/index.html");
const ASSETS: &[(&str, &str)] = files![
    "api.js",
    "composer.js",
    "dom.js",
    "frame.js",
    "home.js",
    "list.js",
    "main.js",
    "review.js",
    "shapes.js",
    "stage.js",
    "style.css"
];

pub(crate) async fn shell(State(server): State<Arc<Server>>, headers: HeaderMap) -> Response {
    let host = access::value(&headers, header::HOST).unwrap_or_default();
    // `frame-src` also holds wherever the example tries to take its own frame.
    let policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
         frame-src http://{host}/frame/; frame-ancestors 'none'; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'"
    );
    let headers = [("content-security-policy", policy), ("cross-origin-opener-policy", "same-origin".into())];
    (headers, Html(SHELL.replace("TOKEN", server.access.token()))).into_response()
}

pub(crate) async fn asset(Path((_token, name)): Path<(String, String)>) -> Response {
    let kind =
        if name.ends_with(".css") { "text/css; charset=utf-8" } else { "text/javascript; charset=utf-8" };
    match ASSETS.iter().find(|(known, _)| *known == name) {
        Some((_, content)) => ([(header::CONTENT_TYPE, kind)], *content).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
