//! One module for each engine, and what they share.

pub(crate) mod antigravity;
pub(crate) mod claude;
pub(crate) mod codex;
mod command;
mod decoder;
mod follower;
pub(crate) mod gemini;
pub(crate) mod goose;
pub(crate) mod llm;
pub(crate) mod opencode;
pub(crate) mod prime_agent;
mod setup;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub(crate) use decoder::{Decoder, Exit, complaint};
use ptln_process::Launcher;
use ptln_vocabulary::{Engine, Posture};
pub(crate) use setup::Launch;
use setup::Setup;

use crate::{Agent, Fault, Problem, Turn};

/// The engines that can take a headless turn.
pub const HEADLESS: &[Engine] =
    &[Engine::Claude, Engine::Codex, Engine::Gemini, Engine::Opencode, Engine::Goose, Engine::Llm];

/// Refuses a posture that `engine` cannot hold.
pub fn check_posture(engine: Engine, posture: Posture) -> Result<(), Problem> {
    check_headless(engine)?;
    match (engine, posture) {
        (Engine::Codex | Engine::Goose, Posture::Edit) => Err(Problem {
            message: format!("{} cannot build without a shell, which is how it reads files", title(engine)),
            fix: "Pass --allow-bash, or run `ptln settings set --repo allow-bash true`".to_owned(),
        }),
        (Engine::Llm, Posture::Edit | Posture::Shell) => Err(Problem {
            message: "llm cannot edit files, so it can only review".to_owned(),
            fix: "Build with another engine, and pass --review-engine llm".to_owned(),
        }),
        (Engine::Gemini, _) => gemini::check_policies(gemini::SYSTEM_POLICIES.as_ref()),
        _ => Ok(()),
    }
}

/// Whether a cost limit can be enforced. goose knows the prices of only some models, and tells late.
pub fn reports_cost(engine: Engine) -> bool {
    matches!(engine, Engine::Claude | Engine::Opencode)
}

/// Whether it can open a file in a read-only turn. goose reads only through a shell, and llm has no tools.
pub fn reads_files(engine: Engine) -> bool {
    !matches!(engine, Engine::Goose | Engine::Llm)
}

pub(crate) fn check_headless(engine: Engine) -> Result<(), Problem> {
    if HEADLESS.contains(&engine) { Ok(()) } else { Err(not_headless(engine)) }
}

fn not_headless(engine: Engine) -> Problem {
    let names: Vec<_> = HEADLESS.iter().map(Engine::to_string).collect();
    Problem {
        message: format!("ptln cannot run {engine} unattended"),
        fix: format!("Choose one of {}, or run it through --cmd", names.join(", ")),
    }
}

/// Prepares the checkout for `turn`, and gives the command that takes it.
pub(crate) async fn launch(launcher: &Launcher, turn: &Turn<'_>) -> Result<Launch, Fault> {
    let (installed, model) = match turn.agent {
        Agent::Command(script) => return Ok(command::launch(launcher, turn, script)),
        Agent::Engine { installed, model } => (installed, model.as_deref()),
    };
    check_posture(installed.engine, turn.posture)?;
    if turn.resume.is_some_and(|session| session.engine != installed.engine) {
        return Err(Fault::SessionLost);
    }
    let setup = Setup { launcher, installed, model, turn };
    match installed.engine {
        Engine::Claude => claude::launch(&setup),
        Engine::Codex => codex::launch(&setup).await,
        Engine::Gemini => gemini::launch(&setup),
        Engine::Opencode => opencode::launch(&setup).await,
        Engine::Goose => goose::launch(&setup).await,
        Engine::Llm => Ok(llm::launch(&setup)),
        engine @ (Engine::Antigravity | Engine::PrimeAgent) => Err(not_headless(engine).into()),
    }
}

/// The user's files from which the engines take hooks, helpers and servers to run.
pub(crate) fn settings_files(launcher: &Launcher) -> Vec<PathBuf> {
    let opencode = ["opencode.json", "opencode.jsonc", "plugin", "plugins"];
    let others = [
        claude::settings_file(launcher),
        codex::config_file(launcher).path,
        gemini::config_file(launcher).path,
        goose::config_file(launcher).path,
    ];
    opencode.map(|name| opencode::config_folder(launcher).join(name)).into_iter().chain(others).collect()
}

pub fn title(engine: Engine) -> String {
    match engine {
        Engine::Claude => "Claude Code".to_owned(),
        Engine::Codex => "Codex".to_owned(),
        Engine::Gemini => "Gemini CLI".to_owned(),
        other => other.to_string(),
    }
}

pub(crate) fn install_fix(engine: Engine) -> &'static str {
    match engine {
        Engine::Claude => "Run `npm install -g @anthropic-ai/claude-code`",
        Engine::Codex => "Run `npm install -g @openai/codex`",
        Engine::Gemini => "Run `npm install -g @google/gemini-cli`",
        Engine::Opencode => "Run `npm install -g opencode-ai`",
        Engine::Goose => "Install it from https://github.com/aaif-goose/goose",
        Engine::Llm => "Run `pipx install llm`",
        Engine::Antigravity | Engine::PrimeAgent => "Install it",
    }
}

pub(crate) fn login_fix(engine: Engine) -> &'static str {
    match engine {
        Engine::Claude => "Run `claude auth login`, or set a valid ANTHROPIC_API_KEY",
        Engine::Codex => "Run `codex login`, or set a valid key for its provider",
        Engine::Gemini => "Run `gemini` and sign in, or set a valid GEMINI_API_KEY",
        Engine::Opencode => "Run `opencode auth login`",
        Engine::Goose => "Run `goose configure`",
        Engine::Llm => "Run `llm keys set` with the provider's name",
        Engine::Antigravity | Engine::PrimeAgent => "Log in to it",
    }
}
