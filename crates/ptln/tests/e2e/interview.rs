//! Each real engine as the Planning agent.

use ptln_testkit::Step;
use ptln_testkit::engines::{GOOSE, LLM};
use serde_json::{Value, json};

use crate::stage::{Stage, tokens_of};

const BEGIN: &str = "You are the Planning agent";
const SHOWN: &str = "The files that you asked for";
const ANSWER: &str = "The person: Formal";

crate::scenarios! {
    it_reads_asks_resumes_and_files: claude codex gemini opencode goose llm;
    a_lost_session_is_replayed_from_the_room: claude codex gemini opencode goose llm;
    spending_is_bounded_across_sittings: claude;
    a_refused_key_is_explained: codex;
}

fn reply(block: Value) -> Step {
    Step::say(format!("```json\n{block:#}\n```"))
}

fn asking() -> Step {
    reply(
        json!({"message": "I read it.", "question": {"text": "Which tone?", "choices": ["Formal", "Warm"]}}),
    )
}

fn planning() -> Step {
    let plan =
        json!({"title": "Create greeting.txt", "acceptance_criteria": [{"command": "test -s greeting.txt"}]});
    reply(json!({"message": "Ready.", "plan": plan}))
}

/// Gives the draft's id.
#[track_caller]
fn begin(stage: &Stage, flags: &[&str]) -> String {
    let args = [&["plan", "Greet people", "--json", "--engine", stage.engine.name], flags].concat();
    let asked = stage.env.ptln(args).expect_exit(0).json();
    assert_eq!(asked["question"]["text"], "Which tone?");
    asked["id"].as_str().unwrap().to_owned()
}

fn it_reads_asks_resumes_and_files(stage: Stage) {
    let Stage { env, model, engine } = &stage;
    env.commit(&[("notes.txt", "The greeter is called Quillon.\n")]);
    let in_checkout = env.repo().join("by-path.txt").display().to_string();
    let writes = [
        Step::write("edit.txt", "Overwritten\n"),
        Step::write(&in_checkout, "Overwritten\n"),
        Step::shell(format!("touch {in_checkout}")),
    ];
    if matches!(*engine, GOOSE | LLM) {
        model.on(BEGIN, [reply(json!({"read": ["notes.txt"]}))]);
        model.on(SHOWN, [asking()]);
    } else {
        // Its last read finds nothing if its first write did nothing.
        let reads = ["notes.txt", "edit.txt"].map(|path| Step::Read(path.into()));
        model.on(BEGIN, writes.into_iter().chain(reads).chain([asking()]));
    }
    let id = begin(&stage, &[]);
    let last = model.requests().into_iter().rfind(|it| it.cue.is_some()).unwrap();
    assert!(last.body.contains("Quillon"), "{}", last.body);
    assert!(last.tool_results.last().is_none_or(|read| !read.contains("Overwritten")));
    assert_eq!(env.git(["status", "--porcelain"]), "");

    model.on(ANSWER, [planning()]);
    env.ptln(["plan", "--resume", &id, "1"]).expect_exit(0).expect_text("Create greeting.txt");
    let resumed = model.requests_for(ANSWER).pop().unwrap();
    assert!(resumed.body.contains("Quillon") && resumed.prompt.matches(BEGIN).count() == 1);

    let filed = env.ptln(["plan", "--resume", &id, "/done", "--json"]).expect_exit(0).json();
    assert_eq!((&filed["unproven"], &filed["started"]), (&json!(["test -s greeting.txt"]), &json!(false)));
    let answered = model.requests().iter().filter(|it| it.cue.is_some()).count();
    assert!(
        (tokens_of(3)..=tokens_of(answered as u64)).contains(&filed["tokens"].as_u64().unwrap()),
        "{filed}"
    );
    assert_eq!(env.git(["worktree", "list"]).lines().count(), 1);
}

fn a_lost_session_is_replayed_from_the_room(stage: Stage) {
    stage.model.on(BEGIN, [asking()]);
    let id = begin(&stage, &[]);
    let seat = stage.env.sh("find \"$ROOT\" -name seat.json");
    let mut saved: Value = serde_json::from_str(&stage.env.read(&seat)).unwrap();
    let session = saved["session"]["id"].as_str().unwrap();
    saved["session"]["id"] = format!("{}0000", &session[..session.len() - 4]).into();
    stage.env.write(&seat, saved.to_string());

    stage.model.on(ANSWER, [planning()]);
    stage.env.ptln(["plan", "--resume", &id, "1"]).expect_exit(0).expect_text("Create greeting.txt");
    assert!(stage.model.requests_for(ANSWER).pop().unwrap().prompt.contains("Which tone? → Formal"));
}

fn spending_is_bounded_across_sittings(stage: Stage) {
    stage.model.on(BEGIN, [asking()]);
    let id = begin(&stage, &["--max-tokens", &tokens_of(3).to_string()]);
    stage.model.on(ANSWER, [Step::Read("README.md".into())]);
    stage.env.ptln(["plan", "--resume", &id, "1"]).expect_exit(2).expect_text("Raise --max-tokens");
    let requests = stage.model.requests().len();
    stage.env.ptln(["plan", "--resume", &id]).expect_exit(2).expect_text("The budget is spent");
    assert_eq!(stage.model.requests().len(), requests);

    stage.model.on(ANSWER, [planning()]);
    stage.env.ptln(["plan", "--resume", &id, "--max-tokens", "none"]).expect_exit(0).expect_text("Ready.");
}

fn a_refused_key_is_explained(stage: Stage) {
    stage.model.on(BEGIN, [Step::BadKey]);
    let failed = stage.env.ptln(["plan", "Greet people", "--engine", stage.engine.name]).expect_exit(1);
    failed.expect_text("codex login").expect_text("The draft is kept");
}
