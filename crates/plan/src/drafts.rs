//! Plans in the making. Each change is stored at once, so a draft outlasts a crash.

use ptln_hub::{DraftFilter, ListDrafts, RemoveDraft, SaveDraft};
use ptln_vocabulary::{Background, Draft, short_id, text};

use crate::{Error, Found, Note, Planner};

const MAX_IDEA_BYTES: usize = 256 << 10;

impl Planner {
    /// A draft of `idea` that is not stored until it is [noted](Planner::note) or filed.
    pub fn new_draft(&self, idea: &str) -> Result<Draft, Error> {
        if idea.len() > MAX_IDEA_BYTES {
            let hint = "Put the detail in a file of the repository, and name that";
            return Err(Error::refused("The idea is longer than 256 KiB", hint));
        }
        Ok(Draft {
            id: uuid::Uuid::new_v4().to_string(),
            repo: self.repo.clone(),
            background: Background { idea: text::normalise(idea), ..Background::default() },
            author: self.author,
            ..Draft::default()
        })
    }

    /// Adds `note` to the draft as that now is, and stores it.
    pub async fn note(&self, draft: &Draft, note: Note) -> Result<Draft, Error> {
        let mut draft = if draft.revision == 0 { draft.clone() } else { self.draft(&draft.id).await? };
        let planner = self.trusting(&note);
        self.take_in(&mut draft, note)?;
        planner.keep_trust()?;
        Ok(self.hub().call(SaveDraft(draft)).await?)
    }

    pub(crate) fn take_in(&self, draft: &mut Draft, note: Note) -> Result<(), Error> {
        draft.author = draft.author.max(self.author);
        note.apply_to(draft)
    }

    pub async fn draft(&self, prefix: &str) -> Result<Draft, Error> {
        match self.find(prefix).await? {
            Found::Draft(draft) => Ok(draft),
            Found::Item(item) => Err(Error::refused(
                format!("{} has been filed, and is no longer a draft", item.name()),
                format!("`ptln plan edit {}` changes it", short_id(&item.id)),
            )),
        }
    }

    /// The last to be changed comes first.
    pub async fn drafts(&self) -> Result<Vec<Draft>, Error> {
        let filter = DraftFilter { repo: Some(self.repo.clone()), ..DraftFilter::default() };
        Ok(self.hub().call(ListDrafts { filter }).await?)
    }

    pub async fn remove_draft(&self, draft: &Draft) -> Result<(), Error> {
        self.hub().call(RemoveDraft { id: draft.id.clone() }).await?;
        self.line.forget_consultations(&self.repo, short_id(&draft.id))
    }
}
