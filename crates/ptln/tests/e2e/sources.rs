//! A board that is served with the official TypeScript SDK, on stdio and over HTTP.

use ptln_testkit::tools::MCP_SDK;
use ptln_testkit::{Running, TestEnv, wait_until};
use serde_json::{Value, json};

const SERVER: &str = r#"
import { createServer } from "node:http";
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
const board = (uri, { scope = "main" }) => {
  const cards = [{ id: "J-1", column: "todo", title: `Work in ${scope}` }];
  return { contents: [{ uri: uri.href, text: JSON.stringify({ columns: [{ key: "todo", title: "To do" }], cards, scope }) }] };
};
const serve = (transport) => {
  const server = new McpServer({ name: "jira", version: "1" });
  server.registerResource("board", "partyline://board", {}, (uri) => board(uri, {}));
  server.registerResource("scoped", new ResourceTemplate("partyline://board{?scope}", { list: undefined }), {}, board);
  return server.connect(transport);
};
if (process.argv[1] === "stdio") await serve(new StdioServerTransport());
else {
  const http = createServer(async (request, response) => {
    if (request.headers.authorization !== "Bearer open-sesame") return response.writeHead(401).end();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await serve(transport);
    await transport.handleRequest(request, response);
  }).listen(0, "127.0.0.1", () => console.error(http.address().port));
}
"#;

fn project() -> TestEnv {
    assert!(MCP_SDK.executable().exists(), "the MCP SDK is missing: run `cargo xtask install`");
    TestEnv::new(env!("CARGO_BIN_EXE_ptln"))
}

fn name_source(env: &TestEnv, mut entry: Value) {
    entry["board"] = true.into();
    env.write(env.home().join(".partyline/mcp.json"), json!({"servers": {"jira": entry}}).to_string());
}

fn assert_imports(env: &TestEnv) {
    for (scope, title) in [(&[][..], "Work in main"), (&["--scope", "web"], "Work in web")] {
        let report = env.ptln([&["plan", "import", "J-1", "--source", "jira", "--json"], scope].concat());
        let imported = &report.expect_exit(0).json()["imported"][0];
        assert_eq!([&imported["title"], &imported["change"]], [title, "imported"]);
    }
}

#[test]
#[ignore = "needs the official MCP SDK: cargo xtask e2e"]
fn a_board_on_stdio_is_read_and_may_have_no_projects() {
    let env = project();
    let script = "cd \"$1\" && exec node --input-type=module --eval \"$2\" stdio";
    name_source(&env, json!({"command": "sh", "args": ["-c", script, "sh", MCP_SDK.dir(), SERVER]}));
    assert_imports(&env);
    let terminal = env.terminal(["board"]);
    for (keys, shown) in [("", "Backlog 2"), ("S2", "To do 1"), ("p", "It has no projects")] {
        terminal.send(keys);
        terminal.wait_for(shown);
    }
}

#[test]
#[ignore = "needs the official MCP SDK: cargo xtask e2e"]
fn a_board_over_http_is_read_with_its_headers() {
    let env = project();
    let mut node = env.command("node");
    let server =
        Running::start(node.args(["--input-type=module", "--eval", SERVER]).current_dir(MCP_SDK.dir()));
    wait_until("the server to listen", || server.stderr().ends_with('\n'));
    let url = format!("http://127.0.0.1:{}/mcp", server.stderr().trim());
    name_source(&env, json!({"url": url}));
    env.ptln(["plan", "import", "--all", "--source", "jira"]).expect_exit(2).expect_text("could not be read");
    name_source(&env, json!({"url": url, "headers": {"Authorization": "Bearer open-sesame"}}));
    assert_imports(&env);
}
