//! The only place that starts a child.
//!
//! Every child gets its own process group and an environment without git's repository variables.
//! A guarded child also takes everything it started with it, when it exits and when we die.
//! A confined child cannot change, or cannot see, the paths that its launcher names.

// This crate is the choke point that the lint steers everyone else to.
#![allow(clippy::disallowed_methods)]

mod browser;
mod child;
mod command;
mod confine;
mod guard;
mod handover;
mod log;
mod lookup;
mod mask;
mod pty;
mod strays;

pub use browser::open_in_browser;
pub use child::{Child, Ending, Stream};
pub use command::{Command, Error, Launcher, Output, find_program};
pub use confine::{Confinement, Level};
pub use guard::{is_confined_within, is_guarded_within, run_as_guard_if_asked};
pub use handover::{
    detach_self, installed_executable, lasting_executable, leave_terminal, replace_with, replace_with_shell,
};
pub use log::{CappedLog, Tail};
pub use lookup::{current_dir_of, session_leader, started_at};
pub use mask::Mask;
pub use pty::Leader;
pub use strays::{end_strays, is_running_in, lineage_of, see_out};
pub use tokio_util::sync::CancellationToken;
