use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Usage, words};

words! {
    /// A coding CLI. Models are free-form; engines are a closed set.
    Engine {
        Claude = "claude",
        Codex = "codex",
        Gemini = "gemini",
        Opencode = "opencode",
        Goose = "goose",
        Antigravity = "antigravity",
        Llm = "llm",
        PrimeAgent = "prime-agent",
    }
}

words! {
    /// What an engine may do during a turn.
    Posture {
        ReadOnly = "read-only",
        Edit = "edit",
        Shell = "shell",
    }
}

/// How to start an engine on this machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EngineSettings {
    /// The executable, when it is not the usual name on `PATH`.
    pub path: Option<PathBuf>,
    /// Arguments added to every turn.
    pub args: Vec<String>,
}

/// What it takes to continue an engine's conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub engine: Engine,
    pub id: String,
    /// Usage already reported, because some engines only ever give a running total.
    #[serde(default)]
    pub counted: Usage,
}

words! {
    /// What a running session is doing.
    Activity {
        Working = "working",
        /// It cannot go on until its person answers.
        Waiting = "waiting",
        Idle = "idle",
    }
}

impl Activity {
    /// Tells it apart without colour.
    pub fn mark(self) -> char {
        match self {
            Self::Working => '●',
            Self::Waiting => '!',
            Self::Idle => '○',
        }
    }
}

words! {
    /// How much an engine asks of the person who sits at it.
    Permissions {
        /// Whatever the user's own settings say.
        Default = "default",
        AcceptEdits = "accept-edits",
        Plan = "plan",
        Bypass = "bypass",
    }
}
