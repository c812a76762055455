//! `streamGenerateContent`, for Gemini CLI.

use std::time::Duration;

use axum::response::Response;
use serde_json::{Value, json};

use super::wire::{self, Entry, Output, Tools, Wire};

pub(super) struct Gemini;

impl Wire for Gemini {
    fn conversation(&self, request: &Value) -> Vec<Entry> {
        let entry = |part: &Value| match part.get("functionResponse") {
            Some(result) => Some(Entry::ToolResult(result["response"].to_string())),
            None => Some(Entry::User(part["text"].as_str()?.to_owned())),
        };
        let messages = wire::items(&request["contents"]).iter().filter(|message| message["role"] == "user");
        messages.flat_map(|message| wire::items(&message["parts"])).filter_map(entry).collect()
    }

    fn tools(&self, _request: &Value) -> Tools {
        Tools {
            read: ("read_file", "file_path"),
            write: ("write_file", "file_path"),
            shell: ("run_shell_command", "command"),
        }
    }

    fn answer(&self, _request: &Value, output: Output) -> Response {
        let parts = match output {
            Output::Text(text) => wire::halves(&text).map(|text| json!({"text": text})).to_vec(),
            Output::Call(name, arguments) => vec![json!({"functionCall": {"name": name, "args": arguments}})],
        };
        let chunk =
            |part| json!({"candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}}]});
        let mut chunks: Vec<_> = parts.into_iter().map(chunk).collect();
        let (last, prompt) = (chunks.last_mut().unwrap(), wire::FRESH_TOKENS + wire::CACHED_TOKENS);
        last["candidates"][0]["finishReason"] = "STOP".into();
        // Half of the output is thinking, which this API counts apart.
        last["usageMetadata"] = json!({
            "promptTokenCount": prompt, "cachedContentTokenCount": wire::CACHED_TOKENS,
            "candidatesTokenCount": wire::OUTPUT_TOKENS / 2, "thoughtsTokenCount": wire::OUTPUT_TOKENS / 2,
            "totalTokenCount": prompt + wire::OUTPUT_TOKENS,
        });
        wire::event_stream(chunks)
    }

    fn error_body(&self, status: u16, message: &str) -> Value {
        let name = match status {
            404 => "NOT_FOUND",
            429 => "RESOURCE_EXHAUSTED",
            500.. => "INTERNAL",
            _ => "INVALID_ARGUMENT",
        };
        json!({"error": {"code": status, "message": message, "status": name}})
    }

    fn usage_limit(&self, lasting: Duration) -> Response {
        let seconds = lasting.as_secs();
        let mut body =
            self.error_body(429, &format!("You exceeded your current quota. Please retry in {seconds}s."));
        let kind = "type.googleapis.com/google.rpc.RetryInfo";
        body["error"]["details"] = json!([{"@type": kind, "retryDelay": format!("{seconds}s")}]);
        wire::failure(429, Vec::new(), body)
    }

    fn unknown_model(&self) -> Response {
        wire::failure(404, Vec::new(), self.error_body(404, "The model is not found for API version v1beta."))
    }

    fn bad_key(&self) -> Response {
        wire::failure(
            400,
            Vec::new(),
            self.error_body(400, "API key not valid. Please pass a valid API key."),
        )
    }
}
