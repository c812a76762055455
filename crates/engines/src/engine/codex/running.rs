//! Codex's live sessions: whoever has one open holds `thread-writer-locks/<id>.lock`.
//!
//! Trying a lock could keep Codex from taking it, so we look at its open files, which only Linux allows.

use std::path::{Path, PathBuf};

use ptln_process::Launcher;
use ptln_vocabulary::Engine;

use crate::interactive::Running;

pub(crate) fn folder(launcher: &Launcher) -> PathBuf {
    super::home(launcher).join("thread-writer-locks")
}

pub(crate) fn list(launcher: &Launcher) -> Vec<Running> {
    let Ok(folder) = folder(launcher).canonicalize() else { return Vec::new() };
    if !entries(&folder).any(|lock| session_of(&lock).is_some()) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for process in entries(Path::new("/proc")) {
        let Some(pid) = process.file_name().and_then(|name| name.to_str()?.parse().ok()) else { continue };
        if !std::fs::read(process.join("comm")).is_ok_and(|name| name.starts_with(b"codex")) {
            continue;
        }
        let files = entries(&process.join("fd")).filter_map(|descriptor| descriptor.read_link().ok());
        let ids = files.filter(|file| file.starts_with(&folder)).filter_map(|lock| session_of(&lock));
        let engine = Engine::Codex;
        found.extend(ids.map(|id| Running { engine, id, pid, cwd: None, activity: None, reason: None }));
    }
    found
}

fn session_of(lock: &Path) -> Option<String> {
    lock.file_name()?.to_str()?.strip_suffix(".lock").filter(|id| !id.starts_with('.')).map(str::to_owned)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
