//! Each task's folder of logs: one numbered file for each step.

use std::io;
use std::path::{Path, PathBuf};

use ptln_config::Home;
use ptln_engines::Event;
use ptln_process::{CappedLog, Mask};

/// The extension of a readable log.
pub const READABLE: &str = "log";
/// The extension of an agent's output exactly as it came.
pub const RAW: &str = "raw";

pub fn task_dir(home: &Home, run_id: &str, index: u32) -> PathBuf {
    home.run_dir(run_id).join(format!("{index:02}"))
}

/// The logs in `dir` that have this extension, oldest first.
pub fn list(dir: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let mut logs: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|it| it == extension))
        .collect();
    logs.sort();
    logs
}

pub(crate) fn start(dir: &Path, step: &str, mask: &Mask) -> io::Result<(CappedLog, PathBuf)> {
    fs_err::create_dir_all(dir)?;
    let path = dir.join(format!("{:04}-{step}.{READABLE}", list(dir, READABLE).len() + 1));
    Ok((CappedLog::append_to(&path)?.masked(mask), path))
}

/// What a readable log says of an agent's event, if anything.
pub(crate) fn line_of(event: &Event) -> Option<String> {
    Some(match event {
        Event::Text(text) => text.clone(),
        Event::Tool { name, detail } => format!("> {name} {detail}\n"),
        Event::ToolFailed { name, message } => format!("! {name}: {message}\n"),
        Event::Notice(notice) => format!("! {notice}\n"),
        Event::Session(_) | Event::Model(_) | Event::Usage(_) => return None,
    })
}
