//! The memory tools of `ptln cg-mcp`.

use super::user::*;
use crate::mcp_client::Client;

fn connect(user: &User<'_>, flags: &[&str]) -> Client {
    Client::start(&mut user.command(&[&["cg-mcp"], flags].concat()))
}

#[test]
fn the_tools_are_few_and_cheap_to_list() {
    let env = bare_project();
    let mut client = connect(&User::of(&env), &[]);
    let tools = client.ask("tools/list", json!({}))["result"]["tools"].take();
    let (of_memory, of_work) = tools.as_array().unwrap().split_at(8);
    assert_eq!(
        sorted(&json!(of_memory), "name"),
        [
            "ask_session",
            "list_sessions",
            "propose_fact",
            "read_context",
            "read_session",
            "recall",
            "remember",
            "search_sessions"
        ]
    );
    // JSON and English both take more than three bytes a token.
    let tokens = [of_memory, of_work].map(|group| json!(group).to_string().len() / 3);
    assert!(tokens[0] < 1500 && tokens[1] < 2000, "{tokens:?}");
    client.leave();
}

#[test]
fn a_mistake_is_a_result_that_the_model_can_read() {
    let env = local_project();
    let me = User::of(&env);
    let mut client = connect(&me, &[]);
    for (tool, arguments, said) in [
        ("remember", json!({"kind": "note"}), "missing field `body`"),
        ("remember", json!({"kind": "rumour", "body": "So"}), "must be one of decision"),
        ("remember", json!({"kind": "note", "body": SECRET}), "looks like a secret"),
        ("remember", json!({"kind": "note", "body": "So", "supersedes": "nothing"}), "no fact `nothing`"),
        ("propose_fact", json!({"kind": "note", "body": "So"}), "a proposal needs one"),
        ("recall", json!({"query": 7}), "do not fit"),
    ] {
        let error = client.call(tool, arguments).unwrap_err();
        assert!(error.contains(said), "{error}");
    }
    assert_eq!(client.ask("tools/call", json!({"name": "accept"}))["error"]["code"], -32602);
    assert_eq!(client.call("recall", json!({})).unwrap(), "No fact matches.");
    env.write(me.shop("project.json"), "{");
    assert!(client.call("read_context", json!({})).unwrap_err().contains("is damaged"));
    client.leave();
}

#[test]
fn a_session_sees_facts_as_they_come_and_its_own_reach_the_remote() {
    let env = shared_project();
    let me = User::of(&env);
    let mut client = connect(&me, &[]);
    assert_eq!(client.call("recall", json!({"query": "queues"})).unwrap(), "No fact matches.");
    let id = me.add("Queues use Redis", &[]);
    assert!(
        client.call("read_context", json!({"task": "Add a queue"})).unwrap().contains("Queues use Redis")
    );

    let proposal = json!({"kind": "note", "body": "Queues are slow", "sources": ["jira:PAY-88"]});
    assert!(client.call("propose_fact", proposal).unwrap().contains("waits for a person"));
    client
        .call("remember", json!({"kind": "decision", "body": "Queues use Kafka", "supersedes": id}))
        .unwrap();
    let found = client.call("recall", json!({"query": "queues"})).unwrap();
    assert!(found.contains("Kafka (origin, editor for Tester") && found.lines().count() == 1, "{found}");
    client.leave();
    wait_until("the fact to be shared", || remote_history(&env).contains("Queues use Kafka"));
    // It takes its turn after the server's own sync, which must not outlive the test.
    me.sync();
}

#[test]
fn a_fact_is_shared_though_the_engine_kills_the_server_at_once() {
    let env = shared_project();
    let me = User::of(&env);
    let mut client = connect(&me, &[]);
    client.call("remember", json!({"kind": "decision", "body": "Queues use Kafka"})).unwrap();
    env.sh(&format!("kill -s TERM {}", client.server.id()));
    client.server.wait().unwrap();
    wait_until("the fact to be shared", || remote_history(&env).contains("Queues use Kafka"));
    me.sync();
}

#[test]
fn a_named_thread_is_served_and_a_mistyped_one_is_not_started() {
    let env = local_project();
    let me = User::of(&env);
    me.json(&["thread", "new", "Checkout"]);
    let fact = json!({"kind": "decision", "body": "No guests"});
    let mut client = connect(&me, &["--thread", "checkout"]);
    client.call("remember", fact).unwrap();
    client.leave();
    assert_eq!((me.listed(&["ls", "--thread", "checkout"]).len(), me.facts().len()), (1, 0));
    me.ptln(&["cg-mcp", "--thread", "chekout"]).expect_exit(2).expect_text("no thread `chekout`");
}
