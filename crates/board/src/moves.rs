//! What can be done with a card.

use ptln_vocabulary::words;

words! {
    Move {
        /// The front end carries it out, by opening the interview on the draft.
        Plan = "plan",
        /// The front end shows [`Board::commands`](crate::Board::commands), and passes them to
        /// [`Board::approve`](crate::Board::approve).
        Approve = "approve",
        Start = "start",
        Pause = "pause",
        Resume = "resume",
        /// Sends a task that has ended back to its builder, or finishes what was asked of it.
        Continue = "continue",
        /// Carries on a run that was cut short.
        ContinueRun = "continue-run",
        Accept = "accept",
        Land = "land",
        Restart = "restart",
        ToBacklog = "backlog",
        Cancel = "cancel",
        Discard = "discard",
        Delete = "delete",
    }
}

impl Move {
    pub fn label(self) -> &'static str {
        match self {
            Self::Plan => "Plan",
            Self::Approve => "Approve its commands",
            Self::Start => "Start",
            Self::Pause => "Pause its run",
            Self::Resume => "Resume its run",
            Self::Continue => "Continue",
            Self::ContinueRun => "Continue its run",
            Self::Accept => "Accept",
            Self::Land => "Land",
            Self::Restart => "Restart",
            Self::ToBacklog => "To backlog",
            Self::Cancel => "Cancel its run",
            Self::Discard => "Discard",
            Self::Delete => "Delete",
        }
    }

    /// [`Card::question`](crate::Card::question) has what to ask first.
    pub fn is_destructive(self) -> bool {
        matches!(self, Self::Restart | Self::ToBacklog | Self::Cancel | Self::Discard | Self::Delete)
    }
}
