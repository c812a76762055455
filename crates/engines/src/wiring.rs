//! Putting an MCP server into the user's own configuration of an engine, and taking it out again.

use std::path::{Path, PathBuf};

use ptln_config::{ForeignError, ForeignFile};
use ptln_process::Launcher;
use ptln_vocabulary::Engine;
use serde_json::Value;

use crate::engine::{self, antigravity, claude, codex, gemini, goose, opencode, prime_agent};
use crate::{McpServer, Problem};

pub const CONNECTABLE: &[Engine] = &[
    Engine::Claude,
    Engine::Codex,
    Engine::Gemini,
    Engine::Opencode,
    Engine::Goose,
    Engine::Antigravity,
    Engine::PrimeAgent,
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wiring {
    pub file: PathBuf,
    pub changed: bool,
}

/// `notes` is a private folder, in which [`disconnect`] finds what it needs to restore the file exactly.
pub fn connect(
    launcher: &Launcher,
    engine: Engine,
    server: &McpServer,
    notes: &Path,
) -> Result<Wiring, Problem> {
    let config = Config::of(launcher, engine)?;
    let keys = [config.table, &server.name];
    let file = config.file_for(&keys);
    wiring(engine, file, file.set(&keys, &(config.entry)(server), notes))
}

/// An entry that [`connect`] replaced comes back.
pub fn disconnect(launcher: &Launcher, engine: Engine, name: &str, notes: &Path) -> Result<Wiring, Problem> {
    let config = Config::of(launcher, engine)?;
    let keys = [config.table, name];
    let file = config.file_for(&keys);
    wiring(engine, file, file.remove(&keys, notes))
}

/// The tables in which the user's own files list the engine's servers.
pub(crate) fn server_tables(launcher: &Launcher, engine: Engine) -> Vec<Value> {
    let Ok(config) = Config::of(launcher, engine) else { return Vec::new() };
    config.files.iter().filter_map(|file| file.get(&[config.table]).ok()?).collect()
}

/// Where and how an engine lists its servers.
struct Config {
    /// At least one, in order of precedence.
    files: Vec<ForeignFile>,
    table: &'static str,
    entry: fn(&McpServer) -> Value,
}

impl Config {
    fn of(launcher: &Launcher, engine: Engine) -> Result<Self, Problem> {
        let config = |files, table, entry| Ok(Self { files, table, entry });
        match engine {
            Engine::Claude => config(vec![claude::config_file(launcher)], "mcpServers", claude::server_entry),
            Engine::Codex => config(vec![codex::config_file(launcher)], "mcp_servers", codex::server_entry),
            Engine::Gemini => {
                config(vec![gemini::config_file(launcher)], "mcpServers", gemini::servers::entry)
            }
            Engine::Opencode => config(opencode::config_files(launcher), "mcp", opencode::server_entry),
            Engine::Goose => config(vec![goose::config_file(launcher)], "extensions", goose::server_entry),
            Engine::Antigravity => {
                config(vec![antigravity::config_file(launcher)], "mcpServers", antigravity::server_entry)
            }
            Engine::PrimeAgent => {
                config(vec![prime_agent::config_file(launcher)], "mcpServers", prime_agent::server_entry)
            }
            Engine::Llm => {
                let names: Vec<_> = CONNECTABLE.iter().map(Engine::to_string).collect();
                Err(Problem {
                    message: format!("ptln cannot give {engine} an MCP server"),
                    fix: format!("Choose one of {}", names.join(", ")),
                })
            }
        }
    }

    /// The file that has the entry, or is too damaged to tell, or else the one that the user keeps.
    fn file_for(&self, keys: &[&str]) -> &ForeignFile {
        let holder = self.files.iter().find(|file| !matches!(file.get(keys), Ok(None)));
        holder.or_else(|| self.files.iter().find(|file| file.path.exists())).unwrap_or(&self.files[0])
    }
}

fn wiring(
    engine: Engine,
    file: &ForeignFile,
    outcome: Result<bool, ForeignError>,
) -> Result<Wiring, Problem> {
    let changed = outcome.map_err(|error| Problem {
        message: format!(
            "{}'s settings in {} were left as they are: {error}",
            engine::title(engine),
            file.path.display()
        ),
        fix: match error {
            ForeignError::Layout(_) => "Make that change by hand",
            _ => "Put that right, and try again",
        }
        .to_owned(),
    })?;
    Ok(Wiring { file: file.path.clone(), changed })
}
