//! prime-agent's terminal UI, from its documentation. It never asks before it acts.

use ptln_process::Launcher;

use crate::Problem;
use crate::interactive::seat::Seat;
use crate::interactive::{Places, Ui};

pub(crate) const UI: Ui = Ui { places, ..Ui::PLAIN };

pub(crate) fn prepare(seat: &mut Seat<'_>) -> Result<(), Problem> {
    let sitting = seat.sitting;
    // Its options take their values as words of their own.
    if let Some(id) = sitting.resume.filter(|id| id.starts_with(['-', '@'])) {
        return Err(Problem {
            message: format!("prime-agent would not take `{id}` for the id of a session"),
            fix: "Run `prime-agent --resume`, and choose the session there".to_owned(),
        });
    }
    let brief = seat.brief();
    let options = [
        ("--resume", sitting.resume),
        ("--model", sitting.model),
        ("--append-system-prompt", brief.as_deref()),
    ];
    seat.args(options.into_iter().filter_map(|(name, value)| Some([name, value?])).flatten());
    seat.args(sitting.extra);
    if let Some(prompt) = seat.prompt() {
        seat.args(["--", &prompt]);
    }
    seat.lacks(!seat.new_servers().is_empty(), "takes no MCP server for a single session");
    Ok(())
}

fn places(launcher: &Launcher) -> Places {
    let home = super::config_folder(launcher);
    Places {
        instructions: vec![vec![home.join("AGENTS.md")], vec!["AGENTS.md".into(), "CLAUDE.md".into()]],
        servers: &[],
        skills: vec![home.join("skills"), ".prime/agent/skills".into(), ".agents/skills".into()],
    }
}
