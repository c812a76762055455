//! A program on its pty, and its screen.

use std::ffi::OsString;
use std::path::PathBuf;
use std::task::{Context, Poll};
use std::time::Duration;

use ptln_process::{Leader, current_dir_of};
use ptln_term::{Effects, Screen, Size, Splitter, Spot};
use rustix::termios::{Winsize, tcgetpgrp, tcsetwinsize};
use tokio::time::Instant;

use super::port::Port;
use super::scroll::Selection;
use crate::{Error, HOST_VARIABLE, Label, Program, Site};

/// They describe some other terminal than the pane's.
#[rustfmt::skip]
const WITHHELD_VARIABLES: [&str; 10] = [
    "TMUX", "TMUX_PANE", "STY", "COLUMNS", "LINES", "TERMCAP",
    "KITTY_WINDOW_ID", "VTE_VERSION", "LC_TERMINAL", "ITERM_SESSION_ID",
];
/// How long one pane may keep the others and the keyboard waiting.
const LONGEST_TURN: Duration = Duration::from_millis(2);
/// How long a synchronised update may keep the screen as it was.
const LONGEST_UPDATE: Duration = Duration::from_millis(500);
/// What we add unasked for a program that is not reading.
const MOST_UNREAD_NEWS: usize = 64 << 10;
const MOST_UNREAD_INPUT: usize = 2 * Splitter::LONGEST_PASTE;
/// More than a pty holds. Whatever follows is not from the program that has exited.
const MOST_LAST_WORDS: usize = 256 << 10;

pub(super) struct Pane {
    pub(super) screen: Screen,
    pub(super) label: Label,
    pub(super) tag: Option<String>,
    pub(super) pid: u32,
    pub(super) is_dialog: bool,
    pub(super) is_shell: bool,
    pub(super) is_dead: bool,
    /// The first row shown, while it is scrolled back.
    pub(super) scroll: Option<Spot>,
    pub(super) selection: Option<Selection>,
    pub(super) held_until: Option<Instant>,
    pty: Port,
    is_silent: bool,
    unread_news: usize,
    first_dir: PathBuf,
}

/// What came of reading.
pub(super) struct Output {
    pub(super) effects: Effects,
    pub(super) has_more: bool,
}

impl Pane {
    pub(super) fn start(program: Program, size: Size, site: &Site) -> Result<(Self, Leader), Error> {
        let Program { argv, dir, environment, tag, label, is_shell } = program;
        let (name, args) =
            argv.split_first().map_or((OsString::new(), &[][..]), |(name, args)| (name.clone(), args));
        let command =
            site.launcher.clone().with_environment(environment).session_command(name).args(args).dir(&dir);
        let command = WITHHELD_VARIABLES.iter().fold(command, ptln_process::Command::env_remove).envs([
            ("TERM", "xterm-256color"),
            ("COLORTERM", "truecolor"),
            ("TERM_PROGRAM", "ptln"),
            ("TERM_PROGRAM_VERSION", env!("CARGO_PKG_VERSION")),
        ]);
        let screen = Screen::new(size);
        let Size { columns, rows } = screen.size();
        let started = command.env(HOST_VARIABLE, &site.dir).spawn_on_pty(columns, rows);
        let (leader, pty) = started.map_err(|error| Error::Failed {
            message: error.to_string(),
            fix: format!("Check that it is installed and that {} exists", dir.display()),
        })?;
        let pane = Self {
            screen,
            label,
            tag,
            pid: leader.pid,
            is_dialog: false,
            is_shell,
            is_dead: false,
            scroll: None,
            selection: None,
            held_until: None,
            pty: Port::new(pty)?,
            is_silent: false,
            unread_news: 0,
            first_dir: dir,
        };
        Ok((pane, leader))
    }

    /// Where the job in the foreground is.
    pub(super) fn dir(&self) -> PathBuf {
        let foreground = tcgetpgrp(&self.pty).ok().map(|pid| pid.as_raw_pid().cast_unsigned());
        let mut living = foreground.into_iter().chain([self.pid]).filter(|_| !self.is_dead);
        living.find_map(current_dir_of).unwrap_or_else(|| self.first_dir.clone())
    }

    pub(super) fn resize(&mut self, size: Size) {
        let size = size.usable();
        if size != self.screen.size() {
            self.screen.resize(size);
            self.selection = None;
            let size = Winsize { ws_row: size.rows, ws_col: size.columns, ws_xpixel: 0, ws_ypixel: 0 };
            tcsetwinsize(&self.pty, size).ok();
        }
    }

    /// Takes in what the program has written, if anything, and answers its questions.
    pub(super) fn read(&mut self, cx: &mut Context, buffer: &mut [u8]) -> Option<Output> {
        let (mut started, mut has_more) = (None, false);
        while !self.is_silent && !has_more {
            let Poll::Ready(length) = self.pty.poll_read(cx, buffer) else { break };
            let started = *started.get_or_insert_with(Instant::now);
            self.is_silent = length == 0;
            self.screen.feed(&buffer[..length]);
            has_more = started.elapsed() > LONGEST_TURN;
        }
        let deadline = self.held_until.unwrap_or(started? + LONGEST_UPDATE);
        self.held_until = self.screen.is_held().then_some(deadline);
        let effects = self.screen.take_effects();
        self.tell(&effects.answers);
        Some(Output { effects, has_more })
    }

    /// Keeps the last screen of a program that has failed.
    pub(super) fn die(&mut self) {
        let mut buffer = [0; 4096];
        for _ in 0..MOST_LAST_WORDS / buffer.len() {
            let Ok(length @ 1..) = rustix::io::read(&self.pty, &mut buffer) else { break };
            self.screen.feed(&buffer[..length]);
        }
        self.screen.release();
        self.pty.discard();
        (self.is_dead, self.is_silent) = (true, true);
    }

    /// Gives the program the user's input, and shows its live screen again.
    pub(super) fn type_in(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if self.is_dead {
            return Err(Error::NoSuchPane);
        }
        if self.pty.backlog() + bytes.len() > MOST_UNREAD_INPUT {
            return Err(Error::Failed {
                message: "That was not sent, because the program is not reading its input".into(),
                fix: "Wait for it, or close its pane".into(),
            });
        }
        (self.scroll, self.selection) = (None, None);
        self.pty.write(bytes);
        Ok(())
    }

    /// Gives the program something that it can do without.
    pub(super) fn tell(&mut self, news: &[u8]) {
        self.unread_news = self.unread_news.min(self.pty.backlog());
        if !self.is_dead && self.unread_news < MOST_UNREAD_NEWS {
            self.unread_news += news.len();
            self.pty.write(news);
        }
    }

    pub(super) fn flush(&mut self, cx: &mut Context) {
        self.pty.flush(cx);
    }
}
