//! The decoders, fed with the least that each engine would print.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ptln_process::Stream;
use ptln_vocabulary::{Session, Usage};
use serde_json::{Value, json};

use super::decoder::EventStream;
use super::*;
use crate::Event;
use crate::report::Report;

fn decoder(engine: Engine) -> Box<dyn Decoder> {
    match engine {
        Engine::Claude => claude::stream::Stream::new(Posture::Edit).decoder(),
        Engine::Codex => codex::stream::Stream::new("/nonexistent".into()).decoder(),
        Engine::Gemini => gemini::stream::Stream::new(Posture::Edit, "/nonexistent".into()).decoder(),
        Engine::Opencode => opencode::stream::Stream::new(Posture::Edit, "p/m").decoder(),
        Engine::Goose => goose::stream::Stream::new(Posture::Shell, "s".to_owned()).decoder(),
        Engine::Llm => Box::new(llm::Answer::default()),
        _ => Box::new(command::PlainText::default()),
    }
}

#[derive(Default)]
struct Run<'a> {
    events: &'a [Value],
    stderr: &'a str,
    code: i32,
    /// Resumes conversation `s`, which has spent this.
    counted: Option<Usage>,
}

impl Run<'_> {
    fn on(&self, engine: Engine) -> (Result<String, Fault>, Usage) {
        let session = self.counted.map(|counted| Session { engine, id: "s".to_owned(), counted });
        let (mut decoder, mut report) = (decoder(engine), Report::resuming(session.as_ref()));
        let stdout: String = self.events.iter().map(|event| format!("{event}\n")).collect();
        decoder.output(Stream::Stderr, self.stderr.as_bytes(), &mut report);
        stdout.as_bytes().chunks(7).for_each(|bytes| decoder.output(Stream::Stdout, bytes, &mut report));
        decoder.end(Some(&Exit { code: self.code, stdout: &stdout, stderr: self.stderr }), &mut report);

        let mut spent = Usage::default();
        for event in &report.events {
            if let Event::Usage(more) = event {
                spent += *more;
            }
        }
        (report.outcome.take().unwrap().map(|()| report.reply().to_owned()), spent)
    }
}

fn outcome(engine: Engine, events: &[Value]) -> Result<String, Fault> {
    Run { events, ..Run::default() }.on(engine).0
}

/// A resumed turn that thinks aloud, uses a tool, says "Done" and spends 10 + 5 cached + 3 tokens.
fn good_turn(engine: Engine) -> Vec<Value> {
    let block = |block| json!({"type": "assistant", "message": {"content": [block]}});
    let goose = |id: &str, item: Value| {
        json!({"type": "message", "message": {
            "id": id, "role": "assistant", "content": [item], "metadata": {"inference": {}},
        }})
    };
    match engine {
        Engine::Claude => vec![
            json!({"type": "system", "subtype": "init", "session_id": "s", "tools": ["Read", "Write"]}),
            json!({"type": "stream_event", "event": {"type": "message_start", "message": {
                "usage": {"input_tokens": 10, "cache_read_input_tokens": 5, "output_tokens": 1},
            }}}),
            block(json!({"type": "text", "text": "Hmm"})),
            block(json!({"type": "tool_use", "id": "t", "name": "Read", "input": {"file_path": "a"}})),
            json!({"type": "stream_event", "event": {
                "type": "message_delta", "usage": {"output_tokens": 2},
            }}),
            block(json!({"type": "text", "text": "Done"})),
            json!({
                "type": "result", "subtype": "success", "total_cost_usd": 1.5,
                "model_usage_since_last_result": {
                    "m": {"inputTokens": 10, "cacheReadInputTokens": 5, "outputTokens": 3, "costUSD": 0.5},
                },
            }),
        ],
        Engine::Codex => vec![
            json!({"type": "thread.started", "thread_id": "s"}),
            json!({"type": "error", "message": "Reconnecting... 1/5 (unexpected status 500)"}),
            json!({"type": "item.completed", "item": {"type": "agent_message", "text": "Hmm"}}),
            json!({"type": "item.completed", "item": {"type": "error", "message": "only a warning"}}),
            json!({"type": "item.completed", "item": {"type": "agent_message", "text": "Done"}}),
            json!({"type": "turn.completed", "usage": {
                "input_tokens": 115, "cached_input_tokens": 5, "output_tokens": 3,
            }}),
        ],
        Engine::Gemini => vec![
            json!({"type": "init", "session_id": "s"}),
            json!({"type": "message", "role": "assistant", "content": "Hmm"}),
            json!({"type": "tool_use", "tool_id": "t", "tool_name": "run_shell_command"}),
            json!({"type": "tool_result", "tool_id": "t", "status": "error"}),
            json!({"type": "message", "role": "assistant", "content": "Do"}),
            json!({"type": "message", "role": "assistant", "content": "ne"}),
            json!({"type": "result", "status": "success", "stats": {
                "input_tokens": 15, "cached": 5, "output_tokens": 1, "total_tokens": 18,
            }}),
        ],
        Engine::Opencode => vec![
            json!({"type": "text", "sessionID": "s", "part": {"text": "Hmm"}}),
            json!({"type": "step_finish", "part": {"reason": "tool-calls", "tokens": {"input": 10}}}),
            json!({"type": "step_start"}),
            json!({"type": "text", "part": {"text": "Done"}}),
            json!({"type": "step_finish", "part": {
                "reason": "stop", "tokens": {"output": 2, "reasoning": 1, "cache": {"read": 5}}, "cost": 0,
            }}),
        ],
        Engine::Goose => vec![
            goose("1", json!({"type": "text", "text": "Hmm"})),
            goose("2", json!({"type": "text", "text": "Do"})),
            goose("2", json!({"type": "text", "text": "ne"})),
            json!({
                "type": "complete", "input_tokens": 115, "cache_read_input_tokens": 5, "output_tokens": 3,
            }),
        ],
        _ => vec![
            json!([{"response": "Done", "conversation_id": "s", "input_tokens": 15, "output_tokens": 3}]),
        ],
    }
}

#[test]
fn the_reply_is_the_last_message_and_usage_is_this_turns() {
    let counted = Some(Usage { input: 100, cost_usd: Some(1.0), ..Usage::default() });
    for &engine in HEADLESS {
        let (reply, spent) = Run { events: &good_turn(engine), counted, ..Run::default() }.on(engine);
        assert_eq!((reply.as_deref(), spent.tokens()), (Ok("Done"), 18), "{engine}");
        assert_eq!(spent.cost_usd, (engine == Engine::Claude).then_some(0.5), "{engine}");
    }
}

#[test]
fn unknown_events_are_fine_but_a_turn_needs_its_end() {
    for &engine in HEADLESS.iter().filter(|&&engine| engine != Engine::Llm) {
        let mut events = good_turn(engine);
        events.insert(1, json!({"type": "novelty"}));
        assert_eq!(outcome(engine, &events).as_deref(), Ok("Done"), "{engine}");
        events.pop();
        assert!(outcome(engine, &events).is_err(), "{engine}");
    }
}

#[test]
fn rejected_flags_and_unreadable_streams_are_quoted() {
    for &engine in HEADLESS {
        let stderr = "Warning: no colour\nerror: unknown option '--x'\nUsage: ...\n";
        let (rejected, _) = Run { stderr, code: 2, ..Run::default() }.on(engine);
        assert!(matches!(rejected, Err(Fault::Incompatible(said)) if said.contains("'--x'")), "{engine}");
        let unreadable = outcome(engine, &[json!({"kind": "novelty"})]);
        assert!(matches!(unreadable, Err(Fault::Incompatible(said)) if said.contains("novelty")), "{engine}");
    }
}

#[test]
fn errors_that_look_like_success_are_faults() {
    let claude = [
        json!({"type": "rate_limit_event", "rate_limit_info": {
            "status": "rejected", "resetsAt": 2_000_000_000,
        }}),
        json!({"type": "result", "subtype": "success", "is_error": true, "api_error_status": 429}),
    ];
    let Err(Fault::RateLimited { resets_at, .. }) = outcome(Engine::Claude, &claude) else { panic!() };
    assert_eq!(resets_at.unwrap().timestamp(), 2_000_000_000);

    let mut goose = good_turn(Engine::Goose);
    let own_words =
        json!({"role": "assistant", "content": [{"type": "text", "text": "Network error: no route"}]});
    goose.insert(3, json!({"type": "message", "message": own_words}));
    assert!(matches!(outcome(Engine::Goose, &goose), Err(Fault::Unavailable(_))));

    let cut_off = [json!({"type": "step_finish", "part": {"reason": "length"}})];
    assert!(matches!(outcome(Engine::Opencode, &cut_off), Err(Fault::Failed(_))));
}

#[test]
fn a_posture_that_fails_open_is_caught_even_if_the_turn_ends_well() {
    let offers_shell = json!({"type": "system", "subtype": "init", "tools": ["Bash"]});
    let ran_shell = json!({"type": "tool_use", "part": {"tool": "bash", "state": {"status": "completed"}}});
    let left_plan_mode = vec![
        json!({"type": "tool_use", "tool_id": "p", "tool_name": "exit_plan_mode"}),
        json!({"type": "tool_result", "tool_id": "p", "status": "success"}),
    ];
    for (engine, first, stderr) in [
        (Engine::Claude, vec![offers_shell], ""),
        (Engine::Opencode, vec![ran_shell], ""),
        (Engine::Opencode, vec![], "! agent \"x\" not found. Falling back to default agent\n"),
        (Engine::Gemini, left_plan_mode, ""),
        (Engine::Gemini, vec![], "[ADMIN] Policy file error in x.toml:\n"),
    ] {
        let (outcome, _) =
            Run { events: &[first, good_turn(engine)].concat(), stderr, ..Run::default() }.on(engine);
        assert!(
            matches!(outcome, Err(Fault::Incompatible(said)) if said.contains("edit posture")),
            "{engine}"
        );
    }
}

#[test]
fn another_conversation_than_the_one_asked_for_is_a_lost_session() {
    let events = [json!({"type": "thread.started", "thread_id": "other"}), json!({"type": "turn.completed"})];
    let run = Run { events: &events, counted: Some(Usage::default()), ..Run::default() };
    assert_eq!(run.on(Engine::Codex).0, Err(Fault::SessionLost));
}

#[test]
fn a_character_cut_between_reads_stays_whole() {
    let said = json!("ééééééé🦀🦀🦀🦀");
    assert_eq!(outcome(Engine::Antigravity, std::slice::from_ref(&said)), Ok(said.to_string()));
}

/// Replaces the `index`th value in `event`, counting depth first.
fn damage(event: &mut Value, index: &mut usize, with: &Value) {
    *index = index.wrapping_sub(1);
    match event {
        _ if *index == 0 => *event = with.clone(),
        Value::Array(items) => items.iter_mut().for_each(|item| damage(item, index, with)),
        Value::Object(fields) => fields.values_mut().for_each(|field| damage(field, index, with)),
        _ => {}
    }
}

fn odd_value() -> impl Strategy<Value = Value> {
    let extremes = [json!(null), json!([[]]), json!({}), json!(-1), json!(u64::MAX), json!(1e308)];
    prop_oneof![prop::sample::select(extremes.to_vec()), odd_text().prop_map(Value::from)]
}

fn odd_text() -> impl Strategy<Value = String> {
    concat!(
        r#"(Attempt |Retrying|retrying after |rate limit |status |message="stream error"| error(.error)?="#,
        r#"|[0-9]{1,20}y|["\\\n]|\PC){0,12}"#,
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_input_panics_a_decoder(
        damages in prop::collection::vec((1..60_usize, odd_value()), 0..6),
        noise in prop::collection::vec(any::<u8>(), 0..200),
        stderr in odd_text(),
        code in 0..256,
    ) {
        for &engine in Engine::ALL {
            let mut events = Value::from(good_turn(engine));
            damages.iter().for_each(|(index, with)| damage(&mut events, &mut (index + 1), with));
            let events = events.as_array().unwrap();
            let (outcome, _) = Run { events, stderr: &stderr, code, counted: None }.on(engine);
            prop_assert!(outcome.is_ok() || !outcome.unwrap_err().to_string().is_empty());

            let (mut decoder, mut report) = (decoder(engine), Report::default());
            decoder.output(Stream::Stdout, &noise, &mut report);
            decoder.output(Stream::Stderr, &noise, &mut report);
            decoder.end(None, &mut report);
            prop_assert_ne!(report.outcome, Some(Ok(())));
        }
    }
}
