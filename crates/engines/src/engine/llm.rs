//! llm, which gives its model no tools and so can only review.

pub(crate) mod interactive;
pub(crate) mod sessions;

use ptln_process::{Launcher, Stream};
use ptln_vocabulary::{Engine, Usage};
use serde_json::Value;

use super::decoder::unexplained;
use super::{Decoder, Exit, Launch, Setup};
use crate::json::Lenient;
use crate::report::Report;
use crate::{Fault, Installed, Problem};

/// The answer repeats the prompt.
const MAX_ANSWER_BYTES: usize = 16 << 20;

pub(super) fn launch(setup: &Setup<'_>) -> Launch {
    let command = setup
        .command(&["prompt", "--json"])
        .args(setup.resumed_id().map(|id| format!("--cid={id}")))
        .input(setup.turn.prompt);
    Launch { command, decoder: Box::new(Answer::default()) }
}

pub(crate) async fn models(installed: &Installed, launcher: &Launcher) -> Result<Vec<String>, Problem> {
    let list = installed.answer(installed.question(launcher, &["models", "list"])).await?;
    // "Provider: name (aliases: ...)"
    let rows = list.lines().filter_map(|line| line.split_once(": ")).filter(|(label, _)| *label != "Default");
    Ok(rows.filter_map(|(_, rest)| rest.split_whitespace().next()).map(str::to_owned).collect())
}

/// One JSON document, printed at the end.
#[derive(Default)]
pub(super) struct Answer(Vec<u8>);

impl Decoder for Answer {
    fn output(&mut self, stream: Stream, bytes: &[u8], _report: &mut Report) {
        if stream == Stream::Stdout && self.0.len() < MAX_ANSWER_BYTES {
            self.0.extend_from_slice(bytes);
        }
    }

    fn end(&mut self, exit: Option<&Exit<'_>>, report: &mut Report) {
        let answers: Value = serde_json::from_slice(&self.0).unwrap_or_default();
        for answer in answers.items().iter().filter(|answer| answer["response"].is_string()) {
            report.session(Engine::Llm, answer["conversation_id"].text());
            report.model(answer["model"].text());
            report.message(answer["response"].text());
            report.spent(Usage {
                input: answer["input_tokens"].count(),
                output: answer["output_tokens"].count(),
                ..Usage::default()
            });
            report.finish(Ok(()));
        }
        match exit {
            Some(exit) if exit.stderr.contains("No conversation found") => report.abort(Fault::SessionLost),
            Some(exit) if report.outcome.is_none() => {
                let reached_provider = exit.stderr.contains("Error code:");
                report.finish(Err(unexplained(Engine::Llm, exit, reached_provider)));
            }
            _ => {}
        }
    }
}
