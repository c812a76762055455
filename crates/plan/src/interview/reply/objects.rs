//! Finding JSON objects in prose, with the slips that models make in them mended.

use std::sync::LazyLock;

use regex::Regex;

/// Each object that never closes costs a pass over the rest of the text.
const MAX_UNCLOSED: usize = 20;

static START: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\{\s*(?://.*\s*)*""#).expect("it is tested"));

/// Each outermost object in `text`, with where it starts. One that never closes runs to the end.
pub(super) fn objects(text: &str) -> Vec<(usize, String)> {
    let (mut found, mut from, mut unclosed) = (Vec::new(), 0, 0);
    while let Some(start) = START.find_at(text, from).map(|it| it.start()).filter(|_| unclosed < MAX_UNCLOSED)
    {
        let (json, length) = mended(&text[start..]);
        found.push((start, json));
        unclosed += usize::from(length.is_none());
        from = start + length.unwrap_or(1);
    }
    found
}

/// The object that `text` starts with, and its length there if it closes.
///
/// Comments and trailing commas go. In strings, raw line ends and backslashes that start no escape are escaped.
fn mended(text: &str) -> (String, Option<usize>) {
    let (mut json, mut depth, mut in_string) = (String::new(), 0, false);
    let mut chars = text.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        match c {
            '"' => {
                in_string = !in_string;
                json.push(c);
            }
            '\\' if in_string => {
                json.push(c);
                json.push(
                    chars.next_if(|(_, next)| "\"\\/bfnrtu".contains(*next)).map_or(c, |(_, next)| next),
                );
            }
            ..' ' if in_string => json += &format!("\\u{:04x}", c as u32),
            _ if in_string => json.push(c),
            '/' if text[at..].starts_with("//") => {
                while chars.next_if(|(_, next)| *next != '\n').is_some() {}
            }
            '{' | '[' => {
                depth += 1;
                json.push(c);
            }
            '}' | ']' => {
                json.truncate(json.trim_end().trim_end_matches(',').len());
                json.push(c);
                depth -= 1;
                if depth == 0 {
                    return (json, Some(at + 1));
                }
            }
            _ => json.push(c),
        }
    }
    (json, None)
}
