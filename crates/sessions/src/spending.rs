//! What sessions have spent, from their ledgers.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::Duration;

use chrono::{Local, NaiveDate};
use ptln_engines::Problem;
use ptln_engines::sessions::{Charge, Ledger, Summary, Transcript};
use ptln_vocabulary::{Engine, Usage};
use rayon::prelude::*;

use crate::index::{self, Index};
use crate::{Catalog, Error, Filter, Listing, Session};

/// A list counts what has not been counted only if it is no more than this in all.
const QUICK_BYTES: u64 = 1 << 20;
/// Bounds how many ledgers are held at once.
const BATCH: usize = 256;
const ROUNDING_USD: f64 = 1e-9;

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

/// The requests that have been counted, each with what its session had cost until its next request.
#[derive(Default)]
struct Counted {
    cost_so_far: HashMap<u64, f64>,
    hasher: RandomState,
}

impl Counted {
    /// The charges that no earlier session has had.
    fn own(&mut self, session: &Session, ledger: Ledger) -> Vec<Charge> {
        let has_running_cost = ledger.pays_for_sub_agents();
        let (mut own, mut total, mut inherited, mut last) = (Vec::new(), 0.0, 0.0, None);
        for charge in ledger.charges {
            let within = charge.is_local.then_some((session.engine, &session.id, session.started));
            let request = self.hasher.hash_one((charge.request, within));
            total += charge.usage.cost_usd.unwrap_or(0.0);
            if let Some(&cost) = self.cost_so_far.get(&request) {
                (inherited, last) = (cost.max(inherited), None);
                continue;
            }
            // A cost with no tokens, such as a sub-agent's, goes with the request before it.
            last = if charge.usage.tokens() > 0 { Some(request) } else { last };
            self.cost_so_far.extend([request].into_iter().chain(last).map(|request| (request, total)));
            own.push(charge);
        }
        // A fork's running cost goes on from its parent's, so the rest of it is the fork's own. One that is
        // less must have started again.
        let rest = if total + ROUNDING_USD < inherited { total } else { (total - inherited).max(0.0) };
        let shared: f64 = own.iter().filter_map(|charge| charge.usage.cost_usd).sum();
        if has_running_cost && shared > 0.0 && (rest - shared).abs() > ROUNDING_USD {
            own.iter_mut().filter_map(|it| it.usage.cost_usd.as_mut()).for_each(|usd| *usd *= rest / shared);
        }
        own
    }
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
        let everything = Filter { all: true, limit: None, since: None, ..filter.clone() };
        let survey = self.survey(&everything);
        let Listing { items: mut sessions, mut problems } = self.every_file(&survey, &everything);
        // A fork starts when its parent did, which is needed to tell their costs apart.
        let active: HashSet<_> =
            sessions.iter().filter(|it| Some(it.updated) >= filter.since).map(|it| it.started).collect();
        sessions.retain(|session| active.contains(&session.started));
        // Parents come before their sub-agents.
        sessions.sort_by_key(|it| (it.parent.is_some(), it.started, it.home.is_some(), it.updated));
        let (mut sums, mut counted, mut payers) = (BTreeMap::new(), Counted::default(), HashSet::new());
        let mut add = |session: &Session, ledger: Ledger, is_paid_for: bool| {
            for charge in counted.own(session, ledger).into_iter().filter(|it| Some(it.at) >= filter.since) {
                let day = charge.at.with_timezone(&Local).date_naive();
                let key = (day, session.project.clone(), session.engine, charge.model);
                let (usage, unpriced): &mut (Usage, u64) = sums.entry(key).or_default();
                *usage += charge.usage;
                if charge.usage.cost_usd.is_none() && !is_paid_for {
                    *unpriced = unpriced.saturating_add(charge.usage.tokens());
                }
            }
        };
        let mut forks = Vec::new();
        for sessions in sessions.chunks(BATCH) {
            let transcripts: Vec<_> = sessions.iter().map(|session| &session.transcript).collect();
            for (session, ledger) in sessions.iter().zip(self.ledgers(&transcripts)) {
                let Ok(ledger) = ledger.map_err(|problem| problems.push(problem)) else { continue };
                payers.extend(ledger.pays_for_sub_agents().then_some(&session.id));
                let is_paid_for = session.parent.as_ref().is_some_and(|parent| payers.contains(parent));
                if ledger.copies > 0 {
                    forks.push((session, ledger, is_paid_for));
                } else {
                    add(session, ledger, is_paid_for);
                }
            }
        }
        forks.sort_by_key(|(_, ledger, _)| ledger.copies);
        forks.into_iter().for_each(|(session, ledger, is_paid_for)| add(session, ledger, is_paid_for));
        self.summaries.save_if_worthwhile();
        let items = sums.into_iter().map(|((day, project, engine, model), (usage, unpriced_tokens))| {
            let model = Some(model).filter(|model| !model.is_empty());
            Spending { day, project, engine, model, usage, unpriced_tokens }
        });
        Ok(Listing { items: items.collect(), problems })
    }

    /// With little to read no indexer starts, so nothing else would count them.
    pub(crate) fn count_if_quick(&mut self, sessions: &mut [Session]) {
        let uncounted: Vec<_> = sessions.iter_mut().filter(|session| session.usage.is_none()).collect();
        if uncounted.is_empty() || uncounted.iter().map(|it| it.transcript.size).sum::<u64>() > QUICK_BYTES {
            return;
        }
        let marks = self.marks().unwrap_or_default();
        for session in uncounted {
            let mut ledger = Ledger::default();
            if ledger.catch_up(&session.transcript).is_err() {
                continue;
            }
            session.usage = Some(ledger.total());
            if let Some(summary) = self.note_total(&session.transcript, &ledger) {
                let whole = Session::new(session.transcript.clone(), summary, None);
                (session.title, session.model) = (whole.title, whole.model);
                marks.apply(session);
            }
        }
    }

    /// Gives its summary, with what the ledger adds.
    pub(crate) fn note_total(&mut self, transcript: &Transcript, ledger: &Ledger) -> Option<Summary> {
        let (mut known, _) = self.summaries.of(transcript).ok()?;
        if known.usage.is_none() {
            known.count(ledger);
            self.summaries.put(transcript.key, known.encode());
        }
        known.summary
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
