//! Gemini CLI.
//!
//! No approval mode holds, because the model can leave plan mode into one that approves everything,
//! so an admin policy allows tools by name. The other switches that we need exist only as workspace
//! settings, so for the turn a `.gemini` folder of ours takes the place of the checkout's.

pub(crate) mod interactive;
pub(crate) mod servers;
pub(crate) mod sessions;
pub(super) mod stream;

use std::path::{Path, PathBuf};

use ptln_config::{ForeignFile, Format};
use ptln_process::Launcher;
use ptln_vocabulary::{Engine, Posture, text};
use serde_json::{Value, json};

use super::decoder::EventStream;
use super::setup::{config_dir, variable};
use super::{Launch, Setup};
use crate::json::Lenient;
use crate::{Fault, Installed, Login, McpServer, Problem, aside, instructions};

pub(super) const SYSTEM_POLICIES: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli/policies"
} else {
    "/etc/gemini-cli/policies"
};

/// Relative, since the flag splits its value at commas and ignores a file that is not there.
const POLICY: &str = ".gemini/ptln-policy.toml";
const CONTEXT_FILE: &str = "GEMINI.md";
/// A custom command of ours, and what it puts before the prompt.
const COMMAND: &str = "/ptln";
const PREAMBLE: &str = "The request follows the word /ptln.";

const READ_TOOLS: &[&str] = &["read_file", "list_directory", "glob", "grep_search"];
const WRITE_TOOLS: &[&str] = &["write_file", "replace"];
const SHELL_TOOLS: &[&str] = &["run_shell_command"];

pub(super) fn launch(setup: &Setup<'_>) -> Result<Launch, Fault> {
    let turn = setup.turn;
    let mut unwanted = vec![PathBuf::from(".gemini")];
    if setup.is_read_only() {
        unwanted.extend(aside::find_all(turn.dir, &[CONTEXT_FILE]));
    } else if instructions::file_within(turn.dir, CONTEXT_FILE).is_none() {
        unwanted.push(CONTEXT_FILE.into());
    }
    let hidden = setup.hide(unwanted)?;
    let links = if turn.posture == Posture::Edit { aside::links_out(turn.dir)? } else { Vec::new() };
    let servers = servers::for_turn(setup);
    let files = [
        (".gemini/.gitignore", "# This folder is ptln's until the turn ends.\n*\n".to_owned()),
        (".gemini/settings.json", settings(turn.posture, &servers).to_string()),
        (".gemini/commands/ptln.toml", format!("prompt = {PREAMBLE:?}\n")),
        (POLICY, policy(turn.posture, &turn.dir.canonicalize()?, &links, &servers)),
    ];
    aside::stand_in(turn.dir, turn.scratch, &files)?;

    let command = setup
        .command(&[
            "--output-format=stream-json",
            &format!("--admin-policy={POLICY}"),
            "--extensions=none",
            // An empty list would allow them all.
            "--allowed-mcp-server-names=ptln-none",
        ])
        .args(servers.iter().map(|server| format!("--allowed-mcp-server-names={}", server.name)))
        .envs(servers::credentials(setup))
        .args(setup.resumed_id().map(|id| format!("--resume={id}")))
        // All that this trusts is the folder that we have just written.
        .env("GEMINI_CLI_TRUST_WORKSPACE", "true")
        // Only what follows a custom command reaches the model as it is. Elsewhere `@word` pulls in a file.
        .input(format!("{COMMAND}\n{}", setup.prompt(&["AGENTS.md"], &hidden)));
    Ok(Launch {
        command,
        decoder: stream::Stream::new(turn.posture, home(setup.launcher).join("tmp")).decoder(),
    })
}

fn tools(posture: Posture) -> Vec<&'static str> {
    match posture {
        Posture::ReadOnly => READ_TOOLS.to_vec(),
        Posture::Edit => [READ_TOOLS, WRITE_TOOLS].concat(),
        Posture::Shell => [READ_TOOLS, WRITE_TOOLS, SHELL_TOOLS].concat(),
    }
}

fn settings(posture: Posture, servers: &[McpServer]) -> Value {
    json!({
        // A second lock, since a policy that it cannot load is only a warning.
        "tools": {"core": tools(posture)},
        "advanced": {"ignoreLocalEnv": true},
        "context": {"fileName": CONTEXT_FILE},
        "general": {"maxAttempts": 3},
        "hooksConfig": {"enabled": false},
        "mcpServers": servers::turn_entries(servers),
        "security": {"environmentVariableRedaction": {"enabled": true}},
        "skills": {"enabled": false},
    })
}

/// The rule with the highest priority wins.
fn policy(posture: Posture, dir: &Path, links_out: &[PathBuf], servers: &[McpServer]) -> String {
    let rule = |tools: &[&str], decision: &str, priority: u32, more: &str| {
        format!("[[rule]]\ntoolName = {tools:?}\ndecision = \"{decision}\"\npriority = {priority}\n{more}\n")
    };
    let writes = |decision: &str, priority: u32, path: &str| {
        let pattern = toml::Value::from(format!("\"file_path\":\"{path}"));
        rule(WRITE_TOOLS, decision, priority, &format!("argsPattern = {pattern}\n"))
    };
    let mut policy = rule(&["*"], "deny", 900, "")
        + &rule(&tools(posture), "allow", 950, "allowRedirection = true\nallowCommandSubstitution = true\n");
    for server in servers {
        policy += &rule(&["*"], "allow", 950, &format!("mcpName = {}\n", toml::Value::from(&*server.name)));
    }
    if posture == Posture::Edit {
        // Its own limit is the workspace, which a user's settings can extend, and which includes `.git`.
        policy += &writes("deny", 960, "[/~]");
        policy += &writes("allow", 970, &format!("{}/", literal(dir)));
        let any_folder = r#"(?:|[^"]*[/@])"#;
        policy += &writes("deny", 980, &format!(r#"{any_folder}\.(?:\.|git)["/]"#));
        for link in links_out {
            policy += &writes("deny", 980, &format!(r#"(?:|\./|{}/){}["/]"#, literal(dir), literal(link)));
        }
    }
    policy
}

/// A pattern for `path` as it is spelled inside a JSON string.
fn literal(path: &Path) -> String {
    let json = Value::from(path.to_string_lossy()).to_string();
    let escape = |c: char| if c.is_ascii_punctuation() { format!("\\x{:02x}", c as u8) } else { c.into() };
    json[1..json.len() - 1].chars().map(escape).collect()
}

/// It ignores our policy when the machine has any of its own.
pub(super) fn check_policies(folder: &Path) -> Result<(), Problem> {
    let mut files = std::fs::read_dir(folder).into_iter().flatten().flatten();
    if !files.any(|file| file.file_name().to_string_lossy().ends_with(".toml")) {
        return Ok(());
    }
    Err(Problem {
        message: format!("Gemini CLI cannot be confined while {} holds policies", folder.display()),
        fix: "Choose another engine with --engine".to_owned(),
    })
}

fn home(launcher: &Launcher) -> PathBuf {
    config_dir(launcher, "GEMINI_CLI_HOME", "").join(".gemini")
}

pub(crate) fn config_file(launcher: &Launcher) -> ForeignFile {
    ForeignFile { path: home(launcher).join("settings.json"), format: Format::Json }
}

pub(crate) fn login(launcher: &Launcher) -> Login {
    let home = home(launcher);
    let settings = fs_err::read_to_string(config_file(launcher).path).unwrap_or_else(|_| "{}".to_owned());
    let Ok(settings) = serde_json::from_str::<Value>(&text::normalise(&settings)) else {
        return Login::Unknown("its settings are not plain JSON".to_owned());
    };
    let is_set = |name: &str| variable(launcher, name).is_some();
    let other_ways = ["GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA", "GEMINI_CLI_USE_COMPUTE_ADC"];
    match settings["security"]["auth"]["selectedType"].text() {
        "" | "gemini-api-key" if is_set("GEMINI_API_KEY") => Login::Found("GEMINI_API_KEY".to_owned()),
        "oauth-personal" if home.join("oauth_creds.json").exists() => {
            Login::Found("a Google login".to_owned())
        }
        "" if !home.exists() && !other_ways.into_iter().any(is_set) => {
            Login::missing(Engine::Gemini, "has never been signed in")
        }
        _ => Login::Unknown("it has no command that checks its login".to_owned()),
    }
}

pub(crate) async fn models(installed: &Installed, launcher: &Launcher) -> Result<Vec<String>, Problem> {
    let question = installed.question(launcher, &["--list-models", "--output-format=json"]);
    let list = installed.json_answer(question).await?;
    Ok(list.items().iter().filter_map(|model| model["id"].as_str()).map(str::to_owned).collect())
}

/// Every plan that has a Pro model has Flash, but not the other way round.
pub(crate) fn second_model(builder: &str) -> Option<&'static str> {
    builder.split('-').any(|word| word == "pro" || word == "lite").then_some("flash")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn system_policies_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        assert!(check_policies(folder.path()).is_ok());
        fs_err::write(folder.path().join("company.toml"), "").unwrap();
        assert!(check_policies(folder.path()).unwrap_err().message.contains("cannot be confined"));
    }

    #[test]
    fn the_policy_is_toml_whatever_the_checkout_is_called() {
        let policy: toml::Table =
            policy(Posture::Edit, Path::new("/a \"b\"/'c' (d)\\\n"), &[], &[]).parse().unwrap();
        assert_eq!(policy["rule"].as_array().unwrap().len(), 5);
    }
}
