//! The events of `codex exec --json`.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use ptln_vocabulary::{Engine, Usage};
use serde_json::Value;

use crate::Fault;
use crate::engine::Exit;
use crate::engine::decoder::EventStream;
use crate::engine::follower::Follower;
use crate::json::Lenient;
use crate::report::Report;

pub(in crate::engine) struct Stream {
    /// Only this has the model, usage so far and reset times.
    file: Follower,
    /// When the last of the exhausted limits ends.
    resets_at: Option<DateTime<Utc>>,
}

impl Stream {
    pub(in crate::engine) fn new(sessions: PathBuf) -> Self {
        Self { file: Follower::new(sessions), resets_at: None }
    }
}

impl EventStream for Stream {
    const ENGINE: Engine = Engine::Codex;
    const NO_SESSION: &'static str = "no rollout found";

    fn event(&mut self, event: &Value, report: &mut Report) -> bool {
        let fault = |said: &str| Fault::from_provider(Self::ENGINE, None, said);
        match event["type"].text() {
            "thread.started" => report.session(Self::ENGINE, event["thread_id"].text()),
            "item.started" => started(&event["item"], report),
            "item.completed" => completed(&event["item"], report),
            "error" if is_retry(event["message"].text()) => {
                // "Reconnecting... 1/5 (the cause)"
                let said = event["message"].text();
                let cause = said.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')')).unwrap_or(said);
                report.retrying(fault(cause));
            }
            "turn.completed" => {
                report.spent_in_all(usage(&event["usage"]));
                report.finish(Ok(()));
            }
            "turn.failed" => report.finish(Err(fault(event["error"]["message"].text()))),
            _ => return false,
        }
        true
    }

    fn poll(&mut self, report: &mut Report) {
        let Some(id) = report.session.as_ref().map(|session| session.id.clone()) else { return };
        let mut model = String::new();
        self.file.read(&id, |record| {
            let payload = &record["payload"];
            if record["type"] == "turn_context" {
                model = payload["model"].text().to_owned();
            } else if payload["type"] == "token_count" {
                let total = usage(&payload["info"]["total_token_usage"]);
                if total.tokens() > report.counted().tokens() {
                    report.spent_in_all(total);
                }
                self.resets_at = reset_time(&payload["rate_limits"]);
            }
        });
        report.model(&model);
    }

    fn end(&mut self, _exit: Option<&Exit<'_>>, report: &mut Report) {
        if let Some(Err(Fault::RateLimited { resets_at, .. })) = &mut report.outcome {
            *resets_at = self.resets_at.filter(|&time| time > Utc::now()).or(*resets_at);
        }
    }
}

fn is_retry(message: &str) -> bool {
    // A proxy that refuses WebSockets is no bad login: Codex goes on to plain HTTP.
    let refused_socket = message.contains("url: ws") && !message.contains("429");
    message.starts_with("Reconnecting") && !refused_socket
}

fn started(item: &Value, report: &mut Report) {
    match item["type"].text() {
        "command_execution" => report.tool("shell", item),
        "file_change" => item["changes"].items().iter().for_each(|change| report.tool("edit", change)),
        "mcp_tool_call" => report.tool(item["tool"].text(), &item["arguments"]),
        _ => {}
    }
}

fn completed(item: &Value, report: &mut Report) {
    let failed = item["status"] == "failed";
    match item["type"].text() {
        "agent_message" => report.message(item["text"].text()),
        "reasoning" => report.progress(),
        "command_execution" if failed => report.tool_failed("shell", item["aggregated_output"].text()),
        "file_change" if failed => report.tool_failed("edit", item["changes"][0]["path"].text()),
        "mcp_tool_call" if failed => report.tool_failed(item["tool"].text(), item["error"]["message"].text()),
        // Despite its name, only a warning.
        "error" => report.notice(item["message"].text()),
        _ => {}
    }
}

pub(super) fn usage(total: &Value) -> Usage {
    let (cache_read, cache_write) =
        (total["cached_input_tokens"].count(), total["cache_write_input_tokens"].count());
    Usage {
        input: total["input_tokens"].count().saturating_sub(cache_read).saturating_sub(cache_write),
        output: total["output_tokens"].count(),
        cache_read,
        cache_write,
        cost_usd: None,
    }
}

fn reset_time(limits: &Value) -> Option<DateTime<Utc>> {
    [&limits["primary"], &limits["secondary"]]
        .into_iter()
        .filter(|window| window["used_percent"].as_f64().is_some_and(|used| used >= 100.0))
        .filter_map(|window| DateTime::from_timestamp(window["resets_at"].as_i64()?, 0))
        .max()
}
