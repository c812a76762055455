//! Fitting text to columns. Others' text comes to the screen only through here, defused.

use ptln_vocabulary::text::printable;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::style::MATCH;

/// `text` on one line of at most `width` columns.
pub(crate) fn clip(text: &str, width: usize) -> String {
    let text = printable(&text[..text.floor_char_boundary(width * 16 + 64)]).replace(['\n', '\t'], " ");
    if text.width() <= width {
        return text;
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < width
    };
    text.chars().take_while(fits).chain((width > 0).then_some('…')).collect()
}

/// As [`clip`], in exactly `width` columns.
pub(crate) fn cell(text: &str, width: usize) -> String {
    let text = clip(text, width);
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Each line of `text`, folded to `width` with its indentation kept.
pub(crate) fn fold(text: &str, width: usize) -> Vec<String> {
    let text = printable(text).replace('\t', "    ");
    let fold_line = |line: &str| {
        let indent = &line[..(line.len() - line.trim_start_matches([' ', '-', '*']).len()).min(width / 2)];
        let hang = " ".repeat(indent.len());
        let options = textwrap::Options::new(width.max(4)).subsequent_indent(&hang);
        textwrap::wrap(line, options).into_iter().map(String::from).collect::<Vec<_>>()
    };
    text.lines().flat_map(fold_line).collect()
}

pub(crate) fn lines(text: &str, width: usize, style: Style) -> Vec<Line<'static>> {
    fold(text, width).into_iter().map(|line| Line::styled(line, style)).collect()
}

/// Text that is already defused, with each of `words` picked out.
pub(crate) fn highlight(text: String, style: Style, words: &[String]) -> Vec<Span<'static>> {
    // ASCII only, so that positions in the two are the same.
    let lower = text.to_ascii_lowercase();
    let mut found: Vec<_> = words.iter().flat_map(|word| lower.match_indices(word.as_str())).collect();
    found.sort_unstable();
    let (mut spans, mut done) = (Vec::new(), 0);
    for (start, word) in found {
        if start >= done {
            spans.push(Span::styled(text[done..start].to_owned(), style));
            done = start + word.len();
            spans.push(Span::styled(text[start..done].to_owned(), MATCH));
        }
    }
    spans.push(Span::styled(text[done..].to_owned(), style));
    spans
}

/// The words of a query, as [`highlight`] takes them.
pub(crate) fn words(query: &str) -> Vec<String> {
    query.split_whitespace().map(str::to_ascii_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn wide_characters_keep_columns_in_line() {
        assert_eq!(cell("日本語のタイトル", 8), "日本語… ");
        assert_eq!(cell("a\x1b[31mb\nc", 6), "ab c  ");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_is_inert_and_loses_nothing_to_highlights(text in "[ -~\\x00-\\x1b日é🙂İ]{0,60}", query in "[a-c 日İ]{0,6}", width in 0..30usize) {
            let fitted = cell(&text, width);
            prop_assert_eq!(fitted.width(), width);
            prop_assert!(!fold(&text, width).concat().contains(char::is_control) && !fitted.contains(char::is_control));
            prop_assert_eq!(Line::from(highlight(fitted.clone(), Style::new(), &words(&query))).to_string(), fitted);
        }
    }
}
