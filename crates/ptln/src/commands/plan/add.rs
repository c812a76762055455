//! Filing and changing work that is already specified.

use std::path::PathBuf;

use ptln_plan::{Assessment, Filing, Note, Planner, render};
use ptln_vocabulary::{Criterion, Draft};
use serde_json::json;

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::ui::{PLAIN, paint};

const MAX_FILE_BYTES: u64 = 32 << 20;

/// File a task, a feature or an epic through the specificity gate. Nothing starts
#[derive(clap::Args)]
pub(super) struct AddArgs {
    /// The task's title
    #[arg(required_unless_present = "file", conflicts_with = "file")]
    title: Option<String>,
    #[command(flatten)]
    content: Content,
    /// A filed item that it builds on. Give it once for each
    #[arg(long, value_name = "ID", conflicts_with = "file")]
    after: Vec<String>,
    /// The filed feature or epic that it is part of
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// The thread that its builders read and add to [default: the repository's]
    #[arg(long)]
    thread: Option<String>,
}

/// Change a filed item, if it then still passes the specificity gate. --check replaces its acceptance
/// commands and --guard its guards; what is not given stays
#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
pub(super) struct EditArgs {
    /// Its id, or the start of that
    id: String,
    /// A new title
    #[arg(long, conflicts_with = "file")]
    title: Option<String>,
    #[command(flatten)]
    content: Content,
}

#[derive(clap::Args)]
struct Content {
    /// A JSON file with `title`, `document`, `acceptance_criteria` and more; `-` is standard input
    #[arg(long, conflicts_with_all = ["document", "check", "guard"])]
    file: Option<PathBuf>,
    /// What to build, and where
    #[arg(long, value_name = "TEXT")]
    document: Option<String>,
    /// A command that fails now and passes once the work is done. Give it once for each
    #[arg(long, value_name = "COMMAND")]
    check: Vec<String>,
    /// A command that passes now and must go on passing. Give it once for each
    #[arg(long, value_name = "COMMAND")]
    guard: Vec<String>,
}

impl Content {
    fn note(self, title: Option<String>, after: Vec<String>) -> Result<Note, CommandError> {
        let unusable = |what: &str, reason| {
            CommandError::usage(
                format!("Cannot use {what}: {reason}"),
                "Mend it; docs/planning.md has the format",
            )
        };
        if let Some(path) = self.file {
            let path = if path.as_os_str() == "-" { "/dev/stdin".into() } else { path };
            let text = ptln_line::worklist::read_text(&path, MAX_FILE_BYTES)?;
            return Note::parse(&text).map_err(|reason| unusable(&path.to_string_lossy(), reason));
        }
        let checks = self.check.iter().map(|command| json!({"command": command}));
        let guards = self.guard.iter().map(|command| json!({"command": command, "direction": "guard"}));
        let criteria = Some(checks.chain(guards).collect::<Vec<_>>()).filter(|all| !all.is_empty());
        let after = Some(after).filter(|ids| !ids.is_empty());
        let written =
            json!({"title": title, "document": self.document, "criteria": criteria, "depends_on": after});
        Note::from_json(written).map_err(|reason| unusable("that", reason))
    }
}

pub(super) async fn add(cx: &Context, planner: &Planner, args: AddArgs) -> CommandResult {
    let note = args.content.note(args.title, args.after)?;
    let draft = Draft { parent: args.parent, thread: args.thread, ..planner.new_draft("")? };
    let filing = planner.file(draft, note, cx.live()?.observer()).await?;
    report(cx, &filing)
}

pub(super) fn report(cx: &Context, filing: &Filing) -> CommandResult {
    match filing {
        Filing::Filed(filed) => {
            cx.ui.report(|| super::json::filed(filed), || paint(PLAIN, render::filed(filed)))
        }
        Filing::Refused(found) => return Err(refusal(found, "That is not specific enough to file")),
    }
    Ok(Exit::Done)
}

pub(super) async fn edit(cx: &Context, planner: &Planner, args: EditArgs) -> CommandResult {
    let (item, is_whole) = (planner.item(&args.id).await?, args.content.file.is_some());
    let mut note = args.content.note(args.title, Vec::new())?;
    if note == Note::default() {
        return Err(CommandError::usage("There is nothing to change", "See `ptln plan edit --help`"));
    }
    if let Some(new) = note.criteria.as_mut().filter(|_| !is_whole) {
        let replaces =
            |old: &Criterion| old.command.is_some() && new.iter().any(|it| it.direction == old.direction);
        let kept: Vec<_> = item.criteria.iter().filter(|old| !replaces(old)).cloned().collect();
        new.extend(kept);
    }
    let found = planner.edit(&item, note, cx.live()?.observer()).await?;
    if !found.passes() {
        return Err(refusal(&found, "It would no longer be specific enough"));
    }
    found.warnings.iter().for_each(|warning| cx.ui.warn(warning));
    cx.ui.report(|| super::json::tree(&found.items), || paint(PLAIN, render::outline(&found.items)));
    Ok(Exit::Done)
}

fn refusal(found: &Assessment, heading: &str) -> CommandError {
    let hint = format!(
        "{}, and nothing was stored. Mend that, or plan it with `ptln plan`",
        render::NOTHING_STARTED
    );
    CommandError::usage(found.refusal(heading), hint)
}
