//! Turning an agent's output into a [`Report`].

use ptln_process::Stream;
use ptln_vocabulary::{Engine, Posture};
use serde_json::Value;

use crate::Fault;
use crate::fault::quote;
use crate::lines::{Line, Lines};
use crate::report::Report;

/// How an agent ended by itself, with the end of what it printed.
pub(crate) struct Exit<'a> {
    pub(crate) code: i32,
    pub(crate) stdout: &'a str,
    pub(crate) stderr: &'a str,
}

pub(crate) trait Decoder: Send {
    fn output(&mut self, stream: Stream, bytes: &[u8], report: &mut Report);

    /// Called now and then, for what an engine writes only to its own files.
    fn poll(&mut self, _report: &mut Report) {}

    /// Whether there is spending that the agent has yet to report, and would if it were interrupted.
    fn owes_usage(&self) -> bool {
        false
    }

    /// The agent is gone. There is no `exit` if we stopped it.
    fn end(&mut self, exit: Option<&Exit<'_>>, report: &mut Report);
}

/// An engine that prints one JSON object a line.
pub(super) trait EventStream: Send + 'static {
    const ENGINE: Engine;
    /// What it prints on stderr when the conversation to resume is not there.
    const NO_SESSION: &'static str;

    /// Tells whether the event is of a known type.
    fn event(&mut self, event: &Value, report: &mut Report) -> bool;

    /// A line of stderr.
    fn diagnostic(&mut self, _line: &str, _report: &mut Report) {}

    fn poll(&mut self, _report: &mut Report) {}

    fn owes_usage(&self) -> bool {
        false
    }

    /// A last chance to set or correct the outcome.
    fn end(&mut self, _exit: Option<&Exit<'_>>, _report: &mut Report) {}

    fn decoder(self) -> Box<dyn Decoder>
    where
        Self: Sized,
    {
        Box::new(JsonLines { events: self, stdout: Lines::default(), stderr: Lines::default() })
    }
}

struct JsonLines<S> {
    events: S,
    stdout: Lines,
    stderr: Lines,
}

impl<S: EventStream> Decoder for JsonLines<S> {
    fn output(&mut self, stream: Stream, bytes: &[u8], report: &mut Report) {
        match stream {
            Stream::Stdout => self.stdout.push(bytes, |line| read_event(&mut self.events, &line, report)),
            Stream::Stderr => self.stderr.push(bytes, |line| {
                if let Line::Whole(line) = line {
                    self.events.diagnostic(&String::from_utf8_lossy(line), report);
                }
            }),
        }
    }

    fn poll(&mut self, report: &mut Report) {
        self.events.poll(report);
    }

    fn owes_usage(&self) -> bool {
        self.events.owes_usage()
    }

    fn end(&mut self, exit: Option<&Exit<'_>>, report: &mut Report) {
        self.stdout.flush(|line| read_event(&mut self.events, &line, report));
        self.events.poll(report);
        self.events.end(exit, report);
        let Some(exit) = exit else { return };
        if exit.code != 0 && report.session.is_some() && exit.stderr.contains(S::NO_SESSION) {
            report.abort(Fault::SessionLost);
        } else if report.outcome.is_none() {
            report.finish(Err(unexplained(S::ENGINE, exit, report.understood)));
        }
    }
}

fn read_event(events: &mut impl EventStream, line: &Line<'_>, report: &mut Report) {
    match line {
        Line::Whole(line @ [b'{', ..]) => {
            if let Ok(event) = serde_json::from_slice(line) {
                report.understood |= events.event(&event, report);
            }
        }
        Line::Whole(_) => {}
        // It may have been a message, and an earlier one must not pass for the last.
        Line::TooLong => report.forget_reply(),
    }
}

/// Why an engine exited without a final event.
pub(super) fn unexplained(engine: Engine, exit: &Exit<'_>, understood: bool) -> Fault {
    const SIGKILL: i32 = 137;
    const SIGTERM: i32 = 143;
    let said =
        complaint(if exit.stderr.trim().is_empty() && !understood { exit.stdout } else { exit.stderr });
    if exit.code == 0 {
        let last_line = exit.stdout.trim().lines().next_back().unwrap_or(said);
        return Fault::incompatible(engine, "ended without an answer that ptln can read", last_line);
    }
    if is_about_arguments(said) {
        return Fault::incompatible(engine, "rejected its arguments", said);
    }
    match Fault::from_provider(engine, None, said) {
        Fault::Failed(_) if understood || matches!(exit.code, SIGKILL | SIGTERM) => Fault::Failed(format!(
            "{} exited with code {} before it finished ({}); `ptln runs logs` has its output",
            super::title(engine),
            exit.code,
            quote(said),
        )),
        Fault::Failed(_) if !said.contains("maximum length") => {
            Fault::incompatible(engine, "did not start", said)
        }
        fault => fault,
    }
}

fn is_about_arguments(line: &str) -> bool {
    let lower = line.to_lowercase();
    ["unknown option", "unknown argument", "unexpected argument", "no such option", "unknown configuration"]
        .iter()
        .any(|phrase| lower.contains(phrase))
}

/// The line of `stderr` that says what went wrong, which is often among warnings and help text.
pub(crate) fn complaint(stderr: &str) -> &str {
    let lines = || stderr.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_error = |line: &&str| ptln_vocabulary::text::printable(line).to_lowercase().starts_with("error");
    lines()
        .find(|line| is_about_arguments(line))
        .or_else(|| lines().rfind(is_error))
        .or_else(|| lines().find(|line| !line.to_lowercase().starts_with("warning")))
        .unwrap_or_default()
}

/// An engine's names for the tools that a posture withholds.
pub(super) struct Powers {
    pub(super) write: &'static [&'static str],
    pub(super) shell: &'static [&'static str],
}

impl Powers {
    pub(super) fn exceeds(&self, posture: Posture, tool: &str) -> bool {
        (posture != Posture::Shell && self.shell.contains(&tool))
            || (posture == Posture::ReadOnly && self.write.contains(&tool))
    }
}

/// The names of tool calls that await their results.
#[derive(Default)]
pub(super) struct OpenCalls(std::collections::VecDeque<(String, String)>);

impl OpenCalls {
    pub(super) fn open(&mut self, id: &str, name: &str) {
        if self.0.len() == 256 {
            self.0.pop_front();
        }
        self.0.push_back((id.to_owned(), name.to_owned()));
    }

    pub(super) fn close(&mut self, id: &str) -> String {
        let call = self.0.iter().position(|(open, _)| open == id).and_then(|index| self.0.remove(index));
        call.map_or_else(|| "tool".to_owned(), |(_, name)| name)
    }
}
