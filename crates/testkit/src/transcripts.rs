//! Transcripts in the shapes that Claude Code, Codex and Gemini CLI write, bookkeeping and all.
//!
//! `Transcript::claude(id, cwd).ago(hour).user("Hi").agent("Hello").write(home)` is a whole session.
//! Every `agent` and `tool` is one request of [`INPUT_TOKENS`] and [`OUTPUT_TOKENS`].

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use chrono::{DateTime, SecondsFormat, Utc};
use serde_json::{Value, json};

pub const INPUT_TOKENS: u64 = 100;
pub const OUTPUT_TOKENS: u64 = 20;

#[derive(Clone, Copy, PartialEq)]
enum Engine {
    Claude,
    Codex,
    Gemini,
}

/// A setting applies to the messages that are added after it.
#[derive(Clone)]
pub struct Transcript {
    engine: Engine,
    id: String,
    cwd: String,
    branch: String,
    model: String,
    time: DateTime<Utc>,
    is_headless: bool,
    parent: Option<String>,
    records: u64,
    requests: u64,
    /// Where it goes within a home, once it has begun.
    path: Option<PathBuf>,
    unwritten: String,
}

impl Transcript {
    pub fn claude(id: &str, cwd: impl AsRef<Path>) -> Self {
        Self::new(Engine::Claude, id, cwd.as_ref(), "claude-opus-5-6")
    }

    pub fn codex(id: &str, cwd: impl AsRef<Path>) -> Self {
        Self::new(Engine::Codex, id, cwd.as_ref(), "gpt-6.3-astra")
    }

    pub fn gemini(id: &str, cwd: impl AsRef<Path>) -> Self {
        Self::new(Engine::Gemini, id, cwd.as_ref(), "gemini-2.5-flash")
    }

    fn new(engine: Engine, id: &str, cwd: &Path, model: &str) -> Self {
        let (id, cwd) = (id.to_owned(), cwd.to_str().unwrap().to_owned());
        let (is_headless, parent, records, requests, path, unwritten) = Default::default();
        let (branch, model, time) = ("main".to_owned(), model.to_owned(), Utc::now());
        Self { engine, id, cwd, branch, model, time, is_headless, parent, records, requests, path, unwritten }
    }

    /// `time` is RFC 3339. The file's own time is that of its last message.
    pub fn at(self, time: &str) -> Self {
        Self { time: time.parse().unwrap(), ..self }
    }

    pub fn ago(self, age: Duration) -> Self {
        Self { time: Utc::now() - age, ..self }
    }

    pub fn branch(self, branch: &str) -> Self {
        Self { branch: branch.to_owned(), ..self }
    }

    pub fn model(self, model: &str) -> Self {
        Self { model: model.to_owned(), ..self }
    }

    /// As by `claude -p` or `codex exec`. Gemini CLI does not record it.
    pub fn headless(self) -> Self {
        Self { is_headless: true, ..self }
    }

    /// Claude Code's id for it is `agent-<id>`.
    pub fn sub_agent_of(self, parent: &str) -> Self {
        Self { parent: Some(parent.to_owned()), ..self }
    }

    pub fn user(mut self, text: &str) -> Self {
        self.begin();
        match self.engine {
            Engine::Claude => self.claude_message("user", json!({"role": "user", "content": text})),
            Engine::Codex => {
                self.codex_record("event_msg", json!({"type": "task_started"}));
                self.codex_record("turn_context", json!({"cwd": self.cwd, "model": self.model}));
                self.codex_message("user", "input_text", text);
                self.codex_item(json!({"type": "UserMessage", "content": [{"type": "text", "text": text}]}));
            }
            Engine::Gemini => self.gemini_message(json!({"type": "user", "content": [{"text": text}]})),
        }
        self
    }

    /// A reply that ends the turn.
    pub fn agent(mut self, text: &str) -> Self {
        self.begin();
        self.requests += 1;
        match self.engine {
            Engine::Claude => self.claude_reply(json!({"type": "text", "text": text}), "end_turn"),
            Engine::Codex => {
                self.codex_item(json!({"type": "AgentMessage", "content": [{"type": "Text", "text": text}]}));
                self.codex_message("assistant", "output_text", text);
                self.codex_tokens();
                self.codex_record("event_msg", json!({"type": "task_complete", "last_agent_message": text}));
            }
            Engine::Gemini => self.gemini_reply(text, json!([])),
        }
        self
    }

    /// A shell command and its output.
    pub fn tool(mut self, command: &str, output: &str) -> Self {
        self.begin();
        self.requests += 1;
        let call = format!("call_{}", self.requests);
        match self.engine {
            Engine::Claude => {
                let input = json!({"command": command});
                self.claude_reply(
                    json!({"type": "tool_use", "id": call, "name": "Bash", "input": input}),
                    "tool_use",
                );
                let result = json!({"tool_use_id": call, "type": "tool_result", "content": output});
                self.claude_message("user", json!({"role": "user", "content": [result]}));
            }
            Engine::Codex => {
                let script = format!("text(await tools.exec_command({}));", json!({"cmd": command}));
                let called =
                    json!({"type": "custom_tool_call", "call_id": call, "name": "exec", "input": script});
                self.codex_record("response_item", called);
                let command = ["/bin/bash", "-lc", command];
                self.codex_item(
                    json!({"type": "CommandExecution", "command": command, "aggregated_output": output}),
                );
                let output = json!([{"type": "input_text", "text": json!({"output": output}).to_string()}]);
                let result = json!({"type": "custom_tool_call_output", "call_id": call, "output": output});
                self.codex_record("response_item", result);
                self.codex_tokens();
            }
            Engine::Gemini => {
                let mut call = json!({"id": call, "name": "run_shell_command", "args": {"command": command}});
                self.gemini_reply("", json!([call]));
                call["result"] = json!([{"functionResponse": {"response": {"output": output}}}]);
                self.gemini_reply("", json!([call]));
            }
        }
        self
    }

    /// Claude Code's report of what the session has cost so far on its model.
    pub fn cost_so_far(self, usd: f64) -> Self {
        let models = json!({&self.model: {"costUSD": usd}});
        self.record(json!({"type": "cost-state", "totalCostUSD": usd, "modelUsage": models}))
    }

    pub fn record(self, record: Value) -> Self {
        self.raw(&format!("{record}\n"))
    }

    pub fn raw(mut self, text: &str) -> Self {
        self.begin();
        self.unwritten += text;
        self
    }

    /// Appends what has been added since it was last written, and gives the file.
    pub fn write(&mut self, home: impl AsRef<Path>) -> PathBuf {
        self.begin();
        let path = home.as_ref().join(self.path.as_ref().unwrap());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = fs::File::options().create(true).append(true).open(&path).unwrap();
        file.write_all(std::mem::take(&mut self.unwritten).as_bytes()).unwrap();
        file.set_modified(SystemTime::from(self.time)).unwrap();
        if self.engine == Engine::Gemini {
            let chats = path.ancestors().find(|folder| folder.ends_with("chats")).unwrap();
            fs::write(chats.with_file_name(".project_root"), &self.cwd).unwrap();
        }
        path
    }

    pub fn unwritten_bytes(&self) -> usize {
        self.unwritten.len()
    }

    fn begin(&mut self) {
        if self.path.is_some() {
            return;
        }
        let (id, folder) = (&self.id, self.cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
        let path = match (self.engine, &self.parent) {
            (Engine::Claude, None) => format!(".claude/projects/{folder}/{id}.jsonl"),
            (Engine::Claude, Some(parent)) => {
                format!(".claude/projects/{folder}/{parent}/subagents/agent-{id}.jsonl")
            }
            (Engine::Codex, _) => {
                format!(".codex/sessions/{}-{id}.jsonl", self.time.format("%Y/%m/%d/rollout-%FT%H-%M-%S"))
            }
            (Engine::Gemini, None) => {
                format!(".gemini/tmp/{folder}/chats/session-{}-{id:.8}.jsonl", self.time.format("%FT%H-%M"))
            }
            (Engine::Gemini, Some(parent)) => format!(".gemini/tmp/{folder}/chats/{parent}/{id}.jsonl"),
        };
        self.path = Some(path.into());
        match self.engine {
            Engine::Claude => self.push(json!({"type": "permission-mode", "permissionMode": "default"})),
            Engine::Codex => self.codex_header(),
            Engine::Gemini => {
                let (time, kind) =
                    (self.timestamp(), if self.parent.is_some() { "subagent" } else { "main" });
                self.push(json!({"sessionId": self.id, "projectHash": "0".repeat(64), "startTime": time, "kind": kind}));
                let context = "<session_context>Injected boilerplate</session_context>";
                self.gemini_message(json!({"type": "user", "content": [{"text": context}]}));
            }
        }
    }

    fn push(&mut self, record: Value) {
        self.records += 1;
        self.unwritten += &format!("{record}\n");
    }

    fn timestamp(&self) -> String {
        self.time.to_rfc3339_opts(SecondsFormat::Millis, true)
    }

    fn unique(&self, kind: &str, number: u64) -> String {
        format!("{kind}_{}_{number:012}", self.id)
    }

    fn claude_message(&mut self, kind: &str, message: Value) {
        self.push(json!({
            "parentUuid": self.unique("row", self.records - 1),
            "isSidechain": self.parent.is_some(),
            "type": kind,
            "message": message,
            "uuid": self.unique("row", self.records),
            "timestamp": self.timestamp(),
            "userType": "external",
            "entrypoint": if self.is_headless { "sdk-cli" } else { "cli" },
            "cwd": self.cwd,
            "sessionId": self.parent.as_ref().unwrap_or(&self.id),
            "version": "2.1.358",
            "gitBranch": self.branch,
        }));
    }

    /// Each block is a record of its own, and repeats the usage.
    fn claude_reply(&mut self, block: Value, stop_reason: &str) {
        for block in
            [json!({"type": "thinking", "thinking": "Injected boilerplate", "signature": "c2ln"}), block]
        {
            let message = json!({
                "id": self.unique("msg", self.requests),
                "type": "message",
                "role": "assistant",
                "model": self.model,
                "content": [block],
                "stop_reason": stop_reason,
                "usage": {"input_tokens": INPUT_TOKENS, "cache_read_input_tokens": 0, "output_tokens": OUTPUT_TOKENS},
            });
            self.claude_message("assistant", message);
        }
    }

    fn codex_header(&mut self) {
        let source = match &self.parent {
            Some(parent) => json!({"subagent": {"thread_spawn": {"parent_thread_id": parent, "depth": 1}}}),
            None => json!(if self.is_headless { "exec" } else { "cli" }),
        };
        let about = json!({
            "session_id": self.parent.as_ref().unwrap_or(&self.id),
            "id": self.id,
            "timestamp": self.timestamp(),
            "cwd": self.cwd,
            "cli_version": "0.177.4",
            "source": source,
            "history_mode": "paginated",
            "git": {"branch": self.branch},
        });
        self.codex_record("session_meta", about);
        self.codex_message(
            "user",
            "input_text",
            "<environment_context>Injected boilerplate</environment_context>",
        );
    }

    fn codex_record(&mut self, kind: &str, payload: Value) {
        self.push(
            json!({"timestamp": self.timestamp(), "ordinal": self.records, "type": kind, "payload": payload}),
        );
    }

    fn codex_message(&mut self, role: &str, kind: &str, text: &str) {
        let message = json!({"type": "message", "role": role, "content": [{"type": kind, "text": text}]});
        self.codex_record("response_item", message);
    }

    fn codex_item(&mut self, item: Value) {
        self.codex_record("event_msg", json!({"type": "item_completed", "thread_id": self.id, "item": item}));
    }

    fn codex_tokens(&mut self) {
        let of = |requests: u64| json!({"input_tokens": requests * INPUT_TOKENS, "output_tokens": requests * OUTPUT_TOKENS});
        let info = json!({"total_token_usage": of(self.requests), "last_token_usage": of(1)});
        self.codex_record("event_msg", json!({"type": "token_count", "info": info}));
    }

    fn gemini_message(&mut self, mut message: Value) {
        if message["id"].is_null() {
            message["id"] = self.unique("row", self.records).into();
        }
        message["timestamp"] = self.timestamp().into();
        self.push(message);
        self.push(json!({"$set": {"lastUpdated": self.timestamp()}}));
    }

    fn gemini_reply(&mut self, text: &str, calls: Value) {
        self.gemini_message(json!({
            "id": self.unique("msg", self.requests),
            "type": "gemini",
            "content": text,
            "tokens": {"input": INPUT_TOKENS, "output": OUTPUT_TOKENS, "total": INPUT_TOKENS + OUTPUT_TOKENS},
            "model": self.model,
            "toolCalls": calls,
        }));
    }
}
