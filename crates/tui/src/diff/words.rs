//! Which words of a line were changed.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

const MAX_BYTES: usize = 500;

/// What went from `old` and what came in `new`, unless the two have too little in common for that to help.
pub(super) fn changed(old: &str, new: &str) -> Option<[Vec<Range<usize>>; 2]> {
    if old.len().max(new.len()) > MAX_BYTES {
        return None;
    }
    let sides = [old, new].map(words);
    let (mut marks, mut done, mut common) = ([Vec::<Range<usize>>::new(), Vec::new()], [0, 0], 0);
    for op in capture_diff_slices(Algorithm::Myers, &sides[0], &sides[1]) {
        for (side, range) in [op.old_range(), op.new_range()].into_iter().enumerate() {
            let (start, part) = (done[side], &sides[side][range]);
            done[side] += part.iter().map(|word| word.len()).sum::<usize>();
            match marks[side].last_mut() {
                _ if op.tag() == DiffTag::Equal => {
                    common += part.iter().map(|it| it.trim().len()).sum::<usize>()
                }
                _ if part.is_empty() => {}
                Some(last) if [old, new][side][last.end..start].trim().is_empty() => last.end = done[side],
                _ => marks[side].push(start..done[side]),
            }
        }
    }
    let ink = |text: &str| text.split_whitespace().map(str::len).sum::<usize>();
    // Both sides were counted.
    (common >= ink(old).min(ink(new)) && 2 * common >= ink(old).max(ink(new))).then_some(marks)
}

/// Names, runs of spaces, and each other character.
fn words(mut text: &str) -> Vec<&str> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let rest = match first {
            ' ' => text.trim_start_matches(' '),
            c if is_name(c) => text.trim_start_matches(is_name),
            c => &text[c.len_utf8()..],
        };
        words.push(&text[..text.len() - rest.len()]);
        text = rest;
    }
    words
}
