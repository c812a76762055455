//! Antigravity CLI, which takes no turns. What is here comes from documentation, not from running it.

pub(crate) mod interactive;
pub(crate) mod sessions;

use ptln_config::{ForeignFile, Format};
use ptln_process::Launcher;
use serde_json::{Value, json};

use super::setup::user_home;
use crate::McpServer;

pub(crate) fn config_file(launcher: &Launcher) -> ForeignFile {
    ForeignFile { path: user_home(launcher).join(".gemini/config/mcp_config.json"), format: Format::Json }
}

pub(crate) fn server_entry(server: &McpServer) -> Value {
    json!({"command": server.program(), "args": server.args})
}
