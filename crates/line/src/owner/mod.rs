//! The process that holds a run's lock, and what its tasks share.

mod budget;
mod landing;
mod memory;
mod providers;
mod remit;
mod schedule;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use budget::Meter;
use providers::Providers;
pub(crate) use providers::STALLS_PER_TASK;
use ptln_git::Repo;
use ptln_hub::{BeginRun, EndRun, GetRun, Halt, Hub, NoteRun};
use ptln_process::{CancellationToken, Launcher};
use ptln_vocabulary::{GateCode, Pause, PauseReason, Run, RunOptions, RunRequest, RunStatus};
pub use remit::Remit;
pub(crate) use schedule::Scope;
use tokio::sync::{Mutex, watch};

use crate::crew::Crew;
use crate::facts::Merges;
use crate::footing::Footing;
use crate::lock::RunLock;
use crate::shop::Shop;
use crate::{Error, Line, Observer, Progress, Watcher};

/// Tasks that start within this time of each other share one fetch.
const BASE_FRESHNESS: Duration = Duration::from_secs(60);

/// Why work on a task cannot go on just now.
#[derive(Debug)]
pub(crate) enum Interruption {
    /// The run is stopping or pausing, and the task stays ready to resume.
    Halt(Halt, Option<GateCode>),
    Error(Error),
}

impl Interruption {
    pub(crate) const STOPPED: Self = Self::Halt(Halt::Stopped, None);

    pub(crate) fn pause(reason: PauseReason, message: String) -> Self {
        Self::Halt(Halt::Paused(Pause { reason, message, until: None }), None)
    }
}

impl<E: Into<Error>> From<E> for Interruption {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

pub(crate) struct Owner<'a> {
    pub(crate) line: &'a Line,
    pub(crate) hub: Hub,
    /// The run as it was when this process took it.
    pub(crate) run: Run,
    pub(crate) shop: Shop,
    /// Fires when the run stops or its budget is gone.
    pub(crate) end_turns: CancellationToken,
    pub(crate) providers: Providers,
    watcher: &'a dyn Watcher,
    /// The run as other processes have since changed it.
    latest: watch::Sender<Run>,
    crew: OnceCell<Crew>,
    footing: Mutex<Option<(Rc<Footing>, Instant)>>,
    meter: Meter,
    refresh: memory::Refresh,
    /// How many tasks are being worked on.
    in_hand: Cell<usize>,
    halt: RefCell<Option<Halt>>,
    last_notice: RefCell<String>,
}

impl Line {
    /// Works on the run until nothing in `scope` can move. False means that another process owns it.
    pub(crate) async fn own(
        &self,
        run_id: &str,
        scope: Scope,
        footing: Option<Footing>,
        observer: Observer<'_>,
    ) -> Result<bool, Error> {
        let hub = self.hub.as_owner()?;
        let run_dir = self.home.run_dir(run_id);
        let Some(_lock) = RunLock::take(&run_dir).await? else { return Ok(false) };
        let run = hub.call(GetRun { run: run_id.to_owned() }).await?;
        self.declare_remit(&run, &scope).await?;
        if run.owned {
            let scope = run_dir.clone();
            tokio::task::spawn_blocking(move || ptln_process::end_strays(&scope))
                .await
                .map_err(std::io::Error::other)?;
        }

        let stop = observer.stop.child_token();
        let launcher = Launcher::guarded(&run_dir).cancelled_by(stop.clone());
        let repo = open_repo(&run, launcher.clone()).await;
        // Ending the record of a dead run needs no repository.
        if repo.is_err() && run.request == Some(RunRequest::Stop) {
            hub.call(EndRun { run: run.id, halt: Some(Halt::Stopped) }).await?;
            return Ok(true);
        }
        let owner = Owner {
            line: self,
            hub,
            shop: Shop::new(&self.home, repo?, launcher, run.options.clone())?,
            end_turns: stop.child_token(),
            providers: Providers::default(),
            watcher: observer.watcher,
            latest: watch::Sender::new(run.clone()),
            crew: OnceCell::new(),
            footing: Mutex::new(footing.map(|footing| (Rc::new(footing), Instant::now()))),
            meter: Meter::starting_at(run.usage),
            refresh: memory::Refresh::default(),
            in_hand: Cell::new(0),
            halt: RefCell::default(),
            last_notice: RefCell::default(),
            run,
        };
        owner.shop.open()?;
        owner.hub.call(BeginRun { run: run_id.to_owned() }).await?;
        owner.report(Progress::Owning(&owner.run));
        owner.settle_facts(Merges::AlsoByHand).await;
        owner.work_through(&scope).await?;

        let stopped = stop.is_cancelled().then_some(Halt::Stopped);
        // Seeing to one task does not change why the others are unfinished.
        let earlier = earlier_halt(&owner.run).filter(|_| !matches!(scope, Scope::Worklist { .. }));
        owner
            .hub
            .call(EndRun { run: run_id.to_owned(), halt: stopped.or(owner.halt.take()).or(earlier) })
            .await?;
        owner.hub.checkpoint().await?;
        Ok(true)
    }
}

/// The run's repository, for a process that does not own the run.
pub(crate) async fn look_into(run: &Run) -> Result<Repo, Error> {
    Ok(open_repo(run, Launcher::direct()).await?.for_looking())
}

/// The checkout that the run began in or, if that has gone, the repository's main one.
async fn open_repo(run: &Run, launcher: Launcher) -> Result<Repo, Error> {
    let Some(dir) = [&run.spec.checkout, &run.spec.repo].into_iter().find(|dir| dir.exists()) else {
        let message =
            format!("The repository of run {} is no longer at {}", run.short_id(), run.spec.repo.display());
        return Err(Error::CannotResume { message, hint: "Move it back, or start a new run".to_owned() });
    };
    Ok(Repo::discover(launcher, dir).await?)
}

/// What cut the run short, if anything did.
pub(crate) fn earlier_halt(run: &Run) -> Option<Halt> {
    match &run.pause {
        _ if run.owned || run.status == RunStatus::Killed => Some(Halt::Stopped),
        pause => pause.clone().filter(|pause| pause.reason != PauseReason::Quarantine).map(Halt::Paused),
    }
}

impl Owner<'_> {
    pub(crate) fn report(&self, progress: Progress<'_>) {
        self.watcher.see(progress);
    }

    /// Tells watchers about the run, and whether it is waiting. A repeat is left unsaid.
    pub(crate) async fn note(&self, pause: Option<Pause>, message: String) -> Result<(), Error> {
        if self.last_notice.replace(message.clone()) != message {
            self.report(Progress::Notice(&message));
            self.hub.call(NoteRun { run: self.run.id.clone(), pause, message }).await?;
        }
        Ok(())
    }

    /// The options as they stand, since a person can raise a limit while the run is live.
    pub(crate) fn options(&self) -> RunOptions {
        self.latest.borrow().options.clone()
    }

    /// Found on first use, so that discarding a task needs no engine.
    pub(crate) fn crew(&self) -> Result<&Crew, Interruption> {
        if let Some(crew) = self.crew.get() {
            return Ok(crew);
        }
        let crew = self.line.settings().and_then(|settings| Crew::assemble(&self.run.options, &settings));
        let crew = crew.map_err(|error| Interruption::pause(PauseReason::Stall, error.with_hint()))?;
        Ok(self.crew.get_or_init(|| crew))
    }

    /// The base branch as it is now, for a task that is about to fork.
    pub(crate) async fn fresh_footing(&self) -> Result<Rc<Footing>, Error> {
        let mut cached = self.footing.lock().await;
        if let Some((footing, _)) = cached.as_ref().filter(|(_, fetched)| fetched.elapsed() < BASE_FRESHNESS)
        {
            return Ok(footing.clone());
        }
        let base = self.shop.repo.base(Some(&self.run.spec.base_branch)).await?;
        if let Some(notice) = base.notice {
            self.note(None, notice).await?;
        }
        let footing = Rc::new(Footing::of_run(&self.shop.repo, &base.commit, &self.run.spec).await?);
        *cached = Some((footing.clone(), Instant::now()));
        Ok(footing)
    }

    /// The footing that a task forked from.
    pub(crate) async fn footing_at(&self, commit: &str) -> Result<Rc<Footing>, Error> {
        let cached = self.footing.try_lock().ok().and_then(|cached| Some(cached.as_ref()?.0.clone()));
        match cached.filter(|footing| footing.commit == commit) {
            Some(footing) => Ok(footing),
            None => Ok(Rc::new(Footing::of_run(&self.shop.repo, commit, &self.run.spec).await?)),
        }
    }

    pub(crate) fn check_disk(&self) -> Result<(), Interruption> {
        match self.shop.shortage() {
            Some(message) => Err(Interruption::pause(PauseReason::Budget, message)),
            None => Ok(()),
        }
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.shop.launcher.cancellation().is_cancelled()
    }

    /// Between steps: waits while a person has the run paused, and refuses to go on if it must not.
    pub(crate) async fn checkpoint(&self) -> Result<(), Interruption> {
        let mut latest = self.latest.subscribe();
        if latest.borrow().request == Some(RunRequest::Pause) {
            self.note(None, format!("Paused; `ptln runs resume {}` carries on", self.run.short_id())).await?;
            let lifted = latest.wait_for(|run| run.request != Some(RunRequest::Pause));
            self.shop.launcher.cancellation().run_until_cancelled(lifted).await;
            self.last_notice.take();
        }
        if self.is_stopping() { Err(Interruption::STOPPED) } else { self.check_disk() }
    }

    /// Lets no further task start. The first reason is the one reported.
    pub(crate) fn halt(&self, halt: Halt) {
        self.halt.borrow_mut().get_or_insert(halt);
    }
}
