//! Operations on rooms. Messages are numbered without gaps, so a page costs the same anywhere in any room.

use chrono::Utc;
use ptln_vocabulary::{Decision, Draft, Message, Room, Speaker};
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Operation, Rule, SaveDraft};

/// Adds a message to a room, and gives its number. The hub sets that, its time, and who a person's is from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Post {
    pub room: String,
    pub message: Message,
}

impl Operation for Post {
    const NAME: &str = "room.post";
    const RULE: Rule = Rule::Person;
    type Reply = u64;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let Self { room: id, mut message } = self;
        if message.bytes() > Message::MAX_BYTES {
            let most = Message::MAX_BYTES >> 10;
            return Err(Error::Conflict(format!("A message can have {most} KiB at most; shorten it")));
        }
        if message.question.as_ref().is_some_and(|it| it.choices.len() > Decision::MAX_CHOICES) {
            return Err(Error::Conflict(format!(
                "A question can have {} choices at most",
                Decision::MAX_CHOICES
            )));
        }
        let mut room = cx.transaction.room(&id).await?.unwrap_or(Room { id, ..Room::default() });
        room.length += 1;
        room.usage += message.usage;
        (message.seq, message.at) = (room.length, Utc::now());
        if message.speaker == Speaker::Person {
            message.from.clone_from(&cx.actor);
        }
        cx.transaction.append_message(&room, &message).await?;
        cx.announce(&room.id, None, None).await.map(|()| message.seq)
    }
}

/// [`SaveDraft`] and a [`Post`] to the draft's room as one step, so that the two always agree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DiscussDraft {
    pub draft: Draft,
    pub message: Message,
}

impl Operation for DiscussDraft {
    const NAME: &str = "draft.discuss";
    const RULE: Rule = Rule::Person;
    type Reply = Draft;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        Post { room: self.draft.id.clone(), message: self.message }.apply(cx).await?;
        SaveDraft(self.draft).apply(cx).await
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Page {
    Last,
    /// Those just after this number. 0 is the room's start.
    After(u64),
    /// Those just before this number.
    Before(u64),
}

/// Gives a room and a page of its messages, oldest first. One in which nothing has been said is empty.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadRoom {
    pub room: String,
    pub page: Page,
    /// No more than [`ReadRoom::MAX_PAGE`] are given.
    pub limit: u64,
}

impl ReadRoom {
    pub const MAX_PAGE: u64 = 200;
}

impl Operation for ReadRoom {
    const NAME: &str = "room.read";
    const RULE: Rule = Rule::Anyone;
    type Reply = (Room, Vec<Message>);

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let room =
            cx.transaction.room(&self.room).await?.unwrap_or(Room { id: self.room, ..Room::default() });
        let limit = self.limit.min(Self::MAX_PAGE);
        let last = room.length.min(match self.page {
            Page::Last => room.length,
            Page::After(seq) => seq.saturating_add(limit),
            Page::Before(seq) => seq.saturating_sub(1),
        });
        let after = match self.page {
            Page::After(seq) => seq.min(last),
            Page::Last | Page::Before(_) => last.saturating_sub(limit),
        };
        let messages = cx.transaction.messages(&room.id, after + 1..=last).await?;
        Ok((room, messages))
    }
}
