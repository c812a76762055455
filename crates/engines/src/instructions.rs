//! The repository's instructions for a builder.
//!
//! The switches that keep an engine from running a repository's hooks also keep it from reading
//! its instruction file, so we read that for it.

use std::io::Read;
use std::path::{Path, PathBuf};

use ptln_vocabulary::text;

const MAX_FILE_BYTES: u64 = 64 << 10;

/// The files among `names` that `dir` has, as text for a prompt.
pub(crate) fn gather(dir: &Path, names: &[&str]) -> String {
    let (mut gathered, mut seen) = (String::new(), Vec::new());
    for name in names {
        // One name is often a link to another.
        let Some(path) = file_within(dir, name).filter(|path| !seen.contains(path)) else { continue };
        let mut bytes = Vec::new();
        if fs_err::File::open(&path)
            .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
            .is_ok()
        {
            let content = text::normalise(&String::from_utf8_lossy(&bytes));
            let cut = if bytes.len() as u64 == MAX_FILE_BYTES { "\n[The file goes on.]" } else { "" };
            gathered += &format!(
                "<repository-instructions file=\"{name}\">\n{}{cut}\n</repository-instructions>\n\n",
                content.trim()
            );
        }
        seen.push(path);
    }
    gathered
}

/// Where `name` really is, if that is a regular file inside `dir`.
pub(crate) fn file_within(dir: &Path, name: &str) -> Option<PathBuf> {
    let path = dir.join(name).canonicalize().ok()?;
    (path.starts_with(dir.canonicalize().ok()?) && path.is_file()).then_some(path)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_link_is_followed_once_and_never_out_of_the_tree() {
        let root = tempfile::tempdir().unwrap();
        let dir = root.path().join("tree");
        fs_err::create_dir(&dir).unwrap();
        fs_err::write(root.path().join("private"), "private").unwrap();
        fs_err::write(dir.join("A.md"), "\u{feff}Use tabs.\r\n").unwrap();
        symlink("A.md", dir.join("B.md")).unwrap();
        symlink("../private", dir.join("C.md")).unwrap();

        assert_eq!(
            gather(&dir, &["B.md", "A.md", "C.md", "D.md"]),
            "<repository-instructions file=\"B.md\">\nUse tabs.\n</repository-instructions>\n\n"
        );
    }
}
