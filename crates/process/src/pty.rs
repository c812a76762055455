//! A child with a terminal of its own. Closing the pty hangs up on it.

use std::io;
use std::os::fd::OwnedFd;

use rustix::termios::{InputModes, OptionalActions, tcgetattr, tcsetattr};

use crate::child::exit_code;

/// The leader of the pty's session. Dropping it leaves it running.
pub struct Leader {
    child: tokio::process::Child,
    pub pid: u32,
}

impl Leader {
    pub(crate) fn start(
        command: tokio::process::Command,
        columns: u16,
        rows: u16,
    ) -> io::Result<(Self, OwnedFd)> {
        let (pty, pts) = pty_process::open().map_err(io::Error::other)?;
        pty.resize(pty_process::Size::new(rows, columns)).map_err(io::Error::other)?;
        // Backspace then takes back a whole character.
        let mut settings = tcgetattr(&pts)?;
        settings.input_modes |= InputModes::IUTF8;
        tcsetattr(&pts, OptionalActions::Now, &settings)?;
        let child = pty_process::Command::from(command).spawn(pts).map_err(io::Error::other)?;
        let pid = child.id().expect("it has not been waited for");
        Ok((Self { child, pid }, pty.into()))
    }

    /// Its exit code, or 128 plus its signal.
    pub async fn wait(mut self) -> i32 {
        exit_code(self.child.wait().await)
    }
}
