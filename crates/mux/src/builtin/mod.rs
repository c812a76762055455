//! The host that needs no tmux: a detached server that owns the panes' ptys, and its client.
//!
//! An attaching client hands over its terminal, so a key and its echo pass through the server alone.

mod client;
mod server;
mod wire;

pub(crate) use client::{Changes, Client};
pub(crate) use server::serve;

/// The word that is added to the site's command to start the server.
pub(crate) const CALLBACK: &str = "serve";

const SOCKET: &str = "builtin.socket";
const LOCK: &str = "builtin.lock";
const LOG: &str = "builtin.log";
