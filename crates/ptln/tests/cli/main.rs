//! The real binary, real git and real SQLite, with shell commands as builder and reviewer.

#![allow(clippy::unwrap_used)]

mod baselines;
mod board;
mod board_screen;
mod caching;
mod confinement;
mod crank;
mod crashes;
mod criteria;
mod doctor;
mod gate;
mod hosted;
mod landing;
mod landing_races;
mod lanes;
mod llms;
mod mcp_client;
mod memory;
mod plan;
mod pool;
mod providers;
mod receipts;
mod repos;
mod rescue;
mod review;
mod runs;
mod sources;
mod stored;
mod support;
mod work;
