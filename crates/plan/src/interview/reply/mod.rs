//! Reading the planning agent's reply, however it is dressed, and taking from it only what an agent may say.

mod objects;
#[cfg(test)]
mod tests;

use ptln_vocabulary::{Decision, Question, text};
use serde_json::{Map, Value};

use crate::Note;

const MAX_REPLY_BYTES: usize = 2 << 20;
/// Of what the person is to read.
const MAX_SPOKEN_BYTES: usize = 32 << 10;

const MESSAGE: &[&str] = &["message"];
const QUESTION: &[&str] = &["question", "questions"];
const PLAN: &[&str] = &["plan", "note"];
const READ: &[&str] = &["read"];
/// Those that are also understood beside `plan`.
const PLAN_KEYS: [&str; 11] = [
    "title",
    "document",
    "targets",
    "acceptance_criteria",
    "children",
    "depends_on",
    "readiness",
    "readiness_note",
    "assumptions",
    "open_questions",
    "withdraw",
];
/// Commentary that models add to a plan. Any other unknown key may be a misspelling, and is refused.
const ASIDES: [&str; 9] =
    ["summary", "risks", "notes", "rationale", "reasoning", "comment", "status", "estimate", "priority"];

type Fields = Map<String, Value>;

#[derive(Debug, PartialEq)]
pub(super) struct Said {
    pub(super) message: String,
    pub(super) question: Option<Decision>,
    /// It closes no question.
    pub(super) note: Note,
    /// The note's open questions, with their choices.
    pub(super) later: Vec<Decision>,
    /// Whether the note's assumptions are all that there are now.
    pub(super) replaces_assumptions: bool,
    /// The files that it wants to be shown before it says anything else.
    pub(super) to_read: Vec<String>,
}

/// The error is for the agent to mend.
pub(super) fn read(reply: &str) -> Result<Said, String> {
    if reply.len() > MAX_REPLY_BYTES {
        return Err("it is longer than 2 MiB".to_owned());
    }
    let (start, mut fields) = last_block(reply)?;
    let prose = reply[..start].trim_end();
    let prose = prose.rfind("```").filter(|&at| !prose[at..].contains('\n')).map_or(prose, |at| &prose[..at]);
    let message = words(take(&mut fields, MESSAGE)).unwrap_or_else(|| text::tail(prose, 4000).to_owned());
    let paths = take(&mut fields, READ).as_array().cloned().unwrap_or_default().into_iter().filter_map(words);
    let mut to_read: Vec<_> = paths.map(|path| path.trim_start_matches("./").to_owned()).collect();
    let mut questions = questions(&mut fields)?.into_iter();
    let (question, (mut note, replaces_assumptions)) = (questions.next(), note(fields)?);
    let mut later: Vec<_> =
        note.questions.iter().map(|it| Decision { text: it.text.clone(), ..Decision::default() }).collect();
    for extra in questions {
        note.questions.push(Question { text: extra.text.clone(), answer: None });
        later.insert(0, extra);
    }

    let asked = question.iter().chain(&later).flat_map(|it| it.choices.iter().chain([&it.text, &it.why]));
    if asked.chain([&message]).map(String::len).sum::<usize>() > MAX_SPOKEN_BYTES {
        return Err("its message and question are longer than 32 KiB".to_owned());
    }
    // Beside a question or a plan, it more likely lists what has been read.
    if question.is_some() || note != Note::default() {
        to_read.clear();
    } else if message.is_empty() && to_read.is_empty() {
        return Err("its JSON block says nothing".to_owned());
    }
    Ok(Said { message, question, note, later, replaces_assumptions, to_read })
}

/// A broken block is never passed over for an earlier one, or for one of its own parts.
///
/// An object with only a `message` may be quoted in prose, so it never displaces a block that looks more like a reply.
fn last_block(reply: &str) -> Result<(usize, Fields), String> {
    let keys = [MESSAGE, QUESTION, PLAN, READ].concat();
    let (mut last, mut is_broken) = (Err("it has no JSON block with a `message`".to_owned()), false);
    let mut likeness_of_last = 0;
    for (start, json) in objects::objects(reply) {
        let before = reply[..start].trim_end().trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let is_fenced = before.ends_with("```");
        let plans = [QUESTION, PLAN, READ].concat().iter().any(|key| json.contains(&format!("\"{key}\"")));
        let likeness = u8::from(is_fenced) + u8::from(plans);
        if !is_broken && !plans && likeness < likeness_of_last {
            continue;
        }
        match serde_json::from_str::<Fields>(&json) {
            Ok(fields) => {
                let telling = if is_broken { MESSAGE } else { &keys };
                if telling.iter().any(|&key| fields.contains_key(key)) {
                    (last, is_broken, likeness_of_last) = (Ok((start, fields)), false, likeness);
                }
            }
            Err(error) if !is_broken && keys.iter().any(|key| json.contains(&format!("\"{key}\""))) => {
                (last, is_broken) = (Err(format!("its JSON block is malformed ({error})")), true);
            }
            Err(_) => {}
        }
    }
    last
}

/// With whether it gives the assumptions whole.
fn note(mut fields: Fields) -> Result<(Note, bool), String> {
    let mut plan = match take(&mut fields, PLAN) {
        Value::Object(plan) => plan,
        Value::Null => Fields::new(),
        _ => return Err("its `plan` is not an object".to_owned()),
    };
    for (key, value) in fields.into_iter().filter(|(key, _)| PLAN_KEYS.contains(&key.as_str())) {
        plan.entry(key).or_insert(value);
    }
    drop_asides(&mut plan);
    let is_blank_form = ["title", "document"].iter().any(|&key| plan.get(key).is_some_and(|it| it == ""));
    let has_assumptions =
        plan.get("assumptions").is_some_and(|it| is_filled(it) || it.is_array() && !is_blank_form);
    let mut note = Note::from_json(plan.into()).map_err(|reason| format!("in its `plan`, {reason}"))?;
    note.answers.clear();
    note.questions.iter_mut().for_each(|question| question.answer = None);
    // The kind at the top is the person's to fix, and otherwise follows from the tree.
    note.kind = None;
    // A form that was left blank means no change.
    note.document.take_if(|document| document.is_empty());
    if note.criteria.as_ref().is_none_or(Vec::is_empty) && note.children.as_ref().is_none_or(Vec::is_empty) {
        (note.criteria, note.children) = (None, None);
        note.targets.take_if(|targets| targets.is_empty());
    }
    Ok((note, has_assumptions))
}

fn drop_asides(part: &mut Fields) {
    part.retain(|key, _| !ASIDES.contains(&key.as_str()));
    let children = part.get_mut("children").and_then(Value::as_array_mut).into_iter().flatten();
    children.filter_map(Value::as_object_mut).for_each(drop_asides);
}

fn questions(fields: &mut Fields) -> Result<Vec<Decision>, String> {
    let all = match take(fields, QUESTION) {
        Value::Array(all) => all,
        one => vec![one],
    };
    let read = |written| match written {
        Value::Object(mut own) if own.values().any(is_filled) => {
            let text = words(take(&mut own, &["text", "question", "prompt"]))
                .ok_or("its `question` has no `text`")?;
            decision(text, &mut own).map(Some)
        }
        // Its choices may stand beside it.
        bare => words(bare).map(|text| decision(text, fields)).transpose(),
    };
    all.into_iter().map(read).filter_map(Result::transpose).collect()
}

fn decision(text: String, fields: &mut Fields) -> Result<Decision, String> {
    let (keys, written): (Vec<_>, Vec<_>) = match take(fields, &["choices", "options"]) {
        Value::Object(keyed) => {
            keyed.into_iter().map(|(key, value)| (key.clone(), labelled(key, value))).unzip()
        }
        listed => (Vec::new(), listed.as_array().cloned().unwrap_or_default()),
    };
    if written.len() > Decision::MAX_CHOICES {
        return Err(format!("its question has more than {} choices", Decision::MAX_CHOICES));
    }
    let marked = written.iter().position(|choice| choice["recommended"] == true);
    let choices: Option<Vec<_>> = written.into_iter().map(choice).collect();
    let choices = choices.ok_or("each of its `choices` must be a string with words in it")?;
    let named = take(fields, &["recommended", "recommendation"]);
    let by_number = |number: u64| (number as usize).checked_sub(1).filter(|&at| at < choices.len());
    let by_words = |named: String| {
        let is_named = |it: &String| it.split(" — ").chain([&**it]).any(|it| it.eq_ignore_ascii_case(&named));
        choices.iter().position(is_named).or_else(|| by_number(place(&named)?))
    };
    let by_key =
        words(named.clone()).and_then(|named| keys.iter().position(|it| it.eq_ignore_ascii_case(&named)));
    let at = by_key.or_else(|| by_number(named.as_u64()?)).or_else(|| by_words(words(named)?)).or(marked);
    let why = words(take(fields, &["why", "reason", "rationale"])).unwrap_or_default();
    Ok(Decision { text, choices, recommended: at.map(|at| at + 1), why })
}

/// The place, from 1, that `2`, `B` or `Option 2` names. Whoever says 0 counts from there.
fn place(named: &str) -> Option<u64> {
    let named = named.to_lowercase();
    let bare = named.trim_start_matches("option").trim_start_matches("choice");
    match bare.trim_matches(|c: char| !c.is_alphanumeric() && c != '-') {
        letter if matches!(letter.as_bytes(), [b'a'..=b'z']) => {
            Some(u64::from(letter.as_bytes()[0] - b'a') + 1)
        }
        number => number.parse().ok().map(|number: u64| number.max(1)),
    }
}

/// A key is a part of its choice, unless it only gives its place.
fn labelled(key: String, value: Value) -> Value {
    match value {
        Value::String(detail) if place(&key).is_none() => format!("{key} — {detail}").into(),
        value => value,
    }
}

fn choice(written: Value) -> Option<String> {
    let Value::Object(mut fields) = written else { return words(written) };
    let parts = [&["label", "text", "title"][..], &["description", "detail"]];
    let parts: Vec<_> = parts.into_iter().filter_map(|names| words(take(&mut fields, names))).collect();
    (!parts.is_empty()).then(|| parts.join(" — "))
}

/// The first of `names` that has something in it.
fn take(fields: &mut Fields, names: &[&str]) -> Value {
    names.iter().filter_map(|&name| fields.remove(name)).find(is_filled).unwrap_or_default()
}

fn is_filled(value: &Value) -> bool {
    !value.is_null() && value != "" && value.as_array().is_none_or(|all| !all.is_empty())
}

fn words(value: Value) -> Option<String> {
    let said = match value {
        Value::String(said) => text::normalise(&said).trim().to_owned(),
        Value::Number(number) => number.to_string(),
        _ => return None,
    };
    Some(said).filter(|said| !said.is_empty())
}
