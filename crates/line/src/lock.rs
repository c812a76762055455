//! The lock that makes one process a run's owner. The system releases it however the process ends.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

const FILE: &str = "owner.lock";

pub(crate) struct RunLock {
    _file: File,
}

impl RunLock {
    /// Takes the lock, unless a live process has it.
    pub(crate) async fn take(run_dir: &Path) -> io::Result<Option<Self>> {
        fs_err::create_dir_all(run_dir)?;
        let file = fs_err::File::create(run_dir.join(FILE))?.into_file();
        // Someone who is only looking holds it shared, for an instant.
        while !is_held(run_dir) {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self { _file: file })),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(1)).await,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        Ok(None)
    }
}

pub(crate) fn is_held(run_dir: &Path) -> bool {
    File::open(run_dir.join(FILE))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
