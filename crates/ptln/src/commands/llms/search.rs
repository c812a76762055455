use ptln_sessions::{Catalog, Hit, Role};
use serde::Serialize;

use super::ls;
use super::render::{self, SessionJson};
use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::ui::{self, DIM};

/// Find the sessions that have all of some words in their prompts, replies, tool calls or tool output
///
/// Case does not matter, punctuation is taken as it is, and the start of a word is enough.
#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Args {
    /// Put `--` before one that starts with a dash
    #[arg(required = true)]
    words: Vec<String>,
    #[command(flatten)]
    among: ls::Args,
}

#[derive(Serialize)]
struct HitJson<'a> {
    #[serde(flatten)]
    session: SessionJson<'a>,
    role: Role,
    snippet: &'a str,
}

pub(super) fn run(cx: &Context, catalog: &mut Catalog, args: Args) -> CommandResult {
    let filter = args.among.filter(cx)?;
    let found = catalog.search(&args.words.join(" "), &filter)?;
    if cx.ui.is_json() {
        cx.ui.report_each(&found.items, json, |_| String::new());
    } else if found.items.is_empty() && filter.limit != Some(0) {
        let hidden =
            if filter.all { "" } else { ". --all also searches automated, sub-agent and archived ones" };
        cx.ui.note(format!("No session has all of those words{hidden}"));
    } else {
        let rows = found.items.iter().flat_map(|hit| {
            let mut snippet = vec![(DIM, String::new()); render::heading().len() - 1];
            snippet.push((DIM, format!("{}: {}", speaker(hit.role), hit.snippet)));
            [render::row(&hit.session, 0), snippet]
        });
        cx.ui.write(&ui::table(&[render::heading()].into_iter().chain(rows).collect::<Vec<_>>()));
    }
    super::warn(cx, &found.problems);
    catalog.index_in_background();
    Ok(Exit::Done)
}

fn json(hit: &Hit) -> HitJson<'_> {
    HitJson { session: SessionJson::of(&hit.session), role: hit.role, snippet: &hit.snippet }
}

fn speaker(role: Role) -> &'static str {
    match role {
        Role::User => "prompt",
        Role::Assistant => "reply",
        Role::ToolCall => "call",
        Role::ToolOutput => "output",
    }
}
