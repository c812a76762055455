//! The Planning agent: an interview that takes an idea to a filed plan, one decision at a time.
//!
//! It does no terminal I/O. The draft and its room are all the state that matters, and change together, so any
//! process can carry on from any instant. Only what a person says closes a question.

mod answer;
mod history;
mod prompt;
mod reply;
mod seat;
mod turn;

pub use answer::is_command;
use history::History;
pub use history::{Directive, Pace};
pub use prompt::{instructions, opening};
pub use ptln_hub::Page;
use ptln_hub::{DiscussDraft, Post, ReadRoom};
use ptln_line::{Consultant, Observer};
use ptln_vocabulary::{Author, Decision, Draft, Item, Message, RunOptions, Speaker, Usage, short_id};
use seat::Seat;

use crate::{Assessment, Error, Filed, Filing, Found, Planner, Requirement, render};

/// How many times the agent may reply before a person speaks again. Repairs and reading are bounded in each.
const MAX_UNATTENDED_TURNS: usize = 3;
const NOT_FILED: &str = "The plan cannot be filed yet";

/// One draft's interview. No other process can hold it meanwhile.
pub struct Interview {
    planner: Planner,
    consultant: Consultant,
    seat: Seat,
    draft: Draft,
    history: History,
}

/// Why an interview has come back to its person.
#[derive(Clone, Debug)]
pub enum Standing {
    Asking(Decision),
    /// There is nothing to ask. The gate has tried no command.
    Resting(Assessment),
    /// The draft is kept.
    Refused(Assessment),
    Filed(Filed),
}

impl Planner {
    /// Stores a [new draft](Planner::new_draft) with its idea as the first message of its room.
    pub async fn begin_interview(&self, mut draft: Draft, flags: RunOptions) -> Result<Draft, Error> {
        self.require_interviewee(&flags)?;
        if draft.background.idea.trim().is_empty() {
            return Err(Error::refused("The idea is empty", "Say in a sentence what you want built"));
        }
        if let Some(parent) = &draft.parent {
            let parent = self.item(parent).await?;
            if parent.kind >= draft.outline.kind.unwrap_or_default() {
                let message = format!("The {} {} cannot hold that", parent.kind, parent.name());
                return Err(Error::refused(message, "An epic holds features, and either holds tasks"));
            }
            (draft.parent, draft.thread) = (Some(parent.id), draft.thread.or(parent.thread));
        }
        let resolved = flags.clone().over(self.line.settings()?.run_options(&self.repo));
        Seat::default().taken_by(flags, &resolved).save(&Seat::path(self, &draft))?;
        let message = Message::new(Speaker::Person, draft.background.idea.clone());
        Ok(self.hub().call(DiscussDraft { draft, message }).await?)
    }

    /// `flags`, over those that the draft was last interviewed with and the settings.
    pub fn interview_options(&self, draft: &Draft, flags: RunOptions) -> Result<RunOptions, Error> {
        let flags = flags.over(Seat::load(&Seat::path(self, draft))?.flags);
        Ok(flags.over(self.line.settings()?.run_options(&self.repo)))
    }

    /// Takes up any stored draft. `flags` go over those that it was last interviewed with.
    pub async fn interview(
        &self,
        draft: &Draft,
        flags: RunOptions,
        observer: Observer<'_>,
    ) -> Result<Interview, Error> {
        self.require_interviewee(&flags)?;
        let path = Seat::path(self, draft);
        let flags = flags.over(Seat::load(&path)?.flags);
        let consultant =
            self.line.consultant(&self.dir, short_id(&draft.id), flags.clone(), observer).await?;
        let seat = Seat::load(&path)?.taken_by(flags, consultant.options());
        seat.save(&path)?;
        let (planner, draft, history) = (self.clone(), draft.clone(), History(Vec::new()));
        let mut interview = Interview { planner, consultant, seat, draft, history };
        interview.refresh().await.map(|()| interview)
    }

    /// As [`Interview::say`], for when no agent can be had. Nothing if another process holds the interview.
    pub async fn leave_answer(&self, draft: &Draft, typed: &str) -> Result<Option<String>, Error> {
        self.require_interviewee(&RunOptions::default())?;
        if self.line.is_consulting(&self.repo, short_id(&draft.id))? {
            return Ok(None);
        }
        let mut draft = self.draft(&draft.id).await?;
        let history = History(self.conversation(&draft.id, Page::Last).await?);
        let said = answer::hear(typed, &history, &mut draft)?;
        let message = Message::new(Speaker::Person, said.clone());
        self.hub().call(DiscussDraft { draft, message }).await?;
        Ok(Some(said))
    }

    /// The id of the room in which it was planned: its own, or that of the item that it was filed with.
    pub async fn room_of(&self, mut found: Found) -> Result<String, Error> {
        while let Found::Item(Item { background: None, parent: Some(parent), .. }) = &found {
            found = self.find(parent).await?;
        }
        Ok(found.id().to_owned())
    }

    pub async fn conversation(&self, room: &str, page: Page) -> Result<Vec<Message>, Error> {
        Ok(self.hub().call(ReadRoom { room: room.to_owned(), page, limit: ReadRoom::MAX_PAGE }).await?.1)
    }

    fn require_interviewee(&self, flags: &RunOptions) -> Result<(), Error> {
        if self.author != Author::Person {
            let hint = "Run it from your own terminal. An agent plans with the `planning_open` tool";
            return Err(Error::refused("Only a person can be interviewed", hint));
        }
        flags.validate().map_err(|rule| Error::refused(rule, "`ptln plan --help` lists the flags"))
    }
}

impl Interview {
    pub fn draft(&self) -> &Draft {
        &self.draft
    }

    /// The latest messages, oldest first.
    pub fn messages(&self) -> &[Message] {
        &self.history.0
    }

    pub fn consultant(&self) -> &Consultant {
        &self.consultant
    }

    /// In all of its sittings.
    pub fn spent(&self) -> Usage {
        self.consultant.spent
    }

    /// Whether the person has asked for the plan to be filed.
    pub fn is_filing(&self) -> bool {
        self.history.is_done() || self.history.pace() == Pace::Quick
    }

    pub async fn overlaps(&self) -> Result<Vec<Item>, Error> {
        let mut items = self.planner.overlapping(&[&self.draft.background.idea, self.draft.title()]).await?;
        items.retain(|item| Some(&item.id) != self.draft.parent.as_ref());
        Ok(items)
    }

    /// Records what the person typed, and gives it as it was understood.
    ///
    /// It is a [`Directive`], a choice's number, nothing for the recommendation, or their own words.
    pub async fn say(&mut self, typed: &str) -> Result<String, Error> {
        self.refresh().await?;
        let mut draft = self.draft.clone();
        let said = answer::hear(typed, &self.history, &mut draft)?;
        self.commit(draft, Message::new(Speaker::Person, said.clone())).await.map(|()| said)
    }

    /// Does all that can be done without the person. After an error, calling it again carries on.
    pub async fn advance(&mut self, observer: Observer<'_>) -> Result<Standing, Error> {
        loop {
            self.refresh().await?;
            if let Some(question) =
                self.history.pending(&self.draft).filter(|_| !self.history.is_asked_back())
            {
                return Ok(Standing::Asking(question.clone()));
            }
            let open = self.draft.background.questions.iter().find(|it| it.answer.is_none());
            if self.history.awaits_agent() {
                self.take_turn(&self.planner.assess(&self.draft).await?, observer).await?;
            } else if let Some(open) = open {
                let bare = Decision { text: open.text.clone(), ..Decision::default() };
                let question = Some(self.seat.raised(&open.text).cloned().unwrap_or(bare));
                self.announce(Message { question, ..Message::default() }).await?;
            } else if !self.is_filing() {
                return Ok(Standing::Resting(self.planner.assess(&self.draft).await?));
            } else if let Some(standing) = self.try_filing(observer).await? {
                return Ok(standing);
            }
        }
    }

    /// Gives nothing if the gate refused, and the agent has had a turn to mend that.
    async fn try_filing(&mut self, observer: Observer<'_>) -> Result<Option<Standing>, Error> {
        let found = match self.planner.finalize(&self.draft, observer).await? {
            Filing::Filed(filed) => {
                self.announce(Message::new(Speaker::System, format!("Filed. {}.", render::NOTHING_STARTED)))
                    .await?;
                return Ok(Some(Standing::Filed(filed)));
            }
            Filing::Refused(found) => found,
        };
        let refusal = found.refusal(NOT_FILED);
        self.announce(Message::new(Speaker::System, &refusal[..refusal.floor_char_boundary(16 << 10)]))
            .await?;
        let is_for_person = found.lacks.iter().all(|it| it.requirement == Requirement::Questions);
        if is_for_person || self.history.unattended_turns() >= MAX_UNATTENDED_TURNS {
            return Ok(Some(Standing::Refused(found)));
        }
        observer.notice(&format!("The gate refused, so the agent is mending the plan: {}", found.lacks[0]));
        self.take_turn(&found, observer).await.map(|()| None)
    }

    /// Others may note things on the draft while its interview is open.
    async fn refresh(&mut self) -> Result<(), Error> {
        self.draft = self.planner.draft(&self.draft.id).await?;
        self.read_room().await
    }

    async fn read_room(&mut self) -> Result<(), Error> {
        let latest = ReadRoom { room: self.draft.id.clone(), page: Page::Last, limit: ReadRoom::MAX_PAGE };
        let (room, messages) = self.planner.hub().call(latest).await?;
        (self.consultant.spent, self.history) = (room.usage, History(messages));
        Ok(())
    }

    async fn commit(&mut self, draft: Draft, message: Message) -> Result<(), Error> {
        self.draft = self.planner.hub().call(DiscussDraft { draft, message }).await?;
        self.read_room().await
    }

    async fn announce(&mut self, message: Message) -> Result<(), Error> {
        let message = Message { speaker: Speaker::System, from: "ptln".to_owned(), ..message };
        self.planner.hub().call(Post { room: self.draft.id.clone(), message }).await?;
        self.read_room().await
    }
}
