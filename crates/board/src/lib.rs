//! The board.

pub mod sources;
