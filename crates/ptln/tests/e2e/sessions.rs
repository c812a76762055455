//! Listing, showing and searching what the real engines wrote.

use ptln_testkit::engines::{CLAUDE, GOOSE, LLM, OPENCODE};
use ptln_testkit::{Running, Step};
use serde_json::{Value, json};

use crate::stage::{BUILD, Stage, then_greet, tokens_of, verified};

crate::scenarios! {
    a_builders_session_is_hidden_but_whole: claude codex gemini opencode goose;
    a_conversation_of_two_turns_is_read: llm;
    a_name_given_in_the_engine_is_the_title: claude;
}

fn llms(stage: &Stage, args: &[&str]) -> Value {
    let run = stage.env.ptln([&["llms", "--json"], args].concat()).expect_exit(0);
    assert_eq!(run.stderr, "");
    run.json()
}

fn engine(stage: &Stage, args: &[&str]) {
    Running::start(stage.env.command(stage.engine.executable()).args(args)).finish().expect_exit(0);
}

fn a_builders_session_is_hidden_but_whole(stage: Stage) {
    stage.env.commit(&[("notes.txt", "A narwhal was here\n")]);
    let read = match stage.engine {
        GOOSE => Step::Shell("cat notes.txt".to_owned()),
        _ => Step::Read("notes.txt".to_owned()),
    };
    stage.model.on(BUILD, then_greet([read]));
    let task = verified(stage.work_on("Add a greeting for the walrus", &["--no-review"]));

    assert_eq!(llms(&stage, &["ls"]), json!([]));
    let listed = llms(&stage, &["ls", "--all", "--here"]);
    let [session] = &listed.as_array().unwrap()[..] else { panic!("{listed}") };
    assert_eq!((&session["engine"], &session["origin"]), (&json!(stage.engine.name), &json!("automated")));
    assert!(session["title"].as_str().unwrap().starts_with(BUILD), "{session}");
    assert_eq!(session["model"], stage.model.requests_for(BUILD)[0].model);

    let shown = llms(&stage, &["show", session["id"].as_str().unwrap()]);
    let entries = shown["entries"].as_array().unwrap();
    assert_eq!((&shown["tokens"], &task["tokens"]), (&json!(tokens_of(3)), &json!(tokens_of(3))));
    assert_eq!(shown["cost_usd"].is_f64(), matches!(stage.engine, CLAUDE | OPENCODE), "{shown}");
    assert_eq!(entries.iter().filter(|entry| entry["role"] == "user").count(), 1, "{shown:#}");
    assert!(
        entries.iter().any(|entry| entry["file"].as_str().is_some_and(|file| file.ends_with("greeting.txt")))
    );
    assert_eq!(entries[entries.len() - 1]["text"], "I added it.");
    assert_eq!(llms(&stage, &["usage"])["total"]["tokens"], tokens_of(3));

    for _ in ["no index", "index"] {
        for (word, role) in [("walrus", "user"), ("notes.txt", "tool_call"), ("narwhal", "tool_output")] {
            assert_eq!(llms(&stage, &["search", "--all", word])[0]["role"], role, "{word} in {shown:#}");
        }
        llms(&stage, &["index"]);
    }
}

fn a_conversation_of_two_turns_is_read(stage: Stage) {
    assert_eq!(stage.engine, LLM);
    stage.model.on("Name a whale", [Step::say("Narwhal.")]);
    stage.model.on("And a seal", [Step::say("Walrus.")]);
    engine(&stage, &["prompt", "Name a whale"]);
    engine(&stage, &["prompt", "--continue", "And a seal"]);

    let found = llms(&stage, &["search", "walrus"]);
    assert_eq!((&found[0]["title"], &found[0]["cwd"]), (&json!("Name a whale"), &Value::Null));
    let shown = llms(&stage, &["show", found[0]["id"].as_str().unwrap()]);
    let said: Vec<_> = shown["entries"].as_array().unwrap().iter().map(|entry| &entry["text"]).collect();
    assert_eq!(said, ["Name a whale", "Narwhal.", "And a seal", "Walrus."]);
    assert_eq!(shown["tokens"], tokens_of(2));
}

fn a_name_given_in_the_engine_is_the_title(stage: Stage) {
    stage.model.on("Name a whale", [Step::say("Narwhal.")]);
    engine(&stage, &["-p", "Name a whale"]);
    let first = llms(&stage, &["ls", "--all"])[0].take();
    engine(&stage, &["-p", "--resume", first["id"].as_str().unwrap(), "/rename Whales"]);
    assert_eq!(llms(&stage, &["ls", "--all"])[0]["title"], "Whales");

    // It also keeps the name beside the transcript, which is where that of a long session is found.
    let path = first["path"].as_str().unwrap();
    let rest: Vec<_> = stage
        .env
        .read(path)
        .lines()
        .filter(|line| !line.contains("custom-title"))
        .map(String::from)
        .collect();
    stage.env.write(path, rest.join("\n"));
    std::fs::remove_dir_all(stage.env.home().join(".partyline/cache")).unwrap();
    assert_eq!(llms(&stage, &["ls", "--all"])[0]["title"], "Whales");

    // A fork copies the requests so far, and they were paid for once.
    engine(&stage, &["-p", "--resume", first["id"].as_str().unwrap(), "--fork-session", "Name a whale"]);
    assert_eq!(llms(&stage, &["ls", "--all"]).as_array().unwrap().len(), 2);
    assert_eq!(llms(&stage, &["usage"])["total"]["tokens"], tokens_of(2));
}
