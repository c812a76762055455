//! Gemini CLI's terminal UI.
//!
//! No flag takes hooks or servers, so it gets a home folder of links to the user's, with one more
//! extension in it. It saves a file by replacing the link, and each hook carries such files back.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use ptln_config::{ForeignFile, Format};
use ptln_process::Launcher;
use ptln_vocabulary::{Activity, Permissions};
use serde_json::{Value, json};

use crate::Problem;
use crate::engine::setup::{config_dir, variable};
use crate::interactive::hooks::Moment;
use crate::interactive::mirror::{reflect, settle};
use crate::interactive::screen::{Screen, is_braille, is_rule, lowest, says};
use crate::interactive::seat::{PLUGIN, Seat, after_space, escape_mentions, unwritable};
use crate::interactive::{Places, Ui};
use crate::json::Lenient;

pub(crate) const UI: Ui = Ui {
    permissions: Permissions::ALL,
    events: &[
        ("SessionStart", Moment::Opened),
        ("BeforeAgent", Moment::Working),
        ("Notification", Moment::Asking),
        ("AfterTool", Moment::Working),
        ("AfterAgent", Moment::Stopped),
        ("SessionEnd", Moment::Closed),
    ],
    last_reply,
    settle: carry_back,
    activity,
    has_draft,
    places,
};

/// The stand-in for the home folder, in the scratch folder.
const HOME: &str = "gemini-home";

pub(crate) fn prepare(seat: &mut Seat<'_>) -> Result<(), Problem> {
    let sitting = seat.sitting;
    // We choose no id: it restarts with the same arguments once a folder is trusted, and finds it taken.
    seat.option("resume", sitting.resume);
    seat.args(match sitting.permissions {
        Permissions::Default => None,
        Permissions::AcceptEdits => Some("--approval-mode=auto_edit"),
        Permissions::Plan => Some("--approval-mode=plan"),
        Permissions::Bypass => Some("--approval-mode=yolo"),
    });
    match obstacle(seat) {
        Some(cause) => seat.lacks(true, &format!("gets no brief, MCP server or hooks, because {cause}")),
        None => add_extension(seat)?,
    }
    seat.model_and_extra();
    let prompt = seat.prompt().map(|prompt| escape_mentions(&prompt, |before| before != Some('\\')));
    // It would send the argument before it has loaded a conversation, or both behind its question about
    // trust and again after it.
    if sitting.resume.is_none() && is_trust_decided(seat) {
        seat.option("prompt-interactive", prompt);
    } else {
        seat.invocation.type_in = prompt;
    }
    Ok(())
}

fn is_trust_decided(seat: &Seat<'_>) -> bool {
    let usual = super::home(&seat.launcher).join("trustedFolders.json");
    let path = variable(&seat.launcher, "GEMINI_CLI_TRUSTED_FOLDERS_PATH").map_or(usual, Into::into);
    let rules = ForeignFile { path, format: Format::Json }.get(&[]).ok().flatten().unwrap_or_default();
    rules.as_object().into_iter().flatten().any(|(folder, rule)| {
        let covered = Path::new(folder).ancestors().nth(usize::from(rule == "TRUST_PARENT"));
        covered.is_some_and(|folder| seat.sitting.dir.starts_with(folder))
    })
}

fn obstacle(seat: &Seat<'_>) -> Option<&'static str> {
    let setting =
        |keys: &[&str]| super::config_file(&seat.launcher).get(keys).ok().flatten().unwrap_or_default();
    let is_sandboxed = match variable(&seat.launcher, "GEMINI_SANDBOX") {
        Some(value) => !["0", "false"].contains(&value.as_str()),
        None => {
            let sandbox = setting(&["tools", "sandbox"]);
            sandbox == true || sandbox.is_string() || sandbox["enabled"] == true
        }
    };
    if is_sandboxed || seat.user_passes(&["--sandbox", "-s"]) {
        Some("its sandbox could not reach them")
    } else if !setting(&["security", "allowedExtensions"]).items().is_empty() {
        Some("its settings allow only some extensions")
    } else {
        None
    }
}

fn add_extension(seat: &mut Seat<'_>) -> Result<(), Problem> {
    let (real, mirror) = (super::home(&seat.launcher), seat.path(HOME).join(".gemini"));
    carry_back(&seat.path(""));
    let build = || {
        // Its sessions go here from the start.
        ["tmp", "history"].into_iter().try_for_each(|name| fs_err::create_dir_all(real.join(name)))?;
        reflect(&config_dir(&seat.launcher, "GEMINI_CLI_HOME", ""), &seat.path(HOME), &[".gemini"])?;
        reflect(&real, &mirror, &["extensions"])?;
        reflect(&real.join("extensions"), &mirror.join("extensions"), &[PLUGIN])
    };
    build().map_err(unwritable)?;

    // The user's server of the same name wins.
    let servers: Value =
        seat.sitting.servers.iter().map(|server| (&server.name, super::servers::entry(server))).collect();
    let mut manifest = json!({"name": PLUGIN, "version": "1.0.0", "mcpServers": servers});
    let file = |name: &str| format!("{HOME}/.gemini/extensions/{PLUGIN}/{name}");
    if let Some(brief) = seat.brief() {
        manifest["contextFileName"] = "brief.md".into();
        seat.write(&file("brief.md"), escape_mentions(&brief, after_space))?;
    }
    // It sets this variable for its children, and so for any Gemini CLI that they start.
    let mut hooks = seat.hooks(Some("GEMINI_CLI")).unwrap_or_else(|| json!({}));
    for rules in hooks.as_object_mut().into_iter().flat_map(|events| events.values_mut()) {
        // Or it shows the whole command while it runs.
        rules[0]["hooks"][0]["name"] = "ptln".into();
    }
    seat.write(&file("gemini-extension.json"), manifest.to_string())?;
    seat.write(&file("hooks/hooks.json"), json!({"hooks": hooks}).to_string())?;
    seat.env("GEMINI_CLI_HOME", seat.path(HOME));
    if seat.user_passes(&["--extensions", "-e"]) {
        seat.option("extensions", Some(PLUGIN));
    }
    Ok(())
}

fn carry_back(scratch: &Path) -> bool {
    let mirror = scratch.join(HOME).join(".gemini");
    let Ok(sessions) = mirror.join("tmp").read_link() else { return true };
    let real = sessions.parent().unwrap_or(&sessions);
    let is_settled = settle(real, &mirror, &["extensions"])
        & settle(&real.join("extensions"), &mirror.join("extensions"), &[PLUGIN]);
    reflect(real, &mirror, &["extensions"]).ok();
    is_settled
}

/// From the transcript, since the event has all that was said in the turn, parts of it twice, even if
/// the turn then failed.
fn last_reply(event: &Value) -> Option<String> {
    const TAIL_BYTES: u64 = 256 << 10;
    let mut tail = Vec::new();
    if let Ok(mut file) = std::fs::File::open(event["transcript_path"].text()) {
        let start = file.metadata().map_or(0, |about| about.len().saturating_sub(TAIL_BYTES));
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut tail)).ok();
    }
    let mut records =
        tail.rsplit(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    let is_outcome = |record: &Value| {
        matches!(record["type"].text(), "gemini" | "error") || record["$rewindTo"].is_string()
    };
    let reply = match records.find(is_outcome) {
        Some(record) if record["type"] != "gemini" => return None,
        Some(record) => record["content"].as_str().map(str::to_owned),
        None => None,
    };
    let in_event = event["prompt_response"].text();
    (in_event != "[no response text]").then(|| reply.unwrap_or_else(|| in_event.to_owned()))
}

fn activity(screen: &Screen<'_>) -> Option<Activity> {
    // Its title says "Ready" during a dialog that is not a tool's.
    if screen.title.starts_with('✋') || is_dialog(screen) {
        return Some(Activity::Waiting);
    }
    if screen.title.starts_with(['✦', '⏲']) {
        return Some(Activity::Working);
    }
    let (above, _) =
        screen.split(is_rule).filter(|(above, _)| has_started(above) && input(screen).is_some())?;
    // A reply is indented further.
    let is_spinner = |line: &&str| line.strip_prefix(' ').is_some_and(|rest| rest.starts_with(is_braille));
    let is_working = !screen.title.starts_with('◇') && lowest(above, 2).iter().any(is_spinner);
    Some(if is_working { Activity::Working } else { Activity::Idle })
}

/// Its prompt comes up first, with only notices above it. What is sent then overtakes a resumed conversation.
fn has_started(above_prompt: &[&str]) -> bool {
    let is_notice = |line: &str| line.starts_with(['⚠', 'ℹ', '╭', '│', '╰']) || line.starts_with("   ");
    !above_prompt.iter().all(|line| is_notice(line))
}

/// A box at the very bottom, with something to choose or confirm.
fn is_dialog(screen: &Screen<'_>) -> bool {
    screen.last().starts_with('╰') && says(lowest(&screen.lines, 12), &["│ ● ", "esc to ", "enter to "])
}

fn has_draft(screen: &Screen<'_>) -> bool {
    input(screen).is_some_and(|text| {
        !["Type your", "Press 'i'", "Press 'Esc'"].iter().any(|hint| text.starts_with(hint))
    })
}

/// What follows the mark of the prompt, which is below the lowest rule.
fn input<'a>(screen: &Screen<'a>) -> Option<&'a str> {
    let (_, below) = screen.split(is_rule)?;
    let text =
        below.iter().find_map(|line| line.trim_start_matches([' ', '│']).strip_prefix(['>', '*', '!']));
    text.map(str::trim)
}

fn places(launcher: &Launcher) -> Places {
    let home = super::home(launcher);
    let shared = home.with_file_name(".agents").join("skills");
    let chosen =
        super::config_file(launcher).get(&["context", "fileName"]).ok().flatten().unwrap_or_default();
    let names = chosen.items().iter().chain([&chosen]).filter_map(Value::as_str).chain([super::CONTEXT_FILE]);
    Places {
        instructions: names.flat_map(|name| [vec![home.join(name)], vec![name.into()]]).collect(),
        servers: &[(".gemini/settings.json", Format::Json, "mcpServers")],
        skills: vec![home.join("skills"), shared, ".gemini/skills".into(), ".agents/skills".into()],
    }
}
