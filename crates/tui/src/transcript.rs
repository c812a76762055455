//! A conversation, laid out for reading.

use ptln_sessions::{Entry, Role};
use ratatui::text::{Line, Span};

use crate::markdown;
use crate::style::{ACCENT, BOLD, DIM, GOOD, MATCH, PLAIN};
use crate::text::{fold, highlight};

/// Each entry is cut to `max_lines`, and a tool's output to `max_output_lines`, apart from lines that have one of `words`.
pub(crate) struct Cut {
    pub(crate) max_lines: usize,
    pub(crate) max_output_lines: usize,
}

pub(crate) fn lay_out(entries: &[Entry], width: usize, cut: &Cut, words: &[String]) -> Vec<Line<'static>> {
    let (mut lines, mut previous) = (Vec::new(), None);
    for entry in entries {
        let (mark, mark_style, style, max_lines) = match entry.role {
            Role::User => ("❯ ", ACCENT.bold(), BOLD, cut.max_lines),
            Role::Assistant => ("● ", PLAIN, PLAIN, cut.max_lines),
            Role::ToolCall => ("  ▸ ", GOOD, DIM, 1),
            Role::ToolOutput => ("    ", DIM, DIM, cut.max_output_lines),
        };
        let is_tool = matches!(entry.role, Role::ToolCall | Role::ToolOutput);
        if previous.replace(entry.role).is_some() && !is_tool {
            lines.push(Line::default());
        }
        let indent = mark.chars().count();
        let (text, width) = (entry.text.trim_matches('\n'), width.saturating_sub(indent));
        let folded = match entry.role {
            Role::Assistant => markdown::lay_out(text, width),
            _ => fold(text, width).into_iter().map(|line| Line::from(Span::styled(line, style))).collect(),
        };
        let mut left_out = 0;
        for (at, line) in folded.into_iter().enumerate() {
            let spans: Vec<_> =
                line.spans.into_iter().flat_map(|it| highlight(it.content.into(), it.style, words)).collect();
            if at >= max_lines && spans.iter().all(|span| span.style != MATCH) {
                left_out += 1;
                continue;
            }
            let margin = Span::styled(if at == 0 { mark.to_owned() } else { " ".repeat(indent) }, mark_style);
            lines.push(Line::from_iter([margin].into_iter().chain(spans)));
        }
        if left_out > 0 && entry.role != Role::ToolCall && max_lines > 0 {
            let more = ptln_vocabulary::text::count(left_out, "more line");
            lines.push(Line::styled(format!("{:indent$}… {more}", ""), DIM));
        }
    }
    lines
}
