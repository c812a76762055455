//! The server. One task owns every pane and terminal and never waits for any of them; a task for each
//! connection brings it calls. It sets a timer only while something is pending.

mod calls;
mod connection;
mod draw;
mod keys;
mod layout;
mod mouse;
mod pane;
mod port;
mod scroll;
mod turn;
mod viewer;

use std::collections::HashMap;
use std::fs::TryLockError;
use std::os::unix::net::UnixListener;
use std::time::Duration;

use ptln_term::{Hangup, Palette, Size};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use self::layout::Layout;
use self::pane::Pane;
use self::viewer::Viewer;
use super::wire::{Call, Reply};
use super::{LOCK, SOCKET};
use crate::{Error, PaneId, Site};

/// How long a new server waits for its first pane.
const START_TIME: Duration = Duration::from_secs(30);
/// How long connections have to say their last words.
const FAREWELL_TIME: Duration = Duration::from_secs(1);
const STATUS_ROWS: u16 = 2;

/// Runs until the last pane closes, or returns at once if the site has a server.
pub(crate) async fn serve(site: Site) -> Result<(), Error> {
    // It fails only for a process that leads its group, and so was started by hand.
    ptln_process::leave_terminal().ok();
    site.create()?;
    let lock = fs_err::File::create(site.dir.join(LOCK))?;
    match lock.file().try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(()),
        Err(TryLockError::Error(error)) => return Err(error.into()),
    }
    let socket = site.dir.join(SOCKET);
    fs_err::remove_file(&socket).ok();
    let listener = site.with_socket(SOCKET, |path| UnixListener::bind(path))?;
    listener.set_nonblocking(true)?;
    let listener = tokio::net::UnixListener::from_std(listener)?;
    // It would otherwise keep the first opener's folder in use.
    std::env::set_current_dir("/")?;

    let (events, inbox) = mpsc::unbounded_channel();
    let mut server = Server::new(site, events.clone());
    let (mut hangup, mut connections, changes) =
        (Hangup::listen()?, JoinSet::new(), server.changes.subscribe());
    let accepting = async {
        for id in 0.. {
            match listener.accept().await {
                Ok((stream, _)) => {
                    _ = connections.spawn(connection::talk(stream, id, events.clone(), changes.clone()))
                }
                // Out of descriptors, until something closes.
                Err(_) => sleep(FAREWELL_TIME).await,
            }
            while connections.try_join_next().is_some() {}
        }
    };
    // A task of its own, so that a key does not also wake the listener and the signals.
    let mut running = tokio::spawn(async move { server.run(inbox).await });
    let outcome = tokio::select! {
        outcome = &mut running => outcome,
        _ = hangup.recv() => Ok(()),
        () = accepting => Ok(()),
    };
    running.abort();
    fs_err::remove_file(&socket).ok();
    drop((listener, lock));
    // After a panic, attached clients get no farewell, and so report it.
    outcome.map_err(std::io::Error::other)?;
    timeout(FAREWELL_TIME, async { while connections.join_next().await.is_some() {} }).await.ok();
    Ok(())
}

enum Event {
    Call(Call, oneshot::Sender<Reply>),
    Attached(Box<Viewer>),
    Resized(u64),
    Left(u64),
    /// Its client was killed, and cannot restore the terminal.
    Abandoned(u64),
    Exited(PaneId, i32),
}

struct Server {
    site: Site,
    panes: HashMap<PaneId, Pane>,
    layout: Layout,
    viewers: Vec<Viewer>,
    /// Those of the terminal that was used last.
    size: Size,
    palette: Palette,
    /// The pane that knows itself to be in focus.
    focused: Option<PaneId>,
    announcement: Option<(String, Instant)>,
    /// Until then it may have no pane.
    starting_until: Option<Instant>,
    opened: u32,
    events: mpsc::UnboundedSender<Event>,
    changes: watch::Sender<()>,
}

impl Server {
    fn new(site: Site, events: mpsc::UnboundedSender<Event>) -> Self {
        Self {
            site,
            panes: HashMap::new(),
            layout: Layout::default(),
            viewers: Vec::new(),
            size: Size::CLASSIC,
            palette: Palette::default(),
            focused: None,
            announcement: None,
            starting_until: Some(Instant::now() + START_TIME),
            opened: 0,
            events,
            changes: watch::Sender::new(()),
        }
    }

    fn pane(&mut self, id: PaneId) -> Result<&mut Pane, Error> {
        self.panes.get_mut(&id).ok_or(Error::NoSuchPane)
    }

    fn keyboard_pane(&mut self) -> Option<&mut Pane> {
        self.panes.get_mut(&self.layout.active()?)
    }

    fn pane_rows(&self) -> u16 {
        self.size.rows.saturating_sub(STATUS_ROWS)
    }

    /// Follows a change to the layout or the terminals: sizes, focus, frames and watchers.
    fn rearrange(&mut self) {
        let rows = self.pane_rows();
        for slot in self.layout.fit(self.size.columns) {
            self.panes.entry(slot.pane).and_modify(|pane| pane.resize(Size { columns: slot.columns, rows }));
        }
        let focused = self.layout.active().filter(|_| self.viewers.iter().any(|viewer| viewer.has_focus));
        let before = std::mem::replace(&mut self.focused, focused);
        for (pane, is_gained) in [(before, false), (focused, true)].into_iter().filter(|_| before != focused)
        {
            if let Some(pane) = pane.and_then(|pane| self.panes.get_mut(&pane)) {
                pane.tell(pane.screen.modes().focus(is_gained));
            }
        }
        self.repaint();
        self.changes.send_replace(());
    }

    fn repaint(&mut self) {
        self.viewers.iter_mut().for_each(Viewer::repaint);
    }
}
