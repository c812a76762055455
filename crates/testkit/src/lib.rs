//! A hermetic environment and a scripted model, for tests and benchmarks.

// A test helper that cannot do its job should panic, and it starts children as a user would.
#![allow(clippy::disallowed_methods, clippy::unwrap_used)]

mod cases;
pub mod engines;
mod env;
pub mod forge;
mod model;
mod pinned;
pub mod recall;
mod terminal;
pub mod tools;
pub mod transcripts;

pub use cases::{Case, cases};
pub use env::{Finished, Running, TestEnv, wait_for_exit, wait_until};
pub use model::{Request, ScriptedModel, Step};
pub use terminal::Terminal;
