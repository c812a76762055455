//! The events of `opencode run --format json`, and its error log.

use std::time::{Duration, Instant};

use ptln_vocabulary::{Engine, Posture, Usage};
use serde_json::Value;

use crate::Fault;
use crate::engine::Exit;
use crate::engine::decoder::{EventStream, Powers};
use crate::fault::after;
use crate::json::Lenient;
use crate::report::Report;

/// A failure comes on stderr, and may be read before the events of the step that went before it.
const STDOUT_LAG: Duration = Duration::from_millis(1500);
const POWERS: Powers = Powers { write: &["write", "edit", "apply_patch"], shell: &["bash"] };

pub(in crate::engine) struct Stream {
    posture: Posture,
    model: String,
    /// Why the last step ended.
    reason: String,
    /// The stream reported an error whose cause is only in the log.
    unknown_error: bool,
    logged: String,
    /// When we read of a request that failed, until a later one gets an answer.
    failed_at: Option<Instant>,
}

impl Stream {
    pub(in crate::engine) fn new(posture: Posture, model: &str) -> Self {
        Self {
            posture,
            model: model.to_owned(),
            reason: String::new(),
            unknown_error: false,
            logged: String::new(),
            failed_at: None,
        }
    }

    fn tool(&self, part: &Value, report: &mut Report) {
        let (name, state) = (part["tool"].text(), &part["state"]);
        if name == "invalid" {
            // What a call to a tool that the posture removed turns into.
            return report.tool_failed(state["input"]["tool"].text(), state["input"]["error"].text());
        }
        report.tool(name, &state["input"]);
        if state["status"] == "error" {
            report.tool_failed(name, state["error"].text());
        } else if POWERS.exceeds(self.posture, name) {
            report.breach(Self::ENGINE, self.posture, &format!("it ran {name}"));
        }
    }

    fn step_finished(&mut self, part: &Value, report: &mut Report) {
        report.spent(usage(part));
        self.reason = part["reason"].text().to_owned();
        // There is no final event. A step that only summarised a long conversation ends in the same
        // way, so it is left to exit by itself.
        if self.reason == "stop" {
            report.finish(Ok(()));
            report.give_up_at = None;
        }
    }

    fn failure(error: &Value) -> Fault {
        let data = &error["data"];
        let message = data["message"].as_str().unwrap_or(error["name"].text());
        // The body has the provider's code, which tells an empty account from a busy one.
        let said = format!("{message}\n{}", data["responseBody"].text());
        match Fault::from_provider(Self::ENGINE, data["statusCode"].as_u64(), &said) {
            Fault::RateLimited { message, resets_at } => {
                let wait =
                    data["responseHeaders"]["retry-after"].text().parse().ok().map(Duration::from_secs);
                Fault::RateLimited { message, resets_at: wait.and_then(after).or(resets_at) }
            }
            fault => fault,
        }
    }
}

impl EventStream for Stream {
    const ENGINE: Engine = Engine::Opencode;
    const NO_SESSION: &'static str = "Session not found";

    fn event(&mut self, event: &Value, report: &mut Report) -> bool {
        report.session(Self::ENGINE, event["sessionID"].text());
        let kind = event["type"].text();
        let has_recovered =
            self.failed_at.take_if(|at| kind != "error" && at.elapsed() > STDOUT_LAG).is_some();
        if has_recovered || (kind == "step_start" && self.failed_at.is_none()) {
            report.progress();
        }
        match kind {
            "step_start" => {
                report.forget_reply();
                report.model(&self.model);
            }
            "text" => {
                report.text(event["part"]["text"].text());
                report.end_line();
            }
            "tool_use" => self.tool(&event["part"], report),
            "step_finish" => self.step_finished(&event["part"], report),
            "error" => {
                self.unknown_error = event["error"]["data"]["ref"].is_string();
                report.finish(Err(Self::failure(&event["error"])));
            }
            _ => return false,
        }
        true
    }

    fn diagnostic(&mut self, line: &str, report: &mut Report) {
        if line.contains("Falling back to default agent") {
            report.breach(Self::ENGINE, self.posture, line);
        } else if line.contains("message=\"stream error\"") && !line.contains(" small=true") {
            if report.session.is_none() {
                report.session(Self::ENGINE, field(line, " session.id=").unwrap_or_default());
            }
            let said = field(line, " error.error=").unwrap_or(line);
            self.failed_at = Some(Instant::now());
            report.retrying(Fault::from_provider(Self::ENGINE, None, said));
        } else if let Some(said) = field(line, " error=") {
            self.logged = said.to_owned();
        }
    }

    fn end(&mut self, exit: Option<&Exit<'_>>, report: &mut Report) {
        if self.unknown_error && !self.logged.is_empty() {
            report.finish(Err(Fault::from_provider(Self::ENGINE, None, &self.logged)));
        }
        let Some(exit) = exit.filter(|_| report.outcome.is_none()) else { return };
        if exit.code == 0 && !self.reason.is_empty() {
            let said = format!("its last step ended with \"{}\"", self.reason);
            report.finish(Err(Fault::from_provider(Self::ENGINE, None, &said)));
        } else if exit.stderr.contains("opencode run [message") {
            report.finish(Err(Fault::incompatible(
                Self::ENGINE,
                "rejected its arguments",
                "it printed its help",
            )));
        }
    }
}

/// The value after `key` in a log line: a word, or a JSON string.
fn field<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let rest = line.split_once(key)?.1;
    let Some(quoted) = rest.strip_prefix('"') else { return rest.split(' ').next() };
    let end = quoted.match_indices('"').map(|(at, _)| at).find(|&at| !quoted[..at].ends_with('\\'));
    Some(&quoted[..end.unwrap_or(quoted.len())])
}

pub(super) fn usage(step: &Value) -> Usage {
    let tokens = &step["tokens"];
    Usage {
        input: tokens["input"].count(),
        output: tokens["output"].count().saturating_add(tokens["reasoning"].count()),
        cache_read: tokens["cache"]["read"].count(),
        cache_write: tokens["cache"]["write"].count(),
        // It says 0 for a model whose price it does not know.
        cost_usd: step["cost"].as_f64().filter(|&cost| cost > 0.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_that_is_read_late_is_not_taken_for_a_recovery() {
        let (mut stream, mut report) = (Stream::new(Posture::Edit, "m"), Report::resuming(None));
        let step = serde_json::json!({"type": "step_start", "sessionID": "s"});
        stream.diagnostic(r#"message="stream error" error.error="Rate limit reached""#, &mut report);
        stream.event(&step, &mut report);
        assert!(report.give_up_at.is_some());

        stream.failed_at = Some(Instant::now() - 2 * STDOUT_LAG);
        stream.event(&step, &mut report);
        assert!(report.give_up_at.is_none());
    }
}
