//! Hosts a real terminal UI as ptln does: on a pty, with a hook that is answered by the library.

use std::io::{Read, Write};
use std::os::unix::net::UnixListener;
use std::sync::{Arc, Mutex};

use ptln_engines::interactive::{self, Invocation, Signal, Sitting, hook_reply, read_hook};
use ptln_testkit::Terminal;
use ptln_vocabulary::{Activity, Engine};

use crate::bench::Bench;

/// Passes its input to a socket, and prints the answer.
const HOOK: &str = "process.stdin.pipe(require('net').connect(process.argv[1])).pipe(process.stdout)";

const PAUSE: std::time::Duration = std::time::Duration::from_millis(250);

pub(crate) struct Host {
    pub(crate) terminal: Terminal,
    pub(crate) invocation: Invocation,
    engine: Engine,
    signals: Arc<Mutex<Vec<Signal>>>,
}

impl Host {
    /// Each of `go_on` continues one stop.
    pub(crate) async fn start(bench: &Bench, sitting: Sitting<'_>, go_on: &[&'static str]) -> Self {
        let (engine, scratch, socket) =
            (bench.engine, sitting.scratch.to_owned(), bench.env.path("'$HOME' \"s\""));
        std::fs::remove_file(&socket).ok();
        let (listener, signals) =
            (UnixListener::bind(&socket).unwrap(), Arc::<Mutex<Vec<Signal>>>::default());
        let (heard, mut go_on) = (signals.clone(), Vec::from(go_on).into_iter());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut input = Vec::new();
                stream.read_to_end(&mut input).ok();
                let signal = read_hook(engine, &input);
                let go_on = signal.stopped.as_ref().and_then(|_| go_on.next());
                stream.write_all(hook_reply(engine, &input, go_on, &scratch).as_bytes()).ok();
                heard.lock().unwrap().push(signal);
            }
        });
        let node = bench.env.path("bin/node");
        let hook = [node.to_str().unwrap(), "-e", HOOK, socket.to_str().unwrap()].map(str::to_owned);
        let sitting = Sitting { hook: &hook, ..sitting };
        let invocation = interactive::invocation(&bench.launcher(), &sitting).await.unwrap();
        let variables = invocation.env.iter().map(|(name, value)| [&**name, value].join("=".as_ref()));
        let terminal = Terminal::start(&bench.env, "env", variables.chain(invocation.argv.clone()));
        let host = Self { terminal, invocation, engine, signals };
        if let Some(text) = &host.invocation.type_in {
            // Gemini CLI shows its prompt for an instant before it loads a conversation.
            host.wait_for(Activity::Idle);
            std::thread::sleep(PAUSE);
            host.wait_for(Activity::Idle);
            host.submit(text);
        }
        host
    }

    fn submit(&self, text: &str) {
        let is_bracketed = self.terminal.cells().bracketed_paste();
        self.terminal.send(if is_bracketed { format!("\x1b[200~{text}\x1b[201~") } else { text.to_owned() });
        let has_draft = |screen: &str| interactive::has_draft(self.engine, screen);
        self.terminal.wait_until("a draft", has_draft);
        // Gemini CLI drops an Enter while it loads, and takes one right after a paste for a part of it.
        self.terminal.wait_until("the draft to be sent", |_| {
            std::thread::sleep(PAUSE);
            let screen = self.terminal.screen();
            if has_draft(&screen) {
                self.terminal.send("\r");
            }
            self.read_screen(&screen).is_some() && !has_draft(&screen)
        });
    }

    pub(crate) fn read_screen(&self, screen: &str) -> Option<Activity> {
        let raw = String::from_utf8_lossy(&self.terminal.raw()).into_owned();
        let title = raw.rsplit("\x1b]").find_map(|rest| rest.strip_prefix("0;").or(rest.strip_prefix("2;")));
        let title = title.and_then(|rest| rest.split(['\x07', '\x1b']).next());
        interactive::read_screen(self.engine, title.unwrap_or_default(), screen)
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, activity: Activity) -> String {
        self.terminal.wait_until(&activity.to_string(), |screen| self.read_screen(screen) == Some(activity))
    }

    #[track_caller]
    pub(crate) fn wait_for_signal(&self, what: &str, is_it: impl Fn(&Signal) -> bool) -> Signal {
        let find = || self.signals().into_iter().find(&is_it);
        self.terminal.wait_until(what, |_| find().is_some());
        find().unwrap()
    }

    pub(crate) fn signals(&self) -> Vec<Signal> {
        self.signals.lock().unwrap().clone()
    }

    /// As when a terminal is closed.
    pub(crate) fn hang_up(mut self) {
        self.terminal.signal("HUP");
        self.terminal.finish();
    }
}
