//! What both hosts are told and tell. A window is a row of panes, side by side.

use std::ffi::OsString;
use std::path::PathBuf;

use ptln_vocabulary::Activity;
use serde::{Deserialize, Serialize};

/// Never used twice while a host runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PaneId(pub u32);

/// What to run in a pane. The pane closes when it succeeds, and shows its last screen until Enter if it fails.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    /// No shell reads it.
    pub argv: Vec<OsString>,
    pub dir: PathBuf,
    /// All that it gets, apart from what describes the pane's terminal. It may hold keys.
    pub environment: Vec<(OsString, OsString)>,
    /// The opener's own name for it: letters, digits and `-`.
    pub tag: Option<String>,
    pub label: Label,
    /// A shell's status is only that of its last command, so it never fails.
    pub is_shell: bool,
}

/// How a pane appears in the two status rows. Its text is shown and never interpreted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub name: String,
    pub activity: Option<Activity>,
    /// The second row, while the pane has the keyboard.
    pub note: String,
}

/// The new pane gets the keyboard.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Place {
    Window,
    Beside(PaneId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pane {
    pub id: PaneId,
    pub tag: Option<String>,
    pub pid: u32,
    /// Where its program is now.
    pub dir: PathBuf,
    /// Counts from 1, without gaps.
    pub window: u32,
    pub columns: u16,
    /// What its program calls the terminal.
    pub title: String,
    pub has_keyboard: bool,
    /// It is on the screen of an attached terminal.
    pub is_seen: bool,
    /// Its program failed.
    pub is_dead: bool,
    /// It was opened for a [`crate::Request`].
    pub is_dialog: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Order {
    Focus(PaneId),
    /// Hangs up on its program.
    Close(PaneId),
    Join {
        pane: PaneId,
        beside: PaneId,
    },
    Resize {
        pane: PaneId,
        columns: u16,
    },
    Label {
        pane: PaneId,
        label: Label,
    },
    /// Pastes printable text, and returns once the program has shown it.
    Paste {
        pane: PaneId,
        text: String,
    },
    Enter(PaneId),
    /// Shows a line in the status rows for a moment, and rings attached terminals' bells.
    Announce(String),
    /// Closes every pane, and returns once their programs and the host have ended.
    Quit,
}
