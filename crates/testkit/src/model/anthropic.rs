//! The Messages API, for Claude Code.

use std::time::Duration;

use axum::response::Response;
use serde_json::{Value, json};

use super::wire::{self, Entry, Output, Tools, Wire};

pub(super) struct Anthropic;

impl Wire for Anthropic {
    fn conversation(&self, request: &Value) -> Vec<Entry> {
        let mut entries = Vec::new();
        for message in wire::items(&request["messages"]).iter().filter(|message| message["role"] == "user") {
            let results =
                wire::items(&message["content"]).iter().filter(|block| block["type"] == "tool_result");
            entries.extend(results.map(|block| Entry::ToolResult(wire::text_of(&block["content"]))));
            entries.push(Entry::User(wire::text_of(&message["content"])));
        }
        entries
    }

    fn tools(&self, _request: &Value) -> Tools {
        Tools { read: ("Read", "file_path"), write: ("Write", "file_path"), shell: ("Bash", "command") }
    }

    fn answer(&self, request: &Value, output: Output) -> Response {
        let (block, deltas, stop_reason) = match output {
            Output::Text(text) => (
                json!({"type": "text", "text": ""}),
                wire::halves(&text).map(|text| json!({"type": "text_delta", "text": text})),
                "end_turn",
            ),
            Output::Call(name, arguments) => (
                json!({"type": "tool_use", "id": wire::fresh_id("toolu"), "name": name, "input": {}}),
                wire::halves(&arguments.to_string())
                    .map(|piece| json!({"type": "input_json_delta", "partial_json": piece})),
                "tool_use",
            ),
        };
        let [first, second] =
            deltas.map(|delta| json!({"type": "content_block_delta", "index": 0, "delta": delta}));
        wire::event_stream([
            json!({"type": "message_start", "message": {
                "id": wire::fresh_id("msg"), "type": "message", "role": "assistant",
                "model": request["model"], "content": [], "stop_reason": null,
                "usage": {
                    "input_tokens": wire::FRESH_TOKENS, "cache_read_input_tokens": wire::CACHED_TOKENS,
                    "cache_creation_input_tokens": 0, "output_tokens": 1,
                },
            }}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            first,
            second,
            json!({"type": "content_block_stop", "index": 0}),
            json!({
                "type": "message_delta", "delta": {"stop_reason": stop_reason},
                "usage": {"output_tokens": wire::OUTPUT_TOKENS},
            }),
            json!({"type": "message_stop"}),
        ])
    }

    fn error_body(&self, status: u16, message: &str) -> Value {
        let kind = match status {
            401 => "authentication_error",
            402 => "billing_error",
            404 => "not_found_error",
            429 => "rate_limit_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        json!({"type": "error", "error": {"type": kind, "message": message}})
    }

    fn usage_limit(&self, lasting: Duration) -> Response {
        let headers = vec![
            ("anthropic-ratelimit-unified-status", "rejected".to_owned()),
            ("anthropic-ratelimit-unified-representative-claim", "five_hour".to_owned()),
            ("anthropic-ratelimit-unified-reset", wire::epoch_after(lasting).to_string()),
        ];
        wire::failure(429, headers, self.error_body(429, "Usage limit reached"))
    }
}
