//! `ptln plan "<idea>"`: choosing the draft, and the way to be interviewed about it.

mod conversation;
mod hosted;
mod input;
mod sitting;
mod thinking;
mod view;

use std::time::Duration;

pub(super) use conversation::conversation;
use ptln_plan::Planner;
use ptln_plan::interview::{Directive, Interview, Standing, is_command};
use ptln_vocabulary::{Cap, Draft, Engine, ItemKind, RunOptions, Speaker, short_id, text};
use thinking::Thinking;

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::flags::{duration, one_of};
use crate::hosting::is_interactive;

const DRAFTS_OFFERED: usize = 9;

#[derive(clap::Args, Default, PartialEq)]
#[group(skip)]
pub(super) struct Args {
    /// The idea, in quotes. With --resume, your answer: words, a choice's number, /quick, /deep or /done
    #[arg(value_name = "IDEA")]
    words: Option<String>,
    /// The rest of an idea that was not quoted
    #[arg(hide = true)]
    unquoted: Vec<String>,
    /// Carry on with a draft [default: the only one]
    #[arg(long, value_name = "ID", conflicts_with_all = ["kind", "parent", "thread"])]
    resume: Option<Option<String>>,
    /// Plan on stated assumptions instead of asking, and file the plan
    #[arg(long)]
    quick: bool,
    /// What to make of the idea [default: the smallest that fits]
    #[arg(long, value_parser = one_of(ItemKind::ALL, ItemKind::word), ignore_case = true)]
    kind: Option<ItemKind>,
    /// The filed feature or epic that it is part of
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// The thread that the agent is briefed from, and that its builders read and add to [default: the repository's]
    #[arg(long)]
    thread: Option<String>,
    /// The engine that interviews you [default: the one that builds, or that the draft last had]
    #[arg(long, value_parser = one_of(Engine::ALL, Engine::word), ignore_case = true)]
    engine: Option<Engine>,
    /// The model, in the engine's own spelling
    #[arg(long)]
    model: Option<String>,
    /// Be interviewed by your own command: run by `sh -c` in a checkout of the base, with the prompt on stdin
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["engine", "model"])]
    cmd: Option<String>,
    /// The agent's time for each turn [default: 20m]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    timeout: Option<Duration>,
    /// Stop once the whole interview has used this many tokens; `none` lifts it
    #[arg(long, value_name = "N")]
    max_tokens: Option<Cap<u64>>,
    /// Stop once the whole interview has cost this many US dollars; `none` lifts it
    #[arg(long, value_name = "USD")]
    max_cost: Option<Cap<f64>>,
}

impl Args {
    fn flags(&self) -> RunOptions {
        let Self { engine, timeout, max_tokens, max_cost, .. } = *self;
        let (model, cmd) = (self.model.clone(), self.cmd.clone());
        RunOptions { engine, model, cmd, timeout, max_tokens, max_cost, ..RunOptions::default() }
    }

    /// `--resume 1` and `--resume /done` give an answer for the only draft, and no id.
    fn untangled(mut self) -> Result<Self, CommandError> {
        if !self.unquoted.is_empty() {
            let words = self.words.iter().chain(&self.unquoted).cloned().collect::<Vec<_>>().join(" ");
            let hint = format!("Write it as {words:?}. `ptln plan --help` lists the commands");
            return Err(CommandError::usage("An idea or an answer goes in quotes", hint));
        }
        let is_answer = |id: &mut String| {
            id.starts_with('/')
                || id.trim().contains(' ')
                || id.len() <= 3 && id.trim_end_matches('.').parse::<u8>().is_ok()
        };
        if let (Some(id), None) = (&mut self.resume, &self.words) {
            self.words = id.take_if(is_answer);
        }
        Ok(self)
    }
}

pub(super) async fn run(cx: &Context, planner: &Planner, args: Args) -> CommandResult {
    let args = args.untangled()?;
    let Some(draft) = choose_draft(cx, planner, &args).await? else { return Ok(Exit::Done) };
    let result = interview(cx, planner, &draft, &args).await;
    let id = short_id(&draft.id);
    if result.is_err() && planner.draft(&draft.id).await.is_ok() {
        cx.ui.note(view::carry_on(id));
    }
    // A person who has pressed Ctrl-C needs no error for it.
    cx.signal().filter(|_| !cx.ui.is_json()).map_or(result, Ok)
}

async fn interview(cx: &Context, planner: &Planner, draft: &Draft, args: &Args) -> CommandResult {
    let answer = args.resume.as_ref().and(args.words.as_deref());
    let options = planner.interview_options(draft, args.flags())?;
    if options.cmd.is_none() && !ptln_engines::HEADLESS.contains(&options.engine()) {
        return match hosted::prepare(cx, draft, planner.dir(), options, args).await {
            Ok(launch) => hosted::open(cx, draft, launch, args).await,
            Err(error) => forget_if_new(planner, draft, args).await.and(Err(error)),
        };
    }
    let mut interview = match planner.interview(draft, args.flags(), cx.live()?.observer()).await {
        Ok(interview) => interview,
        Err(error) => {
            if let Some(answer) = answer
                && let Some(meant) = planner.leave_answer(draft, answer).await?
            {
                cx.ui.note(view::recorded(&meant));
            }
            return forget_if_new(planner, draft, args).await.and(Err(error.into()));
        }
    };
    if is_interactive(cx) {
        sitting::welcome(cx, &interview).await?;
    }
    let quick = args.quick.then_some(Directive::Quick.word());
    for said in answer.into_iter().chain(quick) {
        let meant = interview.say(said).await?;
        if meant.parse::<Directive>().is_err() {
            cx.ui.note(view::recorded(&meant));
        }
    }
    match is_interactive(cx) {
        true => sitting::sit(cx, planner, interview).await,
        false => one_turn(cx, interview).await,
    }
}

/// A command that could not begin will be given again, and must leave neither a draft nor its flags behind.
async fn forget_if_new(planner: &Planner, draft: &Draft, args: &Args) -> Result<(), CommandError> {
    if args.resume.is_none() && args.words.is_some() {
        planner.remove_draft(draft).await?;
    }
    Ok(())
}

/// With nobody at a terminal: goes as far as it can, and says how to go on.
async fn one_turn(cx: &Context, mut interview: Interview) -> CommandResult {
    let overlaps = interview.overlaps().await?;
    let is_first = interview.messages().iter().all(|it| it.speaker != Speaker::Agent);
    let standing = advance(cx, &mut interview).await?;
    let mut json = match &standing {
        Standing::Filed(filed) => super::json::filed(filed),
        _ => view::json(&interview, &standing, &overlaps),
    };
    json["tokens"] = interview.spent().tokens().into();
    json["cost_usd"] = interview.spent().cost_usd.into();
    cx.ui.report(|| json, || view::report(&interview, &standing, if is_first { &overlaps } else { &[] }));
    Ok(match standing {
        Standing::Refused(_) => Exit::Usage,
        Standing::Asking(_) if interview.is_filing() => Exit::Held,
        _ => Exit::Done,
    })
}

async fn advance(cx: &Context, interview: &mut Interview) -> Result<Standing, CommandError> {
    let live = cx.live()?;
    let thinking = Thinking::new(cx, interview);
    Ok(interview.advance(ptln_line::Observer { watcher: &thinking, ..live.observer() }).await?)
}

/// The stored draft that the person means. Nothing if they leave instead of saying.
async fn choose_draft(cx: &Context, planner: &Planner, args: &Args) -> Result<Option<Draft>, CommandError> {
    let idea = match (&args.resume, &args.words) {
        (Some(Some(id)), _) => return Ok(Some(planner.draft(id).await?)),
        (None, Some(idea)) => idea.clone(),
        (resume, _) => {
            let is_new = args.kind.is_some() || args.parent.is_some() || args.thread.is_some();
            let mut drafts = if is_new { Vec::new() } else { planner.drafts().await? };
            match (resume.is_some(), drafts.len()) {
                (true, 0) => {
                    return Err(CommandError::usage(
                        "There is no draft here",
                        "Start one with `ptln plan \"<idea>\"`",
                    ));
                }
                (true, 1) => return Ok(drafts.pop()),
                (true, several) if !is_interactive(cx) || args.words.is_some() => {
                    let hint = "Name one: `ptln plan --resume ID`. `ptln plan ls` lists them";
                    return Err(CommandError::usage(
                        format!("There are {}", text::count(several, "draft")),
                        hint,
                    ));
                }
                _ if !is_interactive(cx) => {
                    let hint =
                        "Give one, as in `ptln plan \"<idea>\"`, or carry on with `ptln plan --resume ID`";
                    return Err(CommandError::usage("There is no idea to plan", hint));
                }
                _ => {}
            }
            cx.ui.write(&view::drafts(&drafts, DRAFTS_OFFERED));
            drafts.truncate(DRAFTS_OFFERED);
            loop {
                let Some(typed) = input::read(cx, String::new()).await? else { return Ok(None) };
                match (typed.trim(), typed.trim().parse::<usize>()) {
                    ("" | "/quit" | "/exit", _) => return Ok(None),
                    (_, Ok(number)) if (1..=drafts.len()).contains(&number) => {
                        return Ok(Some(drafts.swap_remove(number - 1)));
                    }
                    (_, Ok(_)) => cx.ui.note("No draft has that number"),
                    (words, _) if words == "?" || is_command(words) => {
                        cx.ui.note("Type an idea or a draft's number, or /quit to leave");
                    }
                    _ => break typed,
                }
            }
        }
    };
    // It refuses a thread that does not exist.
    cx.desk(args.thread.clone()).await?;
    let mut draft =
        Draft { parent: args.parent.clone(), thread: args.thread.clone(), ..planner.new_draft(&idea)? };
    draft.outline.kind = args.kind;
    Ok(Some(planner.begin_interview(draft, args.flags()).await?))
}
