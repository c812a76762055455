//! The only configuration that the server reads.

use super::{changes, keys, status};
use crate::Site;

pub fn tmux_conf(site: &Site) -> String {
    let clipboard = if cfg!(target_os = "macos") { "set -s copy-command pbcopy\n" } else { "" };
    format!(
        "{}{clipboard}\n# The status rows\n{}\n# Telling watchers of changes\n{}\n# The menu\n{}",
        include_str!("base.conf"),
        status::conf(),
        changes::conf(),
        keys::conf(site),
    )
}
