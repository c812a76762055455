//! The `ptln` command. Each subcommand resolves its input, calls a library and renders the result.

mod commands;
mod context;
mod error;
mod exit;
mod flags;
mod hosting;
mod json;
mod live;
#[cfg(test)]
mod reference;
mod summary;
mod ui;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::ui::Ui;

/// Keeps your AI coding sessions in one place, and takes tasks to verified branches
///
/// With no command it opens the browser of sessions.
#[derive(Parser)]
#[command(
    name = "ptln",
    version,
    max_term_width = 110,
    after_help = "New here? `ptln welcome` says what to try, and `ptln demo` shows a run from start to end."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Bring back the last workspace, each conversation where it was
    #[arg(long)]
    resume: bool,
    /// Save the workspace, and stop every session
    #[arg(long, conflicts_with = "resume")]
    quit: bool,
    /// Print one JSON document on stdout
    #[arg(long, global = true, display_order = 1000)]
    json: bool,
}

impl Cli {
    async fn run(self, cx: &Context) -> CommandResult {
        match self.command {
            Some(_) if self.resume || self.quit => Err(CommandError::usage(
                "--resume and --quit take no command after them",
                "Put a command's flags after it",
            )),
            Some(command) => command.run(cx).await,
            None if self.resume => hosting::restore(cx, &cx.workspace()?).await,
            None if self.quit => hosting::quit(cx).await,
            None => Command::Llms(Default::default()).run(cx).await,
        }
    }
}

fn main() -> ExitCode {
    ptln_process::run_as_guard_if_asked();
    let cli = Cli::parse();
    let cx = Context::new(Ui::new(cli.json));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let result = runtime.map_err(Into::into).and_then(|runtime| {
        let result = runtime.block_on(Box::pin(cli.run(&cx)));
        // A read of stdin cannot be cancelled, and would be waited for.
        runtime.shutdown_background();
        result
    });
    let exit = result.unwrap_or_else(|error| error.print(&cx.ui));
    let exit = if cx.ui.has_lost_output() { exit.max(Exit::Failed) } else { exit };
    ExitCode::from(cx.signal().unwrap_or(exit) as u8)
}
