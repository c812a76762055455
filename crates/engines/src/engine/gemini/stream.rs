//! Gemini CLI's `stream-json`.

use std::collections::HashSet;
use std::path::PathBuf;

use chrono::{DateTime, TimeDelta, Utc};
use ptln_vocabulary::{Engine, Posture, Usage};
use serde_json::Value;

use crate::Fault;
use crate::engine::decoder::{EventStream, OpenCalls, Powers};
use crate::engine::follower::Follower;
use crate::engine::{Exit, complaint};
use crate::json::Lenient;
use crate::report::Report;

const POWERS: Powers = Powers { write: super::WRITE_TOOLS, shell: super::SHELL_TOOLS };
const EXIT_NO_LOGIN: i32 = 41;

pub(in crate::engine) struct Stream {
    posture: Posture,
    calls: OpenCalls,
    /// What the last error said. Its status is known only from the exit code.
    error: Option<String>,
    /// Only this has usage before the turn ends.
    file: Follower,
    started: DateTime<Utc>,
    /// The responses in that file which are in `reported`. It repeats each as it grows.
    responses: HashSet<String>,
    reported: Usage,
    has_result: bool,
}

impl EventStream for Stream {
    const ENGINE: Engine = Engine::Gemini;
    const NO_SESSION: &'static str = "Error resuming session";

    fn event(&mut self, event: &Value, report: &mut Report) -> bool {
        match event["type"].text() {
            "init" => {
                report.session(Self::ENGINE, event["session_id"].text());
                report.model(event["model"].text());
            }
            "message" if event["role"] == "assistant" => report.text(event["content"].text()),
            "tool_use" => {
                self.calls.open(event["tool_id"].text(), event["tool_name"].text());
                report.tool(event["tool_name"].text(), &event["parameters"]);
            }
            "tool_result" => {
                let name = self.calls.close(event["tool_id"].text());
                if event["status"] != "success" {
                    report.tool_failed(&name, event["error"]["message"].text());
                } else if POWERS.exceeds(self.posture, &name) || name == "exit_plan_mode" {
                    report.breach(Self::ENGINE, self.posture, &format!("it ran {name}"));
                }
            }
            "error" => {
                report.notice(event["message"].text());
                self.error = Some(event["message"].text().to_owned());
            }
            "result" => self.result(event, report),
            _ => return false,
        }
        true
    }

    fn diagnostic(&mut self, line: &str, report: &mut Report) {
        if line.starts_with("Attempt ") && line.contains("Retrying") {
            report.retrying(refusal(None, line));
        } else if line.contains("Ignoring --admin-policy") || line.contains("[ADMIN] Policy file error") {
            report.breach(Self::ENGINE, self.posture, line);
        }
    }

    fn poll(&mut self, report: &mut Report) {
        let Some(session) = report.session.as_ref().filter(|_| !self.has_result) else { return };
        let short_id: String = session.id.chars().take(8).collect();
        self.file.read(&short_id, |record| {
            let time = record["timestamp"].text().parse::<DateTime<Utc>>();
            if time.is_ok_and(|time| time >= self.started)
                && record["tokens"].is_object()
                && self.responses.insert(record["id"].text().to_owned())
            {
                let more = usage(&record["tokens"], ["input", "cached", "output", "total"]);
                self.reported += more;
                report.spent(more);
            }
        });
    }

    fn end(&mut self, exit: Option<&Exit<'_>>, report: &mut Report) {
        let Some(exit) = exit.filter(|exit| exit.code != 0) else { return };
        // The exit code is the HTTP status modulo 256.
        let status = u64::try_from(exit.code + 256).ok().filter(|status| (400..512).contains(status));
        if exit.code == EXIT_NO_LOGIN {
            report.finish(Err(refusal(Some(401), complaint(exit.stderr))));
        } else if let (Some(_), Some(said), Some(Err(_))) = (status, &self.error, &report.outcome) {
            report.finish(Err(refusal(status, said)));
        }
    }
}

impl Stream {
    pub(in crate::engine) fn new(posture: Posture, sessions: PathBuf) -> Self {
        Self {
            posture,
            calls: OpenCalls::default(),
            error: None,
            file: Follower::new(sessions),
            started: Utc::now(),
            responses: HashSet::new(),
            reported: Usage::default(),
            has_result: false,
        }
    }

    fn result(&mut self, event: &Value, report: &mut Report) {
        self.has_result = true;
        let stats = &event["stats"];
        let models = stats["models"].as_object().into_iter().flatten();
        // `init` may have said "auto", and a small model that only chose another is listed too.
        if let Some((model, _)) = models.max_by_key(|(_, usage)| usage["total_tokens"].count()) {
            report.model(model);
        }
        let all = usage(stats, ["input_tokens", "cached", "output_tokens", "total_tokens"]);
        report.spent(all.since(&self.reported));
        if event["status"] == "success" {
            return report.finish(Ok(()));
        }
        self.error = event["error"]["message"].as_str().map(str::to_owned).or(self.error.take());
        report.finish(Err(refusal(None, self.error.as_deref().unwrap_or_default())));
    }
}

pub(super) fn usage(counts: &Value, names: [&str; 4]) -> Usage {
    let [prompt, cache_read, output, total] = names.map(|name| counts[name].count());
    Usage {
        input: prompt.saturating_sub(cache_read),
        // Thinking is paid for as output, but appears only in the total.
        output: output.max(total.saturating_sub(prompt)),
        cache_read,
        ..Usage::default()
    }
}

fn refusal(status: Option<u64>, said: &str) -> Fault {
    match Fault::from_provider(Engine::Gemini, status, said) {
        Fault::RateLimited { message, resets_at: None } if said.contains("daily quota") => {
            Fault::RateLimited { message, resets_at: next_quota_day(Utc::now()) }
        }
        fault => fault,
    }
}

/// Daily quotas end at midnight Pacific time, which is 08:00 UTC at the latest.
fn next_quota_day(now: DateTime<Utc>) -> Option<DateTime<Utc>> {
    let today = now.date_naive().and_hms_opt(8, 0, 0)?.and_utc();
    Some(if today > now { today } else { today + TimeDelta::days(1) })
}
