//! A folder of links that stands in for one of the user's, for engines that take hooks from nowhere else.

use std::io;
use std::path::Path;

use fs_err as fs;

/// Gives `mirror` a link to each entry of `real` but those in `except`, and drops links to what is gone.
pub(crate) fn reflect(real: &Path, mirror: &Path, except: &[&str]) -> io::Result<()> {
    fs::create_dir_all(mirror)?;
    for entry in fs::read_dir(mirror)? {
        let path = entry?.path();
        if path.read_link().is_ok_and(|target| !target.starts_with(real) || !target.exists()) {
            fs::remove_file(path)?;
        }
    }
    if !real.exists() {
        return Ok(());
    }
    for entry in fs::read_dir(real)? {
        let entry = entry?;
        // A link to a folder that holds the mirror would make a loop.
        if !except.iter().any(|name| entry.file_name() == *name) && !mirror.starts_with(entry.path()) {
            link(&entry.path(), &mirror.join(entry.file_name()))?;
        }
    }
    Ok(())
}

/// Makes `path` a link to `target`, unless something is there already.
pub(crate) fn link(target: &Path, path: &Path) -> io::Result<()> {
    match fs::os::unix::fs::symlink(target, path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        outcome => outcome,
    }
}

/// Moves what the engine saved in `mirror`, as a new entry or over a link, to where it was meant to go.
///
/// Of two versions of a file the later wins, as it would without us. False if something could not be moved.
pub(crate) fn settle(real: &Path, mirror: &Path, except: &[&str]) -> bool {
    let mut is_settled = true;
    for entry in std::fs::read_dir(mirror).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_passing = name.ends_with(".tmp") || name.ends_with(".lock");
        if !is_passing && !except.contains(&name.as_str()) && !entry.path().is_symlink() {
            is_settled &= hand_over(&entry.path(), &real.join(entry.file_name())).is_ok();
        }
    }
    is_settled
}

fn hand_over(saved: &Path, original: &Path) -> io::Result<()> {
    let modified = |path: &Path| fs::metadata(path)?.modified();
    if !original.exists() {
        original.parent().map_or(Ok(()), fs::create_dir_all)?;
        // Copying keeps the permissions too, and crosses to another disk.
        fs::rename(saved, original)
            .or_else(|_| fs::copy(saved, original).and_then(|_| fs::remove_file(saved)))?;
    } else {
        if modified(original)? <= modified(saved)? {
            ptln_config::replace_file(original, &fs::read(saved)?)?;
        }
        fs::remove_file(saved)?;
    }
    link(original, saved)
}
