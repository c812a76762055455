//! Codex's live sessions: whoever has one open holds a lock on `thread-writer-locks/<id>.lock`.
//!
//! Trying a lock could keep Codex from taking it, so we ask the kernel, which only Linux allows.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use ptln_process::Launcher;
use ptln_vocabulary::Engine;

use crate::interactive::Running;

pub(crate) fn folder(launcher: &Launcher) -> PathBuf {
    super::home(launcher).join("thread-writer-locks")
}

pub(crate) fn list(launcher: &Launcher) -> Vec<Running> {
    let files = std::fs::read_dir(folder(launcher)).into_iter().flatten().flatten();
    let locks = files.filter_map(|file| {
        let id = file.file_name().to_str()?.strip_suffix(".lock")?.to_owned();
        Some((id, file.metadata().ok()?.ino())).filter(|(id, _)| !id.starts_with('.'))
    });
    let table = std::cell::LazyCell::new(|| std::fs::read_to_string("/proc/locks").unwrap_or_default());
    let running = |(id, inode)| {
        let pid = table.lines().find_map(|line| holder(line, inode))?;
        Some(Running { engine: Engine::Codex, id, pid, cwd: None, activity: None, reason: None, since: None })
    };
    locks.filter_map(running).collect()
}

/// The device is not compared, since some file systems give `stat` another.
fn holder(line: &str, inode: u64) -> Option<u32> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "FLOCK", _, "WRITE", pid, file, ..] if file.rsplit(':').next()?.parse() == Ok(inode) => {
            pid.parse().ok()
        }
        _ => None,
    }
}
