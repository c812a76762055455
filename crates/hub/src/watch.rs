//! Learning of other processes' commits at once, and at no cost while there are none.
//!
//! SQLite writes its files before a commit can be seen, so they cannot tell when to look. Each writer rings a
//! bell instead, which is a small file that it writes to afterwards.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::{RecursiveMode, Watcher};
use ptln_store::Store;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::Error;

/// For a writer that died between its commit and the bell.
const SLOW_POLL: Duration = Duration::from_secs(2);
/// For as long as the bell is not listened to.
const FAST_POLL: Duration = Duration::from_millis(25);
/// A process that has listened takes some 20 ms longer to exit on Linux, which a short command would notice.
const LISTEN_AFTER: Duration = Duration::from_secs(1);
/// Rings within this time are answered together, since a process hears its own too.
const GATHERING: Duration = Duration::from_millis(15);

#[derive(Debug)]
pub(crate) struct Bell(PathBuf);

impl Bell {
    pub(crate) fn beside(database: &Path) -> Self {
        Self(database.with_extension("bell"))
    }

    /// A ring that fails only makes watchers late.
    pub(crate) fn ring(&self) {
        self.open().and_then(|file| file.write_at(b"\n", 0)).ok();
    }

    fn open(&self) -> std::io::Result<File> {
        File::options().write(true).create(true).truncate(false).open(&self.0)
    }

    fn listen(&self, rung: Arc<Notify>) -> notify::Result<notify::RecommendedWatcher> {
        self.open()?;
        let mut watcher = notify::recommended_watcher(move |_| rung.notify_one())?;
        watcher.watch(&self.0, RecursiveMode::NonRecursive).map(|()| watcher)
    }
}

pub struct Watch {
    store: Store,
    seen: i64,
    bell: Arc<Bell>,
    /// When to start listening, until that has been tried.
    listen_at: Option<Instant>,
    rung: Arc<Notify>,
    watcher: Option<notify::RecommendedWatcher>,
}

impl Watch {
    pub(crate) async fn start(store: Store, bell: Arc<Bell>) -> Result<Self, Error> {
        let (seen, listen_at) = (store.data_version().await?, Some(Instant::now() + LISTEN_AFTER));
        Ok(Self { store, seen, bell, listen_at, rung: Arc::default(), watcher: None })
    }

    /// Waits until another process has committed since the last call. Nothing is missed if it is cancelled.
    pub async fn changed(&mut self) -> Result<(), Error> {
        loop {
            if self.listen_at.take_if(|at| *at <= Instant::now()).is_some() {
                self.watcher = self.bell.listen(self.rung.clone()).ok();
            }
            sleep(GATHERING).await;
            let version = self.store.data_version().await?;
            if std::mem::replace(&mut self.seen, version) != version {
                return Ok(());
            }
            let poll = if self.watcher.is_some() { SLOW_POLL } else { FAST_POLL };
            timeout(poll, self.rung.notified()).await.ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_ring_is_heard() {
        let (dir, rung) = (tempfile::tempdir().unwrap(), Arc::new(Notify::new()));
        let bell = Bell::beside(&dir.path().join("hub.sqlite"));
        let _watcher = bell.listen(rung.clone()).unwrap();
        bell.ring();
        timeout(Duration::from_secs(60), rung.notified()).await.unwrap();
    }
}
