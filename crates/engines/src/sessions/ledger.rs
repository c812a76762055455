//! What a session spent, request by request.

use std::collections::{BTreeMap, HashMap};

use chrono::serde::ts_seconds;
use chrono::{DateTime, Utc};
use ptln_vocabulary::Usage;
use serde::{Deserialize, Serialize};

use super::{Bookmark, Event, Sink, Summary, Transcript, hash, summary};
use crate::Problem;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    /// The same wherever the request is recorded: a fork can have a copy of it.
    pub request: u64,
    /// Whether `request` tells it apart only within its session.
    pub is_local: bool,
    #[serde(with = "ts_seconds")]
    pub at: DateTime<Utc>,
    /// Empty if the engine does not say.
    pub model: String,
    pub usage: Usage,
}

/// It can be stored, and brought up to date later by reading only what has been added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    pub charges: Vec<Charge>,
    /// How many of its records say that they are copies. A fork has more than its parent.
    pub copies: usize,
    name: Option<String>,
    title: Option<String>,
    bookmark: Bookmark,
    time: Option<DateTime<Utc>>,
    model: String,
    /// The session in whose name running totals count.
    family: Option<String>,
    so_far: Option<Usage>,
    cost_so_far: BTreeMap<String, f64>,
}

impl Ledger {
    /// Whether there was anything to read.
    pub fn catch_up(&mut self, transcript: &Transcript) -> Result<bool, Problem> {
        if self.bookmark.version == transcript.version {
            return Ok(false);
        } else if !transcript.still_has(&self.bookmark) {
            *self = Self::default();
        }
        let places = self.charges.iter().enumerate().map(|(place, charge)| (charge.request, place)).collect();
        let from = self.bookmark.offset;
        let end = transcript.read(from..u64::MAX, &mut Clerk { ledger: self, places, transcript })?;
        self.bookmark = transcript.bookmark(end);
        Ok(true)
    }

    pub fn total(&self) -> Usage {
        let mut total = Usage::default();
        self.charges.iter().for_each(|charge| total += charge.usage);
        total
    }

    /// Adds what a summary misses if it is far from both ends.
    pub fn complete(&self, summary: &mut Summary) {
        summary.name = self.name.clone().or(summary.name.take());
        summary.title = self.title.clone().or(summary.title.take());
        summary.model = summary::line(&self.model).or(summary.model.take());
    }

    /// Whether its cost has that of its sub-agents in it, who then report none of their own.
    pub fn pays_for_sub_agents(&self) -> bool {
        !self.cost_so_far.is_empty()
    }
}

/// Telling it the last record again changes nothing, since a line without its newline is read twice.
struct Clerk<'a> {
    ledger: &'a mut Ledger,
    places: HashMap<u64, usize>,
    transcript: &'a Transcript,
}

impl Sink for Clerk<'_> {
    fn wants_revisions(&self) -> bool {
        false
    }

    fn take(&mut self, event: Event<'_>) {
        let ledger = &mut *self.ledger;
        ledger.copies += usize::from(matches!(event, Event::Copies(_)));
        match event {
            Event::Time(time) => ledger.time = Some(time),
            Event::Model(model) if model != ledger.model => model.clone_into(&mut ledger.model),
            Event::Name(name) => ledger.name = summary::line(name),
            Event::Title(title) => ledger.title = summary::line(title),
            Event::Id(id) | Event::Copies(id) if ledger.family.is_none() => {
                ledger.family = Some(id.to_owned())
            }
            Event::Spent { id, usage } => {
                let (request, model) =
                    (hash((id, ledger.time.filter(|_| id.is_empty()))), ledger.model.clone());
                // An id too short to be unique is so only within its session.
                self.charge(request, id.len() < 16, model, usage);
            }
            Event::SpentSoFar { total, last } => {
                let more = match ledger.so_far.replace(total) {
                    Some(before) if before.tokens() <= total.tokens() => total.since(&before),
                    // A fork starts from its parent's total, and a total can start again.
                    _ if last.tokens() > 0 => last,
                    _ => total,
                };
                let request = hash((&ledger.family, total.input, total.output, total.cache_read));
                let model = ledger.model.clone();
                self.charge(request, false, model, more);
            }
            Event::CostSoFar { model, usd } => {
                let before = ledger.cost_so_far.insert(model.to_owned(), usd).filter(|&before| before <= usd);
                self.spread(model, usd - before.unwrap_or(0.0), usd);
            }
            _ => {}
        }
    }
}

impl Clerk<'_> {
    fn charge(&mut self, request: u64, is_local: bool, model: String, usage: Usage) {
        if usage == Usage::default() {
            return;
        }
        let charges = &mut self.ledger.charges;
        let place = *self.places.entry(request).or_insert(charges.len());
        match charges.get_mut(place) {
            Some(known) => known.usage = Usage { cost_usd: usage.cost_usd.or(known.usage.cost_usd), ..usage },
            None => {
                let at = self.ledger.time.unwrap_or(self.transcript.modified);
                charges.push(Charge { request, is_local, at, model, usage });
            }
        }
    }

    /// Shares `usd` among the requests since the model's last report, so that it falls on their days.
    fn spread(&mut self, model: &str, usd: f64, so_far: f64) {
        if usd <= 0.0 {
            return;
        }
        // A report can name a variant, as in `model[1m]`.
        let model = model.split('[').next().unwrap_or(model);
        let of_model =
            self.ledger.charges.iter_mut().rev().filter(|charge| charge.model == model || model.is_empty());
        let unpriced: Vec<_> = of_model.take_while(|charge| charge.usage.cost_usd.is_none()).collect();
        let tokens: f64 = unpriced.iter().map(|charge| charge.usage.tokens() as f64).sum();
        if unpriced.is_empty() {
            let request = hash((model, so_far.to_bits(), self.ledger.time));
            return self.charge(
                request,
                false,
                model.to_owned(),
                Usage { cost_usd: Some(usd), ..Usage::default() },
            );
        }
        for charge in unpriced {
            charge.usage.cost_usd = Some(usd * charge.usage.tokens() as f64 / tokens);
        }
    }
}
