use serde_json::json;

use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) fn run(cx: &Context) -> CommandResult {
    cx.ui.report(|| json!({"version": VERSION}), || format!("ptln {VERSION}\n"));
    Ok(Exit::Done)
}
