//! The words and records that every other crate shares. Nothing here does I/O.

mod board;
mod criteria;
mod delivery;
mod engine;
mod example;
mod gate;
mod memory;
mod options;
mod plan;
mod room;
mod run;
mod task;
pub mod text;
mod theme;
mod usage;

pub use board::{Column, RunHead, SpecHead};
pub use criteria::{CheckPolicy, Criterion, Direction, ReviewLane};
pub use delivery::{GitProvider, Landing, LandingState, MergePolicy, PullRequest};
pub use engine::{Activity, Engine, EngineSettings, Permissions, Posture, Session};
pub use example::{
    Anchor, Element, Example, ExampleVersion, Mark, MarkKind, Markup, Rectangle, Shape, ShapeKind, Viewport,
};
pub use gate::{
    Disposition, Finding, GateCode, GateReport, Lane, LaneKind, LaneStatus, NewTests, Severity, Verdict,
};
pub use memory::{FactKind, FactState};
pub use options::{Cap, RunOptions};
pub use plan::{
    Author, Background, Build, Draft, Item, ItemKind, Outline, Parts, Question, Readiness, Source, short_id,
};
pub use room::{Decision, Message, Room, Speaker};
pub use run::{Event, Pause, PauseReason, RepoFiles, Run, RunKind, RunRequest, RunSpec, RunStatus, Tally};
pub use task::{Acceptance, AgentRecord, Change, Promotion, Sequel, Stage, Task, TaskRequest, TaskStatus};
pub use theme::Theme;
pub use usage::Usage;

/// Declares a closed set of words, spelled the same in JSON, settings and on the command line.
#[macro_export]
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)+ }) => {
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
            serde::Serialize, serde::Deserialize, strum::Display, strum::EnumString, strum::VariantArray,
        )]
        #[strum(ascii_case_insensitive)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] #[strum(serialize = $word)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }
        }
    };
}
