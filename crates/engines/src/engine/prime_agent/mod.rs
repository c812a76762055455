//! prime-agent, which takes no turns. What is here comes from documentation, not from running it.

pub(crate) mod interactive;
pub(crate) mod sessions;

use std::path::PathBuf;

use ptln_config::{ForeignFile, Format};
use ptln_process::Launcher;
use serde_json::{Value, json};

use super::setup::config_dir;
use crate::McpServer;

/// It starts no server that a project's settings name.
pub(crate) fn config_file(launcher: &Launcher) -> ForeignFile {
    ForeignFile { path: config_folder(launcher).join("settings.json"), format: Format::Json }
}

pub(crate) fn server_entry(server: &McpServer) -> Value {
    json!({"type": "stdio", "command": server.program(), "args": server.args})
}

fn config_folder(launcher: &Launcher) -> PathBuf {
    config_dir(launcher, "PRIME_AGENT_CODING_AGENT_DIR", ".prime/agent")
}
