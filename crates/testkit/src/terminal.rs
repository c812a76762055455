//! A command on a real pty, and the screen that its user would see.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use pty_process::Size;
use pty_process::blocking::Pty;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::TestEnv;

const PATIENCE: Duration = Duration::from_secs(60);

/// Dropping it closes the pty, as closing a terminal's window does, and kills the command.
pub struct Terminal {
    child: Child,
    pty: Arc<Pty>,
    keys: mpsc::Sender<Vec<u8>>,
    display: Arc<Mutex<Display>>,
    reader: JoinHandle<()>,
    settings_before: String,
}

struct Display {
    parser: vt100::Parser<Extras>,
    raw: Vec<u8>,
}

impl Terminal {
    /// 100 columns by 30 rows, in the repository. `TERM` and `LANG` are set unless `env` has its own.
    pub fn start(
        env: &TestEnv,
        program: impl AsRef<OsStr>,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Self {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(30, 100)).unwrap();
        let settings_before = settings(&pty);
        let child = pty_process::blocking::Command::new(program)
            .args(args)
            .env_clear()
            .envs([("TERM", "xterm-256color"), ("LANG", "C.UTF-8")])
            .envs(env.variables())
            .current_dir(env.repo())
            .spawn(pts)
            .unwrap();
        let pty = Arc::new(pty);
        let parser = vt100::Parser::new_with_callbacks(cells(30), cells(100), 0, Extras::default());
        let display = Arc::new(Mutex::new(Display { parser, raw: Vec::new() }));
        let (keys, typed) = mpsc::channel();
        let (for_writer, for_reader) = (Arc::downgrade(&pty), Arc::downgrade(&pty));
        std::thread::spawn(move || write_keys(&for_writer, &typed));
        let (shown, answers) = (display.clone(), keys.clone());
        let reader = std::thread::spawn(move || read_output(&for_reader, &shown, &answers));
        Self { child, pty, keys, display, reader, settings_before }
    }

    /// Types the bytes with one write. It does not wait for them to be read.
    pub fn send(&self, bytes: impl AsRef<[u8]>) {
        self.keys.send(bytes.as_ref().to_vec()).ok();
    }

    /// One line for each row, without trailing blanks.
    pub fn screen(&self) -> String {
        let screen = self.cells();
        let rows = screen.rows(0, screen.size().1.get()).map(|row| row.trim_end().to_owned());
        rows.collect::<Vec<_>>().join("\n").trim_end().to_owned()
    }

    /// For colours, modes and the cursor.
    pub fn cells(&self) -> vt100::Screen {
        self.display().parser.screen().clone()
    }

    /// All that the command has written so far.
    pub fn raw(&self) -> Vec<u8> {
        self.display().raw.clone()
    }

    /// Gives the screen that had it.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(&format!("{text:?}"), |screen| screen.contains(text))
    }

    #[track_caller]
    pub fn wait_for_absence(&self, text: &str) -> String {
        self.wait_until(&format!("{text:?} to go"), |screen| !screen.contains(text))
    }

    /// Polls until `condition` holds of the screen, and panics with the screen after a generous time.
    #[track_caller]
    pub fn wait_until(&self, what: &str, mut condition: impl FnMut(&str) -> bool) -> String {
        let started = Instant::now();
        loop {
            let screen = self.screen();
            if condition(&screen) {
                return screen;
            }
            assert!(started.elapsed() < PATIENCE, "gave up waiting for {what} on this screen:\n{screen}");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        self.display().parser.set_size(cells(rows), cells(columns));
        self.pty.resize(Size::new(rows, columns)).unwrap();
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Signals the command alone. `name` is `TERM`, `HUP` or the like.
    pub fn signal(&self, name: &str) {
        Command::new("sh").args(["-c", &format!("kill -s {name} {}", self.pid())]).status().unwrap();
    }

    /// Waits for the command and its last output. Gives its exit code, or 128 plus its signal.
    #[track_caller]
    pub fn finish(&mut self) -> i32 {
        let started = Instant::now();
        while self.child.try_wait().unwrap().is_none() {
            assert!(started.elapsed() < PATIENCE, "gave up waiting for an exit:\n{}", self.screen());
            std::thread::sleep(Duration::from_millis(5));
        }
        // Something that it started may hold the pty open for good.
        let exited = Instant::now();
        while !self.reader.is_finished() && exited.elapsed() < Duration::from_secs(1) {
            std::thread::sleep(Duration::from_millis(2));
        }
        let status = self.child.wait().unwrap();
        status.code().unwrap_or_else(|| 128 + status.signal().unwrap())
    }

    /// The terminal is as a shell needs it. Call it after [`Terminal::finish`].
    #[track_caller]
    pub fn assert_restored(&self) {
        let display = self.display();
        let (screen, extras) = (display.parser.screen(), display.parser.callbacks());
        let faults = [
            (settings(&self.pty) != self.settings_before, "changed line settings"),
            (screen.alternate_screen(), "the alternate screen"),
            (screen.hide_cursor(), "a hidden cursor"),
            (screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None, "mouse reports"),
            (screen.bracketed_paste(), "bracketed paste"),
            (screen.application_cursor() || screen.application_keypad(), "application keys"),
            (extras.modifies_other_keys, "modifyOtherKeys"),
            (extras.keyboard_pushes > 0, "the kitty keyboard protocol"),
            (!extras.modes.is_empty(), "focus, theme or synchronised-output mode"),
        ];
        let left: Vec<_> = faults.iter().filter(|(is_left, _)| *is_left).map(|(_, what)| what).collect();
        assert!(left.is_empty(), "the terminal was left with {left:?}");
    }

    fn display(&self) -> MutexGuard<'_, Display> {
        self.display.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn cells(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).unwrap()
}

fn settings(pty: &Pty) -> String {
    format!("{:?}", rustix::termios::tcgetattr(pty).unwrap())
}

fn write_keys(pty: &Weak<Pty>, typed: &mpsc::Receiver<Vec<u8>>) {
    while let (Ok(bytes), Some(pty)) = (typed.recv(), pty.upgrade()) {
        (&*pty).write_all(&bytes).ok();
    }
}

/// It lets go of the pty now and then, so that dropping the terminal closes it.
fn read_output(pty: &Weak<Pty>, display: &Mutex<Display>, answers: &mpsc::Sender<Vec<u8>>) {
    let mut buffer = vec![0; 64 << 10];
    while let Some(pty) = pty.upgrade() {
        let moment = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
        if poll(&mut [PollFd::new(&*pty, PollFlags::IN)], Some(&moment)) != Ok(1) {
            continue;
        }
        let Ok(count @ 1..) = (&*pty).read(&mut buffer) else { return };
        let mut display = display.lock().unwrap_or_else(PoisonError::into_inner);
        display.raw.extend_from_slice(&buffer[..count]);
        display.parser.process(&buffer[..count]);
        let answer = std::mem::take(&mut display.parser.callbacks_mut().answer);
        if !answer.is_empty() {
            answers.send(answer.into_bytes()).ok();
        }
    }
}

/// What a terminal does that `vt100` leaves to its caller.
#[derive(Default)]
struct Extras {
    answer: String,
    modes: BTreeSet<u16>,
    modifies_other_keys: bool,
    keyboard_pushes: u16,
}

impl vt100::Callbacks for Extras {
    fn unhandled_csi(
        &mut self,
        screen: &mut vt100::Screen,
        marker: Option<u8>,
        _: Option<u8>,
        params: &[&[u16]],
        last: char,
    ) {
        let numbers: Vec<u16> = params.iter().map(|param| param[0]).collect();
        let watched = numbers.iter().copied().filter(|mode| [1004, 2026, 2031].contains(mode));
        match (marker, last, &numbers[..]) {
            (None, 'n', [6]) => {
                let (row, column) = screen.cursor_position();
                self.answer += &format!("\x1b[{};{}R", row + 1, column + 1);
            }
            (None, 'n', [5]) => self.answer += "\x1b[0n",
            (None, 'c', _) => self.answer += "\x1b[?62;22c",
            (Some(b'>'), 'c', _) => self.answer += "\x1b[>1;10;0c",
            (Some(b'>'), 'm', [4, level @ ..]) => self.modifies_other_keys = matches!(level, [1 | 2]),
            (Some(b'>'), 'u', _) => self.keyboard_pushes += 1,
            (Some(b'<'), 'u', [count]) => {
                self.keyboard_pushes = self.keyboard_pushes.saturating_sub(*count.max(&1));
            }
            (Some(b'?'), 'h', _) => self.modes.extend(watched),
            (Some(b'?'), 'l', _) => watched.for_each(|mode| _ = self.modes.remove(&mode)),
            _ => {}
        }
    }
}
