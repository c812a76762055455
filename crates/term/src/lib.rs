//! A program's screen, and the user's terminal.

mod takeover;

pub use takeover::{Hangup, Takeover};
