//! What an interview's latest messages say is to happen next. A resumed one has nothing else to go by.

use ptln_vocabulary::{Decision, Draft, Message, Speaker, words};

words! {
    /// What a person can say besides an answer.
    Directive {
        Quick = "/quick",
        Deep = "/deep",
        Done = "/done",
    }
}

/// How much the agent is to ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Usual,
    Quick,
    Deep,
}

/// Oldest first.
pub(super) struct History(pub(super) Vec<Message>);

impl History {
    pub(super) fn pace(&self) -> Pace {
        self.wishes().0
    }

    /// Whether a `/done` still holds.
    pub(super) fn is_done(&self) -> bool {
        self.wishes().1
    }

    /// A wish for filing outlasts the taking of a choice. A person's own words may be second thoughts and end it,
    /// except that `/done` outlasts the answer to a question that had no choices.
    fn wishes(&self) -> (Pace, bool) {
        let (mut pace, mut is_done, mut asked) = (Pace::Usual, false, None);
        for message in &self.0 {
            match directive(message) {
                Some(Directive::Quick) => (pace, is_done) = (Pace::Quick, false),
                Some(Directive::Deep) => (pace, is_done) = (Pace::Deep, false),
                Some(Directive::Done) => is_done = true,
                None if message.speaker != Speaker::Person => asked = message.question.as_ref().or(asked),
                None if asked.is_some_and(|it| it.choices.contains(&message.text)) => asked = None,
                None => {
                    is_done &= asked.is_some_and(|it| it.choices.is_empty());
                    asked = asked.filter(|_| is_question(&message.text));
                    if pace == Pace::Quick {
                        pace = Pace::Usual;
                    }
                }
            }
        }
        (pace, is_done)
    }

    /// Whether the person has asked something that the agent has yet to reply to.
    pub(super) fn is_asked_back(&self) -> bool {
        let since_asked = self.since_last(Speaker::Agent).take_while(|it| it.question.is_none());
        since_asked.filter(|it| it.speaker == Speaker::Person).any(|it| is_question(&it.text))
    }

    pub(super) fn has_put(&self, question: &str) -> bool {
        self.0.iter().filter_map(|it| it.question.as_ref()).any(|it| it.text.eq_ignore_ascii_case(question))
    }

    /// Whether there is anything that the agent has yet to take in.
    pub(super) fn awaits_agent(&self) -> bool {
        let mut said = self.since_last(Speaker::Agent).filter(|it| it.speaker == Speaker::Person);
        let is_unbegun = !self.is_done() && self.0.iter().all(|it| it.speaker != Speaker::Agent);
        is_unbegun || said.any(|it| directive(it) != Some(Directive::Done))
    }

    /// How many times the agent has replied since the person last spoke.
    pub(super) fn unattended_turns(&self) -> usize {
        self.since_last(Speaker::Person).filter(|it| it.speaker == Speaker::Agent).count()
    }

    /// The last question that was put, if it is still open.
    pub(super) fn pending(&self, draft: &Draft) -> Option<&Decision> {
        let asked = self.0.iter().rev().find_map(|it| it.question.as_ref())?;
        let mut open = draft.background.questions.iter().filter(|it| it.answer.is_none());
        open.any(|it| it.text == asked.text).then_some(asked)
    }

    fn since_last(&self, speaker: Speaker) -> impl Iterator<Item = &Message> {
        self.0.iter().rev().take_while(move |it| it.speaker != speaker)
    }
}

pub(super) fn is_question(words: &str) -> bool {
    words.ends_with(['?', '？'])
}

fn directive(message: &Message) -> Option<Directive> {
    message.text.parse().ok().filter(|_| message.speaker == Speaker::Person)
}
