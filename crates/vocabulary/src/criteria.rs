//! What a person asks of a run's gate, beyond the repository's own rules.

use serde::{Deserialize, Serialize};

use crate::{Engine, words};

words! {
    #[derive(Default)]
    Direction {
        /// Fails before the change, and passes after it.
        #[default]
        Acceptance = "acceptance",
        /// Passes both times.
        Guard = "guard",
    }
}

/// Part of the definition of done. One with no command is for the reviewer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Criterion {
    pub text: String,
    pub direction: Direction,
    pub command: Option<String>,
    /// Whether the builder is kept from seeing the command and its output.
    pub withheld: bool,
    /// The one task that it is about. Otherwise it is about each.
    pub task: Option<u32>,
    /// Whether it is about several tasks together. It was seen to fail before the first, and may pass before the last.
    pub collective: bool,
}

/// A person's word on one of the repository's checks, which goes over the repository's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckPolicy {
    pub name: String,
    pub enabled: Option<bool>,
    pub blocking: Option<bool>,
    pub path_glob: Option<String>,
}

/// A further reviewer, written `ENGINE`, `ENGINE:MODEL` or `cmd:COMMAND`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum ReviewLane {
    Engine { engine: Engine, model: Option<String> },
    Command(String),
}

impl std::str::FromStr for ReviewLane {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, rest) = text.split_once(':').unwrap_or((text, ""));
        let rest = Some(rest.trim().to_owned()).filter(|rest| !rest.is_empty());
        match (name.trim().parse(), rest) {
            (Ok(engine), model) => Ok(Self::Engine { engine, model }),
            (_, Some(command)) if name == "cmd" => Ok(Self::Command(command)),
            _ => Err(format!("`{name}` is not an engine; write ENGINE, ENGINE:MODEL or cmd:COMMAND")),
        }
    }
}

impl TryFrom<String> for ReviewLane {
    type Error = String;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<ReviewLane> for String {
    fn from(lane: ReviewLane) -> Self {
        match lane {
            ReviewLane::Engine { engine, model: None } => engine.to_string(),
            ReviewLane::Engine { engine, model: Some(model) } => format!("{engine}:{model}"),
            ReviewLane::Command(command) => format!("cmd:{command}"),
        }
    }
}
