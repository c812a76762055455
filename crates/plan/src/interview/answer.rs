//! What a person means by what they type.

use ptln_vocabulary::{Decision, Draft, text};

use super::history::{Directive, History, is_question};
use crate::Error;

/// Those that only a terminal acts on.
const OTHER_COMMANDS: [&str; 4] = ["/plan", "/help", "/quit", "/exit"];

/// Whether it is a slash and one word, or starts with a command. `/api needs a version` is neither.
pub fn is_command(typed: &str) -> bool {
    let typed = typed.trim().to_lowercase();
    let first = typed.split_whitespace().next().unwrap_or_default().trim_end_matches([',', '.', '!']);
    typed.strip_prefix('/').is_some_and(|rest| rest.chars().all(char::is_alphabetic))
        || first.parse::<Directive>().is_ok()
        || OTHER_COMMANDS.contains(&first)
}

/// Gives `typed` as it is understood, and closes the question in `draft` that it answers.
pub(super) fn hear(typed: &str, history: &History, draft: &mut Draft) -> Result<String, Error> {
    let (typed, pending) = (text::normalise(typed), history.pending(draft));
    let (said, answer) = match (typed.trim(), typed.trim().to_lowercase().parse::<Directive>()) {
        (_, Ok(Directive::Quick)) => (Directive::Quick.to_string(), pending.map(left_to_agent)),
        (_, Ok(directive)) => (directive.to_string(), None),
        ("", _) => {
            let nothing = || Error::refused("There is no recommendation to take", "Type an answer");
            let taken = pending.and_then(Decision::recommendation).ok_or_else(nothing)?;
            (taken.to_owned(), Some(taken.to_owned()))
        }
        (words, _) if is_command(words) => {
            return Err(Error::refused(
                format!("`{}` is not an answer, and nothing was recorded", text::headline(words, 40)),
                "Give /quick, /deep or /done by itself, or start with another word",
            ));
        }
        // It was meant for a question, and perhaps for one that it has answered already.
        (words, _) if pending.is_none() && words.parse::<u8>().is_ok() => {
            return Err(Error::refused(
                "No question is waiting for a number",
                "Carry on with no answer, or use words",
            ));
        }
        (words, _) => match pending.map(|asked| chosen(words, asked)).transpose()?.flatten() {
            Some(choice) => (choice.to_owned(), Some(choice.to_owned())),
            None => (words.to_owned(), (!is_question(words)).then(|| words.to_owned())),
        },
    };
    let mut questions = draft.background.questions.iter_mut();
    if let Some(question) = pending.and_then(|asked| questions.find(|it| it.text == asked.text)) {
        question.answer = answer;
    }
    Ok(said)
}

/// The choice that `words` name, if they are not an answer of their own. `2.` is always the second.
fn chosen<'a>(words: &str, asked: &'a Decision) -> Result<Option<&'a str>, Error> {
    let Ok(number) = words.trim_end_matches(['.', ')']).parse::<usize>() else {
        return Ok(asked.choices.iter().find(|it| it.eq_ignore_ascii_case(words)).map(String::as_str));
    };
    let reads_so = |(choice, _): &(&String, usize)| choice.split_whitespace().next() == Some(words);
    let mut alike = asked.choices.iter().zip(1..).filter(reads_so);
    let is_amount =
        |choice: &String| choice.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_numeric);
    match (asked.choice(number), alike.find(|&(_, at)| at != number)) {
        (Some(numbered), Some((other, at))) if !words.ends_with(['.', ')']) => Err(Error::refused(
            format!("{number} could be choice {number} or choice {at}, and nothing was recorded"),
            format!("Type `{at}.` for \"{other}\", or `{number}.` for \"{numbered}\""),
        )),
        (None, _) if !asked.choices.is_empty() && !asked.choices.iter().any(is_amount) => {
            Err(Error::refused(
                format!("There is no choice {number}"),
                format!("Type a number up to {}, or answer in words", asked.choices.len()),
            ))
        }
        (numbered, _) => Ok(numbered),
    }
}

/// The answer that a person gives to the question before them by saying `/quick`.
fn left_to_agent(question: &Decision) -> String {
    match question.recommendation() {
        Some(choice) => format!("{choice} (the recommendation, taken with /quick)"),
        None => "Left to the planner's assumptions, with /quick".to_owned(),
    }
}
