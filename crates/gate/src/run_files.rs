//! The JSON files with which a person adds to one run's gate.

use ptln_vocabulary::{CheckPolicy, Criterion, Direction, ReviewLane};
use serde::Deserialize;
use serde_json::Value;

const MAX_ITEMS: usize = 1000;

/// Unknown keys are refused, since a misspelt `command` would leave a criterion unchecked.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenCriterion {
    text: String,
    verify: Option<String>,
    direction: Option<String>,
    command: Option<String>,
    withheld: bool,
    task: Option<u32>,
}

/// A list of criteria, bare or under `acceptance_criteria`.
pub fn parse_criteria(text: &str) -> Result<Vec<Criterion>, String> {
    let mut document: Value =
        serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"))?;
    let key = ["acceptance_criteria", "criteria"].into_iter().find(|key| document.get(key).is_some());
    let Value::Array(items) = key.map_or(document.clone(), |key| document[key].take()) else {
        return Err("it is not a list of criteria".to_owned());
    };
    if items.is_empty() || items.len() > MAX_ITEMS {
        return Err(format!("it must have from 1 to {MAX_ITEMS} criteria"));
    }
    let numbered = items.into_iter().zip(1..);
    numbered
        .map(|(item, n)| parse_criterion(item).map_err(|reason| format!("criterion {n}: {reason}")))
        .collect()
}

pub fn parse_criterion(item: Value) -> Result<Criterion, String> {
    let filled = |text: Option<String>| text.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
    let WrittenCriterion { text, verify, direction, command, withheld, task } =
        serde_json::from_value(item).map_err(|error| error.to_string())?;
    let command = filled(command);
    let direction =
        filled(direction).map(|word| word.parse().map_err(|_| "its direction is `acceptance` or `guard`"));
    if command.is_none() && verify.is_some_and(|how| how.trim().eq_ignore_ascii_case("executable check")) {
        return Err("it is an executable check with no command".to_owned());
    }
    if command.is_none() && withheld {
        return Err("it is withheld, but has no command".to_owned());
    }
    if command.is_none() && text.trim().is_empty() {
        return Err("it has neither text nor a command".to_owned());
    }
    Ok(Criterion {
        text,
        direction: direction.transpose()?.unwrap_or(Direction::Acceptance),
        command,
        withheld,
        task,
        collective: false,
    })
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Pipeline {
    checks: Vec<CheckPolicy>,
    lanes: Vec<WrittenLane>,
}

#[derive(Deserialize)]
struct WrittenLane {
    engine: String,
    model: Option<String>,
}

/// Policies for the repository's checks, and the reviewers.
pub fn parse_pipeline(text: &str) -> Result<(Vec<CheckPolicy>, Vec<ReviewLane>), String> {
    let Pipeline { checks, lanes } = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let lane = |WrittenLane { engine, model }| {
        let engine = engine.parse().map_err(|_| format!("`{engine}` is not an engine"))?;
        Ok(ReviewLane::Engine { engine, model: model.filter(|model: &String| !model.is_empty()) })
    };
    Ok((checks, lanes.into_iter().map(lane).collect::<Result<_, String>>()?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_criterion_that_would_go_unchecked_is_refused() {
        for (text, cause) in [
            (r#"[{"text": "x", "cmd": "true"}]"#, "criterion 1: unknown field `cmd`"),
            (r#"[{"text": "x", "verify": "Executable check"}]"#, "no command"),
            (r#"[{"command": "true", "direction": "up"}]"#, "`acceptance` or `guard`"),
            (r#"{"text": "x"}"#, "not a list"),
            ("[]", "from 1"),
        ] {
            assert!(parse_criteria(text).unwrap_err().contains(cause), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_command_comes_through_whole(command in "[!-~](?s).{0,40}[!-~]", wrapped: bool) {
            let list = serde_json::json!([{"command": command, "direction": "Guard"}]);
            let text = if wrapped { serde_json::json!({"acceptance_criteria": list}) } else { list }.to_string();
            let expected = Criterion { command: Some(command), direction: Direction::Guard, ..Criterion::default() };
            prop_assert_eq!(parse_criteria(&text).unwrap(), [expected]);
        }
    }
}
