use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use ptln_config::Home;
use ptln_line::Line;
use ptln_memory::{Desk, Memory, Writer};
use ptln_plan::Planner;
use ptln_process::CancellationToken;
use ptln_vocabulary::Author;
use ptln_workspace::Workspace;
use tokio::signal::unix::{SignalKind, signal};

use crate::error::CommandError;
use crate::exit::Exit;
use crate::live::Live;
use crate::ui::Ui;

/// What commands share. Things are opened on request, so that no command pays for what it does not use.
pub(crate) struct Context {
    pub(crate) ui: Ui,
    stop: OnceCell<CancellationToken>,
    signal: Arc<OnceLock<Exit>>,
}

impl Context {
    pub(crate) fn new(ui: Ui) -> Self {
        Self { ui, stop: OnceCell::new(), signal: Arc::default() }
    }

    pub(crate) fn home(&self) -> Result<Home, CommandError> {
        Ok(Home::from_environment()?)
    }

    pub(crate) async fn line(&self) -> Result<Line, CommandError> {
        Ok(Line::open(self.home()?).await?)
    }

    /// This repository's plans. What an agent of a hosted session writes in them counts as an agent's.
    pub(crate) async fn planner(&self) -> Result<Planner, CommandError> {
        let author = if self.require_person("").await.is_ok() { Author::Person } else { Author::Agent };
        Ok(Planner::open(self.line().await?, &self.dir()?, author).await?)
    }

    /// Refuses the builders of runs and the agents of hosted sessions.
    pub(crate) async fn require_person(&self, to: &str) -> Result<(), CommandError> {
        Ok(self.workspace()?.require_person(to).await?)
    }

    /// Asks the person at the terminal. Anything but yes is no.
    pub(crate) async fn confirm(&self, question: &str) -> Result<bool, CommandError> {
        self.ui.prompt(&format!("{question} [y/N] "));
        Ok(self.read_line().await?.is_some_and(|said| ["y", "yes"].contains(&&*said.trim().to_lowercase())))
    }

    /// A line of standard input, unless that has ended or a signal comes first.
    pub(crate) async fn read_line(&self) -> Result<Option<String>, CommandError> {
        let reading = tokio::task::spawn_blocking(|| std::io::stdin().lines().next().transpose());
        match self.stop.get().cloned().unwrap_or_default().run_until_cancelled(reading).await {
            Some(read) => Ok(read.map_err(std::io::Error::other)??),
            None => Ok(None),
        }
    }

    pub(crate) fn workspace(&self) -> Result<Workspace, CommandError> {
        Ok(Workspace::new(self.home()?)?)
    }

    pub(crate) async fn memory(&self, thread: Option<String>) -> Result<Memory, CommandError> {
        Ok(Memory::open(&self.dir()?, thread, Writer::Person).await?)
    }

    /// Memory for what a builder may do too. A `thread` must exist.
    pub(crate) async fn desk(&self, thread: Option<String>) -> Result<Desk, CommandError> {
        self.desk_for(Writer::Person, thread).await
    }

    pub(crate) async fn desk_for(
        &self,
        writer: Writer,
        thread: Option<String>,
    ) -> Result<Desk, CommandError> {
        let mut desk = Desk::open(&self.dir()?, thread, writer).await?;
        desk.here()
            .filter(|memory| memory.names_thread())
            .map(|memory| memory.existing_seat())
            .transpose()?;
        Ok(desk)
    }

    pub(crate) fn dir(&self) -> Result<PathBuf, CommandError> {
        let gone = |error| {
            CommandError::usage(
                format!("The current directory cannot be used: {error}"),
                "Change to one that exists",
            )
        };
        std::env::current_dir().map_err(gone)
    }

    /// A display of progress. From here on, Ctrl-C stops work in good order, and a second one at once.
    pub(crate) fn live(&self) -> Result<Live<'_>, CommandError> {
        if self.stop.get().is_none() {
            let (mut interrupt, mut terminate) =
                (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
            let (stop, received) =
                (self.stop.get_or_init(CancellationToken::new).clone(), self.signal.clone());
            tokio::spawn(async move {
                loop {
                    let exit = tokio::select! {
                        _ = interrupt.recv() => Exit::Interrupted,
                        _ = terminate.recv() => Exit::Terminated,
                    };
                    if received.set(exit).is_err() {
                        std::process::exit(exit as i32);
                    }
                    stop.cancel();
                }
            });
        }
        Ok(Live::new(&self.ui, self.stop.get().cloned().unwrap_or_default()))
    }

    pub(crate) fn signal(&self) -> Option<Exit> {
        self.signal.get().copied()
    }
}
