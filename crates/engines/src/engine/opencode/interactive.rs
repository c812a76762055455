//! opencode's terminal UI. It has no hooks, so a plugin of ours turns its events into them.

use ptln_config::Format;
use ptln_process::Launcher;
use ptln_vocabulary::{Activity, Permissions};
use serde_json::{Value, json};

use crate::Problem;
use crate::engine::setup::user_home;
use crate::interactive::hooks::Moment;
use crate::interactive::screen::{Screen, lowest, says};
use crate::interactive::seat::{PLUGIN, Seat};
use crate::interactive::{Places, Ui};
use crate::json::Lenient;

pub(crate) const UI: Ui = Ui {
    permissions: &[Permissions::Default, Permissions::Plan, Permissions::Bypass],
    events: &[
        ("Working", Moment::Working),
        ("PermissionRequest", Moment::Asking),
        ("Stop", Moment::Stopped),
        ("StopFailure", Moment::Abandoned),
    ],
    activity,
    has_draft,
    places,
    ..Ui::PLAIN
};

pub(crate) fn prepare(seat: &mut Seat<'_>) -> Result<(), Problem> {
    let sitting = seat.sitting;
    // It prefers this to its real working directory.
    seat.env("PWD", sitting.dir);
    seat.option("session", sitting.resume);
    seat.args(match sitting.permissions {
        Permissions::Plan => Some("--agent=plan"),
        Permissions::Bypass => Some("--auto"),
        Permissions::Default | Permissions::AcceptEdits => None,
    });
    let config = config(seat)?;
    seat.env(super::INLINE_CONFIG, config.to_string());
    seat.model_and_extra();
    match sitting.resume {
        None => seat.option("prompt", seat.prompt()),
        // It would ignore the flag.
        Some(_) => seat.invocation.type_in = seat.prompt(),
    }
    Ok(())
}

/// It adds these lists and tables to those in the user's files.
fn config(seat: &mut Seat<'_>) -> Result<Value, Problem> {
    let mut config = Value::from(super::inline_config(&seat.launcher)?);
    let brief = seat.brief().map(|brief| seat.write(&format!("{PLUGIN}.md"), brief)).transpose()?;
    let plugin = seat.write(&format!("{PLUGIN}.mjs"), include_str!("plugin.mjs"))?;
    let hook = seat.sitting.hook;
    let ours = [
        ("instructions", brief.map(|file| json!(file.to_string_lossy()))),
        ("plugin", hook.first().map(|_| json!([plugin.to_string_lossy(), {"hook": hook}]))),
    ];
    for (key, item) in ours {
        // When one sitting is started from another, it inherits what was added for that one.
        let users =
            config[key].items().iter().filter(|item| !item.to_string().contains(&format!("/{PLUGIN}.")));
        config[key] = users.cloned().chain(item).collect();
    }
    seat.env("PARTYLINE_OPENCODE_PID", "");
    // It would merge our entry into the user's of that name.
    for server in seat.new_servers() {
        if !config["mcp"].is_object() {
            config["mcp"] = json!({});
        }
        config["mcp"][&server.name] = super::server_entry(server);
    }
    Ok(config)
}

fn activity(screen: &Screen<'_>) -> Option<Activity> {
    let footer = screen.split(is_prompt_end).map(|(_, below)| below);
    // A dialog takes the prompt's place, and has the same bar down its side.
    let mut barred =
        lowest(footer.unwrap_or(&screen.lines), 4).iter().filter(|line| beside_bar(line).is_some());
    if barred.any(|line| says(&[line], &["enter confirm", "esc dismiss", "esc cancel"])) {
        return Some(Activity::Waiting);
    }
    let is_working = says(footer?, &["esc interrupt", "esc again to interrupt"]);
    Some(if is_working { Activity::Working } else { Activity::Idle })
}

fn has_draft(screen: &Screen<'_>) -> bool {
    let rows = screen.text.lines().rev().skip_while(|line| !is_prompt_end(line)).skip(1);
    // The lowest row names the agent and model, and what lies far to the right is the sidebar.
    let mut input = rows.map_while(beside_bar).skip(1).filter(|row| row.chars().take(24).any(|c| c != ' '));
    input.any(|row| !row.trim_start().starts_with("Ask anything"))
}

fn is_prompt_end(line: &str) -> bool {
    line.trim_start().starts_with('╹')
}

fn beside_bar(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix('┃')
}

fn places(launcher: &Launcher) -> Places {
    let (config, home) = (super::config_folder(launcher), user_home(launcher));
    let users = [config.join("skills"), home.join(".agents/skills"), home.join(".claude/skills")];
    Places {
        instructions: vec![
            vec![config.join("AGENTS.md"), home.join(".claude/CLAUDE.md")],
            super::INSTRUCTION_FILES.map(Into::into).into(),
        ],
        servers: &[("opencode.json", Format::Json, "mcp"), ("opencode.jsonc", Format::Json, "mcp")],
        skills: [users, [".opencode/skills", ".agents/skills", ".claude/skills"].map(Into::into)].concat(),
    }
}
