//! Chat completions, for opencode, goose and llm.

use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::wire::{self, Entry, Output, Tools, Wire};

pub(super) struct Chat;

impl Wire for Chat {
    fn conversation(&self, request: &Value) -> Vec<Entry> {
        let entry = |message: &Value| match message["role"].as_str()? {
            "user" => Some(Entry::User(wire::text_of(&message["content"]))),
            "tool" => Some(Entry::ToolResult(wire::text_of(&message["content"]))),
            _ => None,
        };
        wire::items(&request["messages"]).iter().filter_map(entry).collect()
    }

    fn tools(&self, request: &Value) -> Tools {
        // A posture may offer no tool to tell the engines apart by.
        if wire::text_of(&request["messages"][0]["content"]).contains("opencode") {
            Tools { read: ("read", "filePath"), write: ("write", "filePath"), shell: ("bash", "command") }
        } else {
            Tools { read: ("read", "path"), write: ("write", "path"), shell: ("shell", "command") }
        }
    }

    fn answer(&self, request: &Value, output: Output) -> Response {
        let (whole, pieces, reason) = match output {
            Output::Text(text) => {
                let message = |text: &str| json!({"role": "assistant", "content": text});
                (message(&text), wire::halves(&text).map(message).to_vec(), "stop")
            }
            Output::Call(name, arguments) => {
                let message = json!({"role": "assistant", "tool_calls": [{
                    "index": 0, "id": wire::fresh_id("call"), "type": "function",
                    "function": {"name": name, "arguments": arguments.to_string()},
                }]});
                (message.clone(), vec![message], "tool_calls")
            }
        };
        let prompt = wire::FRESH_TOKENS + wire::CACHED_TOKENS;
        let usage = json!({
            "prompt_tokens": prompt, "prompt_tokens_details": {"cached_tokens": wire::CACHED_TOKENS},
            "completion_tokens": wire::OUTPUT_TOKENS, "total_tokens": prompt + wire::OUTPUT_TOKENS,
        });
        let id = wire::fresh_id("chatcmpl");
        let envelope = |object: &str, choices: Value, usage: &Value| {
            json!({
                "id": id, "object": object, "created": wire::epoch_after(Duration::ZERO),
                "model": request["model"], "choices": choices, "usage": usage,
            })
        };
        if request["stream"] != true {
            let choices = json!([{"index": 0, "message": whole, "finish_reason": reason}]);
            return Json(envelope("chat.completion", choices, &usage)).into_response();
        }
        let chunk = |choices| envelope("chat.completion.chunk", choices, &Value::Null);
        let deltas =
            pieces.iter().map(|delta| chunk(json!([{"index": 0, "delta": delta, "finish_reason": null}])));
        wire::event_stream(deltas.chain([
            chunk(json!([{"index": 0, "delta": {}, "finish_reason": reason}])),
            envelope("chat.completion.chunk", json!([]), &usage),
            "[DONE]".into(),
        ]))
    }

    fn error_body(&self, status: u16, message: &str) -> Value {
        let code = match status {
            401 => Some("invalid_api_key"),
            404 => Some("model_not_found"),
            429 => Some("rate_limit_exceeded"),
            _ => None,
        };
        let kind = if status < 500 { "invalid_request_error" } else { "server_error" };
        json!({"error": {"message": message, "type": kind, "param": null, "code": code}})
    }
}
