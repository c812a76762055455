//! A pty or a terminal, read and written without ever waiting.

use std::collections::VecDeque;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::task::{Context, Poll, ready};

use rustix::io::Errno;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

pub(super) struct Port {
    reader: AsyncFd<OwnedFd>,
    /// Registered only while a write is held up. Otherwise every write would wake us again.
    writer: Option<AsyncFd<OwnedFd>>,
    unwritten: VecDeque<u8>,
}

impl Port {
    pub(super) fn new(descriptor: OwnedFd) -> io::Result<Self> {
        let reader = AsyncFd::with_interest(descriptor, Interest::READABLE)?;
        Ok(Self { reader, writer: None, unwritten: VecDeque::new() })
    }

    /// Zero once the other end has closed.
    pub(super) fn poll_read(&self, cx: &mut Context, buffer: &mut [u8]) -> Poll<usize> {
        loop {
            let Ok(mut ready) = ready!(self.reader.poll_read_ready(cx)) else { return Poll::Ready(0) };
            // A hangup stays ready for good, though the pty may have been opened again.
            let is_closed = ready.ready().is_read_closed();
            match rustix::io::read(self, &mut *buffer) {
                Err(Errno::AGAIN) if !is_closed => ready.clear_ready(),
                Err(Errno::INTR) => {}
                result => return Poll::Ready(result.unwrap_or(0)),
            }
        }
    }

    pub(super) fn backlog(&self) -> usize {
        self.unwritten.len()
    }

    pub(super) fn write(&mut self, bytes: &[u8]) {
        self.unwritten.extend(bytes);
    }

    pub(super) fn discard(&mut self) {
        (self.unwritten, self.writer) = (VecDeque::new(), None);
    }

    /// Writes what the other end will take, and has `cx` woken when it will take more.
    pub(super) fn flush(&mut self, cx: &mut Context) {
        if self.backlog() > 0 && self.poll_flush(cx).is_ready() {
            self.discard();
        }
    }

    fn poll_flush(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        while !self.unwritten.is_empty() {
            let ready = match &self.writer {
                Some(writer) => Some(ready!(writer.poll_write_ready(cx))?),
                None => None,
            };
            match (rustix::io::write(&self.reader, self.unwritten.as_slices().0), ready) {
                (Ok(length), _) => drop(self.unwritten.drain(..length)),
                (Err(Errno::INTR), _) => {}
                (Err(Errno::AGAIN), Some(mut ready)) if !ready.ready().is_write_closed() => ready.clear_ready(),
                (Err(Errno::AGAIN), None) => {
                    self.writer = Some(AsyncFd::with_interest(self.reader.get_ref().try_clone()?, Interest::WRITABLE)?);
                }
                (Err(error), _) => return Poll::Ready(Err(error.into())),
            }
        }
        Poll::Ready(Ok(()))
    }
}

impl AsFd for Port {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.reader.as_fd()
    }
}
