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
const PLAN_KEYS: [&str; 10] = [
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
];

type Fields = Map<String, Value>;

#[derive(Debug, PartialEq)]
pub(super) struct Said {
    pub(super) message: String,
    pub(super) question: Option<Decision>,
    /// It closes no question.
    pub(super) note: Note,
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
    let (question, mut note) = (questions.next(), note(fields)?);
    note.questions.extend(questions.map(|later| Question { text: later.text, answer: None }));

    let asked = question.iter().flat_map(|it| it.choices.iter().chain([&it.text, &it.why]));
    let later = note.questions.iter().map(|it| &it.text);
    if asked.chain(later).chain([&message]).map(String::len).sum::<usize>() > MAX_SPOKEN_BYTES {
        return Err("its message and question are longer than 32 KiB".to_owned());
    }
    // Beside a question or a plan, it more likely lists what has been read.
    if question.is_some() || note != Note::default() {
        to_read.clear();
    } else if message.is_empty() && to_read.is_empty() {
        return Err("its JSON block says nothing".to_owned());
    }
    Ok(Said { message, question, note, to_read })
}

/// A broken block is never passed over for an earlier one, or for one of its own parts.
fn last_block(reply: &str) -> Result<(usize, Fields), String> {
    let keys = [MESSAGE, QUESTION, PLAN, READ].concat();
    let (mut last, mut is_broken) = (Err("it has no JSON block with a `message`".to_owned()), false);
    for (start, json) in objects::objects(reply) {
        match serde_json::from_str::<Fields>(&json) {
            Ok(fields) => {
                let telling = if is_broken { MESSAGE } else { &keys };
                if telling.iter().any(|&key| fields.contains_key(key)) {
                    (last, is_broken) = (Ok((start, fields)), false);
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

fn note(mut fields: Fields) -> Result<Note, String> {
    let mut plan = match take(&mut fields, PLAN) {
        Value::Object(plan) => plan,
        Value::Null => Fields::new(),
        _ => return Err("its `plan` is not an object".to_owned()),
    };
    for (key, value) in fields.into_iter().filter(|(key, _)| PLAN_KEYS.contains(&key.as_str())) {
        plan.entry(key).or_insert(value);
    }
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
    Ok(note)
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
    let written = take(fields, &["choices", "options"]).as_array().cloned().unwrap_or_default();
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
        choices.iter().position(is_named).or_else(|| by_number(named.parse().ok()?))
    };
    let at = named.as_u64().and_then(by_number).or_else(|| by_words(words(named)?)).or(marked);
    let why = words(take(fields, &["why", "reason", "rationale"])).unwrap_or_default();
    Ok(Decision { text, choices, recommended: at.map(|at| at + 1), why })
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
