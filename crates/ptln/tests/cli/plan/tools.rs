//! Planning over MCP.

use ptln_testkit::wait_until;

use super::*;
use crate::mcp_client::Client;

fn connect(env: &TestEnv) -> Client {
    Client::start(env.ptln_command().arg("cg-mcp"))
}

#[track_caller]
fn says(reply: Result<String, String>, is_ok: bool, words: &[&str]) -> String {
    assert_eq!(reply.is_ok(), is_ok, "{reply:?}");
    let said = reply.unwrap_or_else(|said| said);
    assert!(words.iter().all(|word| said.contains(word)), "{words:?}: {said}");
    said
}

/// Files `item` as an agent would, and gives its id.
fn file_as_agent(env: &TestEnv, client: &mut Client, item: Value) -> String {
    says(client.call("plan_file_tree", json!({"root": item})), true, &["Nothing has started"]);
    let all = listed(env);
    text(&all.as_array().unwrap().iter().rfind(|it| it["parent"].is_null()).unwrap()["id"]).to_owned()
}

/// A task whose command leaves a mark if it is ever run.
fn telltale(env: &TestEnv) -> Value {
    env.ptln(["settings", "set", "confine", "false"]).expect_exit(0);
    with(
        creating("a", &[]),
        json!({"acceptance_criteria": [{"command": "touch \"$ROOT/ran\"; test -f a.txt"}]}),
    )
}

#[test]
fn a_draft_outlasts_its_server_and_is_filed_once_its_questions_are_answered() {
    let env = planned_project();
    let mut client = connect(&env);
    says(client.call("planning_finalize", json!({})), false, &["No draft is open"]);
    says(client.call("planning_open", json!({"idea": "We need letters"})), true, &["[ ] title", "Next: "]);
    let note = with(
        creating("a", &[]),
        json!({"open_questions": ["Which case?"], "assumptions": ["ASCII will do"]}),
    );
    let said = says(
        client.call("planning_note", note),
        true,
        &["(1) Which case?", "[x] target", "Next: ask the person"],
    );
    assert_eq!(said.matches("Next:").count(), 1);
    client.server.kill().unwrap();

    let mut client = connect(&env);
    says(
        client.call("planning_note", json!({"answers": [{"index": 1, "answer": ""}]})),
        true,
        &["(1) Which case?"],
    );
    says(
        client.call("planning_finalize", json!({})),
        false,
        &["unanswered: Which case?", "Nothing has started"],
    );
    says(
        client.call("planning_note", json!({"answers": [{"index": 2, "answer": "x"}]})),
        false,
        &["exactly one"],
    );
    let answer = json!({"answers": [{"question": "CASE", "answer": "Lower"}]});
    says(client.call("planning_note", answer), true, &["call planning_finalize"]);
    says(client.call("planning_finalize", json!({})), true, &["Filed. Nothing has started", "Unproven"]);

    let item = listed(&env)[0].take();
    assert_eq!(
        json!([item["status"], item["author"], item["idea"]]),
        json!(["planned", "agent", "We need letters"])
    );
    says(client.call("search_work_items", json!({"query": "A.TXT"})), true, &["not started"]);
    says(
        client.call("search_work_items", json!({"query": item["id"]})),
        true,
        &["Which case? → Lower", "ASCII will do"],
    );
    says(
        client.call("planning_open", json!({"idea": "create a.txt"})),
        true,
        &["may overlap", &text(&item["id"])[..8]],
    );
    assert_eq!(env.runs(&["ls"]).json(), json!([]));
}

#[test]
fn there_can_be_several_drafts() {
    let env = planned_project();
    let (mut first, mut second) = (connect(&env), connect(&env));
    says(first.call("planning_open", json!({"idea": "One"})), true, &[]);
    says(second.call("planning_open", json!({"idea": "Two"})), true, &[]);
    says(first.call("planning_note", creating("a", &[])), true, &[]);
    says(connect(&env).call("planning_finalize", json!({})), false, &["\"Two\"", "\"Create a.txt\""]);
    let two = listed(&env)[1].take();
    env.ptln(["plan", "show", text(&two["id"])]).expect_text("cannot be filed yet");
    env.ptln(["plan", "promote", text(&two["id"])]).expect_exit(2).expect_text("is a draft");
    env.ptln(["plan", "rm", text(&two["id"])]).expect_exit(0);
    says(second.call("planning_note", json!({"title": "Back"})), false, &["no work item or draft"]);
    says(first.call("planning_finalize", json!({})), true, &["Filed"]);
}

#[test]
fn an_agents_command_runs_only_once_a_person_has_approved_it() {
    let env = planned_project();
    let mut client = connect(&env);
    let id = file_as_agent(&env, &mut client, telltale(&env));
    let promote = json!({"work_item_id": id});
    says(
        client.call("promote_work_item", promote.clone()),
        false,
        &["Nobody has approved", "touch \"$ROOT/ran\""],
    );
    env.ptln(["plan", "promote", &id]).expect_exit(2).expect_text("ptln plan approve");
    let mut terminal = env.terminal(["plan", "approve", &id]);
    terminal.wait_for("[y/N]");
    terminal.send("\r");
    assert_eq!(terminal.finish(), 2);
    assert!(!env.path("ran").exists() && listed(&env)[0]["readiness"] == 3);

    env.ptln(["plan", "approve", &id]).expect_exit(0).expect_text("Approved 1 command");
    assert!(env.path("ran").exists() && listed(&env)[0]["readiness"] == 5);
    says(
        client.call("promote_work_item", with(promote.clone(), json!({"merge_policy": "auto"}))),
        false,
        &["Only a person"],
    );
    says(client.call("promote_work_item", promote), true, &["Started 1 task"]);
    client.server.kill().unwrap();
    wait_until("the run to end", || env.runs(&["ls"]).json()[0]["status"] == "done");
}

#[test]
fn the_repositorys_own_check_and_a_granted_shell_need_no_approval() {
    let env = planned_project();
    env.commit(&[(".partyline/verify", "test: test -f b.txt\n")]);
    let mut client = connect(&env);
    file_as_agent(&env, &mut client, creating("b", &[]));
    env.ptln(["settings", "set", "allow-bash", "true"]).expect_exit(0);
    let id = file_as_agent(&env, &mut client, feature([telltale(&env)]));
    assert!(
        env.path("ran").exists()
            && listed(&env).as_array().unwrap().iter().all(|it| it["unproven"] == json!([]))
    );
    says(client.call("promote_work_item", json!({"work_item_id": id})), false, &["container: true"]);

    env.ptln(["settings", "unset", "allow-bash"]).expect_exit(0);
    says(
        client.call("promote_work_item", json!({"work_item_id": id, "container": true})),
        false,
        &["Nobody has approved"],
    );
}

#[test]
fn a_ticket_is_a_draft_until_it_is_specific_and_importing_again_updates_it() {
    let env = planned_project();
    let mut client = connect(&env);
    let mut import = |title: &str, document: &str| {
        let ticket =
            json!({"title": title, "document": document, "source_tool": "jira", "source_id": "SHOP-1"});
        client.call("import_work_item", ticket)
    };
    says(import("Letters", "We need some."), true, &["imported. Nothing has started", "is a draft"]);
    let specific = "Create a.txt.\r\n\r\n## Acceptance\r\n- [ ] `test -f a.txt` passes";
    says(import("Letters", specific), true, &["updated", "It is filed", "unproven"]);
    says(import("Letters", specific), true, &["unchanged"]);
    let id = text(&listed(&env)[0]["id"]).to_owned();
    env.ptln(["plan", "approve", &id]).expect_exit(0);
    env.ptln(["plan", "edit", &id, "--title", "Our own title"]).expect_exit(0);

    says(import("More letters", &specific.replace("a.txt", "b.txt")), true, &["updated"]);
    let all = listed(&env);
    assert_eq!(
        json!([all[0]["id"], all[0]["title"], all[0]["unproven"], all[1]]),
        json!([id, "Our own title", ["test -f b.txt"], null])
    );
    says(import("More letters", "Never mind."), true, &["updated"]);
    env.ptln(["plan", "promote", &id]).expect_exit(2).expect_text("no target");
}

#[test]
fn the_board_a_run_and_its_log_are_read_with_secrets_withheld() {
    let env = planned_project();
    let key = ["ghp", "_", &"a1B2c3".repeat(6)].concat();
    let noisy = format!("{MAKE}\nseq 1500; echo token={key}; echo the end");
    env.ptln(["settings", "set", "cmd", &noisy]).expect_exit(0);
    let id = file(&env, &feature(["a", "b"].map(|name| creating(name, &[]))));
    let (run, mut client) = (text(&build(&env, &id, 0)["run"]).to_owned(), connect(&env));

    says(client.call("read_board", json!({})), true, &["REVIEW (2)", "Create b.txt"]);
    says(client.call("read_run", json!({"run_id": run})), true, &["is done", "/2 Create b.txt", "verified"]);
    says(client.call("read_run", json!({"run_id": listed(&env)[1]["id"]})), true, &["✓ It is there"]);
    let mut log =
        |tail| says(client.call("read_run_log", json!({"run_id": run, "tail": tail})), true, &["untrusted"]);
    let (usual, longest) = (log(Value::Null), log(json!(5000)));
    assert_eq!([&usual, &longest].map(|said| said.lines().count() - 2), [200, 1000]);
    assert!(usual.contains("the end") && usual.contains("[withheld") && !longest.contains(&key), "{usual}");
    says(client.call("read_run_log", json!({"run_id": "ffff"})), false, &["no card"]);
}

#[test]
fn a_prompt_has_the_agent_hold_the_interview() {
    let env = planned_project();
    let mut client = connect(&env);
    assert_eq!(client.ask("prompts/list", json!({}))["result"]["prompts"][0]["name"], "planning_agent");
    let prompt = client.ask("prompts/get", json!({"name": "describe", "arguments": {"idea": "Letters"}}));
    let said = text(&prompt["result"]["messages"][0]["content"]["text"]);
    assert!(said.contains("planning_finalize") && said.ends_with("The idea: Letters"), "{said}");
}

#[test]
fn rules_that_an_agent_could_have_written_get_nothing_run() {
    let env = bare_project();
    let (mut client, task) = (connect(&env), telltale(&env));
    let command = text(&task["acceptance_criteria"][0]["command"]);
    env.write(".partyline/verify", format!("test: {command}\n"));
    env.write(".partyline/setup", command);
    let id = file_as_agent(&env, &mut client, task.clone());
    says(client.call("promote_work_item", json!({"work_item_id": id})), false, &["is not committed"]);
    env.ptln(["plan", "promote", &id]).expect_exit(2).expect_text("Nobody has approved");
    assert!(!env.path("ran").exists());
}
