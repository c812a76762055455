//! The interview with a person at a terminal.

use ptln_plan::interview::{Directive, Interview, Standing};
use ptln_plan::{Filed, Planner, render};
use ptln_vocabulary::{Speaker, short_id, text};

use super::super::approve;
use super::{advance, input, view};
use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::ui::{BOLD, DIM, GOOD, PLAIN, paint};

const HELP: &str = "\
A number picks a choice, Enter takes the recommendation, and words answer too.
  /plan   show the plan so far
  /done   finish the plan and file it; nothing starts
  /quick  take the recommendation, assume the rest, and file the plan
  /deep   be asked about edge cases too
  /quit   leave; the draft is kept";

/// Says which draft this is, what it may overlap, and what the person said last if that awaits a reply.
pub(super) async fn welcome(cx: &Context, interview: &Interview) -> Result<(), CommandError> {
    let draft = interview.draft();
    let (title, about) = (text::headline(draft.title(), 70), view::about(interview));
    cx.ui.write(&format!("{}\n{}\n", paint(BOLD, title), paint(DIM, about)));
    cx.ui.write(&view::overlaps(&interview.overlaps().await?));
    if let Some(last) = interview.messages().last().filter(|it| it.speaker == Speaker::Person && it.seq > 1) {
        cx.ui.write(&paint(DIM, format!("You said: {}\n", text::headline(&last.text, 70))));
    }
    Ok(())
}

pub(super) async fn sit(cx: &Context, planner: &Planner, mut interview: Interview) -> CommandResult {
    let mut seen = view::last_exchange(&interview).first().map_or(0, |it| it.seq - 1);
    loop {
        let standing = advance(cx, &mut interview).await?;
        let early = input::take_type_ahead()?;
        let news = &interview.messages()[interview.messages().partition_point(|it| it.seq <= seen)..];
        cx.ui.write(&format!("\n{}{}", view::remarks(news), view::standing(&interview, &standing)));
        seen = news.last().map_or(seen, |it| it.seq);
        if let Standing::Filed(filed) = &standing {
            if !early.is_empty() {
                cx.ui.warn(format!("The plan was filed without what you typed meanwhile: {early}"));
            }
            return offer_approval(cx, planner, filed).await;
        }
        cx.ui.write(&view::keys(&interview, &standing));
        if !hear(cx, planner, &mut interview, &standing, early).await? {
            cx.ui.note(view::carry_on(short_id(&interview.draft().id)));
            return Ok(Exit::Done);
        }
    }
}

/// Reads until the person has said something for the agent. False if they leave.
async fn hear(
    cx: &Context,
    planner: &Planner,
    interview: &mut Interview,
    standing: &Standing,
    mut early: String,
) -> Result<bool, CommandError> {
    while let Some(typed) = input::read(cx, std::mem::take(&mut early)).await? {
        let word = typed.trim().to_lowercase();
        let is_command = word.strip_prefix('/').is_some_and(|rest| rest.chars().all(|c| c.is_alphabetic()));
        match word.as_str() {
            "/quit" | "/exit" => break,
            "/help" | "?" => cx.ui.note(HELP),
            "/plan" => {
                let found = planner.assess(&planner.draft(&interview.draft().id).await?).await?;
                cx.ui.write(&format!("\n{}\n", paint(PLAIN, render::document(&found.items))));
            }
            "" if !matches!(standing, Standing::Asking(_)) => {}
            _ if is_command && word.parse::<Directive>().is_err() => {
                cx.ui.note(format!(
                    "There is no {word}; /help lists the commands. Add a word to send it as an answer"
                ));
            }
            _ => match interview.say(&typed).await {
                Ok(meant) => {
                    if meant != typed.trim() && !is_command {
                        cx.ui.write(&view::wrapped(GOOD, "  ", &meant));
                    } else if word.parse() == Ok(Directive::Deep) {
                        cx.ui.note("From here on the agent asks about edge cases too");
                    }
                    return Ok(true);
                }
                Err(error) if error.is_usage() => cx.ui.warn(error.with_hint()),
                Err(error) => return Err(error.into()),
            },
        }
    }
    Ok(false)
}

async fn offer_approval(cx: &Context, planner: &Planner, filed: &Filed) -> CommandResult {
    if filed.unproven.is_empty() {
        return Ok(Exit::Done);
    }
    cx.ui.status("");
    let question = "Approve the commands above, and try them on the base now?";
    match cx.confirm(question).await? {
        true => approve::grant(cx, planner, &planner.item(&filed.items[0].id).await?, &filed.unproven).await,
        false => Ok(Exit::Done),
    }
}
