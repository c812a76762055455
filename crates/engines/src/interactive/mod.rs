//! What it takes for a person to sit at an engine's own terminal UI while we host it.
//!
//! All that we add lasts for one invocation: the user's settings and repository are only ever read.

mod equipment;
pub(crate) mod hooks;
pub(crate) mod mirror;
mod running;
pub(crate) mod screen;
pub(crate) mod seat;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::path::Path;

pub(crate) use equipment::Places;
pub use equipment::{Equipment, equipment};
pub use hooks::{MAX_CONTINUES, Signal, has_stop_hook, hook_reply, read_hook};
use ptln_process::Launcher;
use ptln_vocabulary::{Activity, Engine, Permissions};
pub use running::{Running, lists_running, running, running_folders};
use screen::Screen;
pub use screen::{has_draft, read_screen};
use seat::Seat;
use serde_json::Value;

pub use crate::engine::title;
use crate::engine::{antigravity, claude, codex, gemini, goose, llm, opencode, prime_agent};
use crate::json::Lenient;
use crate::{Installed, McpServer, Problem};

/// What a person asks for when they sit down at an engine.
#[derive(Clone, Copy, Debug)]
pub struct Sitting<'a> {
    pub installed: &'a Installed,
    pub dir: &'a Path,
    /// The id of a session to continue.
    pub resume: Option<&'a str>,
    /// A first message of up to 32 KB, which is taken for no command, flag or file.
    pub prompt: Option<&'a str>,
    pub permissions: Permissions,
    pub model: Option<&'a str>,
    /// The user's own arguments.
    pub extra: &'a [String],
    /// The project's brief, which reaches the model without a turn of its own.
    pub brief: Option<&'a str>,
    /// Added to the user's own. Their `variables` are forwarded from the engine's environment.
    pub servers: &'a [McpServer],
    /// The command to run on each event, with input for [`read_hook`]. It prints [`hook_reply`].
    pub hook: &'a [String],
    /// A private folder for this sitting's files. It may hold links to the user's own folders.
    pub scratch: &'a Path,
    /// The home folder that the session belongs to, if not the user's own.
    pub home: Option<&'a Path>,
}

/// How to start a sitting, in its `dir`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    pub argv: Vec<OsString>,
    /// Added to the caller's.
    pub env: Vec<(OsString, OsString)>,
    /// If it is known beforehand.
    pub session_id: Option<String>,
    /// A first message that no argument can carry. Paste it once [`read_screen`] has said idle for a
    /// quarter of a second, and press Enter until [`has_draft`] is false: Gemini CLI drops it while it loads.
    pub type_in: Option<String>,
    /// Sentences on what this engine could not be given.
    pub lacks: Vec<String>,
}

/// Writes the sitting's files into its scratch folder, and gives the command that starts it.
pub async fn invocation(launcher: &Launcher, sitting: &Sitting<'_>) -> Result<Invocation, Problem> {
    let mut seat = Seat::new(launcher, sitting)?;
    match sitting.installed.engine {
        Engine::Claude => claude::interactive::prepare(&mut seat)?,
        Engine::Codex => codex::interactive::prepare(&mut seat).await?,
        Engine::Gemini => gemini::interactive::prepare(&mut seat)?,
        Engine::Opencode => opencode::interactive::prepare(&mut seat)?,
        Engine::Goose => goose::interactive::prepare(&mut seat)?,
        Engine::Antigravity => antigravity::interactive::prepare(&mut seat),
        Engine::Llm => llm::interactive::prepare(&mut seat)?,
        Engine::PrimeAgent => prime_agent::interactive::prepare(&mut seat)?,
    }
    Ok(seat.finish())
}

/// Moves what the engine has saved in a sitting's `scratch` folder, such as a login, to the user's own folders.
///
/// The folder must not be deleted until this has said true after the engine's end.
pub fn settle(engine: Engine, scratch: &Path) -> bool {
    (ui(engine).settle)(scratch)
}

/// The permissions with which `engine` can be started.
pub fn permissions(engine: Engine) -> &'static [Permissions] {
    ui(engine).permissions
}

/// What differs between the engines' terminal UIs, apart from how they are started.
pub(crate) struct Ui {
    pub(crate) permissions: &'static [Permissions],
    /// The events that our hook is run on, by the engine's names for them.
    pub(crate) events: &'static [(&'static str, hooks::Moment)],
    /// What was said last before a stop, or nothing if the turn really ended in an error.
    pub(crate) last_reply: fn(&Value) -> Option<String>,
    /// See [`settle`].
    pub(crate) settle: fn(&Path) -> bool,
    pub(crate) activity: fn(&Screen<'_>) -> Option<Activity>,
    pub(crate) has_draft: fn(&Screen<'_>) -> bool,
    pub(crate) places: fn(&Launcher) -> Places,
}

impl Ui {
    /// One that we know nothing about.
    pub(crate) const PLAIN: Self = Self {
        permissions: &[Permissions::Default],
        events: &[],
        last_reply: |event| Some(event["last_assistant_message"].text().to_owned()),
        settle: |_| true,
        activity: |_| None,
        has_draft: |_| false,
        places: |_| Places::default(),
    };
}

fn ui(engine: Engine) -> &'static Ui {
    match engine {
        Engine::Claude => &claude::interactive::UI,
        Engine::Codex => &codex::interactive::UI,
        Engine::Gemini => &gemini::interactive::UI,
        Engine::Opencode => &opencode::interactive::UI,
        Engine::Goose => &goose::interactive::UI,
        Engine::Antigravity => &antigravity::interactive::UI,
        Engine::Llm => &llm::interactive::UI,
        Engine::PrimeAgent => &prime_agent::interactive::UI,
    }
}
