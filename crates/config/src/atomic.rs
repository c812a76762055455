use std::io::{self, Write};
use std::path::Path;

/// Gives `path` new contents all at once, so that a crash leaves either the old or the new.
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    // Dotfile managers keep the real file elsewhere, behind a link.
    let target = fs_err::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist(target).map(drop).map_err(|failure| failure.error)
}
