//! Telling what the user typed from what Claude Code writes in their name.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use crate::sessions::{Entry, Event, Role, Sink};

const REMINDER: &str = "<system-reminder>";
const INTERRUPTED: &str = "[Request interrupted";
/// What it puts before the user's words, or in their place.
const ELEMENTS: &str = "system-reminder task-notification ide_selection ide_opened_file ide_diagnostics \
    command-name command-message command-args command-contents local-command-caveat local-command-stdout \
    local-command-stderr bash-input bash-stdout bash-stderr bash-exit-code";
/// Commands that ask nothing of the model.
const HOUSEKEEPING: &str = "/add-dir /agents /clear /color /compact /config /context /cost /doctor /effort \
    /exit /export /fast /help /hooks /ide /login /logout /mcp /memory /model /permissions /plugin /quit /rename \
    /resume /rewind /status /theme /usage";

/// Tells what the `texts` of one message say.
pub(super) fn tell<'a>(texts: impl Iterator<Item = &'a str>, sink: &mut dyn Sink) {
    static PASTE_TAGS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"</?pasted_content(\s[^<>]*)?>").expect("the pattern is fixed"));
    let (mut typed, mut command, mut arguments) = (Vec::new(), None, "");
    for mut text in texts {
        if text.trim_start().starts_with(INTERRUPTED) {
            sink.take(Event::Finished(true));
            continue;
        }
        while let Some((name, content, rest)) = leading_element(text) {
            match name {
                "command-name" => command = Some(content.trim()),
                "command-args" => arguments = content.trim(),
                "bash-input" => sink.call("Bash", &json!({"command": content})),
                "bash-stdout" | "bash-stderr" => {
                    sink.say(Role::ToolOutput, content);
                    sink.take(Event::Finished(true));
                }
                _ => {}
            }
            text = rest;
        }
        typed.extend(Some(without_reminders(text)).filter(|text| !text.trim().is_empty()));
    }
    match command {
        Some(command) if is_among(HOUSEKEEPING, command) => {
            sink.take(Event::Echo(Entry { detail: arguments.to_owned(), ..Entry::new(Role::User, "") }));
        }
        Some(command) if arguments.is_empty() => sink.take(Event::Echo(Entry::new(Role::User, command))),
        Some(command) => sink.say(Role::User, &format!("{command} {arguments}")),
        None => {}
    }
    let typed = typed.join("\n");
    if typed.contains("<pasted_content") {
        sink.say(Role::User, &PASTE_TAGS.replace_all(&typed, "\n"));
    } else {
        sink.say(Role::User, &typed);
    }
}

/// The name and content of a known element that `text` starts with and closes, and what follows it.
fn leading_element(text: &str) -> Option<(&str, &str, &str)> {
    let (name, rest) = text.trim_start().strip_prefix('<')?.split_once('>')?;
    let end = is_among(ELEMENTS, name).then(|| format!("</{name}>"))?;
    rest.split_once(&end).map(|(content, rest)| (name, content, rest))
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

pub(super) fn without_reminders(mut text: &str) -> &str {
    while let Some(("system-reminder", _, rest)) = leading_element(text) {
        text = rest;
    }
    while text.trim_end().ends_with("</system-reminder>")
        && let Some((before, _)) = text.rsplit_once(REMINDER)
    {
        text = before;
    }
    text
}
