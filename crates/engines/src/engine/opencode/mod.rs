//! opencode.
//!
//! An agent of our own holds the postures. No switch stops it from running a checkout's plugins,
//! so its configuration is moved out for the turn.

pub(crate) mod interactive;
pub(crate) mod sessions;
pub(super) mod stream;

use std::path::PathBuf;

use ptln_config::{ForeignFile, Format};
use ptln_process::Launcher;
use ptln_vocabulary::{Engine, Posture};
use serde_json::{Map, Value, json};

use super::decoder::EventStream;
use super::setup::{config_dir, variable};
use super::{Launch, Setup};
use crate::{Fault, Installed, Login, McpServer, Problem, aside};

/// Of every session that a turn starts.
const TITLE: &str = "ptln";
const INLINE_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
const PROJECT_CONFIG: [&str; 3] = [".opencode", "opencode.json", "opencode.jsonc"];

/// Reading a file brings in any of these that lie beside or above it.
const INSTRUCTION_FILES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"];

pub(super) async fn launch(setup: &Setup<'_>) -> Result<Launch, Fault> {
    let (turn, installed) = (setup.turn, setup.installed);
    let users = installed.json_answer(installed.question(setup.launcher, &["debug", "config"])).await?;
    // A fresh name, so that no configuration can add rules to it.
    let agent = format!("ptln-{}", &uuid::Uuid::new_v4().simple().to_string()[..8]);

    let mut unwanted = PROJECT_CONFIG.map(PathBuf::from).to_vec();
    if setup.is_read_only() {
        unwanted.extend(aside::find_all(turn.dir, &INSTRUCTION_FILES));
    }
    // It judges a path by its spelling, so a link would take a read or a write anywhere.
    let links = if turn.posture == Posture::Shell { Vec::new() } else { aside::links_out(turn.dir)? };
    let config = config(setup, &users, &agent, permissions(turn.posture, &links))?;
    let mut hidden = setup.hide([&unwanted[..], &links].concat())?;
    hidden.retain(|path| unwanted.contains(path));

    let command = setup
        // A title spares a request for one. Only the log shows that it is waiting to retry.
        .command(&["run", "--format=json", &format!("--title={TITLE}"), "--print-logs", "--log-level=ERROR"])
        .arg(format!("--agent={agent}"))
        .arg("--dir")
        .arg(turn.dir)
        .args(setup.resumed_id().map(|id| format!("--session={id}")))
        .env(INLINE_CONFIG, config.to_string())
        .env("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
        .env("OPENCODE_DISABLE_EXTERNAL_SKILLS", "1")
        // A reviewer has to read the diff, and not a summary of it.
        .envs(setup.is_read_only().then_some(("OPENCODE_DISABLE_AUTOCOMPACT", "1")))
        .input(setup.prompt(&INSTRUCTION_FILES[..2], &hidden));
    let model = setup.model.or(users["model"].as_str()).unwrap_or_default();
    Ok(Launch { command, decoder: stream::Stream::new(turn.posture, model).decoder() })
}

/// Our settings, over any that the user passes in the same variable.
fn config(setup: &Setup<'_>, users: &Value, agent: &str, mut permissions: Value) -> Result<Value, Problem> {
    let mut config = inline_config(setup.launcher)?;
    let taken: Vec<_> =
        users["mcp"].as_object().into_iter().flat_map(Map::keys).map(String::as_str).collect();
    let mut servers: Value = taken.iter().map(|&name| (name, json!({"enabled": false}))).collect();
    for server in setup.servers_apart_from(&taken) {
        servers[&server.name] = server_entry(&server);
        permissions[format!("{}_*", server.name)] = "allow".into();
    }
    let ours = [
        ("agent", json!({agent: {"mode": "primary", "permission": permissions}})),
        ("mcp", servers),
        // Both run programs that the checkout chooses.
        ("formatter", false.into()),
        ("lsp", false.into()),
        ("share", "disabled".into()),
        ("snapshot", false.into()),
    ];
    config.extend(ours.map(|(key, value)| (key.to_owned(), value)));
    Ok(config.into())
}

fn inline_config(launcher: &Launcher) -> Result<Map<String, Value>, Problem> {
    let inline = variable(launcher, INLINE_CONFIG).unwrap_or_else(|| "{}".to_owned());
    serde_json::from_str(&inline).map_err(|error| Problem {
        message: format!("{INLINE_CONFIG} is not a plain JSON object ({error})"),
        fix: "Correct or unset it".to_owned(),
    })
}

/// A server inherits the whole environment.
pub(crate) fn server_entry(server: &McpServer) -> Value {
    json!({"type": "local", "command": server.command_line(), "enabled": true})
}

/// The last rule that matches wins. None is left at "ask", which would end the turn.
fn permissions(posture: Posture, hidden_links: &[PathBuf]) -> Value {
    let mut rules = json!({"*": "deny", "read": "allow", "glob": "allow", "grep": "allow"});
    match posture {
        Posture::ReadOnly => {}
        Posture::Edit => {
            rules["edit"] = json!({"*": "allow"});
            // These only keep a link's place free, and all rules must fit in one variable.
            let links = hidden_links.iter().take(100).filter_map(|link| link.to_str());
            for path in [".git", "*/.git"].into_iter().chain(links) {
                rules["edit"][path] = "deny".into();
                rules["edit"][format!("{path}/*")] = "deny".into();
            }
        }
        Posture::Shell => {
            rules["edit"] = "allow".into();
            rules["bash"] = "allow".into();
            // Or it refuses commands that so much as name /tmp, which protects nothing.
            rules["external_directory"] = "allow".into();
        }
    }
    rules
}

pub(super) fn config_folder(launcher: &Launcher) -> PathBuf {
    config_dir(launcher, "XDG_CONFIG_HOME", ".config").join("opencode")
}

/// It merges them all, and the first wins.
pub(crate) fn config_files(launcher: &Launcher) -> Vec<ForeignFile> {
    let file = |name| ForeignFile { path: config_folder(launcher).join(name), format: Format::Json };
    ["opencode.jsonc", "opencode.json", "config.json"].map(file).into()
}

/// It lists the models of only those providers that it has a login for.
pub(crate) async fn login(installed: &Installed, launcher: &Launcher) -> Result<Login, Problem> {
    let models = models(installed, launcher).await?;
    let mut providers: Vec<_> = models.iter().filter_map(|model| model.split('/').next()).collect();
    providers.dedup();
    Ok(if providers.is_empty() {
        Login::missing(Engine::Opencode, "has no provider")
    } else {
        Login::Found(format!("set up for {}", providers.join(", ")))
    })
}

pub(crate) async fn models(installed: &Installed, launcher: &Launcher) -> Result<Vec<String>, Problem> {
    let list = installed.answer(installed.question(launcher, &["models"])).await?;
    Ok(list.lines().filter(|line| line.contains('/')).map(str::to_owned).collect())
}
