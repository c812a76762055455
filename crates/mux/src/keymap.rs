//! The keys that follow `ctrl-\`. Both hosts make their bindings and their menu from this one table.

use ptln_vocabulary::words;

words! {
    /// What only the caller can do. A host runs the site's command with `request`, this word and the
    /// number of the pane that has the keyboard, in that pane's directory and in a window of its own.
    Request {
        New = "new",
        NewBypassing = "new-bypassing",
        Browse = "browse",
        Board = "board",
        Context = "context",
        Servers = "servers",
        Worktree = "worktree",
        KeepGoing = "keep-going",
        Handoff = "handoff",
        Pull = "pull",
        Quit = "quit",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    /// `1` to `9`. With Alt they need no prefix.
    Digit,
    /// Left and Up go back, Right and Down forward.
    Arrow,
    Tab,
    Escape,
    Prefix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Shows the window beside this one, and leaves the menu open. Enter stays there.
    Step,
    /// Closes the menu, in the window in which it was opened.
    Back,
    Select,
    /// The first window with a pane that is waiting.
    SelectWaiting,
    NextPane,
    Zoom,
    /// The user's shell, in the directory of the pane that has the keyboard.
    Shell,
    ShellBeside,
    /// Gives the pane a window of its own.
    BreakOut,
    ScrollBack,
    Close,
    Detach,
    SendPrefix,
    Request(Request),
}

#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub key: Key,
    pub action: Action,
    /// Its entry in the menu.
    pub name: &'static str,
    /// If there is one, it is shown and the key has to be pressed again.
    pub warning: Option<&'static str>,
}

const fn bind(key: Key, action: Action, name: &'static str) -> Binding {
    Binding { key, action, name, warning: None }
}

const fn ask(key: char, request: Request, name: &'static str) -> Binding {
    bind(Key::Char(key), Action::Request(request), name)
}

/// In the menu's order. Any other key closes the menu and goes nowhere.
pub const KEYMAP: &[Binding] = &[
    bind(Key::Arrow, Action::Step, "switch"),
    bind(Key::Digit, Action::Select, "window"),
    bind(Key::Char('a'), Action::SelectWaiting, "who needs me"),
    ask('o', Request::Browse, "sessions"),
    ask('b', Request::Board, "board"),
    ask('n', Request::New, "new"),
    ask('N', Request::NewBypassing, "new, bypass"),
    bind(Key::Char('t'), Action::Shell, "shell"),
    ask('c', Request::Context, "context"),
    ask('m', Request::Servers, "MCP servers"),
    ask('w', Request::Worktree, "worktree"),
    ask('g', Request::KeepGoing, "keep going"),
    ask('h', Request::Handoff, "hand off"),
    bind(Key::Char('['), Action::ScrollBack, "scroll"),
    bind(Key::Char('|'), Action::ShellBeside, "split"),
    ask('+', Request::Pull, "pull in"),
    bind(Key::Char('-'), Action::BreakOut, "send back"),
    bind(Key::Tab, Action::NextPane, "next pane"),
    bind(Key::Char('z'), Action::Zoom, "zoom"),
    Binding {
        warning: Some("Press x again to close this pane"),
        ..bind(Key::Char('x'), Action::Close, "close")
    },
    bind(Key::Char('q'), Action::Detach, "detach"),
    Binding { warning: Some("Press Q again to save and stop everything"), ..ask('Q', Request::Quit, "quit") },
    bind(Key::Prefix, Action::SendPrefix, "send it"),
    bind(Key::Escape, Action::Back, "back"),
];
