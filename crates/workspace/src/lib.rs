//! The sessions that are open in the host: starting and resuming them, telling which need their person,
//! keeping them going, and bringing them back.

mod account;
mod alert;
mod ask;
mod error;
mod files;
mod handoff;
mod hook;
mod housekeeping;
mod keep_going;
mod live;
mod open;
mod record;
mod restore;
mod saved;
mod typing;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;

pub use account::{account, without_secrets};
pub use alert::Alerts;
pub use ask::Answer;
pub use error::Error;
pub use handoff::handoff_prompt;
pub use keep_going::{DONE_MARK, KeepGoing};
pub use live::{Live, named};
pub use open::{Opened, Opening, memory_server};
use ptln_config::Home;
use ptln_mux::{Host, Pane, Site};
use ptln_process::Launcher;
use ptln_sessions::{Catalog, Session};
pub use record::{Launch, Record};
pub use restore::Restored;

/// The hidden subcommand through which the host, hooks and the watcher call this executable back.
const CALLBACK: &str = "host";

#[derive(Clone)]
pub struct Workspace {
    home: Home,
    site: Site,
    /// Other homes to look for sessions in.
    look_in: Vec<PathBuf>,
}

impl Workspace {
    pub fn new(home: Home) -> Result<Self, Error> {
        let command: Vec<OsString> =
            vec![ptln_process::lasting_executable()?.into(), CALLBACK.into(), home.root().into()];
        Ok(Self {
            site: Site { dir: home.host_dir(), command, launcher: Launcher::direct() },
            home,
            look_in: Vec::new(),
        })
    }

    pub fn looking_in(self, look_in: Vec<PathBuf>) -> Self {
        Self { look_in, ..self }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn site(&self) -> &Site {
        &self.site
    }

    /// A remembered home that is not there, as on a disk that is not mounted, is passed over.
    pub fn catalog(&self) -> Result<Catalog, Error> {
        let mut homes = self.home.settings().load()?.sessions.look_in;
        homes.retain(|dir| dir.is_absolute() && dir.is_dir());
        Ok(Catalog::open(&self.home, &self.site.launcher, &[homes, self.look_in.clone()].concat())?)
    }

    /// The conversation that `launch` carries on, if it names one.
    pub fn session_of(&self, launch: &Launch) -> Result<Option<Session>, Error> {
        let Some(id) = &launch.id else { return Ok(None) };
        let mut catalog = self.clone().looking_in(launch.home.iter().cloned().collect()).catalog()?;
        Ok(Some(live::find(&mut catalog, launch.engine, id)?))
    }

    /// The host, if one is running.
    pub async fn host(&self) -> Result<Option<Host>, Error> {
        Ok(Host::running(&self.site).await?)
    }

    /// None if no host is running.
    async fn panes(&self) -> Result<Vec<Pane>, Error> {
        Ok(if let Some(host) = self.host().await? { host.panes().await? } else { Vec::new() })
    }

    pub async fn running_host(&self) -> Result<Host, Error> {
        self.host().await?.ok_or(ptln_mux::Error::NotRunning.into())
    }

    /// Waits for a lock, which is held until it is dropped.
    fn hold(&self, name: &str) -> Result<fs_err::File, Error> {
        let lock = self.lock_file(name)?;
        lock.lock()?;
        Ok(lock)
    }

    /// A lock in the host's folder, which is not yet taken.
    fn lock_file(&self, name: &str) -> Result<fs_err::File, Error> {
        let folder = Home::at(&self.site.dir)?;
        Ok(fs_err::File::create(folder.root().join(name).with_extension("lock"))?)
    }
}
