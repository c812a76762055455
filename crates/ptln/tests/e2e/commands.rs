//! The commands that ask an engine questions, and spend nothing.

use ptln_testkit::engines::{CLAUDE, CODEX, GEMINI, OPENCODE};

use crate::stage::Stage;

crate::scenarios! {
    models_are_listed: claude codex gemini opencode llm;
    a_dry_run_spends_nothing: claude codex gemini opencode goose;
    a_dry_run_finds_a_missing_login: claude codex gemini goose;
    a_key_that_overrides_a_subscription_is_named: claude;
}

fn models_are_listed(stage: Stage) {
    let model = match stage.engine {
        CLAUDE => "sonnet",
        CODEX => "gpt-5.5",
        GEMINI => "gemini-2.5-pro",
        OPENCODE => "scripted/model",
        _ => "model",
    };
    stage.env.ptln(["models", "--json"]).expect_exit(0).expect_text(&format!("\"{model}\""));
    assert!(stage.model.requests().is_empty());
}

fn a_dry_run_spends_nothing(stage: Stage) {
    stage.env.commit(&[("greeting.txt", "hello\n")]);
    stage.work(&["--dry-run"]).expect_exit(0).expect_text(stage.engine.version);
    assert!(stage.model.requests().is_empty());
}

fn a_dry_run_finds_a_missing_login(mut stage: Stage) {
    stage.env.commit(&[("greeting.txt", "hello\n")]);
    stage.env.sh("cd \"$ROOT/home\"; rm -rf .gemini .config/goose");
    for key in ["CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY", "GEMINI_API_KEY"] {
        stage.env.set_var(key, "");
    }
    let run = stage.work(&["--dry-run"]).expect_text(&format!("Run `{}", stage.engine.name));
    assert_ne!(run.code, 0, "{run}");
}

fn a_key_that_overrides_a_subscription_is_named(mut stage: Stage) {
    stage.env.set_var("ANTHROPIC_API_KEY", "dummy");
    stage.work(&["--no-review"]).expect_exit(0).expect_text("ANTHROPIC_API_KEY").expect_text("subscription");
}
