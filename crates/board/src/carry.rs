//! What it means to carry a card to another column, given that columns follow from records.

use crate::{Card, Column, Move};

impl Card {
    /// The move that leads it to `column`, or why none does.
    pub fn move_to(&self, column: Column) -> Result<Move, String> {
        use Move::{
            Accept, Approve, Cancel, Continue, ContinueRun, Land, Plan, Restart, Resume, Start, ToBacklog,
        };
        let (leading, rule): (&[Move], _) = match column {
            Column::Backlog => (&[ToBacklog], "Only work that has not landed can be sent back"),
            Column::Building => (
                &[Start, Approve, Plan, Resume, Continue, ContinueRun, Restart],
                "It cannot be started as it is",
            ),
            Column::Blocked => (&[Cancel], "Only work that is building can be stopped"),
            Column::Review => (&[], "Only the gate puts work up for review"),
            Column::Accepted => (&[Accept, Land], "Only a commit that the gate has judged can be accepted"),
        };
        let found = leading.iter().copied().find(|it| self.moves.contains(it));
        found.ok_or_else(|| format!("{rule}, and this card is {}", self.state))
    }
}
