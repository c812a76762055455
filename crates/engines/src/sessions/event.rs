//! What a record can say, in one shape for every engine.

use chrono::{DateTime, NaiveDateTime, Utc};
use ptln_vocabulary::Usage;
use serde_json::Value;

use super::{Entry, Origin, Role};

pub(crate) enum Event<'a> {
    Id(&'a str),
    Cwd(&'a str),
    Branch(&'a str),
    Model(&'a str),
    /// A name that the user gave.
    Name(&'a str),
    /// One that the engine made up.
    Title(&'a str),
    Time(DateTime<Utc>),
    Origin(Origin),
    Parent(&'a str),
    Archived(bool),
    /// Whether the agent's turn is over, where that does not follow from who spoke.
    Finished(bool),
    /// The conversation begins with this many bytes of another session's file.
    Continues {
        id: &'a str,
        bytes: u64,
    },
    /// The file has a copy of that session's records.
    Copies(&'a str),
    Said(Entry),
    /// Worth finding, but as a rule also `Said` by another record.
    Echo(Entry),
    /// What one request used. A later one with the same `id`, in any session, is the same request.
    Spent {
        id: &'a str,
        usage: Usage,
    },
    /// What the session has used so far, and the latest request's part in that.
    SpentSoFar {
        total: Usage,
        last: Usage,
    },
    /// What the session and its sub-agents have cost so far on one model.
    CostSoFar {
        model: &'a str,
        usd: f64,
    },
}

pub(crate) trait Sink {
    fn take(&mut self, event: Event<'_>);

    /// Whether a line is worth parsing.
    fn wants(&self, _line: &[u8]) -> bool {
        true
    }

    fn is_full(&self) -> bool {
        false
    }

    /// Whether it is worth a second pass to leave out what later records take back.
    fn wants_revisions(&self) -> bool {
        true
    }

    /// Whether it needs all of a huge record, which is then told several times, with a part in each.
    fn is_thorough(&self) -> bool {
        false
    }
}

impl<F: FnMut(Event<'_>)> Sink for F {
    fn take(&mut self, event: Event<'_>) {
        self(event);
    }
}

impl dyn Sink + '_ {
    /// Tells `event` if `value` is a string with something in it.
    pub(crate) fn text<'a>(&mut self, event: fn(&'a str) -> Event<'a>, value: &'a Value) {
        if let Some(text) = value.as_str().filter(|text| !text.is_empty()) {
            self.take(event(text));
        }
    }

    /// `value` is RFC 3339, or SQLite's way of writing UTC, or milliseconds since 1970.
    pub(crate) fn time(&mut self, value: &Value) {
        let written = |text: &str| {
            let plain = || {
                Some(
                    NaiveDateTime::parse_from_str(text, "%F %T%.f").or_else(|_| text.parse()).ok()?.and_utc(),
                )
            };
            DateTime::parse_from_rfc3339(text).ok().map(|time| time.to_utc()).or_else(plain)
        };
        let counted = value.as_i64().and_then(DateTime::from_timestamp_millis);
        if let Some(time) = counted.or_else(|| written(value.as_str()?)) {
            self.take(Event::Time(time));
        }
    }

    /// A message with no text is none.
    pub(crate) fn say(&mut self, role: Role, text: &str) {
        if !text.trim().is_empty() {
            self.take(Event::Said(Entry::new(role, text)));
        }
    }

    pub(crate) fn call(&mut self, tool: &str, arguments: &Value) {
        self.take(Event::Said(Entry::call(tool, arguments)));
    }
}
