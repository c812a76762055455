use ptln_mcp::Role;
use ptln_memory::{DESK_VARIABLE, Writer};

use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;

/// Serve shared memory, plans, the board and other sessions to an engine, as the MCP server `partyline-context-threads` on stdio
///
/// Runs and `ptln new` start it, and `ptln thread connect` adds it to sessions that you start yourself.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A thread's id or title [default: the one that the current directory resolves to]
    #[arg(long)]
    thread: Option<String>,
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    // The user's own configuration may start it within a run, whose thread then counts.
    let thread = args.thread.filter(|_| std::env::var_os(DESK_VARIABLE).is_none());
    let sync = ["memory", "sync", "--detached"].map(str::to_owned).into_iter();
    let sync = sync.chain(thread.iter().map(|name| format!("--thread={name}"))).collect();
    let mut desk = cx.desk_for(Writer::Session("an agent".to_owned()), thread.clone()).await?;
    let is_persons = desk.here().is_some_and(|memory| ptln_line::require_person(memory.home()).is_ok());
    let role = if is_persons { Role::Session(cx.workspace()?.into()) } else { Role::Builder };
    ptln_mcp::serve(desk, role, thread, sync).await?;
    Ok(Exit::Done)
}
