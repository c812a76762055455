//! The watcher: one process beside the host, which keeps the status rows true, tells the desktop who is
//! waiting, and saves the workspace. It wakes only when a file or a screen changes.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use ptln_engines::interactive;
use ptln_memory::{Memory, Writer};
use ptln_mux::{Host, Label, Order, Pane, PaneId};
use ptln_vocabulary::{Activity, Permissions, text};

use crate::files::Files;
use crate::live::SCREEN_LAG;
use crate::record::base_name;
use crate::typing::Prompt;
use crate::{Alerts, CALLBACK, Error, Live, Record, Workspace};

/// Between looks, however much is going on.
const PACE: Duration = Duration::from_millis(300);
/// Between searches for the transcript of a session that has none yet.
const TITLE_PACE: Duration = Duration::from_secs(2);
/// Programs that end one after another, as at a shutdown, are not sessions that the user has closed.
const SHRINK_PATIENCE: Duration = Duration::from_secs(3);
const NAME_CHARS: usize = 24;

impl Workspace {
    /// For a host that is running, in case its watcher was killed.
    pub fn revive_watcher(&self) -> Result<(), Error> {
        let is_dead = self.lock_file("watcher")?.try_lock().is_ok();
        if is_dead { self.start_watcher() } else { Ok(()) }
    }

    pub(crate) fn start_watcher(&self) -> Result<(), Error> {
        // It waits for any that is running, which may be about to end with an earlier host.
        let is_needed = self.lock_file("next-watcher")?.try_lock().is_ok();
        if is_needed {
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
        let mut watcher = Watcher::new(self, &host);
        self.sweep().await?;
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
            let due = again.into_iter().chain(watcher.alerts.due()).chain(watcher.saves_at).min();
            is_settled = tokio::select! {
                is_running = changes.next() => if is_running { false } else { break },
                () = files.changed.notified() => false,
                () = tokio::time::sleep_until(due.unwrap_or_else(Instant::now).into()), if due.is_some() => true,
            };
        }
        self.sweep().await
    }
}

struct Watcher<'a> {
    workspace: &'a Workspace,
    host: &'a Host,
    alerts: Alerts,
    sessions: HashMap<PaneId, Watched>,
    complaint: String,
    /// Those of the last look, without dialogs.
    pane_count: usize,
    /// While the set is shrinking, when it may be saved.
    saves_at: Option<Instant>,
}

struct Watched {
    label: Label,
    /// With an unread turn as idle.
    activity: Option<Activity>,
    memory: String,
    identified: Instant,
}

impl<'a> Watcher<'a> {
    fn new(workspace: &'a Workspace, host: &'a Host) -> Self {
        let (alerts, sessions) = (Alerts::new(workspace.clone()), HashMap::new());
        Self { workspace, host, alerts, sessions, complaint: String::new(), pane_count: 0, saves_at: None }
    }

    async fn look(&mut self, has_memory_changed: bool) -> Result<(), Error> {
        // Taken first, so that what is saved was not seen halfway through a quit or a restore.
        let saving = self.workspace.lock_file("saving")?;
        let may_save = saving.try_lock().is_ok();
        let panes = self.host.panes().await?;
        let count = panes.iter().filter(|pane| !pane.is_dialog).count();
        if count < std::mem::replace(&mut self.pane_count, count) {
            self.saves_at = Some(Instant::now() + SHRINK_PATIENCE);
        }
        self.saves_at.take_if(|at| *at <= Instant::now());
        let saved = (may_save && self.saves_at.is_none()).then(|| self.workspace.save(&panes)).transpose();
        drop(saving);

        let all = self.workspace.live_among(Some(self.host), &panes).await;
        for live in &all {
            if let Some((pane, record)) = &live.hosted {
                self.tend(live, pane, record, has_memory_changed).await?;
            }
        }
        for pane in panes.iter().filter(|pane| pane.is_dead) {
            if let Some(label) =
                self.sessions.get_mut(&pane.id).map(|it| &mut it.label).filter(|it| it.activity.is_some())
            {
                label.activity = None;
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
            self.workspace.identify(&record.key)?;
            watched.identified = Instant::now();
        }
        // A stop hook tells this of an ordinary turn, but not of one that failed.
        let has_ended =
            before == Some(Activity::Working) && activity == Activity::Idle && !record.was_just_asked();
        // A conversation that is being shown again can look like work.
        let has_begun = record.signal.is_some() || !interactive::has_stop_hook(record.launch.engine);
        if (has_ended && has_begun && record.launch.has_history) || (record.is_unread && pane.is_seen) {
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
        // A login or a setting need not be followed by any hook.
        interactive::settle(record.launch.engine, &self.workspace.scratch_dir(&record.key));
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
