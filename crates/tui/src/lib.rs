//! Full-screen views: the session browser, the board, and the dialogs behind the host's menu.

mod board;
mod browser;
mod dialog;
mod diff;
mod field;
mod markdown;
mod screen;
mod starting;
mod style;
mod text;
mod transcript;

pub use board::{BoardView, Departure};
pub use browser::{Leaving, browse};
pub use dialog::Choice;
pub use screen::{Interruption, Screen};
pub use starting::{Start, choose_engine, choose_start, choose_successor};
