//! `llm chat`, which reads a line at a time and has neither hooks nor tools.

use ptln_vocabulary::Activity;

use crate::Problem;
use crate::interactive::Ui;
use crate::interactive::screen::Screen;
use crate::interactive::seat::Seat;

pub(crate) const UI: Ui = Ui { activity, has_draft, ..Ui::PLAIN };

/// What a terminal is sure to take as one line.
const MAX_LINE_BYTES: usize = 1000;

pub(crate) fn prepare(seat: &mut Seat<'_>) -> Result<(), Problem> {
    seat.arg("chat");
    seat.option("cid", seat.sitting.resume);
    seat.option("system", seat.brief());
    seat.invocation.type_in = match seat.prompt() {
        Some(prompt) if prompt.len() > MAX_LINE_BYTES || prompt.contains(['\n', '\t']) => {
            // It puts a fragment before the first message only.
            let file = seat.write("request.txt", prompt)?;
            seat.option("fragment", Some(file));
            Some("Answer the request above.".to_owned())
        }
        prompt => prompt,
    };
    seat.model_and_extra();
    seat.lacks(!seat.sitting.servers.is_empty(), "takes no MCP server");
    Ok(())
}

fn activity(screen: &Screen<'_>) -> Option<Activity> {
    match screen.last() {
        ">" => Some(Activity::Idle),
        // A line that was sent looks the same until the reply begins.
        line if line.is_empty() || has_draft(screen) => None,
        _ => Some(Activity::Working),
    }
}

fn has_draft(screen: &Screen<'_>) -> bool {
    screen.last().starts_with("> ")
}
