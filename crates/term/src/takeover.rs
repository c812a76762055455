//! The one guard of the user's terminal.

use std::io::{self, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;

use tokio::signal::unix::{Signal, SignalKind, signal};

const ENTER: &str = "\x1b[?1049h\x1b[?2004h";

/// Undoes every mode that we or a program of ours may have set.
const LEAVE: &str = concat!(
    // A sequence that was cut short, and a frame that was left open.
    "\x18\x1b[?2026l",
    // Keyboard protocols. Each screen has its own stack, so this comes before the screen is left.
    "\x1b[<99u\x1b[>4m\x1b[?1l\x1b>",
    // Mouse, focus and paste.
    "\x1b[?1003l\x1b[?1002l\x1b[?1000l\x1b[?1006l\x1b[?1004l\x1b[?2004l",
    // Theme reports and mintty's Escape key, which tmux turns on.
    "\x1b[?2031l\x1b[?7727l",
    // Style, link, wrapping, scroll region and cursor.
    "\x1b[m\x1b]8;;\x1b\\\x1b[?7h\x1b[r\x1b[0 q\x1b[?25h",
    "\x1b[?1049l",
);

static TAKEN: AtomicBool = AtomicBool::new(false);

/// Raw mode, the alternate screen and bracketed paste, until it is dropped or any thread panics.
#[must_use]
pub struct Takeover(());

impl Takeover {
    /// For whoever is left with the terminal when its taker has been killed.
    pub const RESET: &str = LEAVE;

    pub fn begin() -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            // Unwinding would restore it too late: the message would vanish with the alternate screen.
            std::panic::set_hook(Box::new(move |panic| {
                restore();
                report(panic);
            }));
        });
        crossterm::terminal::enable_raw_mode()?;
        TAKEN.store(true, Ordering::SeqCst);
        let takeover = Self(());
        send(ENTER)?;
        Ok(takeover)
    }
}

impl Drop for Takeover {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        // Both fail only if the terminal is gone.
        send(LEAVE).ok();
        crossterm::terminal::disable_raw_mode().ok();
    }
}

fn send(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

/// The signals that ask a process to leave. Once listened for, they no longer end it.
pub struct Hangup(Vec<(i32, Signal)>);

impl Hangup {
    pub fn listen() -> io::Result<Self> {
        [SignalKind::terminate(), SignalKind::hangup(), SignalKind::interrupt(), SignalKind::quit()]
            .into_iter()
            .map(|kind| Ok((kind.as_raw_value(), signal(kind)?)))
            .collect::<io::Result<_>>()
            .map(Self)
    }

    /// The number of the next one. Cancel-safe.
    pub async fn recv(&mut self) -> i32 {
        std::future::poll_fn(|cx| {
            let mut signals = self.0.iter_mut();
            let arrived =
                signals.find_map(|(number, signal)| signal.poll_recv(cx).is_ready().then_some(*number));
            arrived.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}
