//! Filing a draft, which starts nothing.

use ptln_hub::FileItems;
use ptln_line::{Observer, Rehearsal};
use ptln_vocabulary::{Draft, Item, RunOptions};

use crate::tree::Tree;
use crate::{Assessment, Error, Note, Planner};

#[derive(Clone, Debug)]
pub enum Filing {
    Filed(Filed),
    /// A draft that was stored stays as it was.
    Refused(Assessment),
}

#[derive(Clone, Debug)]
pub struct Filed {
    /// The top one first, and each before its parts.
    pub items: Vec<Item>,
    pub warnings: Vec<String>,
    /// The commands that wait for approval.
    pub unproven: Vec<String>,
    /// How each acceptance command fails on the base.
    pub failures: Vec<String>,
    /// What was filed before and looks like the same work.
    pub overlaps: Vec<Item>,
}

impl Planner {
    /// What the gate can say of a draft at once, with no command tried.
    pub async fn assess(&self, draft: &Draft) -> Result<Assessment, Error> {
        let Tree { items, lacks } = self.grow(draft).await?;
        self.gate(items, lacks, None).await
    }

    /// All that the gate would say of a draft on filing it.
    pub async fn assess_on_base(&self, draft: &Draft, observer: Observer<'_>) -> Result<Assessment, Error> {
        let Tree { items, lacks } = self.grow(draft).await?;
        self.gate(items, lacks, Some((&self.base(observer).await?, observer))).await
    }

    /// Files `note` on top of a [new draft](Planner::new_draft), of which nothing is kept if it is refused.
    pub async fn file(&self, mut draft: Draft, note: Note, observer: Observer<'_>) -> Result<Filing, Error> {
        let planner = self.trusting(&note);
        self.take_in(&mut draft, note)?;
        planner.finalize(&draft, observer).await
    }

    /// Files a draft if the gate lets it through.
    pub async fn finalize(&self, draft: &Draft, observer: Observer<'_>) -> Result<Filing, Error> {
        let assessment = self.assess_on_base(draft, observer).await?;
        if !assessment.passes() {
            return Ok(Filing::Refused(assessment));
        }
        let titles: Vec<_> = assessment.items.iter().map(|item| item.title.as_str()).collect();
        let mut overlaps = self.overlapping(&titles).await?;
        overlaps.retain(|item| Some(&item.id) != draft.parent.as_ref());
        Ok(Filing::Filed(Filed { overlaps, ..self.put_on_file(draft, assessment).await? }))
    }

    pub(crate) async fn put_on_file(&self, draft: &Draft, passed: Assessment) -> Result<Filed, Error> {
        let Assessment { items, warnings, unproven, failures, .. } = passed;
        self.keep_trust()?;
        self.hub().call(FileItems { draft: draft.clone(), items: items.clone() }).await?;
        Ok(Filed { items, warnings, unproven, failures, overlaps: Vec::new() })
    }

    pub(crate) async fn base(&self, observer: Observer<'_>) -> Result<Rehearsal, Error> {
        self.line.rehearsal(&self.dir, None, RunOptions::default(), observer).await
    }
}
