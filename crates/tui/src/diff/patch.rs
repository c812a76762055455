//! What `git diff` printed, as rows that know their file and line.

use std::collections::HashMap;
use std::ops::Range;

use ptln_vocabulary::text::printable;
use ratatui::style::Style;

use super::{syntax, words};
use crate::style::{ADDED_WORDS, BAD, DIM, PLAIN, REMOVED_WORDS};

/// How many rows of a long hunk are coloured at once.
const BATCH: usize = 400;

#[derive(Default)]
pub(super) struct Patch {
    pub(super) files: Vec<File>,
    pub(super) rows: Vec<Row>,
    /// Of the highest line number.
    pub(super) digits: usize,
}

#[derive(Default)]
pub(super) struct File {
    pub(super) path: String,
    pub(super) row: usize,
    pub(super) added: usize,
    pub(super) removed: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    File,
    /// The start of a hunk, a rename, a new mode and the like.
    Note,
    Same,
    Added,
    Removed,
}

pub(super) struct Row {
    pub(super) kind: Kind,
    pub(super) file: usize,
    /// In the new file or, if it was removed, the old.
    pub(super) number: u32,
    /// Defused.
    pub(super) text: String,
    /// A later one goes over an earlier.
    pub(super) marks: Vec<(Range<usize>, Style)>,
    is_coloured: bool,
}

/// A line of code.
pub(crate) struct Place<'a> {
    pub(crate) path: &'a str,
    pub(crate) line: u32,
    pub(crate) is_removed: bool,
    pub(crate) text: &'a str,
}

impl Row {
    pub(super) fn style_at(&self, at: usize) -> Style {
        let mark = self.marks.iter().rfind(|(range, _)| range.contains(&at)).map_or(PLAIN, |mark| mark.1);
        match self.kind {
            Kind::Removed => BAD.patch(mark),
            Kind::Same => DIM.patch(mark),
            _ => mark,
        }
    }

    fn is_code(&self) -> bool {
        !matches!(self.kind, Kind::File | Kind::Note)
    }
}

impl Patch {
    pub(super) fn parse(text: &str) -> Self {
        const UNSAID: [&str; 5] = ["index ", "--- ", "+++ ", "similarity index", "new file mode 100644"];
        let (mut patch, mut is_header, mut old, mut new) = (Self::default(), true, 0_u32, 0_u32);
        let next = |number: &mut u32| std::mem::replace(number, number.saturating_add(1));
        for line in lines_to_show(text) {
            let starts_file = line.starts_with("diff ");
            if starts_file || patch.files.is_empty() {
                let second = line.rfind(if line.ends_with('"') { " \"b/" } else { " b/" });
                let path = second.and_then(|at| new_path(&line[at + 1..])).unwrap_or_default();
                patch.files.push(File { path, row: patch.rows.len(), ..File::default() });
                patch.push(Kind::File, 0, "");
                is_header = true;
            }
            let file = patch.files.last_mut().expect("one was just added");
            if let Some(hunk) = line.strip_prefix("@@ ") {
                let (ranges, context) = hunk.split_once(" @@").unwrap_or((hunk, ""));
                let mut starts = ranges.split(' ').map(|it| it.get(1..)?.split(',').next()?.parse().ok());
                [old, new] = [(); 2].map(|()| starts.next().flatten().unwrap_or(0));
                if !std::mem::take(&mut is_header) || new > 1 {
                    patch.push(Kind::Note, 0, &format!("⋯{context}"));
                }
            } else if is_header {
                let renamed = || line.strip_prefix("rename to ").map(|name| defuse(&unquote(name)));
                if let Some(path) = line.strip_prefix("+++ ").and_then(new_path).or_else(renamed) {
                    file.path = path;
                } else if !starts_file && !UNSAID.iter().any(|start| line.starts_with(start)) {
                    patch.push(Kind::Note, 0, line);
                }
            } else if let Some(text) = line.strip_prefix('+') {
                file.added += 1;
                patch.push(Kind::Added, next(&mut new), text);
            } else if let Some(text) = line.strip_prefix('-') {
                file.removed += 1;
                patch.push(Kind::Removed, next(&mut old), text);
            } else if let Some(text) = line.strip_prefix(' ').or(line.is_empty().then_some("")) {
                next(&mut old);
                patch.push(Kind::Same, next(&mut new), text);
            } else {
                patch.push(Kind::Note, 0, line);
            }
        }
        patch.digits = patch.rows.iter().map(|row| row.number).max().unwrap_or(0).to_string().len().max(3);
        patch
    }

    fn push(&mut self, kind: Kind, number: u32, text: &str) {
        let (file, text) = (self.files.len() - 1, defuse(text));
        self.rows.push(Row { kind, file, number, text, marks: Vec::new(), is_coloured: false });
    }

    pub(super) fn place(&self, at: usize) -> Option<Place<'_>> {
        let row = self.rows.get(at).filter(|row| row.is_code())?;
        let (path, is_removed) = (&self.files[row.file].path, row.kind == Kind::Removed);
        Some(Place { path, line: row.number, is_removed, text: &row.text })
    }

    pub(super) fn colour_around(&mut self, at: usize) {
        let is_due = |row: &&Row| row.is_code() && !row.is_coloured;
        if !is_due(&&self.rows[at]) {
            return;
        }
        let start = at - self.rows[..at].iter().rev().take(BATCH / 2).take_while(is_due).count();
        let end = start + self.rows[start..].iter().take(BATCH).take_while(is_due).count();
        let (path, rows) = (&self.files[self.rows[at].file].path, &mut self.rows[start..end]);
        rows.iter_mut().for_each(|row| row.is_coloured = true);

        // What was removed stays red all through, so only the new side is parsed.
        let mut kept: Vec<_> = rows.iter_mut().filter(|row| row.kind != Kind::Removed).collect();
        let marks = syntax::colour(path, &kept.iter().map(|row| row.text.as_str()).collect::<Vec<_>>());
        kept.iter_mut().zip(marks).for_each(|(row, marks)| row.marks = marks);

        for change in rows.split_mut(|row| row.kind == Kind::Same) {
            let (removed, added) =
                change.split_at_mut(change.iter().take_while(|row| row.kind == Kind::Removed).count());
            let mut unpaired = 0;
            for old in removed {
                let mut near = added.iter().enumerate().skip(unpaired).take(4);
                if let Some((at, [gone, come])) =
                    near.find_map(|(at, new)| Some((at, words::changed(&old.text, &new.text)?)))
                {
                    old.marks.extend(gone.into_iter().map(|range| (range, REMOVED_WORDS)));
                    added[at].marks.extend(come.into_iter().map(|range| (range, ADDED_WORDS)));
                    unpaired = at + 1;
                }
            }
        }
    }
}

/// A file that git calls binary may follow again as text, and is then shown only that way.
fn lines_to_show(text: &str) -> Vec<&str> {
    // Not `lines`, which would hide a change of line endings.
    let lines: Vec<_> = text.split_terminator('\n').collect();
    let files: Vec<_> = lines.chunk_by(|_, next| !next.starts_with("diff ")).collect();
    let last: HashMap<_, _> = files.iter().enumerate().map(|(at, file)| (file[0], at)).collect();
    let is_stub = |file: &[&str]| file.last().is_some_and(|line| line.starts_with("Binary files "));
    let shown = files.iter().enumerate().filter(|(at, file)| last[file[0]] == *at || !is_stub(file));
    shown.flat_map(|(_, file)| file.iter().copied()).collect()
}

fn new_path(name: &str) -> Option<String> {
    unquote(name.trim_end_matches('\t')).strip_prefix("b/").map(defuse)
}

/// Git writes a name that has unusual characters as a C string.
fn unquote(name: &str) -> String {
    let Some(quoted) = name.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else {
        return name.to_owned();
    };
    let (mut rest, mut bytes) = (quoted.bytes(), Vec::new());
    while let Some(byte) = rest.next() {
        let Some(escaped) = (byte == b'\\').then(|| rest.next()).flatten() else {
            bytes.push(byte);
            continue;
        };
        bytes.push(match escaped {
            b'0'..=b'3' => rest.by_ref().take(2).fold(escaped & 7, |sum, digit| (sum << 3) | (digit & 7)),
            _ => b"abtnvfr".iter().zip(7..).find(|(it, _)| **it == escaped).map_or(escaped, |(_, code)| code),
        });
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A reviewer should see that an escape or a carriage return is there.
fn defuse(text: &str) -> String {
    printable(&text.replace('\x1b', "␛").replace('\r', "␍").replace('\t', "    "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_names_are_read_and_a_disguised_text_file_is_listed_once() {
        let patch = Patch::parse(
            r#"diff --git a/nul b/nul
Binary files /dev/null and b/nul differ
diff --git "a/say \"hi\".txt" "b/say \"hi\".txt"
+++ "b/say \"hi\".txt"
@@ -0,0 +1 @@
+hi
diff --git "a/caf\303\251 b/\\" "b/caf\303\251 b/\\"
+++ /dev/null
diff --git a/x "b/\"y"
rename to "\"y"
diff --git a/nul b/nul
+++ b/nul
@@ -0,0 +1 @@
+text
"#,
        );
        let paths: Vec<_> = patch.files.iter().map(|file| file.path.as_str()).collect();
        assert_eq!(paths, ["say \"hi\".txt", "café b/\\", "\"y", "nul"]);
        assert_eq!(patch.files[3].added, 1);
    }
}
