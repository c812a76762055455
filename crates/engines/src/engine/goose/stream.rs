//! goose's `stream-json`.

use ptln_vocabulary::{Engine, Posture, Usage};
use serde_json::Value;

use crate::Fault;
use crate::engine::decoder::{EventStream, OpenCalls};
use crate::json::Lenient;
use crate::report::Report;

pub(in crate::engine) struct Stream {
    posture: Posture,
    /// The stream never names the conversation.
    name: String,
    calls: OpenCalls,
    /// A message comes in pieces that share an id.
    message_id: String,
    /// What goose itself said last, in the model's place. That is how it reports most errors.
    own_words: Option<String>,
}

impl EventStream for Stream {
    const ENGINE: Engine = Engine::Goose;
    const NO_SESSION: &'static str = "No session found";

    fn event(&mut self, event: &Value, report: &mut Report) -> bool {
        let fault = |said: &str| Fault::from_provider(Self::ENGINE, None, said);
        match event["type"].text() {
            "message" => {
                report.session(Self::ENGINE, &self.name);
                self.message(&event["message"], report);
            }
            "error" => report.abort(fault(event["error"].text())),
            "complete" => {
                report.spent_in_all(usage(event));
                report.finish(self.own_words.as_deref().map_or(Ok(()), |said| Err(fault(said))));
            }
            _ => return false,
        }
        true
    }
}

impl Stream {
    pub(in crate::engine) fn new(posture: Posture, name: String) -> Self {
        let own_words = Some("the model never answered".to_owned());
        Self { posture, name, calls: OpenCalls::default(), message_id: String::new(), own_words }
    }

    fn message(&mut self, message: &Value, report: &mut Report) {
        let inference = &message["metadata"]["inference"];
        if inference.is_object() {
            self.own_words = None;
            report.model(inference["requestedModel"].text());
            if message["id"].text() != self.message_id {
                self.message_id = message["id"].text().to_owned();
                report.forget_reply();
            }
        }
        for item in message["content"].items() {
            match item["type"].text() {
                "text" if inference.is_object() => report.text(item["text"].text()),
                "text" if message["role"] == "assistant" => self.own_words = Some(item["text"].text().into()),
                "error" => self.own_words = Some(item["message"].text().into()),
                "systemNotification" if item["notificationType"] == "creditsExhausted" => {
                    self.own_words = Some(format!("credits exhausted: {}", item["msg"].text()));
                }
                "systemNotification"
                    if self.posture == Posture::ReadOnly && item["msg"].text().contains("ompact") =>
                {
                    report.abort(Fault::from_provider(Self::ENGINE, None, "it exceeds the context window"));
                }
                "toolRequest" => {
                    let call = &item["toolCall"]["value"];
                    self.calls.open(item["id"].text(), call["name"].text());
                    report.tool(call["name"].text(), &call["arguments"]);
                }
                "toolResponse" => self.tool_result(item, report),
                _ => {}
            }
        }
    }

    fn tool_result(&mut self, item: &Value, report: &mut Report) {
        let (name, result) = (self.calls.close(item["id"].text()), &item["toolResult"]);
        // Chat mode answers every call with a note that it was skipped, and calls that success.
        if result["status"] != "success"
            || result["value"]["isError"] == true
            || self.posture == Posture::ReadOnly
        {
            let said = result["error"].as_str().unwrap_or(result["value"]["content"][0]["text"].text());
            report.tool_failed(&name, said);
        }
    }
}

fn usage(total: &Value) -> Usage {
    let (cache_read, cache_write) =
        (total["cache_read_input_tokens"].count(), total["cache_write_input_tokens"].count());
    Usage {
        input: total["input_tokens"].count().saturating_sub(cache_read).saturating_sub(cache_write),
        output: total["output_tokens"].count(),
        cache_read,
        cache_write,
        cost_usd: total["cost_usd"].as_f64(),
    }
}
