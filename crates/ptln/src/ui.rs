//! All printing. Results go to stdout and everything else to stderr; a closed pipe is not an error.

use std::cell::Cell;
use std::io::{ErrorKind, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use ptln_vocabulary::text;
use serde::Serialize;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const WARN: Style = AnsiColor::Yellow.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();
pub(crate) const HINT: Style = AnsiColor::Cyan.on_default();

pub(crate) struct Ui {
    json: bool,
    lost_output: Cell<bool>,
}

impl Ui {
    pub(crate) fn new(json: bool) -> Self {
        Self { json, lost_output: Cell::new(false) }
    }

    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    /// Prints a command's result in the form that was asked for.
    pub(crate) fn report(&self, json: impl FnOnce() -> Value, text: impl FnOnce() -> String) {
        self.write(&if self.json { escape_controls(&format!("{:#}\n", json())) } else { text() });
    }

    /// As [`Ui::report`] for a list that may be long, an item at a time.
    pub(crate) fn report_each<'a, T, J: Serialize>(
        &self,
        items: &'a [T],
        json: impl Fn(&'a T) -> J,
        text: impl Fn(&T) -> String,
    ) {
        let (mut out, mut separator) = (if self.json { "[" } else { "" }.to_owned(), "\n");
        for item in items {
            out += &if self.json {
                format!(
                    "{separator}  {}",
                    escape_controls(&serde_json::to_string(&json(item)).unwrap_or_default())
                )
            } else {
                text(item)
            };
            separator = ",\n";
            if out.len() > 1 << 16 && !self.write(&std::mem::take(&mut out)) {
                return;
            }
        }
        self.write(
            &(out
                + if !self.json {
                    ""
                } else if items.is_empty() {
                    "]\n"
                } else {
                    "\n]\n"
                }),
        );
    }

    pub(crate) fn note(&self, note: impl std::fmt::Display) {
        self.status(&paint(DIM, note));
    }

    pub(crate) fn warn(&self, warning: impl std::fmt::Display) {
        self.status(&format!("{} {}", paint(WARN, "warning:"), paint(PLAIN, warning)));
    }

    /// False once nobody is reading.
    pub(crate) fn write(&self, text: &str) -> bool {
        // JSON has no colours to look for and take out.
        let mut stdout: Box<dyn Write> =
            if self.json { Box::new(std::io::stdout().lock()) } else { Box::new(anstream::stdout().lock()) };
        let Err(error) = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) else { return true };
        if error.kind() != ErrorKind::BrokenPipe && !self.lost_output.replace(true) {
            self.status(&format!("{} Cannot write the output: {error}", paint(BAD, "error:")));
        }
        false
    }

    pub(crate) fn has_lost_output(&self) -> bool {
        self.lost_output.get()
    }

    pub(crate) fn status(&self, line: &str) {
        self.prompt(&format!("{line}\n"));
    }

    /// Leaves the cursor after `text`.
    pub(crate) fn prompt(&self, text: &str) {
        anstream::stderr().write_all(text.as_bytes()).ok();
    }
}

/// JSON leaves these as they are, and some terminals obey them.
pub(crate) fn escape_controls(json: &str) -> String {
    if json.is_ascii() && !json.contains('\u{7f}') {
        return json.to_owned();
    }
    let pieces = json.split_inclusive(|c| ('\u{7f}'..='\u{9f}').contains(&c));
    pieces.fold(String::with_capacity(json.len()), |mut escaped, piece| {
        escaped.push_str(piece);
        if let Some(c @ '\u{7f}'..='\u{9f}') = piece.chars().next_back() {
            escaped.pop();
            escaped.push_str(&format!("\\u{:04x}", c as u32));
        }
        escaped
    })
}

/// `content` in `style`, and otherwise inert: the only way that others' text reaches the terminal.
pub(crate) fn paint(style: Style, content: impl std::fmt::Display) -> String {
    format!("{style}{}{style:#}", text::printable(&content.to_string()))
}

/// Rows in aligned columns. A cell's further lines stand under its first.
pub(crate) fn table(rows: &[Vec<(Style, String)>]) -> String {
    let width = |column: usize| {
        // A row's last cell has nothing to keep in line.
        rows.iter().filter(|row| column + 1 < row.len()).map(|row| row[column].1.width()).max()
    };
    let widths: Vec<_> = (0..).map_while(width).collect();
    let mut out = String::new();
    for row in rows {
        let (mut line, mut indent) = (String::new(), 0);
        for (column, (style, cell)) in row.iter().enumerate() {
            line += &paint(*style, cell).replace('\n', &format!("\n{:indent$}", ""));
            if column + 1 < row.len() {
                line += &" ".repeat(widths[column] - cell.width() + 2);
                indent += widths[column] + 2;
            }
        }
        out += &line;
        out.push('\n');
    }
    out
}

pub(crate) fn duration(duration: Duration) -> String {
    match duration.as_secs() {
        ..10 => format!("{:.1}s", duration.as_secs_f64()),
        s @ ..60 => format!("{s}s"),
        s @ ..3600 => format!("{}m {}s", s / 60, s % 60),
        s => format!("{}h {}m", s / 3600, s % 3600 / 60),
    }
}

pub(crate) fn local_time(time: chrono::DateTime<chrono::Utc>) -> String {
    time.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M").to_string()
}
