//! The releases of the real engines that the end-to-end tests run.

mod connect;
mod interactive;

use crate::pinned::Source;
pub use crate::pinned::{Pinned, root};

pub const CLAUDE: Pinned =
    Pinned::new("claude", "2.1.358", Source::NpmWithScripts("@anthropic-ai/claude-code"));
pub const CODEX: Pinned = Pinned::new("codex", "0.177.4", Source::Npm("@openai/codex"));
pub const GEMINI: Pinned = Pinned::new("gemini", "0.72.0", Source::Npm("@google/gemini-cli"));
pub const OPENCODE: Pinned = Pinned::new("opencode", "1.19.5", Source::NpmBinary("opencode"));
pub const GOOSE: Pinned = Pinned::new("goose", "1.52.0", Source::NpmBinary("@aaif/goose-binary"));
pub const LLM: Pinned = Pinned::new("llm", "0.36", Source::PyPi);

pub const ALL: [Pinned; 6] = [CLAUDE, CODEX, GEMINI, OPENCODE, GOOSE, LLM];
