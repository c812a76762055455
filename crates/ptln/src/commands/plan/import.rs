use ptln_board::sources::{Source, SourceCard};
use ptln_plan::{Found, Imported, Planner, render};
use ptln_vocabulary::{short_id, text};
use serde_json::{Value, json};

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::ui::{PLAIN, paint};

/// Take in issues of the repository's forge, or another source's cards. Nothing starts
///
/// One that passes the specificity gate is filed, and any other becomes a draft. Importing it again updates
/// whatever has not been rewritten here.
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("which").required(true).multiple(true)))]
pub(super) struct Args {
    /// An issue's number or link, or a card's id
    #[arg(value_name = "NUMBER|URL", group = "which", conflicts_with_all = ["all", "label"])]
    names: Vec<String>,
    /// Every open issue, or every card
    #[arg(long, group = "which")]
    all: bool,
    /// Every one that has this label. Give it again to require another
    #[arg(long, group = "which")]
    label: Vec<String>,
    /// A server in ~/.partyline/mcp.json that has `"board": true` [default: the repository's forge]
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// One of that source's projects
    #[arg(long, value_name = "ID", requires = "source")]
    scope: Option<String>,
}

pub(super) async fn run(cx: &Context, planner: &Planner, args: Args) -> CommandResult {
    let cards = choose(planner, &args).await?;
    let (mut taken, mut refused) = (Vec::new(), Vec::new());
    for card in cards.iter().take_while(|_| cx.signal().is_none()) {
        match planner.import(card.ticket(), cx.live()?.observer()).await {
            Ok(imported) => taken.push((card, imported)),
            Err(error) if error.is_usage() && cards.len() > 1 => refused.push((card, error.with_hint())),
            Err(error) => return Err(error.into()),
        }
    }
    let json = || {
        let refused = refused.iter().map(|(card, reason)| json!({"source_id": card.id, "reason": reason}));
        json!({
            "imported": taken.iter().map(entry).collect::<Value>(),
            "refused": refused.collect::<Value>(),
            "started": false,
            "message": format!("{}.", render::NOTHING_STARTED),
        })
    };
    cx.ui.report(json, || paint(PLAIN, summary(&taken)));
    refused.iter().for_each(|(card, reason)| cx.ui.warn(format!("{} was not imported: {reason}", card.id)));
    Ok(cx.signal().unwrap_or(if refused.is_empty() { Exit::Done } else { Exit::Failed }))
}

async fn choose(planner: &Planner, args: &Args) -> Result<Vec<SourceCard>, CommandError> {
    let source = match &args.source {
        Some(name) => Source::named(planner, name).await?,
        None => Source::forge(planner).await?,
    };
    if !args.all && args.label.is_empty() {
        return Ok(source.find(args.scope.as_deref(), &args.names).await?);
    }
    let listing = source.read(args.scope.as_deref()).await?;
    Ok(listing.cards().filter(|card| args.label.iter().all(|label| card.has_label(label))).cloned().collect())
}

fn entry((card, Imported { found, change }): &(&SourceCard, Imported)) -> Value {
    let mut value = match found {
        Found::Item(item) => super::json::item(item),
        Found::Draft(draft) => super::json::draft(draft),
    };
    (value["source_id"], value["change"]) = (card.id.clone().into(), (*change).into());
    value
}

fn summary(taken: &[(&SourceCard, Imported)]) -> String {
    let is_draft = |found: &Found| matches!(found, Found::Draft(_));
    let line = |(card, Imported { found, change }): &(&SourceCard, Imported)| {
        let (kind, title) =
            (if is_draft(found) { "draft" } else { "item" }, text::headline(found.title(), 60));
        format!("{} {change}: {kind} {} \"{title}\"\n", card.id, short_id(found.id()))
    };
    let mut out: String = taken.iter().map(line).collect();
    out += &format!("Read {}. {}.\n", text::count(taken.len(), "ticket"), render::NOTHING_STARTED);
    if taken.iter().any(|(_, it)| is_draft(&it.found)) {
        out += "A draft is not yet specific enough to build: `ptln plan --resume ID` carries on with it.\n";
    }
    if taken.iter().any(|(_, it)| !is_draft(&it.found)) {
        out += "`ptln plan promote ID` starts an item, and asks first about commands that the ticket gave.\n";
    }
    out
}
