//! The instructions, servers and skills that an engine finds in a directory, read from its files.

use std::path::{Path, PathBuf};

use ptln_config::{ForeignFile, Format};
use ptln_process::Launcher;
use ptln_vocabulary::{Engine, text};
use serde_json::Value;

use super::ui;
use crate::engine::claude;
use crate::wiring;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Equipment {
    /// The user's own first, and then the project's from the top down.
    pub instruction_files: Vec<PathBuf>,
    pub servers: Vec<String>,
    pub skills: Vec<String>,
}

/// Where an engine looks. A relative path is tried in each folder from the repository's top down.
#[derive(Default)]
pub(crate) struct Places {
    /// Of each list, it reads the first that exists.
    pub(crate) instructions: Vec<Vec<PathBuf>>,
    /// The project's files, with the table that lists servers.
    pub(crate) servers: &'static [(&'static str, Format, &'static str)],
    pub(crate) skills: Vec<PathBuf>,
}

/// Gives names only. A file that cannot be read adds nothing.
pub fn equipment(launcher: &Launcher, engine: Engine, dir: &Path) -> Equipment {
    let places = (ui(engine).places)(launcher);
    let mut found = Equipment::default();
    for folder in folders(dir) {
        for choices in &places.instructions {
            let file = choices.iter().map(|name| folder.join(name)).find(|path| path.is_file());
            let new = file.filter(|file| !found.instruction_files.contains(file));
            found.instruction_files.extend(new);
        }
        found.skills.extend(places.skills.iter().flat_map(|name| skills_in(&folder.join(name))));
    }
    found.servers = server_tables(launcher, engine, dir).iter().flat_map(enabled_servers).collect();
    for names in [&mut found.servers, &mut found.skills] {
        names.sort_unstable();
        names.dedup();
    }
    found
}

/// The tables in which the user's files and the project's list servers.
pub(super) fn server_tables(launcher: &Launcher, engine: Engine, dir: &Path) -> Vec<Value> {
    let (mut tables, folders) = (wiring::server_tables(launcher, engine), folders(dir));
    if engine == Engine::Claude {
        tables.extend(claude::interactive::private_servers(launcher, folders[0]));
    }
    for &(name, format, table) in (ui(engine).places)(launcher).servers {
        let files = folders.iter().map(|folder| ForeignFile { path: folder.join(name), format });
        tables.extend(files.filter_map(|file| file.get(&[table]).ok()?));
    }
    tables
}

/// From the repository's top down to `dir`.
fn folders(dir: &Path) -> Vec<&Path> {
    let depth = dir.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let mut folders: Vec<_> = dir.ancestors().take(depth + 1).collect();
    folders.reverse();
    folders
}

fn enabled_servers(table: &Value) -> impl Iterator<Item = String> {
    // goose lists its own tools in the same table.
    let is_server = |entry: &Value| !matches!(entry["type"].as_str(), Some("builtin" | "platform"));
    let entries = table.as_object().into_iter().flatten();
    entries
        .filter(move |(_, entry)| entry["enabled"] != false && entry["disabled"] != true && is_server(entry))
        .map(|(name, _)| text::headline(name, 80))
}

fn skills_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let skills = entries.filter(|entry| entry.path().join("SKILL.md").is_file());
    skills.map(|entry| text::headline(&entry.file_name().to_string_lossy(), 80)).collect()
}
