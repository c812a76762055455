//! Codex. Its own sandbox holds the postures, and the checkout is marked untrusted.

mod hooks;
pub(crate) mod interactive;
pub(crate) mod running;
pub(crate) mod sessions;
pub(super) mod stream;

use std::path::PathBuf;

use ptln_config::{ForeignFile, Format};
use ptln_process::Launcher;
use ptln_vocabulary::{Engine, text};
use serde_json::json;
use toml::{Table, Value};

use super::decoder::EventStream;
use super::setup::{config_dir, secret_name, variable};
use super::{Launch, Setup, complaint};
use crate::fault::quote;
use crate::json::Lenient;
use crate::{Fault, Installed, Login, McpServer, Problem};

const KEY: &str = "CODEX_API_KEY";

/// All but the last act outside the sandbox. That one waits for the network without end.
const DISABLED_FEATURES: [&str; 4] = ["hooks", "apps", "plugins", "unbounded_connection_retries"];

const OVERRIDES: [&str; 9] = [
    "approval_policy=\"never\"",
    "notify=[]",
    "web_search=\"disabled\"",
    // What a sub-agent spends is not reported.
    "agents.enabled=false",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    // Keeps keys and tokens out of the shell's environment.
    "shell_environment_policy.ignore_default_excludes=false",
    "sandbox_workspace_write.writable_roots=[]",
    // Without it, a test cannot even listen on loopback.
    "sandbox_workspace_write.network_access=true",
];

/// By default the first request goes out without the tools of a server that is slow to start.
const SERVER_PATIENCE: &str = "mcp_optional_startup_grace_ms=10000";

pub(super) async fn launch(setup: &Setup<'_>) -> Result<Launch, Fault> {
    let (installed, launcher, dir) = (setup.installed, setup.launcher, setup.turn.dir);
    let (sandbox, servers) = tokio::join!(check_sandbox(installed, launcher), servers(setup));
    sandbox?;
    let untrusted = table([dir.to_owned(), dir.canonicalize()?].map(|path| {
        (path.to_string_lossy().into_owned(), table([("trust_level".to_owned(), "untrusted".into())]))
    }));
    let overrides = [format!("projects={untrusted}"), format!("mcp_servers={}", servers?)];

    // `$name` in a prompt pulls in that skill, whatever the settings say.
    let hidden = setup.hide(vec![".agents/skills".into(), ".codex/skills".into()])?;
    let sandbox = if setup.is_read_only() { "--sandbox=read-only" } else { "--sandbox=workspace-write" };
    let command = setup
        // A rule can let a command out of the sandbox.
        .command(&["exec", "--json", sandbox, "--ignore-rules", "--skip-git-repo-check"])
        .arg("--cd")
        .arg(dir)
        .args(DISABLED_FEATURES.iter().flat_map(|feature| ["--disable", feature]))
        .args(OVERRIDES.into_iter().chain(overrides.iter().map(String::as_str)).flat_map(|pair| ["-c", pair]))
        .args(setup.servers().first().into_iter().flat_map(|_| ["-c", SERVER_PATIENCE]))
        .args(setup.resumed_id().into_iter().flat_map(|id| ["resume", id]))
        .arg("-")
        .input(setup.prompt(&["AGENTS.override.md", "AGENTS.md"], &hidden));
    // It saves its shell's environment in a file, and leaves out only what is named like a secret.
    let command = setup
        .credentials()
        .fold(command, |command, (name, value)| command.env_remove(name).env(secret_name(name), value));
    Ok(Launch { command, decoder: stream::Stream::new(home(launcher).join("sessions")).decoder() })
}

/// Where the sandbox cannot start, every command fails and the turn still ends well.
async fn check_sandbox(installed: &Installed, launcher: &Launcher) -> Result<(), Problem> {
    let args = ["sandbox", "-c", "sandbox_mode=\"read-only\"", "--", "true"];
    let output = installed.ask(installed.question(launcher, &args)).await?;
    if output.code == 0 {
        return Ok(());
    }
    Err(Problem {
        message: format!("Codex cannot start its sandbox ({})", quote(complaint(&output.stderr))),
        fix: "Get `codex sandbox -- true` to work (on Linux it needs user namespaces), or use another engine"
            .to_owned(),
    })
}

/// The turn's MCP servers. The user's run outside the sandbox, and can only be switched off by name.
async fn servers(setup: &Setup<'_>) -> Result<Value, Fault> {
    let args = ["mcp", "list", "--json", "--disable", "plugins", "--disable", "apps"];
    let users = setup.installed.json_answer(setup.installed.question(setup.launcher, &args)).await?;
    let users: Vec<_> = users.items().iter().map(|server| server["name"].text()).collect();
    let mut entries: serde_json::Map<_, _> =
        users.iter().map(|&name| (name.to_owned(), json!({"enabled": false}))).collect();
    for server in setup.servers_apart_from(&users) {
        let mut entry = server_entry(&restoring_names(&server));
        entry["default_tools_approval_mode"] = "approve".into();
        entries.insert(server.name, entry);
    }
    Ok(Value::try_from(entries).map_err(std::io::Error::other)?)
}

/// `server` behind a shell that gives its credentials their own names back.
fn restoring_names(server: &McpServer) -> McpServer {
    let exports: String =
        server.variables.iter().map(|name| format!("export {name}=\"${}\"; ", secret_name(name))).collect();
    let shell = ["-c".to_owned(), exports + "exec \"$0\" \"$@\""];
    McpServer {
        name: server.name.clone(),
        command: "/bin/sh".into(),
        args: shell.into_iter().chain(server.command_line()).collect(),
        variables: server.variables.iter().map(|name| secret_name(name)).collect(),
    }
}

/// A server gets only the variables that are named.
pub(crate) fn server_entry(server: &McpServer) -> serde_json::Value {
    json!({"command": server.program(), "args": server.args, "env_vars": server.variables, "enabled": true})
}

fn table(entries: impl IntoIterator<Item = (String, Value)>) -> Value {
    Value::Table(entries.into_iter().collect())
}

fn home(launcher: &Launcher) -> PathBuf {
    config_dir(launcher, "CODEX_HOME", ".codex")
}

pub(crate) fn config_file(launcher: &Launcher) -> ForeignFile {
    ForeignFile { path: home(launcher).join("config.toml"), format: Format::Toml }
}

/// The provider that the user chose in place of OpenAI, and the variable that holds its key.
fn custom_provider(launcher: &Launcher) -> Option<(String, Option<String>)> {
    let config = fs_err::read_to_string(config_file(launcher).path).ok()?;
    let config: Table = text::normalise(&config).parse().ok()?;
    let name = config.get("model_provider")?.as_str().filter(|&name| name != "openai")?;
    let key =
        config.get("model_providers").and_then(|providers| providers.get(name)?.get("env_key")?.as_str());
    Some((name.to_owned(), key.map(str::to_owned)))
}

pub(crate) async fn login(installed: &Installed, launcher: &Launcher) -> Result<Login, Problem> {
    // `codex login status` knows nothing of providers or of the environment.
    Ok(match custom_provider(launcher) {
        Some((_, Some(key))) if variable(launcher, &key).is_some() => Login::Found(key),
        Some((name, _)) => {
            Login::Unknown(format!("it uses the provider {name}, and no key for it is in sight"))
        }
        None if variable(launcher, KEY).is_some() => Login::Found(KEY.to_owned()),
        None => match stored_login(installed, launcher).await? {
            Some(kind) => Login::Found(kind.to_owned()),
            None if installed.args.is_empty() => Login::missing(Engine::Codex, "is not logged in"),
            None => Login::Unknown("it is not logged in, but its `args` may choose a provider".to_owned()),
        },
    })
}

pub(crate) async fn subscription_override(
    installed: &Installed,
    launcher: &Launcher,
) -> Option<&'static str> {
    variable(launcher, KEY).filter(|_| custom_provider(launcher).is_none())?;
    (stored_login(installed, launcher).await.ok()?? == "ChatGPT").then_some(KEY)
}

async fn stored_login(installed: &Installed, launcher: &Launcher) -> Result<Option<&'static str>, Problem> {
    let output = installed.ask(installed.question(launcher, &["login", "status"]).env_remove(KEY)).await?;
    let said = output.text() + &output.stderr;
    match output.code {
        0 => Ok(Some(if said.contains("ChatGPT") { "ChatGPT" } else { "a stored key" })),
        _ if said.contains("Not logged in") => Ok(None),
        _ => Err(installed.no_answer(complaint(&said))),
    }
}

/// The best comes first.
pub(crate) async fn models(installed: &Installed, launcher: &Launcher) -> Result<Vec<String>, Problem> {
    let catalogue = installed.json_answer(installed.question(launcher, &["debug", "models"])).await?;
    let mut listed: Vec<_> =
        catalogue["models"].items().iter().filter(|m| m["visibility"] == "list").collect();
    listed.sort_by_key(|model| model["priority"].count());
    Ok(listed.iter().map(|model| model["slug"].text().to_owned()).collect())
}

/// The builder's neighbour in the catalogue, which says nothing of what another provider serves.
pub(crate) async fn second_model(
    installed: &Installed,
    launcher: &Launcher,
    builder: &str,
) -> Option<String> {
    if custom_provider(launcher).is_some() {
        return None;
    }
    let models = models(installed, launcher).await.ok()?;
    let rank = models.iter().position(|model| model == builder)?;
    models.get(rank.checked_sub(1).unwrap_or(1)).cloned()
}
