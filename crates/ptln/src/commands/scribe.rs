use ptln_memory::{Distilled, Scribe};
use ptln_vocabulary::{Engine, text};
use serde_json::json;

use super::memory::{render, sync};
use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::ui::{PLAIN, paint};

pub(super) const MIN_TURNS: usize = 1;

/// Distil this directory's newest session into facts, which wait for you to accept them
///
/// It takes one read-only turn of the engine that held the session, on your own login.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The thread to propose them to [default: the one that this repository resolves to]
    #[arg(long)]
    thread: Option<String>,
    /// This session instead, by its id or the start of that
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Spend nothing on a session in which you spoke fewer times
    #[arg(long, value_name = "N", default_value_t = MIN_TURNS)]
    min_turns: usize,
    /// The engine that distils [default: the session's own]
    #[arg(long, value_parser = crate::flags::engine(), ignore_case = true)]
    engine: Option<Engine>,
    /// The model that distils, in the engine's own spelling
    #[arg(long)]
    model: Option<String>,
    /// Distil with your own command, run in an empty folder, which reads the prompt and prints a `kind: text` line for each fact, or `NONE`
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["engine", "model"])]
    cmd: Option<String>,
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let Args { thread, session, min_turns, engine, model, cmd } = args;
    let mut memory = cx.memory(thread).await?;
    memory.existing_seat()?;
    let launcher = sync::launcher(memory.home());
    let distilled =
        memory.scribe(&Scribe { session, min_turns, since: None, engine, model, cmd }, &launcher).await?;
    let new = || distilled.facts.iter().filter(|fact| fact.new);
    let json = || {
        json!({
            "session": distilled.session,
            "engine": distilled.engine,
            "skipped": distilled.skipped,
            "facts": distilled.facts.iter().map(render::recorded_json).collect::<Vec<_>>(),
            "refused": distilled.refused,
            "tokens": distilled.usage.tokens(),
            "cost_usd": distilled.usage.cost_usd,
        })
    };
    cx.ui.report(json, || {
        new().map(|it| render::block(&it.entry)).collect::<String>()
            + &paint(PLAIN, account(&distilled))
            + "\n"
    });
    distilled.refused.iter().for_each(|reason| cx.ui.warn(reason));
    if new().next().is_some() {
        cx.ui.note("`ptln memory accept ID` settles one, and `ptln memory retract ID` turns it down");
        sync::share_thread(cx, &memory).await?;
    }
    Ok(Exit::Done)
}

pub(super) fn account(distilled: &Distilled) -> String {
    let session = format!("{} session {}", distilled.engine, distilled.session);
    let spent = distilled.usage.describe().map(|spent| format!(" · {spent}")).unwrap_or_default();
    match &distilled.skipped {
        Some(reason) => format!("Left {session} alone: {reason}"),
        None => format!(
            "Proposed {} from {session}{spent}",
            text::count(distilled.facts.iter().filter(|it| it.new).count(), "fact")
        ),
    }
}
