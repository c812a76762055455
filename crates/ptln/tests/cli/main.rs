//! The real binary, real git and real SQLite, with shell commands as builder and reviewer.

#![allow(clippy::unwrap_used)]

mod crank;
mod crashes;
mod doctor;
mod gate;
mod providers;
mod receipts;
mod repos;
mod rescue;
mod runs;
mod stored;
mod support;
mod work;
