//! Judges one commit: the repository's checks, then an independent review.
//!
//! The rules never come from the commit being judged, and what cannot be judged is not a pass.
//! The gate knows no engine: its caller supplies the reviewer.

mod check;
mod detect;
mod program;
mod review;
mod rules;
mod verdict;
mod verify_file;

pub use check::{Check, Place, describe_failure};
pub use program::{missing_program, script_of};
pub use review::{Answer, Part, Review, review};
pub use rules::{Error, Rules, VERIFY, read_checkout};
