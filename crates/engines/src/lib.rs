//! Runs one turn of a coding CLI and reports it in one shape.
//!
//! This is the only crate that knows an engine's flags, stream and files.

mod aside;
mod confine;
mod engine;
mod fault;
mod installed;
mod instructions;
pub mod interactive;
mod json;
mod lines;
mod report;
mod runner;
pub mod sessions;
mod turn;
mod wiring;

pub use aside::recover;
pub use engine::{HEADLESS, check_posture, reads_files, reports_cost};
pub use fault::Fault;
pub use installed::{Installed, Login, Problem};
pub use runner::run_turn;
pub use sessions::{Conversation, Message, SessionFile, find_session};
pub use turn::{Agent, Event, McpServer, Turn};
pub use wiring::{CONNECTABLE, Wiring, connect, disconnect};
