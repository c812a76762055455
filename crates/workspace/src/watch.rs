//! The watcher: one process beside the host, which keeps the status rows true, tells the desktop who is
//! waiting, and saves the workspace. It wakes only when a file or a screen changes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use notify::{RecursiveMode, Watcher as _};
use ptln_engines::interactive;
use ptln_memory::{Memory, Writer};
use ptln_mux::{Host, Label, Order, Pane, PaneId};
use ptln_sessions::{Catalog, Filter};
use ptln_vocabulary::{Activity, Permissions, text};
use tokio::sync::Notify;

use crate::live::{SCREEN_LAG, find};
use crate::record::base_name;
use crate::typing::Prompt;
use crate::{Alerts, CALLBACK, Error, Live, Record, Workspace};

/// Between looks, however much is going on.
const PACE: Duration = Duration::from_millis(300);
/// Between searches for the transcript of a session that has none yet.
const TITLE_PACE: Duration = Duration::from_secs(2);
const NAME_CHARS: usize = 24;

impl Workspace {
    pub(crate) fn start_watcher(&self) -> Result<(), Error> {
        // It waits for any that is running, which may be about to end with an earlier host.
        if self.lock_file("next-watcher")?.try_lock().is_ok() {
            ptln_process::detach_self(
                &[CALLBACK, &self.home.root().to_string_lossy(), "watch"],
                &self.site.dir.join("watch.log"),
            )?;
        }
        Ok(())
    }

    /// Runs until the host ends.
    pub async fn watch(&self) -> Result<(), Error> {
        let (queue, turn) = (self.lock_file("next-watcher")?, self.lock_file("watcher")?);
        if queue.try_lock().is_err() {
            return Ok(());
        }
        turn.lock()?;
        drop(queue);
        let Some(host) = self.host().await? else { return Ok(()) };
        let (mut changes, mut files) = (host.changes().await?, Files::new(self)?);
        let mut watcher = Watcher::new(self, &host)?;
        let mut is_settled = false;
        loop {
            files.follow();
            if let Err(error) = watcher.look(files.take_memory_change()).await {
                watcher.complain(&error).await;
            }
            tokio::time::sleep(PACE).await;
            // A signal outranks the screen only for a moment, so one more look follows the last change.
            let again =
                (!is_settled).then(|| Instant::now() + SCREEN_LAG.to_std().unwrap_or_default() - PACE);
            let due = again.into_iter().chain(watcher.alerts.due()).min();
            is_settled = tokio::select! {
                is_running = changes.next() => if is_running { false } else { break },
                () = files.changed.notified() => false,
                () = tokio::time::sleep_until(due.unwrap_or_else(Instant::now).into()), if due.is_some() => true,
            };
        }
        self.sweep().await
    }

    /// Deletes the records of sessions that have closed.
    async fn sweep(&self) -> Result<(), Error> {
        let lock = self.lock_file("opening")?;
        if lock.try_lock().is_ok() {
            let panes = if let Some(host) = self.host().await? { host.panes().await? } else { Vec::new() };
            for entry in std::fs::read_dir(self.records_dir()).into_iter().flatten().flatten() {
                if !panes.iter().any(|pane| pane.tag.as_ref().is_some_and(|key| entry.file_name() == **key)) {
                    fs_err::remove_dir_all(entry.path())?;
                }
            }
        }
        Ok(())
    }

    /// Takes a session's title from its transcript, and its id too if its engine never says.
    pub(crate) fn identify(&self, key: &str, catalog: &mut Catalog) -> Result<(), Error> {
        let Some(Record { launch, opened, .. }) = self.record(key)? else { return Ok(()) };
        let session = match &launch.id {
            Some(id) => find(catalog, launch.engine, id).ok(),
            None if interactive::has_stop_hook(launch.engine) => None,
            None => {
                let others = std::fs::read_dir(self.records_dir())?.flatten();
                let others =
                    others.filter_map(|entry| self.record(entry.file_name().to_str()?).ok()??.launch.id);
                let taken: Vec<_> = others.collect();
                let filter = Filter {
                    all: true,
                    engine: Some(launch.engine),
                    since: Some(opened),
                    ..Filter::default()
                };
                let mut since_then = catalog.list(&filter)?.items.into_iter().rev();
                since_then.find(|it| {
                    it.started >= opened
                        && !taken.contains(&it.id)
                        && it.cwd.as_ref().is_none_or(|dir| *dir == launch.dir)
                })
            }
        };
        self.update(key, |record| {
            if let Some(session) = session.filter(|_| record.launch.id == launch.id) {
                (record.launch.id, record.launch.has_history) = (Some(session.id), true);
                record.title = Some(session.title).filter(|title| !title.is_empty());
            }
        })
    }
}

struct Watcher<'a> {
    workspace: &'a Workspace,
    host: &'a Host,
    catalog: Catalog,
    alerts: Alerts,
    sessions: HashMap<PaneId, Watched>,
    complaint: String,
}

struct Watched {
    label: Label,
    /// With an unread turn as idle.
    activity: Option<Activity>,
    memory: String,
    identified: Instant,
}

impl<'a> Watcher<'a> {
    fn new(workspace: &'a Workspace, host: &'a Host) -> Result<Self, Error> {
        let (catalog, alerts) = (workspace.catalog()?, Alerts::new(workspace.clone()));
        Ok(Self { workspace, host, catalog, alerts, sessions: HashMap::new(), complaint: String::new() })
    }

    async fn look(&mut self, has_memory_changed: bool) -> Result<(), Error> {
        // Taken first, so that what is saved was not seen halfway through a quit or a restore.
        let saving = self.workspace.lock_file("saving")?;
        let may_save = saving.try_lock().is_ok();
        let panes = self.host.panes().await?;
        let saved = may_save.then(|| self.workspace.save(&panes)).transpose();
        drop(saving);

        let all = self.workspace.live_among(Some(self.host), &panes).await?;
        for live in &all {
            if let Some((pane, record)) = &live.hosted {
                self.tend(live, pane, record, has_memory_changed).await?;
            }
        }
        for pane in panes.iter().filter(|pane| pane.is_dead) {
            if let Some(label) =
                self.sessions.get_mut(&pane.id).map(|it| &mut it.label).filter(|it| it.activity.is_some())
            {
                (label.activity, label.note) = (None, "It has failed; Enter closes this pane".to_owned());
                self.host.order(Order::Label { pane: pane.id, label: label.clone() }).await?;
            }
        }
        for news in self.alerts.see(&all) {
            self.host.order(Order::Announce(news)).await?;
        }
        let count = self.sessions.len();
        self.sessions.retain(|id, _| panes.iter().any(|pane| pane.id == *id));
        if self.sessions.len() < count {
            self.workspace.sweep().await?;
        }
        saved.map(drop)
    }

    async fn tend(
        &mut self,
        live: &Live,
        pane: &Pane,
        record: &Record,
        has_memory_changed: bool,
    ) -> Result<(), Error> {
        let is_new = !self.sessions.contains_key(&pane.id);
        let fresh = || Watched {
            label: Label::default(),
            activity: None,
            memory: String::new(),
            identified: Instant::now(),
        };
        let watched = self.sessions.entry(pane.id).or_insert_with(fresh);
        let activity = if live.is_at_prompt() { Activity::Idle } else { live.activity };
        let before = watched.activity.replace(activity);
        if before != Some(activity) || (record.title.is_none() && watched.identified.elapsed() > TITLE_PACE) {
            self.workspace.identify(&record.key, &mut self.catalog)?;
            watched.identified = Instant::now();
        }
        // A stop hook tells this of an ordinary turn, but not of one that failed.
        let has_ended =
            before == Some(Activity::Working) && activity == Activity::Idle && !record.was_just_asked();
        if (has_ended && record.launch.has_history) || (record.is_unread && pane.is_seen) {
            self.workspace.update(&record.key, |record| record.is_unread = !pane.is_seen)?;
        }
        let prompt = Prompt { host: self.host.clone(), pane: pane.id, engine: record.launch.engine };
        if record.to_type.is_some() && prompt.is_empty().await? {
            let (workspace, key) = (self.workspace.clone(), record.key.clone());
            tokio::spawn(async move {
                let Some(text) = workspace.update(&key, |record| record.to_type.take())? else {
                    return Ok(());
                };
                match prompt.submit(&text).await? {
                    true => Ok(()),
                    false => workspace.update(&key, |record| record.to_type = Some(text)),
                }
            });
        }
        if is_new || has_memory_changed {
            watched.memory = memory_note(record).await;
        }
        let name = text::headline(&record.name(), NAME_CHARS);
        let label = Label { name, activity: Some(live.activity), note: note(record, &watched.memory) };
        if watched.label != label {
            self.host.order(Order::Label { pane: pane.id, label: label.clone() }).await?;
            watched.label = label;
        }
        Ok(())
    }

    async fn complain(&mut self, error: &Error) {
        let is_ordinary =
            matches!(error, Error::Host(ptln_mux::Error::NoSuchPane | ptln_mux::Error::NotRunning));
        if !is_ordinary && std::mem::replace(&mut self.complaint, error.with_hint()) != self.complaint {
            self.host.order(Order::Announce(self.complaint.clone())).await.ok();
        }
    }
}

fn note(record: &Record, memory: &str) -> String {
    let launch = &record.launch;
    let permissions = (launch.permissions != Permissions::Default).then(|| launch.permissions.to_string());
    let parts = [Some(format!("{} in {}", launch.engine, base_name(&launch.dir))), permissions];
    let parts = parts.into_iter().chain([record.keep_going.as_ref().map(ToString::to_string)]).flatten();
    parts.chain([memory.to_owned()]).collect::<Vec<_>>().join(" · ")
}

async fn memory_note(record: &Record) -> String {
    if !record.launch.has_memory {
        return "memory: off".to_owned();
    }
    let memory = Memory::open(&record.launch.dir, record.launch.thread.clone(), Writer::Person).await;
    match memory.and_then(|mut memory| memory.standing()) {
        Ok(standing) => format!("memory: {standing}"),
        Err(error) => format!("memory: {}", text::headline(&error.to_string(), 80)),
    }
}

/// The files that say what sessions are doing and what their memory holds.
struct Files {
    watcher: notify::RecommendedWatcher,
    /// Those that do not exist yet.
    missing: Vec<PathBuf>,
    changed: Arc<Notify>,
    has_memory_changed: Arc<AtomicBool>,
}

impl Files {
    fn new(workspace: &Workspace) -> Result<Self, Error> {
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

    fn follow(&mut self) {
        self.missing.retain(|folder| self.watcher.watch(folder, RecursiveMode::Recursive).is_err());
    }

    fn take_memory_change(&self) -> bool {
        self.has_memory_changed.swap(false, Ordering::Relaxed)
    }
}
