//! Calls on the server, and starts it.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use ptln_term::{Hangup, Size, Takeover};
use rustix::fs::{Mode, OFlags};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};

use super::wire::{Call, Greeting, Notice, PROTOCOL, Reply, Wire};
use super::{CALLBACK, LOG, SOCKET};
use crate::{Error, Order, Pane, PaneId, Place, Program, Site};

const PATIENCE: Duration = Duration::from_secs(30);
const START_POLL: Duration = Duration::from_millis(3);
/// For the server to stop painting, before the terminal is restored all the same.
const LEAVING_TIME: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct Client {
    site: Site,
}

impl Client {
    pub(crate) fn new(site: &Site) -> Self {
        Self { site: site.clone() }
    }

    pub(crate) fn running(site: &Site) -> Result<Option<Self>, Error> {
        let client = Self::new(site);
        match client.socket().map_err(unless_gone) {
            Ok(_) => Ok(Some(client)),
            Err(Error::NotRunning) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(crate) async fn open(&self, program: Program, place: Place) -> Result<PaneId, Error> {
        let size = Size::of(io::stdin()).or(Size::of(io::stdout())).or(Size::of(io::stderr()));
        let Size { columns, rows } = size.unwrap_or(Size::CLASSIC);
        let call = Call::Open(program, place, (columns, rows));
        let opening = async {
            let mut server = None;
            loop {
                match (self.call(&call).await, place) {
                    (Ok((Reply::Opened(pane), _)), _) => return Ok(pane),
                    (Ok(_), _) => return Err(self.failed("gave the wrong answer")),
                    (Err(Error::NotRunning), Place::Window) => self.keep_starting(&mut server)?,
                    (Err(error), _) => return Err(error),
                }
                sleep(START_POLL).await;
            }
        };
        timeout(PATIENCE, opening).await.map_err(|_| self.failed("did not start"))?
    }

    /// A server that finds the lock taken leaves at once, and its holder may be on its way out.
    fn keep_starting(&self, server: &mut Option<tokio::process::Child>) -> Result<(), Error> {
        match server.as_mut().map(tokio::process::Child::try_wait).transpose()? {
            Some(None) => {}
            Some(Some(status)) if !status.success() => return Err(self.failed("could not start")),
            _ => {
                let (program, args) = self.site.command.split_first().expect("a site has a command");
                let command = self.site.launcher.session_command(program).args(args).arg(CALLBACK);
                *server = Some(command.detach(&self.site.dir.join(LOG))?);
            }
        }
        Ok(())
    }

    pub(crate) async fn panes(&self) -> Result<Vec<Pane>, Error> {
        match self.call(&Call::Panes).await {
            Ok((Reply::Panes(panes), _)) => Ok(panes),
            Ok(_) => Err(self.failed("gave the wrong answer")),
            Err(Error::NotRunning) => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    pub(crate) async fn screen(&self, pane: PaneId) -> Result<String, Error> {
        match self.call(&Call::Screen(pane)).await? {
            (Reply::Screen(text), _) => Ok(text),
            _ => Err(self.failed("gave the wrong answer")),
        }
    }

    pub(crate) async fn order(&self, order: Order) -> Result<(), Error> {
        match order {
            Order::Quit => self.quit().await,
            _ => self.call(&Call::Order(order)).await.map(drop),
        }
    }

    /// Our own pane goes last, because we go with it.
    async fn quit(&self) -> Result<(), Error> {
        let our_leader = ptln_process::session_leader();
        let others: Vec<_> =
            self.panes().await?.into_iter().filter(|pane| Some(pane.pid) != our_leader).collect();
        let ending = async {
            let mut host = self.changes().await?;
            self.call(&Call::CloseAll(others.iter().map(|pane| pane.id).collect())).await?;
            let leaders = others.iter().filter(|pane| !pane.is_dead);
            let leaders: Vec<_> = leaders.map(|pane| pane.pid).collect();
            tokio::task::spawn_blocking(move || ptln_process::see_out(&leaders))
                .await
                .map_err(io::Error::other)?;
            self.call(&Call::Order(Order::Quit)).await?;
            while host.next().await {}
            Ok(())
        };
        match ending.await {
            Err(Error::NotRunning) => Ok(()),
            other => other,
        }
    }

    pub(crate) async fn changes(&self) -> Result<Changes, Error> {
        Ok(Changes(self.call(&Call::Watch).await?.1))
    }

    pub(crate) async fn attach(&self) -> Result<(), Error> {
        let terminal = own_terminal().map_err(|_| Error::Failed {
            message: "Sessions can only be shown in a terminal".into(),
            fix: "Run this in one".into(),
        })?;
        let (mut hangup, mut resized) = (Hangup::listen()?, signal(SignalKind::window_change())?);
        let (_, mut wire) = self.call(&Call::Attach { has_true_colour: self.has_true_colour() }).await?;
        let _takeover = Takeover::begin()?;
        wire.send_descriptor(terminal.as_fd()).await.map_err(unless_gone)?;
        loop {
            tokio::select! {
                farewell = wire.receive::<Reply>() => {
                    return farewell.map(drop).map_err(|_| self.failed("ended unexpectedly"));
                }
                _ = resized.recv() => drop(wire.send(&Notice::Resized).await),
                _ = hangup.recv() => break,
            }
        }
        wire.send(&Notice::Leaving).await.ok();
        timeout(LEAVING_TIME, wire.skip()).await.ok();
        Ok(())
    }

    /// Few terminals lack it, and `COLORTERM` does not cross ssh, so it is assumed of all but those.
    fn has_true_colour(&self) -> bool {
        let variable = |name| self.site.launcher.variable(name).unwrap_or_default();
        let is_lacking = variable("TERM_PROGRAM") == "Apple_Terminal" || !variable("STY").is_empty();
        !is_lacking || variable("COLORTERM") == "truecolor"
    }

    async fn call(&self, call: &Call) -> Result<(Reply, Wire), Error> {
        let exchange = async {
            let socket = self.socket()?;
            socket.set_nonblocking(true)?;
            let mut wire = Wire::new(socket.try_into()?)?;
            let Greeting { protocol, version, pid } = wire.receive().await?;
            if protocol != PROTOCOL {
                let message =
                    format!("The open sessions are held by version {version}, which this one cannot reach");
                let fix = format!("When they are idle, end them with `kill {pid}` and resume them");
                return Ok((Reply::Failed { message, fix }, wire));
            }
            wire.send(call).await?;
            Ok((wire.receive().await?, wire))
        };
        match timeout(PATIENCE, exchange)
            .await
            .map_err(|_| self.failed("does not answer"))?
            .map_err(unless_gone)?
        {
            (Reply::NoSuchPane, _) => Err(Error::NoSuchPane),
            (Reply::Failed { message, fix }, _) => Err(Error::Failed { message, fix }),
            answered => Ok(answered),
        }
    }

    fn socket(&self) -> io::Result<UnixStream> {
        self.site.with_socket(SOCKET, |path| UnixStream::connect(path))
    }

    fn failed(&self, what: &str) -> Error {
        Error::Failed {
            message: format!("The host of the sessions {what}"),
            fix: format!("Look in {} for the cause", self.site.dir.join(LOG).display()),
        }
    }
}

pub(crate) struct Changes(Wire);

impl Changes {
    pub(crate) async fn next(&mut self) -> bool {
        self.0.skip().await
    }
}

/// Opened anew: if our own descriptor stopped blocking, so would the shell's.
fn own_terminal() -> io::Result<OwnedFd> {
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    rustix::termios::tcgetattr(io::stdout())?;
    let name = rustix::termios::ttyname(io::stdin(), Vec::new())?;
    // After `su`, the device is still the first user's.
    Ok(rustix::fs::open(name, flags, Mode::empty())
        .or_else(|_| rustix::fs::open("/dev/tty", flags, Mode::empty()))?)
}

fn unless_gone(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::NotFound
        | ErrorKind::ConnectionRefused
        | ErrorKind::ConnectionReset
        | ErrorKind::NotConnected
        | ErrorKind::BrokenPipe
        | ErrorKind::UnexpectedEof => Error::NotRunning,
        _ => error.into(),
    }
}
