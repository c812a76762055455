//! `cargo xtask e2e`: the tests that run the real engines.

use std::fs::{self, File};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ptln_testkit::engines::{self, Pinned};

use crate::{cargo, release_binary, succeed};

/// Lies in an engine's folder while it is being installed. A virtual environment cannot be renamed
/// into place, because its scripts name their own path.
const UNFINISHED: &str = ".unfinished";

/// `args` go to the test harness, as filters or flags.
pub(crate) fn run(args: &[String]) -> Result<()> {
    install_missing()?;
    succeed(
        cargo()
            .args(["test", "--package", "ptln", "--test", "e2e", "--", "--ignored"])
            .args(args)
            .env("PTLN_ENGINES_DIR", engines::root())
            .env("PTLN_BIN", release_binary()?),
    )
}

fn install_missing() -> Result<()> {
    let root = engines::root();
    fs::create_dir_all(&root).with_context(|| format!("Could not create {}", root.display()))?;
    // Another checkout may be installing into the same folder.
    let lock = File::create(root.join(".lock"))?;
    lock.lock()?;
    for engine in engines::ALL {
        if !engine.executable().exists() || engine.dir().join(UNFINISHED).exists() {
            install(engine)
                .with_context(|| format!("Could not install {} {}", engine.name, engine.version))?;
        }
    }
    Ok(())
}

fn install(engine: Pinned) -> Result<()> {
    let dir = engine.dir();
    eprintln!("Installing {} {} in {}", engine.name, engine.version, dir.display());
    if dir.exists() {
        // So that a removal cut short cannot pass for an install either.
        fs::remove_file(engine.executable()).ok();
        fs::remove_dir_all(&dir)?;
    }
    fs::create_dir(&dir)?;
    File::create(dir.join(UNFINISHED))?;
    for words in engine.install_commands() {
        succeed(Command::new(&words[0]).args(&words[1..]))
            .with_context(|| format!("It needs `{}`", words[0]))?;
    }
    ensure!(engine.executable().exists(), "{} was not installed", engine.executable().display());
    Ok(fs::remove_file(dir.join(UNFINISHED))?)
}
