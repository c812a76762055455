//! Making a worktree fit to work in: included files, a slot with its ports, set-up and teardown.
//!
//! A journal beside the task's logs lets a teardown that a crash skipped be run later, and tells the
//! files that scripts wrote from the builder's work.

mod journal;
mod script;
mod slot;

use std::path::{Path, PathBuf};
use std::time::Duration;

use journal::Journal;
use ptln_config::Home;
use ptln_gate::{Place, Rules};
use ptln_git::{Status, Worktree};
use ptln_process::{CancellationToken, Child, Launcher};
use ptln_vocabulary::{GateCode, Lane, LaneKind};
use slot::Slot;

use crate::footing::Footing;
use crate::{Error, logs};

/// A teardown cannot be interrupted, so it must not take long.
const TEARDOWN_TIMEOUT: Duration = Duration::from_secs(120);

/// The two checkouts that a task has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Builder,
    Gate,
}

impl Role {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Builder => "build",
            Self::Gate => "gate",
        }
    }
}

/// What has changed in a builder's worktree, leaving out included files and what scripts wrote.
pub(crate) async fn builders_work(
    tree: &Worktree<'_>,
    footing: &Footing,
    log_dir: &Path,
) -> Result<Status, Error> {
    work(tree, footing, &Journal::new(log_dir, Role::Builder)).await
}

async fn work(tree: &Worktree<'_>, footing: &Footing, journal: &Journal) -> Result<Status, Error> {
    Ok(tree.status().await?.set_aside(&journal.read()?.by_scripts, &footing.included))
}

/// One worktree, with all that its scripts need.
pub(crate) struct Workspace<'a> {
    pub(crate) tree: &'a Worktree<'a>,
    pub(crate) footing: &'a Footing,
    pub(crate) home: &'a Home,
    pub(crate) launcher: &'a Launcher,
    /// The user's checkout.
    pub(crate) checkout: &'a Path,
    pub(crate) log_dir: PathBuf,
    pub(crate) role: Role,
    pub(crate) env: Vec<(String, String)>,
    pub(crate) timeout: Duration,
}

/// A workspace that has been set up.
pub(crate) struct Tenancy {
    pub(crate) env: Vec<(String, String)>,
    /// How the set-up script failed, if it did.
    pub(crate) failure: Option<String>,
    /// Keeps alive whatever the script started.
    services: Option<Child>,
    _slot: Slot,
}

impl Workspace<'_> {
    pub(crate) async fn work(&self) -> Result<Status, Error> {
        self.tree.unmask().await?;
        work(self.tree, self.footing, &self.journal()).await
    }

    /// Runs `body` between set-up and teardown. The teardown runs however `body` ends.
    pub(crate) async fn occupy<T, E: From<Error>>(
        &self,
        body: impl AsyncFnOnce(&Tenancy) -> Result<T, E>,
    ) -> Result<T, E> {
        self.recover().await?;
        let slot = Slot::take(self.home).map_err(Error::from)?;
        let env = [self.env.clone(), slot.variables()].concat();
        let number = slot.number;
        let mut tenancy = Tenancy { env, failure: None, services: None, _slot: slot };
        let result = match self.set_up(&mut tenancy, number).await {
            Ok(()) => body(&tenancy).await,
            Err(error) => Err(error.into()),
        };
        let torn_down = self.tear_down(&tenancy.env).await;
        if let Some(services) = tenancy.services {
            services.terminate().await;
        }
        let value = result?;
        torn_down?;
        Ok(value)
    }

    /// Sets up, and runs the checks on `commit` until one fails. `starting` hears the name of each.
    pub(crate) async fn run_checks(&self, commit: &str, starting: impl Fn(&str)) -> Result<Vec<Lane>, Error> {
        self.occupy(async |tenancy| {
            if let Some(failure) = &tenancy.failure {
                return Ok(vec![Lane::new(LaneKind::Setup, "setup", GateCode::CheckFailed, failure)]);
            }
            let place = self.place(&tenancy.env);
            let mut lanes: Vec<Lane> = Vec::new();
            for check in &self.rules().checks {
                if lanes.last().is_some_and(|lane| lane.code != GateCode::Ok) {
                    break;
                }
                // A formatter or generator must not mend the commit for the checks after it.
                if !lanes.is_empty() {
                    self.tree.revert(&self.work().await?, commit).await?;
                }
                starting(&check.name);
                let (mut log, _) = logs::start(&self.log_dir, &format!("check-{}", check.name))?;
                lanes.push(check.run(place, &mut log).await?);
            }
            Ok(lanes)
        })
        .await
    }

    /// Whether a crash cut a script short, so that its files cannot be told from later edits.
    pub(crate) fn was_in_script(&self) -> Result<bool, Error> {
        script::remove_copy(self.tree.path());
        Ok(self.journal().read()?.work_before_script.is_some())
    }

    /// Finishes what a crash left undone. If another task has the slot by now, its services are left alone.
    pub(crate) async fn recover(&self) -> Result<(), Error> {
        self.note_script_ended().await?;
        let Some(number) = self.journal().read()?.slot else { return Ok(()) };
        match Slot::take_number(self.home, number)? {
            Some(slot) => self.tear_down(&[self.env.clone(), slot.variables()].concat()).await,
            None => self.journal().update(|journal| journal.slot = None),
        }
    }

    async fn set_up(&self, tenancy: &mut Tenancy, slot: u32) -> Result<(), Error> {
        ptln_git::copy_into(self.checkout, self.tree.path(), &self.footing.included)?;
        if self.rules().teardown.is_some() {
            self.journal().update(|journal| journal.slot = Some(slot))?;
        }
        if let Some(text) = &self.rules().setup {
            let place = self.place(&tenancy.env);
            let ran = self.run_script("setup", text, place).await?;
            (tenancy.failure, tenancy.services) = (ran.failure, ran.holder);
        }
        Ok(())
    }

    /// A teardown's failure is in its log, and no reason to withhold a result.
    async fn tear_down(&self, env: &[(String, String)]) -> Result<(), Error> {
        let Some(text) = &self.rules().teardown else { return Ok(()) };
        let launcher = self.launcher.clone().cancelled_by(CancellationToken::new());
        let place = Place { launcher: &launcher, timeout: TEARDOWN_TIMEOUT, ..self.place(env) };
        if let Some(holder) = self.run_script("teardown", text, place).await?.holder {
            holder.terminate().await;
        }
        self.journal().update(|journal| journal.slot = None)
    }

    async fn run_script(&self, name: &str, text: &str, place: Place<'_>) -> Result<script::Ran, Error> {
        let work = self.work().await?.fingerprint().into_keys().collect();
        self.journal().update(|journal| journal.work_before_script = Some(work))?;
        let (mut log, _) = logs::start(&self.log_dir, &format!("{}-{name}", self.role.name()))?;
        let ran = script::run(text, place, &mut log).await;
        self.note_script_ended().await?;
        ran
    }

    async fn note_script_ended(&self) -> Result<(), Error> {
        let Some(work) = self.journal().read()?.work_before_script else { return Ok(()) };
        script::remove_copy(self.tree.path());
        // An edit that the script hid from the index would otherwise come to light later, as work.
        self.tree.unmask().await?;
        let mut files = self.tree.status().await?.fingerprint();
        files.retain(|path, _| !work.contains(path));
        self.journal().update(|journal| (journal.by_scripts, journal.work_before_script) = (files, None))
    }

    fn place<'p>(&'p self, env: &'p [(String, String)]) -> Place<'p> {
        Place { launcher: self.launcher, dir: self.tree.path(), env, timeout: self.timeout }
    }

    fn rules(&self) -> &Rules {
        &self.footing.rules
    }

    fn journal(&self) -> Journal {
        Journal::new(&self.log_dir, self.role)
    }
}
