//! What a list shows of a session, read from the two ends of its transcript.

use std::ops::ControlFlow;
use std::path::PathBuf;

use chrono::serde::ts_milliseconds_option;
use chrono::{DateTime, SubsecRound, Utc};
use memchr::memmem;
use ptln_vocabulary::text;
use serde::{Deserialize, Serialize};

use super::{Event, Role, Sink, Transcript, WHOLE, format, records, unreadable};
use crate::Problem;

const MAX_TITLE_CHARS: usize = 200;
/// Claude Code repeats a session's name often enough for it to be within this much of the end.
const END_BYTES: u64 = 64 << 10;
/// A session in which this many things happen before any prompt has none.
const MAX_EVENTS_BEFORE_PROMPT: usize = 2000;
/// The last message is looked for in no more steps of [`END_BYTES`] or one line.
const MAX_STEPS_BACK: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Person,
    /// Started by a program, `ptln` included.
    Automated,
    SubAgent,
}

/// Names and prompts are one printable line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub id: String,
    /// What the user called it in the engine.
    pub name: Option<String>,
    /// What the engine called it.
    pub title: Option<String>,
    /// The first one.
    pub prompt: Option<String>,
    /// Where it began.
    pub cwd: Option<PathBuf>,
    pub branch: Option<String>,
    pub model: Option<String>,
    #[serde(with = "ts_milliseconds_option")]
    pub started: Option<DateTime<Utc>>,
    #[serde(with = "ts_milliseconds_option")]
    pub updated: Option<DateTime<Utc>>,
    pub origin: Option<Origin>,
    pub parent: Option<String>,
    pub archived: Option<bool>,
    /// Whether the agent's turn looks over. `None` if nothing has been said.
    pub finished: Option<bool>,
}

impl Transcript {
    /// `None` if it holds no session. It stands for as long as the `version` does.
    pub fn summary(&self) -> Result<Option<Summary>, Problem> {
        let mut head = Head { stops: self.is_lines() || self.row.is_some(), ..Head::default() };
        let head_end = self.read(WHOLE, &mut head)?;
        let mut summary = head.summary;
        summary.prompt = summary.prompt.or(head.echoed_prompt);
        if self.is_lines() {
            summary.continue_with(self.ending(head_end).map_err(|error| unreadable(&self.path, error))?);
        }
        format(self.engine).describe(self, &mut summary)?;
        if summary.prompt.is_none()
            && summary.title.is_none()
            && let Some((base, _)) = self.base()?
        {
            let mut head = Head { stops: true, ..Head::default() };
            base.read(WHOLE, &mut head)?;
            summary.prompt = head.summary.prompt.or(head.echoed_prompt);
        }
        let is_session = summary.cwd.is_some() || summary.finished.is_some();
        Ok((is_session && !summary.id.is_empty()).then_some(summary))
    }

    /// Adds what the engine keeps apart, which can change while the transcript does not.
    pub fn annotate(&self, summary: &mut Summary) {
        let Some(notes) = &self.notes else { return };
        let by_folder = || self.path.iter().rev().find_map(|folder| notes.get(folder.to_str()?));
        if let Some(note) = notes.get(&summary.id).or_else(|| summary.cwd.is_none().then(by_folder)?) {
            summary.name = note.name.as_deref().and_then(line).or(summary.name.take());
            summary.cwd = summary.cwd.take().or_else(|| note.cwd.clone());
        }
    }

    /// What the last lines after `head_end` say. They are parsed from the last, and only if they can add to it.
    fn ending(&self, head_end: u64) -> std::io::Result<Summary> {
        let (format, mut ending, mut end) = (format(self.engine), Summary::default(), self.size);
        let model = memmem::Finder::new("\"model");
        let titles: Vec<_> = format.title_marks().iter().map(memmem::Finder::new).collect();
        for _ in 0..MAX_STEPS_BACK {
            if end <= head_end || ending.finished.is_some() {
                break;
            }
            let from = end.saturating_sub(END_BYTES);
            let start = if from <= head_end { head_end } else { records::line_start(&self.path, from)? };
            let (mut bytes, mut lines) = (Vec::with_capacity(END_BYTES as usize), Vec::new());
            records::lines(&self.path, start..end, false, |_, line| {
                lines.push(bytes.len()..bytes.len() + line.len());
                bytes.extend_from_slice(line);
                ControlFlow::Continue(())
            })?;
            for line in lines.into_iter().rev().map(|line| &bytes[line]) {
                let can_add = ending.finished.is_none()
                    || ending.model.is_none() && model.find(line).is_some()
                    || ending.name.is_none() && titles.iter().any(|title| title.find(line).is_some());
                if can_add {
                    let mut earlier = Summary::default();
                    records::in_line(line).iter().for_each(|record| format.decode(record, &mut earlier));
                    earlier.continue_with(ending);
                    ending = earlier;
                }
            }
            end = start;
        }
        Ok(Summary { prompt: None, ..ending })
    }
}

impl Summary {
    fn continue_with(&mut self, later: Self) {
        let earlier = std::mem::take(self);
        *self = Self {
            id: if earlier.id.is_empty() { later.id } else { earlier.id },
            name: later.name.or(earlier.name),
            title: later.title.or(earlier.title),
            prompt: earlier.prompt.or(later.prompt),
            cwd: earlier.cwd.or(later.cwd),
            branch: later.branch.or(earlier.branch),
            model: later.model.or(earlier.model),
            started: earlier.started.or(later.started),
            updated: later.updated.max(earlier.updated),
            origin: origin(earlier.origin, later.origin),
            parent: earlier.parent.or(later.parent),
            archived: later.archived.or(earlier.archived),
            finished: later.finished.or(earlier.finished),
        };
    }
}

/// A session that a program started is a person's once they have taken it up.
fn origin(earlier: Option<Origin>, later: Option<Origin>) -> Option<Origin> {
    if earlier == Some(Origin::Automated) && later == Some(Origin::Person) {
        later
    } else {
        earlier.or(later)
    }
}

pub(super) fn line(text: &str) -> Option<String> {
    Some(text::headline(text, MAX_TITLE_CHARS)).filter(|line| !line.is_empty())
}

impl Sink for Summary {
    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Id(id) if self.id.is_empty() => id.clone_into(&mut self.id),
            Event::Cwd(cwd) if self.cwd.is_none() => self.cwd = Some(cwd.into()),
            Event::Parent(id) if self.parent.is_none() => self.parent = Some(id.to_owned()),
            Event::Branch(branch) => self.branch = line(branch),
            Event::Model(model) => self.model = line(model),
            Event::Name(name) => self.name = line(name),
            Event::Title(title) => self.title = line(title),
            Event::Time(time) => {
                // As it is when cached.
                let time = time.trunc_subsecs(3);
                self.started = self.started.or(Some(time));
                self.updated = self.updated.max(Some(time));
            }
            Event::Origin(later) => self.origin = origin(self.origin, Some(later)),
            Event::Archived(archived) => self.archived = Some(archived),
            Event::Finished(finished) => self.finished = Some(finished),
            Event::Said(entry) => {
                self.finished = Some(entry.role == Role::Assistant);
                if entry.role == Role::User && self.prompt.is_none() {
                    self.prompt = line(&entry.text);
                }
            }
            _ => {}
        }
    }
}

/// Reads up to the first prompt, or everything if the end cannot be read by itself.
#[derive(Default)]
struct Head {
    summary: Summary,
    /// Stands in where no prompt is said.
    echoed_prompt: Option<String>,
    events: usize,
    stops: bool,
}

impl Sink for Head {
    fn take(&mut self, event: Event<'_>) {
        self.events += 1;
        if let Event::Echo(entry) = &event
            && entry.role == Role::User
            && self.echoed_prompt.is_none()
        {
            self.echoed_prompt = line(&entry.text);
        }
        self.summary.take(event);
    }

    fn wants_revisions(&self) -> bool {
        false
    }

    fn is_full(&self) -> bool {
        self.stops && (self.summary.prompt.is_some() || self.events > MAX_EVENTS_BEFORE_PROMPT)
    }
}
