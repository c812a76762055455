//! A host in a hermetic environment, and blocking calls to it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use ptln_mux::{Error, Host, Kind, Label, Order, Pane, PaneId, Place, Program, Site};
use ptln_process::Launcher;
use ptln_testkit::{Terminal, TestEnv};
use tokio::runtime::Runtime;

pub(crate) const CALLER: &str = env!("CARGO_BIN_EXE_ptln-test-caller");
pub(crate) const PREFIX: &str = "\x1c";
/// Is in the status rows whenever they show no menu.
pub(crate) const HINT: &str = "ctrl-\\ menu";

/// Dropping it stops the host.
pub(crate) struct Rig {
    pub env: TestEnv,
    pub site: Site,
    pub host: Host,
    pub kind: Kind,
    runtime: Runtime,
}

impl Rig {
    pub(crate) fn new(kind: Kind) -> Self {
        Self::at(kind, "host", "caller")
    }

    /// With these names for the site's folder and for its command.
    pub(crate) fn at(kind: Kind, dir: &str, caller: &str) -> Self {
        let mut env = TestEnv::new(CALLER);
        env.set_var("OPENER", "first");
        env.set_var("SHELL", "/bin/sh");
        env.set_var("PS1", "prompt> ");
        match kind {
            Kind::Builtin => env.set_var("PARTYLINE_MUX", "classic"),
            Kind::Tmux => {
                let tmux = ptln_process::find_program("tmux").expect("tmux is not installed");
                std::os::unix::fs::symlink(tmux, env.path("bin/tmux")).unwrap();
            }
        }
        let (dir, caller) = (env.path(dir), env.path(caller));
        std::os::unix::fs::symlink(CALLER, &caller).unwrap();
        let launcher = Launcher::direct().with_environment(env.variables());
        let site = Site { command: vec![caller.into(), dir.clone().into()], dir, launcher };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let host = runtime.block_on(Host::choose(&site)).unwrap();
        assert_eq!(host.kind(), kind);
        Self { env, site, host, kind, runtime }
    }

    pub(crate) fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }

    pub(crate) fn program(&self, name: &str, script: &str) -> Program {
        Program {
            argv: ["sh", "-c", script].map(OsString::from).into(),
            dir: self.env.repo(),
            environment: self.env.variables().collect(),
            tag: None,
            is_shell: false,
            label: Label { name: name.into(), ..Label::default() },
        }
    }

    #[track_caller]
    pub(crate) fn open(&self, program: Program, place: Place) -> PaneId {
        self.block_on(self.host.open(program, place)).unwrap()
    }

    /// A window that runs `script` and then stays.
    #[track_caller]
    pub(crate) fn window(&self, name: &str, script: &str) -> PaneId {
        self.open(self.program(name, &format!("{script}\nexec cat")), Place::Window)
    }

    /// A pane that sets `modes`, prints `<name> is here`, and records every byte that it is sent.
    #[track_caller]
    pub(crate) fn recorder(&self, name: &str, modes: &str, place: Place) -> Recorder {
        let script =
            format!(r#"stty raw -echo; printf '{modes}{name} is here'; exec cat >"$ROOT/{name}.keys""#);
        let pane = self.open(self.program(name, &script), place);
        self.wait_for_text(pane, &format!("{name} is here"));
        Recorder { pane, file: self.env.path(format!("{name}.keys")) }
    }

    /// A window with a recorder for each name.
    #[track_caller]
    pub(crate) fn recorders<const N: usize>(&self, names: [&str; N]) -> [Recorder; N] {
        names.map(|name| self.recorder(name, "", Place::Window))
    }

    /// Runs the caller on a terminal.
    pub(crate) fn call(&self, words: &[&str]) -> Terminal {
        let args = [self.site.dir.clone().into()].into_iter().chain(words.iter().map(OsString::from));
        Terminal::start(&self.env, &self.site.command[0], args)
    }

    #[track_caller]
    pub(crate) fn attach(&self) -> Terminal {
        let terminal = self.call(&["attach"]);
        terminal.wait_for(HINT);
        terminal
    }

    pub(crate) fn try_order(&self, order: Order) -> Result<(), Error> {
        self.block_on(self.host.order(order))
    }

    #[track_caller]
    pub(crate) fn order(&self, order: Order) {
        self.try_order(order).unwrap();
    }

    #[track_caller]
    pub(crate) fn submit(&self, pane: PaneId, text: &str) {
        self.order(Order::Paste { pane, text: text.into() });
        self.order(Order::Enter(pane));
    }

    #[track_caller]
    pub(crate) fn panes(&self) -> Vec<Pane> {
        self.block_on(self.host.panes()).unwrap()
    }

    #[track_caller]
    pub(crate) fn pane(&self, id: PaneId) -> Pane {
        self.panes().into_iter().find(|pane| pane.id == id).expect("the pane has closed")
    }

    /// The panes of each window.
    #[track_caller]
    pub(crate) fn layout(&self) -> Vec<Vec<PaneId>> {
        let panes = self.panes();
        let windows = panes.chunk_by(|left, right| left.window == right.window);
        let ids = |(window, number): (&[Pane], u32)| {
            assert_eq!(window[0].window, number);
            window.iter().map(|pane| pane.id).collect()
        };
        windows.zip(1..).map(ids).collect()
    }

    pub(crate) fn is_running(&self) -> bool {
        self.block_on(Host::running(&self.site)).unwrap().is_some()
    }

    #[track_caller]
    pub(crate) fn wait_for_text(&self, pane: PaneId, text: &str) -> String {
        eventually(text, || self.block_on(self.host.screen(pane)).unwrap(), |screen| screen.contains(text))
    }

    #[track_caller]
    pub(crate) fn wait_for_panes(&self, what: &str, condition: impl Fn(&[Pane]) -> bool) -> Vec<Pane> {
        eventually(what, || self.panes(), |panes| condition(panes))
    }

    #[track_caller]
    pub(crate) fn wait_for_focus(&self, id: PaneId) {
        let focused = || self.panes().iter().filter(|pane| pane.has_keyboard).map(|pane| pane.id).collect();
        eventually(&format!("{id:?} to have the keyboard"), focused, |ids: &Vec<_>| *ids == [id]);
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.try_order(Order::Quit).ok();
    }
}

pub(crate) struct Recorder {
    pub pane: PaneId,
    file: PathBuf,
}

impl Recorder {
    /// All that it has been sent, once that ends with `end`.
    #[track_caller]
    pub(crate) fn until(&self, end: &str) -> String {
        let read = || std::fs::read(&self.file).unwrap_or_default().escape_ascii().to_string();
        let escaped = end.as_bytes().escape_ascii().to_string();
        eventually(&format!("keys that end in {escaped}"), read, |keys| keys.ends_with(&escaped));
        String::from_utf8_lossy(&std::fs::read(&self.file).unwrap()).into_owned()
    }
}

/// Polls until `look` gives something good, and panics with the last thing it gave after a generous time.
#[track_caller]
pub(crate) fn eventually<T: std::fmt::Debug>(
    what: &str,
    look: impl Fn() -> T,
    is_good: impl Fn(&T) -> bool,
) -> T {
    let started = Instant::now();
    loop {
        let seen = look();
        if is_good(&seen) {
            return seen;
        }
        assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting for {what}: {seen:?}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
