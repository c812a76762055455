//! Judges one commit: its checks against the base's, the strength of its tests, then independent review.
//!
//! The rules never come from the commit being judged, and what cannot be judged is not a pass.
//! The gate knows no engine and makes no checkout: its caller supplies the reviewers and a [`Rig`].

mod added_checks;
mod ambient;
mod cache;
mod check;
mod detect;
mod gate_file;
mod judge;
mod new_tests;
mod outcome;
mod panel;
mod program;
mod review;
mod rules;
mod run_files;
mod scope;
mod standing;
mod toolchain;
mod trial;
mod verdict;
mod verify_file;
mod visual;
mod weakening;

pub use ambient::{Ambient, cargo_variables};
pub use cache::Cache;
pub use check::{Check, Place, describe_failure};
pub use judge::{Boarding, Case, fault_in_criteria, fault_on_base, judge};
pub use outcome::{Attempt, Exit, Outcome};
pub use program::{missing_program, script_of};
pub use review::{Answer, Part, Review, look, review};
pub use rules::{Error, Rules, VERIFY, read_checkout};
pub use run_files::{parse_criteria, parse_criterion, parse_pipeline};
pub use scope::Scope;
pub use toolchain::{machine_state, neighbours_state, stamp, tool_versions};
pub use trial::{Purpose, Question, Ran, Rig, Trial};
pub use visual::{Renderer, screenshots, touches_ui};
