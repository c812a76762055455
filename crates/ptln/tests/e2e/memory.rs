//! Facts on their way from one real engine to another.

use ptln_testkit::engines::{CLAUDE, CODEX, GEMINI, GOOSE, OPENCODE, Pinned};
use ptln_testkit::tools::MCP_SDK;
use ptln_testkit::{Running, Step, TestEnv};
use serde_json::{Value, json};

use crate::stage::{BUILD, Stage, ptln, then_greet, verified};

crate::scenarios! {
    the_next_engine_receives_a_fact: claude codex gemini opencode goose;
    the_scribe_distils_a_session: claude;
}

const SERVER: &str = "partyline-context-threads";
const RING: [Pinned; 5] = [CLAUDE, CODEX, GEMINI, OPENCODE, GOOSE];
const FACT: &str = "Greetings are in lower case, since the walrus parses them";

fn facts(env: &TestEnv, flags: &[&str]) -> Value {
    env.ptln([&["memory", "ls", "--json"], flags].concat()).expect_exit(0).json()
}

fn the_next_engine_receives_a_fact(mut stage: Stage) {
    let remember = Step::mcp(SERVER, "remember", json!({"kind": "decision", "body": FACT}));
    stage.model.on(BUILD, then_greet([remember]));
    let task = verified(stage.work(&["--no-review"]));
    let answer = stage.model.requests_for(BUILD).pop().unwrap().tool_results.remove(0);
    assert!(answer.contains("This run sees it now"), "{answer}");
    assert_ne!(task["gate"]["confinement"].as_str().unwrap(), "none");
    assert_eq!((stage.changed(&task), facts(&stage.env, &[])), (vec!["greeting.txt".to_owned()], json!([])));
    stage.env.ptln(["land"]).expect_exit(0);

    let author = format!("{} for Tester", stage.engine.name);
    stage.engine = *RING.iter().cycle().skip_while(|&&it| it != stage.engine).nth(1).unwrap();
    stage.engine.connect(&mut stage.env, &stage.model);
    let recall = Step::mcp(SERVER, "recall", json!({"query": "walrus"}));
    stage.model.on(BUILD, [recall, Step::write("farewell.txt", "bye\n"), Step::say("I added it.")]);
    let task = verified(stage.work_on("Add a farewell", &["--no-review"]));

    let request = stage.model.requests_for(BUILD).pop().unwrap();
    for told in [&request.prompt, &request.tool_results[0]] {
        assert!(told.contains(FACT) && told.contains(&author), "{told}");
    }
    assert_eq!(stage.changed(&task), ["farewell.txt"]);
}

fn the_scribe_distils_a_session(stage: Stage) {
    stage.model.on("How do we greet?", [Step::say("In lower case, for the walrus.")]);
    Running::start(stage.env.command("claude").args(["--print", "How do we greet?"])).finish().expect_exit(0);
    // The transcript quotes the first cue, so the scribe's must come after it.
    stage.model.on("Reply with one line for each fact", [Step::say(format!("decision: {FACT}"))]);
    let distilled = stage.env.ptln(["scribe", "--json"]).expect_exit(0).json();

    let prompt = stage.model.requests().pop().unwrap().prompt;
    assert!(prompt.contains("PERSON: How do we greet?\n\nAGENT: In lower case, for the walrus."), "{prompt}");
    assert_eq!(facts(&stage.env, &[]), json!([]));
    assert_eq!(facts(&stage.env, &["--state", "proposed"])[0]["body"], FACT);
    // Its own turn has not become the newest session.
    assert_eq!(stage.env.ptln(["scribe", "--json"]).expect_exit(0).json()["session"], distilled["session"]);
}

const CLIENT: &str = r#"
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
const [command, cwd, body] = process.argv.slice(1);
const client = new Client({ name: "typescript", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["cg-mcp"], cwd, env: process.env }));
const call = (name, args) => client.callTool({ name, arguments: args });
console.log(JSON.stringify({
  server: client.getServerVersion().name,
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  refused: await call("remember", { kind: "rumour", body }),
  remembered: await call("remember", { kind: "decision", body }),
  recalled: await call("recall", { query: "walrus" }),
  context: await call("read_context"),
}));
await client.close();
"#;

#[test]
#[ignore = "needs the official MCP client: cargo xtask e2e"]
fn the_official_typescript_client_remembers_and_recalls() {
    assert!(MCP_SDK.executable().exists(), "the MCP client is missing: run `cargo xtask install`");
    let env = TestEnv::new(ptln());
    let mut node = env.command("node");
    node.args(["--input-type=module", "--eval", CLIENT]).arg(ptln()).arg(env.repo()).arg(FACT);
    let seen = Running::start(node.current_dir(MCP_SDK.dir())).finish().expect_exit(0).json();

    assert_eq!(seen["server"], SERVER);
    let of_memory = ["read_context", "recall", "remember", "propose_fact"];
    let of_sessions = ["search_sessions", "read_session", "list_sessions", "ask_session"];
    assert_eq!(seen["tools"].as_array().unwrap()[..8], [of_memory, of_sessions].concat());
    assert_eq!(json!([seen["refused"]["isError"], seen["remembered"]["isError"]]), json!([true, false]));
    for answer in ["recalled", "context"] {
        assert!(seen[answer]["content"][0]["text"].as_str().unwrap().contains(FACT), "{seen}");
    }
    assert_eq!(facts(&env, &[])[0]["by"], "typescript for Tester");
}
