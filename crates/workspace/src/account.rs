//! A conversation in a few pages, for an agent that was not there.
//!
//! No model writes it, since the usual reason to want one is that the model is out of reach.

use std::collections::VecDeque;
use std::fmt::Write;

use ptln_engines::interactive;
use ptln_git::Repo;
use ptln_process::Launcher;
use ptln_sessions::{Entry, Role, Session};
use ptln_vocabulary::text;

use crate::Error;
use crate::handoff::CONTINUE;

const FIRST_REQUEST_BYTES: usize = 4000;
const LATER_REQUESTS_BYTES: usize = 5000;
const ENDING_BYTES: usize = 10_000;
const MAX_PATHS: usize = 30;

/// At most about 24 KB: what the person asked for, which files changed, and how the conversation ended.
pub async fn account(session: &Session) -> Result<String, Error> {
    let (mut first, mut written) = (None, VecDeque::new());
    let (mut requests, mut ending) = (Latest::new(LATER_REQUESTS_BYTES), Latest::new(ENDING_BYTES));
    session.each_entry(|mut entry| {
        if entry.role == Role::User
            && entry.text.contains(crate::ask::PROVENANCE)
            && !entry.text.starts_with(CONTINUE)
        {
            entry.role = Role::ToolOutput;
        }
        if let Some(file) = &entry.file {
            written.retain(|it| it != file);
            written.push_front(file.clone());
            written.truncate(MAX_PATHS + 1);
        }
        if entry.role == Role::User && first.is_none() {
            first = Some(abridge(&entry.text, FIRST_REQUEST_BYTES));
            return;
        }
        // A request that drops out of the ending is still worth a few lines.
        for dropped in ending.push(shortened(entry)).into_iter().filter(|it| it.role == Role::User) {
            requests.push(Entry { text: abridge(&dropped.text, 600), ..dropped });
        }
    })?;

    let mut out = format!("An account of a conversation with {}", interactive::title(session.engine));
    out += &format!(", last active {}.\n", session.updated.format("%Y-%m-%d %H:%M UTC"));
    let mut section = |heading: &str, body: String| {
        if !body.is_empty() {
            write!(out, "\n## {heading}\n{}\n", body.trim_end()).ok();
        }
    };
    section("The user's first request", first.as_deref().map(quote).unwrap_or_default());
    let left_out = (requests.dropped > 0)
        .then(|| format!("({} left out)\n\n", text::count(requests.dropped, "request")));
    let later = requests.entries.iter().map(|entry| quote(&entry.text) + "\n");
    section("Their later requests", left_out.into_iter().chain(later).collect());
    section("Files that the agent wrote, the latest first", paths(written.iter()));
    section("The working tree now", working_tree(session).await.unwrap_or_default());
    section("How it ended", ending.entries.iter().map(told).collect());
    Ok(without_secrets(&text::printable(&out)))
}

/// `text`, with each line that seems to hold a credential taken out.
pub fn without_secrets(text: &str) -> String {
    let mut is_in_key = false;
    let lines = text.lines().filter_map(|line| {
        let was_in_key = is_in_key;
        is_in_key = (was_in_key || line.contains("PRIVATE KEY-----"))
            && !line.contains("-----END")
            && !line.is_empty();
        match ptln_memory::likely_secret(line) {
            _ if was_in_key => None,
            Some(what) => Some(format!("[withheld: {what}]")),
            None => Some(line.to_owned()),
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// The last entries that fit in a budget.
struct Latest {
    entries: VecDeque<Entry>,
    room: isize,
    dropped: usize,
}

impl Latest {
    fn new(bytes: usize) -> Self {
        Self { entries: VecDeque::new(), room: bytes as isize, dropped: 0 }
    }

    /// Gives those that no longer fit.
    fn push(&mut self, entry: Entry) -> Vec<Entry> {
        let cost = |entry: &Entry| (entry.text.len() + 2 * entry.text.lines().count() + 20) as isize;
        self.room -= cost(&entry);
        self.entries.push_back(entry);
        let mut dropped = Vec::new();
        while self.room < 0
            && let Some(oldest) = self.entries.pop_front()
        {
            self.room += cost(&oldest);
            dropped.push(oldest);
        }
        self.dropped += dropped.len();
        dropped
    }
}

fn shortened(entry: Entry) -> Entry {
    let bytes = match entry.role {
        Role::User | Role::Assistant => 3000,
        Role::ToolCall => 200,
        Role::ToolOutput => 400,
    };
    Entry { text: abridge(&entry.text, bytes), ..entry }
}

/// The start and the end of a text that is too long. A word that is cut goes whole, as half a key would pass for none.
fn abridge(whole: &str, max_bytes: usize) -> String {
    let whole = whole.trim();
    if whole.len() <= max_bytes {
        return whole.to_owned();
    }
    let (head, tail) =
        (&whole[..whole.floor_char_boundary(max_bytes * 2 / 3)], text::tail(whole, max_bytes / 3));
    let is_word = |c: char| c.is_ascii_graphic();
    format!("{}[…]{}", head.trim_end_matches(is_word), tail.trim_start_matches(is_word))
}

/// Quoted, so that nothing in it can pose as a heading or as another speaker.
fn quote(said: &str) -> String {
    text::printable(said).lines().map(|line| format!("> {line}\n")).collect()
}

fn told(entry: &Entry) -> String {
    let who = match entry.role {
        Role::User => "User",
        Role::Assistant => "Agent",
        Role::ToolCall => "Tool call",
        Role::ToolOutput => "Tool output",
    };
    format!("{who}:\n{}\n", quote(&entry.text))
}

fn paths(paths: impl Iterator<Item = impl AsRef<str>>) -> String {
    let line = |(at, path): (usize, _)| match at {
        MAX_PATHS => "- and more\n".to_owned(),
        _ => format!("- {}\n", text::headline(AsRef::<str>::as_ref(&path), 120)),
    };
    paths.take(MAX_PATHS + 1).enumerate().map(line).collect()
}

async fn working_tree(session: &Session) -> Option<String> {
    let status = Repo::discover(Launcher::direct(), session.cwd.as_ref()?).await.ok()?.status().await.ok()?;
    let branch =
        status.branch.as_ref().map_or("A detached HEAD".to_owned(), |branch| format!("Branch {branch}"));
    let changed = paths(status.paths.iter().map(|path| path.to_string_lossy()));
    let changed = if changed.is_empty() {
        "nothing uncommitted.".to_owned()
    } else {
        format!("uncommitted changes to:\n{changed}")
    };
    Some(format!("{branch} at {}, with {changed}", ptln_git::short(&status.head)))
}
