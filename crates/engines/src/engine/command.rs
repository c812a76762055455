//! The user's own program as the agent.

use ptln_process::{Launcher, Stream};
use ptln_vocabulary::text;

use super::{Decoder, Exit, Launch};
use crate::report::Report;
use crate::{Fault, Turn};

pub(super) fn launch(launcher: &Launcher, turn: &Turn<'_>, script: &str) -> Launch {
    let command = launcher.shell(script).dir(turn.dir).envs(turn.env.iter().cloned()).input(turn.prompt);
    Launch { command, decoder: Box::new(PlainText::default()) }
}

#[derive(Default)]
pub(super) struct PlainText {
    /// The start of a character that was cut between two reads.
    pending: Vec<u8>,
}

impl Decoder for PlainText {
    fn output(&mut self, stream: Stream, bytes: &[u8], report: &mut Report) {
        if stream == Stream::Stdout {
            self.pending.extend_from_slice(bytes);
            let end = &self.pending[self.pending.len().saturating_sub(3)..];
            let whole =
                self.pending.len() - end.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            report.text(&String::from_utf8_lossy(&self.pending[..whole]));
            self.pending.drain(..whole);
        }
    }

    fn end(&mut self, exit: Option<&Exit<'_>>, report: &mut Report) {
        report.text(&String::from_utf8_lossy(&self.pending));
        match exit {
            None => {}
            Some(Exit { code: 0, .. }) => report.finish(Ok(())),
            Some(Exit { code, stderr, .. }) => {
                let said = text::printable(text::tail(stderr, 1000));
                let colon = if said.is_empty() { "" } else { ": " };
                report
                    .finish(Err(Fault::Failed(format!("The command exited with code {code}{colon}{said}"))));
            }
        }
    }
}
