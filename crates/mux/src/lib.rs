//! Keeps programs running in panes while terminals come and go, in a private tmux or by itself.
//!
//! It knows nothing of engines. Keys that need to are passed on as a [`Request`].

mod builtin;
mod host;
mod keymap;
mod menu;
mod pane;
mod site;
mod tmux;

pub use host::{Changes, Host, Kind, run_callback};
pub use keymap::{Action, Binding, KEYMAP, Key, Request};
pub use pane::{Label, Order, Pane, PaneId, Place, Program};
pub use site::Site;
pub use tmux::tmux_conf;

/// Set in every pane, to the folder of its host.
pub const HOST_VARIABLE: &str = "PARTYLINE_HOST";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("No sessions are open")]
    NotRunning,
    #[error("That pane has closed")]
    NoSuchPane,
    #[error("{message}")]
    Failed { message: String, fix: String },
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
