use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{ChildStderr, ChildStdout};
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use crate::CancellationToken;
use crate::strays::GRACE;

const CHUNK_BYTES: usize = 64 << 10;

/// How long an exited child's pipes may stay open. Something that it started may hold them for good.
const DRAIN: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The exit code, or 128 plus the signal that killed it.
    Exited(i32),
    TimedOut,
    Cancelled,
    /// The reader had seen enough.
    Dismissed,
}

/// A running child. Dropping it asks it to end.
pub struct Child {
    inner: tokio::process::Child,
    guarded: bool,
    stdout: Pipe<ChildStdout>,
    stderr: Pipe<ChildStderr>,
    exit_code: Option<i32>,
    cancel: CancellationToken,
}

impl Child {
    pub(crate) fn new(mut inner: tokio::process::Child, guarded: bool, cancel: CancellationToken) -> Self {
        let (stdout, stderr) = (Pipe::new(inner.stdout.take()), Pipe::new(inner.stderr.take()));
        Self { inner, guarded, stdout, stderr, exit_code: None, cancel }
    }

    /// The next output, or how the child ended. Call it until it gives an [`Ending`].
    ///
    /// At `deadline` or on cancellation the child is still running: see [`Child::terminate`].
    pub async fn next(&mut self, deadline: Instant) -> Result<(Stream, &[u8]), Ending> {
        let stream = loop {
            let open = self.stdout.is_open() || self.stderr.is_open();
            let now = Instant::now();
            let give_up = match self.exit_code {
                Some(code) if !open || now > deadline + DRAIN => return Err(Ending::Exited(code)),
                Some(_) => Some(now + DRAIN),
                // Checked here because a flood of output would always win the race below.
                None if now >= deadline => return Err(Ending::TimedOut),
                None => None,
            };
            tokio::select! {
                () = self.cancel.cancelled() => return Err(Ending::Cancelled),
                () = sleep_until(deadline), if self.exit_code.is_none() => return Err(Ending::TimedOut),
                read = self.stdout.fill(give_up), if self.stdout.is_open() => if read { break Stream::Stdout },
                read = self.stderr.fill(give_up), if self.stderr.is_open() => if read { break Stream::Stderr },
                status = self.inner.wait(), if self.exit_code.is_none() => self.exit_code = Some(exit_code(status)),
            }
        };
        Ok(match stream {
            Stream::Stdout => (stream, &self.stdout.buffer),
            Stream::Stderr => (stream, &self.stderr.buffer),
        })
    }

    /// Hands all output to `reader`, for as long as that returns true. The child is gone afterwards.
    pub async fn follow(mut self, limit: Duration, mut reader: impl FnMut(Stream, &[u8]) -> bool) -> Ending {
        let deadline = Instant::now() + limit;
        let ending = loop {
            match self.next(deadline).await {
                Ok((stream, bytes)) if reader(stream, bytes) => {}
                Ok(_) => break Ending::Dismissed,
                Err(ending) => break ending,
            }
        };
        self.terminate().await;
        ending
    }

    /// Sends SIGINT to the program itself, whose last words [`Child::next`] then gives even if cancelled.
    pub fn interrupt(&mut self) {
        self.cancel = CancellationToken::new();
        self.signal(Signal::INT);
    }

    /// Closes our end of the child's output.
    pub fn stop_reading(&mut self) {
        (self.stdout.reader, self.stderr.reader) = (None, None);
    }

    /// Sends SIGTERM, then SIGKILL after a grace period, and waits until the child is gone.
    pub async fn terminate(mut self) {
        self.signal(Signal::TERM);
        // With its pipes closed, a child that is blocked on writing can get on with exiting.
        self.stop_reading();
        // A guard needs one grace period for its own children.
        let patience = if self.guarded { 3 * GRACE } else { GRACE };
        if timeout(patience, self.inner.wait()).await.is_err() {
            self.signal(Signal::KILL);
            self.inner.wait().await.ok();
        }
    }

    fn signal(&self, signal: Signal) {
        // There is no id once the child is reaped, so a reused one is never signalled.
        let Some(pid) = self.inner.id().and_then(|id| Pid::from_raw(id.cast_signed())) else { return };
        if self.guarded { kill_process(pid, signal) } else { kill_process_group(pid, signal) }.ok();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.signal(Signal::TERM);
    }
}

pub(crate) fn exit_code(status: std::io::Result<std::process::ExitStatus>) -> i32 {
    status.ok().and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal))).unwrap_or(1)
}

struct Pipe<R> {
    reader: Option<R>,
    buffer: Vec<u8>,
}

impl<R: AsyncRead + Unpin> Pipe<R> {
    fn new(reader: Option<R>) -> Self {
        Self { reader, buffer: Vec::with_capacity(CHUNK_BYTES) }
    }

    fn is_open(&self) -> bool {
        self.reader.is_some()
    }

    /// Replaces the buffer with the next bytes. A pipe that has none by `give_up` counts as closed.
    async fn fill(&mut self, give_up: Option<Instant>) -> bool {
        let Some(reader) = &mut self.reader else { return false };
        self.buffer.clear();
        let read = reader.read_buf(&mut self.buffer);
        let count = match give_up {
            Some(time) => timeout_at(time, read).await.unwrap_or(Ok(0)),
            None => read.await,
        };
        if !matches!(count, Ok(1..)) {
            self.reader = None;
        }
        self.is_open()
    }
}
