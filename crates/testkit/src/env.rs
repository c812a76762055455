use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use sysinfo::{ProcessStatus, ProcessesToUpdate, System};

use crate::Terminal;

const PATIENCE: Duration = Duration::from_secs(180);

/// A temporary home and a git repository, and commands that see nothing else of this machine.
pub struct TestEnv {
    _guard: tempfile::TempDir,
    root: PathBuf,
    ptln: PathBuf,
    variables: BTreeMap<OsString, OsString>,
}

impl TestEnv {
    /// The repository has one commit on `main`, and a space in its path.
    pub fn new(ptln: impl Into<PathBuf>) -> Self {
        let guard = tempfile::Builder::new().prefix("ptln-test-").tempdir().unwrap();
        let root = guard.path().canonicalize().unwrap();
        let mut env = Self { _guard: guard, root, ptln: ptln.into(), variables: BTreeMap::new() };
        for dir in [env.home(), env.repo(), env.path("tmp"), env.path("bin")] {
            fs::create_dir_all(dir).unwrap();
        }
        // Only the tools that tests need, so that no engine of the developer's is found.
        for tool in ["git", "git-lfs", "node", "rg"] {
            if let Ok(path) = which::which(tool) {
                std::os::unix::fs::symlink(path, env.path("bin").join(tool)).unwrap();
            }
        }
        env.set_var("PATH", format!("{}:/usr/bin:/bin", env.path("bin").display()));
        env.set_var("HOME", env.home());
        env.set_var("TMPDIR", env.path("tmp"));
        env.set_var("ROOT", env.root.clone());
        env.set_var("USER", "tester");
        env.set_var("TZ", "UTC");
        env.set_var("GIT_CONFIG_NOSYSTEM", "1");
        // So that the tests can be run as on a machine that has a weaker level.
        if let Some(level) = std::env::var_os("PARTYLINE_CONFINEMENT") {
            env.set_var("PARTYLINE_CONFINEMENT", level);
        }
        env.write(env.home().join(".gitconfig"), "[user]\nname = Tester\nemail = tester@example.com\n");
        env.git(["init", "--quiet", "--initial-branch=main"]);
        env.commit(&[("README.md", "# Test\n")]);
        env
    }

    /// A path beside the repository. Scripts know that folder as `$ROOT`.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    pub fn home(&self) -> PathBuf {
        self.path("home")
    }

    pub fn repo(&self) -> PathBuf {
        self.path("my repo")
    }

    pub fn set_var(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    /// Lets commands use the Rust toolchain and the downloaded crates of whoever runs the tests.
    pub fn use_rust(&mut self) {
        for (name, usual) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            let folder =
                std::env::var_os(name).map_or(std::env::home_dir().unwrap().join(usual), PathBuf::from);
            self.set_var(name, folder);
        }
        // These say how to reach the registry.
        let is_needed = |name: &str| {
            ["CARGO_REGISTR", "CARGO_HTTP", "CARGO_NET", "SSL_CERT"]
                .iter()
                .any(|start| name.starts_with(start))
                || name.to_lowercase().ends_with("_proxy")
        };
        std::env::vars()
            .filter(|(name, _)| is_needed(name))
            .for_each(|(name, value)| self.set_var(name, value));
        for tool in ["cargo", "rustc", "rustdoc"] {
            std::os::unix::fs::symlink(which::which(tool).unwrap(), self.path("bin").join(tool)).unwrap();
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = (OsString, OsString)> {
        self.variables.clone().into_iter()
    }

    /// Writes a file, relative to the repository. One that starts with `#!` is made executable.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.repo().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &content).unwrap();
        if content.as_ref().starts_with(b"#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    /// A file beside the repository, or nothing if there is none yet.
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn commit(&self, files: &[(&str, &str)]) {
        for (path, content) in files {
            self.write(path, content);
            self.git(["add", "--force", "--", path]);
        }
        self.git(["commit", "--quiet", "--allow-empty", "--message", "Add files"]);
    }

    /// Runs git in the repository, and gives what it printed. It must succeed.
    #[track_caller]
    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
        Running::start(self.command("git").args(args)).finish().expect_exit(0).stdout.trim_end().to_owned()
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Running::start(self.command("sh").args(["-ec", script]))
            .finish()
            .expect_exit(0)
            .stdout
            .trim_end()
            .to_owned()
    }

    pub fn ptln(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Finished {
        self.start(args).finish()
    }

    pub fn start(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Running {
        Running::start(self.ptln_command().args(args))
    }

    /// Runs it on a pty.
    pub fn terminal(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Terminal {
        Terminal::start(self, &self.ptln, args)
    }

    pub fn ptln_command(&self) -> Command {
        self.command(&self.ptln)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(self.repo()).stdin(Stdio::null());
        command
    }
}

/// A host is meant to outlive the command that started it, but not its test.
impl Drop for TestEnv {
    fn drop(&mut self) {
        if self.home().join(".partyline/host").exists() {
            fs::remove_file(self.home().join(".partyline/llms-workspace.json")).ok();
            self.ptln_command().current_dir(&self.root).arg("--quit").output().ok();
        }
    }
}

/// A command in its own process group, which is killed if the test ends first.
pub struct Running {
    child: Child,
    stdout: fs::File,
    stderr: fs::File,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let (stdout, stderr) = (tempfile::tempfile().unwrap(), tempfile::tempfile().unwrap());
        command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap()).process_group(0);
        Self { child: command.spawn().unwrap(), stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// What it has printed to stdout so far.
    pub fn stdout(&self) -> String {
        contents(&self.stdout)
    }

    /// What it has printed to stderr so far.
    pub fn stderr(&self) -> String {
        contents(&self.stderr)
    }

    /// Signals the whole group, as a terminal does. `name` is `INT`, `TERM` or `KILL`.
    pub fn signal(&self, name: &str) {
        Command::new("sh").args(["-c", &format!("kill -s {name} -- -{}", self.id())]).status().unwrap();
    }

    #[track_caller]
    pub fn finish(mut self) -> Finished {
        wait_until("the command to exit", || self.child.try_wait().unwrap().is_some());
        let status = self.child.wait().unwrap();
        let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap());
        Finished { code, stdout: contents(&self.stdout), stderr: contents(&self.stderr) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// Reads without moving the offset, which the child shares.
fn contents(file: &fs::File) -> String {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut bytes, 0).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn expect_exit(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{self}");
        self
    }

    #[track_caller]
    pub fn expect_text(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "no {text:?} in\n{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in\n{self}"))
    }
}

impl std::fmt::Display for Finished {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exit {}\n--- stdout\n{}--- stderr\n{}", self.code, self.stdout, self.stderr)
    }
}

/// Polls until `condition` holds, and panics after a generous time.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(
            (started.elapsed() / 20).clamp(Duration::from_millis(1), Duration::from_millis(20)),
        );
    }
}

/// Waits until the process with this id is gone, or dead and only waiting to be reaped.
#[track_caller]
pub fn wait_for_exit(pid: &str) {
    let (mut system, pid) = (System::new().unwrap(), pid.parse().unwrap());
    wait_until("a process to end", || {
        system.refresh_processes(ProcessesToUpdate::Some(&[pid]), true);
        system.process(pid).is_none_or(|process| process.status() == ProcessStatus::Zombie)
    });
}
