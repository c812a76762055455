//! Claude Code's terminal UI. Our hooks come in a plugin, which leaves `--settings` to the user.

use std::path::Path;

use ptln_config::Format;
use ptln_process::Launcher;
use ptln_vocabulary::{Activity, Permissions};
use serde_json::{Value, json};

use crate::Problem;
use crate::interactive::hooks::Moment;
use crate::interactive::screen::{Screen, is_braille, is_rule, lowest, says};
use crate::interactive::seat::{PLUGIN, Seat, escape_mentions};
use crate::interactive::{MAX_CONTINUES, Places, Ui};

pub(crate) const UI: Ui = Ui {
    permissions: Permissions::ALL,
    events: &[
        ("SessionStart", Moment::Opened),
        ("UserPromptSubmit", Moment::Working),
        ("PermissionRequest", Moment::Asking),
        ("Elicitation", Moment::Asking),
        ("ElicitationResult", Moment::Working),
        ("PostToolUse", Moment::Working),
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
    seat.option("resume", sitting.resume);
    if sitting.resume.is_none() && !seat.user_passes(&["--resume", "-r", "--continue", "-c", "--session-id"])
    {
        let id = uuid::Uuid::new_v4().to_string();
        seat.option("session-id", Some(&id));
        seat.invocation.session_id = Some(id);
    }
    seat.args(match sitting.permissions {
        Permissions::Default => None,
        Permissions::AcceptEdits => Some("--permission-mode=acceptEdits"),
        Permissions::Plan => Some("--permission-mode=plan"),
        Permissions::Bypass => Some("--dangerously-skip-permissions"),
    });
    if let Some(hooks) = seat.hooks(None) {
        seat.write("plugin/.claude-plugin/plugin.json", json!({"name": PLUGIN}).to_string())?;
        seat.write("plugin/hooks/hooks.json", json!({"hooks": hooks}).to_string())?;
        seat.option("plugin-dir", Some(seat.path("plugin")));
        seat.env("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", MAX_CONTINUES.to_string());
    }
    add_brief(seat)?;
    if !sitting.servers.is_empty() {
        let entries: Value =
            sitting.servers.iter().map(|server| (&server.name, super::loaded_server_entry(server))).collect();
        let file = seat.write("servers.json", json!({"mcpServers": entries}).to_string())?;
        seat.option("mcp-config", Some(file));
    }
    seat.model_and_extra();
    if let Some(prompt) = seat.prompt() {
        let opens_word =
            |before: Option<char>| before.is_none_or(|c| c.is_whitespace() || "。、？！".contains(c));
        seat.args(["--", &escape_mentions(&prompt, opens_word)]);
    }
    Ok(())
}

/// By the hook if it fits, since a conversation keeps the system prompt that it began with.
fn add_brief(seat: &mut Seat<'_>) -> Result<(), Problem> {
    const MAX_HOOK_TEXT: usize = 10_000;
    match seat.brief() {
        Some(brief) if brief.encode_utf16().count() >= MAX_HOOK_TEXT => {
            seat.option("append-system-prompt-file", Some(seat.write("system.md", brief)?));
            seat.option("system-prompt-snapshot", seat.sitting.resume.map(|_| "off"));
            seat.brief_by_hook(None)
        }
        brief => seat.brief_by_hook(brief),
    }
}

fn activity(screen: &Screen<'_>) -> Option<Activity> {
    if let Some(Prompt { above, footer, .. }) = prompt(screen) {
        let is_working = screen.title.starts_with(|c| is_braille(c) || "◐◑◒◓".contains(c))
            || says(footer, &["esc to interrupt"])
            || above.iter().rfind(|line| !line.starts_with(' ')).is_some_and(|line| is_spinner(line));
        return Some(if is_working { Activity::Working } else { Activity::Idle });
    }
    // A dialog takes the prompt's place, below a rule. A long one pushes its rule off the screen.
    let dialog = screen.split(is_rule).map_or(&screen.lines[..], |(_, below)| below);
    let has_choice =
        lowest(dialog, 12).iter().any(|line| line.starts_with(' ') && line.trim().starts_with('❯'));
    let has_keys = says(lowest(dialog, 2), &["esc to cancel", "enter to confirm", "enter to continue"]);
    (has_choice || has_keys).then_some(Activity::Waiting)
}

/// "✶ Thinking…", which becomes "✻ Thought for 6s" once the turn is over.
fn is_spinner(line: &str) -> bool {
    line.starts_with(['·', '✢', '✳', '✶', '✻', '✽', '*']) && line.contains('…')
}

fn has_draft(screen: &Screen<'_>) -> bool {
    prompt(screen).is_some_and(|Prompt { input, .. }| {
        let text = input[0].trim_start_matches('❯').trim();
        let is_hint = text.starts_with("Try \"") || text.starts_with("Press up to edit");
        input.len() > 1 || !(text.is_empty() || is_hint)
    })
}

/// The box between the two lowest rules.
struct Prompt<'a> {
    above: &'a [&'a str],
    input: &'a [&'a str],
    footer: &'a [&'a str],
}

fn prompt<'a>(screen: &'a Screen<'_>) -> Option<Prompt<'a>> {
    let (rest, footer) = screen.split(is_rule)?;
    let top = rest.iter().rposition(|line| is_rule(line))?;
    let (above, input) = (&rest[..top], &rest[top + 1..]);
    let is_input =
        input.first()?.starts_with(['❯', '!']) && input[1..].iter().all(|line| line.starts_with(' '));
    is_input.then_some(Prompt { above, input, footer })
}

fn places(launcher: &Launcher) -> Places {
    let home = super::home(launcher);
    Places {
        instructions: vec![
            vec![home.join("CLAUDE.md")],
            vec!["CLAUDE.md".into(), "AGENTS.md".into()],
            vec![".claude/CLAUDE.md".into()],
            vec!["CLAUDE.local.md".into()],
        ],
        servers: &[(".mcp.json", Format::Json, "mcpServers")],
        skills: vec![home.join("skills"), ".claude/skills".into()],
    }
}

/// The table of the servers that the user added for one project alone.
pub(crate) fn private_servers(launcher: &Launcher, project: &Path) -> Option<Value> {
    super::config_file(launcher).get(&["projects", project.to_str()?, "mcpServers"]).ok()?
}
