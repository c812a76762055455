//! The MCP tools that reach other sessions.

use super::*;
use crate::mcp_client::Client;

#[test]
fn an_agent_searches_and_reads_only_its_own_project() {
    let env = used_machine();
    env.git(["worktree", "add", "--quiet", "../tree"]);
    std::fs::create_dir(env.path("tree/deep")).unwrap();
    let mut client = Client::start(env.ptln_command().arg("cg-mcp").current_dir(env.path("tree/deep")));

    let found = client.call("search_sessions", json!({"query": "rancid"})).unwrap();
    assert!(found.contains(&format!("claude:{LOGIN}")) && found.contains("the token is rancid"), "{found}");
    assert!(
        client.call("search_sessions", json!({"query": "cache"})).unwrap().starts_with("No past session")
    );
    assert!(
        client
            .call("read_session", json!({"session": format!("claude:{LOGIN}")}))
            .unwrap()
            .contains("The clock was wrong")
    );
    assert!(client.call("read_session", json!({"session": CACHE})).unwrap_err().contains("no such session"));
    assert!(client.call("search_sessions", json!({})).unwrap_err().contains("query"));
    client.leave();
}

#[test]
fn nothing_is_typed_into_a_session_that_is_busy_or_has_more_latitude() {
    let env = used_machine();
    let opened = open(&env, &["llms", LOGIN]);
    open(&env, &["new", "--name", "Reckless", "--permissions", "bypass"]);
    let mut client = Client::start(env.ptln_command().arg("cg-mcp"));
    let listed = client.call("list_sessions", json!({})).unwrap();
    assert!(listed.contains("\"Fix the login test\" (claude in my repo, idle)"), "{listed}");

    let mut ask = |name: &str| {
        client.call("ask_session", json!({"session": name, "question": "touch \"$ROOT/typed\""}))
    };
    assert!(ask("login").unwrap().contains("not at its prompt"));
    hook(&env, &opened, "UserPromptSubmit", json!({}));
    assert!(ask("login").unwrap().contains("it is working"));
    hook(&env, &opened, "PermissionRequest", json!({}));
    assert!(ask("aaaa").unwrap().contains("waiting for its person"));
    assert!(ask("reckless").unwrap_err().contains("may act without asking"));
    assert!(ask("claude").unwrap_err().contains("could be"));
    assert!(ask("nobody").unwrap_err().contains("No running session"));
    assert!(!env.path("typed").exists());
}

#[test]
fn a_builder_is_offered_none_of_them() {
    use crate::support::Verbs;
    let env = crate::support::bare_project();
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {
        "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "builder", "version": "1"},
    }});
    env.write(
        env.path("requests"),
        format!("{hello}\n{}\n", json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"})),
    );
    let builder = format!(
        "(cat \"$ROOT/requests\"; until grep -qs recall tools; do sleep 0.05; done) | '{}' cg-mcp >tools",
        env!("CARGO_BIN_EXE_ptln")
    );
    let task = env.work(&builder, &[]).expect_exit(0).json()["tasks"][0].take();
    let tools = env.git(["show", &format!("{}:tools", task["branch"].as_str().unwrap())]);
    let listed: Value = serde_json::from_str(tools.lines().last().unwrap()).unwrap();
    let names: Vec<_> =
        listed["result"]["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["read_context", "recall", "remember", "propose_fact"]);
}
