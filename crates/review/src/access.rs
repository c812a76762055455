//! Who gets an answer. No cookie is used, since a browser would send it to every other local port.

use std::sync::{Arc, Mutex, PoisonError};

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use ptln_line::Error;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::Server;

const NO_TOKEN: &str = "This needs the whole link that `ptln review` printed. Each start makes a new one.\n";
const FOREIGN: &str =
    "Only the review page, at 127.0.0.1 or localhost on the server's own port, may ask this.\n";

/// On every reply that does not set its own.
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", "default-src 'none'; frame-ancestors 'none'; sandbox"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-dns-prefetch-control", "off"),
];

pub(crate) struct Access {
    port: u16,
    token: String,
    /// A ticket that has not been used, and the link that it stands for.
    ticket: Mutex<Option<(String, String)>>,
}

impl Access {
    pub(crate) fn new(port: u16) -> Result<Self, Error> {
        Ok(Self { port, token: secret()?, ticket: Mutex::default() })
    }

    pub(crate) fn token(&self) -> &str {
        &self.token
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}?token={}", self.port, self.token)
    }

    pub(crate) fn single_use(&self, url: String) -> Result<String, Error> {
        let ticket = secret()?;
        let link = format!("http://127.0.0.1:{}/open/{ticket}", self.port);
        *self.ticket.lock().unwrap_or_else(PoisonError::into_inner) = Some((ticket, url));
        Ok(link)
    }

    /// An example can read its own address, so that has a key which opens that one version and nothing else.
    pub(crate) fn frame_path(&self, id: &str, version: impl std::fmt::Display) -> String {
        // Half of a digest cannot be extended into another.
        let key = hex::encode(&Sha256::digest(format!("{}/{id}/{version}", self.token))[..16]);
        format!("/frame/{id}/{version}/{key}")
    }

    fn redeem(&self, offered: &str) -> Option<String> {
        let mut ticket = self.ticket.lock().unwrap_or_else(PoisonError::into_inner);
        ticket.take_if(|(ticket, _)| same(ticket, offered)).map(|(_, url)| url)
    }

    fn is_addressed_to_us(&self, headers: &HeaderMap) -> bool {
        let host = value(headers, header::HOST).unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        ["127.0.0.1", "localhost"].contains(&name)
            && port == self.port.to_string()
            && headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"))
    }

    fn has_credential(&self, request: &Request) -> bool {
        let uri = request.uri();
        let offered = match uri.path().split('/').collect::<Vec<_>>()[..] {
            ["", "frame", id, version, _] => return same(&self.frame_path(id, version), uri.path()),
            ["", "api", ..] => value(request.headers(), header::AUTHORIZATION)
                .and_then(|value| value.strip_prefix("Bearer ")),
            // In the path, so that one module can import another.
            ["", "assets", token, _] => Some(token),
            _ => uri.query().and_then(|query| query.split('&').find_map(|pair| pair.strip_prefix("token="))),
        };
        offered.is_some_and(|offered| same(&self.token, offered))
    }
}

pub(crate) async fn guard(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let access = &server.access;
    let mut response = if !access.is_addressed_to_us(request.headers()) {
        (StatusCode::FORBIDDEN, FOREIGN).into_response()
    } else if let Some(url) = request.uri().path().strip_prefix("/open/").and_then(|it| access.redeem(it)) {
        Redirect::to(&url).into_response()
    } else if !access.has_credential(&request) {
        (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], NO_TOKEN).into_response()
    } else {
        next.run(request).await
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

pub(crate) fn value(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn same(secret: &str, offered: &str) -> bool {
    secret.as_bytes().ct_eq(offered.as_bytes()).into()
}

fn secret() -> Result<String, Error> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}
