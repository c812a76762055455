//! The one store of secrets: files that only their owner can read, since a headless machine has no keyring.

use std::io::{ErrorKind, Write};
use std::path::Path;

use crate::Error;

/// The 32 random bytes at `path`, made on first use and never replaced.
pub(crate) fn seed(path: &Path) -> Result<[u8; 32], Error> {
    if let Some(folder) = path.parent().filter(|_| !path.exists()) {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| std::io::Error::other(error.to_string()))?;
        fs_err::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", hex::encode(seed))?;
        file.as_file().sync_all()?;
        // Another process may have got there first, and its key then stands.
        if let Some(failure) =
            file.persist_noclobber(path).err().filter(|it| it.error.kind() != ErrorKind::AlreadyExists)
        {
            return Err(failure.error.into());
        }
    }
    let seed = hex::decode(fs_err::read(path)?.trim_ascii()).ok().and_then(|bytes| bytes.try_into().ok());
    seed.ok_or_else(|| Error::DamagedKey(path.to_owned()))
}
