//! goose. It has no way to read a file but its shell, so it gets either that or no tools at all.

pub(crate) mod interactive;
pub(crate) mod sessions;
pub(super) mod stream;

use std::path::PathBuf;

use ptln_config::{ForeignFile, Format};
use ptln_process::{Command, Launcher};
use ptln_vocabulary::Engine;
use serde_json::{Value, json};

use super::decoder::EventStream;
use super::setup::{config_dir, variable};
use super::{Launch, Setup};
use crate::{Fault, Installed, Login, McpServer, Problem};

/// Providers that hand the turn to another coding CLI, with that one's permission checks off.
const DELEGATING_PROVIDERS: [&str; 4] = ["claude-code", "codex", "cursor-agent", "gemini-cli"];

pub(super) async fn launch(setup: &Setup<'_>) -> Result<Launch, Fault> {
    if let Some(provider) = provider(setup.installed, setup.launcher).await? {
        check_provider(&provider)?;
    }
    // A resumed conversation gets its old tools back, so its name says which those were.
    let prefix = name_prefix(setup.turn.posture);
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
    let command =
        setup.servers().iter().try_fold(command, |command, server| with_server(setup, command, server))?;
    Ok(Launch { command, decoder: stream::Stream::new(setup.turn.posture, name).decoder() })
}

fn with_server(setup: &Setup<'_>, command: Command, server: &McpServer) -> Result<Command, Fault> {
    let extension = Extension::of(server)?;
    let flag = extension.flag(setup.launcher, setup.resumed_id())?;
    Ok(command.args(flag).env(extension.variable, extension.command_line))
}

/// goose splits its flag's value by rules of its own, and stores it to start it again on a resume. So
/// a server's command line travels in a variable, which it inherits like all the others.
struct Extension<'a> {
    name: &'a str,
    variable: String,
    command_line: String,
}

impl<'a> Extension<'a> {
    fn of(server: &'a McpServer) -> std::io::Result<Self> {
        let words = server.command_line();
        let command_line =
            shlex::try_join(words.iter().map(String::as_str)).map_err(std::io::Error::other)?;
        let name = server.name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        Ok(Self { name: &server.name, variable: format!("PARTYLINE_SERVER_{name}"), command_line })
    }

    /// Nothing if the `resumed` conversation has it already, since naming it again is an error.
    fn flag(&self, launcher: &Launcher, resumed: Option<&str>) -> Result<Option<String>, Problem> {
        let Self { name, variable, .. } = self;
        let is_stored =
            resumed.map_or(Ok(false), |session| sessions::has_extension(launcher, session, name))?;
        Ok((!is_stored).then(|| format!("--with-extension={name}:/bin/sh -c 'eval \"exec ${variable}\"'")))
    }
}

pub(crate) fn server_entry(server: &McpServer) -> Value {
    json!({"enabled": true, "type": "stdio", "name": server.name, "cmd": server.program(), "args": server.args})
}

pub(crate) fn config_file(launcher: &Launcher) -> ForeignFile {
    let folder = folder(launcher, "config", config_dir(launcher, "XDG_CONFIG_HOME", ".config"));
    ForeignFile { path: folder.join("config.yaml"), format: Format::Yaml }
}

/// Its folder of one `kind`, which is in `usual` unless the user has moved them all.
fn folder(launcher: &Launcher, kind: &str, usual: PathBuf) -> PathBuf {
    variable(launcher, "GOOSE_PATH_ROOT").map_or(usual.join("goose"), |root| PathBuf::from(root).join(kind))
}

fn name_prefix(posture: ptln_vocabulary::Posture) -> String {
    format!("ptln-{posture}-")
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
