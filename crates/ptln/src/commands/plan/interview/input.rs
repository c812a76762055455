//! Reading one answer at the terminal, with editing. What is pasted is part of one answer, line ends and all.

use std::io::{Error, stdin};

use ptln_vocabulary::text;
use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex};
use rustyline::error::ReadlineError;

use crate::context::Context;
use crate::error::CommandError;

const PASTE_MODE_OFF: &str = "\x1b[?2004l";

/// Nothing if the person presses Ctrl-C or Ctrl-D, or a signal comes. The line starts with `begun` in it.
pub(super) async fn read(cx: &Context, begun: String) -> Result<Option<String>, CommandError> {
    let (live, settings) = (cx.live()?, termios::tcgetattr(stdin()).map_err(Error::from)?);
    let reading = tokio::task::spawn_blocking(move || {
        rustyline::DefaultEditor::new()?.readline_with_initial("> ", (&begun, ""))
    });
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

/// The words that were typed while waiting. An Enter among them must not answer a question that had yet to be seen.
pub(super) fn take_type_ahead() -> Result<String, Error> {
    let usual = termios::tcgetattr(stdin())?;
    // So that a line that is not finished can be read too, and reading never waits.
    let mut eager = usual.clone();
    eager.local_modes.remove(LocalModes::ICANON);
    eager.special_codes[SpecialCodeIndex::VMIN] = 0;
    eager.special_codes[SpecialCodeIndex::VTIME] = 0;
    termios::tcsetattr(stdin(), OptionalActions::Now, &eager)?;
    let (mut typed, mut buffer) = (Vec::new(), [0; 4096]);
    while let Ok(length @ 1..) = rustix::io::read(stdin(), &mut buffer) {
        typed.extend_from_slice(&buffer[..length]);
    }
    termios::tcsetattr(stdin(), OptionalActions::Now, &usual)?;
    Ok(text::printable(&String::from_utf8_lossy(&typed)).trim_start().trim_end_matches('\n').to_owned())
}
