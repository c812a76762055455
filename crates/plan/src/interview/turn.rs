//! One turn of the planning agent, from its prompt to what is stored of its reply.

use ptln_line::{Consultation, Observer, Progress, Reply};
use ptln_memory::{Memory, Writer};
use ptln_vocabulary::{Author, Decision, Message, Question, Speaker, text};

use super::prompt::{self, Briefing, Situation};
use super::reply::{self, Said};
use super::{Interview, Seat};
use crate::{Assessment, Error, marks};

/// How often in one turn an agent with no tools may ask for files.
const MAX_READINGS: usize = 3;
const FILES_AT_ONCE: usize = 8;

impl Interview {
    /// `found` is what the gate says of the draft.
    pub(super) async fn take_turn(
        &mut self,
        found: &Assessment,
        observer: Observer<'_>,
    ) -> Result<(), Error> {
        let before = self.spent();
        let outcome = self.consult(found, observer).await;
        let usage = self.spent().since(&before);
        let error = match outcome {
            Ok((said, reply)) => return self.store(said, Reply { usage, ..reply }).await,
            Err(error) => error,
        };
        // What a failed turn spent still counts against the budget.
        if usage.tokens() > 0 {
            let text = text::headline(&error.to_string(), 1000);
            self.announce(Message { text, usage, ..Message::default() }).await?;
        }
        Err(error)
    }

    async fn consult(&mut self, found: &Assessment, observer: Observer<'_>) -> Result<(Said, Reply), Error> {
        let (history, briefing) = (&self.history, self.briefing().await?);
        let example = self.planner.example(&self.draft.id).await?;
        let marks = (example.latest() > 0).then(|| marks::standing(&example, example.marks.iter()));
        let situation = Situation {
            draft: &self.draft,
            found,
            marks,
            pace: history.pace(),
            is_filing: history.is_done(),
        };
        let mut whole = situation.whole(&briefing, &history.0);
        let mut news = situation.news(&history.0[history.0.partition_point(|it| it.seq <= self.seat.seen)..]);
        let (mut session, mut readings, mut is_repair) = (self.seat.session.clone(), 0, false);
        loop {
            let sequel = session.as_ref().map(|session| (session, news.as_str()));
            let reply = self.consultant.ask(Consultation { prompt: &whole, sequel }, observer).await?;
            let reason = match (reply::read(&reply.text), &briefing.files) {
                (Ok(said), _) if said.to_read.is_empty() => return Ok((said, reply)),
                (Ok(said), Some(files)) if readings < MAX_READINGS => {
                    readings += 1;
                    news = prompt::files(
                        &self.read(&said.to_read, files, observer).await,
                        readings == MAX_READINGS,
                    );
                    None
                }
                (Ok(_), _) => Some("it asks for files, and you will be shown no more".to_owned()),
                (Err(reason), _) => Some(reason),
            };
            if let Some(reason) = reason {
                if std::mem::replace(&mut is_repair, true) {
                    return Err(self.unreadable(&reason));
                }
                news = prompt::repair(&reason);
            }
            whole = whole + &prompt::reminder_of(&reply.text) + &news;
            session = reply.session;
        }
    }

    /// Only what is among the repository's `files` is shown.
    async fn read<'a>(
        &self,
        paths: &'a [String],
        files: &[String],
        observer: Observer<'_>,
    ) -> Vec<(&'a String, Option<String>)> {
        let mut texts = Vec::new();
        for path in paths.iter().take(FILES_AT_ONCE) {
            observer.watcher.see(Progress::Activity(0, &format!("> Read {path}")));
            let is_known = files.contains(path) && !path.contains('\n');
            texts.push((path, if is_known { self.consultant.read(path).await } else { None }));
        }
        texts
    }

    fn unreadable(&self, reason: &str) -> Error {
        let logs = self.consultant.log_dir().display();
        Error::Unanswered {
            message: format!("The agent's reply could not be read, twice: {reason}"),
            hint: format!("Try again, or name another --model. Its output is in {logs}"),
        }
    }

    async fn briefing(&self) -> Result<Briefing, Error> {
        let Self { planner, consultant, draft, .. } = self;
        let mut memory = Memory::open(&planner.dir, draft.thread.clone(), Writer::Person).await?;
        let checks = consultant.rules().checks.iter().map(|it| format!("- `{}`", it.command));
        let mut briefing = Briefing {
            memory: memory
                .brief(Some(&format!("{}\n{}", draft.outline.title, draft.background.idea)), &[])?
                .text,
            checks: checks.collect(),
            overlaps: self.overlaps().await?,
            ..Briefing::default()
        };
        if !consultant.engine().is_some_and(ptln_engines::reads_files) {
            briefing.files = Some(consultant.files().await?);
        }
        if let Some(parent) = &draft.parent {
            briefing.parent = Some(planner.item(parent).await?);
        }
        Ok(briefing)
    }

    async fn store(&mut self, said: Said, reply: Reply) -> Result<(), Error> {
        let Said { message: text, mut question, mut note, later, replaces_assumptions, .. } = said;
        let mut draft = self.planner.draft(&self.draft.id).await?;
        let background = &mut draft.background;
        if replaces_assumptions {
            // One that was noted during the turn is not the agent's to drop.
            background.assumptions.retain(|it| !self.draft.background.assumptions.contains(it));
        }
        for moot in std::mem::take(&mut note.withdrawn) {
            background.assumptions.retain(|it| !it.eq_ignore_ascii_case(&moot));
            if self.seat.raised(&moot).is_some() && !self.history.has_put(&moot) {
                background.questions.retain(|it| it.answer.is_some() || !it.text.eq_ignore_ascii_case(&moot));
            }
        }
        // A question that the person asked back about may be put again in other words.
        if let Some((old, new)) = self.history.pending(&self.draft).zip(question.as_ref())
            && offer_the_same(old, new)
        {
            background.questions.retain(|it| it.answer.is_some() || it.text != old.text);
        }
        let is_new =
            |it: &Decision| !background.questions.iter().any(|old| old.text.eq_ignore_ascii_case(&it.text));
        let raised: Vec<_> = later.into_iter().filter(is_new).collect();
        self.planner.on_behalf_of(Author::Agent).take_in(&mut draft, note)?;
        if let Some(asked) = &mut question {
            let questions = &mut draft.background.questions;
            // One that is put again is open again: what the person said to it was no answer.
            match questions.iter_mut().find(|known| known.text.eq_ignore_ascii_case(&asked.text)) {
                Some(known) => (asked.text, known.answer) = (known.text.clone(), None),
                None => questions.push(Question { text: asked.text.clone(), answer: None }),
            }
        }
        let from = reply.by.engine.map_or("agent".to_owned(), |engine| engine.to_string());
        let message = Message { from, question, usage: reply.usage, ..Message::new(Speaker::Agent, text) };
        self.commit(draft, message).await?;
        (self.seat.session, self.seat.seen) = (reply.session, self.history.0.last().map_or(0, |it| it.seq));
        self.seat.later.extend(raised);
        let questions = &self.draft.background.questions;
        self.seat
            .later
            .retain(|it| questions.iter().any(|open| open.answer.is_none() && open.text == it.text));
        self.seat.save(&Seat::path(&self.planner, &self.draft))
    }
}

/// Whether they have a choice in common, or neither has any.
fn offer_the_same(old: &Decision, new: &Decision) -> bool {
    let starts_with = |a: &str, b: &str| a.to_lowercase().starts_with(&b.to_lowercase());
    old.choices.iter().any(|a| new.choices.iter().any(|b| starts_with(a, b) || starts_with(b, a)))
        || old.choices.is_empty() && new.choices.is_empty()
}
