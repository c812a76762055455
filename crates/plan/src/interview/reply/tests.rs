use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

/// The choices and the recommendation that a reply asks with.
fn asked(reply: Value) -> (String, Option<usize>) {
    let question = read(&reply.to_string()).unwrap().question.unwrap();
    (question.choices.join("|"), question.recommended)
}

#[test]
fn a_question_is_understood_in_the_shapes_that_models_give_it() {
    let second = ("a|b".to_owned(), Some(2));
    for question in [
        json!({"text": "Q", "choices": ["a", "b"], "recommended": 2}),
        json!({"question": "Q", "options": ["a", "b"], "recommendation": "B"}),
        json!({"text": "Q", "choices": ["a", {"label": "b", "recommended": true}]}),
        json!([{"text": "Q", "choices": ["a", "b"], "recommended": "2"}]),
    ] {
        assert_eq!(asked(json!({"question": question})), second, "{question}");
    }
    assert_eq!(asked(json!({"question": "Q", "choices": ["a", "b"], "recommended": 2})), second);
    assert_eq!(asked(json!({"question": "Q", "choices": [5, 30], "recommended": 30})).1, Some(2));
    for nothing in [json!(-1), json!(3), json!("c")] {
        assert_eq!(asked(json!({"question": "Q", "choices": ["a", "b"], "recommended": nothing})).1, None);
    }
    assert_eq!(read(r#"{"message": "m", "question": {"text": "", "choices": []}}"#).unwrap().question, None);
}

#[test]
fn a_recommendation_and_choices_are_understood_however_they_are_counted() {
    for named in [json!(0), json!("A"), json!("Option 1")] {
        for choices in [json!(["x", "y"]), json!({"A": "x", "B": "y"})] {
            let reply = json!({"question": "Q", "choices": choices, "recommended": named});
            assert_eq!(asked(reply), ("x|y".to_owned(), Some(1)), "{named}");
        }
    }
}

#[test]
fn asides_in_the_plan_and_objects_in_the_prose_are_passed_over() {
    let plan = json!({"summary": "s", "assumptions": "one", "children": [{"title": "T", "risks": []}]});
    for block in [
        format!("```json\n{}\n```", json!({"message": "m"})),
        json!({"message": "m", "plan": plan}).to_string(),
    ] {
        let said = read(&format!("{block}\nIt gives {{\"message\": \"not found\"}}.")).unwrap();
        assert_eq!(said.message, "m");
    }
    assert_eq!(read(&json!({"plan": plan}).to_string()).unwrap().note.assumptions, ["one"]);
}

#[test]
fn slips_in_the_json_are_mended() {
    let reply = "I looked at {\"name\": \"x\"}.\n```JSON\n{ // note\n\"plan\": {\"document\": \"a\nb \\d, ]\", },\n}\n```\nBye";
    let said = read(reply).unwrap();
    assert_eq!(said.message, "I looked at {\"name\": \"x\"}.");
    assert_eq!(said.note.document.as_deref(), Some("a\nb \\d, ]"));
}

#[test]
fn a_broken_block_is_not_passed_over() {
    let whole = r#"{"message": "old"}"#;
    let cut = r#"{"message": "new", "plan": {"open_questions": [{"question": "Q"}], "title": "T"#;
    assert!(read(&format!("{whole}\n{cut}")).unwrap_err().contains("malformed"));
    assert_eq!(read(&format!("{cut}\nLet me try again:\n{whole}")).unwrap().message, "old");
    assert!(read("Which colour?").unwrap_err().contains("no JSON block"));
    assert!(read(r#"{"plan": {"tilte": "T"}}"#).unwrap_err().contains("tilte"));
    assert!(read(&"{\"message\":[".repeat(100_000)).is_err());
}

#[test]
fn an_agent_closes_no_question_and_a_blank_form_changes_nothing() {
    let part = json!({"title": "T", "open_questions": [{"question": "Q", "answer": "A"}], "answers": [{"answer": "A"}]});
    let note =
        read(&json!({"plan": {"children": [part]}, "questions": ["One", "Two"]}).to_string()).unwrap().note;
    let open = ["For \"T\": Q", "Two"].map(|text| Question { text: text.to_owned(), answer: None });
    assert_eq!((note.questions, note.answers), (open.into(), Vec::new()));
    let blank =
        json!({"title": "", "document": "", "targets": [], "acceptance_criteria": [], "children": []});
    assert_eq!(read(&json!({"message": "m", "plan": blank}).to_string()).unwrap().note, Note::default());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_block_is_read_the_same_however_it_is_dressed(
        [message, text, choice, document] in prop::array::uniform4(r#"x([\PC\n\t]|["\\{}\[\],`]|//){0,30}x"#),
        before in r"[^{]{0,40}",
        after in r"[^{]{0,40}",
        fence in prop::sample::select(vec!["", "```", "```json", "````json"]),
        line_end in prop::sample::select(vec!["\n", "\r\n"]),
        is_pretty: bool,
    ) {
        let question = json!({"text": text, "choices": ["a", choice], "recommended": 2});
        let block = json!({"message": message, "question": question, "plan": {"document": document}});
        let block = if is_pretty { format!("{block:#}") } else { block.to_string() };
        let reply = format!("\u{feff}{before}\n{fence}\n{block}\n{}\n{after}", fence.trim_end_matches("json"));
        let question = Decision { text, choices: vec!["a".into(), choice], recommended: Some(2), why: String::new() };
        let note = Note { document: Some(document), ..Note::default() };
        prop_assert_eq!(read(&reply.replace('\n', line_end)), Ok(Said { message, question: Some(question), note, later: Vec::new(), replaces_assumptions: false, to_read: Vec::new() }));
    }

    #[test]
    fn any_text_gives_a_sound_reply_or_a_reason(
        reply in r#"(\{"message":"m",|\{"plan":|"question":|\{"text":"q",|"choices":\[|"recommended":|"é"|[0-3{}\[\],"\\/\n ]|```){0,30}"#,
    ) {
        match read(&reply) {
            Ok(said) => prop_assert!(said.question.is_none_or(|it| it.recommended.is_none() || it.recommendation().is_some())),
            Err(reason) => prop_assert!(!reason.is_empty()),
        }
    }
}
