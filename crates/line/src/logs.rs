//! Each task's folder of logs: one numbered file for each step.

use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom};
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

/// The name of the step that wrote `log`.
pub fn step(log: &Path) -> String {
    let stem = log.file_stem().unwrap_or_default().to_string_lossy();
    stem.split_once('-').map_or(&*stem, |(_, step)| step).to_owned()
}

/// Remembers how far each file has been read.
#[derive(Debug, Default)]
pub struct Reader(HashMap<PathBuf, u64>);

impl Reader {
    pub fn rest(&mut self, path: &Path) -> io::Result<String> {
        let (offset, mut bytes) = (self.0.entry(path.to_owned()).or_default(), Vec::new());
        let mut file = fs_err::File::open(path)?;
        file.seek(SeekFrom::Start(*offset))?;
        *offset += file.read_to_end(&mut bytes)? as u64;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Passes over all but the last `bytes` of `logs` taken together.
    pub fn skip_to_last(&mut self, logs: &[PathBuf], mut bytes: u64) -> io::Result<()> {
        for path in logs.iter().rev() {
            let length = fs_err::metadata(path)?.len();
            self.0.insert(path.clone(), length.saturating_sub(bytes));
            bytes = bytes.saturating_sub(length);
        }
        Ok(())
    }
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
