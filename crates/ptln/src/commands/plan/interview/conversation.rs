use ptln_plan::Planner;
use ptln_plan::interview::Page;
use ptln_vocabulary::Message;
use serde_json::json;

use super::view::{question, question_json, wrapped};
use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::ui::{self, DIM, HINT, PLAIN, paint};

/// Prints all that was said about a draft, or about the plan that an item is part of.
pub(in super::super) async fn conversation(cx: &Context, planner: &Planner, id: &str) -> CommandResult {
    let (room, mut messages) = (planner.room_of(planner.find(id).await?).await?, Vec::new());
    while let page @ [_, ..] = &planner.conversation(&room, Page::After(messages.len() as u64)).await?[..] {
        messages.extend_from_slice(page);
    }
    let json = |it: &Message| {
        let (question, tokens) = (it.question.as_ref().map(question_json), it.usage.tokens());
        json!({"seq": it.seq, "at": it.at, "speaker": it.speaker, "from": it.from, "text": it.text,
            "question": question, "tokens": tokens, "cost_usd": it.usage.cost_usd})
    };
    cx.ui.report_each(&messages, json, |it| {
        let (from, at) = (paint(HINT, &it.from), paint(DIM, ui::local_time(it.at)));
        let asked = it.question.as_ref().map(question).unwrap_or_default();
        format!("{from}  {at}\n{}{asked}\n", wrapped(PLAIN, "", &it.text))
    });
    if messages.is_empty() {
        cx.ui.note("It was not planned in an interview");
    }
    Ok(Exit::Done)
}
