//! The gate's checkout: clean for each commit that it is asked about, and warm from the pool.

use std::path::{Path, PathBuf};
use std::time::Instant;

use ptln_gate::{Cache, Check, Outcome, Purpose, Ran, Trial};
use ptln_git::{Head, Status, Worktree};

use crate::footing::Footing;
use crate::lock::{self, Access};
use crate::pool::{Seed, Vouched};
use crate::shop::Shop;
use crate::workspace::{INDEX_VARIABLE, Permit, RUN_VARIABLE, Role, Station, Tenancy, Workspace};
use crate::{Error, logs, naming};

/// With one of these in a command, its outcome is one task's alone.
const TASK_VARIABLES: [&str; 2] = [INDEX_VARIABLE, RUN_VARIABLE];

/// It must be [released](GateRig::release), however its use ends.
pub(crate) struct GateRig<'a> {
    shop: &'a Shop,
    footing: &'a Footing,
    pub(crate) station: Station,
    /// Whether to go without the cache, because a person may have mended what it cannot see.
    pub(crate) afresh: bool,
    /// What its checkout is named after.
    pub(crate) folder: String,
    say: &'a dyn Fn(&str),
    checkout: Option<(Worktree<'a>, Vouched)>,
}

impl<'a> GateRig<'a> {
    pub(crate) fn new(shop: &'a Shop, footing: &'a Footing, station: Station, say: &'a dyn Fn(&str)) -> Self {
        let (afresh, folder) = (shop.options.cache == Some(false), "gate".to_owned());
        Self { shop, footing, station, afresh, folder, say, checkout: None }
    }

    /// A checkout of `commit` for reading, and its status.
    pub(crate) async fn check_out(&mut self, commit: &str) -> Result<(&Worktree<'a>, Status), Error> {
        let caches = Seed::hold(self.shop).await?.caches_for(commit).await?;
        if self.checkout.is_none() {
            self.switch(commit, &caches).await?;
        }
        let (tree, _) = self.checkout.as_ref().expect("it has just been made");
        Ok((tree, tree.freshen(commit, &caches).await?))
    }

    /// The folder that the last check was given to write to.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.station.scratch(Role::Gate)
    }

    pub(crate) async fn release(self) -> Result<(), Error> {
        match self.checkout {
            Some((tree, vouched)) => self.shop.pool.put(Role::Gate, tree, vouched, self.footing).await,
            None => Ok(()),
        }
    }

    /// Removes a checkout that a crash has left. It holds nobody's work, so nothing is rescued.
    pub(crate) async fn clear_away(shop: &Shop, footing: &Footing, station: &Station) -> Result<(), Error> {
        let Some(tree) = shop.repo.find_claimed(&naming::gate_claim(&station.label)).await? else {
            return Ok(());
        };
        if tree.is_present() {
            ptln_engines::recover(tree.path(), &station.engine_scratch(Role::Gate))?;
            Workspace { tree: &tree, footing, shop, station: station.clone(), role: Role::Gate }
                .recover()
                .await?;
        }
        Ok(tree.delete().await?)
    }

    async fn switch(
        &mut self,
        commit: &str,
        keep: &[PathBuf],
    ) -> Result<&mut (Worktree<'a>, Vouched), Error> {
        let (shop, footing, station) = (self.shop, self.footing, &self.station);
        let checkout = match self.checkout.take() {
            Some(checkout) => {
                let checkout = self.checkout.insert(checkout);
                checkout.0.switch(commit, keep).await?;
                return Ok(checkout);
            }
            None => {
                Self::clear_away(shop, footing, station).await?;
                // The same few paths are used over and over, since build caches go by path.
                let paths = (1..).map(|number| shop.yard.path(&format!("{}-{number}", self.folder)));
                let claim = (&*naming::gate_claim(&station.label), Head::Detached(commit));
                shop.pool.take(Role::Gate, &shop.repo, paths, claim, keep).await?
            }
        };
        Ok(self.checkout.insert(checkout))
    }

    async fn run_afresh(&mut self, trial: Trial<'_>, cache: &Cache<'_>) -> Result<Ran, Error> {
        let (shop, footing, station, say, afresh) =
            (self.shop, self.footing, self.station.clone(), self.say, self.afresh);
        let seed = Seed::hold(shop).await?;
        let caches = seed.caches_for(trial.commit).await?;
        let (tree, vouched) = self.switch(trial.commit, &caches).await?;
        *vouched = seed.plant(tree, trial.commit, caches, *vouched).await?;
        drop(seed);
        tree.settle().await?;

        let workspace = Workspace { tree, footing, shop, station, role: Role::Gate };
        let run_checks = async |tenancy: &Tenancy| {
            if let Some(failure) = &tenancy.failure {
                return Ok(Err(failure.clone()));
            }
            let mut outcomes = Vec::new();
            for (at, check) in trial.checks.iter().enumerate() {
                // Earlier checks may build what later ones need, so only the end of the list can be recalled.
                if let Some(rest) = cache.recall(trial, at).filter(|_| at > 0 && !afresh) {
                    outcomes.extend(rest);
                    break;
                }
                say(&format!("checking {}{}", check.name, trial.purpose.phrase()));
                let outcome = run_check(&workspace, tenancy, trial, at).await?;
                shop.require_undisturbed()?;
                // A full disk makes anything fail.
                if outcome.passed() || shop.shortage().is_none() {
                    cache.record(trial, at, &outcome)?;
                }
                let ends = (trial.ends)(at, &outcome);
                outcomes.push(outcome);
                if ends {
                    break;
                }
            }
            Ok(Ok(outcomes))
        };
        workspace.occupy(run_checks).await
    }

    /// Everything outside the tree that the outcome of `checks` can be known to depend on.
    async fn surroundings(&self, checks: &[Check], versions: &str) -> String {
        let Self { shop, footing: Footing { rules, included, .. }, .. } = self;
        let commands: Vec<_> = rules.commands().collect();
        let stamp = |file: &Path| ptln_gate::stamp(&shop.repo.checkout().join(file));
        let included: Vec<_> = included.iter().map(|file| (file, stamp(file))).collect();
        let mut all = checks.iter().map(|check| check.command.as_str()).chain(rules.setup.as_deref());
        let task =
            all.any(|it| TASK_VARIABLES.iter().any(|name| it.contains(name))).then_some(&self.station.env);
        let machine =
            (ptln_gate::machine_state(&commands), versions, shop.confinement().await, shop.options.timeout());
        let neighbours = ptln_gate::neighbours_state(shop.repo.checkout(), &shop.yard.dir);
        ptln_receipts::digest(format!(
            "{:?}",
            (shop.repo.identity(), machine, neighbours, &rules.setup, included, task)
        ))
    }
}

impl ptln_gate::Rig for GateRig<'_> {
    type Error = Error;

    async fn run(&mut self, trial: Trial<'_>) -> Result<Ran, Error> {
        let (shop, footing) = (self.shop, self.footing);
        shop.require_undisturbed()?;
        let tree = shop.repo.object_at(trial.commit, "").await?;
        let tree = tree.ok_or_else(|| Error::obstacle(format!("commit {} is gone", trial.commit)))?;
        let versions = shop.tool_versions(footing).await?;
        let surroundings = self.surroundings(trial.checks, &versions).await;
        let cache = Cache { dir: shop.home.cache_dir(), tree: &tree, surroundings: &surroundings };

        let (is_base, afresh) = (trial.purpose == Purpose::Base, self.afresh);
        // A prerequisite's commit is a base too, but not one that anybody has vouched for.
        let seeds = is_base && trial.commit == footing.commit;
        let recall = async || {
            let stale = seeds && Seed::hold(shop).await?.is_stale(footing, &versions).await;
            Ok::<_, Error>(cache.recall(trial, 0).filter(|_| !afresh && !stale))
        };
        let mut known = recall().await?;
        let mut _turn = None;
        // Tasks that fork together need the same answer, which the first of them gets for all.
        if known.is_none() && is_base && trial.checks.iter().all(|check| check.cacheable) {
            _turn = Some(
                lock::wait_for(&shop.pool.dir.join("base.lock"), Access::Exclusive, &shop.launcher).await?,
            );
            known = recall().await?;
        }
        if let Some(outcomes) = known {
            return Ok(Ok(outcomes));
        }
        let ran = self.run_afresh(trial, &cache).await?;
        if let Some((tree, _)) = self.checkout.as_ref().filter(|_| seeds && ran.is_ok()) {
            Seed::harvest(shop, tree, footing, versions).await?;
        }
        Ok(ran)
    }
}

async fn run_check(
    workspace: &Workspace<'_>,
    tenancy: &Tenancy,
    trial: Trial<'_>,
    at: usize,
) -> Result<Outcome, Error> {
    let (check, scratch) = (&trial.checks[at], workspace.station.scratch(Role::Gate));
    let step = format!("check-{}{}", check.name, trial.purpose.phrase()).replace(' ', "-").replace('\'', "");
    let (mut log, _) = logs::start(&workspace.station.log_dir, &step, &workspace.footing.mask)?;
    let _permit = Permit::wait_for(workspace.shop, check).await?;
    let started = Instant::now();
    let mut attempt = async |is_first: bool| {
        // A formatter or generator must not mend the commit for what runs after it.
        if !is_first {
            workspace.tree.revert(&workspace.work().await?, trial.commit).await?;
        }
        ptln_git::remove_tree(&scratch)?;
        fs_err::create_dir_all(&scratch)?;
        Ok::<_, Error>(check.attempt(workspace.place(tenancy), &scratch, &mut log).await?)
    };
    let mut outcome = Outcome::new(attempt(at == 0).await?);
    while (trial.again)(at, &outcome) {
        outcome.push(attempt(false).await?);
    }
    Ok(Outcome { millis: started.elapsed().as_millis() as u64, ..outcome })
}
