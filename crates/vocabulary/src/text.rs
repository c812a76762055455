//! Shortening and defusing text that agents and repositories wrote.

/// `text` with nothing left that a terminal would obey. Newlines and tabs stay; colour codes go.
pub fn printable(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\x1b' if chars.next_if_eq(&'[').is_some() => {
                while chars.next_if(|c| (' '..='?').contains(c)).is_some() {}
                chars.next_if(|c| ('@'..='~').contains(c));
            }
            '\n' | '\t' => clean.push(c),
            '\r' if chars.peek() == Some(&'\n') => {}
            '\r' => clean.push('\n'),
            // Bidirectional overrides make code read differently from how it runs.
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => clean.push('\u{fffd}'),
            c if c.is_control() => clean.push('\u{fffd}'),
            c => clean.push(c),
        }
    }
    clean
}

/// The first line that has words in it, printable and at most `max_chars` long.
pub fn headline(text: &str, max_chars: usize) -> String {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    let line = printable(&line[..line.floor_char_boundary(max_chars * 16)]).replace(['\n', '\t'], " ");
    if line.chars().count() <= max_chars {
        return line;
    }
    line.chars().take(max_chars.saturating_sub(1)).chain(['…']).collect()
}

/// The last `max_bytes` of `text`, trimmed, which is where a failing program says why.
pub fn tail(text: &str, max_bytes: usize) -> &str {
    let text = text.trim();
    &text[text.ceil_char_boundary(text.len().saturating_sub(max_bytes))..]
}

/// A file's text without the byte-order mark and line endings that some editors add.
pub fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// The [normalised](normalise) text of a file that a person wrote, or why it is not text.
pub fn decode(bytes: &[u8]) -> Result<String, &'static str> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.map(normalise).ok_or("it is not UTF-8 text; save it as UTF-8")
}

/// The first `max` of `items` with commas between, and how many more there are.
pub fn some_of(items: &[impl AsRef<str>], max: usize) -> String {
    let shown: Vec<_> = items.iter().take(max).map(AsRef::as_ref).collect();
    match items.len().saturating_sub(max) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `1 task`, `2 tasks`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// `now`, `5m`, `3h`, `12d`.
pub fn age(since: chrono::TimeDelta) -> String {
    match since.num_minutes() {
        ..1 => "now".to_owned(),
        minutes @ 1..60 => format!("{minutes}m"),
        minutes @ 60..1440 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}

pub fn tokens(count: u64) -> String {
    match count {
        ..10_000 => count.to_string(),
        10_000..1_000_000 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.2}M", count as f64 / 1e6),
    }
}

pub fn dollars(cost: f64) -> String {
    if cost >= 0.01 || cost == 0.0 { format!("${cost:.2}") } else { format!("${cost:.4}") }
}

/// Whether `text` is an http or https address, and nothing more.
pub fn is_web_link(text: &str) -> bool {
    let is_web = |scheme: &str| ["http", "https"].iter().any(|it| scheme.eq_ignore_ascii_case(it));
    text.split_once("://").is_some_and(|(scheme, rest)| is_web(scheme) && !rest.is_empty())
        && !text.contains(char::is_whitespace)
        && printable(text) == text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_commands_are_defused() {
        assert_eq!(printable("\x1b[1;31mred\x1b[0m\r\n"), "red\n");
        assert_eq!(printable("\x1b]0;title\x07"), "\u{fffd}]0;title\u{fffd}");
        assert_eq!(printable("a\u{9b}2J\u{202e}"), "a\u{fffd}2J\u{fffd}");
    }

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(headline("\n  héllo wörld\nmore", 6), "héllo…");
        assert_eq!(tail("ééé\n", 3), "é");
    }
}
