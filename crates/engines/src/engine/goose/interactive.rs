//! goose's terminal UI.
//!
//! It takes hooks only from plugins in fixed places, so it gets a root folder of links to the user's
//! folders, with one more plugin in it.

use std::path::{Path, PathBuf};

use ptln_process::Launcher;
use ptln_vocabulary::{Activity, Permissions};
use serde_json::{Value, json};

use crate::Problem;
use crate::engine::setup::{config_dir, user_home, variable};
use crate::interactive::hooks::Moment;
use crate::interactive::mirror::{link, reflect, settle};
use crate::interactive::screen::Screen;
use crate::interactive::seat::{PLUGIN, Seat, unwritable};
use crate::interactive::{MAX_CONTINUES, Places, Ui};

pub(crate) const UI: Ui = Ui {
    permissions: &[Permissions::Default, Permissions::Bypass],
    events: &[
        ("SessionStart", Moment::Opened),
        ("UserPromptSubmit", Moment::Working),
        // It comes once permission is given.
        ("PreToolUse", Moment::Working),
        ("Stop", Moment::Stopped),
    ],
    last_reply: |event| event["last_assistant_message"].as_str().map(str::to_owned),
    settle: carry_back,
    activity,
    has_draft,
    places,
};

/// The stand-in for all its folders, in the scratch folder.
const ROOT: &str = "goose-root";
/// Beside it, a link to the folder that its `.agents` stands in for.
const AGENTS: &str = "goose-agents";

pub(crate) fn prepare(seat: &mut Seat<'_>) -> Result<(), Problem> {
    let sitting = seat.sitting;
    match (sitting.resume, seat.prompt()) {
        (None, None) => seat.arg("session"),
        (None, Some(prompt)) => seat.args(["run", "--interactive", &format!("--text={prompt}")]),
        // `run` would not show the conversation so far.
        (Some(id), prompt) => {
            seat.args(["session", "--resume", "--history", &format!("--session-id={id}")]);
            seat.invocation.type_in = prompt;
        }
    }
    if sitting.permissions == Permissions::Bypass {
        seat.env("GOOSE_MODE", "auto");
    }
    seat.option("system", seat.brief());
    for server in seat.new_servers() {
        let extension = super::Extension::of(server).map_err(unwritable)?;
        seat.args(extension.flag(&seat.launcher, sitting.resume)?);
        seat.env(extension.variable, extension.command_line);
    }
    // It sets this variable for its children, and so for any goose that they start.
    if let Some(hooks) = seat.hooks(Some("AGENT_SESSION_ID")) {
        add_plugin(seat, &hooks)?;
    }
    seat.model_and_extra();
    Ok(())
}

fn add_plugin(seat: &mut Seat<'_>, hooks: &Value) -> Result<(), Problem> {
    let (root, agents) = (seat.path(ROOT), agents_folder(&seat.launcher));
    let plugins = root.join(".agents/plugins");
    let build = || {
        reflect(&agents, &root.join(".agents"), &["plugins"])?;
        reflect(&agents.join("plugins"), &plugins, &[PLUGIN])?;
        link(&agents, &seat.path(AGENTS))?;
        let kinds = [
            ("config", "XDG_CONFIG_HOME", ".config"),
            ("data", "XDG_DATA_HOME", ".local/share"),
            ("state", "XDG_STATE_HOME", ".local/state"),
        ];
        kinds.into_iter().try_for_each(|(kind, name, usual)| {
            let real = super::folder(&seat.launcher, kind, config_dir(&seat.launcher, name, usual));
            fs_err::create_dir_all(&real)?;
            link(&real, &root.join(kind))
        })
    };
    build().map_err(unwritable)?;
    let file = |name: &str| format!("{ROOT}/.agents/plugins/{PLUGIN}/{name}");
    seat.write(&file("plugin.json"), json!({"name": PLUGIN, "version": "1.0.0"}).to_string())?;
    seat.write(&file("hooks/hooks.json"), json!({"hooks": hooks}).to_string())?;
    seat.env("PLUGINS", switches(seat, &plugins).to_string());
    seat.env("GOOSE_PATH_ROOT", root);
    seat.env("GOOSE_STOP_HOOK_BLOCK_CAP", MAX_CONTINUES.to_string());
    Ok(())
}

fn carry_back(scratch: &Path) -> bool {
    let Ok(real) = scratch.join(AGENTS).read_link() else { return true };
    let mirror = scratch.join(ROOT).join(".agents");
    settle(&real, &mirror, &["plugins"]) & settle(&real.join("plugins"), &mirror.join("plugins"), &[PLUGIN])
}

/// The user's switch for each plugin, under the path at which it will be found. goose would write the
/// whole table to the user's settings if one were missing.
fn switches(seat: &Seat<'_>, mirrored: &Path) -> Value {
    let inherited = variable(&seat.launcher, "PLUGINS").and_then(|table| serde_json::from_str(&table).ok());
    let users: Value =
        inherited.or_else(|| super::config_file(&seat.launcher).get(&["plugins"]).ok()?).unwrap_or_default();
    let dir = seat.sitting.dir;
    let project = dir.canonicalize().as_deref().unwrap_or(dir).join(".agents/plugins");
    let pairs = [(mirrored, agents_folder(&seat.launcher).join("plugins")), (&project, project.clone())];
    let mut switches = Value::from(users.as_object().cloned().unwrap_or_default());
    for (seen, real) in pairs {
        for plugin in std::fs::read_dir(seen).into_iter().flatten().flatten() {
            let is_on = users[&*real.join(plugin.file_name()).to_string_lossy()]["enabled"] != false;
            switches[&*plugin.path().to_string_lossy()] = json!({"enabled": is_on});
        }
    }
    switches
}

fn agents_folder(launcher: &Launcher) -> PathBuf {
    config_dir(launcher, "GOOSE_PATH_ROOT", "").join(".agents")
}

fn activity(screen: &Screen<'_>) -> Option<Activity> {
    if let [.., choice, "└"] = screen.lines[..]
        && choice.starts_with('│')
    {
        return Some(Activity::Waiting);
    }
    let since_prompt = since_prompt(screen);
    if let Some([_]) = since_prompt {
        return Some(Activity::Idle);
    }
    // Other lines below the prompt may be a reply, or more of a draft.
    let is_step = |line: &&str| line.starts_with("◇  ") || line.starts_with("  ▸ ");
    let is_spinning = screen.last().ends_with("(Ctrl+C to interrupt)");
    (is_spinning || since_prompt.unwrap_or(&screen.lines).iter().any(is_step)).then_some(Activity::Working)
}

fn has_draft(screen: &Screen<'_>) -> bool {
    const HINTS: [&str; 3] = ["> Enter to send", "> Interrupted, what should", "> Press Ctrl+C again"];
    matches!(activity(screen), None | Some(Activity::Idle))
        && since_prompt(screen).is_some_and(|lines| !HINTS.iter().any(|hint| lines[0].starts_with(hint)))
}

/// The latest prompt, which follows a meter of the context, and all below it.
fn since_prompt<'a>(screen: &'a Screen<'_>) -> Option<&'a [&'a str]> {
    let is_meter = |line: &str| (line.starts_with("  ╌") || line.starts_with("  ━")) && line.contains("% ");
    let (_, below) = screen.split(is_meter)?;
    Some(&below[below.iter().position(|line| line.starts_with('>'))?..])
}

fn places(launcher: &Launcher) -> Places {
    let (config, home) = (super::config_file(launcher).path, user_home(launcher));
    let names = ["AGENTS.md", ".goosehints"];
    let files = names.map(|name| config.with_file_name(name)).into_iter().chain(names.map(PathBuf::from));
    let users = [config.with_file_name("skills"), home.join(".agents/skills"), home.join(".claude/skills")];
    Places {
        instructions: files.map(|file| vec![file]).collect(),
        servers: &[],
        skills: [users, [".agents/skills", ".goose/skills", ".claude/skills"].map(PathBuf::from)].concat(),
    }
}
