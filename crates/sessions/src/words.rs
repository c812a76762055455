//! What it is for a word to be in a text, and the keys by which the index narrows down where it can be.
//!
//! A word is found, whatever its case, wherever it starts at a boundary: after anything but a letter or
//! digit, at a hump of `camelCase`, between a letter and a digit, or at a character of a script that is written without spaces. Each
//! boundary of a text has a key, the first few letters from there. So the keys of a word that is in a text
//! are prefixes of keys of that text.

use std::collections::HashSet;
use std::ops::Range;

use ptln_vocabulary::text;
use regex::bytes::RegexBuilder;

use crate::Error;

pub(crate) const MAX_WORDS: usize = 64;
pub(crate) const MAX_WORD_BYTES: usize = 1000;
const MAX_KEY_BYTES: usize = 12;
/// A shorter one is the start of too many to be of use.
const MIN_KEY_BYTES: usize = 2;
const SNIPPET_BEFORE: usize = 40;
const SNIPPET_AFTER: usize = 120;

pub(crate) struct Word {
    folded: String,
    pattern: regex::Regex,
    /// Its longest run of ASCII letters and digits, which JSON never escapes.
    sieve: regex::bytes::Regex,
}

impl Word {
    /// The longest comes first, as the likeliest to rule a session out.
    pub(crate) fn all_in(search: &str) -> Result<Vec<Self>, Error> {
        let mut words: Vec<String> =
            search.split_whitespace().map(|word| word.chars().map(fold).collect()).collect();
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        words.dedup();
        if words.len() > MAX_WORDS || words.first().is_none_or(|longest| longest.len() > MAX_WORD_BYTES) {
            return Err(Error::BadSearch);
        }
        words.into_iter().map(|word| Self::new(word).map_err(|_| Error::BadSearch)).collect()
    }

    fn new(folded: String) -> Result<Self, regex::Error> {
        let run = folded
            .split(|c: char| !c.is_ascii_alphanumeric())
            .max_by_key(|run| run.len())
            .unwrap_or_default();
        Ok(Self {
            sieve: RegexBuilder::new(run).case_insensitive(true).unicode(false).build()?,
            pattern: regex::RegexBuilder::new(&regex::escape(&folded))
                .case_insensitive(true)
                .unicode(!folded.is_ascii())
                .build()?,
            folded,
        })
    }

    /// False only if the word is in no string of this line of JSON.
    pub(crate) fn may_be_in(&self, line: &[u8]) -> bool {
        self.sieve.is_match(line)
    }

    /// The first place where it is in `text`, with what is around it, as one printable line.
    pub(crate) fn snippet(&self, text: &str) -> Option<String> {
        let found = self.find(text)?;
        let from = text.floor_char_boundary(found.start.saturating_sub(SNIPPET_BEFORE));
        let to = text.ceil_char_boundary(found.end + SNIPPET_AFTER);
        let line = text::printable(&text[from..to]).split_whitespace().collect::<Vec<_>>().join(" ");
        Some(format!("{}{line}{}", if from > 0 { "…" } else { "" }, if to < text.len() { "…" } else { "" }))
    }

    fn find(&self, text: &str) -> Option<Range<usize>> {
        let mut from = 0;
        while let Some(found) = self.pattern.find_at(text, from) {
            // The pattern's idea of case is a little wider than that of the keys.
            let is_same = found.as_str().chars().map(fold).eq(self.folded.chars());
            if is_same && (!self.folded.starts_with(is_letter) || is_boundary(text, found.start())) {
                return Some(found.range());
            }
            from = text.ceil_char_boundary(found.start() + 1);
        }
        None
    }

    /// A text that has the word has keys that start with each of these.
    pub(crate) fn keys(&self) -> Vec<String> {
        let mut keys = Keys::default();
        keys.add_at(&self.folded, |text, at| at == 0 || is_boundary_in_any_case(text, at));
        keys.0.into_iter().collect()
    }
}

#[derive(Default)]
pub(crate) struct Keys(HashSet<String>);

impl Keys {
    pub(crate) fn add(&mut self, text: &str) {
        self.add_at(text, is_boundary);
    }

    fn add_at(&mut self, text: &str, is_start: impl Fn(&str, usize) -> bool) {
        let mut key = String::new();
        for (at, _) in text.char_indices().filter(|&(at, c)| is_letter(c) && is_start(text, at)) {
            key.clear();
            for c in text[at..].chars().take_while(|&c| is_letter(c)).map(fold) {
                if key.len() + c.len_utf8() > MAX_KEY_BYTES {
                    break;
                }
                key.push(c);
            }
            if key.len() >= MIN_KEY_BYTES && !self.0.contains(&key) {
                self.0.insert(key.clone());
            }
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Gives them with spaces between, and starts afresh.
    pub(crate) fn take(&mut self) -> String {
        self.0.drain().flat_map(|key| [key, " ".to_owned()]).collect()
    }
}

/// Whether a word can start with the letter at `at`.
fn is_boundary(text: &str, at: usize) -> bool {
    let (mut rest, before) = (text[at..].chars(), text[..at].chars().next_back());
    let is_hump = rest.next().is_some_and(char::is_uppercase)
        && (!before.is_some_and(char::is_uppercase) || rest.next().is_some_and(char::is_lowercase));
    let is_digit = |c: char| c.is_ascii_digit();
    let changes_kind = before.is_some_and(is_digit) != text[at..].starts_with(is_digit);
    is_hump || changes_kind || is_boundary_in_any_case(text, at) || follows_escape_code(&text[..at])
}

fn is_boundary_in_any_case(text: &str, at: usize) -> bool {
    text[..at].chars().next_back().is_none_or(|before| !is_letter(before) || is_unspaced(before))
        || text[at..].starts_with(is_unspaced)
}

/// Tools colour their output, and such a code ends in a letter.
fn follows_escape_code(before: &str) -> bool {
    let code = before.strip_suffix(['m', 'K']);
    code.is_some_and(|code| {
        code.trim_end_matches(|c: char| c.is_ascii_digit() || c == ';').ends_with("\x1b[")
    })
}

fn is_letter(c: char) -> bool {
    fold(c).is_alphanumeric()
}

/// Thai, Lao, Burmese, Khmer, Chinese, Japanese, and Korean with its attached particles.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{9fff}' | '\u{ac00}'..='\u{faff}')
        || matches!(c, '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..)
}

/// Nothing else becomes ASCII, or [`Word::may_be_in`] would miss it.
fn fold(c: char) -> char {
    match c {
        c if c.is_ascii() => c.to_ascii_lowercase(),
        'ς' => 'σ',
        c => c.to_lowercase().next().filter(|lower| !lower.is_ascii()).unwrap_or(c),
    }
}
