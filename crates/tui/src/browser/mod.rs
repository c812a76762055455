//! The session browser: one list of every engine's sessions, with a search and a preview.

mod actions;
mod detail;
mod list;
mod view;
mod workers;

use std::time::Duration;

use crossterm::event::KeyCode;
use futures_util::future::{FutureExt, LocalBoxFuture, pending};
use ptln_workspace::{Alerts, Error, Live, Opened, Workspace};
use ratatui::layout::Rect;
use tokio::sync::mpsc::unbounded_channel;

use self::detail::Detail;
use self::list::{List, key};
use self::workers::{News, Workers};
use crate::field::Field;
use crate::screen::{Input, Interruption, Screen};

const LIVE_PACE: Duration = Duration::from_millis(700);

pub enum Leaving {
    Quit,
    /// For the host, in which these were opened.
    ToHost(Vec<Opened>),
}

/// Runs until the user quits or opens something.
pub async fn browse(screen: &mut Screen, workspace: &Workspace) -> Result<Leaving, Interruption> {
    let (sender, mut news) = unbounded_channel();
    let mut browser = Browser::new(workspace, Workers::start(workspace, &sender));
    let (mut alerts, mut looking) = (Alerts::new(workspace.clone()), look(workspace, Duration::ZERO));
    let mut counting: LocalBoxFuture<'_, Option<usize>> = pending().boxed_local();
    loop {
        if let Some(dir) = browser.follow_selection() {
            counting = detail::uncommitted(dir).boxed_local();
        }
        screen.draw(|frame| view::draw(frame, &mut browser))?;
        tokio::select! {
            // Keys that were typed ahead are for the list, once there is one.
            input = screen.input(), if browser.has_listed => {
                if let Some(leaving) = browser.handle(screen, input?).await? {
                    return Ok(leaving);
                }
            }
            Some(news) = news.recv() => browser.hear(news),
            uncommitted = &mut counting => {
                counting = pending().boxed_local();
                browser.detail.iter_mut().for_each(|detail| detail.uncommitted = uncommitted);
            }
            looked = &mut looking => {
                looking = look(workspace, LIVE_PACE);
                match looked {
                    Ok((has_host, live)) => {
                        // A host has a watcher that does this.
                        if !has_host {
                            alerts.see(&live);
                        } else if !browser.has_host {
                            workspace.revive_watcher().ok();
                        }
                        browser.see(has_host, live);
                    }
                    Err(error) => browser.notice = Some(error.with_hint()),
                }
            }
        }
    }
}

fn look(workspace: &Workspace, after: Duration) -> LocalBoxFuture<'_, Result<(bool, Vec<Live>), Error>> {
    Box::pin(async move {
        tokio::time::sleep(after).await;
        Ok((workspace.host().await?.is_some(), workspace.live().await?))
    })
}

struct Browser<'a> {
    workspace: &'a Workspace,
    workers: Workers,
    list: List,
    query: Field,
    is_typing: bool,
    is_searching: bool,
    shows_all: bool,
    has_listed: bool,
    has_host: bool,
    /// How many panes the saved workspace has.
    saved: usize,
    detail: Option<Detail>,
    /// Stands in for the keys' hints until the next key.
    notice: Option<String>,
    /// What could not be read.
    problems: Vec<String>,
    /// Where the rows were last drawn, and the first that was.
    viewport: (Rect, usize),
}

impl<'a> Browser<'a> {
    fn new(workspace: &'a Workspace, workers: Workers) -> Self {
        let saved = workspace.saved_count();
        Self {
            workspace,
            workers,
            list: List::default(),
            query: Field::default(),
            is_typing: false,
            is_searching: false,
            shows_all: false,
            has_listed: false,
            has_host: false,
            notice: saved.as_ref().err().map(Error::with_hint),
            saved: saved.unwrap_or(0),
            detail: None,
            problems: Vec::new(),
            viewport: Default::default(),
        }
    }

    fn hear(&mut self, news: News) {
        match news {
            News::Sessions { listing, is_whole } => {
                self.has_listed |= is_whole || !listing.items.is_empty();
                self.problems =
                    listing.problems.into_iter().map(|it| format!("{}. {}", it.message, it.fix)).collect();
                self.list.sessions = listing.items;
            }
            News::Hits { query, hits } if query == self.query.text() => {
                self.list.hits = hits.into_iter().map(|hit| (key(&hit.session), hit)).collect();
                self.is_searching = false;
            }
            News::Hits { .. } => return,
            News::Preview { key, entries, equipment } => {
                if let Some(detail) = self.detail.as_mut().filter(|it| it.key == key) {
                    (detail.entries, detail.equipment) = (Some(entries), equipment);
                }
                return;
            }
            News::Usage(key, usage) => {
                self.detail
                    .iter_mut()
                    .filter(|it| it.key == key)
                    .for_each(|detail| detail.usage = Some(usage));
                return;
            }
            News::Trouble(trouble) => {
                (self.notice, self.has_listed, self.is_searching) = (Some(trouble), true, false)
            }
        }
        self.list.arrange(self.workspace, self.query.text());
    }

    fn see(&mut self, has_host: bool, live: Vec<Live>) {
        self.has_host = has_host;
        if self.list.live != live {
            self.list.live = live;
            self.list.arrange(self.workspace, self.query.text());
        }
    }

    /// Asks for the detail of a session that is newly selected or has changed, and gives its directory.
    fn follow_selection(&mut self) -> Option<Option<std::path::PathBuf>> {
        let session = self.list.selected()?;
        match self.detail.as_mut().filter(|detail| detail.key == key(session)) {
            Some(detail) if detail.updated == session.updated => return None,
            Some(detail) => detail.updated = session.updated,
            None => self.detail = Some(Detail::of(session)),
        }
        self.workers.preview.send(session.clone()).ok();
        self.workers.usage.send(session.clone()).ok();
        Some(session.cwd.clone())
    }

    async fn handle(&mut self, screen: &mut Screen, input: Input) -> Result<Option<Leaving>, Interruption> {
        self.notice.take_if(|_| input != Input::Resize);
        let (shown, first) = self.viewport;
        let before = self.query.text().to_owned();
        if self.is_typing && self.query.edit(&input) {
            if self.query.text() != before {
                self.search();
            }
        } else if let Some(at) = input.moves(self.list.at, self.list.rows.len(), shown.height.into()) {
            self.list.select(at);
        } else {
            match input {
                Input::Control('c') => return Ok(Some(Leaving::Quit)),
                Input::Key(KeyCode::Esc) if self.is_typing || !before.is_empty() => {
                    (self.query, self.is_typing) = (Field::default(), false);
                    self.search();
                }
                Input::Key(KeyCode::Esc | KeyCode::Char('q')) => return Ok(Some(Leaving::Quit)),
                Input::Key(KeyCode::Tab) => self.is_typing = !self.is_typing,
                Input::Key(KeyCode::Char('/')) => self.is_typing = true,
                Input::Click { column, row } if shown.contains((column, row).into()) => {
                    self.list.select(first + usize::from(row - shown.y));
                }
                Input::Key(code) => return self.act(screen, code).await,
                _ => {}
            }
        }
        Ok(None)
    }

    fn search(&mut self) {
        let query = self.query.text();
        // One letter is in every transcript, unless it is a whole word, as in Chinese.
        self.is_searching = query.trim().len() > 1;
        if self.is_searching {
            self.workers.search.send((query.to_owned(), self.shows_all)).ok();
        }
        self.list.hits.clear();
        self.list.select_first();
        self.list.arrange(self.workspace, query);
    }
}
