use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

use crate::{CancellationToken, Child, Confinement, Ending, Leader, Level, Stream, Tail, guard};

/// Set when we are run from a git hook or alias, and wrong for any other checkout.
const GIT_REPOSITORY_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Could not start `{program}`: {source}")]
    Spawn { program: String, source: io::Error },
    #[error("`{program}` did not finish within {} s", limit.as_secs())]
    TimedOut { program: String, limit: Duration },
    #[error("`{program}` printed more than {limit} bytes")]
    TooMuchOutput { program: String, limit: usize },
    #[error("Stopped")]
    Cancelled,
}

/// Where an executable is, given a name on `PATH` or a path.
pub fn find_program(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    which::which(program).ok()
}

/// Makes commands that share a guard scope, a cancellation, an environment and a confinement.
#[derive(Clone, Debug, Default)]
pub struct Launcher {
    scope: Option<Arc<Path>>,
    cancel: CancellationToken,
    environment: Option<Arc<[(OsString, OsString)]>>,
    level: Level,
    confinement: Arc<Confinement>,
}

impl Launcher {
    /// For short commands outside a run. What they leave running is not tracked.
    pub fn direct() -> Self {
        Self::default()
    }

    /// Runs each child under a guard. `scope` names their owner for [`crate::end_strays`].
    ///
    /// The guard is this executable, whose `main` must call [`crate::run_as_guard_if_asked`].
    pub fn guarded(scope: &Path) -> Self {
        Self { scope: Some(scope.into()), ..Self::default() }
    }

    /// Ends the children of this launcher once `cancel` fires.
    pub fn cancelled_by(self, cancel: CancellationToken) -> Self {
        Self { cancel, ..self }
    }

    /// Gives children exactly these variables instead of ours.
    pub fn with_environment(self, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        Self { environment: Some(variables.into_iter().collect()), ..self }
    }

    /// Confines the children of [`Launcher::command`] and [`Launcher::shell`], inside their guard.
    ///
    /// One that cannot be confined fails with code 126. At [`Level::None`] only the variables are withheld.
    pub fn confined(self, level: Level, confinement: Confinement) -> Self {
        Self { level, confinement: confinement.into(), ..self }
    }

    pub fn level(&self) -> Level {
        self.level
    }

    pub fn confinement(&self) -> &Confinement {
        &self.confinement
    }

    /// The value that a child would inherit for `name`.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        if self.confinement.withheld_variables.iter().any(|withheld| withheld == name) {
            return None;
        }
        match &self.environment {
            Some(variables) => variables.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone()),
            None => std::env::var_os(name),
        }
    }

    pub fn cancellation(&self) -> &CancellationToken {
        &self.cancel
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let program = program.as_ref();
        let command = if self.scope.is_none() && self.level == Level::None {
            Command { cancel: self.cancel.clone(), ..self.brief_command(program) }
        } else {
            let scope = self.scope.as_deref().unwrap_or(Path::new(""));
            self.wrap(program, guard::command(scope, self.level, program), true)
        };
        let paths = (self.level != Level::None).then(|| self.confinement.to_variables());
        let withheld = self.confinement.withheld_variables.iter();
        withheld.fold(command.envs(paths.into_iter().flatten()), Command::env_remove)
    }

    /// A command that starts nothing lasting and ends by itself, and so is not guarded, confined or cancelled.
    pub fn brief_command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut inner = tokio::process::Command::new(&program);
        inner.process_group(0);
        Command { cancel: CancellationToken::new(), ..self.wrap(program.as_ref(), inner, false) }
    }

    /// As [`Launcher::brief_command`], with our stdin and in our process group, so it can use our terminal.
    pub fn foreground_command(&self, program: impl AsRef<OsStr>) -> Command {
        // Like a guard, it has no group of its own to signal.
        let mut command = self.wrap(program.as_ref(), tokio::process::Command::new(&program), true);
        command.inner.stdin(Stdio::inherit());
        Command { cancel: CancellationToken::new(), ..command }
    }

    /// A command that will lead a session of its own, and so is not guarded, confined or cancelled.
    pub fn session_command(&self, program: impl AsRef<OsStr>) -> Command {
        self.wrap(program.as_ref(), tokio::process::Command::new(&program), false)
    }

    /// `sh -c script`, for commands that the user wrote.
    pub fn shell(&self, script: &str) -> Command {
        self.command("sh").args(["-c", script])
    }

    fn wrap(&self, program: &OsStr, mut inner: tokio::process::Command, guarded: bool) -> Command {
        if let Some(variables) = &self.environment {
            inner.env_clear().envs(variables.iter().cloned());
        }
        for name in GIT_REPOSITORY_VARIABLES {
            inner.env_remove(name);
        }
        if let Some(scope) = &self.scope {
            inner.env(guard::SCOPE_VARIABLE, scope.as_os_str());
        }
        inner.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let program = program.to_string_lossy().into_owned();
        Command { inner, program, guarded, input: None, cancel: self.cancel.clone() }
    }
}

#[must_use]
pub struct Command {
    inner: tokio::process::Command,
    program: String,
    guarded: bool,
    input: Option<Vec<u8>>,
    cancel: CancellationToken,
}

/// What a finished command printed. Only the end of stderr is kept.
#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Output {
    pub const MAX_BYTES: usize = 256 << 20;

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).trim_end_matches('\n').to_owned()
    }
}

impl Command {
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.inner.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.inner.args(args);
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.inner.env(name, value);
        self
    }

    pub fn envs<N: AsRef<OsStr>, V: AsRef<OsStr>>(
        mut self,
        variables: impl IntoIterator<Item = (N, V)>,
    ) -> Self {
        self.inner.envs(variables);
        self
    }

    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.inner.env_remove(name);
        self
    }

    /// Also sets `PWD`, which some programs believe over their real directory.
    pub fn dir(mut self, dir: &Path) -> Self {
        self.inner.current_dir(dir).env("PWD", dir);
        self
    }

    /// Gives `input` as stdin.
    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = Some(input.into());
        self
    }

    pub fn spawn(mut self) -> Result<Child, Error> {
        if self.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let child = self.start().map_err(|source| Error::Spawn { program: self.program, source })?;
        Ok(Child::new(child, self.guarded, self.cancel))
    }

    /// Also gives the child's stdin, for a conversation.
    pub fn spawn_with_stdin(mut self) -> Result<(Child, tokio::process::ChildStdin), Error> {
        self.inner.stdin(Stdio::piped());
        let mut child =
            self.inner.spawn().map_err(|source| Error::Spawn { program: self.program, source })?;
        let stdin = child.stdin.take().expect("it was piped");
        Ok((Child::new(child, self.guarded, self.cancel), stdin))
    }

    /// Starts a [`Launcher::session_command`] on a new pty, and gives our end of that, which does not block.
    pub fn spawn_on_pty(self, columns: u16, rows: u16) -> Result<(Leader, OwnedFd), Error> {
        Leader::start(self.inner, columns, rows)
            .map_err(|source| Error::Spawn { program: self.program, source })
    }

    /// Starts a [`Launcher::session_command`] that outlives us. It should call [`crate::leave_terminal`].
    pub fn detach(mut self, log: &Path) -> io::Result<tokio::process::Child> {
        let log = fs_err::OpenOptions::new().create(true).append(true).open(log)?.into_file();
        self.inner.stdout(log.try_clone()?).stderr(log).spawn()
    }

    fn start(&mut self) -> io::Result<tokio::process::Child> {
        // A nameless file and not a pipe: if we died while writing, the child would act on half its input.
        if let Some(input) = &self.input {
            let file = tempfile::tempfile()?;
            file.write_all_at(input, 0)?;
            self.inner.stdin(file);
        }
        self.inner.spawn()
    }

    /// Lets a [`Launcher::foreground_command`] print to our terminal too, and gives its exit code.
    pub async fn attend(mut self) -> Result<i32, Error> {
        self.inner.stdout(Stdio::inherit()).stderr(Stdio::inherit());
        let settings = tcgetattr(io::stdin()).ok();
        let mut child = self.start().map_err(|source| Error::Spawn { program: self.program, source })?;
        let code = crate::child::exit_code(child.wait().await);
        // A child that a signal ends may leave the terminal raw.
        settings.map(|settings| tcsetattr(io::stdin(), OptionalActions::Now, &settings));
        Ok(code)
    }

    /// Runs to the end and collects the output.
    pub async fn output(self, timeout: Duration) -> Result<Output, Error> {
        self.output_up_to(timeout, Output::MAX_BYTES).await
    }

    pub async fn output_up_to(self, timeout: Duration, limit: usize) -> Result<Output, Error> {
        let program = self.program.clone();
        let (mut stdout, mut stderr) = (Vec::new(), Tail::new(8 << 10));
        let collect = |stream, bytes: &[u8]| {
            match stream {
                Stream::Stdout => stdout.extend_from_slice(bytes),
                Stream::Stderr => stderr.push(bytes),
            }
            stdout.len() <= limit
        };
        match self.spawn()?.follow(timeout, collect).await {
            Ending::Exited(code) => Ok(Output { code, stdout, stderr: stderr.text() }),
            Ending::TimedOut => Err(Error::TimedOut { program, limit: timeout }),
            Ending::Cancelled => Err(Error::Cancelled),
            Ending::Dismissed => Err(Error::TooMuchOutput { program, limit }),
        }
    }
}
