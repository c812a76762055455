//! Claude Code.
//!
//! `--restricted` makes it ignore every settings file, whose allow rules would widen a posture and
//! whose hooks would run. The user's settings that choose a login or a model are handed back to it.

pub(crate) mod interactive;
pub(crate) mod running;
pub(crate) mod sessions;
pub(super) mod stream;

use std::io::ErrorKind;
use std::path::PathBuf;

use ptln_config::{ForeignFile, Format};
use ptln_process::Launcher;
use ptln_vocabulary::{Engine, Posture, text};
use serde_json::{Map, Value, json};

use super::decoder::EventStream;
use super::setup::{config_dir, variable};
use super::{Launch, Setup};
use crate::json::Lenient;
use crate::{Fault, Installed, Login, McpServer, Problem, aside};

const KEPT_SETTINGS: [&str; 11] = [
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "forceLoginMethod",
    "forceLoginOrgUUID",
    "env",
    "model",
    "modelOverrides",
    "effortLevel",
    "alwaysThinkingEnabled",
];
const KEYS: [&str; 2] = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
const SUBSCRIPTION_TOKEN: &str = "CLAUDE_CODE_OAUTH_TOKEN";

/// Nothing from the checkout or the user's settings, and no MCP server but ours.
const HEADLESS: [&str; 5] =
    ["--print", "--output-format=stream-json", "--verbose", "--restricted", "--strict-mcp-config"];

pub(super) fn launch(setup: &Setup<'_>) -> Result<Launch, Fault> {
    let turn = setup.turn;
    let posture: &[&str] = match turn.posture {
        Posture::ReadOnly => &["--permission-mode=dontAsk", "--tools=Read,Glob,Grep"],
        Posture::Edit => &["--permission-mode=acceptEdits", "--tools=Read,Glob,Grep,Edit,Write"],
        // Approving Write in the same way would approve it outside the checkout too.
        Posture::Shell => &[
            "--permission-mode=acceptEdits",
            "--tools=Read,Glob,Grep,Edit,Write,Bash",
            "--allowedTools=Bash",
        ],
    };
    // Partial messages carry each response's usage, and show that a long one is still coming.
    let always = ["--permission-prompts=none", "--disable-slash-commands", "--include-partial-messages"];
    // In a file, because the settings can hold a key and anyone can read a command line.
    let settings = kept_settings(&user_settings(setup.launcher)?).to_string();
    let settings = aside::turn_file(turn.scratch, "claude-settings.json", settings.as_bytes())?;

    let mut command = setup
        .command(&[&HEADLESS, posture, &always].concat())
        .arg("--settings")
        .arg(settings)
        .args(server_args(setup))
        .args(setup.resumed_id().map(|id| format!("--resume={id}")))
        .args(turn.max_cost_usd.map(|cost| format!("--max-budget-usd={:.6}", cost.max(1e-6))))
        .env("CLAUDE_CODE_DISABLE_FILE_MENTIONS", "1")
        .env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
        // A background task would start further turns after the answer.
        .env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
        .input(setup.prompt(&["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"], &[]));
    if variable(setup.launcher, "CLAUDE_CODE_MAX_RETRIES").is_none() {
        command = command.env("CLAUDE_CODE_MAX_RETRIES", "4");
    }
    if turn.posture == Posture::Shell {
        command = command.env("CLAUDE_ENV_FILE", shell_prelude(setup)?);
    }
    Ok(Launch { command, decoder: stream::Stream::new(turn.posture).decoder() })
}

fn server_args(setup: &Setup<'_>) -> Vec<String> {
    let (mut entries, mut args) = (Map::new(), Vec::new());
    for server in setup.servers() {
        entries.insert(server.name.clone(), loaded_server_entry(server));
        args.push(format!("--allowedTools=mcp__{}", server.name));
    }
    if !entries.is_empty() {
        args.push(format!("--mcp-config={}", json!({"mcpServers": entries})));
    }
    args
}

/// Makes the first request wait for the server's tools.
fn loaded_server_entry(server: &McpServer) -> Value {
    let mut entry = server_entry(server);
    entry["alwaysLoad"] = true.into();
    entry
}

/// A server inherits the whole environment.
pub(crate) fn server_entry(server: &McpServer) -> Value {
    json!({"type": "stdio", "command": server.program(), "args": server.args})
}

/// A script that runs before each shell command, and takes the login out of its environment.
fn shell_prelude(setup: &Setup<'_>) -> std::io::Result<PathBuf> {
    let users =
        variable(setup.launcher, "CLAUDE_ENV_FILE").and_then(|path| fs_err::read_to_string(path).ok());
    let script = format!("{}\nunset {} {SUBSCRIPTION_TOKEN}\n", users.unwrap_or_default(), KEYS.join(" "));
    aside::turn_file(setup.turn.scratch, "claude-shell.sh", script.as_bytes())
}

fn home(launcher: &Launcher) -> PathBuf {
    config_dir(launcher, "CLAUDE_CONFIG_DIR", ".claude")
}

pub(super) fn settings_file(launcher: &Launcher) -> PathBuf {
    home(launcher).join("settings.json")
}

/// Holds the user's MCP servers. By default it lies beside the engine's folder, not in it.
pub(crate) fn config_file(launcher: &Launcher) -> ForeignFile {
    ForeignFile {
        path: config_dir(launcher, "CLAUDE_CONFIG_DIR", "").join(".claude.json"),
        format: Format::Json,
    }
}

fn user_settings(launcher: &Launcher) -> Result<Value, Problem> {
    let path = settings_file(launcher);
    let unreadable = |cause: String| Problem {
        message: format!("Claude Code's settings in {} cannot be read ({cause})", path.display()),
        fix: "Repair that file: it may say which login to use".to_owned(),
    };
    match std::fs::read_to_string(&path).map(|content| text::normalise(&content)) {
        Ok(content) if content.trim().is_empty() => Ok(Value::Null),
        Ok(content) => serde_json::from_str(&content).map_err(|error| unreadable(error.to_string())),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Value::Null),
        Err(error) => Err(unreadable(error.to_string())),
    }
}

fn kept_settings(user: &Value) -> Value {
    let mut kept: Map<_, _> =
        KEPT_SETTINGS.iter().filter_map(|&key| Some((key.to_owned(), user.get(key)?.clone()))).collect();
    // These can only narrow a posture.
    kept.insert("permissions".to_owned(), json!({"deny": user["permissions"]["deny"].items()}));
    kept.into()
}

pub(crate) async fn login(installed: &Installed, launcher: &Launcher) -> Result<Login, Problem> {
    let status = auth_status(installed, launcher, &[]).await?;
    Ok(match status["loggedIn"].as_bool() {
        Some(true) => {
            let source = status["apiKeySource"].as_str().unwrap_or(status["authMethod"].text());
            Login::Found(text::headline(source, 80))
        }
        Some(false) => Login::missing(Engine::Claude, "is not logged in"),
        None => Login::Unknown("`claude auth status` does not say".to_owned()),
    })
}

pub(crate) async fn subscription_override(
    installed: &Installed,
    launcher: &Launcher,
) -> Option<&'static str> {
    let key = KEYS.into_iter().find(|key| variable(launcher, key).is_some())?;
    let without_keys = auth_status(installed, launcher, &KEYS).await.ok()?;
    matches!(without_keys["authMethod"].text(), "claude.ai" | "oauth_token").then_some(key)
}

async fn auth_status(installed: &Installed, launcher: &Launcher, without: &[&str]) -> Result<Value, Problem> {
    let question = installed.question(launcher, &["auth", "status"]);
    let output = installed.ask(without.iter().fold(question, |command, key| command.env_remove(key))).await?;
    serde_json::from_slice(&output.stdout).map_err(|_| installed.no_answer(super::complaint(&output.stderr)))
}

pub(crate) async fn models(installed: &Installed, launcher: &Launcher) -> Result<Vec<String>, Problem> {
    let request = json!({"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}});
    let question = installed
        .question(launcher, &HEADLESS)
        .args(["--input-format=stream-json", "--no-session-persistence"])
        .input(format!("{request}\n"));
    let answer = installed.answer(question).await?;
    let mut events = answer.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let models = events.find_map(|event| event["response"]["response"]["models"].as_array().cloned());
    let models = models.ok_or_else(|| installed.no_answer("it listed no models"))?;
    Ok(models.iter().filter_map(|model| model["value"].as_str()).map(str::to_owned).collect())
}

pub(crate) fn second_model(launcher: &Launcher, builder: &str) -> Option<&'static str> {
    // A cloud account has only the models that someone enabled in it.
    let settings = user_settings(launcher).ok()?;
    let is_set = |name| variable(launcher, name).is_some() || !settings["env"][name].is_null();
    if ["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"]
        .into_iter()
        .any(is_set)
    {
        return None;
    }
    let pairs = [("opus", "sonnet"), ("sonnet", "opus"), ("haiku", "sonnet"), ("fable", "opus")];
    pairs.into_iter().find(|(family, _)| builder.contains(family)).map(|(_, second)| second)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logins_and_denials_are_kept_but_nothing_that_widens() {
        let user = json!({
            "apiKeyHelper": "get-key",
            "hooks": {"Stop": []},
            "permissions": {"allow": ["Write"], "additionalDirectories": ["/"], "deny": ["Read(.env)"]},
        });
        assert_eq!(
            kept_settings(&user),
            json!({"apiKeyHelper": "get-key", "permissions": {"deny": ["Read(.env)"]}})
        );
    }
}
