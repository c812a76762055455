//! Trying commands on a clean, confined checkout of the base, with no run and no model.

use std::path::{Path, PathBuf};

use ptln_gate::{Check, Purpose, Ran, Rig, Trial};
use ptln_git::Repo;
use ptln_process::Launcher;
use ptln_vocabulary::RunOptions;

use crate::doctor::Ready;
use crate::footing::Footing;
use crate::lock::{self, Access};
use crate::rig::GateRig;
use crate::shop::{self, Shop};
use crate::workspace::Station;
use crate::{Error, Line, Observer, logs, pulls};

const LABEL: &str = "rehearsal";

/// The base as it is now, and the options that a run on it would have.
pub struct Rehearsal {
    pub(crate) shop: Shop,
    pub(crate) footing: Footing,
    branch: String,
}

impl Line {
    pub async fn rehearsal(
        &self,
        dir: &Path,
        base: Option<&str>,
        flags: RunOptions,
        observer: Observer<'_>,
    ) -> Result<Rehearsal, Error> {
        self.rehearsal_as(LABEL, dir, base, flags, observer).await
    }

    /// `label` names the desk under which its children are guarded.
    pub(crate) async fn rehearsal_as(
        &self,
        label: &str,
        dir: &Path,
        base: Option<&str>,
        flags: RunOptions,
        observer: Observer<'_>,
    ) -> Result<Rehearsal, Error> {
        self.hub.actor().require_person()?;
        let repo = Repo::discover(Launcher::direct(), dir).await?;
        let options = flags.over(self.settings()?.run_options(repo.identity()));
        let base = repo.base(base).await?;
        base.notice.iter().for_each(|notice| observer.notice(notice));
        let footing =
            Footing::load(&repo, &base.commit, &ptln_gate::read_checkout(repo.checkout())?, &[]).await?;
        self.stage(label, repo, (base.branch, footing), options, observer)
    }

    pub(crate) fn rehearsal_on(&self, ready: Ready, observer: Observer<'_>) -> Result<Rehearsal, Error> {
        self.stage(LABEL, ready.repo, (ready.base_branch, ready.footing), ready.options, observer)
    }

    fn stage(
        &self,
        label: &str,
        repo: Repo,
        (branch, footing): (String, Footing),
        options: RunOptions,
        observer: Observer<'_>,
    ) -> Result<Rehearsal, Error> {
        let desk = shop::desk(&self.home, repo.identity(), label);
        let launcher = Launcher::guarded(&desk).cancelled_by(observer.stop.clone());
        Ok(Rehearsal { shop: Shop::new(&self.home, repo, launcher, options)?, footing, branch })
    }
}

impl Rehearsal {
    pub fn repo(&self) -> &Repo {
        &self.shop.repo
    }

    pub fn branch(&self) -> &str {
        &self.branch
    }

    pub fn commit(&self) -> &str {
        &self.footing.commit
    }

    pub fn options(&self) -> &RunOptions {
        &self.shop.options
    }

    pub fn rules(&self) -> &ptln_gate::Rules {
        &self.footing.rules
    }

    /// Whether the remote is on a host that takes pull requests.
    pub fn has_forge(&self) -> bool {
        pulls::forge(&self.shop.repo, &self.shop.launcher, &self.shop.options).is_ok()
    }

    /// Where the last rehearsal's logs are.
    pub fn log_dir(&self) -> PathBuf {
        self.shop.desk(LABEL)
    }

    pub async fn try_out(&self, checks: &[Check], observer: Observer<'_>) -> Result<Ran, Error> {
        let trial = Trial::new(Purpose::Base, self.commit(), checks);
        self.with_rig(observer, async |rig| rig.run(trial).await).await
    }

    /// A repository has one rehearsal at a time, under one name, so that the next clears up after one that was killed.
    pub(crate) async fn with_rig<T>(
        &self,
        observer: Observer<'_>,
        body: impl AsyncFnOnce(&mut GateRig<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let desk = self.log_dir();
        let _turn = lock::wait_for(&desk.join("turn.lock"), Access::Exclusive, &self.shop.launcher).await?;
        logs::list(&desk, logs::READABLE).iter().try_for_each(fs_err::remove_file)?;
        self.shop.open()?;
        let station = Station { label: LABEL.to_owned(), log_dir: desk.clone(), desk, env: Vec::new() };
        GateRig::clear_away(&self.shop, &self.footing, &station).await?;
        let say = |step: &str| observer.notice(step);
        let mut rig = GateRig::new(&self.shop, &self.footing, station, &say);
        let result = body(&mut rig).await;
        rig.release().await?;
        result
    }
}
