//! What a person or an agent adds to a plan.

use ptln_vocabulary::{Criterion, Draft, ItemKind, Outline, Question};
use serde::Deserialize;

use crate::Error;
use crate::written::{decided, filled};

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
    /// Assumptions that no longer hold, by their text.
    pub withdrawn: Vec<String>,
}

/// It names its question by number, from 1, or by part of its text.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Answer {
    pub index: Option<usize>,
    pub question: Option<String>,
    pub answer: String,
}

impl Note {
    /// `outline` with what this gives in place of what it had.
    pub(crate) fn over(self, mut outline: Outline) -> Outline {
        // What was to prove one task would be held against the parts that it is split into.
        let was_task = outline.children.is_empty() && outline.kind.unwrap_or_default() == ItemKind::Task;
        if was_task && self.children.as_ref().is_some_and(|parts| !parts.is_empty()) {
            (outline.criteria, outline.targets) = (Vec::new(), Vec::new());
        }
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
        for withdrawn in std::mem::take(&mut self.withdrawn) {
            let Some(at) = background.assumptions.iter().position(|it| it.eq_ignore_ascii_case(&withdrawn))
            else {
                let hint = format!("Give one of {:?} exactly. Nothing was saved", background.assumptions);
                return Err(Error::refused("What is withdrawn is not an assumption of this plan", hint));
            };
            background.assumptions.remove(at);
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
        question.answer = decided(Some(self.answer)).or(question.answer.take());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn an_assumption_is_withdrawn_by_its_text() {
        let mut draft = Draft::default();
        let mut note = |written: Value| Note::from_json(written).unwrap().apply_to(&mut draft);
        note(json!({"assumptions": ["In cents", "No tax"]})).unwrap();
        note(json!({"withdraw": ["In pounds"]})).unwrap_err();
        note(json!({"withdraw": ["in cents"], "assumptions": ["In euros"]})).unwrap();
        assert_eq!(draft.background.assumptions, ["No tax", "In euros"]);
    }

    #[test]
    fn a_task_that_is_split_loses_its_own_proof_and_a_feature_keeps_it() {
        for (kind, kept) in [(Value::Null, 0), (json!("feature"), 1)] {
            let notes = [json!({"kind": kind, "targets": "a", "criteria": ["c"]}), json!({"children": [{}]})];
            let over = |outline, written| Note::from_json(written).unwrap().over(outline);
            let outline = notes.into_iter().fold(Outline::default(), over);
            assert_eq!((outline.criteria.len(), outline.targets.len()), (kept, kept));
        }
    }
}
