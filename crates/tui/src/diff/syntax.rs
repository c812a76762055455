//! Colours for code, from the grammars that the gate has anyway.
//!
//! A hunk is seldom a whole program, so only its tokens are trusted. That also lets a language with no grammar
//! here borrow one that has the same strings and comments.

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use ratatui::style::Style;
use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser};

use crate::style::{COMMENT, KEYWORD, LITERAL, TYPE};

/// Code that takes longer to parse stays plain.
const PATIENCE: Duration = Duration::from_millis(if cfg!(debug_assertions) { 5000 } else { 50 });
const MAX_LINE_BYTES: usize = 2000;

/// The marks of each of `lines`.
pub(super) fn colour(path: &str, lines: &[&str]) -> Vec<Vec<(Range<usize>, Style)>> {
    let mut marks = vec![Vec::new(); lines.len()];
    let lines: Vec<_> =
        lines.iter().map(|&line| if line.len() > MAX_LINE_BYTES { "" } else { line }).collect();
    let Some(tree) = grammar(path).and_then(|grammar| parse(&grammar, &(lines.join("\n") + "\n"))) else {
        return marks;
    };
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        if let Some(style) = style_of(node) {
            let (start, end) = (node.start_position(), node.end_position());
            for (row, marks) in marks.iter_mut().enumerate().take(end.row + 1).skip(start.row) {
                let from = if row == start.row { start.column } else { 0 };
                marks.push((from..if row == end.row { end.column } else { lines[row].len() }, style));
            }
        } else if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return marks;
            }
        }
    }
}

fn grammar(path: &str) -> Option<Language> {
    let grammar = match path.rsplit(['.', '/']).next()?.to_lowercase().as_str() {
        "rs" => tree_sitter_rust::LANGUAGE,
        "go" => tree_sitter_go::LANGUAGE,
        "py" | "pyi" | "bzl" | "rb" | "ex" | "exs" | "toml" => tree_sitter_python::LANGUAGE,
        "sh" | "bash" | "zsh" | "dockerfile" | "yml" | "yaml" => tree_sitter_bash::LANGUAGE,
        "js" | "jsx" | "mjs" | "cjs" | "tsx" => tree_sitter_typescript::LANGUAGE_TSX,
        "ts" | "mts" | "cts" | "json" | "jsonc" | "c" | "h" | "cc" | "cpp" | "hpp" | "cs" | "java" | "kt"
        | "scala" | "swift" | "dart" | "php" | "proto" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        _ => return None,
    };
    Some(grammar.into())
}

fn parse(grammar: &Language, text: &str) -> Option<tree_sitter::Tree> {
    let (mut parser, started) = (Parser::new(), Instant::now());
    parser.set_language(grammar).ok()?;
    let mut check = |_: &ParseState| {
        if started.elapsed() < PATIENCE { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut check);
    parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
}

fn style_of(node: Node<'_>) -> Option<Style> {
    let kind = node.kind();
    if !node.is_named() {
        return (kind.len() > 1 && kind.bytes().all(|c| c.is_ascii_alphabetic())).then_some(KEYWORD);
    }
    Some(match kind {
        "comment" | "line_comment" | "block_comment" => COMMENT,
        "type_identifier" | "primitive_type" | "predefined_type" => TYPE,
        "mutable_specifier" | "self" | "this" | "super" | "crate" => KEYWORD,
        "composite_literal" | "func_literal" => return None,
        "string" | "raw_string" | "template_string" | "number" | "integer" | "float" => LITERAL,
        "true" | "false" | "null" | "nil" | "none" | "undefined" => LITERAL,
        _ if kind.ends_with("_literal") => LITERAL,
        _ => return None,
    })
}
