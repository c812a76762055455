//! The questions that come before a session starts.

use std::path::Path;

use ptln_engines::interactive;
use ptln_sessions::Session;
use ptln_vocabulary::{Engine, Permissions};
use ptln_workspace::Launch;

use crate::{Choice, Interruption, Screen};

pub enum Start {
    Engine(Engine),
    Shell,
}

/// One of `engines`, or a shell.
pub async fn choose_start(
    screen: &mut Screen,
    engines: &[Engine],
    dir: &Path,
) -> Result<Option<Start>, Interruption> {
    let choices: Vec<_> = engines.iter().map(choice).chain([Choice::new("Shell", "")]).collect();
    let chosen = screen.choose(&format!("New session in {}", ptln_config::tilde(dir)), &choices).await?;
    Ok(chosen.map(|at| engines.get(at).map_or(Start::Shell, |&engine| Start::Engine(engine))))
}

pub async fn choose_engine(
    screen: &mut Screen,
    title: &str,
    engines: &[Engine],
) -> Result<Option<Engine>, Interruption> {
    if engines.is_empty() {
        screen.tell(title, "No engine that can do this is installed. `ptln welcome` lists them.").await?;
        return Ok(None);
    }
    Ok(screen.choose(title, &engines.iter().map(choice).collect::<Vec<_>>()).await?.map(|at| engines[at]))
}

/// The engine to hand `session` to. Its own comes last.
pub async fn choose_successor(
    screen: &mut Screen,
    mut engines: Vec<Engine>,
    session: &Session,
) -> Result<Option<Engine>, Interruption> {
    engines.sort_by_key(|&engine| engine == session.engine);
    choose_engine(screen, "Continue this conversation with", &engines).await
}

fn choice(engine: &Engine) -> Choice {
    Choice::new(interactive::title(*engine), "")
}

/// Settles how much the engine is to ask, or else what arguments it gets.
pub(crate) async fn choose_permissions(
    screen: &mut Screen,
    title: &str,
    mut launch: Launch,
) -> Result<Option<Launch>, Interruption> {
    let levels = interactive::permissions(launch.engine);
    let describe = |level: &Permissions| {
        let detail = match level {
            Permissions::Default => "as your settings for the engine say",
            Permissions::AcceptEdits => "edit files without asking",
            Permissions::Plan => "read and plan, but change nothing",
            Permissions::Bypass => "never ask; it can run anything as you",
        };
        Choice::new(level, detail)
    };
    let choices: Vec<_> =
        levels.iter().map(describe).chain([Choice::new("custom", "type the engine's arguments")]).collect();
    let Some(at) = screen.choose(title, &choices).await? else { return Ok(None) };
    if let Some(&permissions) = levels.get(at) {
        return Ok(Some(Launch { permissions, ..launch }));
    }
    let (mut about, mut typed) =
        ("They are added as they stand. Quote any that has a space in it.", String::new());
    while let Some(again) = screen.ask(&format!("Arguments for {}", launch.engine), about, &typed).await? {
        if let Some(arguments) = shlex::split(&again) {
            launch.arguments = arguments;
            return Ok(Some(launch));
        }
        (about, typed) = ("A quote is not closed.", again);
    }
    Ok(None)
}
