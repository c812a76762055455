//! The state of a run's task in words, and the moves that it allows.

use ptln_line::{Remit, worklist};
use ptln_vocabulary::{
    Column, LandingState, PauseReason, RunHead, RunRequest, Stage, Task, TaskRequest, TaskStatus, text,
};

use crate::Move;
use crate::Move::{Accept, Cancel, Continue, ContinueRun, Discard, Land, Pause, Restart, Resume, ToBacklog};

pub(crate) const WAITING_TO_LAND: &str = "waiting to land";
pub(crate) const LANDED: &str = "landed";
const GIVING_UP: [Move; 3] = [Restart, ToBacklog, Discard];

pub(crate) struct Standing {
    pub(crate) column: Column,
    pub(crate) state: String,
    pub(crate) note: Option<String>,
    pub(crate) busy: bool,
    pub(crate) moves: Vec<Move>,
}

impl Standing {
    pub(crate) fn new(state: &str, moves: impl IntoIterator<Item = Move>) -> Self {
        let (state, moves) = (state.to_owned(), moves.into_iter().collect());
        Self { column: Column::Backlog, state, note: None, busy: false, moves }
    }

    fn busy(self) -> Self {
        Self { busy: true, ..self }
    }

    fn because(self, note: Option<&str>) -> Self {
        Self { note: note.map(str::to_owned), ..self }
    }

    fn or_giving_up(mut self) -> Self {
        self.moves.extend(GIVING_UP);
        self
    }
}

pub(crate) fn how_to_raise(run: &str) -> String {
    let run = ptln_vocabulary::short_id(run);
    format!("`ptln runs resume {run}` changes the limit, with --max-tokens, --max-cost or --min-free-disk")
}

/// `remit` is that of the run's live owner, if it has one.
pub(crate) fn of(task: &Task, run: &RunHead, remit: Option<&Remit>) -> Standing {
    let is_live = remit.is_some();
    let Some(column) = task.column() else { return Standing::new("discarded", []) };
    let is_passed_over = remit.is_some_and(|remit| !remit.covers(task));
    let is_moving = is_live && run.pause.is_none() && !is_passed_over;
    let is_asked = task.request.is_some() || !task.has_ended();
    let standing = match column {
        _ if task.has_landed() => Standing::new(LANDED, []),
        _ if matches!(task.request, Some(TaskRequest::Discard | TaskRequest::Delete)) => match is_live {
            true => Standing::new("discarding", []).busy(),
            false => Standing::new("not yet discarded", [Continue]),
        },
        Column::Backlog => queued(task, run, is_live),
        Column::Building if is_moving => in_hand(task, run),
        Column::Building if is_passed_over => Standing::new("stopped", [])
            .or_giving_up()
            .because(Some("its run can be continued once it has seen to another task")),
        Column::Building => cut_short(task, run, is_live),
        _ if is_asked && is_live => {
            Standing::new(if column == Column::Accepted { "accepting" } else { "tidying" }, []).busy()
        }
        _ if is_asked => Standing::new("interrupted", [Continue]),
        _ if task.status == TaskStatus::Done => done(task, run, is_live),
        _ => ended_badly(task),
    };
    let column = if column == Column::Building && !is_moving { Column::Blocked } else { column };
    Standing { column, note: task.refusal.clone().or(standing.note), ..standing }
}

fn queued(task: &Task, run: &RunHead, is_live: bool) -> Standing {
    let needed: Vec<_> = worklist::prerequisites_of(task).iter().map(u32::to_string).collect();
    let after = (!needed.is_empty()).then(|| format!("after task {}", text::some_of(&needed, 5)));
    let first = match run.request {
        _ if !is_live => Some(ContinueRun),
        Some(RunRequest::Pause) => Some(Resume),
        _ => None,
    };
    Standing::new("queued", first.into_iter().chain([ToBacklog, Discard])).because(after.as_deref())
}

fn in_hand(task: &Task, run: &RunHead) -> Standing {
    let step = match task.stage {
        _ if run.request == Some(RunRequest::Stop) => return Standing::new("stopping", []).busy(),
        _ if run.request == Some(RunRequest::Pause) => {
            return Standing::new("paused", [Resume, Cancel]).or_giving_up().busy();
        }
        Stage::Tidy => "tidying",
        _ if task.status != TaskStatus::Running => "next",
        Stage::Build if task.repairs > 0 => "repairing",
        Stage::Build => "building",
        Stage::Commit => "committing",
        Stage::Check => "checking",
        Stage::Review => "reviewing",
        Stage::Prepare | Stage::Ended => "preparing",
    };
    Standing::new(step, [Pause, Cancel]).or_giving_up().busy()
}

fn cut_short(task: &Task, run: &RunHead, is_live: bool) -> Standing {
    let pause = run.pause.as_ref().filter(|pause| pause.reason != PauseReason::Quarantine);
    let state = match pause.map(|pause| pause.reason) {
        _ if !is_live && (run.owned || task.request.is_some()) => "interrupted",
        Some(PauseReason::Budget) => "over budget",
        Some(PauseReason::RateLimit) => "rate limited",
        Some(_) => "provider blocked",
        None => "stopped",
    };
    let first = match task.request {
        _ if is_live => Cancel,
        Some(_) => Continue,
        None => ContinueRun,
    };
    let note = pause.map(|pause| match pause.reason {
        PauseReason::Budget => format!("{}. {}", pause.message, how_to_raise(&run.id)),
        _ => pause.message.clone(),
    });
    Standing::new(state, [first]).or_giving_up().because(note.as_deref())
}

fn done(task: &Task, run: &RunHead, is_live: bool) -> Standing {
    let is_accepted = task.accepted.is_some();
    let (onward, pull) = (if is_accepted { Land } else { Accept }, task.pull_request.as_ref());
    let standing = match task.landing_state() {
        _ if pull.is_some_and(|pull| pull.error.is_some()) => Standing::new("PR failed", [Continue]),
        Some(LandingState::Pushing) if !is_live => {
            return Standing::new("may have landed", is_accepted.then_some(Land)).because(task.stranded());
        }
        Some(LandingState::Pushing) => return Standing::new("landing", []).busy(),
        Some(LandingState::Waiting) if is_live => Standing::new(WAITING_TO_LAND, [onward]).busy(),
        Some(LandingState::Waiting) => Standing::new(WAITING_TO_LAND, [onward]),
        _ if pull.is_some() && is_accepted => Standing::new("PR open", []),
        _ if pull.is_some() => Standing::new("PR open", [Accept]),
        Some(_) => Standing::new("not landed", [onward]),
        None if is_accepted => Standing::new("accepted", (!run.spec.no_commit).then_some(Land)),
        None => Standing::new("done", [Accept]),
    };
    standing.or_giving_up().because(task.stranded())
}

fn ended_badly(task: &Task) -> Standing {
    let standing = match task.status {
        TaskStatus::Failed => Standing::new("failed", [Continue]),
        // The train has found fault with it, which a word from a person does not mend.
        _ if task.landing.is_some() => Standing::new("held", [Continue, Accept]),
        _ if task.judgment().is_some() => Standing::new("held", [Accept, Continue]),
        _ => Standing::new("held", [Continue]),
    };
    standing.or_giving_up().because(task.detail.as_deref())
}
