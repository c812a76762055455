//! The user's terminal, while a view has it.

use std::io::{self, BufWriter, Stdout};

use crossterm::event::{Event, EventStream, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseEventKind};
use futures_util::StreamExt;
use ptln_term::{Hangup, Takeover};
use ptln_vocabulary::Theme;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::{Frame, Terminal};

use crate::style;

/// Why a view ended before its user was done.
#[derive(Debug, thiserror::Error)]
pub enum Interruption {
    #[error("Stopped by signal {0}")]
    Signal(i32),
    #[error("The terminal failed: {0}")]
    Terminal(#[from] io::Error),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    Key(KeyCode),
    Control(char),
    /// Up or Down.
    Shifted(KeyCode),
    Paste(String),
    Click {
        column: u16,
        row: u16,
    },
    Resize,
}

/// The terminal is restored when this is dropped.
pub struct Screen {
    pub(crate) theme: Theme,
    /// What dialogs are drawn over.
    pub(crate) backdrop: Buffer,
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    events: EventStream,
    hangup: Hangup,
    _takeover: Takeover,
}

impl Screen {
    pub fn open(theme: Option<Theme>) -> io::Result<Self> {
        let (hangup, takeover) = (Hangup::listen()?, Takeover::begin()?);
        // Presses and the wheel, but not movement, which would wake us for nothing.
        io::Write::write_all(&mut io::stdout(), b"\x1b[?1000h\x1b[?1006h")?;
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout())))?;
        let (theme, backdrop) = (theme.unwrap_or(Theme::Dark), Buffer::default());
        Ok(Self { theme, backdrop, terminal, events: EventStream::new(), hangup, _takeover: takeover })
    }

    /// Draws a view that stays behind any dialog.
    pub(crate) fn draw(&mut self, view: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        self.backdrop = self.draw_passing(view)?.clone();
        Ok(())
    }

    pub(crate) fn draw_passing(&mut self, view: impl FnOnce(&mut Frame<'_>)) -> io::Result<&Buffer> {
        let theme = self.theme;
        let drawn = self.terminal.draw(|frame| {
            view(frame);
            frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = style::recolour(theme, cell.fg));
        });
        Ok(drawn?.buffer)
    }

    /// It is safe to cancel.
    pub(crate) async fn input(&mut self) -> Result<Input, Interruption> {
        loop {
            let event = tokio::select! {
                signal = self.hangup.recv() => return Err(Interruption::Signal(signal)),
                event = self.events.next() => event.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))??,
            };
            return Ok(match event {
                Event::Key(KeyEvent { kind: KeyEventKind::Release, .. }) => continue,
                Event::Key(KeyEvent { code: KeyCode::Char(c), modifiers: KeyModifiers::CONTROL, .. }) => {
                    match c {
                        'n' => Input::Key(KeyCode::Down),
                        'p' => Input::Key(KeyCode::Up),
                        'j' => Input::Key(KeyCode::Enter),
                        'h' => Input::Key(KeyCode::Backspace),
                        c => Input::Control(c),
                    }
                }
                Event::Key(KeyEvent {
                    code: code @ (KeyCode::Up | KeyCode::Down),
                    modifiers: KeyModifiers::SHIFT,
                    ..
                }) => Input::Shifted(code),
                Event::Key(key) => Input::Key(key.code),
                Event::Paste(text) => Input::Paste(text),
                Event::Resize(..) => Input::Resize,
                Event::Mouse(mouse) => match mouse.kind {
                    MouseEventKind::ScrollDown => Input::Key(KeyCode::Down),
                    MouseEventKind::ScrollUp => Input::Key(KeyCode::Up),
                    MouseEventKind::Down(_) => Input::Click { column: mouse.column, row: mouse.row },
                    _ => continue,
                },
                Event::FocusGained | Event::FocusLost => continue,
            });
        }
    }
}

impl Input {
    pub(crate) fn is_cancel(&self) -> bool {
        matches!(self, Self::Key(KeyCode::Esc) | Self::Control('c'))
    }

    /// Whether it leaves a page that is only read.
    pub(crate) fn is_back(&self) -> bool {
        self.is_cancel() || matches!(self, Self::Key(KeyCode::Char('q') | KeyCode::Left))
    }

    /// Where this moves a position that runs from 0 to `last`, if it is a key for moving.
    pub(crate) fn moves(&self, at: usize, last: usize, page: usize) -> Option<usize> {
        let to = match self {
            Self::Key(KeyCode::Up | KeyCode::Char('k')) => at.saturating_sub(1),
            Self::Key(KeyCode::Down | KeyCode::Char('j')) => at + 1,
            Self::Key(KeyCode::PageUp) => at.saturating_sub(page),
            Self::Key(KeyCode::PageDown) => at + page,
            Self::Key(KeyCode::Home | KeyCode::Char('g')) => 0,
            Self::Key(KeyCode::End | KeyCode::Char('G')) => last,
            _ => return None,
        };
        Some(to.min(last))
    }
}
