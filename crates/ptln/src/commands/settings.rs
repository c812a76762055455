use std::path::PathBuf;

use ptln_git::Repo;
use ptln_process::Launcher;
use serde_json::json;

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::ui::{DIM, PLAIN, paint};

/// Show or change your defaults
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    change: Option<Change>,
}

#[derive(clap::Subcommand)]
enum Change {
    /// Set a default
    ///
    /// The keys engine, model, cmd, allow-bash, fallback-engine, review, review-engine, review-model,
    /// review-cmd, workers, halt-on-fail, timeout, stall-timeout, max-repairs, max-tokens, max-cost, max-wait
    /// and min-free-disk mean what their flags do. worktree-dir says where worktrees go, commit-prefix how
    /// commit subjects start, and engines.NAME.path and engines.NAME.args say how to start an engine.
    /// trusted-keys.NAME pins another machine's key for `ptln log verify`. sessions.look-in lists other
    /// homes in which `ptln llms` looks, sessions.notify turns desktop notifications on or off, and
    /// sessions.theme is dark, light or plain.
    Set {
        #[command(flatten)]
        key: Key,
        /// Its value, such as `codex`, `true`, `30m` or `["--flag"]`
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Remove a default
    Unset(Key),
}

#[derive(clap::Args)]
struct Key {
    /// The setting's name
    key: String,
    /// For this repository only
    #[arg(long)]
    repo: bool,
}

impl Key {
    async fn scope(&self, cx: &Context) -> Result<Option<PathBuf>, CommandError> {
        if !self.repo {
            return Ok(None);
        }
        Ok(Some(Repo::discover(Launcher::direct(), &cx.dir()?).await?.identity().to_owned()))
    }
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let home = cx.home()?;
    let file = home.settings();
    if let Some(change) = args.change {
        cx.workspace()?.require_person("change the settings").await?;
        match change {
            Change::Set { key, value } => file.set(key.scope(cx).await?.as_deref(), &key.key, &value)?,
            Change::Unset(key) => file.unset(key.scope(cx).await?.as_deref(), &key.key)?,
        }
    }
    let (settings, text) = (file.load()?, file.text()?);
    let text = if text.trim().is_empty() {
        "Nothing is set. `ptln settings set --help` lists the keys.\n"
    } else {
        &text
    };
    let path = file.path().to_string_lossy();
    cx.ui.report(
        || json!({"path": path, "settings": settings}),
        || paint(DIM, format!("# {path}\n")) + &paint(PLAIN, text),
    );
    Ok(Exit::Done)
}
