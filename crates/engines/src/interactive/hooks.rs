//! The events that engines tell our hook of, and its answers. They all follow Claude Code's format.

use std::path::Path;

use ptln_vocabulary::{Activity, Engine, text};
use serde_json::{Value, json};

use super::seat::Seat;
use super::ui;
use crate::Problem;
use crate::json::Lenient;
use crate::report::tool_detail;

/// How often in a row a stopped turn may be continued. Engines' own caps are lifted to this.
pub const MAX_CONTINUES: u32 = 100;

const BRIEF_FILE: &str = "brief.md";

/// What an event means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    /// A conversation is open, and the reply may carry the brief. A turn may be under way.
    Opened,
    Working,
    Asking,
    /// A turn has ended well, and the reply may continue it.
    Stopped,
    /// A turn has failed or been interrupted.
    Abandoned,
    Closed,
}

/// What one event says about a sitting.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signal {
    /// The top-level session, which changes after `/clear` and the like.
    pub session_id: Option<String>,
    pub activity: Option<Activity>,
    /// What it waits for, or why it gave up: one printable line.
    pub reason: Option<String>,
    /// The last reply, when a top-level turn ended normally and [`hook_reply`] may continue it.
    pub stopped: Option<String>,
}

/// Input that is not understood gives an empty signal.
pub fn read_hook(engine: Engine, input: &[u8]) -> Signal {
    let Some((moment, event)) = parse(engine, input) else { return Signal::default() };
    if is_from_subagent(&event) {
        // It may work on beside an idle prompt or an open dialog, so only its questions count.
        let activity = (moment == Moment::Asking).then_some(Activity::Waiting);
        return Signal { activity, reason: activity.and_then(|_| question(&event)), ..Signal::default() };
    }
    let (activity, reason) = match moment {
        Moment::Closed => return Signal::default(),
        Moment::Opened => (None, None),
        Moment::Working => (Some(Activity::Working), None),
        Moment::Asking => (Some(Activity::Waiting), question(&event)),
        Moment::Stopped => (Some(Activity::Idle), None),
        Moment::Abandoned => (Some(Activity::Idle), line(event["last_assistant_message"].text())),
    };
    let session_id = Some(event["session_id"].text().to_owned()).filter(|id| !id.is_empty());
    let stopped = (moment == Moment::Stopped).then(|| (ui(engine).last_reply)(&event)).flatten();
    Signal { session_id, activity, reason, stopped }
}

/// What the hook prints before it exits with 0. After a stop, the engine continues with `go_on`.
pub fn hook_reply(engine: Engine, input: &[u8], go_on: Option<&str>, scratch: &Path) -> String {
    super::settle(engine, scratch);
    let reply = match parse(engine, input).filter(|(_, event)| !is_from_subagent(event)) {
        Some((Moment::Stopped, event)) => go_on
            .filter(|_| (ui(engine).last_reply)(&event).is_some())
            .map(|text| json!({"decision": "block", "reason": text})),
        Some((Moment::Opened, _)) => {
            let brief =
                fs_err::read_to_string(scratch.join(BRIEF_FILE)).ok().filter(|brief| !brief.is_empty());
            brief.map(
                |brief| json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": brief}}),
            )
        }
        _ => None,
    };
    reply.map(|reply| reply.to_string()).unwrap_or_default()
}

pub fn has_stop_hook(engine: Engine) -> bool {
    ui(engine).events.iter().any(|&(_, moment)| moment == Moment::Stopped)
}

fn parse(engine: Engine, input: &[u8]) -> Option<(Moment, Value)> {
    let event: Value = serde_json::from_slice(input).ok()?;
    let name = event["hook_event_name"].as_str().or(event["event"].as_str())?;
    let &(_, moment) = ui(engine).events.iter().find(|(known, _)| *known == name)?;
    Some((moment, event))
}

fn is_from_subagent(event: &Value) -> bool {
    !event["agent_id"].text().is_empty()
}

fn question(event: &Value) -> Option<String> {
    // Gemini CLI describes its dialog, and not the call.
    let (tool, input) = match event.get("details") {
        Some(details) => (details["title"].text().trim_start_matches("Confirm "), details),
        None => (event["tool_name"].text(), &event["tool_input"]),
    };
    let call = match tool_detail(input).trim_start() {
        detail if tool.is_empty() || detail.is_empty() || tool.contains(':') => tool.to_owned(),
        detail => format!("{tool}: {detail}"),
    };
    [input["questions"][0]["question"].text(), &call, event["message"].text()].into_iter().find_map(line)
}

fn line(words: &str) -> Option<String> {
    Some(text::headline(words, 120)).filter(|line| !line.is_empty())
}

/// One word for a shell. Engines fill in `$NAME` before the shell sees it, so no name follows a `$`.
fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''").replace('$', "$''"))
}

impl Seat<'_> {
    /// Each event with our hook, as the table that engines take. Nothing if the sitting has no hook.
    ///
    /// An engine that inherits the hook from the hosted one is known by the variable `nested`, if any.
    pub(crate) fn hooks(&mut self, nested: Option<&str>) -> Option<Value> {
        let words: Vec<_> = self.sitting.hook.iter().map(|word| quote(word)).collect();
        let mut command = (!words.is_empty()).then(|| words.join(" "))?;
        if let Some(name) = nested {
            self.env(name, "");
            command = format!("test -n \"$(printenv {name})\" || exec {command}");
        }
        let rules = json!([{"hooks": [{"type": "command", "command": command}]}]);
        let events = ui(self.sitting.installed.engine).events;
        Some(events.iter().map(|&(name, _)| (name, rules.clone())).collect())
    }

    /// Leaves the brief where [`hook_reply`] finds it, in place of an earlier one.
    pub(crate) fn brief_by_hook(&mut self, brief: Option<String>) -> Result<(), Problem> {
        self.lacks(brief.is_some() && self.sitting.hook.is_empty(), "takes a brief only through a hook");
        self.write(BRIEF_FILE, brief.unwrap_or_default()).map(drop)
    }
}
