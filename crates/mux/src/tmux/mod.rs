//! The host that is a private tmux server.
//!
//! Commands reach it as a script on a client's stdin, so they have no limit of size and are on no command
//! line. Every pane starts as the site's command, which then becomes the pane's program.

mod changes;
mod conf;
mod keys;
mod launch;
mod listing;
mod orders;
mod script;
mod status;

use std::io::{self, IsTerminal};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use ptln_process::{Command, Ending};
use ptln_term::{Hangup, Takeover};
use tokio::time::Instant;

pub(crate) use changes::Changes;
pub use conf::tmux_conf;
pub(crate) use launch::{CALLBACK, become_pane};
use script::SESSION;

use crate::{Error, PaneId, Site};

const SOCKET: &str = "partyline";
/// A link to the executable that started the server. One of another release may not be able to talk to it.
const EXECUTABLE: &str = "tmux";
const OLDEST: (u32, u32) = (3, 3);
const PATIENCE: Duration = Duration::from_secs(30);
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone)]
pub(crate) struct Tmux {
    site: Site,
    executable: PathBuf,
}

impl Tmux {
    pub(crate) fn running(site: &Site) -> Result<Option<Self>, Error> {
        let linked = site.dir.join(EXECUTABLE);
        let mut tmux = Self { site: site.clone(), executable: linked.clone() };
        if !tmux.is_listening() {
            return Ok(None);
        }
        // An upgrade may have removed it.
        let executable = fs_err::canonicalize(linked).ok().or_else(|| on_path(site));
        tmux.executable = executable.ok_or_else(|| Error::Failed {
            message: "Sessions are running in tmux, which is no longer installed".into(),
            fix: "Install tmux again".into(),
        })?;
        Ok(Some(tmux))
    }

    /// The one on `PATH`, if it is recent enough.
    pub(crate) async fn installed(site: &Site) -> Option<Self> {
        let executable = on_path(site)?;
        let version = site.launcher.brief_command(&executable).arg("-V").output(PATIENCE).await.ok()?;
        (version.code == 0 && is_recent(&version.text())).then(|| Self { site: site.clone(), executable })
    }

    pub(crate) async fn screen(&self, pane: PaneId) -> Result<String, Error> {
        let text = self.run_on(&[pane], &format!("capture-pane -p {}", script::target(pane))).await?;
        Ok(text.trim_end().to_owned())
    }

    pub(crate) async fn attach(&self) -> Result<(), Error> {
        if !self.is_listening() {
            return Err(Error::NotRunning);
        }
        if !io::stdin().is_terminal() {
            return Err(io::Error::other("Sessions can be shown only on a terminal").into());
        }
        // Apple's is the one common terminal that garbles 24-bit colour, until it says otherwise.
        let variable = |name| self.site.launcher.variable(name);
        let lacks_colours = variable("TERM_PROGRAM").is_some_and(|name| name == "Apple_Terminal")
            && variable("COLORTERM").is_none();
        let client = self.address(self.site.launcher.foreground_command(&self.executable));
        let client = client.args(["-T", if lacks_colours { "256" } else { "256,RGB" }]);

        let mut hangup = Hangup::listen()?;
        let takeover = Takeover::begin()?;
        let mut client = client.args(["-N", "attach-session", "-t", SESSION]).spawn().map_err(failed)?;
        let mut complaint = Vec::new();
        let code = loop {
            tokio::select! {
                _ = hangup.recv() => break 0,
                next = client.next(Instant::now() + DAY) => match next {
                    Ok((_, bytes)) => complaint.extend_from_slice(bytes),
                    Err(Ending::Exited(code)) => break code,
                    Err(_) => {}
                },
            }
        };
        client.terminate().await;
        drop(takeover);
        let complaint = String::from_utf8_lossy(&complaint);
        if code == 0 { Ok(()) } else { Err(failed(complaint.trim().trim_matches(['[', ']']))) }
    }

    fn is_listening(&self) -> bool {
        self.site.with_socket(SOCKET, |path| UnixStream::connect(path)).is_ok()
    }

    /// The socket is named from inside its folder, whose path may be too long for an address.
    fn address(&self, client: Command) -> Command {
        client.dir(&self.site.dir).env_remove("TMUX").env_remove("TMUX_PANE").args(["-u", "-S", SOCKET])
    }

    fn client(&self) -> Command {
        self.address(self.site.launcher.brief_command(&self.executable))
    }

    /// Gives what the commands printed. Those on one line run with nothing in between, until one fails.
    async fn run(&self, script: &str) -> Result<String, Error> {
        run_with(self.client(), script, PATIENCE).await
    }

    /// As [`Tmux::run`], but finds out whether a failure came from the end of the host or of `panes`.
    async fn run_on(&self, panes: &[PaneId], script: &str) -> Result<String, Error> {
        let error = match self.run(script).await {
            Ok(text) => return Ok(text),
            Err(error) => error,
        };
        let open: Vec<_> = self.panes().await?.iter().map(|pane| pane.id).collect();
        Err(if open.is_empty() {
            Error::NotRunning
        } else if panes.iter().any(|pane| !open.contains(pane)) {
            Error::NoSuchPane
        } else {
            error
        })
    }
}

async fn run_with(client: Command, script: &str, limit: Duration) -> Result<String, Error> {
    let client = client.args(["source-file", "-"]).input(format!("{script}\n"));
    let output = client.output(limit).await.map_err(failed)?;
    if output.code == 0 { Ok(output.text()) } else { Err(failed(output.stderr.trim())) }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Failed {
        message: format!("tmux failed: {cause}"),
        fix: "If it goes on failing, set PARTYLINE_MUX=classic to do without tmux".into(),
    }
}

fn on_path(site: &Site) -> Option<PathBuf> {
    which::which_in("tmux", site.launcher.variable("PATH"), "/").ok()
}

/// Takes what `tmux -V` prints. A build from source, or OpenBSD's, may have no release of tmux in that.
fn is_recent(version: &str) -> bool {
    let numbers = version.split(|character: char| !character.is_ascii_digit());
    let mut numbers = numbers.filter_map(|digits| digits.parse::<u32>().ok());
    numbers.next().zip(numbers.next()).map_or(version.ends_with("master"), |release| release >= OLDEST)
}

#[cfg(test)]
mod tests {
    #[test]
    fn releases_from_3_3_on_are_recent() {
        for version in ["tmux 3.3", "tmux 3.3a", "tmux 3.10", "tmux next-3.7", "tmux 4.0", "tmux master"] {
            assert!(super::is_recent(version), "{version}");
        }
        for version in ["tmux 3.2a", "tmux 2.9", "tmux", ""] {
            assert!(!super::is_recent(version), "{version}");
        }
    }
}
