//! A reply's Markdown, with its emphasis and code styled. Lists, tables and line breaks stay as they were written.

use ptln_vocabulary::text::printable;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::style::{ACCENT, BOLD, PLAIN};
use crate::text::fold;

pub(crate) fn lay_out(reply: &str, width: usize) -> Vec<Line<'static>> {
    let (text, styles) = strip(&printable(reply));
    // Folding changes only white space, so the other characters meet their styles again in order.
    let mut styles = text.chars().zip(styles).filter(|(c, _)| !c.is_whitespace()).map(|(_, style)| style);
    let style_line = |line: String| {
        let mut spans = Vec::<Span<'static>>::new();
        for c in line.chars() {
            let style = if c.is_whitespace() { None } else { styles.next() };
            match spans.last_mut() {
                Some(last) if style.is_none_or(|style| style == last.style) => last.content.to_mut().push(c),
                _ => spans.push(Span::styled(c.to_string(), style.unwrap_or(PLAIN))),
            }
        }
        Line::from(spans)
    };
    fold(&text, width).into_iter().map(style_line).collect()
}

/// The text without the marks that a style stands in for, and the style of each of its characters.
fn strip(source: &str) -> (String, Vec<Style>) {
    let mut styles = vec![Some(PLAIN); source.len()];
    for (event, range) in Parser::new(source).into_offset_iter() {
        let whole = &source[range.clone()];
        let run = |marks: &[char]| whole.len() - whole.trim_start_matches(marks).len();
        let (style, opening, closing) = match event {
            Event::Start(Tag::Strong) => (BOLD, 2, 2),
            Event::Start(Tag::Heading { .. }) => (BOLD, run(&['#', ' ']), 0),
            Event::Code(_) => (ACCENT, run(&['`']), run(&['`'])),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                let last = whole.rfind('\n').filter(|_| whole.ends_with(['`', '~'])).unwrap_or(whole.len());
                let code = whole.find('\n').map_or(whole.len(), |at| at + 1).min(last);
                (
                    ACCENT,
                    code + (whole[code..last].len() - whole[code..last].trim_start_matches(' ').len()),
                    whole.len() - last,
                )
            }
            _ => continue,
        };
        for (at, kept) in styles[range].iter_mut().enumerate() {
            *kept = kept.filter(|_| at >= opening && at + closing < whole.len()).map(|it| it.patch(style));
        }
    }
    source.char_indices().filter_map(|(at, c)| Some((c, styles[at]?))).unzip()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_become_styles_and_nothing_else_is_lost() {
        let lines = lay_out(
            "## Cause\nThe **wall clock**, in `né**w`: 2 ** 3\n\n```rust\nlet a = b;\n```\n- done",
            20,
        );
        let shown: Vec<_> = lines.iter().map(ToString::to_string).collect();
        assert_eq!(shown, ["Cause", "The wall clock, in", "né**w: 2 ** 3", "", "let a = b;", "- done"]);
        assert_eq!(
            (&lines[1].spans[1], &lines[2].spans[0]),
            (&Span::styled("wall clock", BOLD), &Span::styled("né**w", ACCENT))
        );
    }
}
