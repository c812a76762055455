//! Codex's terminal UI. All that we add is in overrides of its settings.

use ptln_config::Format;
use ptln_process::Launcher;
use ptln_vocabulary::{Activity, Permissions};
use serde_json::Value;

use crate::Problem;
use crate::engine::setup::user_home;
use crate::interactive::hooks::Moment;
use crate::interactive::screen::{Screen, is_braille, is_rule, says};
use crate::interactive::seat::{Seat, unwritable};
use crate::interactive::{Places, Ui};

pub(crate) const UI: Ui = Ui {
    permissions: Permissions::ALL,
    events: &[
        ("SessionStart", Moment::Opened),
        ("UserPromptSubmit", Moment::Working),
        ("PermissionRequest", Moment::Asking),
        // Only for the tool that puts a question.
        ("PreToolUse", Moment::Asking),
        ("PostToolUse", Moment::Working),
        ("Stop", Moment::Stopped),
        ("Interrupt", Moment::Abandoned),
    ],
    activity,
    has_draft,
    places,
    ..Ui::PLAIN
};

pub(crate) async fn prepare(seat: &mut Seat<'_>) -> Result<(), Problem> {
    let sitting = seat.sitting;
    seat.args(sitting.resume.map(|_| "resume"));
    // Or a resumed conversation goes back to where it began.
    seat.option("cd", sitting.resume.map(|_| sitting.dir));
    let permissions: &[&str] = match sitting.permissions {
        Permissions::Default => &[],
        Permissions::AcceptEdits => &["--sandbox=workspace-write", "--ask-for-approval=on-request"],
        Permissions::Plan => &["--sandbox=read-only", "--ask-for-approval=on-request"],
        Permissions::Bypass => &["--dangerously-bypass-approvals-and-sandbox"],
    };
    seat.args(permissions);
    add_hooks(seat).await?;
    seat.brief_by_hook(seat.brief())?;
    // It would merge our entry into the user's of that name.
    let servers = seat.new_servers();
    if !servers.is_empty() {
        let entries: Value =
            servers.iter().map(|server| (&server.name, super::server_entry(server))).collect();
        seat.args(["-c", &setting("mcp_servers", &entries)?, "-c", super::SERVER_PATIENCE]);
    }
    seat.model_and_extra();
    let words: Vec<_> = sitting.resume.map(str::to_owned).into_iter().chain(seat.prompt()).collect();
    seat.args(words.first().map(|_| "--"));
    seat.args(words);
    Ok(())
}

async fn add_hooks(seat: &mut Seat<'_>) -> Result<(), Problem> {
    let Some(mut hooks) = seat.hooks(None) else { return Ok(()) };
    // Or it cuts a long brief.
    hooks["SessionStart"][0]["hooks"][0]["additionalContextLimit"] = 0.into();
    hooks["PreToolUse"][0]["matcher"] = "request_user_input".into();
    let (installed, untrusted) = (seat.sitting.installed, setting("hooks", &hooks)?);
    let help = installed.answer(installed.question(&seat.launcher, &["--help"]));
    let (hashes, help) = tokio::join!(super::hooks::trust(installed, &seat.launcher, &untrusted), help);
    match hashes {
        Ok(hashes) => {
            hooks["state"] = hashes.into();
            seat.args(["-c", &setting("hooks", &hooks)?]);
        }
        Err(problem) => seat.lacks(true, &format!("gets no hooks, and so no brief or keep-going: {problem}")),
    }
    // Overrides keep it off its shared server anyway, but with a warning.
    let has_daemon = help.is_ok_and(|help| help.contains("--no-daemon"));
    seat.args((has_daemon && !seat.user_passes(&["--no-daemon", "--remote"])).then_some("--no-daemon"));
    Ok(())
}

fn setting(key: &str, value: &Value) -> Result<String, Problem> {
    let value = toml::Value::try_from(value).map_err(|error| unwritable(std::io::Error::other(error)))?;
    Ok(format!("{key}={value}"))
}

/// The keys that a dialog lists in its last line.
const DIALOG_KEYS: [&str; 8] = [
    "enter to confirm",
    "enter/esc confirm",
    "enter to continue",
    "enter continue",
    "enter to submit",
    "enter select",
    "esc to cancel",
    "r retry",
];

fn activity(screen: &Screen<'_>) -> Option<Activity> {
    if screen.title.starts_with('[') && screen.title.contains("] Action Required") || is_dialog(screen) {
        return Some(Activity::Waiting);
    }
    if screen.title.starts_with(is_braille) {
        return Some(Activity::Working);
    }
    let (above, _) = screen.split(is_prompt)?;
    let status = above.iter().rfind(|line| !line.starts_with(' ') && !is_rule(line));
    if !status.is_some_and(|line| line.contains("s • esc to interrupt)")) {
        return Some(Activity::Idle);
    }
    // A reply begins in the same column, so a title that has no spinner leaves it in doubt.
    screen.title.is_empty().then_some(Activity::Working)
}

fn is_dialog(screen: &Screen<'_>) -> bool {
    says(&[screen.last()], &DIALOG_KEYS)
}

fn has_draft(screen: &Screen<'_>) -> bool {
    const HINTS: [&str; 3] = ["", "Ask Codex to do anything", "Ask a follow-up question"];
    let text = screen.split(is_prompt).map(|(_, below)| below[0].trim_start_matches(['›', '»']).trim());
    !is_dialog(screen) && text.is_some_and(|text| !HINTS.contains(&text))
}

fn is_prompt(line: &str) -> bool {
    line.starts_with(['›', '»', '!'])
}

fn places(launcher: &Launcher) -> Places {
    let (home, names) = (super::home(launcher), ["AGENTS.override.md", "AGENTS.md"]);
    let shared = user_home(launcher).join(".agents/skills");
    Places {
        instructions: vec![names.map(|name| home.join(name)).into(), names.map(Into::into).into()],
        servers: &[(".codex/config.toml", Format::Toml, "mcp_servers")],
        skills: vec![home.join("skills"), shared, ".codex/skills".into(), ".agents/skills".into()],
    }
}
