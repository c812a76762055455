use ptln_sessions::{Catalog, Entry, Role, Session};
use ptln_vocabulary::text;
use serde_json::json;

use super::render::SessionJson;
use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::ui::{self, BOLD, DIM, GOOD, HINT, PLAIN, escape_controls, paint};

const TAIL_BYTES: usize = 64 << 10;
/// Of a tool's call or output, without --full.
const MAX_TOOL_LINES: usize = 4;

/// Print what is known of a session, and the end of its conversation
#[derive(clap::Args)]
pub(super) struct Args {
    /// Its id, or the start of that
    id: String,
    /// The whole conversation, with all of each tool's output
    #[arg(long)]
    full: bool,
}

/// Entries are written as they are read, since a transcript can be larger than memory.
pub(super) fn run(cx: &Context, catalog: &mut Catalog, args: Args) -> CommandResult {
    let mut session = catalog.find(&args.id)?;
    session.usage = Some(catalog.totals(&session)?);
    let tail = session.tail(TAIL_BYTES)?;
    let is_partial = !args.full && tail.iter().map(|entry| entry.text.len()).sum::<usize>() >= TAIL_BYTES;

    let mut is_read = cx.ui.write(&if cx.ui.is_json() {
        let about = escape_controls(&json!(SessionJson::of(&session)).to_string());
        format!("{},\"partial\":{is_partial},\"entries\":[", about.strip_suffix('}').unwrap_or(&about))
    } else if is_partial {
        format!("{}\n{}\n", about(&session), paint(DIM, "… --full shows what came before"))
    } else {
        about(&session)
    });
    let mut separator = "\n";
    let write = |entry: Entry| {
        let Entry { role, text, tool, file, .. } = &entry;
        is_read = is_read
            && cx.ui.write(&if cx.ui.is_json() {
                let entry = json!({"role": role, "text": text, "tool": tool, "file": file});
                format!(
                    "{}  {}",
                    std::mem::replace(&mut separator, ",\n"),
                    escape_controls(&entry.to_string())
                )
            } else {
                block(&session, &entry, if args.full { usize::MAX } else { MAX_TOOL_LINES })
            });
    };
    if args.full {
        session.each_entry(write)?;
    } else {
        tail.into_iter().for_each(write);
    }
    cx.ui.write(if cx.ui.is_json() { "\n]}\n" } else { "" });
    Ok(Exit::Done)
}

fn about(session: &Session) -> String {
    let directory = session.cwd.as_ref().map(|cwd| {
        let state = if cwd.is_dir() { "" } else { " (gone; `ptln llms move` says where it went)" };
        format!("{}{state}", cwd.display())
    });
    let facts = [
        ("Session", Some(format!("{} {}", session.engine, session.id))),
        ("Sub-agent of", session.parent.clone()),
        ("Directory", directory),
        ("Branch", session.branch.clone()),
        ("Model", session.model.clone()),
        ("Time", Some(format!("{} to {}", ui::local_time(session.started), ui::local_time(session.updated)))),
        ("Spent", session.usage.and_then(ptln_vocabulary::Usage::describe)),
        ("Saved in", Some(session.path.display().to_string())),
    ];
    let rows =
        facts.into_iter().filter_map(|(name, value)| Some(vec![(DIM, name.to_owned()), (PLAIN, value?)]));
    format!("{}\n{}", paint(BOLD, &session.title), ui::table(&rows.collect::<Vec<_>>()))
}

/// Every line is indented, so that no text can pass for another speaker's heading.
fn block(session: &Session, entry: &Entry, max_tool_lines: usize) -> String {
    let text = text::printable(&entry.text);
    let indented = |first: &str, rest: &str, max_lines: usize| {
        let mut lines: Vec<_> = text.lines().take(max_lines).collect();
        lines.extend(text.lines().nth(max_lines).map(|_| "…"));
        format!("{first}{}", lines.join(&format!("\n{rest}")))
    };
    match entry.role {
        Role::User => format!("\n{}\n{}\n", paint(GOOD, "you"), indented("  ", "  ", usize::MAX)),
        Role::Assistant => {
            format!("\n{}\n{}\n", paint(HINT, session.engine), indented("  ", "  ", usize::MAX))
        }
        Role::ToolCall => paint(PLAIN, indented("  → ", "    ", max_tool_lines)) + "\n",
        Role::ToolOutput => paint(DIM, indented("    ", "    ", max_tool_lines)) + "\n",
    }
}
