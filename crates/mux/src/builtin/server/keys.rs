//! Where the user's input goes: to the menu, to the scrollback or to the program.

use std::ffi::OsString;

use ptln_term::{Code, Input, Key, Splitter};
use ptln_vocabulary::Activity;
use tokio::time::Instant;

use super::viewer::Viewer;
use super::{Event, Server};
use crate::menu::{SHELL_NAME, dialog_name};
use crate::{Action, Binding, Error, KEYMAP, Label, PaneId, Place, Program};

const PREFIX: Key = Key::control('\\');
const ESCAPE: Key = Key::plain(Code::ESCAPE);
/// Not any key, or the rest of a sentence would close the pane before its error was read.
const DISMISSALS: [Key; 5] = [
    Key::plain(Code::ENTER),
    ESCAPE,
    Key::plain(Code::Char(' ')),
    Key::plain(Code::Char('q')),
    Key::control('c'),
];

#[derive(Clone, Copy)]
pub(super) enum Mode {
    Typing,
    /// With the pane that had the keyboard when it was opened.
    Menu(PaneId),
    /// With the pane that the warning is about.
    Confirming(&'static Binding, PaneId),
}

impl Server {
    pub(super) fn viewer(&mut self, id: u64) -> Option<&mut Viewer> {
        self.viewers.iter_mut().find(|viewer| viewer.id == id)
    }

    pub(super) fn input(&mut self, id: u64, input: Input) {
        let Some(viewer) = self.viewer(id) else { return };
        if matches!(input, Input::Key(_) | Input::Paste(_) | Input::Focus(true)) {
            viewer.used = Instant::now();
            let (size, had_focus) = (viewer.size(), std::mem::replace(&mut viewer.has_focus, true));
            if std::mem::replace(&mut self.size, size) != size || !had_focus {
                self.rearrange();
            }
        }
        let outcome = match input {
            Input::Key(key) => self.key(id, key),
            Input::Paste(text) => {
                self.set_mode(id, Mode::Typing);
                self.repaint();
                self.keyboard_pane().map_or(Ok(()), |pane| pane.type_in(&pane.screen.modes().paste(&text)))
            }
            Input::PasteTooLong => Err(Error::Failed {
                message: format!("Nothing was pasted: the limit is {} MB", Splitter::LONGEST_PASTE >> 20),
                fix: "Save it to a file".into(),
            }),
            Input::Mouse(mouse) => return self.mouse(id, mouse),
            Input::Focus(has_focus) => {
                self.viewer(id).into_iter().for_each(|viewer| viewer.has_focus = has_focus);
                return self.rearrange();
            }
            Input::Foreground(colour) | Input::Background(colour) => {
                let palette = &mut self.palette;
                *(if matches!(input, Input::Foreground(_)) {
                    &mut palette.foreground
                } else {
                    &mut palette.background
                }) = colour;
                return self.panes.values_mut().for_each(|pane| pane.screen.set_palette(self.palette));
            }
        };
        match outcome {
            Ok(()) | Err(Error::NoSuchPane) => {}
            Err(Error::Failed { message, fix }) => self.announce(format!("{message}. {fix}")),
            Err(error) => self.announce(error.to_string()),
        }
    }

    /// Gives the mode that it had.
    pub(super) fn set_mode(&mut self, id: u64, mode: Mode) -> Mode {
        let Some(viewer) = self.viewer(id) else { return Mode::Typing };
        if !matches!((viewer.mode, mode), (Mode::Typing, Mode::Typing)) {
            viewer.repaint();
        }
        std::mem::replace(&mut viewer.mode, mode)
    }

    fn key(&mut self, id: u64, key: Key) -> Result<(), Error> {
        let (active, mode) =
            self.layout.active().zip(self.viewer(id).map(|it| it.mode)).ok_or(Error::NoSuchPane)?;
        let without_alt = Key { modifiers: key.modifiers & !Key::ALT, ..key };
        let is_window = key.modifiers == Key::ALT && matches!(key.code, Code::Char('1'..='9'));
        // Escape and the key after it look like Alt when they come in one read.
        if key != without_alt && !is_window && (without_alt == PREFIX || !matches!(mode, Mode::Typing)) {
            return self.key(id, ESCAPE).and_then(|()| self.key(id, without_alt));
        }
        let binding = || KEYMAP.iter().find(|binding| is_bound(binding.key, key));
        match self.set_mode(id, Mode::Typing) {
            _ if is_window => self.act(id, Action::Select, key, active),
            Mode::Typing | Mode::Confirming(..) if key == PREFIX => {
                self.set_mode(id, Mode::Menu(active));
                Ok(())
            }
            Mode::Typing => self.type_key(active, key),
            Mode::Menu(origin) => match binding() {
                Some(binding) if binding.warning.is_some() => {
                    self.set_mode(id, Mode::Confirming(binding, active));
                    Ok(())
                }
                Some(binding) => self.act(id, binding.action, key, origin),
                None => Ok(()),
            },
            Mode::Confirming(binding, pane) if pane == active && is_bound(binding.key, key) => {
                self.act(id, binding.action, key, pane)
            }
            Mode::Confirming(..) => Ok(()),
        }
    }

    fn type_key(&mut self, id: PaneId, key: Key) -> Result<(), Error> {
        let pane = self.pane(id)?;
        let was_marked = pane.scroll.is_some() || pane.selection.is_some();
        if !pane.scroll_by_key(key) {
            if pane.is_dead && DISMISSALS.contains(&key) {
                self.handle(Event::Exited(id, 0));
                return Ok(());
            }
            pane.type_in(&pane.screen.modes().key(key))?;
        }
        if was_marked {
            self.repaint();
        }
        Ok(())
    }

    fn act(&mut self, id: u64, action: Action, key: Key, origin: PaneId) -> Result<(), Error> {
        let active = self.layout.active().ok_or(Error::NoSuchPane)?;
        match action {
            Action::Step => {
                let count = self.layout.windows.len();
                let step = if matches!(key.code, Code::LEFT | Code::UP) { count - 1 } else { 1 };
                self.layout.select((self.layout.current() + step) % count);
                self.set_mode(id, Mode::Menu(origin));
            }
            Action::Back => self.layout.focus(origin),
            Action::Select => {
                if let Code::Char(digit) = key.code {
                    self.layout.select(digit as usize - '1' as usize);
                }
            }
            Action::SelectWaiting => {
                let mut panes =
                    self.layout.windows.iter().flat_map(|window| &window.slots).map(|slot| slot.pane);
                let waiting = panes.find(|pane| self.panes[pane].label.activity == Some(Activity::Waiting));
                self.layout.focus(waiting.unwrap_or(active));
            }
            Action::NextPane => self.layout.focus_next(),
            Action::Zoom => self.layout.toggle_zoom(),
            Action::Shell | Action::ShellBeside => {
                let argv = vec![self.site.launcher.variable("SHELL").unwrap_or_else(|| "sh".into())];
                let place = if action == Action::Shell { Place::Window } else { Place::Beside(active) };
                self.open_own(argv, SHELL_NAME, active, place)?;
            }
            Action::BreakOut if self.layout.has_neighbour(active) => {
                self.layout.place(active, None, self.size.columns)
            }
            Action::BreakOut => {}
            Action::ScrollBack => self.pane(active)?.scroll_up(0),
            Action::Close => self.close(active),
            Action::Detach => drop(self.dismiss(id)),
            Action::SendPrefix => self.type_key(active, PREFIX)?,
            Action::Request(request) => {
                let words = ["request", request.word(), &active.0.to_string()].map(OsString::from);
                let argv = [&self.site.command[..], &words].concat();
                let dialog = self.open_own(argv, dialog_name(request), active, Place::Window)?;
                self.pane(dialog)?.is_dialog = true;
            }
        }
        self.rearrange();
        Ok(())
    }

    /// With the server's environment, in the directory of `origin` or the nearest above it that is left.
    fn open_own(
        &mut self,
        argv: Vec<OsString>,
        name: &str,
        origin: PaneId,
        place: Place,
    ) -> Result<PaneId, Error> {
        let dir =
            self.pane(origin)?.dir().ancestors().find(|dir| dir.is_dir()).map_or("/".into(), Into::into);
        let label = Label { name: name.into(), ..Label::default() };
        self.open(
            Program {
                argv,
                dir,
                environment: std::env::vars_os().collect(),
                tag: None,
                label,
                is_shell: name == SHELL_NAME,
            },
            place,
        )
    }
}

fn is_bound(bound: crate::Key, key: Key) -> bool {
    match bound {
        crate::Key::Prefix => key == PREFIX,
        _ if key.modifiers != 0 => false,
        crate::Key::Char(character) => key.code == Code::Char(character),
        crate::Key::Digit => matches!(key.code, Code::Char('1'..='9')),
        crate::Key::Arrow => matches!(key.code, Code::LEFT | Code::RIGHT | Code::UP | Code::DOWN),
        crate::Key::Tab => key.code == Code::TAB,
        crate::Key::Escape => key == ESCAPE,
    }
}
