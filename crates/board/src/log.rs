//! What a card's agents, scripts and checks have printed.

use std::path::PathBuf;

use ptln_line::logs::{self, Reader};

use crate::{Board, CardId, Error};

/// Reads a task's logs as one text, with a heading for each step.
#[derive(Debug)]
pub struct Log {
    dir: Option<PathBuf>,
    /// How much of what was there already is wanted, until that has been read.
    tail: Option<u64>,
    reader: Reader,
    current: Option<PathBuf>,
}

impl Board {
    /// It starts `tail_bytes` before the end. That of a card that has not been built is empty.
    pub fn log(&self, id: &CardId, tail_bytes: u64) -> Log {
        Log { dir: self.log_dir(id), tail: Some(tail_bytes), reader: Reader::default(), current: None }
    }

    pub(crate) fn log_dir(&self, id: &CardId) -> Option<PathBuf> {
        let CardId::Task { run, index } = id else { return None };
        Some(logs::task_dir(self.line().home(), run, *index))
    }
}

impl Log {
    /// What has been printed since the last call. To follow it, call this for as long as its card is busy.
    pub fn read(&mut self) -> Result<String, Error> {
        let files = self.dir.as_ref().map(|dir| logs::list(dir, logs::READABLE)).unwrap_or_default();
        if let Some(bytes) = self.tail.take() {
            self.reader.skip_to_last(&files, bytes)?;
        }
        let mut out = String::new();
        for path in files {
            let text = self.reader.rest(&path)?;
            if !text.is_empty() && self.current.as_ref() != Some(&path) {
                let gap = if self.current.is_some() { "\n" } else { "" };
                out += &format!("{gap}── {}\n", logs::step(&path));
                self.current = Some(path);
            }
            out += &text;
        }
        Ok(out)
    }
}
