//! An interview as text and as JSON.

use anstyle::Style;
use ptln_plan::interview::{Interview, Standing};
use ptln_plan::render;
use ptln_vocabulary::{Decision, Draft, Item, Message, Speaker, short_id, text};
use serde_json::{Value, json};

use crate::ui::{self, BOLD, DIM, GOOD, HINT, PLAIN, WARN, paint};

const WIDEST: usize = 100;

pub(super) fn agent_of(interview: &Interview) -> &'static str {
    interview.consultant().engine().map_or("your command", |engine| engine.word())
}

/// `Draft 1a2b3c4d · claude, read-only · 20m a turn · at most $2.00`.
pub(super) fn about(interview: &Interview) -> String {
    let (options, id) = (interview.consultant().options(), short_id(&interview.draft().id));
    let posture = if interview.consultant().engine().is_some() { ", read-only" } else { "" };
    let time = humantime::format_duration(options.timeout());
    let caps =
        [options.max_tokens().map(|it| text::tokens(it) + " tokens"), options.max_cost().map(text::dollars)];
    let caps: String = caps.into_iter().flatten().map(|cap| format!(" · {cap} in all")).collect();
    format!("Draft {id} · {}{posture} · at most {time} a turn{caps}", agent_of(interview))
}

pub(super) fn carry_on(id: &str) -> String {
    format!("The draft is kept, and `ptln plan --resume {id}` carries on with it")
}

pub(super) fn recorded(meant: &str) -> String {
    format!("Recorded: {}", text::headline(meant, 200))
}

pub(super) fn drafts(drafts: &[Draft], offered: usize) -> String {
    if drafts.is_empty() {
        return paint(BOLD, "What do you want to build?\n");
    }
    let row = |(draft, number): (&Draft, usize)| {
        let (id, age) = (short_id(&draft.id).to_owned(), text::age(chrono::Utc::now() - draft.updated));
        vec![(HINT, format!("  {number}")), (DIM, id), (DIM, age), (PLAIN, text::headline(draft.title(), 56))]
    };
    let rows: Vec<_> = drafts.iter().zip(1..=offered).map(row).collect();
    let more = if drafts.len() > offered { "  `ptln plan ls` lists the rest\n" } else { "" };
    let ask = paint(BOLD, "Type a number to carry on with that draft, or a new idea.");
    format!("{}{}\n{ask}\n", ui::table(&rows), paint(DIM, more))
}

pub(super) fn overlaps(items: &[Item]) -> String {
    let line = |item: &Item| paint(PLAIN, format!("  {} {}\n", item.kind, item.name()));
    match items {
        [] => String::new(),
        _ => paint(WARN, "\nThese filed items may overlap:\n") + &items.iter().map(line).collect::<String>(),
    }
}

/// From the agent's last message on, unless the person has replied to that.
pub(super) fn last_exchange(interview: &Interview) -> &[Message] {
    let messages = interview.messages();
    &messages[messages.iter().rposition(|it| it.speaker != Speaker::System).unwrap_or(0)..]
}

/// What the agent said in `messages`, without its questions.
pub(super) fn remarks(messages: &[Message]) -> String {
    let said = messages.iter().filter(|it| it.speaker == Speaker::Agent && !it.text.is_empty());
    said.map(|message| wrapped(PLAIN, "", &message.text) + "\n").collect()
}

pub(super) fn standing(interview: &Interview, standing: &Standing) -> String {
    match standing {
        Standing::Asking(asked) if interview.is_filing() => {
            paint(WARN, "The plan cannot be filed while this question is open.\n\n") + &question(asked)
        }
        Standing::Asking(asked) => question(asked),
        Standing::Resting(found) if found.passes() => tree(&found.items) + &assumptions(interview),
        Standing::Resting(found) => paint(PLAIN, found.refusal("The plan is not complete yet") + "\n"),
        Standing::Refused(found) => {
            paint(WARN, found.refusal("The plan cannot be filed, and is kept as a draft") + "\n")
        }
        Standing::Filed(filed) => {
            let spent = interview.spent().describe().map(|it| paint(DIM, format!("Planning used {it}.\n")));
            let before = assumptions(interview) + &spent.unwrap_or_default();
            format!(
                "{before}{}{}",
                if before.is_empty() { "" } else { "\n" },
                render::filed(filed).lines().map(fitted).collect::<String>()
            )
        }
    }
}

/// A draft's parts have no ids yet, and their readiness waits for the gate.
fn tree(items: &[Item]) -> String {
    let line = |(item, depth): (&Item, usize)| {
        format!(
            "{}{} {}\n",
            "  ".repeat(depth + 1),
            paint(DIM, item.kind),
            paint(BOLD, text::headline(&item.title, 80))
        )
    };
    render::with_depths(items).map(line).collect()
}

fn assumptions(interview: &Interview) -> String {
    let lines = interview.draft().background.assumptions.iter().map(|it| wrapped(PLAIN, "  - ", it));
    Some(lines.collect::<String>())
        .filter(|it| !it.is_empty())
        .map(|it| format!("Assumed:\n{it}"))
        .unwrap_or_default()
}

pub(super) fn question(asked: &Decision) -> String {
    let mut out = wrapped(BOLD, "", &asked.text);
    for (choice, number) in asked.choices.iter().zip(1..) {
        let lead = format!("  {number}. ");
        if asked.recommended == Some(number) {
            out += &wrapped(GOOD, &lead, &format!("{choice} (recommended)"));
            out += &wrapped(DIM, &" ".repeat(lead.len()), &asked.why);
        } else {
            out += &wrapped(PLAIN, &lead, choice);
        }
    }
    out
}

/// What the person at the terminal can do now.
pub(super) fn keys(interview: &Interview, standing: &Standing) -> String {
    let keys = match standing {
        Standing::Asking(Decision { recommended: Some(number), .. }) => {
            format!("Enter takes {number}, or type a number or your own answer")
        }
        Standing::Asking(asked) if asked.choices.is_empty() => "Type your answer".to_owned(),
        Standing::Asking(_) => "Type a number or your own answer".to_owned(),
        Standing::Resting(found) if found.passes() => {
            "/done files it, /plan shows it, or say what to change".to_owned()
        }
        _ => "/done has the agent mend what it can, or say what to change".to_owned(),
    };
    let spent = interview.spent();
    let tokens = Some(spent.tokens()).filter(|&it| it > 0).map(|it| text::tokens(it) + " tokens");
    let parts = [Some(keys), Some("/help".to_owned()), tokens, spent.cost_usd.map(text::dollars)];
    format!("\n{}", wrapped(DIM, "", &parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")))
}

/// For someone with no terminal.
pub(super) fn report(interview: &Interview, now: &Standing, overlapping: &[Item]) -> String {
    let said = remarks(last_exchange(interview)) + &standing(interview, now);
    let resume = format!("ptln plan --resume {}", short_id(&interview.draft().id));
    let next = match now {
        Standing::Filed(_) => return said,
        Standing::Asking(_) => {
            format!("`{resume} \"<answer>\"` goes on. An answer is words, a number or /quick")
        }
        _ => format!("`{resume} /done` completes and files it, and `{resume} \"<words>\"` changes it"),
    };
    let spent = interview.spent().describe().map(|it| format!(" So far: {it}.")).unwrap_or_default();
    format!("{said}{}\n{next}.{spent}\n", overlaps(overlapping))
}

/// Of an interview whose draft has not been filed.
pub(super) fn json(interview: &Interview, standing: &Standing, overlaps: &[Item]) -> Value {
    let (asked, found) = match standing {
        Standing::Asking(asked) => (Some(asked), None),
        Standing::Resting(found) | Standing::Refused(found) => (None, Some(found)),
        Standing::Filed(_) => (None, None),
    };
    let said = last_exchange(interview).first().filter(|it| it.speaker == Speaker::Agent);
    let mut value = super::super::json::draft(interview.draft());
    value["message"] = json!(said.map(|it| &it.text));
    value["question"] = asked.map(question_json).into();
    value["missing"] = json!(found.map(|it| &it.lacks));
    value["assumptions"] = json!(interview.draft().background.assumptions);
    value["overlaps"] = overlaps.iter().map(|it| json!({"id": it.id, "title": it.title})).collect();
    value["started"] = false.into();
    value
}

pub(super) fn question_json(asked: &Decision) -> Value {
    json!({"text": asked.text, "choices": asked.choices, "recommended": asked.recommended, "why": asked.why})
}

/// A line of the filing's report. Commands, and lines that name one, stay whole for copying and approving.
fn fitted(line: &str) -> String {
    let words = line.trim_start_matches(' ');
    match words.is_empty() || words.starts_with(['$', '>']) || words.contains("`ptln ") {
        true => paint(PLAIN, line) + "\n",
        false => wrapped(PLAIN, &line[..line.len() - words.len()], words),
    }
}

/// `words` after `lead`, with further lines standing under the first.
pub(super) fn wrapped(style: Style, lead: &str, words: &str) -> String {
    if words.is_empty() {
        return String::new();
    }
    let (indent, words) = (" ".repeat(lead.len()), text::printable(words));
    let options = textwrap::Options::new(textwrap::termwidth().clamp(20, WIDEST)).break_words(false);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    paint(style, textwrap::fill(&words, options.initial_indent(lead).subsequent_indent(&indent))) + "\n"
}
