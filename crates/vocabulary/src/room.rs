//! Conversations between people and agents.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::{Usage, words};

/// It begins with its first message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Room {
    pub id: String,
    /// How many messages it has, which is also the number of the last.
    pub length: u64,
    /// Of all its messages together.
    pub usage: Usage,
}

words! {
    #[derive(Default)]
    Speaker {
        Person = "person",
        Agent = "agent",
        #[default]
        System = "system",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Message {
    /// Its place in the room, from 1.
    pub seq: u64,
    pub at: DateTime<Utc>,
    pub speaker: Speaker,
    /// The speaker's name.
    pub from: String,
    pub text: String,
    pub question: Option<Decision>,
    /// What it took to write.
    pub usage: Usage,
}

impl Message {
    /// Of all its text together.
    pub const MAX_BYTES: usize = 256 << 10;

    pub fn new(speaker: Speaker, text: impl Into<String>) -> Self {
        Self { speaker, text: text.into(), ..Self::default() }
    }

    pub fn bytes(&self) -> usize {
        let asked = self.question.iter().flat_map(|it| it.choices.iter().chain([&it.text, &it.why]));
        asked.chain([&self.from, &self.text]).map(String::len).sum()
    }
}

/// A question that is put to a person, who may also answer in their own words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decision {
    pub text: String,
    pub choices: Vec<String>,
    /// The number of one of the choices, from 1.
    pub recommended: Option<usize>,
    /// The reason for recommending it.
    pub why: String,
}

impl Decision {
    pub const MAX_CHOICES: usize = 20;

    pub fn choice(&self, number: usize) -> Option<&str> {
        self.choices.get(number.checked_sub(1)?).map(String::as_str)
    }

    pub fn recommendation(&self) -> Option<&str> {
        self.choice(self.recommended?)
    }
}
