//! Who needs me: the sessions that are running, in the host or anywhere else, and what each is doing.

use std::path::PathBuf;

use chrono::{TimeDelta, Utc};
use futures_util::future::join_all;
use ptln_engines::interactive::{self, Running};
use ptln_mux::{Host, Pane};
use ptln_sessions::{Catalog, Filter, Origin, Session};
use ptln_vocabulary::{Activity, Engine};

use crate::record::base_name;
use crate::{Error, Record, Workspace, without_secrets};

/// A session that nothing else is known of counts as running for this long after its transcript is written.
pub(crate) const RECENT: TimeDelta = TimeDelta::seconds(45);
/// How long an engine's screen may take to show what its hook has said.
pub(crate) const SCREEN_LAG: TimeDelta = TimeDelta::milliseconds(1000);

#[derive(Clone, Debug, PartialEq)]
pub struct Live {
    pub engine: Engine,
    pub id: Option<String>,
    pub dir: Option<PathBuf>,
    pub title: String,
    pub activity: Activity,
    /// What it is waiting for.
    pub reason: Option<String>,
    pub pid: Option<u32>,
    /// If it is in the host.
    pub hosted: Option<(Pane, Record)>,
    /// It waits at its prompt, only to be looked at.
    pub(crate) is_unread: bool,
    /// Its engine says that it runs, but not what it does.
    is_silent: bool,
}

impl Live {
    pub fn is(&self, session: &Session) -> bool {
        self.engine == session.engine && self.id.as_ref() == Some(&session.id)
    }

    pub fn record(&self) -> Option<&Record> {
        self.hosted.as_ref().map(|(_, record)| record)
    }

    /// The name of its directory.
    pub fn place(&self) -> String {
        self.dir.as_deref().map(base_name).unwrap_or_default()
    }

    /// The same for as long as it runs.
    pub fn handle(&self) -> &str {
        self.record().map(|record| record.key.as_str()).or(self.id.as_deref()).unwrap_or_default()
    }

    pub(crate) fn is_at_prompt(&self) -> bool {
        self.activity == Activity::Idle || self.is_unread
    }

    fn activity_in(&self, session: &Session) -> Activity {
        match session.agent_spoke_last {
            _ if !self.is_silent => self.activity,
            true if is_recent(session) => Activity::Waiting,
            true => Activity::Idle,
            false => Activity::Working,
        }
    }

    /// Adds what its transcript tells. False if it turns out to be no person's session.
    pub(crate) fn complete(&mut self, catalog: &mut Catalog) -> bool {
        let Some(session) = self.id.as_ref().and_then(|id| find(catalog, self.engine, id).ok()) else {
            return true;
        };
        self.activity = self.activity_in(&session);
        if session.has_title() && self.record().is_none_or(|record| record.launch.name.is_none()) {
            self.title = without_secrets(&session.title);
        }
        self.dir = self.dir.take().or(session.cwd);
        self.hosted.is_some() || session.origin == Origin::Person
    }

    fn elsewhere(engine: Engine, id: String, dir: Option<PathBuf>, activity: Activity) -> Self {
        let title =
            dir.as_deref().map_or(engine.to_string(), |dir| format!("{engine} in {}", base_name(dir)));
        Self {
            engine,
            id: Some(id),
            dir,
            title,
            activity,
            reason: None,
            pid: None,
            hosted: None,
            is_unread: false,
            is_silent: false,
        }
    }
}

fn is_recent(session: &Session) -> bool {
    (Utc::now() - session.updated).abs() < RECENT
}

impl Workspace {
    /// What `session` is doing, if it is running. `live` is from [`Workspace::live`].
    pub fn activity_of(&self, session: &Session, live: &[Live]) -> Option<Activity> {
        if let Some(live) = live.iter().find(|live| live.is(session)) {
            return Some(live.activity_in(session));
        }
        let would_be_listed =
            || session.home.is_none() && interactive::lists_running(&self.site.launcher, session.engine);
        let ended_here = |record: Record| {
            record.launch.id.as_ref() == Some(&session.id)
                && record.closed.is_none_or(|closed| session.updated <= closed)
        };
        if !is_recent(session) || would_be_listed() || self.records().any(ended_here) {
            return None;
        }
        match session.agent_spoke_last {
            true => (session.origin == Origin::Person).then_some(Activity::Waiting),
            false => Some(Activity::Working),
        }
    }

    /// The host's sessions in the order of their windows, and then those that engines say are running.
    ///
    /// No transcript is read.
    pub async fn live(&self) -> Result<Vec<Live>, Error> {
        Ok(self.live_among(self.host().await?.as_ref(), &self.panes().await?).await)
    }

    /// As [`Workspace::live`], with titles, and with sessions that only their transcripts give away.
    pub async fn survey(&self, catalog: &mut Catalog) -> Result<Vec<Live>, Error> {
        let mut all = self.live().await?;
        let recent = catalog.list(&Filter { since: Some(Utc::now() - RECENT), ..Filter::default() })?.items;
        for session in recent {
            if let Some(activity) =
                self.activity_of(&session, &[]).filter(|_| !all.iter().any(|live| live.is(&session)))
            {
                all.push(Live::elsewhere(session.engine, session.id, session.cwd, activity));
            }
        }
        all.retain_mut(|live| live.complete(catalog));
        Ok(all)
    }

    pub(crate) async fn live_among(&self, host: Option<&Host>, panes: &[Pane]) -> Vec<Live> {
        let running = interactive::running(&self.site.launcher);
        let looks = host.iter().flat_map(|host| panes.iter().map(|pane| self.look_at(host, pane, &running)));
        let mut all: Vec<_> = join_all(looks).await.into_iter().flatten().collect();
        for Running { engine, id, pid, cwd, activity, reason } in running {
            // A hosted engine may not have told its id yet, and may have started others.
            let is_hosted =
                |pid: &u32| all.iter().any(|live| live.hosted.is_some() && live.pid == Some(*pid));
            let is_known = all.iter().any(|live| live.engine == engine && live.id.as_ref() == Some(&id));
            if !is_known && (panes.is_empty() || !ptln_process::lineage_of(pid).iter().any(is_hosted)) {
                let live = Live::elsewhere(engine, id, cwd, activity.unwrap_or(Activity::Idle));
                all.push(Live { reason, pid: Some(pid), is_silent: activity.is_none(), ..live });
            }
        }
        all
    }

    async fn look_at(&self, host: &Host, pane: &Pane, running: &[Running]) -> Option<Live> {
        let record = self.record(pane.tag.as_ref().filter(|_| !pane.is_dead)?).ok()??;
        let (launch, signal) = (&record.launch, record.signal.as_ref());
        let published =
            running.iter().find(|it| it.engine == launch.engine && launch.id.as_ref() == Some(&it.id));
        let fresh = signal.filter(|signal| Utc::now() - signal.at < SCREEN_LAG).map(|signal| signal.activity);
        let activity = match fresh.or(published.and_then(|it| it.activity)) {
            Some(activity) => activity,
            // No hook tells that a permission was granted or a turn was interrupted.
            None => interactive::read_screen(
                launch.engine,
                &pane.title,
                &host.screen(pane.id).await.unwrap_or_default(),
            )
            .or(signal.map(|signal| signal.activity))
            .unwrap_or(Activity::Idle),
        };
        let is_unread = activity == Activity::Idle && record.is_unread && !pane.is_seen;
        let reason = match activity {
            Activity::Waiting => {
                signal.and_then(|it| it.reason.clone()).or(published.and_then(|it| it.reason.clone()))
            }
            _ => is_unread.then(|| "finished its turn".to_owned()),
        };
        Some(Live {
            engine: launch.engine,
            id: launch.id.clone(),
            dir: Some(launch.dir.clone()),
            title: record.name(),
            activity: if is_unread { Activity::Waiting } else { activity },
            reason: reason.as_deref().map(without_secrets),
            pid: Some(pane.pid),
            is_unread,
            is_silent: false,
            hosted: Some((pane.clone(), record)),
        })
    }

    /// The hosted session whose engine started this process, at any remove.
    pub async fn own_session(&self) -> Result<Option<Record>, Error> {
        let Some(host) = self.host().await? else { return Ok(None) };
        let (panes, ancestors) = (host.panes().await?, ptln_process::lineage_of(std::process::id()));
        let by_descent =
            panes.into_iter().find(|pane| ancestors.contains(&pane.pid)).and_then(|pane| pane.tag);
        let key = by_descent.or_else(|| std::env::var(crate::open::KEY_VARIABLE).ok());
        Ok(key.map(|key| self.record(&key)).transpose()?.flatten())
    }

    /// Refuses the builders of runs and the agents of hosted sessions.
    pub async fn require_person(&self, to: &str) -> Result<(), Error> {
        if ptln_process::is_guarded_within(self.home.root()) || self.own_session().await?.is_some() {
            return Err(Error::refused(
                format!("Only a person may {to}, and an agent is running this"),
                "Use the ctrl-\\ menu, or your own shell",
            ));
        }
        Ok(())
    }
}

pub(crate) fn find(catalog: &mut Catalog, engine: Engine, id: &str) -> Result<Session, ptln_sessions::Error> {
    catalog.find(&format!("{engine}:{id}"))
}

/// The one of `all` that `name` is the id or title of, or else starts the id or is in the title or place of.
pub fn named<'a>(all: &'a [Live], name: &str) -> Result<&'a Live, Error> {
    let name = name.trim().to_lowercase();
    let ids = |live: &Live| [live.handle(), live.id.as_deref().unwrap_or_default()].map(str::to_lowercase);
    let is_exact = |live: &&Live| ids(live).contains(&name) || live.title.to_lowercase() == name;
    let is_part = |live: &&Live| {
        let words = [live.title.clone(), live.place(), live.engine.to_string()];
        ids(live).iter().any(|id| id.starts_with(&name))
            || words.iter().any(|it| it.to_lowercase().contains(&name))
    };
    let exact: Vec<_> = all.iter().filter(is_exact).collect();
    let found = if exact.is_empty() { all.iter().filter(is_part).collect() } else { exact };
    let shown = ptln_vocabulary::text::headline(&name, 60);
    match found[..] {
        [one] if !name.is_empty() => Ok(one),
        [] | [_] => {
            Err(Error::refused(format!("No running session is called `{shown}`"), "Name one that is running"))
        }
        _ => {
            let names: Vec<_> = found.iter().map(|it| format!("{} ({})", it.handle(), it.title)).collect();
            Err(Error::refused(
                format!("`{shown}` could be {}", ptln_vocabulary::text::some_of(&names, 5)),
                "Give one of those ids",
            ))
        }
    }
}
