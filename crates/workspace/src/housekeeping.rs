//! Keeping records true to the panes and transcripts that they stand for.

use chrono::Utc;
use ptln_engines::interactive;
use ptln_sessions::{Filter, Session};
use ptln_vocabulary::Engine;

use crate::live::RECENT;
use crate::{Error, Record, Workspace};

impl Workspace {
    /// Clears up after sessions that have closed. Their records stay for as long as their transcripts look alive.
    pub(crate) async fn sweep(&self) -> Result<(), Error> {
        let lock = self.lock_file("opening")?;
        if lock.try_lock().is_err() {
            return Ok(());
        }
        let panes = self.panes().await?;
        for folder in std::fs::read_dir(self.records_dir()).into_iter().flatten().flatten() {
            let key = folder.file_name().to_string_lossy().into_owned();
            if panes.iter().all(|pane| pane.tag.as_ref() != Some(&key)) {
                let scratch = self.scratch_dir(&key);
                // Every engine is asked, in case the record is damaged.
                if Engine::ALL.iter().all(|&engine| interactive::settle(engine, &scratch)) {
                    let closed = self.update(&key, |record| *record.closed.get_or_insert_with(Utc::now));
                    let is_recent = closed.is_ok_and(|closed| Utc::now() - closed < RECENT);
                    // It has links to the user's own folders, which this does not follow.
                    std::fs::remove_dir_all(if is_recent { scratch } else { folder.path() }).ok();
                }
            }
        }
        Ok(())
    }

    /// Takes a session's title from its transcript, and its id too if its engine never says. Gives the transcript.
    pub(crate) fn identify(&self, key: &str) -> Result<Option<Session>, Error> {
        let Some(record) = self.record(key)? else { return Ok(None) };
        let session = match record.launch.id {
            None if !interactive::has_stop_hook(record.launch.engine) => self.first_begun_in(&record)?,
            _ => self.session_of(&record.launch).unwrap_or_default(),
        };
        self.update(key, |now| {
            if let Some(session) = session.as_ref().filter(|_| now.launch.id == record.launch.id) {
                now.launch.id = Some(session.id.clone());
                // Some engines write a transcript before anything is said, and cannot resume it.
                now.launch.has_history |= session.has_title();
                now.title = session.has_title().then(|| crate::without_secrets(&session.title));
            }
        })?;
        Ok(session)
    }

    fn first_begun_in(&self, Record { launch, opened, .. }: &Record) -> Result<Option<Session>, Error> {
        let taken: Vec<_> = self.records().filter_map(|other| other.launch.id).collect();
        let filter =
            Filter { all: true, engine: Some(launch.engine), since: Some(*opened), ..Filter::default() };
        let is_candidate = |it: &Session| {
            it.started >= *opened
                && !taken.contains(&it.id)
                && it.cwd.as_ref().is_none_or(|dir| *dir == launch.dir)
        };
        Ok(self.catalog()?.list(&filter)?.items.into_iter().filter(is_candidate).min_by_key(|it| it.started))
    }
}
