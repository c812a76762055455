//! What the caches share: a private folder, and bytes that show when they have been damaged.

use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

/// Raise it whenever what is cached, or how a transcript is read, changes. It is in every file's name,
/// so that two releases do not undo each other's work.
pub(crate) const EDITION: u32 = 1;

pub(crate) fn create_dir(dir: &Path) -> io::Result<()> {
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(dir)
}

pub(crate) fn seal(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

pub(crate) fn unseal(sealed: &[u8]) -> Option<&[u8]> {
    let (bytes, sum) = sealed.split_last_chunk()?;
    (crc32fast::hash(bytes) == u32::from_le_bytes(*sum)).then_some(bytes)
}
