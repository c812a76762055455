//! Forges for a test's repository: a real Gitea, and fakes of GitHub (for the real `gh`) and GitLab.
//!
//! Starting one makes it the `origin`, pushes `main`, and signs the environment in as its owner.

mod fake;
mod gitea;
mod github;
mod gitlab;
mod graphql;
mod world;

pub use fake::{Fake, Fault};
pub use gitea::Gitea;

/// The one check that a protected `main` requires.
pub const REQUIRED_CHECK: &str = "ci";

/// Makes three tests of each story. `play` is given the way to start a forge, and the story.
#[macro_export]
macro_rules! on_every_forge {
    ($play:ident: $($story:ident,)+) => {$(
        mod $story {
            #[test]
            #[ignore = "needs gh"]
            fn github() {
                super::$play($crate::forge::Fake::github, super::$story);
            }

            #[test]
            fn gitlab() {
                super::$play($crate::forge::Fake::gitlab, super::$story);
            }

            #[test]
            #[ignore = "needs Gitea"]
            fn gitea() {
                super::$play($crate::forge::Gitea::start, super::$story);
            }
        }
    )+};
}

/// What people and CI do on a forge.
pub trait Host {
    /// Also refuses pushes to `main` from then on.
    fn protect(&self, protection: Protection);
    /// A new run of a check. One that failed says `3 tests failed`.
    fn report(&self, commit: &str, check: &str, status: Status);
    /// On code, it is about line 1 of `feature.txt`.
    fn remark(&self, number: u64, who: Person, kind: Remark, body: &str);
    /// A person presses the button.
    fn merge(&self, number: u64);
    /// Opens an issue or, given its number, rewrites and perhaps closes it. Gives its number.
    fn put_issue(&self, issue: IssueRecord) -> u64;
    /// Oldest first.
    fn pulls(&self) -> Vec<PullRecord>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    Checks,
    UpToDateChecks,
    /// Gitea has none.
    Queue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Pending,
    Passed,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Person {
    Writer,
    /// A member who may only read.
    Reader,
    Stranger,
}

impl Person {
    pub const ALL: [Self; 3] = [Self::Writer, Self::Reader, Self::Stranger];

    pub fn login(self) -> &'static str {
        ["writer", "reader", "stranger"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remark {
    Conversation,
    ChangesRequested,
    Approval,
    OnCode,
    OnCodeResolved,
    /// In a review that has not been submitted.
    OnCodePending,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PullRecord {
    pub number: u64,
    /// With any prefix that marks a draft.
    pub title: String,
    pub body: String,
    pub head: String,
    pub base: String,
    pub draft: bool,
    pub state: PullState,
    pub auto_merge: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PullState {
    #[default]
    Open,
    Merged,
    Closed,
}

#[derive(Clone, Debug, Default)]
pub struct IssueRecord {
    /// 0 for a new one.
    pub number: u64,
    pub title: String,
    pub body: String,
    /// Only a new one takes them.
    pub labels: Vec<&'static str>,
    pub is_closed: bool,
}
