//! Reading a [`Note`] from JSON.
//!
//! Unknown keys are refused, since a misspelt `open_questions` would let a plan past the gate.

use ptln_vocabulary::{Criterion, Outline, Question, Readiness, text};
use serde::Deserialize;
use serde_json::Value;

use crate::{Answer, Note};

pub(crate) const MAX_ITEMS: usize = 20_000;
const MAX_DEPTH: usize = 3;
const MAX_LIST: usize = 200;
const MAX_TEXT_BYTES: usize = 256 << 10;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with a title and a document")]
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
    readiness: Option<Value>,
    readiness_note: Option<String>,
    children: Option<Vec<Written>>,
    open_questions: Option<Vec<WrittenQuestion>>,
    answers: Option<Vec<Answer>>,
    assumptions: Option<Names>,
    withdraw: Option<Names>,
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
        serde_json::from_str::<serde::de::IgnoredAny>(json)
            .map_err(|error| format!("it is not JSON: {error}"))?;
        // Not by way of a `Value`, in which the last of two equal keys would hide the first.
        Self::from_parser(&mut serde_json::Deserializer::from_str(json), json.trim_start().starts_with('{'))
    }

    /// The questions, answers and assumptions of every part are gathered at the top.
    pub fn from_json(value: Value) -> Result<Self, String> {
        Self::from_parser(&value, value.is_object())
    }

    fn from_parser<'de>(parser: impl serde::Deserializer<'de>, is_object: bool) -> Result<Self, String> {
        if !is_object {
            return Err("it is not an object with a title and a document".to_owned());
        }
        let written = serde_path_to_error::deserialize(parser)
            .map_err(|error| text::headline(&error.to_string(), 400))?;
        Self::read(written, 1, &mut 0)
    }

    fn read(written: Written, depth: usize, count: &mut usize) -> Result<Self, String> {
        *count += 1;
        let limits = [
            (depth <= MAX_DEPTH, "a plan has three levels at most: epic, feature and task".to_owned()),
            (*count <= MAX_ITEMS, format!("a plan has at most {MAX_ITEMS} items")),
        ];
        limits.into_iter().try_for_each(|(holds, rule)| holds.then_some(()).ok_or(rule))?;
        let score = |written: Value| {
            let score = (1..=Readiness::BEST).find(|&score| written == score);
            score.ok_or(format!("its readiness is a whole number from 1 to {}", Readiness::BEST))
        };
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
            readiness: written.readiness.map(score).transpose()?,
            readiness_note: filled(written.readiness_note),
            children: None,
            questions: written.open_questions.into_iter().flatten().filter_map(question).collect(),
            answers: written.answers.unwrap_or_default(),
            assumptions: sentences(written.assumptions),
            withdrawn: sentences(written.withdraw),
        };
        if let Some(children) = written.children {
            let mut outlines = Vec::new();
            for (child, number) in children.into_iter().zip(1..) {
                let mut child = Self::read(child, depth + 1, count)
                    .map_err(|reason| format!("part {number}: {reason}"))?;
                // Or two parts that ask the same would share an answer.
                let of_part = |text: &mut String| {
                    *text = format!("For \"{}\": {text}", child.title.as_deref().unwrap_or_default())
                };
                child
                    .questions
                    .iter_mut()
                    .map(|it| &mut it.text)
                    .chain(&mut child.assumptions)
                    .for_each(of_part);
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
        let answers = self.answers.iter().map(|it| &it.answer);
        let questions = self.questions.iter().flat_map(|it| it.answer.iter().chain([&it.text]));
        let texts = [&self.title, &self.document, &self.readiness_note].into_iter().flatten();
        let bytes: usize =
            texts.chain(answers).chain(questions).chain(&self.assumptions).map(String::len).sum();
        (bytes <= MAX_TEXT_BYTES).then_some(()).ok_or("it has more than 256 KiB of text".to_owned())
    }
}

fn sentences(written: Option<Names>) -> Vec<String> {
    written.into_iter().flat_map(Names::list).filter_map(|it| filled(Some(it))).collect()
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
    if criterion.command.as_ref().is_some_and(|command| command.contains('\0')) {
        return Err(format!("criterion {number}: its command has a NUL in it"));
    }
    Ok(Criterion { task: None, command: criterion.command.as_deref().map(text::normalise), ..criterion })
}

fn question(written: WrittenQuestion) -> Option<Question> {
    let (text, answer) = match written {
        WrittenQuestion::Open(text) => (text, None),
        WrittenQuestion::Full { question, answer } => (question, answer),
    };
    Some(Question { text: filled(Some(text))?, answer: decided(answer) })
}

pub(crate) fn decided(answer: Option<String>) -> Option<String> {
    let puts_off = |answer: &String| {
        matches!(answer.to_lowercase().trim_matches(['?', '.']), "" | "tbd" | "todo" | "tbc")
    };
    filled(answer).filter(|answer| !puts_off(answer))
}

pub(crate) fn filled(text: Option<String>) -> Option<String> {
    text.map(|it| text::normalise(&it).trim().to_owned()).filter(|it| !it.is_empty())
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
