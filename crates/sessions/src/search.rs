//! Finding the sessions that have some words in them.
//!
//! The transcripts decide every hit. The index only says which parts of them are not worth reading.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};

use ptln_engines::Problem;
use ptln_engines::sessions::{Bookmark, Role, Transcript, WHOLE};

use crate::index::{Index, Places};
use crate::words::Word;
use crate::{Catalog, Error, Filter, Listing, Session};

#[derive(Clone, Debug)]
pub struct Hit {
    pub session: Session,
    /// Of the first entry that has the longest of the words.
    pub role: Role,
    /// From that entry. One printable line.
    pub snippet: String,
}

impl Catalog {
    /// The sessions that have all of `words` somewhere in them, in the order of a list.
    pub fn search(&mut self, words: &str, filter: &Filter) -> Result<Listing<Hit>, Error> {
        let (words, dir) = (Word::all_in(words)?, self.cache_dir.clone());
        let (survey, leads) = rayon::join(|| self.survey(filter), || Leads::look_up(&dir, &words));
        let may_pass = |transcript: &Transcript| !leads.rule_out(transcript);
        let test = |session: &Session| leads.first_hit(&session.transcript, &words);
        let Listing { items, problems } = self.select(&survey, filter, may_pass, test);
        self.summaries.save_if_worthwhile();
        let items =
            items.into_iter().map(|(session, (role, snippet))| Hit { session, role, snippet }).collect();
        Ok(Listing { items, problems })
    }
}

/// What the index knows, by a transcript's key.
#[derive(Default)]
struct Leads {
    bookmarks: HashMap<u64, Bookmark>,
    /// For each word, where it may be. `None` for one that has no keys, and so may be anywhere.
    places: Vec<Option<Places>>,
}

impl Leads {
    fn look_up(dir: &std::path::Path, words: &[Word]) -> Self {
        let keys: Vec<_> = words.iter().map(Word::keys).collect();
        let found = Index::read(dir, |index| {
            let places = keys.iter().map(|keys| (!keys.is_empty()).then(|| index.places(keys)).transpose());
            Ok(Self { bookmarks: index.bookmarks()?, places: places.collect::<Result<_, _>>()? })
        });
        found.unwrap_or_default()
    }

    fn rule_out(&self, transcript: &Transcript) -> bool {
        let is_indexed = |it: &Bookmark| it.version == transcript.version && it.offset >= transcript.size;
        self.places.iter().flatten().any(|places| !places.contains_key(&transcript.key))
            && self.bookmarks.get(&transcript.key).is_some_and(is_indexed)
    }

    fn first_hit(&self, transcript: &Transcript, words: &[Word]) -> Result<Option<(Role, String)>, Problem> {
        let indexed = self.bookmarks.get(&transcript.key).filter(|bookmark| transcript.still_has(bookmark));
        let mut first = None;
        for (number, word) in words.iter().enumerate() {
            let ranges = match indexed.zip(self.places.get(number).and_then(Option::as_ref)) {
                Some((bookmark, places)) => {
                    let rest = (bookmark.offset < transcript.size).then_some(bookmark.offset..u64::MAX);
                    places.get(&transcript.key).into_iter().flatten().cloned().chain(rest).collect()
                }
                None => vec![WHOLE],
            };
            let Some(hit) = find(transcript, word, ranges)? else { return Ok(None) };
            first = first.or(Some(hit));
        }
        Ok(first)
    }
}

fn find(
    transcript: &Transcript,
    word: &Word,
    mut ranges: Vec<Range<u64>>,
) -> Result<Option<(Role, String)>, Problem> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by_key(|range| range.clone());
    let mut hit = None;
    for range in ranges {
        transcript.text(
            range,
            |line| word.may_be_in(line),
            |entry| {
                hit = word
                    .snippet(&entry.text)
                    .or_else(|| word.snippet(&entry.detail))
                    .map(|text| (entry.role, text));
                if hit.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        )?;
        if hit.is_some() {
            break;
        }
    }
    Ok(hit)
}
