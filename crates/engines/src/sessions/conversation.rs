//! Picking one session, and gathering the end of its conversation in bounded memory.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ptln_process::Launcher;
use ptln_vocabulary::{Engine, text};

use super::{Origin, Role, Scan, Scope, Transcript, scan};
use crate::{HEADLESS, Problem};

/// A conversation that an engine has saved.
#[derive(Clone, Debug)]
pub struct SessionFile {
    pub engine: Engine,
    pub id: String,
    pub cwd: Option<PathBuf>,
    pub updated: SystemTime,
    transcript: Transcript,
}

/// The newest top-level session (no sub-agents) that was held in one of `dirs` by an engine that can take
/// a turn; or, with `id`, the one whose id is or starts with it, wherever it was held. What cannot be read
/// is a problem only if nothing is found.
pub fn find_session(
    launcher: &Launcher,
    dirs: &[&Path],
    id: Option<&str>,
) -> Result<Option<SessionFile>, Problem> {
    let engines = if id.is_some() { Engine::ALL } else { HEADLESS };
    let Scan { mut transcripts, mut problems } = scan(launcher, engines, Scope::TopLevel);
    transcripts.retain(|transcript| id.is_none_or(|id| transcript.may_be(id)));
    transcripts.sort_by_key(|transcript| Reverse(transcript.modified));
    let mut sessions = transcripts.into_iter().filter_map(|transcript| {
        let mut summary = transcript.summary().map_err(|problem| problems.push(problem)).ok()??;
        transcript.annotate(&mut summary);
        let (engine, updated) = (transcript.engine, transcript.modified.into());
        let session = SessionFile { engine, id: summary.id, cwd: summary.cwd, updated, transcript };
        (summary.origin != Some(Origin::SubAgent)).then_some(session)
    });
    let real = |dir: &Path| dir.canonicalize().unwrap_or_else(|_| dir.to_owned());
    let dirs: Vec<_> = dirs.iter().map(|dir| real(dir)).collect();
    let found = match id {
        Some(id) => by_id(sessions.filter(|session| session.id.starts_with(id)).collect(), id)?,
        None => sessions.find(|session| session.cwd.as_ref().is_some_and(|cwd| dirs.contains(&real(cwd)))),
    };
    problems.pop().filter(|_| found.is_none()).map_or(Ok(found), Err)
}

fn by_id(mut found: Vec<SessionFile>, id: &str) -> Result<Option<SessionFile>, Problem> {
    if found.iter().any(|session| session.id == id) {
        found.retain(|session| session.id == id);
    }
    // One session can have several files, of which the newest came first.
    let mut ids: Vec<_> = found.iter().map(|session| text::printable(&session.id)).collect();
    ids.sort_unstable();
    ids.dedup();
    if ids.len() > 1 {
        return Err(Problem {
            message: format!(
                "Several sessions have an id that starts with `{id}`: {}",
                text::some_of(&ids, 3)
            ),
            fix: "Give more of the id".to_owned(),
        });
    }
    Ok(found.into_iter().next())
}

impl SessionFile {
    /// What the person and the agent said (no tool output, no injected context): the last `max_bytes` of it.
    pub fn conversation(&self, max_bytes: usize) -> Result<Conversation, Problem> {
        let mut recent = Recent::new(max_bytes);
        self.transcript.each_entry(|entry| {
            if matches!(entry.role, Role::User | Role::Assistant) {
                recent.push(entry.role == Role::User, &entry.text);
            }
        })?;
        Ok(recent.into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub from_user: bool,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conversation {
    /// In the whole session, not only in `messages`.
    pub user_turns: usize,
    /// Oldest first. The first may have lost its beginning.
    pub messages: Vec<Message>,
}

pub(super) struct Recent {
    max_bytes: usize,
    bytes: usize,
    user_turns: usize,
    messages: VecDeque<Message>,
}

impl Recent {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self { max_bytes, bytes: 0, user_turns: 0, messages: VecDeque::new() }
    }

    /// A message with no text is none.
    pub(super) fn push(&mut self, from_user: bool, text: &str) {
        let text = text.trim();
        if text.is_empty() {
            return;
        }
        self.user_turns += usize::from(from_user);
        self.bytes += text.len();
        self.messages.push_back(Message { from_user, text: text.to_owned() });
        while let Some(oldest) = self.messages.front().map(|message| message.text.len())
            && self.bytes - oldest >= self.max_bytes
        {
            self.bytes -= oldest;
            self.messages.pop_front();
        }
    }
}

impl From<Recent> for Conversation {
    fn from(mut recent: Recent) -> Self {
        if let Some(oldest) = recent.messages.front_mut() {
            let room = recent.max_bytes - (recent.bytes - oldest.text.len());
            oldest.text = text::tail(&oldest.text, room).to_owned();
        }
        let messages = recent.messages.into_iter().filter(|message| !message.text.is_empty()).collect();
        Self { user_turns: recent.user_turns, messages }
    }
}
