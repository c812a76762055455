//! Waking when a session's record, an engine's status file or memory changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use notify::{RecursiveMode, Watcher};
use ptln_engines::interactive;
use tokio::sync::Notify;

use crate::{Error, Workspace};

pub(crate) struct Files {
    watcher: notify::RecommendedWatcher,
    /// Those that do not exist yet.
    missing: Vec<PathBuf>,
    pub(crate) changed: Arc<Notify>,
    has_memory_changed: Arc<AtomicBool>,
}

impl Files {
    pub(crate) fn new(workspace: &Workspace) -> Result<Self, Error> {
        let (changed, has_memory_changed) = (Arc::new(Notify::new()), Arc::new(AtomicBool::new(false)));
        let (memory, records) = (workspace.home.projects_dir(), workspace.records_dir());
        fs_err::create_dir_all(&memory)?;
        fs_err::create_dir_all(&records)?;
        let folders = interactive::running_folders(&workspace.site.launcher);
        let missing = folders.into_iter().chain([memory.clone(), records]).collect();
        let (wake, flag) = (changed.clone(), has_memory_changed.clone());
        let on_event = move |event: notify::Result<notify::Event>| {
            // Our own reading takes locks.
            let is_lock =
                |path: &Path| path.extension().is_some_and(|it| it == "lock") && path.starts_with(&memory);
            for event in
                event.iter().filter(|it| !it.kind.is_access() && !it.paths.iter().any(|path| is_lock(path)))
            {
                flag.fetch_or(event.paths.iter().any(|path| path.starts_with(&memory)), Ordering::Relaxed);
                wake.notify_one();
            }
        };
        let watcher = notify::recommended_watcher(on_event).map_err(std::io::Error::other)?;
        Ok(Self { watcher, missing, changed, has_memory_changed })
    }

    pub(crate) fn follow(&mut self) {
        self.missing.retain(|folder| self.watcher.watch(folder, RecursiveMode::Recursive).is_err());
    }

    pub(crate) fn take_memory_change(&self) -> bool {
        self.has_memory_changed.swap(false, Ordering::Relaxed)
    }
}
