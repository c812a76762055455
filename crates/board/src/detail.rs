//! All that a person needs in order to decide about one card.

use std::path::PathBuf;

use ptln_hub::{GetItem, ListEvents};
use ptln_plan::Found;
use ptln_vocabulary::{
    Change, Criterion, Event, Finding, GateReport, Lane, LaneKind, LaneStatus, Run, Session, Task,
};
use serde::Serialize;

use crate::{Board, Card, CardId, Error};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Detail {
    pub card: Card,
    pub document: String,
    pub criteria: Vec<Judged>,
    /// What its readiness follows from.
    pub readiness_reasons: Vec<String>,
    /// The whole of why it is blocked, with any output.
    pub cause: Option<String>,
    /// What the gate ran on the card's commit. Nothing about any other commit is here.
    pub lanes: Vec<Lane>,
    pub findings: Vec<Finding>,
    /// What the gate found of changes to existing tests, and of new ones.
    pub test_changes: Vec<String>,
    pub comments: Vec<String>,
    pub change: Option<Change>,
    pub branch: Option<String>,
    pub worktree: Option<PathBuf>,
    /// The builder's conversation.
    pub session: Option<Session>,
    /// The builder's own account, which counts for nothing.
    pub summary: Option<String>,
    /// Those that are worth a person's notice, oldest first.
    pub events: Vec<Event>,
    pub log_dir: Option<PathBuf>,
}

/// A criterion, and how the card's commit fared by it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Judged {
    #[serde(flatten)]
    pub criterion: Criterion,
    /// One with no command goes by the review as a whole. `None` until it has been judged.
    pub status: Option<LaneStatus>,
}

impl Board {
    pub async fn detail(&self, id: &CardId) -> Result<Detail, Error> {
        let card = self.card(id).await?;
        let (subject, index) = match card.id.clone() {
            CardId::Draft(id) | CardId::Item(id) => (id, None),
            CardId::Task { run, index } => (run, Some(index)),
        };
        let mut detail = match index {
            Some(index) => {
                let (run, task) = self.task(&subject, index).await?;
                Detail { log_dir: self.log_dir(&card.id), ..Detail::of_task(card, &run, task) }
            }
            None => match self.planner.find(&subject).await? {
                Found::Draft(draft) => {
                    let texts = [&draft.outline.document, &draft.background.idea];
                    let document = texts.into_iter().find(|it| !it.is_empty()).cloned().unwrap_or_default();
                    Detail::new(card, document, draft.outline.criteria.iter(), None)
                }
                Found::Item(item) => Detail {
                    comments: item.comments,
                    ..Detail::new(card, item.document, item.criteria.iter(), None)
                },
            },
        };
        if let Some(id) = detail.card.item.clone() {
            detail.readiness_reasons = self.hub().call(GetItem { id }).await?.readiness.reasons;
        }
        let events = self.hub().call(ListEvents { run: subject, task: index, after: 0 }).await?;
        detail.events =
            events.into_iter().map(|(_, event)| event).filter(|it| it.message.is_some()).collect();
        Ok(detail)
    }

    /// The patch of the card's commit, which is what accepting it would take.
    pub async fn diff(&self, card: &Card) -> Result<String, Error> {
        let (CardId::Task { run, index }, Some(_)) = (&card.id, &card.commit) else {
            return Err(Error::refused(
                format!("Card {} has no commit yet", card.id),
                "Wait until it is built",
            ));
        };
        let (run, task) = self.task(run, *index).await?;
        require_commit(card, &task)?;
        self.line().committed_diff(&run, &task).await
    }
}

/// Whatever a person decides, they decide about the commit that they were shown.
pub(crate) fn require_commit(card: &Card, task: &Task) -> Result<(), Error> {
    if task.commit == card.commit {
        return Ok(());
    }
    let name = |commit: &Option<String>| commit.as_deref().map_or("no commit", ptln_git::short).to_owned();
    let message =
        format!("Card {} has moved on from {} to {}", card.id, name(&card.commit), name(&task.commit));
    Err(Error::refused(message, "Nothing was changed. Look at it again"))
}

impl Detail {
    fn new<'c>(
        card: Card,
        document: String,
        criteria: impl Iterator<Item = &'c Criterion>,
        gate: Option<&GateReport>,
    ) -> Self {
        let lanes = gate.map(|gate| gate.lanes.clone()).unwrap_or_default();
        let of_tests = lanes.iter().filter(|lane| lane.kind == LaneKind::Tests).map(|it| it.detail.clone());
        let new_tests = gate.and_then(|gate| gate.new_tests.as_ref()).map(ToString::to_string);
        Self {
            card,
            document,
            criteria: criteria.map(|it| Judged { criterion: it.clone(), status: fate(it, &lanes) }).collect(),
            readiness_reasons: Vec::new(),
            cause: None,
            findings: gate.map(|gate| gate.findings.clone()).unwrap_or_default(),
            test_changes: of_tests.chain(new_tests).collect(),
            lanes,
            comments: Vec::new(),
            change: None,
            branch: None,
            worktree: None,
            session: None,
            summary: None,
            events: Vec::new(),
            log_dir: None,
        }
    }

    fn of_task(card: Card, run: &Run, task: Task) -> Self {
        let gate = task.judgment().filter(|gate| Some(&gate.commit) == card.commit.as_ref());
        let common = Self::new(card, task.text.clone(), run.spec.criteria_of(&task), gate);
        let cause = task.refusal.as_deref().or(task.stranded()).or(task.detail.as_deref()).map(str::to_owned);
        // The card's note may go on to say what to do about it.
        let fuller = |cause: &String| common.card.note.clone().filter(|note| note.starts_with(cause));
        let cause = cause.map(|cause| fuller(&cause).unwrap_or(cause));
        let comments = [&task.notes[..], task.unheard()].concat();
        let Task { change, branch, worktree, session, summary, .. } = task;
        Self { cause, comments, change, branch, worktree, session, summary, ..common }
    }
}

fn fate(criterion: &Criterion, lanes: &[Lane]) -> Option<LaneStatus> {
    let judges = |lane: &&Lane| match criterion.command {
        Some(_) => lane.kind.runs_a_check() && lane.command == criterion.command,
        None => lane.kind == LaneKind::Reviewer,
    };
    let statuses = || lanes.iter().filter(judges).map(|lane| lane.status);
    statuses().find(|status| *status == LaneStatus::Fail).or(statuses().min())
}
