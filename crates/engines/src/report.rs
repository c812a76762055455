//! What is known of a turn so far. Decoders write it, and the runner acts on it.

use std::time::Duration;

use ptln_vocabulary::{Engine, Posture, Session, Usage, text};
use serde_json::Value;
use tokio::time::Instant;

use crate::{Event, Fault};

pub(crate) const MAX_REPLY_BYTES: usize = 256 << 10;

/// How long an engine may go on running after its final event.
const LINGER: Duration = Duration::from_secs(10);

/// How long an engine may sit out a limit in silence. A longer wait is the caller's to schedule.
pub(crate) const LIMIT_PATIENCE: Duration = Duration::from_secs(15);

/// The same for other failed requests. Longer, because a retry that works may be silent at first.
const RETRY_PATIENCE: Duration = Duration::from_secs(120);

#[derive(Default)]
pub(crate) struct Report {
    /// Not yet sent.
    pub(crate) events: Vec<Event>,
    pub(crate) session: Option<Session>,
    /// Whether anything printed was recognisably the engine's stream.
    pub(crate) understood: bool,
    pub(crate) outcome: Option<Result<(), Fault>>,
    /// When to stop waiting for the engine to exit by itself.
    pub(crate) give_up_at: Option<Instant>,
    aborted: bool,
    retries: u32,
    max_wait: Option<Duration>,
    /// When the run of failed requests began.
    failing_since: Option<Instant>,
    reply: String,
    model: String,
}

impl Report {
    pub(crate) fn resuming(session: Option<&Session>) -> Self {
        Self { session: session.cloned(), ..Self::default() }
    }

    pub(crate) fn waiting_at_most(self, max_wait: Duration) -> Self {
        Self { max_wait: Some(max_wait), ..self }
    }

    /// Names the conversation. An engine that quietly began another one than we asked for is stopped.
    pub(crate) fn session(&mut self, engine: Engine, id: &str) {
        match &self.session {
            _ if id.is_empty() => {}
            Some(session) if session.id == id => {}
            Some(_) => self.abort(Fault::SessionLost),
            None => {
                let session = Session { engine, id: id.to_owned(), counted: Usage::default() };
                self.events.push(Event::Session(session.clone()));
                self.session = Some(session);
            }
        }
    }

    pub(crate) fn model(&mut self, model: &str) {
        if !model.is_empty() && model != self.model {
            model.clone_into(&mut self.model);
            self.events.push(Event::Model(text::headline(model, 200)));
        }
    }

    /// A whole message, which replaces the reply.
    pub(crate) fn message(&mut self, message: &str) {
        self.forget_reply();
        self.text(message);
        self.end_line();
    }

    /// More of the current message.
    pub(crate) fn text(&mut self, piece: &str) {
        if piece.is_empty() {
            return;
        }
        self.progress();
        self.reply.push_str(piece);
        if self.reply.len() > 2 * MAX_REPLY_BYTES {
            self.reply.drain(..self.reply.ceil_char_boundary(self.reply.len() - MAX_REPLY_BYTES));
        }
        self.events.push(Event::Text(piece.to_owned()));
    }

    /// What was said so far was not the last message after all.
    pub(crate) fn forget_reply(&mut self) {
        self.end_line();
        self.reply.clear();
    }

    pub(crate) fn end_line(&mut self) {
        if !self.reply.is_empty() && !self.reply.ends_with('\n') {
            self.reply.push('\n');
            self.events.push(Event::Text("\n".to_owned()));
        }
    }

    pub(crate) fn reply(&self) -> &str {
        text::tail(&self.reply, MAX_REPLY_BYTES)
    }

    pub(crate) fn tool(&mut self, name: &str, arguments: &Value) {
        self.progress();
        self.forget_reply();
        let detail = tool_detail(arguments);
        self.events.push(Event::Tool { name: text::headline(name, 80), detail: text::headline(detail, 200) });
    }

    pub(crate) fn tool_failed(&mut self, name: &str, message: &str) {
        let (name, message) = (text::headline(name, 80), text::headline(message, 300));
        self.events.push(Event::ToolFailed { name, message });
    }

    pub(crate) fn notice(&mut self, notice: &str) {
        self.events.push(Event::Notice(text::headline(notice, 400)));
    }

    /// What the conversation has spent, as far as it was reported.
    pub(crate) fn counted(&self) -> Usage {
        self.session.as_ref().map(|session| session.counted).unwrap_or_default()
    }

    pub(crate) fn spent(&mut self, more: Usage) {
        if more.tokens() == 0 && more.cost_usd.is_none_or(|cost| cost <= 0.0) {
            return;
        }
        self.events.push(Event::Usage(more));
        if let Some(session) = &mut self.session {
            session.counted += more;
            self.events.push(Event::Session(session.clone()));
        }
    }

    /// For engines whose figures run on over every turn of a conversation.
    pub(crate) fn spent_in_all(&mut self, total: Usage) {
        self.spent(total.since(&self.counted()));
    }

    /// The model answered, so any earlier outcome or failed request is out of date.
    pub(crate) fn progress(&mut self) {
        if !self.aborted {
            (self.outcome, self.give_up_at, self.retries) = (None, None, 0);
        }
    }

    /// A request failed and the engine means to try again. Unless it gets further, `fault` stands.
    pub(crate) fn retrying(&mut self, fault: Fault) {
        // This news may come on stderr, and be read after the final event on stdout.
        if self.outcome.is_some() && self.retries == 0 {
            return;
        }
        let (tries, patience) = match &fault {
            // One more try lets an expired token be refreshed.
            Fault::Entitlement(_) => (2, LIMIT_PATIENCE),
            Fault::RateLimited { resets_at: Some(time), .. }
                if *time > chrono::Utc::now() + LIMIT_PATIENCE =>
            {
                (1, LIMIT_PATIENCE)
            }
            Fault::RateLimited { .. } => (4, LIMIT_PATIENCE),
            _ => (u32::MAX, RETRY_PATIENCE),
        };
        self.retries = self.retries.saturating_add(1);
        self.failing_since.take_if(|_| self.retries == 1);
        let failing_for = self.failing_since.get_or_insert_with(Instant::now).elapsed();
        if self.retries >= tries || self.max_wait.is_some_and(|limit| failing_for > limit) {
            return self.abort(fault);
        }
        if self.retries == 1 {
            self.notice("A request to the model failed, and the engine is trying again");
        }
        self.settle(Err(fault), patience);
    }

    /// The engine's final word.
    pub(crate) fn finish(&mut self, outcome: Result<(), Fault>) {
        self.end_line();
        self.retries = 0;
        self.settle(outcome, LINGER);
    }

    /// Stops the engine now. Nothing that it says afterwards changes the outcome.
    pub(crate) fn abort(&mut self, fault: Fault) {
        self.settle(Err(fault), Duration::ZERO);
        self.aborted = true;
    }

    /// The engine offers or ran a tool that `posture` forbids.
    pub(crate) fn breach(&mut self, engine: Engine, posture: Posture, evidence: &str) {
        self.abort(Fault::incompatible(engine, &format!("does not hold the {posture} posture"), evidence));
    }

    fn settle(&mut self, outcome: Result<(), Fault>, wait: Duration) {
        if !self.aborted {
            (self.outcome, self.give_up_at) = (Some(outcome), Some(Instant::now() + wait));
        }
    }
}

/// The argument that says most about a call.
pub(crate) fn tool_detail(arguments: &Value) -> &str {
    const TELLING: [&str; 6] = ["command", "pattern", "file_path", "filePath", "path", "dir_path"];
    TELLING.iter().find_map(|key| arguments[key].as_str()).unwrap_or_default()
}
