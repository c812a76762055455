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
        let pace = |message| match directive(message)? {
            Directive::Quick => Some(Pace::Quick),
            Directive::Deep => Some(Pace::Deep),
            Directive::Done => None,
        };
        self.0.iter().rev().find_map(pace).unwrap_or(Pace::Usual)
    }

    /// Whether the last thing that the person said was `/done`.
    pub(super) fn is_done(&self) -> bool {
        self.0.iter().rfind(|it| it.speaker == Speaker::Person).and_then(directive) == Some(Directive::Done)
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

fn directive(message: &Message) -> Option<Directive> {
    message.text.parse().ok().filter(|_| message.speaker == Speaker::Person)
}
