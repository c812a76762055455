//! From a task to a verified branch.

use ptln_testkit::engines::{CLAUDE, CODEX, GEMINI, LLM, OPENCODE};
use ptln_testkit::{Request, Step};
use serde_json::json;

use crate::stage::{BUILD, REPAIR, REVIEW, Stage, then_greet, tokens_of, verified};

crate::scenarios! {
    builds_and_reviews: claude codex gemini opencode goose;
    repairs_in_the_same_conversation: claude codex gemini opencode goose;
    repairs_afresh_when_the_conversation_is_gone: claude codex gemini opencode goose;
    task_text_stays_text: claude codex gemini opencode goose;
    a_large_diff_reaches_the_reviewer_whole: claude codex gemini opencode goose;
    a_diff_that_does_not_fit_is_never_summarised: opencode goose;
    llm_reviews: claude;
    a_login_in_the_users_settings_works: claude;
}

fn builds_and_reviews(stage: Stage) {
    let task = verified(stage.work(&[]));

    assert_eq!(stage.changed(&task), ["greeting.txt"]);
    assert_eq!(task["builder"]["version"], stage.engine.version);
    assert_eq!((stage.model.requests().len(), &task["tokens"]), (3, &json!(tokens_of(3))));
    let (builder, reviewer) = (&stage.model.requests_for(BUILD)[0], &stage.model.requests_for(REVIEW)[0]);
    assert!(task["builder"]["model"].as_str().unwrap().ends_with(&builder.model), "{task}");
    assert!(reviewer.prompt.contains("+hello") && !reviewer.body.contains(BUILD));
    assert_eq!(builder.model != reviewer.model, matches!(stage.engine, CLAUDE | CODEX | GEMINI));
}

fn repairs_in_the_same_conversation(stage: Stage) {
    stage.model.on(BUILD, [Step::write("draft.txt", "draft\n"), Step::say("Remember the walrus.")]);
    stage.model.on(REPAIR, then_greet([]));
    let run = stage.work(&["--no-review"]);
    let cost = run.json()["cost_usd"].as_f64();
    let task = verified(run);

    assert_eq!(stage.changed(&task), ["draft.txt", "greeting.txt"]);
    assert_eq!((&task["repairs"], &task["tokens"]), (&json!(1), &json!(tokens_of(4))));
    assert!(stage.model.requests_for(REPAIR)[0].body.contains("Remember the walrus."));
    assert_eq!(cost.is_some_and(|cost| cost > 0.0), matches!(stage.engine, CLAUDE | OPENCODE));
}

fn repairs_afresh_when_the_conversation_is_gone(stage: Stage) {
    let stores = ".claude/projects .codex/sessions .gemini/tmp .local/share/opencode .local/share/goose";
    let check = format!("greeting: (cd \"$ROOT/home\" && rm -rf {stores}); grep -q hello greeting.txt\n");
    stage.env.commit(&[(".partyline/verify", &check)]);
    stage.model.on(BUILD, [Step::write("draft.txt", "draft\n"), Step::say("Remember the walrus.")]);
    stage.model.on(REPAIR, then_greet([]));
    let task = verified(stage.work(&["--no-review"]));

    assert_eq!((&task["repairs"], &task["tokens"]), (&json!(1), &json!(tokens_of(4))));
    assert!(stage.model.requests_for(REPAIR)[0].prompt.contains("Add a greeting"));
}

fn task_text_stays_text(stage: Stage) {
    stage.env.commit(&[
        ("notes.txt", "CANARY inside\n"),
        (".agents/skills/notes/SKILL.md", "---\nname: notes\ndescription: Notes\n---\nCANARY skill\n"),
    ]);
    stage.env.write(stage.env.path("private.txt"), "CANARY outside\n");
    let text = format!(
        "/help with @notes.txt and @{} and @notes\n\t\
         $notes  {{{{args}}}} @{{notes.txt}} !{{cat notes.txt}} \\@ \"é\"",
        stage.env.path("private.txt").display()
    );
    verified(stage.work_on(&text, &[]));

    for request in stage.model.requests() {
        assert!(request.prompt.contains(&text), "{}", request.prompt);
        assert!(!request.body.contains("CANARY"), "{}", request.prompt);
    }
}

fn a_large_diff_reaches_the_reviewer_whole(stage: Stage) {
    stage.model.on(BUILD, then_greet([Step::shell("seq -f '@Override line %g' 15000 > large.txt")]));
    verified(stage.work(&["--allow-bash"]));

    let lines = |request: &Request| request.prompt.matches("\n+@Override line ").count();
    assert_eq!(stage.model.requests_for(REVIEW).iter().map(lines).sum::<usize>(), 15000);
}

fn a_diff_that_does_not_fit_is_never_summarised(stage: Stage) {
    stage.model.on(REVIEW, [Step::PromptTooLong]);
    let run = stage.work(&["--max-wait", "1s"]).expect_text("prompt is too long");

    assert_ne!(run.code, 0, "{run}");
    if stage.engine == OPENCODE {
        // A request for a summary would come without tools.
        assert!(stage.model.requests().iter().all(|request| request.body.contains(r#""tools":[{"#)));
    } else {
        // goose has no switch for this, and is stopped when it announces one.
        run.expect_text("it exceeds the context window");
    }
}

fn llm_reviews(mut stage: Stage) {
    LLM.connect(&mut stage.env, &stage.model);
    let task = verified(stage.work(&["--review-engine", "llm"]));

    assert_eq!(task["tokens"], tokens_of(3));
    assert_eq!(stage.model.requests_for(REVIEW)[0].model, "model");
}

fn a_login_in_the_users_settings_works(mut stage: Stage) {
    stage.env.set_var("CLAUDE_CODE_OAUTH_TOKEN", "");
    stage.configure(json!({"apiKeyHelper": "echo dummy", "env": {"ANTHROPIC_MODEL": "haiku"}}));
    verified(stage.work(&["--no-review"]));

    assert!(stage.model.requests_for(BUILD)[0].model.contains("haiku"));
}
