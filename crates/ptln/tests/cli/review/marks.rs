//! What marks do to filing and promotion, and what agents see of them.

use super::*;
use crate::mcp_client::Client;

/// Keeps each task's prompts as `built-N` and `reviewed-N`.
fn keep_prompts(env: &TestEnv) {
    let builder = format!(
        "cat >\"$ROOT/built-$PARTYLINE_TASK_INDEX\"; ({MAKE}) <\"$ROOT/built-$PARTYLINE_TASK_INDEX\""
    );
    let reviewer = format!("cat >\"$ROOT/reviewed-$PARTYLINE_TASK_INDEX\"; {APPROVE}");
    env.ptln(["settings", "set", "cmd", &builder]).expect_exit(0);
    env.ptln(["settings", "set", "review-cmd", &reviewer]).expect_exit(0);
}

#[test]
fn a_question_on_a_draft_blocks_filing_until_a_person_answers() {
    let env = planned_project();
    let mut agent = Client::start(env.ptln_command().arg("cg-mcp"));
    agent.call("planning_open", json!({"idea": "A letter"})).unwrap();
    agent.call("planning_note", creating("a", &[])).unwrap();
    let id = text(&listed(&env)[0]["id"]).to_owned();
    let (of_it, page) = (json!({"work_item_id": &id[..8]}), json!({"work_item_id": id, "html": PAGE}));
    has(&agent.call("read_marks", of_it.clone()).unwrap_err(), &["no example yet"]);
    has(&agent.call("publish_artifact", page.clone()).unwrap(), &["Published version 1", "ptln review"]);

    let server = Server::start(&env, &[&id]);
    server.mark(&id, "question", "Which currency?");
    server.mark(&id, "scope", "No coupons");
    server.apply(&id, json!({"do": "resolve", "mark": 2}));
    has(&agent.call("publish_artifact", page).unwrap(), &["Published version 2", "Which currency?"]);
    let refusal = agent.call("planning_finalize", json!({})).unwrap_err();
    has(&refusal, &["Not filed", "Which currency? (question mark 1", "\"#pay\"", "ptln review"]);
    has(&agent.call("read_marks", of_it.clone()).unwrap(), &["Which currency?", "Resolved:\n- No coupons"]);
    assert!(!agent.call("read_marks", with(of_it, json!({"version": 2}))).unwrap().contains("coupons"));

    server.apply(&id, json!({"do": "resolve", "mark": 1, "answer": "Euros"}));
    has(&agent.call("planning_finalize", json!({})).unwrap(), &["Filed", "include 1 mark from its example"]);
    let shown = env.ptln(["plan", "show", &id]).expect_exit(0).stdout;
    has(&shown, &["criteria for the reviewer on promotion:\n- Which currency? → Euros"]);
    assert_eq!(server.view(&id)["versions"][1]["author"], "agent");
}

#[test]
fn marks_made_after_filing_reach_the_reviewer_and_the_accepted_page_the_builder() {
    let (env, id) = with_example();
    keep_prompts(&env);
    publish(&env, &id, "<p>A later idea</p>");
    let server = Server::start(&env, &[&id]);
    server.mark(&id, "question", "Which currency?");
    server.mark(&id, "behaviour", "Disable it while paying");
    server.mark(&id, "scope", "No coupons");
    server.apply(&id, json!({"do": "resolve", "mark": 3}));
    server.apply(&id, json!({"do": "accept", "version": 1}));
    env.ptln(["plan", "promote", &id]).expect_exit(2).expect_text("Which currency?");

    server.apply(&id, json!({"do": "resolve", "mark": 1, "answer": "Euros"}));
    build(&env, &id, 0);
    let (built, reviewed) = (env.read(env.path("built-1")), env.read(env.path("reviewed-1")));
    let target = r##"at mobile width; pin at the element "#pay" that reads "Pay now")"##;
    has(&reviewed, &["Which currency? → Euros", "Disable it while paying", target]);
    has(&built, &["Disable it while paying", "which a person accepted", PAGE]);
    assert!(!(built + &reviewed).contains("coupons") && server.view(&id)["promoted"] == true);
}

#[test]
fn marks_on_a_container_bind_its_tasks() {
    let env = planned_project();
    keep_prompts(&env);
    let filed = add(&env, &feature([creating("a", &[]), creating("b", &[])])).expect_exit(0).json();
    let (id, first) = (text(&filed["id"]), text(&filed["children"][0]["id"]));
    publish(&env, id, &format!("<p>{}</p>", "long ".repeat(100_000)));
    let server = Server::start(&env, &[id]);
    server.mark(id, "question", "Keep it blue");
    env.ptln(["plan", "promote", first]).expect_exit(2).expect_text("Keep it blue");

    server.apply(id, json!({"do": "edit", "mark": 1, "kind": "constraint", "body": "Keep it blue"}));
    build(&env, id, 0);
    has(&env.read(env.path("reviewed-1")), &["As far as this task bears on it: Keep it blue"]);
    has(&env.read(env.path("reviewed-2")), &["- Keep it blue"]);
    let built = env.read(env.path("built-1"));
    assert!(built.contains("Only its first 32 KiB") && built.len() < 48 << 10);
}

#[test]
fn a_containers_marks_are_not_lost_when_its_tasks_start_one_by_one() {
    let env = planned_project();
    keep_prompts(&env);
    let filed = add(&env, &feature([creating("a", &[]), creating("b", &[])])).expect_exit(0).json();
    let id = text(&filed["id"]);
    publish(&env, id, PAGE);
    Server::start(&env, &[id]).mark(id, "constraint", "Keep it blue");

    for (at, says) in ["As far as this task bears on it: Keep it blue", "- Keep it blue"].iter().enumerate() {
        let task = text(&filed["children"][at]["id"]);
        build(&env, task, 0);
        let index = env.ptln(["plan", "show", task, "--json"]).json()["task"].take();
        has(&env.read(env.path(format!("reviewed-{index}"))), &[says]);
    }
}

#[test]
fn a_page_that_needs_other_files_is_published_with_a_warning() {
    let (env, id) = with_example();
    for (page, warns) in
        [("<SCRIPT\nsrc='a.js'></script>", true), ("<link rel=stylesheet href=a>", true), (PAGE, false)]
    {
        env.write(env.path("page.html"), page);
        let published = env.ptln(["review", &id, "--publish", "../page.html"]).expect_exit(0);
        assert_eq!(published.stderr.contains("will not load"), warns, "{page}");
    }
}

#[test]
fn the_planning_agent_sees_marks_and_is_not_sent_to_mend_a_question() {
    let env = planned_project();
    env.write(env.path("reply"), json!({"message": "m", "plan": creating("a", &[])}).to_string());
    let agent = r#"cat >>"$ROOT/asked"; cat "$ROOT/reply""#;
    let id = text(&env.ptln(["plan", "A letter", "--cmd", agent, "--json"]).json()["id"]).to_owned();
    publish(&env, &id, PAGE);
    let server = Server::start(&env, &[&id]);
    server.mark(&id, "question", "Which currency?");
    server.mark(&id, "scope", "No coupons");
    env.ptln(["plan", "--resume", &id, "/done"]).expect_exit(2).expect_text("Which currency?");
    assert_eq!(env.read(env.path("asked")).matches("## Your turn").count(), 1);
    env.ptln(["plan", "--resume", &id, "See my marks"]).expect_exit(0);
    has(&env.read(env.path("asked")), &["No coupons"]);
}
