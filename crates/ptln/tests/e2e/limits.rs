//! Providers that refuse, and budgets that run out.

use std::time::Duration;

use ptln_testkit::Step;
use ptln_testkit::engines::{CLAUDE, CODEX, GEMINI, LLM, OPENCODE};
use serde_json::Value;

use crate::stage::{BUILD, CONTINUE, REVIEW, Stage, then_greet, tokens_of, verified};

const THREE_DAYS: Duration = Duration::from_secs(3 * 24 * 3600);

crate::scenarios! {
    a_usage_limit_pauses_until_resumed: claude codex gemini opencode goose;
    a_long_retry_after_is_not_sat_out: claude codex;
    a_bad_key_waits_for_a_person: claude codex gemini opencode goose;
    a_bad_key_for_llm_waits_too: claude;
    an_unknown_model_waits_for_a_person: claude codex gemini opencode goose;
    an_outage_pauses_the_run: claude goose;
    a_rejected_flag_pauses_with_the_engines_words: claude codex gemini opencode goose;
    a_token_budget_stops_a_turn_in_flight: claude codex gemini opencode;
    a_cost_budget_stops_a_turn_in_flight: claude opencode;
    a_raised_cost_budget_is_all_for_the_resumed_turn: claude;
    a_turn_that_is_stopped_still_has_its_cost: claude opencode;
    a_usage_limit_moves_to_the_fallback: claude;
}

/// Runs until the provider blocks the run, and gives the pause.
#[track_caller]
fn paused(stage: &Stage, flags: &[&str]) -> Value {
    stage.work(&[flags, &["--max-wait", "1s"]].concat()).expect_exit(5).json()["pause"].take()
}

fn a_usage_limit_pauses_until_resumed(stage: Stage) {
    stage.model.on(BUILD, [Step::write("draft.txt", "draft\n"), Step::UsageLimit(THREE_DAYS)]);
    let pause = paused(&stage, &["--no-review"]);

    assert_eq!(pause["reason"], "rate_limit", "{pause}");
    if matches!(stage.engine, CLAUDE | CODEX | GEMINI) {
        let day = stage.env.sh("node -p 'new Date(Date.now() + 2 * 864e5).toISOString()'");
        assert!(pause["until"].as_str().is_some_and(|until| until > day.as_str()), "{pause}");
    }

    stage.model.on(CONTINUE, then_greet([]));
    let task = verified(stage.env.ptln(["runs", "resume", "--json"]));
    assert_eq!(stage.changed(&task), ["draft.txt", "greeting.txt"]);
    assert!(task["repairs"] == 0 && task["tokens"] == tokens_of(3), "{task}");
    let history = &stage.model.requests_for(CONTINUE)[0].body;
    assert!(history.contains("Add a greeting") && history.contains("draft.txt"));
}

fn a_long_retry_after_is_not_sat_out(stage: Stage) {
    stage.model.on(BUILD, [Step::RetryAfter(Duration::from_secs(3600))]);
    assert_eq!(paused(&stage, &[])["reason"], "rate_limit");
}

fn a_bad_key_waits_for_a_person(stage: Stage) {
    stage.model.on(BUILD, [Step::BadKey]);
    let pause = paused(&stage, &[]);

    assert_eq!(pause["reason"], "entitlement", "{pause}");
    assert!(pause["message"].as_str().unwrap().contains(&format!("Run `{}", stage.engine.name)), "{pause}");
    assert!(stage.model.requests().len() <= 3);
}

fn a_bad_key_for_llm_waits_too(mut stage: Stage) {
    LLM.connect(&mut stage.env, &stage.model);
    stage.model.on(REVIEW, [Step::BadKey]);
    assert_eq!(paused(&stage, &["--review-engine", "llm"])["reason"], "entitlement");
}

fn an_unknown_model_waits_for_a_person(stage: Stage) {
    stage.model.on(BUILD, [Step::UnknownModel]);
    let pause = paused(&stage, &["--model", "scripted/nonesuch"]);
    assert!(pause["reason"] == "entitlement" && pause.to_string().contains("ptln models"), "{pause}");
}

fn an_outage_pauses_the_run(stage: Stage) {
    stage.model.on(BUILD, [Step::Status(503)]);
    let pause = paused(&stage, &[]);
    assert!(pause["message"].as_str().unwrap().contains("cannot reach its model"), "{pause}");
}

fn a_rejected_flag_pauses_with_the_engines_words(stage: Stage) {
    let settings = format!("[engines.{}]\nargs = [\"--nonesuch\"]\n", stage.engine.name);
    stage.write_home(".partyline/settings.toml", settings);
    let pause = paused(&stage, &[]).to_string();

    // opencode prints only its help.
    assert!(pause.contains("rejected its arguments"), "{pause}");
    assert!(pause.contains("nonesuch") || stage.engine == OPENCODE, "{pause}");
}

fn a_token_budget_stops_a_turn_in_flight(stage: Stage) {
    stage.model.on(BUILD, [Step::write("a.txt", "a\n"), Step::write("b.txt", "b\n"), Step::Hang]);
    let limit = (tokens_of(2) - 1).to_string();
    assert_eq!(stage.work(&["--max-tokens", &limit]).expect_exit(3).json()["tokens"], tokens_of(2));
}

fn a_cost_budget_stops_a_turn_in_flight(stage: Stage) {
    stage.model.on(BUILD, [Step::write("a.txt", "a\n"), Step::Hang]);
    let run = stage.work(&["--max-cost", "0.0001"]).expect_exit(3).json();
    assert!(run["cost_usd"].as_f64().unwrap() > 0.0001, "{run}");
}

fn a_raised_cost_budget_is_all_for_the_resumed_turn(stage: Stage) {
    let writes =
        |count: usize| (0..count).map(|n| Step::write(format!("{n}.txt"), "text\n")).collect::<Vec<_>>();
    stage.model.on(BUILD, writes(40));
    let cost = |run: ptln_testkit::Finished| run.json()["cost_usd"].as_f64().unwrap();
    let spent = cost(stage.work(&["--no-review", "--max-cost", "0.01"]).expect_exit(3));

    // The rest costs less than the raise, though the conversation as a whole costs more.
    stage.model.on(CONTINUE, then_greet([]));
    let raised = format!("{}", spent * 1.8);
    let resumed = stage.env.ptln(["runs", "resume", "--json", "--max-cost", &raised]).expect_exit(0);
    assert_eq!(resumed.stderr.matches("building with").count(), 1, "{resumed}");
    assert!(cost(resumed) > spent);
}

fn a_turn_that_is_stopped_still_has_its_cost(stage: Stage) {
    stage.model.on(BUILD, [Step::write("a.txt", "a\n"), Step::Hang]);
    let run = stage.env.start(["work", "Add a greeting", "--json", "--engine", stage.engine.name]);
    ptln_testkit::wait_until("the second request", || stage.model.requests_for(BUILD).len() == 2);
    run.signal("INT");
    let run = run.finish().expect_exit(130).json();
    assert!(
        run["cost_usd"].as_f64().is_some_and(|cost| cost > 0.0) && run["tokens"] == tokens_of(1),
        "{run}"
    );
}

fn a_usage_limit_moves_to_the_fallback(mut stage: Stage) {
    let other = ptln_testkit::ScriptedModel::start();
    CODEX.connect(&mut stage.env, &other);
    stage.model.on(BUILD, [Step::UsageLimit(THREE_DAYS)]);
    other.on(BUILD, then_greet([]));
    other.on(CONTINUE, then_greet([]));
    let task = verified(stage.work(&["--allow-bash", "--no-review", "--fallback-engine", "codex"]));

    assert_eq!(task["builder"]["engine"], "codex");
}
