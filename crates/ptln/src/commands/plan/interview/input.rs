//! Reading one answer at the terminal, with editing. What is pasted is part of one answer, line ends and all.

use std::io::{Error, stdin};

use rustix::termios::{self, OptionalActions, QueueSelector};
use rustyline::error::ReadlineError;

use crate::context::Context;
use crate::error::CommandError;

const PASTE_MODE_OFF: &str = "\x1b[?2004l";

/// Nothing if the person presses Ctrl-C or Ctrl-D, or a signal comes.
pub(super) async fn read(cx: &Context) -> Result<Option<String>, CommandError> {
    let (live, settings) = (cx.live()?, termios::tcgetattr(stdin()).map_err(Error::from)?);
    let reading = tokio::task::spawn_blocking(|| rustyline::DefaultEditor::new()?.readline("> "));
    let Some(read) = live.observer().stop.run_until_cancelled(reading).await else {
        // The editor cannot be stopped, and so will not put the terminal back.
        termios::tcsetattr(stdin(), OptionalActions::Now, &settings).ok();
        std::io::Write::write_all(&mut std::io::stdout(), format!("{PASTE_MODE_OFF}\n").as_bytes()).ok();
        return Ok(None);
    };
    match read.map_err(Error::other)? {
        Ok(typed) => Ok(Some(typed)),
        Err(ReadlineError::Eof | ReadlineError::Interrupted) => Ok(None),
        Err(error) => Err(Error::other(error).into()),
    }
}

/// An Enter that was pressed while waiting must not answer a question that had yet to be seen.
pub(super) fn discard_type_ahead() {
    termios::tcflush(stdin(), QueueSelector::IFlush).ok();
}
