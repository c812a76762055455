//! Starting an engine or a shell in the host.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use chrono::Utc;
use ptln_config::Home;
use ptln_engines::interactive::{self, Sitting};
use ptln_engines::{Installed, McpServer};
use ptln_memory::{Memory, SERVER_NAME, Writer};
use ptln_mux::{Host, Label, Order, PaneId, Place, Program};
use ptln_sessions::Session;
use ptln_vocabulary::Engine;

use crate::record::base_name;
use crate::{CALLBACK, Error, KeepGoing, Launch, Record, Workspace};

pub(crate) const KEY_VARIABLE: &str = "PARTYLINE_SESSION_KEY";
const THREAD_VARIABLE: &str = "PARTYLINE_THREAD_ID";

#[derive(Clone, Debug)]
pub struct Opening {
    pub launch: Launch,
    /// The first message.
    pub prompt: Option<String>,
    pub keep_going: Option<KeepGoing>,
    pub place: Place,
}

impl From<Launch> for Opening {
    fn from(launch: Launch) -> Self {
        Self { launch, prompt: None, keep_going: None, place: Place::Window }
    }
}

#[derive(Clone, Debug)]
pub struct Opened {
    pub pane: PaneId,
    /// A shell has none.
    pub record: Option<Record>,
    /// False if it was open already, and was only switched to.
    pub is_new: bool,
    /// What it has to do without.
    pub notices: Vec<String>,
}

impl Launch {
    /// How to carry `session` on, where it was held.
    pub fn resuming(session: &Session) -> Result<Self, Error> {
        let id = session.short_id().to_owned();
        let dir = match &session.cwd {
            Some(dir) if dir.is_dir() => dir.clone(),
            None if session.engine == Engine::Llm => std::env::current_dir()?,
            Some(dir) => {
                let message = format!("Session {id} was held in {}, which is gone", dir.display());
                return Err(Error::NoDirectory { message, id });
            }
            None => {
                let message = format!("Session {id} does not say which directory it was held in");
                return Err(Error::NoDirectory { message, id });
            }
        };
        let (id, home) = (Some(session.id.clone()), session.home.clone());
        Ok(Self { id, has_history: true, home, ..Self::new(session.engine, dir) })
    }
}

impl Workspace {
    pub fn installed(&self, engine: Engine) -> Result<Installed, Error> {
        Ok(Installed::find_interactive(engine, &self.home.settings().load()?.engine(engine))?)
    }

    /// The engines on this machine, starting with the one that the settings name for `dir`.
    pub fn engines(&self, dir: &Path) -> Result<Vec<Engine>, Error> {
        let settings = self.home.settings().load()?;
        let repo = settings.repos.keys().filter(|repo| dir.starts_with(repo)).max();
        let usual = settings.run_options(repo.map_or(dir, PathBuf::as_path)).engine();
        let is_there =
            |&engine: &Engine| Installed::find_interactive(engine, &settings.engine(engine)).is_ok();
        let mut engines: Vec<_> = Engine::ALL.iter().copied().filter(is_there).collect();
        engines.sort_by_key(|&engine| (engine != usual, engine == Engine::Llm));
        Ok(engines)
    }

    /// Refuses what [`Workspace::open`] would, as far as that can be told without changing anything.
    pub async fn check(&self, launch: &Launch) -> Result<(), Error> {
        self.require_person("open a session").await?;
        self.installed(launch.engine)?;
        if launch.thread.is_some() {
            Memory::open(&launch.dir, launch.thread.clone(), Writer::Person).await?.existing_seat()?;
        }
        Ok(Host::choose(&self.site).await.map(drop)?)
    }

    /// As [`Workspace::open`], but the keyboard stays where it is.
    pub async fn open_behind(&self, opening: Opening) -> Result<Opened, Error> {
        let before = self.panes().await?.into_iter().find(|pane| pane.has_keyboard);
        let opened = self.open(opening).await?;
        if let Some(pane) = before {
            self.running_host().await?.order(Order::Focus(pane.id)).await?;
        }
        Ok(opened)
    }

    /// Starts the session and gives it the keyboard. One that is open already is switched to.
    pub async fn open(&self, opening: Opening) -> Result<Opened, Error> {
        self.check(&opening.launch).await?;
        let Opening { mut launch, prompt, keep_going, place } = opening;
        let installed = self.installed(launch.engine)?;
        // No other process opens the same session meanwhile, or sweeps away a record that has no pane yet.
        let _opening = self.hold("opening")?;
        let host = Host::choose(&self.site).await?;
        if let Some(opened) = self.switch_to(&host, &launch).await? {
            return Ok(opened);
        }

        let mut notices = Vec::new();
        let brief = brief(&mut launch, &mut notices).await?.into_iter();
        let brief =
            brief.chain(keep_going.as_ref().map(KeepGoing::instruction)).collect::<Vec<_>>().join("\n\n");
        let wants_server =
            launch.has_memory && std::env::var_os("PARTYLINE_NO_MCP").is_none_or(|it| it.is_empty());
        let server = wants_server.then(|| memory_server(&self.home, launch.thread.clone())).transpose()?;
        let key = uuid::Uuid::new_v4().simple().to_string()[..8].to_owned();
        let scratch = Home::at(&self.scratch_dir(&key))?;
        let own = ptln_process::lasting_executable()?.to_string_lossy().into_owned();
        let hook = [&own, CALLBACK, &self.home.root().to_string_lossy(), "hook", &key].map(str::to_owned);
        let sitting = Sitting {
            installed: &installed,
            dir: &launch.dir,
            resume: launch.id.as_deref().filter(|_| launch.has_history),
            prompt: prompt.as_deref(),
            permissions: launch.permissions,
            model: launch.model.as_deref(),
            extra: &launch.arguments,
            brief: Some(brief.as_str()).filter(|brief| !brief.is_empty()),
            servers: server.as_slice(),
            hook: &hook,
            scratch: scratch.root(),
            home: launch.home.as_deref(),
        };
        let invocation = interactive::invocation(&self.site.launcher, &sitting).await?;
        notices.extend(invocation.lacks);
        launch.id = invocation.session_id.or(launch.id.filter(|_| launch.has_history));

        let own_variables =
            [(KEY_VARIABLE, key.as_str()), ("PARTYLINE_ENGINE", launch.engine.word())].into_iter();
        let own_variables = own_variables.chain(launch.thread.as_deref().map(|id| (THREAD_VARIABLE, id)));
        let added = own_variables.map(|(name, value)| (name.into(), value.into())).chain(invocation.env);
        let environment = environment(&launch.dir, added);
        let record = Record {
            key: key.clone(),
            launch,
            opened: Utc::now(),
            closed: None,
            title: None,
            keep_going,
            has_server: server.is_some()
                && [ptln_engines::CONNECTABLE, ptln_engines::HEADLESS]
                    .iter()
                    .all(|it| it.contains(&installed.engine)),
            signal: None,
            is_unread: false,
            to_type: invocation.type_in,
            asked: Vec::new(),
            is_answering: false,
        };
        self.write_record(&record)?;
        let (dir, label) = (record.launch.dir.clone(), Label { name: record.name(), ..Label::default() });
        let program =
            Program { argv: invocation.argv, dir, environment, tag: Some(key), label, is_shell: false };
        let pane = self.start(&host, program, place).await?;
        Ok(Opened { pane, record: Some(record), is_new: true, notices })
    }

    pub async fn open_shell(&self, dir: &Path, place: Place) -> Result<Opened, Error> {
        self.require_person("open a shell in the host").await?;
        let shell =
            PathBuf::from(std::env::var_os("SHELL").filter(|it| !it.is_empty()).unwrap_or("sh".into()));
        let label = Label { name: base_name(&shell), ..Label::default() };
        let environment = environment(dir, []);
        let program = Program {
            argv: vec![shell.into()],
            dir: dir.to_owned(),
            environment,
            tag: None,
            label,
            is_shell: true,
        };
        let _opening = self.hold("opening")?;
        let pane = self.start(&Host::choose(&self.site).await?, program, place).await?;
        Ok(Opened { pane, record: None, is_new: true, notices: Vec::new() })
    }

    async fn start(&self, host: &Host, program: Program, place: Place) -> Result<PaneId, Error> {
        let is_first = self.host().await?.is_none();
        // The watcher says so if the file cannot be used. With no host, the opening lock stands in for the one on saving.
        is_first.then(|| self.set_saved_aside());
        let pane = host.open(program, place).await?;
        if is_first {
            self.start_watcher()?
        } else {
            self.revive_watcher()?
        }
        Ok(pane)
    }

    async fn switch_to(&self, host: &Host, launch: &Launch) -> Result<Option<Opened>, Error> {
        if launch.id.is_none() {
            return Ok(None);
        }
        let live = self.live().await?.into_iter().find(|it| it.engine == launch.engine && it.id == launch.id);
        match live.map(|live| (live.pid, live.hosted)) {
            None => Ok(None),
            Some((_, Some((pane, record)))) => {
                host.order(Order::Focus(pane.id)).await?;
                Ok(Some(Opened { pane: pane.id, record: Some(record), is_new: false, notices: Vec::new() }))
            }
            Some((pid, None)) => Err(Error::refused(
                format!("That session is open outside ptln (process {} has it)", pid.unwrap_or_default()),
                "Carry on there or close it first, since two engines would write over each other",
            )),
        }
    }

    pub(crate) fn scratch_dir(&self, key: &str) -> PathBuf {
        self.record_dir(key).join("engine")
    }
}

/// Memory that cannot be read stops a session only if a thread was asked for.
async fn brief(launch: &mut Launch, notices: &mut Vec<String>) -> Result<Option<String>, Error> {
    if !launch.has_memory {
        return Ok(None);
    }
    let read = async {
        let mut memory = Memory::open(&launch.dir, launch.thread.clone(), Writer::Person).await?;
        let thread = memory.names_thread().then(|| memory.existing_seat()).transpose()?;
        Ok::<_, ptln_memory::Error>((thread.map(|seat| seat.thread.id), memory.brief(None, &[])?))
    };
    match read.await {
        Ok((thread, brief)) => {
            launch.thread = thread;
            notices.extend(brief.notice);
            Ok(Some(brief.text).filter(|text| !text.is_empty()))
        }
        Err(error) if launch.thread.is_some() => Err(error.into()),
        Err(error) => {
            notices.push(format!("It starts without a brief: {}", error.with_hint()));
            Ok(None)
        }
    }
}

/// Ours, without what belongs to another session.
fn environment(
    dir: &Path,
    added: impl IntoIterator<Item = (OsString, OsString)>,
) -> Vec<(OsString, OsString)> {
    let ours = std::env::vars_os().filter(|(name, _)| name != KEY_VARIABLE && name != THREAD_VARIABLE);
    let fixed = [("PARTYLINE".into(), "1".into()), ("PWD".into(), dir.into())];
    ours.chain(fixed).chain(added).collect::<std::collections::BTreeMap<_, _>>().into_iter().collect()
}

/// `ptln cg-mcp`, as an engine's settings name it.
pub fn memory_server(home: &Home, thread: Option<String>) -> std::io::Result<McpServer> {
    let mut command = ptln_process::lasting_executable()?;
    let mut args: Vec<_> =
        ["cg-mcp".to_owned()].into_iter().chain(thread.map(|id| format!("--thread={id}"))).collect();
    // Some engines start their servers with a bare environment.
    if std::env::var_os("PARTYLINE_HOME").is_some_and(|path| !path.is_empty()) {
        let ptln = std::mem::replace(&mut command, "env".into());
        args.splice(0..0, [format!("PARTYLINE_HOME={}", home.root().display()), ptln.display().to_string()]);
    }
    Ok(McpServer { name: SERVER_NAME.to_owned(), command, args, variables: Vec::new() })
}
