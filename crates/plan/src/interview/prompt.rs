//! What the planning agent is told.

use ptln_vocabulary::{Criterion, Decision, Draft, Item, Message, Outline, Speaker, text};
use serde_json::{Value, json};

use super::history::Pace;
use crate::{Assessment, render};

const METHOD: &str = include_str!("method.md");
const HOW_TO_REPLY: &str = include_str!("reply.md");
const HOW_TO_USE_TOOLS: &str = include_str!("tools.md");
const HOW_TO_READ: &str = "If you have no tool that opens them, name up to 8 by replying with nothing but \
    {\"read\": [\"a/path\", \"another\"]}, and you will be shown them. You can do so three times in a turn.";
const REMINDER: &str = "End your reply with the JSON block: `message`, `question` and `plan`.";

/// Of the conversation. The decisions and the plan are always given whole.
const REPLAY_BYTES: usize = 48 << 10;
const FILE_BYTES: usize = 16 << 10;
const LISTING_BYTES: usize = 24 << 10;

/// How to interview, for an agent that talks to the person itself and has the planning tools.
pub fn instructions() -> String {
    format!("{METHOD}\n{HOW_TO_USE_TOOLS}")
}

/// The first message of a session in which the person and such an agent plan `draft`.
pub fn opening(draft: &Draft, pace: Pace) -> String {
    let first =
        format!("Begin by calling `planning_open` with `draft` set to \"{}\", which has the idea.", draft.id);
    format!("{}\n{first} {}", instructions(), pace.instruction())
}

/// What an agent that remembers nothing has to be told of the project.
#[derive(Default)]
pub(super) struct Briefing {
    pub(super) memory: String,
    pub(super) checks: Vec<String>,
    /// Only for an agent that may have no way to open them.
    pub(super) files: Option<Vec<String>>,
    pub(super) parent: Option<Item>,
    pub(super) overlaps: Vec<Item>,
}

/// Where the interview stands at the start of a turn.
pub(super) struct Situation<'a> {
    pub(super) draft: &'a Draft,
    pub(super) found: &'a Assessment,
    /// Those on the draft's example, if it has one.
    pub(super) marks: Option<String>,
    pub(super) pace: Pace,
    pub(super) is_filing: bool,
}

impl Situation<'_> {
    /// For an agent that remembers nothing.
    pub(super) fn whole(&self, briefing: &Briefing, messages: &[Message]) -> String {
        let parent =
            briefing.parent.iter().map(|it| format!("The {} {}:\n{}", it.kind, it.name(), it.document));
        let decisions = self.draft.background.questions.iter();
        let decisions = decisions.filter_map(|it| Some(format!("- {} → {}", it.text, it.answer.as_ref()?)));
        [
            format!("{METHOD}\n{HOW_TO_REPLY}\n"),
            section("The project's memory", [briefing.memory.clone()]),
            section(
                "The repository's own checks, which every task must keep passing",
                briefing.checks.clone(),
            ),
            section(
                "The repository's files",
                briefing.files.iter().flat_map(|it| [HOW_TO_READ.to_owned(), listing(it)]),
            ),
            section("What this plan is to be a part of", parent),
            render::overlapping(&briefing.overlaps),
            section("The idea", [self.draft.background.idea.clone()]),
            section("What the person has decided", decisions),
            // The first message only repeats the idea.
            self.news(
                &messages
                    [messages.partition_point(|it| it.seq == 1 && it.text == self.draft.background.idea)..],
            ),
        ]
        .concat()
    }

    /// For an agent that has seen all but `messages`.
    pub(super) fn news(&self, messages: &[Message]) -> String {
        let Self { draft, found, marks, pace, is_filing } = self;
        let open = draft.background.questions.iter().filter(|it| it.answer.is_none());
        let kind = draft.outline.kind.map(|kind| format!("The person wants it planned as one {kind}."));
        let now = match is_filing {
            true => {
                "The person wants the plan filed now, so complete it. Ask only if no assumption would be safe."
            }
            false => pace.instruction(),
        };
        let plan = Some(&draft.outline).filter(|it| !it.title.is_empty() || !it.document.is_empty());
        [
            section("The conversation", replay(messages)),
            section("The plan as it is stored", plan.map(|it| format!("{:#}", outline(it)))),
            section("Its assumptions", draft.background.assumptions.iter().map(|it| format!("- {it}"))),
            section(
                "Its open questions. To ask one, repeat it exactly",
                open.map(|it| format!("- {}", it.text)),
            ),
            section(
                "The person's marks on its worked example, which the plan must agree with",
                marks.clone(),
            ),
            section(
                "What it still lacks",
                plan.filter(|_| !found.passes()).map(|_| found.refusal("The gate says")),
            ),
            section("Your turn", kind.into_iter().chain([now, REMINDER].map(str::to_owned))),
        ]
        .concat()
    }
}

pub(super) fn repair(reason: &str) -> String {
    format!(
        "Your reply could not be used: {reason}. Nothing of it was stored or shown. Give it again, mended. {REMINDER}"
    )
}

/// Shows an agent the files that it asked for, each by its path.
pub(super) fn files(texts: &[(&String, Option<String>)], is_last: bool) -> String {
    let shown = texts.iter().map(|(path, text)| match text {
        None => format!("### {path}\n(There is no text file of that name.)\n"),
        Some(text) if text.len() > FILE_BYTES => {
            format!(
                "### {path}\n{}\n(The rest is left out.)\n",
                &text[..text.floor_char_boundary(FILE_BYTES)]
            )
        }
        Some(text) => format!("### {path}\n{text}\n"),
    });
    let no_more = if is_last { "You can read no more in this turn. " } else { "" };
    format!("{}{no_more}{REMINDER}", section("The files that you asked for", shown))
}

/// What an agent that remembers nothing must be told of its own reply, before the answer to that.
pub(super) fn reminder_of(reply: &str) -> String {
    format!("\n\n{}", section("What you replied", [text::tail(reply, REPLAY_BYTES).to_owned()]))
}

impl Pace {
    fn instruction(self) -> &'static str {
        match self {
            Self::Usual => "Bring the plan up to date, and ask the next decision if there is one.",
            Self::Deep => {
                "The person wants a thorough interview: go on to edge cases, failures, existing data, security and \
                 how it looks to users, still one decision at a time, before you call the plan ready."
            }
            Self::Quick => {
                "The person wants no questions. Complete the plan now, and state each thing that you settle as an \
                 assumption. Ask only if no assumption would be safe."
            }
        }
    }
}

/// The latest of `messages` that fit, and always the last.
fn replay(messages: &[Message]) -> Vec<String> {
    let (mut lines, mut bytes) = (Vec::new(), 0);
    for message in messages.iter().rev() {
        bytes += message.bytes();
        if bytes > REPLAY_BYTES && !lines.is_empty() {
            lines.push("(Earlier messages are left out.)".to_owned());
            break;
        }
        let who = match message.speaker {
            Speaker::Person => "The person",
            Speaker::Agent => "You",
            Speaker::System => "ptln",
        };
        let said = [message.text.clone()].into_iter().chain(message.question.as_ref().map(asked));
        lines.push(format!("{who}: {}", said.collect::<Vec<_>>().join("\n").trim().replace('\n', "\n  ")));
    }
    lines.reverse();
    lines
}

fn asked(question: &Decision) -> String {
    let choices = question.choices.iter().zip(1..).map(|(choice, number)| format!("\n{number}. {choice}"));
    question.text.clone() + &choices.collect::<String>()
}

/// The shallowest files that fit.
fn listing(files: &[String]) -> String {
    let mut shown: Vec<_> = files.iter().map(String::as_str).collect();
    shown.sort_by_key(|path| path.matches('/').count());
    let sizes = shown.iter().scan(0, |bytes, path| {
        *bytes += path.len() + 1;
        Some(*bytes)
    });
    shown.truncate(sizes.take_while(|&bytes| bytes <= LISTING_BYTES).count());
    shown.sort_unstable();
    let more =
        Some(files.len() - shown.len()).filter(|&more| more > 0).map(|more| format!("\nand {more} more"));
    shown.join("\n") + &more.unwrap_or_default()
}

/// In the form in which the agent writes it.
fn outline(part: &Outline) -> Value {
    let criterion = |Criterion { text, direction, command, withheld, .. }: &Criterion| {
        filled(json!({"text": text, "direction": direction, "command": command, "withheld": withheld}))
    };
    filled(json!({
        "key": part.key,
        "title": part.title,
        "document": part.document,
        "targets": part.targets,
        "acceptance_criteria": part.criteria.iter().map(criterion).collect::<Value>(),
        "depends_on": part.depends_on,
        "readiness": part.readiness,
        "readiness_note": part.readiness_note,
        "children": part.children.iter().map(outline).collect::<Value>(),
    }))
}

fn filled(mut object: Value) -> Value {
    let nothing = [Value::Null, json!(""), json!([]), json!(false)];
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !nothing.contains(value)));
    object
}

fn section(heading: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body = lines.into_iter().collect::<Vec<_>>().join("\n");
    if body.trim().is_empty() { String::new() } else { format!("## {heading}\n{}\n\n", body.trim()) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Note;

    #[test]
    fn the_example_is_a_reply_and_its_plan_is_shown_back_as_it_was_written() {
        let written = super::super::reply::read(HOW_TO_REPLY).unwrap().note.over(Outline::default());
        assert_eq!(written.children[0].criteria.len(), 1);
        assert_eq!(Note::from_json(outline(&written)).unwrap().over(Outline::default()), written);
    }

    #[test]
    fn a_long_conversation_and_a_long_listing_are_capped() {
        let messages: Vec<_> = (0..200).map(|n| Message::new(Speaker::Person, format!("{n:1000}"))).collect();
        let replayed = replay(&messages).concat();
        assert!(
            replayed.starts_with("(Earlier") && replayed.ends_with("199") && replayed.len() < REPLAY_BYTES
        );
        let files: Vec<_> = (0..9000).map(|n| format!("a/b/{n}.rs")).chain(["z.toml".to_owned()]).collect();
        let listed = listing(&files);
        assert!(listed.contains("z.toml\nand ") && listed.len() < LISTING_BYTES + 20);
    }
}
