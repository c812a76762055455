//! One session can have several files: in two folders of a home, or in a home and a copy of it.

use std::collections::HashMap;
use std::ffi::OsStr;

use ptln_engines::sessions::Transcript;
use ptln_vocabulary::Engine;

use crate::Session;
use crate::catalog::Survey;

/// Transcripts by their names, each with the number of its home.
pub(crate) struct Copies<'a>(HashMap<(Engine, &'a OsStr), Vec<(usize, &'a Transcript)>>);

impl<'a> Copies<'a> {
    pub(crate) fn of(survey: &'a Survey) -> Self {
        let mut named = HashMap::<_, Vec<_>>::with_capacity(survey.transcripts().count());
        for (home, transcripts) in survey.homes.iter().enumerate() {
            transcripts
                .iter()
                .for_each(|it| named.entry((it.engine, it.name())).or_default().push((home, it)));
        }
        Self(named)
    }

    /// The others that may hold `session`.
    pub(crate) fn besides(&self, session: &Session) -> Vec<(usize, &'a Transcript)> {
        let named = self.0.get(&(session.engine, session.transcript.name())).into_iter().flatten();
        named.filter(|(_, other)| other.key != session.transcript.key).copied().collect()
    }
}

/// Some engines' ids are unique only within a home.
pub(crate) fn is_same(a: &Session, b: &Session) -> bool {
    a.id == b.id && (a.home == b.home || a.started == b.started)
}
