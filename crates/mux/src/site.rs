//! Where a host lives, and how its socket is reached.

use std::ffi::OsString;
use std::fs::{DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::os::unix::net::SocketAddr;
use std::path::{Path, PathBuf};

use ptln_process::Launcher;

#[derive(Clone, Debug)]
pub struct Site {
    /// An absolute path. It holds the sockets and tmux's configuration, and only its owner can enter it.
    pub dir: PathBuf,
    /// The start of an argv that calls the program back. See [`crate::run_callback`].
    pub command: Vec<OsString>,
    pub launcher: Launcher,
}

impl Site {
    pub(crate) fn create(&self) -> io::Result<()> {
        // If this fails, so does the next call, whose error names the path.
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&self.dir);
        fs_err::set_permissions(&self.dir, Permissions::from_mode(0o700)).and(created)
    }

    /// Calls `bind` or `connect` with a path to the socket `name` that fits in a socket's address.
    pub(crate) fn with_socket<T>(
        &self,
        name: &str,
        call: impl FnOnce(&Path) -> io::Result<T>,
    ) -> io::Result<T> {
        let path = self.dir.join(name);
        if SocketAddr::from_pathname(&path).is_ok() {
            return call(&path);
        }
        // Only the link is in /tmp, and only for a moment. `TMPDIR` may be too long itself.
        let shortcut =
            tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in("/tmp")?;
        let link = shortcut.path().join("host");
        fs_err::os::unix::fs::symlink(&self.dir, &link)?;
        call(&link.join(name))
    }
}
