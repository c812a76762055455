//! Children that are meant to outlive or replace this process.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// Where this executable is or, if an upgrade has replaced it, where its successor is.
pub fn installed_executable() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    Ok(path.to_str().and_then(|text| text.strip_suffix(" (deleted)")).map_or(path.clone(), PathBuf::from))
}

/// As [`installed_executable`], but by its link on `PATH` if it has one, which outlasts the version that it points to.
pub fn lasting_executable() -> io::Result<PathBuf> {
    let own = installed_executable()?;
    let is_link = |link: &PathBuf| link.is_absolute() && link.canonicalize().is_ok_and(|it| it == own);
    Ok(crate::find_program("ptln").filter(is_link).unwrap_or(own))
}

/// Starts this executable again with `args`, writing to `log`. It should call [`leave_terminal`].
pub fn detach_self(args: &[&str], log: &Path) -> io::Result<Child> {
    let log = fs_err::OpenOptions::new().create(true).append(true).open(log)?.into_file();
    Command::new(installed_executable()?)
        .args(args)
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()
}

/// Starts a new session, so that closing the terminal does not reach this process.
pub fn leave_terminal() -> io::Result<()> {
    Ok(rustix::process::setsid().map(drop)?)
}

/// Becomes the user's shell in `dir`. It returns only if that fails.
pub fn replace_with_shell(dir: &Path) -> io::Error {
    let shell = std::env::var_os("SHELL").unwrap_or_else(|| "sh".into());
    Command::new(shell).current_dir(dir).env("PWD", dir).exec()
}

/// Becomes `argv` in `dir`, with only `environment` and `PWD`. It returns only if that fails.
pub fn replace_with(argv: &[OsString], dir: &Path, environment: Vec<(OsString, OsString)>) -> io::Error {
    let Some((program, args)) = argv.split_first() else { return io::ErrorKind::InvalidInput.into() };
    let error = Command::new(program)
        .args(args)
        .env_clear()
        .envs(environment)
        .current_dir(dir)
        .env("PWD", dir)
        .exec();
    io::Error::new(error.kind(), format!("Could not start `{}`: {error}", program.display()))
}
