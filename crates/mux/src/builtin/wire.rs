//! Lines of JSON on the socket: the server's [`Greeting`], one [`Call`] and its [`Reply`].

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Interest};
use tokio::net::UnixStream;

use crate::{Error, Order, Pane, PaneId, Place, Program};

/// Raise it with any change to what follows the greeting.
pub(super) const PROTOCOL: u32 = 1;
const LONGEST_MESSAGE: u64 = 64 << 20;

/// Its shape never changes.
#[derive(Serialize, Deserialize)]
pub(super) struct Greeting {
    pub(super) protocol: u32,
    pub(super) version: String,
    pub(super) pid: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Call {
    /// The size is the opener's terminal's, in columns and rows.
    Open(Program, Place, (u16, u16)),
    Panes,
    Screen(PaneId),
    /// [`Order::Quit`] does not wait.
    Order(Order),
    CloseAll(Vec<PaneId>),
    /// After the reply comes a byte for each change.
    Watch,
    /// After the reply the client sends its terminal and then [`Notice`]s, until the server closes the socket.
    Attach {
        has_true_colour: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Done,
    Opened(PaneId),
    Panes(Vec<Pane>),
    Screen(String),
    NoSuchPane,
    Failed { message: String, fix: String },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Notice {
    Resized,
    Leaving,
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        match error {
            Error::NoSuchPane => Self::NoSuchPane,
            Error::Failed { message, fix } => Self::Failed { message, fix },
            other => Self::Failed { message: other.to_string(), fix: "Close a pane and try again".into() },
        }
    }
}

pub(super) struct Wire {
    stream: BufReader<UnixStream>,
    line: Vec<u8>,
}

impl Wire {
    /// Refuses another user's process.
    pub(super) fn new(stream: UnixStream) -> io::Result<Self> {
        if stream.peer_cred()?.uid() != rustix::process::geteuid().as_raw() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "The sessions are another user's"));
        }
        Ok(Self { stream: BufReader::new(stream), line: Vec::new() })
    }

    pub(super) async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.stream.write_all(&line).await
    }

    /// Cancel-safe.
    pub(super) async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        (&mut self.stream).take(LONGEST_MESSAGE).read_until(b'\n', &mut self.line).await?;
        let line = std::mem::take(&mut self.line);
        Ok(serde_json::from_slice(line.strip_suffix(b"\n").ok_or(io::ErrorKind::UnexpectedEof)?)?)
    }

    /// Drops whatever has come, or comes next. False once the other end has closed. Cancel-safe.
    pub(super) async fn skip(&mut self) -> bool {
        let length = self.stream.fill_buf().await.map_or(0, <[u8]>::len);
        self.stream.consume(length);
        length > 0
    }

    pub(super) async fn send_descriptor(&self, descriptor: BorrowedFd<'_>) -> io::Result<()> {
        let stream = self.stream.get_ref();
        let send = || {
            let (mut space, descriptors) =
                ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [descriptor]);
            let mut control = SendAncillaryBuffer::new(&mut space);
            control.push(SendAncillaryMessage::ScmRights(&descriptors));
            Ok(sendmsg(stream, &[IoSlice::new(b"\n")], &mut control, SendFlags::empty())?)
        };
        stream.async_io(Interest::WRITABLE, send).await.map(drop)
    }

    pub(super) async fn receive_descriptor(&self) -> io::Result<OwnedFd> {
        let stream = self.stream.get_ref();
        let receive = || {
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
            let mut control = RecvAncillaryBuffer::new(&mut space);
            recvmsg(stream, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::empty())?;
            let descriptor = control.drain().find_map(|message| match message {
                RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
                _ => None,
            });
            let descriptor = descriptor.ok_or(io::ErrorKind::UnexpectedEof)?;
            fcntl_setfd(&descriptor, FdFlags::CLOEXEC)?;
            Ok(descriptor)
        };
        stream.async_io(Interest::READABLE, receive).await
    }
}
