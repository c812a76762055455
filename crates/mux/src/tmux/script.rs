//! Writing tmux's command language so that text stays text.

use std::ffi::OsStr;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;

use crate::{Label, PaneId, Site};

/// The session that terminals attach to.
pub(super) const SESSION: &str = "sessions";

/// One word of a command, whatever its bytes. Some commands go on to expand formats in some of their words.
pub(super) fn word(text: impl AsRef<OsStr>) -> String {
    let text = text.as_ref();
    let is_plain =
        |text: &&str| !text.contains(|character: char| character == '\'' || character.is_control());
    if let Some(text) = text.to_str().filter(is_plain) {
        return format!("'{text}'");
    }
    let mut quoted = String::from('"');
    for &byte in text.as_bytes() {
        if byte.is_ascii_alphanumeric() || b" /-_.,:[]{}'".contains(&byte) {
            quoted.push(byte.into());
        } else {
            write!(quoted, "\\{byte:03o}").ok();
        }
    }
    quoted + "\""
}

/// A word for an option that a status row shows, where `#[` would start a style.
pub(super) fn shown(text: &str) -> String {
    word(text.replace('#', "##"))
}

/// Every pane is in two sessions, so a target names the one that is meant.
pub(super) fn target(pane: PaneId) -> String {
    format!("-t {SESSION}:.%{}", pane.0)
}

/// The end of a command that opens a pane. It has several words, so tmux gives it to no shell.
pub(super) fn callback(site: &Site, role: &str, subject: &str) -> String {
    let command: Vec<_> = site.command.iter().map(word).collect();
    format!("-- {} {} {role} {subject}", command.join(" "), super::CALLBACK)
}

/// `target` is empty for a pane that the command before has opened.
pub(super) fn label(target: &str, label: &Label) -> String {
    let activity = label.activity.map_or("", |activity| activity.word());
    let options = [("name", label.name.as_str()), ("activity", activity), ("note", &label.note)];
    options.map(|(name, text)| format!("set -p {target} @{name} {}", shown(text))).join(" ; ")
}

/// For a pane that the command before has opened, whose title would be the machine's name.
///
/// Only if a pane has a pipe does tmux look for unread output before closing it. The pipe's reader holds
/// the pane's terminal open: if that closes before the program is reaped, a tmux built with utempter can
/// lose the SIGCHLD and never close the pane.
pub(super) const SET_UP_PANE: &str = "select-pane -T '' ; pipe-pane 'exec cat >/dev/null 3>#{pane_tty}'";

pub(super) const SHARE_WIDTH: &str = "select-layout even-horizontal";
