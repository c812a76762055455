//! Operations on plans that have not been filed.

use chrono::Utc;
use ptln_store::{DraftFilter, ItemFilter};
use ptln_vocabulary::{Draft, short_id};
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Operation, Rule};

/// Stores a draft, unless it has changed since it was read. A new one has revision 0.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SaveDraft(pub Draft);

impl Operation for SaveDraft {
    const NAME: &str = "draft.save";
    const RULE: Rule = Rule::Person;
    type Reply = Draft;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let Self(mut draft) = self;
        require_unchanged(cx, &draft).await?;
        if draft.revision == 0 {
            require_new_source(cx, &draft).await?;
            draft.created = Utc::now();
        }
        (draft.updated, draft.revision) = (Utc::now(), draft.revision + 1);
        cx.transaction.put_draft(&draft).await?;
        cx.announce(&draft.id, None, None).await.map(|()| draft)
    }
}

pub(crate) async fn require_unchanged(cx: &Context, draft: &Draft) -> Result<(), Error> {
    if cx.transaction.draft(&draft.id).await?.map_or(0, |stored| stored.revision) == draft.revision {
        return Ok(());
    }
    Err(Error::Conflict(format!(
        "Draft {} has been changed, filed or removed meanwhile",
        short_id(&draft.id)
    )))
}

async fn require_new_source(cx: &Context, draft: &Draft) -> Result<(), Error> {
    let Some(source) = &draft.background.source else { return Ok(()) };
    let (repo, source) = (Some(draft.repo.clone()), Some(source.clone()));
    let drafts = DraftFilter { repo: repo.clone(), source: source.clone(), ..DraftFilter::default() };
    let items = ItemFilter { repo, source, ..ItemFilter::default() };
    if cx.transaction.drafts(drafts).await?.is_empty() && cx.transaction.items(items).await?.is_empty() {
        return Ok(());
    }
    Err(Error::Conflict("That ticket has been imported meanwhile".to_owned()))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RemoveDraft {
    pub id: String,
}

impl Operation for RemoveDraft {
    const NAME: &str = "draft.remove";
    const RULE: Rule = Rule::Person;
    type Reply = ();

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        cx.transaction.draft(&self.id).await?.ok_or_else(|| Error::NoSuchItem(self.id.clone()))?;
        cx.transaction.delete_draft(&self.id).await?;
        cx.transaction.delete_example(&self.id).await?;
        cx.transaction.delete_room(&self.id).await?;
        cx.announce(&self.id, None, Some("removed".to_owned())).await
    }
}

/// The last to be changed comes first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListDrafts {
    pub filter: DraftFilter,
}

impl Operation for ListDrafts {
    const NAME: &str = "draft.list";
    const RULE: Rule = Rule::Anyone;
    type Reply = Vec<Draft>;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        Ok(cx.transaction.drafts(self.filter).await?)
    }
}
