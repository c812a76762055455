//! One face for both kinds of host.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::builtin::{self, Client};
use crate::tmux::{self, Tmux};
use crate::{Error, HOST_VARIABLE, Order, Pane, PaneId, Place, Program, Site, menu};

/// How long a screen must be still after a paste. Engines take an Enter that follows at once for part of it.
const PASTE_PAUSE: Duration = Duration::from_millis(200);
/// For a program that never shows a paste, or is never still.
const PASTE_PATIENCE: Duration = Duration::from_secs(3);
/// How long an announcement is shown.
pub(crate) const ANNOUNCEMENT_TIME: Duration = Duration::from_secs(4);
/// The least time between two reports of a change.
pub(crate) const CHANGE_INTERVAL: Duration = Duration::from_millis(250);

const CHOICE_VARIABLE: &str = "PARTYLINE_MUX";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Tmux,
    Builtin,
}

/// A handle on the host of a site, which may not be running. A host ends when its last pane closes.
#[derive(Clone)]
pub struct Host {
    site: Site,
    backend: Backend,
}

#[derive(Clone)]
enum Backend {
    Tmux(Tmux),
    Builtin(Client),
}

macro_rules! either {
    ($host:expr, $backend:ident => $call:expr) => {
        match &$host.backend {
            Backend::Tmux($backend) => $call,
            Backend::Builtin($backend) => $call,
        }
    };
}

impl Host {
    /// Whichever kind runs there now. It starts no process.
    pub async fn running(site: &Site) -> Result<Option<Self>, Error> {
        let backend = match Tmux::running(site)? {
            Some(tmux) => Some(Backend::Tmux(tmux)),
            None => Client::running(site)?.map(Backend::Builtin),
        };
        Ok(backend.map(|backend| Self { site: site.clone(), backend }))
    }

    /// The running host, or else the kind that [`Host::open`] should start.
    pub async fn choose(site: &Site) -> Result<Self, Error> {
        let wanted = wanted_kind(site)?;
        if let Some(host) = Self::running(site).await? {
            return Ok(host);
        }
        let tmux = if wanted == Kind::Tmux { Tmux::installed(site).await } else { None };
        let backend = tmux.map_or_else(|| Backend::Builtin(Client::new(site)), Backend::Tmux);
        Ok(Self { site: site.clone(), backend })
    }

    pub fn kind(&self) -> Kind {
        match self.backend {
            Backend::Tmux(_) => Kind::Tmux,
            Backend::Builtin(_) => Kind::Builtin,
        }
    }

    /// Starts the host if need be, at the size of our terminal. Several processes may do so at once.
    pub async fn open(&self, program: Program, place: Place) -> Result<PaneId, Error> {
        check(&program)?;
        self.site.create()?;
        let program = Program { label: menu::presentable(program.label), ..program };
        either!(self, backend => backend.open(program, place).await)
    }

    /// By window, and then from left to right. There are none if the host is not running.
    pub async fn panes(&self) -> Result<Vec<Pane>, Error> {
        either!(self, backend => backend.panes().await)
    }

    /// The text of the live screen, even if the pane is scrolled back.
    pub async fn screen(&self, pane: PaneId) -> Result<String, Error> {
        either!(self, backend => backend.screen(pane).await)
    }

    pub async fn order(&self, order: Order) -> Result<(), Error> {
        let order = match order {
            Order::Label { pane, label } => Order::Label { pane, label: menu::presentable(label) },
            Order::Announce(text) => Order::Announce(menu::announcement(&text)),
            Order::Paste { pane, text } => return self.paste(pane, printable(&text)).await,
            other => other,
        };
        either!(self, backend => backend.order(order).await)
    }

    async fn paste(&self, pane: PaneId, text: String) -> Result<(), Error> {
        let before = self.screen(pane).await?;
        either!(self, backend => backend.order(Order::Paste { pane, text }).await)?;
        // A fixed pause is not enough: a busy engine would read the paste and a following Enter together.
        let (deadline, mut last) = (Instant::now() + PASTE_PATIENCE, before.clone());
        while Instant::now() < deadline {
            sleep(PASTE_PAUSE).await;
            let screen = self.screen(pane).await?;
            if screen != before && screen == last {
                break;
            }
            last = screen;
        }
        Ok(())
    }

    pub async fn changes(&self) -> Result<Changes, Error> {
        Ok(Changes(match &self.backend {
            Backend::Tmux(tmux) => Watch::Tmux(tmux.changes().await?),
            Backend::Builtin(client) => Watch::Builtin(client.changes().await?),
        }))
    }

    /// This process runs in one of its panes.
    pub fn is_around_us(&self) -> bool {
        self.site.launcher.variable(HOST_VARIABLE).is_some_and(|dir| Path::new(&dir) == self.site.dir)
    }

    /// Takes over our terminal until a detach, a signal to leave or the host's end, and then restores it.
    pub async fn attach(&self) -> Result<(), Error> {
        if self.is_around_us() {
            return Ok(());
        }
        either!(self, backend => backend.attach().await)
    }
}

/// Changes to panes, focus, attachment, titles and screens.
pub struct Changes(Watch);

enum Watch {
    Tmux(tmux::Changes),
    Builtin(builtin::Changes),
}

impl Changes {
    /// True soon after a change, about four times a second at most. False once the host has ended.
    /// Cancel-safe.
    pub async fn next(&mut self) -> bool {
        match &mut self.0 {
            Watch::Tmux(changes) => changes.next().await,
            Watch::Builtin(changes) => changes.next().await,
        }
    }
}

/// Does what a host called the site's command for. `args` are the words that the host added to it.
///
/// The caller handles those that start with `request` itself: see [`crate::Request`].
pub async fn run_callback(site: Site, args: &[OsString]) -> Result<(), Error> {
    let words: Vec<&str> = args.iter().map(|arg| arg.to_str().unwrap_or_default()).collect();
    match words[..] {
        [builtin::CALLBACK] => builtin::serve(site).await,
        [tmux::CALLBACK, role, subject] => tmux::become_pane(&site, role, subject).await,
        _ => Err(Error::Failed {
            message: format!("A host has no use for `{}`", words.join(" ")),
            fix: "Only a host runs this command".into(),
        }),
    }
}

fn wanted_kind(site: &Site) -> Result<Kind, Error> {
    let choice = site.launcher.variable(CHOICE_VARIABLE).unwrap_or_default();
    match choice.to_string_lossy().trim().to_lowercase().as_str() {
        "" | "tmux" => Ok(Kind::Tmux),
        "classic" => Ok(Kind::Builtin),
        _ => Err(Error::Failed {
            message: format!("{CHOICE_VARIABLE} is {choice:?}, which is not a host"),
            fix: "Set it to `tmux` or `classic`, or unset it".into(),
        }),
    }
}

/// Failing here tells the opener, where a pane that failed at once would tell only whoever looks.
fn check(program: &Program) -> Result<(), Error> {
    let failed = |message, fix: &str| Err(Error::Failed { message, fix: fix.into() });
    let name = program.argv.first().cloned().unwrap_or_default();
    let path = program.environment.iter().rfind(|(name, _)| name == "PATH").map(|(_, path)| path.as_os_str());
    if !program.dir.is_dir() {
        failed(format!("There is no folder {}", program.dir.display()), "Choose one that exists")
    } else if which::which_in(&name, path.or(Some("/usr/bin:/bin".as_ref())), &program.dir).is_err() {
        failed(
            format!("Could not find the program `{}`", name.display()),
            "Install it, or add its folder to PATH",
        )
    } else {
        Ok(())
    }
}

/// Without Escape, pasted text cannot end its own paste and go on as keys.
fn printable(text: &str) -> String {
    let is_dropped = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    text.replace(is_dropped, "")
}
