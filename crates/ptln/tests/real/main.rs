//! The real binary with real test runners and git hosts. `cargo xtask e2e` runs those that are ignored.

#![allow(clippy::unwrap_used)]

mod corpus;
mod issues;
mod pulls;
// Each test binary uses a part of it.
#[allow(dead_code, unused_imports)]
#[path = "../cli/support.rs"]
mod support;
