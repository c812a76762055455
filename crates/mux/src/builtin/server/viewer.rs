//! An attached terminal. It gets a frame only once it has taken the last, so a slow one skips to the present.

use std::io;
use std::os::fd::OwnedFd;
use std::task::{Context, Poll};
use std::time::Duration;

use ptln_term::{Frame, Input, Painter, Size, Splitter, Takeover};
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::draw::Footer;
use super::keys::Mode;
use super::mouse::Grip;
use super::port::Port;

const FRAME_TIME: Duration = Duration::from_millis(16);
/// After a key or a quiet spell, this many frames may follow one another at once.
const BURST: u32 = 3;

pub(super) struct Viewer {
    pub(super) id: u64,
    pub(super) mode: Mode,
    pub(super) grip: Option<Grip>,
    pub(super) footer: Footer,
    pub(super) has_focus: bool,
    pub(super) is_stale: bool,
    pub(super) used: Instant,
    terminal: Port,
    splitter: Splitter,
    unfinished_until: Option<Instant>,
    painter: Painter,
    next_frame: Instant,
    rings: bool,
    copied: Option<Vec<u8>>,
    _release: oneshot::Sender<()>,
}

impl Viewer {
    /// `release` is dropped when the terminal is no longer painted.
    pub(super) fn new(
        id: u64,
        terminal: OwnedFd,
        has_true_colour: bool,
        release: oneshot::Sender<()>,
    ) -> io::Result<Self> {
        let (mut terminal, mut set_up) = (Port::new(terminal)?, Vec::new());
        let painter =
            Painter::begin(Size::of(&terminal).unwrap_or(Size::CLASSIC), has_true_colour, &mut set_up);
        terminal.write(&set_up);
        Ok(Self {
            id,
            mode: Mode::Typing,
            grip: None,
            footer: Footer::default(),
            has_focus: true,
            is_stale: true,
            used: Instant::now(),
            terminal,
            splitter: Splitter::default(),
            unfinished_until: None,
            painter,
            next_frame: Instant::now(),
            rings: false,
            copied: None,
            _release: release,
        })
    }

    pub(super) fn size(&self) -> Size {
        self.painter.size()
    }

    pub(super) fn measure(&mut self) -> Size {
        self.painter.resize(Size::of(&self.terminal).unwrap_or(self.size()));
        self.size()
    }

    /// `None` once the terminal has closed.
    pub(super) fn poll_input(
        &mut self,
        cx: &mut Context,
        buffer: &mut [u8],
        now: Instant,
    ) -> Poll<Option<Vec<Input>>> {
        let inputs = match self.terminal.poll_read(cx, buffer) {
            Poll::Ready(0) => return Poll::Ready(None),
            Poll::Ready(length) => self.splitter.feed(&buffer[..length]),
            Poll::Pending if self.unfinished_until.is_some_and(|until| until <= now) => {
                self.splitter.give_up().into_iter().collect()
            }
            Poll::Pending => return Poll::Pending,
        };
        self.unfinished_until = self.splitter.patience().map(|patience| now + patience);
        self.next_frame = self.next_frame.min(now - FRAME_TIME * BURST);
        Poll::Ready(Some(inputs))
    }

    /// Something has changed that is not a pane's output.
    pub(super) fn repaint(&mut self) {
        (self.is_stale, self.footer.is_fresh) = (true, false);
    }

    pub(super) fn ring(&mut self) {
        (self.rings, self.is_stale) = (true, true);
    }

    pub(super) fn copy(&mut self, text: Vec<u8>) {
        (self.copied, self.is_stale) = (Some(text), true);
    }

    /// When it is to be painted, if it has need and room.
    pub(super) fn frame_time(&self) -> Option<Instant> {
        (self.is_stale && self.terminal.backlog() == 0).then_some(self.next_frame)
    }

    pub(super) fn deadlines(&self) -> impl Iterator<Item = Instant> {
        self.frame_time().into_iter().chain(self.unfinished_until)
    }

    pub(super) fn paint(&mut self, frame: Frame, now: Instant) {
        let mut out = Vec::new();
        self.painter.paint(frame, &mut out);
        self.copied.take().inspect(|text| Painter::copy(text, &mut out));
        out.extend(std::mem::take(&mut self.rings).then_some(0x07));
        self.terminal.write(&out);
        self.next_frame = self.next_frame.max(now - FRAME_TIME * BURST) + FRAME_TIME;
        self.is_stale = false;
    }

    pub(super) fn flush(&mut self, cx: &mut Context) {
        self.terminal.flush(cx);
    }

    pub(super) fn reset(self) {
        rustix::io::write(&self.terminal, Takeover::RESET.as_bytes()).ok();
    }
}
