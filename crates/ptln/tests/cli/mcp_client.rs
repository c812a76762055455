//! A client of `ptln cg-mcp`, a line at a time.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub(crate) struct Client {
    pub(crate) server: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Client {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { replies: BufReader::new(server.stdout.take().unwrap()).lines(), server };
        let about = json!({"name": "editor", "version": "1"});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about});
        let hello = client.ask("initialize", hello)["result"].take();
        assert_eq!(hello["serverInfo"]["name"], "partyline-context-threads");
        assert_eq!(hello["protocolVersion"], "2025-06-18");
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    pub(crate) fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub(crate) fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap()
    }

    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let reply = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let said = reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"));
        if reply["result"]["isError"] == true { Err(said.to_owned()) } else { Ok(said.to_owned()) }
    }

    pub(crate) fn leave(mut self) {
        assert!(self.server.wait().unwrap().success());
    }
}
