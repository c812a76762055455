//! An interview as text and as JSON.

use std::cell::Cell;
use std::time::Duration;

use anstyle::Style;
use indicatif::{ProgressBar, ProgressStyle};
use ptln_line::{Progress, Watcher};
use ptln_plan::interview::{Interview, Page, Standing};
use ptln_plan::{Planner, render};
use ptln_vocabulary::{Decision, Draft, Item, Message, Speaker, Usage, short_id, text};
use serde_json::{Value, json};

use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::hosting::is_interactive;
use crate::ui::{self, BOLD, DIM, GOOD, HINT, PLAIN, WARN, paint};

const WIDEST: usize = 100;

/// A moving line of what the agent is doing, for how long, and what the interview has spent.
pub(super) struct Thinking<'a> {
    cx: &'a Context,
    bar: ProgressBar,
    has_acted: Cell<bool>,
}

impl<'a> Thinking<'a> {
    pub(super) fn new(cx: &'a Context, interview: &Interview) -> Self {
        let style =
            ProgressStyle::with_template("{spinner:.cyan} {elapsed:.dim} {prefix:.dim}{wide_msg:.dim}");
        let bar = if is_interactive(cx) { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
        let bar = bar.with_style(style.expect("the template is fixed and valid"));
        bar.set_message(format!("{} is thinking", agent_of(interview)));
        bar.enable_steady_tick(Duration::from_millis(120));
        Self { cx, bar, has_acted: Cell::new(false) }
    }
}

impl Watcher for Thinking<'_> {
    fn see(&self, progress: Progress<'_>) {
        match progress {
            Progress::Notice(notice) => self.bar.suspend(|| self.cx.ui.note(text::headline(notice, 300))),
            Progress::Spent(spent) => {
                self.bar.set_prefix(format!("{} tokens · ", text::tokens(spent.tokens())))
            }
            // Its words are mostly the JSON of its reply.
            Progress::Activity(_, line) => match line.strip_prefix("> ").or(line.strip_prefix("! ")) {
                Some(action) => {
                    self.has_acted.set(true);
                    self.bar.set_message(text::headline(action, 200));
                }
                None if self.has_acted.take() => self.bar.set_message("writing"),
                None => {}
            },
            _ => {}
        }
    }
}

impl Drop for Thinking<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn agent_of(interview: &Interview) -> &'static str {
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
        Standing::Resting(found) if found.passes() => {
            let assumed = interview.draft().background.assumptions.iter();
            let assumed: String = assumed.map(|it| wrapped(DIM, "Assumed: ", it)).collect();
            paint(PLAIN, render::outline(&found.items)) + &assumed
        }
        Standing::Resting(found) => paint(PLAIN, found.refusal("The plan is not complete yet") + "\n"),
        Standing::Refused(found) => {
            paint(WARN, found.refusal("The plan cannot be filed, and is kept as a draft") + "\n")
        }
        Standing::Filed(filed) => {
            let assumed = interview.draft().background.assumptions.iter();
            let assumed: String = assumed.map(|it| wrapped(PLAIN, "Assumed: ", it)).collect();
            let spent = interview.spent().describe().map(|it| paint(DIM, format!("Planning used {it}.\n")));
            let before = assumed + &spent.unwrap_or_default();
            format!(
                "{before}{}{}",
                if before.is_empty() { "" } else { "\n" },
                paint(PLAIN, render::filed(filed))
            )
        }
    }
}

fn question(asked: &Decision) -> String {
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
        _ => "/done has the agent complete it, or say what to change".to_owned(),
    };
    let Usage { cost_usd, .. } = interview.spent();
    let tokens = Some(interview.spent().tokens()).filter(|&it| it > 0).map(|it| text::tokens(it) + " tokens");
    let parts = [Some(keys), Some("/help".to_owned()), tokens, cost_usd.map(text::dollars)];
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

fn question_json(asked: &Decision) -> Value {
    json!({"text": asked.text, "choices": asked.choices, "recommended": asked.recommended, "why": asked.why})
}

/// Prints all that was said about a draft, or about the plan that an item is part of.
pub(in super::super) async fn conversation(cx: &Context, planner: &Planner, id: &str) -> CommandResult {
    let (room, mut messages) = (planner.room_of(planner.find(id).await?).await?, Vec::new());
    while let page @ [_, ..] = &planner.conversation(&room, Page::After(messages.len() as u64)).await?[..] {
        messages.extend_from_slice(page);
    }
    let json = |it: &Message| {
        let (question, tokens) = (it.question.as_ref().map(question_json), it.usage.tokens());
        json!({"seq": it.seq, "at": it.at, "speaker": it.speaker, "from": it.from, "text": it.text,
            "question": question, "tokens": tokens, "cost_usd": it.usage.cost_usd})
    };
    cx.ui.report_each(&messages, json, |it| {
        let (from, at) = (paint(HINT, &it.from), paint(DIM, ui::local_time(it.at)));
        let asked = it.question.as_ref().map(question).unwrap_or_default();
        format!("{from}  {at}\n{}{asked}\n", wrapped(PLAIN, "", &it.text))
    });
    if messages.is_empty() {
        cx.ui.note("It was not planned in an interview");
    }
    Ok(Exit::Done)
}

/// `words` after `lead`, with further lines standing under the first.
fn wrapped(style: Style, lead: &str, words: &str) -> String {
    if words.is_empty() {
        return String::new();
    }
    let (indent, words) = (" ".repeat(lead.len()), text::printable(words));
    let options = textwrap::Options::new(textwrap::termwidth().clamp(20, WIDEST)).break_words(false);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    paint(style, textwrap::fill(&words, options.initial_indent(lead).subsequent_indent(&indent))) + "\n"
}
