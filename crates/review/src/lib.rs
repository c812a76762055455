//! The local server and the page on which a person marks up worked examples and has them revised.
//!
//! Whoever holds the link acts as the person who started the server. An example is an agent's work and is not
//! trusted: it is served apart from the page, with no origin, no network and no sight of that link.

mod access;
mod api;
mod frame;
mod page;
mod revision;
mod shelf;
mod turns;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Router, middleware};
use ptln_line::{Error, Line};
use ptln_process::CancellationToken;
use ptln_vocabulary::RunOptions;
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::access::Access;
use crate::shelf::Shelf;
use crate::turns::{Queue, Turns};

/// Where every example is hosted, unless another port is asked for.
pub const USUAL_PORT: u16 = 7391;

/// What a server shows.
pub enum Scope {
    /// The examples of every repository on this machine.
    All,
    /// The example of the draft or item with this whole id.
    One(String),
    /// A page that is kept only in memory. Its revisions read the repository that `dir` is in, if there is one.
    Loose { name: String, page: String, dir: PathBuf },
}

/// A server that has its port, and answers once it is [run](Review::run).
pub struct Review {
    listener: TcpListener,
    server: Arc<Server>,
    queue: Queue,
}

struct Server {
    line: Line,
    access: Access,
    shelf: Shelf,
    turns: Turns,
    /// Wakes the pages that wait for a change. The hub tells only of other processes' changes.
    changes: watch::Sender<()>,
}

impl Review {
    /// Port 0 is any free one. `options` choose the agent that revises, over the settings.
    pub async fn bind(line: Line, scope: Scope, port: u16, options: RunOptions) -> Result<Self, Error> {
        line.hub().actor().require_person()?;
        let shelf = Shelf::new(line.hub().clone(), scope)?;
        let listener =
            TcpListener::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port))).await.map_err(|error| {
                let hint = "Stop what has that port, or name another with --port";
                Error::refused(format!("Cannot listen on 127.0.0.1:{port}: {error}"), hint)
            })?;
        let access = Access::new(listener.local_addr()?.port())?;
        let (turns, queue) = Turns::new(options);
        let server = Server { line, access, shelf, turns, changes: watch::Sender::new(()) };
        Ok(Self { listener, server: Arc::new(server), queue })
    }

    /// The link, which holds the token. It opens `version`, or else the latest.
    pub fn url(&self, version: Option<u32>) -> String {
        let Server { access, shelf, .. } = &*self.server;
        let path = shelf.only().map_or("/".to_owned(), |id| format!("/w/{id}"));
        access.url(&path) + &version.map(|number| format!("&version={number}")).unwrap_or_default()
    }

    /// A link that leads to [`Review::url`] once. It is for a command line, which other users can read.
    pub fn single_use_url(&self, version: Option<u32>) -> Result<String, Error> {
        self.server.access.single_use(self.url(version))
    }

    /// Serves until `stop`, and ends any revision that is under way.
    pub async fn run(self, stop: &CancellationToken) -> Result<(), Error> {
        let Self { listener, server, queue } = self;
        let router = Router::new()
            .route("/", get(page::shell))
            .route("/w/{id}", get(page::shell))
            .route("/assets/{token}/{name}", get(page::asset))
            .route("/frame/{id}/{version}/{key}", get(frame::serve))
            .route("/api/examples", get(api::index))
            .route("/api/examples/{id}", get(api::view))
            .route("/api/examples/{id}/markup", post(api::mark_up))
            .route("/api/examples/{id}/versions/{version}", get(api::download))
            .route("/api/examples/{id}/revision", post(api::revise).delete(api::stop_revising))
            .layer(middleware::from_fn_with_state(server.clone(), access::guard))
            .with_state(server.clone());
        // A turn's future is not `Send`, so it runs here and not in the task of the request for it.
        tokio::select! {
            served = axum::serve(listener, router).into_future() => Ok(served?),
            () = queue.work(&server, stop) => Ok(()),
        }
    }
}
