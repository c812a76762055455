//! One turn of the planning agent, from its prompt to what is stored of its reply.

use ptln_line::{Consultation, Observer, Reply};
use ptln_memory::{Memory, Writer};
use ptln_vocabulary::{Author, Engine, Message, Question, Speaker, text};

use super::prompt::{self, Briefing, Situation};
use super::reply::{self, Said};
use super::{Interview, Seat};
use crate::{Assessment, Error};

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
        let situation =
            Situation { draft: &self.draft, found, pace: history.pace(), is_filing: history.is_done() };
        let whole = situation.whole(&briefing, &history.0);
        let news = situation.news(&history.0[history.0.partition_point(|it| it.seq <= self.seat.seen)..]);
        let sequel = self.seat.session.as_ref().map(|session| (session, news.as_str()));
        let first = self.consultant.ask(Consultation { prompt: &whole, sequel }, observer).await?;
        let reason = match reply::read(&first.text) {
            Ok(said) => return Ok((said, first)),
            Err(reason) => reason,
        };

        let (whole, repair) = (whole + &prompt::repair_of(&first.text, &reason), prompt::repair(&reason));
        let sequel = first.session.as_ref().map(|session| (session, repair.as_str()));
        let second = self.consultant.ask(Consultation { prompt: &whole, sequel }, observer).await?;
        let unreadable = |reason| Error::Unanswered {
            message: format!("The agent's reply could not be read, twice: {reason}"),
            hint: format!(
                "Try again, or name another --model. Its output is in {}",
                self.consultant.log_dir().display()
            ),
        };
        reply::read(&second.text).map(|said| (said, second)).map_err(unreadable)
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
        if consultant.engine() == Some(Engine::Llm) {
            briefing.files = Some(consultant.files().await?);
        }
        if let Some(parent) = &draft.parent {
            briefing.parent = Some(planner.item(parent).await?);
        }
        Ok(briefing)
    }

    async fn store(&mut self, said: Said, reply: Reply) -> Result<(), Error> {
        let Said { message: text, mut question, note } = said;
        let mut draft = self.planner.draft(&self.draft.id).await?;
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
        self.seat.save(&Seat::path(&self.planner, &self.draft))
    }
}
