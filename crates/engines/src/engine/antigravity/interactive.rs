//! Antigravity CLI's terminal UI, from documentation.
//!
//! It takes hooks and servers only from the user's files and from folders that the agent may work in, and
//! refuses a hidden folder such as ours for one of those. So it gets none.

use ptln_config::Format;
use ptln_process::Launcher;
use ptln_vocabulary::Permissions;

use crate::engine::setup::user_home;
use crate::interactive::seat::{Seat, after_space, escape_mentions};
use crate::interactive::{Places, Ui};

pub(crate) const UI: Ui = Ui { permissions: Permissions::ALL, places, ..Ui::PLAIN };

pub(crate) fn prepare(seat: &mut Seat<'_>) {
    let sitting = seat.sitting;
    seat.option("conversation", sitting.resume);
    seat.args(match sitting.permissions {
        Permissions::Default => None,
        Permissions::AcceptEdits => Some("--mode=accept-edits"),
        Permissions::Plan => Some("--mode=plan"),
        Permissions::Bypass => Some("--dangerously-skip-permissions"),
    });
    seat.model_and_extra();
    let message = seat.prompt().map(|prompt| [prompt].into_iter().chain(seat.brief()).collect::<Vec<_>>());
    seat.lacks(message.is_none() && seat.brief().is_some(), "takes a brief only with a first message");
    seat.option("prompt-interactive", message.map(|parts| escape_mentions(&parts.join("\n\n"), after_space)));
    seat.lacks(!seat.new_servers().is_empty(), "takes no MCP server for a single session");
}

fn places(launcher: &Launcher) -> Places {
    let home = user_home(launcher).join(".gemini");
    Places {
        instructions: vec![vec![home.join("GEMINI.md")], vec!["GEMINI.md".into()], vec!["AGENTS.md".into()]],
        servers: &[(".agents/mcp_config.json", Format::Json, "mcpServers")],
        skills: vec![home.join("config/skills"), ".agents/skills".into()],
    }
}
