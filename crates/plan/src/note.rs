//! What a person or an agent adds to a plan, and how it is read from JSON.
//!
//! Unknown keys are refused, since a misspelt `open_questions` would let a plan past the gate.

use ptln_vocabulary::{Criterion, Draft, ItemKind, Outline, Question, Readiness, text};
use serde::Deserialize;
use serde_json::Value;

use crate::Error;

pub(crate) const MAX_ITEMS: usize = 20_000;
const MAX_DEPTH: usize = 3;
const MAX_LIST: usize = 200;
const MAX_TEXT_BYTES: usize = 256 << 10;

/// Questions and assumptions are added to those that a draft has. Whatever else is given replaces what was there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Note {
    pub key: Option<String>,
    pub kind: Option<ItemKind>,
    pub title: Option<String>,
    pub document: Option<String>,
    pub targets: Option<Vec<String>>,
    pub criteria: Option<Vec<Criterion>>,
    pub depends_on: Option<Vec<String>>,
    pub readiness: Option<u8>,
    pub readiness_note: Option<String>,
    pub children: Option<Vec<Outline>>,
    pub questions: Vec<Question>,
    pub answers: Vec<Answer>,
    pub assumptions: Vec<String>,
}

/// It names its question by number, from 1, or by part of its text.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Answer {
    pub index: Option<usize>,
    pub question: Option<String>,
    pub answer: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    #[serde(alias = "id")]
    key: Option<Name>,
    kind: Option<String>,
    title: Option<String>,
    document: Option<String>,
    #[serde(alias = "target")]
    targets: Option<Names>,
    #[serde(alias = "criteria")]
    acceptance_criteria: Option<Vec<Value>>,
    #[serde(alias = "after")]
    depends_on: Option<Names>,
    readiness: Option<u8>,
    readiness_note: Option<String>,
    children: Option<Vec<Value>>,
    open_questions: Option<Vec<WrittenQuestion>>,
    answers: Option<Vec<Answer>>,
    assumptions: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a number")]
enum Name {
    Text(String),
    Number(u32),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum Names {
    Many(Vec<Name>),
    One(Name),
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a question is a string, or has `question` and `answer`")]
enum WrittenQuestion {
    Open(String),
    Full {
        #[serde(alias = "text")]
        question: String,
        answer: Option<String>,
    },
}

impl Name {
    fn text(self) -> String {
        match self {
            Self::Text(text) => text.trim().to_owned(),
            Self::Number(number) => number.to_string(),
        }
    }
}

impl Names {
    fn list(self) -> Vec<String> {
        let names = match self {
            Self::Many(names) => names,
            Self::One(name) => vec![name],
        };
        names.into_iter().map(Name::text).filter(|name| !name.is_empty()).collect()
    }
}

impl Note {
    pub fn parse(json: &str) -> Result<Self, String> {
        Self::from_json(serde_json::from_str(json).map_err(|error| format!("it is not JSON: {error}"))?)
    }

    /// The questions, answers and assumptions of every part are gathered at the top.
    pub fn from_json(value: Value) -> Result<Self, String> {
        Self::read(value, 1, &mut 0)
    }

    fn read(value: Value, depth: usize, count: &mut usize) -> Result<Self, String> {
        *count += 1;
        let limits = [
            (value.is_object(), "it is not an object with a title and a document".to_owned()),
            (depth <= MAX_DEPTH, "a plan has three levels at most: epic, feature and task".to_owned()),
            (*count <= MAX_ITEMS, format!("a plan has at most {MAX_ITEMS} items")),
        ];
        limits.into_iter().try_for_each(|(holds, rule)| holds.then_some(()).ok_or(rule))?;
        let written: Written =
            serde_json::from_value(value).map_err(|error| text::headline(&error.to_string(), 300))?;
        let kind =
            filled(written.kind).map(|word| word.parse().map_err(|_| "its kind is epic, feature or task"));
        let criteria =
            written.acceptance_criteria.map(|all| all.into_iter().zip(1..).map(criterion).collect());
        let mut note = Self {
            key: filled(written.key.map(Name::text)),
            kind: kind.transpose()?,
            title: filled(written.title).map(|title| one_line(&title)),
            document: written.document.map(|document| text::normalise(&document).trim().to_owned()),
            targets: written.targets.map(Names::list),
            criteria: Option::<Result<_, String>>::transpose(criteria)?,
            depends_on: written.depends_on.map(Names::list),
            readiness: written.readiness,
            readiness_note: filled(written.readiness_note),
            children: None,
            questions: written.open_questions.into_iter().flatten().filter_map(question).collect(),
            answers: written.answers.unwrap_or_default(),
            assumptions: written
                .assumptions
                .into_iter()
                .flatten()
                .filter_map(|it| filled(Some(it)))
                .collect(),
        };
        if let Some(children) = written.children {
            let mut outlines = Vec::new();
            for (child, number) in children.into_iter().zip(1..) {
                let mut child = Self::read(child, depth + 1, count)
                    .map_err(|reason| format!("part {number}: {reason}"))?;
                note.questions.append(&mut child.questions);
                note.answers.append(&mut child.answers);
                note.assumptions.append(&mut child.assumptions);
                outlines.push(child.over(Outline::default()));
            }
            note.children = Some(outlines);
        }
        note.check_limits().map(|()| note)
    }

    fn check_limits(&self) -> Result<(), String> {
        let lists = [&self.targets, &self.depends_on].map(|list| list.as_ref().map_or(0, Vec::len));
        let others =
            [self.criteria.as_ref().map_or(0, Vec::len), self.questions.len(), self.assumptions.len()];
        if lists.into_iter().chain(others).any(|length| length > MAX_LIST) {
            return Err(format!("a list in it has more than {MAX_LIST} entries"));
        }
        if self.readiness.is_some_and(|score| score > Readiness::BEST) {
            return Err(format!("its readiness is from 1 to {}", Readiness::BEST));
        }
        let answers = self.answers.iter().map(|it| &it.answer);
        let questions = self.questions.iter().flat_map(|it| it.answer.iter().chain([&it.text]));
        let texts = [&self.title, &self.document, &self.readiness_note].into_iter().flatten();
        let bytes: usize =
            texts.chain(answers).chain(questions).chain(&self.assumptions).map(String::len).sum();
        (bytes <= MAX_TEXT_BYTES).then_some(()).ok_or("it has more than 256 KiB of text".to_owned())
    }

    /// `outline` with what this gives in place of what it had.
    pub(crate) fn over(self, outline: Outline) -> Outline {
        Outline {
            key: self.key.or(outline.key),
            kind: self.kind.or(outline.kind),
            title: self.title.unwrap_or(outline.title),
            document: self.document.unwrap_or(outline.document),
            targets: self.targets.unwrap_or(outline.targets),
            criteria: self.criteria.unwrap_or(outline.criteria),
            depends_on: self.depends_on.unwrap_or(outline.depends_on),
            readiness: self.readiness.or(outline.readiness),
            readiness_note: self.readiness_note.or(outline.readiness_note),
            children: self.children.unwrap_or(outline.children),
        }
    }

    pub(crate) fn apply_to(mut self, draft: &mut Draft) -> Result<(), Error> {
        let background = &mut draft.background;
        for new in std::mem::take(&mut self.questions) {
            match background.questions.iter_mut().find(|old| old.text.eq_ignore_ascii_case(&new.text)) {
                Some(old) => old.answer = new.answer.or(old.answer.take()),
                None => background.questions.push(new),
            }
        }
        for answer in std::mem::take(&mut self.answers) {
            answer.close_one_of(&mut background.questions)?;
        }
        for assumption in std::mem::take(&mut self.assumptions) {
            if !background.assumptions.contains(&assumption) {
                background.assumptions.push(assumption);
            }
        }
        draft.outline = self.over(std::mem::take(&mut draft.outline));
        Ok(())
    }

    pub(crate) fn commands(&self) -> Vec<String> {
        fn of(criteria: &[Criterion], children: &[Outline]) -> Vec<String> {
            let below = children.iter().flat_map(|child| of(&child.criteria, &child.children));
            criteria.iter().filter_map(|it| it.command.clone()).chain(below).collect()
        }
        of(self.criteria.as_deref().unwrap_or_default(), self.children.as_deref().unwrap_or_default())
    }
}

impl Answer {
    /// An empty answer closes nothing.
    fn close_one_of(self, questions: &mut [Question]) -> Result<(), Error> {
        let part = filled(self.question).map(|part| part.to_lowercase());
        let is_meant = |(question, number): &(&mut Question, usize)| match (self.index, &part) {
            (Some(index), _) => index == *number,
            (None, Some(part)) => question.text.to_lowercase().contains(part),
            (None, None) => question.answer.is_none(),
        };
        let mut meant: Vec<_> = questions.iter_mut().zip(1..).filter(is_meant).collect();
        if meant.len() > 1 {
            meant.retain(|(question, _)| question.answer.is_none());
        }
        let Ok([(question, _)]) = <[_; 1]>::try_from(meant) else {
            let hint = "Name it by its number, from 1. Nothing was saved";
            return Err(Error::refused("An answer does not match exactly one question", hint));
        };
        question.answer = filled(Some(self.answer)).or(question.answer.take());
        Ok(())
    }
}

/// A bare string is for the reviewer.
fn criterion((mut written, number): (Value, usize)) -> Result<Criterion, String> {
    if let Value::String(text) = written {
        written = serde_json::json!({"text": text});
    }
    if let Some(fields) = written.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    let criterion =
        ptln_gate::parse_criterion(written).map_err(|why| format!("criterion {number}: {why}"))?;
    Ok(Criterion { task: None, command: criterion.command.as_deref().map(text::normalise), ..criterion })
}

fn question(written: WrittenQuestion) -> Option<Question> {
    let (text, answer) = match written {
        WrittenQuestion::Open(text) => (text, None),
        WrittenQuestion::Full { question, answer } => (question, answer),
    };
    Some(Question { text: filled(Some(text))?, answer: filled(answer) })
}

fn filled(text: Option<String>) -> Option<String> {
    text.map(|it| text::normalise(&it).trim().to_owned()).filter(|it| !it.is_empty())
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
