//! A pty or a terminal, read and written without ever waiting.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::task::{Context, Poll, ready};

use tokio::net::unix::pipe::{Receiver, Sender};

const SHORT_READ: usize = 64;

/// tokio's pipe ends are its safe way to wait on any descriptor, in one direction.
pub(super) struct Port {
    reader: Receiver,
    /// Only while a write is held up. Otherwise every write would wake us again.
    writer: Option<Sender>,
    unwritten: VecDeque<u8>,
}

impl Port {
    /// `descriptor` does not block.
    pub(super) fn new(descriptor: OwnedFd) -> io::Result<Self> {
        Ok(Self {
            reader: Receiver::from_owned_fd_unchecked(descriptor)?,
            writer: None,
            unwritten: VecDeque::new(),
        })
    }

    /// Zero once the other end has closed.
    pub(super) fn poll_read(&self, cx: &mut Context, buffer: &mut [u8]) -> Poll<usize> {
        let read = when_ready(|| self.reader.poll_read_ready(cx), || self.reader.try_read(buffer));
        if let Poll::Ready(Ok(1..SHORT_READ)) = read {
            // That was all. Asking again would keep the processor from whoever is to get the key or its echo.
            self.reader.try_io(|| Err::<(), _>(ErrorKind::WouldBlock.into())).ok();
        }
        read.map(|length| length.unwrap_or(0))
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
        // If it failed, the other end has closed.
        if self.backlog() > 0 && self.poll_flush(cx).is_ready() {
            self.discard();
        }
    }

    fn poll_flush(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        while let (bytes @ [_, ..], _) = self.unwritten.as_slices() {
            let written = match &self.writer {
                Some(writer) => {
                    Ok(ready!(when_ready(|| writer.poll_write_ready(cx), || writer.try_write(bytes)))?)
                }
                None => rustix::io::write(&self.reader, bytes),
            };
            match written {
                Ok(length) => drop(self.unwritten.drain(..length)),
                Err(_) => {
                    self.writer = Some(Sender::from_owned_fd_unchecked(self.as_fd().try_clone_to_owned()?)?)
                }
            }
        }
        Poll::Ready(Ok(()))
    }
}

/// A descriptor that has once been hung up on stays ready for good, so a second refusal is an error.
fn when_ready(
    mut poll: impl FnMut() -> Poll<io::Result<()>>,
    mut attempt: impl FnMut() -> io::Result<usize>,
) -> Poll<io::Result<usize>> {
    ready!(poll())?;
    match attempt() {
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
            poll().map(|ready| ready.and_then(|()| attempt()))
        }
        result => Poll::Ready(result),
    }
}

impl AsFd for Port {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.reader.as_fd()
    }
}
