//! Which sessions are listed, in what order, and which one is selected.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ptln_sessions::{Hit, Session, nested};
use ptln_vocabulary::{Activity, Engine};
use ptln_workspace::{Live, Workspace};

/// Letters that are scattered over a long title match almost anything, and score less than this each.
const LEAST_SCORE_A_LETTER: u32 = 17;

pub(super) type Key = (Engine, String);

pub(super) fn key(session: &Session) -> Key {
    (session.engine, session.id.clone())
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Sort {
    #[default]
    LastUsed,
    Oldest,
    Project,
}

impl Sort {
    pub(super) fn next(self) -> Self {
        match self {
            Self::LastUsed => Self::Oldest,
            Self::Oldest => Self::Project,
            Self::Project => Self::LastUsed,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::LastUsed => "last used",
            Self::Oldest => "oldest",
            Self::Project => "project",
        }
    }
}

pub(super) struct Row {
    /// In [`List::sessions`].
    pub(super) index: usize,
    pub(super) activity: Option<Activity>,
    pub(super) is_nested: bool,
}

#[derive(Default)]
pub(super) struct List {
    pub(super) sessions: Vec<Session>,
    pub(super) live: Vec<Live>,
    /// What the transcripts have of the query.
    pub(super) hits: HashMap<Key, Hit>,
    pub(super) marked: HashSet<Key>,
    pub(super) sort: Sort,
    pub(super) rows: Vec<Row>,
    pub(super) at: usize,
    /// The session that the user has moved to, which stays selected as the list changes under it.
    followed: Option<Key>,
}

impl List {
    pub(super) fn selected(&self) -> Option<&Session> {
        self.rows.get(self.at).map(|row| &self.sessions[row.index])
    }

    pub(super) fn select(&mut self, at: usize) {
        self.at = at.min(self.rows.len().saturating_sub(1));
        self.followed = self.selected().map(key);
    }

    pub(super) fn select_first(&mut self) {
        (self.at, self.followed) = (0, None);
    }

    pub(super) fn count(&self, activity: Activity) -> usize {
        self.rows.iter().filter(|row| row.activity == Some(activity)).count()
    }

    /// Must follow any change to the sessions, the query or the order.
    pub(super) fn arrange(&mut self, workspace: &Workspace, query: &str) {
        let pattern = Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let least = LEAST_SCORE_A_LETTER * query.chars().filter(|c| !c.is_whitespace()).count() as u32;
        let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT), Vec::new());
        let mut rank = |session: &Session| {
            if least == 0 {
                return Some(0);
            }
            let Session { title, engine, branch, id, .. } = session;
            let about =
                format!("{title} {} {engine} {}", project(session), branch.as_deref().unwrap_or_default());
            let score = pattern
                .score(Utf32Str::new(&about, &mut buffer), &mut matcher)
                .filter(|&score| score >= least);
            let is_id = query.len() >= 4
                && (id.starts_with(query.trim()) || session.short_id().starts_with(query.trim()));
            score.or(is_id.then_some(u32::MAX)).or_else(|| self.hits.contains_key(&key(session)).then_some(0))
        };
        let ranked = self.sessions.iter().enumerate().filter_map(|(index, session)| {
            Some((
                rank(session)?,
                Row { index, activity: workspace.activity_of(session, &self.live), is_nested: false },
            ))
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_by_cached_key(|(rank, row)| {
            let (session, sort) = (&self.sessions[row.index], self.sort);
            let is_waiting = sort == Sort::LastUsed && row.activity == Some(Activity::Waiting);
            let group =
                (sort == Sort::Project).then(|| (project(session).to_lowercase(), session.project.clone()));
            let time = session.updated.timestamp_millis();
            (
                Reverse(*rank),
                group,
                !is_waiting,
                !session.pinned,
                if sort == Sort::Oldest { time } else { -time },
            )
        });
        let rows = nested(&ranked, |(_, row)| &self.sessions[row.index]).into_iter();
        self.rows = rows.map(|(depth, (_, row))| Row { is_nested: depth > 0, ..*row }).collect();
        let followed = self.followed.as_ref().and_then(|(engine, id)| {
            self.rows
                .iter()
                .map(|row| &self.sessions[row.index])
                .position(|it| it.engine == *engine && it.id == *id)
        });
        self.at = followed.unwrap_or(self.at).min(self.rows.len().saturating_sub(1));
    }
}

pub(super) fn project(session: &Session) -> String {
    let name = session.project.as_ref().and_then(|dir| dir.file_name());
    name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
}
