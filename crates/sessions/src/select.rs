//! Choosing sessions in the order of a list, while opening as few transcripts as its limit allows.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use ptln_engines::Problem;
use ptln_engines::sessions::{Origin, Transcript};
use rayon::prelude::*;

use crate::catalog::Survey;
use crate::copies::{self, Copies};
use crate::marks::Marks;
use crate::{Catalog, Filter, Listing, Session, project_of};

const MIN_BATCH: usize = 16;
/// Bounds what is held besides the result.
const MAX_BATCH: usize = 1024;

/// Whether it is pinned, and when it last changed. The greater comes first.
type Rank = (bool, DateTime<Utc>);

struct Candidate<'a> {
    /// Its session does not rank above this, unless the file has been given an earlier time.
    best: Rank,
    home: usize,
    transcript: &'a Transcript,
}

impl Catalog {
    /// The sessions that pass `filter` and for which `test` has an answer, with that answer. A transcript that
    /// fails `may_pass` is not opened. The survey's problems come first.
    pub(crate) fn select<T: Send>(
        &mut self,
        survey: &Survey,
        filter: &Filter,
        may_pass: impl Fn(&Transcript) -> bool,
        test: impl Fn(&Session) -> Result<Option<T>, Problem> + Sync,
    ) -> Listing<(Session, T)> {
        let mut problems = survey.problems.clone();
        let marks = self.marks().map_err(|error| problems.push(error.into_problem())).unwrap_or_default();
        let mut candidates = candidates(survey, filter, &marks, may_pass);
        let (mut copies, mut has_passed_over) =
            (None, candidates.len() < survey.homes.iter().map(Vec::len).sum());
        let (limit, mut sieve) = (filter.limit.unwrap_or(usize::MAX), Sieve::new(filter, &marks));
        let (mut items, mut waiting) =
            (Vec::with_capacity(limit.min(candidates.len())), Vec::<Box<Session>>::new());
        let (mut listed, hasher) = (HashSet::new(), RandomState::new());
        let mut batch = limit.clamp(MIN_BATCH, MAX_BATCH);
        while items.len() < limit && !(candidates.is_empty() && waiting.is_empty()) {
            // A session is ready once no unopened transcript can come before it.
            let next = candidates.last().map(|candidate| candidate.best);
            let ready =
                waiting.iter().rev().take(batch).take_while(|session| Some(rank(session)) > next).count();
            if ready == 0 {
                let opened = candidates.split_off(candidates.len().saturating_sub(batch));
                let sessions = self.summarise(&opened, &mut problems);
                waiting.extend(sessions.into_iter().filter_map(|mut it| sieve.admits(&mut it).then_some(it)));
                if waiting.iter().any(|session| Some(rank(session)) > candidates.last().map(|next| next.best))
                {
                    waiting.sort_by(|a, b| order(a).cmp(&order(b)));
                } else {
                    batch = MAX_BATCH.min(batch * 2);
                }
                continue;
            }
            let ready = waiting.split_off(waiting.len() - ready);
            let answers: Vec<_> = ready.par_iter().map(|session| test(session)).collect();
            for (mut session, answer) in ready.into_iter().zip(answers).rev() {
                let answer =
                    answer.map_err(|problem| problems.extend(session.path.exists().then_some(problem)));
                let Ok(Some(answer)) = answer else {
                    has_passed_over = true;
                    continue;
                };
                // Otherwise the file that stands for it has come first.
                if has_passed_over || session.home.is_some() {
                    let others = copies.get_or_insert_with(|| Copies::of(survey)).besides(&session);
                    match self.preferred(&session, others, &mut sieve) {
                        Some(other) if matches!(test(&other), Ok(Some(_))) => continue,
                        Some(other) => session = other,
                        None => {}
                    }
                }
                if listed.insert(hasher.hash_one((session.engine, &session.id, &session.home))) {
                    items.push((*session, answer));
                }
            }
        }
        if !items.is_sorted_by_key(|(session, _)| Reverse(rank(session))) {
            items.sort_by(|(a, _), (b, _)| order(b).cmp(&order(a)));
        }
        items.truncate(limit);
        problems[survey.problems.len()..].sort_by(|a, b| a.message.cmp(&b.message));
        Listing { items, problems }
    }

    /// A session for each file that passes `filter`, copies included, in no order.
    pub(crate) fn every_file(&mut self, survey: &Survey, filter: &Filter) -> Listing<Session> {
        let mut problems = survey.problems.clone();
        let marks = self.marks().map_err(|error| problems.push(error.into_problem())).unwrap_or_default();
        let mut sieve = Sieve::new(filter, &marks);
        let sessions = self.summarise(&candidates(survey, filter, &marks, |_| true), &mut problems);
        let items = sessions.into_iter().filter_map(|mut it| sieve.admits(&mut it).then_some(*it)).collect();
        Listing { items, problems }
    }

    /// The one of `others` that stands for `session`, if any does: the user's own, and then the newest.
    fn preferred(
        &mut self,
        session: &Session,
        others: Vec<(usize, &Transcript)>,
        sieve: &mut Sieve<'_>,
    ) -> Option<Box<Session>> {
        if others.is_empty() {
            return None;
        }
        let candidate = |(home, transcript)| Candidate { best: Rank::default(), home, transcript };
        let mut others = self.summarise(&Vec::from_iter(others.into_iter().map(candidate)), &mut Vec::new());
        others.retain_mut(|other| copies::is_same(session, other) && sieve.admits(other));
        let compare = |a: &Session, b: &Session| b.home.cmp(&a.home).then_with(|| order(a).cmp(&order(b)));
        others.into_iter().max_by(|a, b| compare(a, b)).filter(|other| compare(other, session).is_gt())
    }

    #[expect(clippy::vec_box, reason = "sessions are large, and are sorted and moved often")]
    fn summarise(&mut self, candidates: &[Candidate<'_>], problems: &mut Vec<Problem>) -> Vec<Box<Session>> {
        let open = |&Candidate { transcript, home, .. }: &Candidate<'_>| {
            let (known, is_new) = self.summaries.of(transcript)?;
            let record = is_new.then(|| known.encode());
            let session = |summary| Session::new(transcript.clone(), summary, self.homes[home].0.as_deref());
            Ok((
                known.summary.map(|summary| Box::new(Session { usage: known.usage, ..session(summary) })),
                record,
            ))
        };
        let opened: Vec<Result<_, Problem>> = candidates.par_iter().map(open).collect();
        let mut sessions = Vec::with_capacity(opened.len());
        for (Candidate { transcript, .. }, opened) in candidates.iter().zip(opened) {
            match opened {
                Ok((session, record)) => {
                    sessions.extend(session);
                    record.into_iter().for_each(|record| self.summaries.put(transcript.key, record));
                }
                // Engines delete old sessions by themselves, at any time.
                Err(problem) => problems.extend(transcript.path.exists().then_some(problem)),
            }
        }
        sessions
    }
}

/// The best comes last.
fn candidates<'a>(
    survey: &'a Survey,
    filter: &Filter,
    marks: &Marks,
    may_pass: impl Fn(&Transcript) -> bool,
) -> Vec<Candidate<'a>> {
    let (pinned, mut candidates) = (marks.pinned(), Vec::new());
    for (home, transcripts) in survey.homes.iter().enumerate() {
        for transcript in transcripts.iter().filter(|it| Some(it.changed) >= filter.since && may_pass(it)) {
            let may_be_pinned =
                pinned.iter().any(|&(engine, id)| engine == transcript.engine && transcript.may_be(id));
            candidates.push(Candidate { best: (may_be_pinned, transcript.modified), home, transcript });
        }
    }
    candidates.sort_unstable_by_key(|candidate| candidate.best);
    candidates
}

fn rank(session: &Session) -> Rank {
    (session.pinned, session.updated)
}

/// Ties are broken so that a limited list is the start of the whole one.
fn order(session: &Session) -> impl Ord {
    (rank(session), &session.id, Reverse(&session.home), session.path.as_os_str())
}

struct Sieve<'a> {
    filter: &'a Filter,
    marks: &'a Marks,
    project: Option<PathBuf>,
    projects: HashMap<std::ffi::OsString, PathBuf>,
}

impl<'a> Sieve<'a> {
    fn new(filter: &'a Filter, marks: &'a Marks) -> Self {
        let project = filter
            .project
            .as_ref()
            .map(|dir| project_of(&dir.canonicalize().unwrap_or_else(|_| dir.clone())));
        Self { filter, marks, project, projects: HashMap::new() }
    }

    /// Completes `session` on the way.
    fn admits(&mut self, session: &mut Session) -> bool {
        self.marks.apply(session);
        let is_shown = !session.archived && (session.origin == Origin::Person || session.pinned);
        if !(is_shown || self.filter.all) || Some(session.updated) < self.filter.since {
            return false;
        }
        session.project = session.cwd.as_ref().map(|cwd| match self.projects.get(cwd.as_os_str()) {
            Some(project) => project.clone(),
            None => self.projects.entry(cwd.into()).or_insert_with(|| project_of(cwd)).clone(),
        });
        self.project.is_none() || self.project == session.project
    }
}
