//! One client, from the greeting until it goes.

use std::io;

use tokio::net::UnixStream;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::sleep;

use super::Event;
use super::viewer::Viewer;
use crate::builtin::wire::{Call, Greeting, Notice, PROTOCOL, Reply, Wire};
use crate::host::CHANGE_INTERVAL;

type Events = mpsc::UnboundedSender<Event>;

pub(super) async fn talk(
    stream: UnixStream,
    id: u64,
    events: Events,
    changes: watch::Receiver<()>,
) -> io::Result<()> {
    let mut wire = Wire::new(stream)?;
    let version = env!("CARGO_PKG_VERSION").into();
    wire.send(&Greeting { protocol: PROTOCOL, version, pid: std::process::id() }).await?;
    match wire.receive().await? {
        Call::Watch => report_changes(wire, changes).await,
        Call::Attach { has_true_colour } => lend_terminal(wire, id, has_true_colour, &events).await,
        call => {
            let (sender, reply) = oneshot::channel();
            events.send(Event::Call(call, sender)).ok();
            wire.send(&reply.await.map_err(io::Error::other)?).await
        }
    }
}

async fn report_changes(mut wire: Wire, mut changes: watch::Receiver<()>) -> io::Result<()> {
    changes.mark_unchanged();
    wire.send(&Reply::Done).await?;
    loop {
        tokio::select! {
            changed = changes.changed() => changed.map_err(io::Error::other)?,
            _ = wire.skip() => return Ok(()),
        }
        wire.send(&()).await?;
        sleep(CHANGE_INTERVAL).await;
    }
}

async fn lend_terminal(mut wire: Wire, id: u64, has_true_colour: bool, events: &Events) -> io::Result<()> {
    wire.send(&Reply::Done).await?;
    let (sender, mut released) = oneshot::channel();
    let viewer = Viewer::new(id, wire.receive_descriptor().await?, has_true_colour, sender)?;
    events.send(Event::Attached(viewer.into())).ok();
    loop {
        tokio::select! {
            _ = &mut released => return wire.send(&Reply::Done).await,
            notice = wire.receive() => match notice {
                Ok(Notice::Resized) => _ = events.send(Event::Resized(id)),
                Ok(Notice::Leaving) => _ = events.send(Event::Left(id)),
                Err(error) => {
                    events.send(Event::Abandoned(id)).ok();
                    return Err(error);
                }
            },
        }
    }
}
