//! Changing what is planned: titles, order and approvals.

use ptln_hub::ReorderItems;
use ptln_line::Observer;
use ptln_plan::{Found, Note};
use ptln_vocabulary::{Item, text};

use crate::{Board, Card, CardId, Error};

impl Board {
    /// A task of `work` or `crank` has no title apart from its text, which is fixed.
    pub async fn retitle(&self, card: &Card, title: &str, observer: Observer<'_>) -> Result<(), Error> {
        self.change(async {
            let title = text::normalise(title).trim().to_owned();
            if title.is_empty() || title.contains('\n') {
                return Err(Error::refused("A title is one line of text", "Write it again"));
            }
            let note = Note { title: Some(title), ..Note::default() };
            let id = match (&card.id, &card.item) {
                (CardId::Draft(id), _) | (_, Some(id)) => id,
                _ => {
                    let message = format!("Card {} has no title apart from its task", card.id);
                    return Err(Error::refused(message, "Comment on it, or send it to the backlog"));
                }
            };
            match self.planner.find(id).await? {
                Found::Draft(draft) => self.planner.note(&draft, note).await.map(drop),
                Found::Item(item) => match self.planner.edit(&item, note, observer).await? {
                    found if found.passes() => Ok(()),
                    found => Err(Error::refused(found.refusal("The title was not changed"), "Try another")),
                },
            }
        })
        .await
    }

    /// Deals the places that these planned cards have in the backlog out among them again, in this order.
    pub async fn reorder(&self, cards: &[CardId]) -> Result<(), Error> {
        let planned = |id: &CardId| match id {
            CardId::Item(id) => Ok(id.clone()),
            other => Err(Error::refused(
                format!("Card {other} is not a planned task"),
                "Only those have an order that can change",
            )),
        };
        self.change(async {
            let ids = cards.iter().map(planned).collect::<Result<_, _>>()?;
            Ok(self.hub().call(ReorderItems { ids }).await?)
        })
        .await
    }

    /// The commands of a planned card that this machine may not run yet.
    pub async fn commands(&self, card: &Card, observer: Observer<'_>) -> Result<Vec<String>, Error> {
        self.planner.unapproved(&self.planned(card).await?, observer).await
    }

    /// Approves the commands that a person was `shown`, and tries the card's on the base.
    pub async fn approve(
        &self,
        card: &Card,
        shown: &[String],
        observer: Observer<'_>,
    ) -> Result<String, Error> {
        self.change(async {
            let mut item = self.planned(card).await?;
            self.planner.approve(shown)?;
            // A container's own commands keep each of its tasks from starting.
            if let Some(parent) = &item.parent {
                let container = self.planner.item(parent).await?;
                item = if container.unproven.is_empty() { item } else { container };
            }
            let found = self.planner.prove(&item, observer).await?;
            if !found.passes() {
                let heading = "The commands are approved, but they could not show that the work is done";
                return Err(Error::refused(found.refusal(heading), "`ptln plan edit` changes them"));
            }
            Ok(format!("Approved {}. Nothing has started", text::count(shown.len(), "command")))
        })
        .await
    }

    pub(crate) async fn planned(&self, card: &Card) -> Result<Item, Error> {
        let CardId::Item(id) = &card.id else {
            return Err(Error::refused(format!("Card {} is not planned work", card.id), "See `ptln board`"));
        };
        self.planner.item(id).await
    }
}
