//! Takes tasks through build, gate and repair, and owns the runs that do so.
//!
//! [`Line`] is what a front end calls. It prints nothing: it returns values and reports [`Progress`].

mod consult;
mod control;
mod crew;
mod doctor;
mod dry_run;
mod errand;
mod error;
mod facts;
mod follow;
mod footing;
mod job;
mod land;
mod lock;
pub mod logs;
mod lookup;
mod masking;
mod naming;
mod owner;
mod pool;
mod prompt;
mod pulls;
mod receipts;
mod rehearsal;
mod resume;
mod rig;
mod session_tree;
mod shop;
mod start;
mod train;
pub mod worklist;
mod workspace;
mod worktrees;

pub use consult::{Consultant, Consultation, Reply};
pub use doctor::{Diagnosis, Health};
pub use errand::{Errand, Worker};
pub use error::Error;
pub use land::Candidate;
pub use lookup::{RunView, Target};
pub use owner::Remit;
use ptln_config::{Home, Settings};
pub use ptln_hub::RunFilter;
use ptln_hub::{Actor, Hub};
use ptln_process::CancellationToken;
use ptln_receipts::MachineKey;
use ptln_vocabulary::{Run, Tally, Task, Usage};
pub use receipts::Origin;
pub use rehearsal::Rehearsal;
pub use session_tree::SessionTree;
pub use start::{Order, Pending};
pub use worktrees::WorktreeView;

/// The line on this machine, as the process that opened it may use it.
#[derive(Clone)]
pub struct Line {
    home: Home,
    hub: Hub,
}

impl Line {
    pub async fn open(home: Home) -> Result<Self, Error> {
        let database = home.database();
        // SQLite would take a file that has lost its contents for a new database.
        if database.metadata().is_ok_and(|file| file.len() == 0) && home.runs_dir().exists() {
            let message = format!("{} is empty, though there have been runs", database.display());
            return Err(Error::refused(message, "Restore it, or delete it to start afresh"));
        }
        Ok(Self { hub: Hub::open(&database, actor(&home), machine_key(&home)?).await?, home })
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// For features that stand on the line, and have operations of their own.
    pub fn hub(&self) -> &Hub {
        &self.hub
    }

    pub fn settings(&self) -> Result<Settings, Error> {
        Ok(self.home.settings().load()?)
    }
}

fn machine_key(home: &Home) -> Result<MachineKey, Error> {
    // Damaged settings are reported by whatever needs them, and must not keep a run from being stopped.
    let pinned = home.settings().load().map(|settings| settings.trusted_keys.into_values().collect());
    Ok(MachineKey::from_seed(&home.machine_seed()?).trusting(pinned.unwrap_or_default()))
}

/// Who this process acts as. Whatever a run started is an agent, however it got to run `ptln`.
pub fn actor(home: &Home) -> Actor {
    if ptln_process::is_guarded_within(home.root()) {
        return Actor::Agent;
    }
    Actor::Person(
        std::env::var("USER").or_else(|_| std::env::var("LOGNAME")).unwrap_or_else(|_| "you".to_owned()),
    )
}

pub fn require_person(home: &Home) -> Result<(), Error> {
    Ok(actor(home).require_person()?)
}

/// What a front end shows while it waits. The text in it is not yet safe to print.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// This process has become the run's owner.
    Owning(&'a Run),
    /// Something about the run as a whole.
    Notice(&'a str),
    /// A task has reached a new step.
    Step(&'a Task, &'a str),
    /// What a task's agent is doing now.
    Activity(u32, &'a str),
    /// A task is no longer being worked on, whether or not it has ended.
    Left {
        task: &'a Task,
        advanced: bool,
    },
    /// News of the merge train or of a pull request, and the task that it is about.
    Delivery(Option<&'a Task>, &'a str),
    Tally(Tally),
    Spent(Usage),
}

pub trait Watcher {
    fn see(&self, progress: Progress<'_>);
}

impl Watcher for () {
    fn see(&self, _: Progress<'_>) {}
}

/// A front end's two ties to work in hand.
#[derive(Clone, Copy)]
pub struct Observer<'a> {
    pub watcher: &'a dyn Watcher,
    /// Stops the work, leaving it ready to resume.
    pub stop: &'a CancellationToken,
}

impl Observer<'_> {
    pub fn silenced(self) -> Self {
        Self { watcher: &(), ..self }
    }

    pub fn notice(self, notice: &str) {
        self.watcher.see(Progress::Notice(notice));
    }
}
