use ptln_memory::{Entry, Memory};
use serde_json::json;

use super::{render, sync};
use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::ui::{PLAIN, paint};

#[derive(clap::Subcommand)]
pub(super) enum Decision {
    /// Settle proposed or provisional facts, or confirm one whose file has changed or gone
    Accept(Ids),
    /// Withdraw facts, or turn down proposals. They stay on record, in `ls --all`
    Retract {
        #[command(flatten)]
        ids: Ids,
        /// Why, for the record
        #[arg(long)]
        reason: Option<String>,
    },
    /// Delete facts, here and on every machine that syncs. What was shared stays in the remote's history
    Purge(Ids),
    /// Choose between facts that disagree. With no id, list the conflicts
    Resolve {
        /// The facts that stand. Their rivals are superseded, unless you name those too
        ids: Vec<String>,
    },
}

#[derive(clap::Args)]
pub(super) struct Ids {
    /// A fact's id, or enough of its end to tell it by
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

pub(super) async fn run(cx: &Context, thread: Option<String>, decision: Decision) -> CommandResult {
    let mut memory = cx.memory(thread).await?;
    let tell = |verb: &str, entries: &[Entry]| {
        cx.ui.report_each(entries, render::json, |it| paint(PLAIN, format!("{verb} {}\n", it.fact.id)))
    };
    let projects = match decision {
        Decision::Accept(Ids { ids }) => {
            let accepted = memory.accept(&ids)?;
            tell("Accepted", &accepted);
            memory.projects_of(&accepted)?
        }
        Decision::Retract { ids: Ids { ids }, reason } => {
            let (retracted, projects) = memory.retract(&ids, reason.as_deref())?;
            tell("Retracted", &retracted);
            projects
        }
        Decision::Purge(Ids { ids }) => {
            let (purged, projects) = memory.purge(&ids).await?;
            cx.ui.report_each(
                &purged,
                |id| json!({"id": id, "state": "purged"}),
                |id| paint(PLAIN, format!("Purged {id}\n")),
            );
            if projects.iter().any(|project| project.is_shared()) {
                cx.ui.note("If it had been shared, git's history still has it. Treat a secret as leaked, and change it");
            }
            projects
        }
        Decision::Resolve { ids } if ids.is_empty() => return list_conflicts(cx, &mut memory),
        Decision::Resolve { ids } => {
            let (kept, dropped) = memory.resolve(&ids)?;
            let ids: Vec<_> = kept.iter().map(|entry| entry.fact.id.as_str()).collect();
            let superseded = if dropped.is_empty() {
                String::new()
            } else {
                format!("; superseded {}", dropped.join(", "))
            };
            cx.ui.report(
                || json!({"kept": ids, "superseded": dropped}),
                || paint(PLAIN, format!("Kept {}{superseded}\n", ids.join(", "))),
            );
            memory.projects_of(&kept)?
        }
    };
    sync::share(cx, memory.home(), &projects).await;
    Ok(Exit::Done)
}

fn list_conflicts(cx: &Context, memory: &mut Memory) -> CommandResult {
    memory.existing_seat()?;
    let groups = memory.conflicts()?;
    cx.ui.report_each(
        &groups,
        |group| group.iter().map(render::json).collect::<serde_json::Value>(),
        |group| group.iter().map(render::block).collect::<String>() + "\n",
    );
    cx.ui.note(if groups.is_empty() {
        "No facts disagree"
    } else {
        "`ptln memory resolve ID` keeps one; name several if they all hold"
    });
    Ok(Exit::Done)
}
