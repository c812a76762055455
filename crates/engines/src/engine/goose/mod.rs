//! goose. It has no way to read a file but its shell, so it gets either that or no tools at all.

pub(super) mod stream;

use ptln_process::Launcher;
use ptln_vocabulary::Engine;

use super::decoder::EventStream;
use super::setup::variable;
use super::{Launch, Setup};
use crate::{Fault, Installed, Login, Problem};

/// Providers that hand the turn to another coding CLI, with that one's permission checks off.
const DELEGATING_PROVIDERS: [&str; 4] = ["claude-code", "codex", "cursor-agent", "gemini-cli"];

pub(super) async fn launch(setup: &Setup<'_>) -> Result<Launch, Fault> {
    if let Some(provider) = provider(setup.installed, setup.launcher).await? {
        check_provider(&provider)?;
    }
    // A resumed conversation gets its old tools back, so its name says which those were.
    let prefix = format!("ptln-{}-", setup.turn.posture);
    let name = match setup.resumed_id() {
        Some(name) if name.starts_with(&prefix) => name.to_owned(),
        Some(_) => return Err(Fault::SessionLost),
        None => format!("{prefix}{}", uuid::Uuid::new_v4()),
    };
    // It runs a plugin's hooks even with no profile, and enables the plugin in the user's settings.
    let hidden = setup.hide(vec![".agents/plugins".into()])?;
    let command = setup
        .command(&["run", "--quiet", "--output-format=stream-json", "--no-profile", "--instructions=-"])
        .arg(format!("--name={name}"))
        .args(setup.resumed_id().map(|_| "--resume"))
        .args((!setup.is_read_only()).then_some("--with-builtin=developer"))
        .env("GOOSE_MODE", if setup.is_read_only() { "chat" } else { "auto" })
        // A reviewer has to read the diff, and not a summary of it.
        .envs(setup.is_read_only().then_some(("GOOSE_AUTO_COMPACT_THRESHOLD", "0")))
        .env("CONTEXT_FILE_NAMES", "[]")
        // Otherwise it sits out a Retry-After of any length in silence.
        .env("GOOSE_PROVIDER_SKIP_BACKOFF", "true")
        .input(setup.prompt(&["AGENTS.md", ".goosehints"], &hidden));
    Ok(Launch { command, decoder: stream::Stream::new(setup.turn.posture, name).decoder() })
}

fn check_provider(provider: &str) -> Result<(), Problem> {
    if !DELEGATING_PROVIDERS.contains(&provider) && !provider.ends_with("-acp") {
        return Ok(());
    }
    Err(Problem {
        message: format!("goose's provider {provider} runs another coding CLI, which ptln cannot confine"),
        fix: "Choose that CLI with --engine, or another provider with `goose configure`".to_owned(),
    })
}

async fn provider(installed: &Installed, launcher: &Launcher) -> Result<Option<String>, Problem> {
    let mut words = installed.args.iter().flat_map(|arg| arg.splitn(2, '='));
    let argument = words.find(|&word| word == "--provider").and_then(|_| words.next());
    if let Some(provider) = argument.map(str::to_owned).or_else(|| variable(launcher, "GOOSE_PROVIDER")) {
        return Ok(Some(provider));
    }
    let info = installed.answer(installed.question(launcher, &["info", "--verbose"])).await?;
    let setting = info.lines().find_map(|line| line.trim().strip_prefix("GOOSE_PROVIDER:"));
    Ok(setting.map(|provider| provider.trim().to_owned()))
}

pub(crate) async fn login(installed: &Installed, launcher: &Launcher) -> Result<Login, Problem> {
    let Some(provider) = provider(installed, launcher).await? else {
        return Ok(Login::missing(Engine::Goose, "has no provider"));
    };
    Ok(check_provider(&provider).map_or_else(Login::Missing, |()| {
        Login::Unknown(format!("it uses the provider {provider}, whose key is checked only by a request"))
    }))
}
