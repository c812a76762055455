//! Reading transcripts off the thread that draws. Each kind of job has its own thread, so that a long search
//! holds up neither the list nor the preview, and only the newest job of a kind is done.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use ptln_engines::interactive::{self, Equipment};
use ptln_process::Launcher;
use ptln_sessions::{Catalog, Entry, Filter, Hit, Listing, Session};
use ptln_vocabulary::Usage;
use ptln_workspace::{Error, Workspace};
use tokio::sync::mpsc::UnboundedSender;

use super::list::{Key, key};

const FIRST_PAGE: usize = 100;
const MAX_HITS: usize = 200;
const PREVIEW_BYTES: usize = 24 << 10;
const REFRESH: Duration = Duration::from_secs(1);
/// Lets the next key come before a search begins.
const TYPING_PAUSE: Duration = Duration::from_millis(60);

pub(super) enum News {
    Sessions { listing: Listing<Session>, is_whole: bool },
    Hits { query: String, hits: Vec<Hit> },
    Preview { key: Key, entries: Result<Vec<Entry>, String>, equipment: Option<Equipment> },
    Usage(Key, Usage),
    Trouble(String),
}

pub(super) struct Workers {
    /// Lists again, with or without what is usually hidden.
    pub(super) list: mpsc::Sender<bool>,
    pub(super) search: mpsc::Sender<(String, bool)>,
    pub(super) preview: mpsc::Sender<Session>,
    pub(super) usage: mpsc::Sender<Session>,
}

impl Workers {
    pub(super) fn start(workspace: &Workspace, news: &UnboundedSender<News>) -> Self {
        let search = latest(workspace, news, TYPING_PAUSE, |catalog, (query, all): (String, bool)| {
            let hits =
                catalog.search(&query, &Filter { all, limit: Some(MAX_HITS), ..Filter::default() })?.items;
            Ok(News::Hits { query, hits })
        });
        let preview = latest(workspace, news, Duration::ZERO, |_, session: Session| {
            let equipment = session
                .cwd
                .as_ref()
                .map(|dir| interactive::equipment(&Launcher::direct(), session.engine, dir));
            let entries = session.tail(PREVIEW_BYTES).map_err(|error| error.to_string());
            Ok(News::Preview { key: key(&session), entries, equipment })
        });
        let usage = latest(workspace, news, TYPING_PAUSE, |catalog, session: Session| {
            // The preview says why a transcript cannot be read.
            Ok(News::Usage(key(&session), catalog.totals(&session).unwrap_or_default()))
        });
        Self { list: worker(workspace, news, keep_listing), search, preview, usage }
    }
}

fn keep_listing(catalog: &mut Catalog, jobs: &mpsc::Receiver<bool>, news: &UnboundedSender<News>) {
    let (mut filter, mut has_indexed) = (Filter { limit: Some(FIRST_PAGE), ..Filter::default() }, false);
    loop {
        let (started, is_whole) = (Instant::now(), filter.limit.is_none());
        let listing = catalog.list(&filter).map_err(Error::from);
        news.send(listing.map_or_else(trouble, |listing| News::Sessions { listing, is_whole })).ok();
        if filter.limit.take().is_some() {
            continue;
        }
        // However many sessions there are, listing them takes a small share of a core.
        let pause = if std::mem::replace(&mut has_indexed, true) {
            REFRESH.max(started.elapsed() * 10)
        } else {
            catalog.index_in_background();
            REFRESH
        };
        match jobs.recv_timeout(pause) {
            Ok(all) => filter.all = jobs.try_iter().last().unwrap_or(all),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

fn latest<J: Send + 'static>(
    workspace: &Workspace,
    news: &UnboundedSender<News>,
    pause: Duration,
    work: fn(&mut Catalog, J) -> Result<News, Error>,
) -> mpsc::Sender<J> {
    worker(workspace, news, move |catalog, jobs, news| {
        while let Ok(job) = jobs.recv() {
            let newest = std::iter::from_fn(|| jobs.recv_timeout(pause).ok()).last().unwrap_or(job);
            news.send(work(catalog, newest).unwrap_or_else(trouble)).ok();
        }
    })
}

fn worker<J: Send + 'static>(
    workspace: &Workspace,
    news: &UnboundedSender<News>,
    serve: impl FnOnce(&mut Catalog, &mpsc::Receiver<J>, &UnboundedSender<News>) + Send + 'static,
) -> mpsc::Sender<J> {
    let ((sender, jobs), workspace, news) = (mpsc::channel(), workspace.clone(), news.clone());
    std::thread::spawn(move || match workspace.catalog() {
        Ok(mut catalog) => serve(&mut catalog, &jobs, &news),
        Err(error) => drop(news.send(trouble(error))),
    });
    sender
}

fn trouble(error: Error) -> News {
    News::Trouble(error.with_hint())
}
