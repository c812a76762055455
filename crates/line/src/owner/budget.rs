//! What a run has spent, against what it may.

use std::cell::{Cell, OnceCell};
use std::time::Duration;

use ptln_vocabulary::{PauseReason, Run, RunOptions, Usage};

use super::{Interruption, Owner};
use crate::{Line, Progress, doctor};

const SHARE_POLL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Meter {
    spent: Cell<Usage>,
    /// How many turns in flight hold a share of the money that is left, and how much in all.
    shares: Cell<(usize, f64)>,
    /// Why spending can no longer be measured against the budget.
    unmetered: OnceCell<String>,
}

impl Meter {
    pub(super) fn starting_at(spent: Usage) -> Self {
        Self { spent: Cell::new(spent), ..Self::default() }
    }
}

/// The money that one turn may spend. An engine may report cost only when its turn ends, so turns in
/// flight together must not each be offered all that is left.
pub(crate) struct Share<'a> {
    meter: &'a Meter,
    pub(crate) usd: f64,
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.meter.shares.update(|(count, usd)| (count - 1, if count == 1 { 0.0 } else { usd - self.usd }));
    }
}

impl Owner<'_> {
    /// Counts spending, and ends every turn in flight once the budget is gone.
    pub(crate) fn spend(&self, usage: Usage) {
        let mut spent = self.meter.spent.get();
        spent += usage;
        self.meter.spent.set(spent);
        self.report(Progress::Spent(spent));
        if self.check_budget().is_err() {
            self.end_turns.cancel();
        }
    }

    /// A budget that cannot be measured counts as spent.
    pub(crate) fn exhaust_budget(&self, reason: String) {
        self.meter.unmetered.get_or_init(|| reason);
    }

    /// Leave to take a turn, with its share if cost is limited. It waits while others hold the money.
    ///
    /// `too_little` is a share that this same turn has run through, and would again.
    pub(crate) async fn admit_turn(&self, too_little: f64) -> Result<Option<Share<'_>>, Interruption> {
        loop {
            self.check_budget()?;
            let Some(max) = self.options().max_cost() else { return Ok(None) };
            let (count, held) = self.meter.shares.get();
            let free = max - self.meter.spent.get().cost_usd.unwrap_or(0.0) - held;
            if free > too_little {
                let rivals =
                    if too_little > 0.0 { 1 } else { self.in_hand.get().saturating_sub(count).max(1) };
                let usd = free / rivals as f64;
                self.meter.shares.set((count + 1, held + usd));
                return Ok(Some(Share { meter: &self.meter, usd }));
            }
            if count == 0 {
                let message = format!("What is left of the budget of ${max} is too little for a review");
                return Err(Interruption::pause(PauseReason::Budget, message));
            }
            tokio::time::sleep(SHARE_POLL).await;
        }
    }

    pub(crate) fn check_budget(&self) -> Result<(), Interruption> {
        let spent = exhaustion(&self.options(), self.meter.spent.get());
        let Some(message) = spent.or_else(|| self.meter.unmetered.get().cloned()) else { return Ok(()) };
        Err(Interruption::pause(PauseReason::Budget, message))
    }
}

impl Line {
    /// The limit that has stopped the run, if it would stop it again at once.
    pub fn limit_reached(&self, run: &Run) -> Option<String> {
        run.pause.as_ref().filter(|pause| pause.reason == PauseReason::Budget)?;
        exhaustion(&run.options, run.usage)
            .or_else(|| doctor::shortage(&run.spec.repo, run.options.min_free_disk()))
    }
}

fn exhaustion(options: &RunOptions, spent: Usage) -> Option<String> {
    let (tokens, cost) = (spent.tokens(), spent.cost_usd.unwrap_or(0.0));
    match (options.max_tokens(), options.max_cost()) {
        (Some(max), _) if tokens >= max => Some(format!("The budget of {max} tokens is spent ({tokens})")),
        (_, Some(max)) if cost >= max => Some(format!("The budget of ${max} is spent (${cost:.4})")),
        _ => None,
    }
}
