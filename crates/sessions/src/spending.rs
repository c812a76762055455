//! What sessions have spent, from their ledgers.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use chrono::{Local, NaiveDate};
use ptln_engines::Problem;
use ptln_engines::sessions::{Ledger, Transcript};
use ptln_vocabulary::{Engine, Usage};
use rayon::prelude::*;

use crate::index::{self, Index};
use crate::{Catalog, Error, Filter, Listing, Session};

/// A list counts what has not been counted only if it is no more than this in all.
const QUICK_BYTES: u64 = 1 << 20;
/// Bounds how many ledgers are held at once.
const BATCH: usize = 256;

/// What was spent on one day, in one project, on one model.
#[derive(Clone, Debug, PartialEq)]
pub struct Spending {
    /// In the local time zone.
    pub day: NaiveDate,
    pub project: Option<PathBuf>,
    pub engine: Engine,
    pub model: Option<String>,
    pub usage: Usage,
    /// Those of its tokens for which the engine has reported no cost.
    pub unpriced_tokens: u64,
}

impl Catalog {
    /// What `session` has spent by now. Its sub-agents' tokens are their own.
    pub fn totals(&mut self, session: &Session) -> Result<Usage, Error> {
        let ledger = self.ledgers(&[&session.transcript.refreshed()]).pop();
        self.summaries.save_if_worthwhile();
        Ok(ledger.transpose().map_err(|problem| session.explain(problem))?.unwrap_or_default().total())
    }

    /// What all sessions have spent, hidden ones included, oldest day first. A request counts once, for
    /// the earliest session that records it. The filter's `all` and `limit` play no part.
    pub fn spending(&mut self, filter: &Filter) -> Result<Listing<Spending>, Error> {
        let filter = Filter { all: true, limit: None, ..filter.clone() };
        let survey = self.survey(&filter);
        let Listing { items: mut sessions, mut problems } =
            self.select(&survey, &filter, |_| true, |_| Ok(Some(())));
        // Parents come before their sub-agents.
        sessions.sort_by_key(|(session, ())| (session.parent.is_some(), session.started, session.updated));
        let (mut sums, mut counted, mut payers) = (BTreeMap::new(), HashSet::new(), HashSet::new());
        for sessions in sessions.chunks(BATCH) {
            let transcripts: Vec<_> = sessions.iter().map(|(session, ())| &session.transcript).collect();
            for ((session, ()), ledger) in sessions.iter().zip(self.ledgers(&transcripts)) {
                let Ok(ledger) = ledger.map_err(|problem| problems.push(problem)) else { continue };
                payers.extend(ledger.pays_for_sub_agents().then_some(&session.id));
                let is_paid_for = session.parent.as_ref().is_some_and(|parent| payers.contains(parent));
                for charge in ledger.charges {
                    if Some(charge.at) >= filter.since && counted.insert(charge.request) {
                        let day = charge.at.with_timezone(&Local).date_naive();
                        let key = (day, &session.project, session.engine, charge.model);
                        let (usage, unpriced): &mut (Usage, u64) = sums.entry(key).or_default();
                        *usage += charge.usage;
                        if charge.usage.cost_usd.is_none() && !is_paid_for {
                            *unpriced = unpriced.saturating_add(charge.usage.tokens());
                        }
                    }
                }
            }
        }
        self.summaries.save_if_worthwhile();
        let items = sums.into_iter().map(|((day, project, engine, model), (usage, unpriced_tokens))| {
            let model = Some(model).filter(|model| !model.is_empty());
            Spending { day, project: project.clone(), engine, model, usage, unpriced_tokens }
        });
        Ok(Listing { items: items.collect(), problems })
    }

    /// With little to read no indexer starts, so nothing else would count them.
    pub(crate) fn count_if_quick(&mut self, sessions: &mut [Session]) {
        let uncounted: Vec<_> =
            sessions.iter().filter(|it| it.usage.is_none()).map(|it| &it.transcript).collect();
        if uncounted.iter().map(|transcript| transcript.size).sum::<u64>() > QUICK_BYTES {
            return;
        }
        let mut totals = HashMap::new();
        for transcript in uncounted {
            let mut ledger = Ledger::default();
            if ledger.catch_up(transcript).is_ok() {
                self.note_total(transcript, &ledger);
                totals.insert(transcript.key, ledger.total());
            }
        }
        for session in sessions.iter_mut().filter(|session| session.usage.is_none()) {
            session.usage = totals.remove(&session.transcript.key);
        }
    }

    pub(crate) fn note_total(&mut self, transcript: &Transcript, ledger: &Ledger) {
        if let Ok((mut known, _)) = self.summaries.of(transcript)
            && known.usage.is_none()
        {
            known.count(ledger);
            self.summaries.put(transcript.key, known.encode());
        }
    }

    /// Starts from what the index has, and gives it what is new if it is free to take it.
    fn ledgers(&mut self, transcripts: &[&Transcript]) -> Vec<Result<Ledger, Problem>> {
        let stored =
            Index::read(&self.cache_dir, |index| transcripts.iter().map(|it| index.ledger(it)).collect());
        let mut ledgers: Vec<_> = stored.unwrap_or_else(|| vec![Ledger::default(); transcripts.len()]);
        let read: Vec<_> =
            ledgers.par_iter_mut().zip(transcripts).map(|(ledger, it)| ledger.catch_up(it)).collect();
        let mut changed = Vec::new();
        for ((transcript, ledger), read) in transcripts.iter().zip(&ledgers).zip(&read) {
            if matches!(read, Ok(true)) {
                self.note_total(transcript, ledger);
                changed.push((transcript.key, ledger));
            }
        }
        let store = || Ok(Index::create(&self.cache_dir, Duration::ZERO)?.store(&[], &changed)?);
        if !changed.is_empty()
            && let Err(Error::Index(error)) = store()
        {
            index::remove_if_damaged(&self.cache_dir, &error);
        }
        ledgers.into_iter().zip(read).map(|(ledger, read)| read.map(|_| ledger)).collect()
    }
}
