//! Bringing the index up to date, a batch at a time, so that stopping at any instant loses little.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs::File;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use ptln_engines::Problem;
use ptln_engines::sessions::{Bookmark, Ledger, Transcript, WHOLE};

use crate::catalog::Survey;
use crate::deleted::is_gone;
use crate::index::{self, Addition, Index};
use crate::words::Keys;
use crate::{Catalog, Error, Filter, cache};

/// The index says which stretch of about this size has a word.
const STRETCH_BYTES: u64 = 128 << 10;
/// These bound the memory, and how long a search can be kept waiting.
const MAX_KEYS_A_STRETCH: usize = 100_000;
const BATCH_BYTES: usize = 2 << 20;
/// A search reads less than this faster than a process starts.
const MIN_BACKLOG_BYTES: u64 = 4 << 20;
/// Opening a transcript is about as much work as reading this.
const MIN_TRANSCRIPT_BYTES: u64 = 16 << 10;
const SAMPLE: usize = 200;
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub struct Indexed {
    /// How many transcripts were new or had changed.
    pub transcripts: usize,
    pub problems: Vec<Problem>,
}

impl Catalog {
    /// Starts `ptln llms index --background` if there is enough to do and no indexer runs.
    pub fn index_in_background(&self) {
        if !lock(&self.cache_dir).is_ok_and(|lock| lock.try_lock().is_ok()) || !self.needs_indexing() {
            return;
        }
        let mut args = vec!["llms", "index", "--background"];
        args.extend(
            self.homes.iter().filter_map(|(home, _)| Some(["--look-in", home.as_ref()?.to_str()?])).flatten(),
        );
        if let Ok(mut child) = ptln_process::detach_self(&args, Path::new("/dev/null")) {
            std::thread::spawn(move || child.wait());
        }
    }

    /// Indexes at the lowest priority, unless another process is at it. It stops if the index is taken away.
    pub fn index_unobtrusively(&mut self) -> Result<Indexed, Error> {
        rustix::process::nice(19).ok();
        let lock = lock(&self.cache_dir)?;
        if lock.try_lock().is_ok() { self.index_once(false) } else { Ok(Indexed::default()) }
    }

    /// Waits for any other indexer, checks the whole index, and does what is left.
    pub fn index(&mut self) -> Result<Indexed, Error> {
        let mut attempt = || {
            let lock = lock(&self.cache_dir)?;
            lock.lock()?;
            self.index_once(true)
        };
        attempt().or_else(|_| attempt())
    }

    /// Whether there is much to read, or something deleted to forget.
    pub fn needs_indexing(&self) -> bool {
        let (everything, fresh) = (Filter::default(), std::cell::OnceCell::new());
        let take = || Sample::of(&Survey::take(&self.homes, &everything), &everything);
        let seen = self.seen.as_ref().unwrap_or_else(|| fresh.get_or_init(take));
        seen.backlog(&self.cache_dir) >= MIN_BACKLOG_BYTES
            || seen.keys.clone().is_some_and(|keys| self.has_deleted(keys, &seen.problems))
    }

    fn index_once(&mut self, checks: bool) -> Result<Indexed, Error> {
        self.update_index(checks).inspect_err(|error| {
            if let Error::Index(error) = error {
                index::remove_if_damaged(&self.cache_dir, error);
            }
        })
    }

    fn update_index(&mut self, checks: bool) -> Result<Indexed, Error> {
        let mut writer = Writer::new(Index::create(&self.cache_dir, PATIENCE)?);
        if checks {
            writer.index.check()?;
        }
        let survey = self.survey(&Filter { all: true, ..Filter::default() });
        let bookmarks = writer.index.bookmarks()?;
        let mut transcripts: Vec<_> = survey.transcripts().collect();
        transcripts.sort_by_key(|transcript| Reverse(transcript.modified));
        let mut indexed = Indexed { transcripts: 0, problems: survey.problems.clone() };
        for transcript in transcripts {
            let bookmark = bookmarks.get(&transcript.key).copied();
            let is_current = bookmark.is_some_and(|bookmark| bookmark.version == transcript.version);
            if is_current && self.summaries.of(transcript).is_ok_and(|(known, _)| known.usage.is_some()) {
                continue;
            }
            indexed.transcripts += 1;
            if !is_current {
                writer.add_text(transcript, bookmark.filter(|bookmark| transcript.still_has(bookmark)))?;
            }
            let mut ledger = writer.index.ledger(transcript)?;
            match ledger.catch_up(transcript) {
                Ok(_) => {
                    self.note_total(transcript, &ledger);
                    writer.add_ledger(transcript.key, ledger)?;
                }
                Err(problem) => indexed.problems.push(problem),
            }
        }
        writer.flush()?;
        self.forget_deleted(&survey, bookmarks.into_keys().collect(), &mut writer.index)?;
        self.summaries.save()?;
        Ok(indexed)
    }

    /// What belongs to a home that is not being looked in stays, as long as its file does.
    fn forget_deleted(
        &mut self,
        survey: &Survey,
        mut keys: HashSet<u64>,
        index: &mut Index,
    ) -> Result<(), Error> {
        let seen: HashSet<_> = survey.transcripts().map(|transcript| transcript.key).collect();
        let (roots, mut gone) = (self.roots(), Vec::new());
        keys.retain(|key| !seen.contains(key));
        for (key, known) in self.summaries.all().filter(|(key, _)| !seen.contains(key)) {
            if is_gone(&known, &roots, &survey.problems) {
                keys.insert(key);
                gone.push((key, known));
            } else {
                keys.remove(&key);
            }
        }
        index.forget(&Vec::from_iter(keys.iter().copied()))?;
        keys.into_iter().for_each(|key| self.summaries.forget(key));
        Ok(self.note_deleted(gone)?)
    }
}

/// Enough to tell how much is left to index without asking about every transcript: those that have changed
/// are among the newest, and a count shows whether older ones are missing.
pub(crate) struct Sample {
    count: usize,
    newest: Vec<Transcript>,
    /// Of them all, if every engine was looked at.
    keys: Option<Vec<u64>>,
    problems: Vec<Problem>,
}

impl Sample {
    pub(crate) fn of(survey: &Survey, filter: &Filter) -> Self {
        let mut all: Vec<_> = survey.transcripts().collect();
        let keys = filter.engine.is_none().then(|| all.iter().map(|transcript| transcript.key).collect());
        if all.len() > SAMPLE {
            all.select_nth_unstable_by_key(SAMPLE, |transcript| Reverse(transcript.modified));
        }
        Self {
            count: all.len(),
            newest: all.into_iter().take(SAMPLE).cloned().collect(),
            keys,
            problems: survey.problems.clone(),
        }
    }

    fn backlog(&self, dir: &Path) -> u64 {
        let known = Index::read(dir, |index| {
            let bookmarks = self.newest.iter().map(|transcript| index.bookmark(transcript.key));
            Ok((index.count()?, bookmarks.collect::<Result<Vec<_>, _>>()?))
        });
        let (indexed, bookmarks) = known.unwrap_or_else(|| (0, vec![None; self.newest.len()]));
        let left = |(transcript, bookmark): (&Transcript, Option<Bookmark>)| match bookmark {
            Some(read) if read.version == transcript.version => 0,
            Some(read) if read.offset < transcript.size => transcript.size - read.offset,
            _ => transcript.size,
        };
        let missing = self.count.saturating_sub(indexed) as u64;
        self.newest.iter().zip(bookmarks).map(left).sum::<u64>() + missing * MIN_TRANSCRIPT_BYTES
    }
}

fn lock(dir: &Path) -> std::io::Result<File> {
    cache::create_dir(dir)?;
    File::open(dir)
}

struct Writer {
    index: Index,
    additions: Vec<Addition>,
    ledgers: Vec<(u64, Ledger)>,
    bytes: usize,
}

impl Writer {
    fn new(index: Index) -> Self {
        Self { index, additions: Vec::new(), ledgers: Vec::new(), bytes: 0 }
    }

    /// What cannot be read stays beyond the bookmark, where a search will try it and say why not.
    fn add_text(&mut self, transcript: &Transcript, mut follows: Option<Bookmark>) -> Result<(), Error> {
        let (mut offset, mut stretches) = (follows.map_or(0, |bookmark| bookmark.offset), Vec::new());
        while let Ok((end, keys)) = read_stretch(transcript, offset)
            && end > offset
        {
            let range = if transcript.is_log() { offset..end } else { WHOLE };
            self.bytes += keys.iter().map(String::len).sum::<usize>();
            stretches.extend(keys.into_iter().map(|keys| (range.clone(), keys)));
            offset = end;
            if offset >= transcript.size {
                break;
            } else if self.bytes > BATCH_BYTES {
                // As if the file had been this long, and had then grown.
                let bookmark = Bookmark { version: 0, size: offset, ..transcript.bookmark(offset) };
                let stretches = std::mem::take(&mut stretches);
                self.additions.push(Addition { key: transcript.key, follows, stretches, bookmark });
                follows = Some(bookmark);
                self.flush()?;
            }
        }
        self.additions.push(Addition {
            key: transcript.key,
            follows,
            stretches,
            bookmark: transcript.bookmark(offset),
        });
        Ok(())
    }

    fn add_ledger(&mut self, key: u64, ledger: Ledger) -> Result<(), Error> {
        self.bytes += size_of_val(&*ledger.charges);
        self.ledgers.push((key, ledger));
        if self.bytes > BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), Error> {
        let ledgers: Vec<_> = self.ledgers.iter().map(|(key, ledger)| (*key, ledger)).collect();
        self.index.store(&self.additions, &ledgers)?;
        self.additions.clear();
        self.ledgers.clear();
        self.bytes = 0;
        Ok(())
    }
}

/// Where it ends, and its keys. Very many come in several lots, each with all those of its entries.
fn read_stretch(transcript: &Transcript, start: u64) -> Result<(u64, Vec<String>), Problem> {
    let (mut keys, mut lots) = (Keys::default(), Vec::new());
    let end = transcript.text(
        start..start + STRETCH_BYTES,
        |_| true,
        |entry| {
            keys.add(&entry.text);
            keys.add(&entry.detail);
            lots.extend((keys.len() > MAX_KEYS_A_STRETCH).then(|| keys.take()));
            ControlFlow::Continue(())
        },
    )?;
    lots.extend((keys.len() > 0).then(|| keys.take()));
    Ok((end, lots))
}
