//! `llm chat`, which reads a line at a time and has neither hooks nor tools.

use ptln_vocabulary::{Activity, Permissions};

use crate::interactive::screen::Screen;
use crate::interactive::seat::Seat;
use crate::interactive::{Places, Ui};

pub(crate) const UI: Ui = Ui {
    permissions: &[Permissions::Default],
    events: &[],
    activity,
    has_draft,
    places: |_| Places::default(),
};

pub(crate) fn prepare(seat: &mut Seat<'_>) {
    seat.arg("chat");
    seat.option("cid", seat.sitting.resume);
    seat.option("system", seat.brief());
    seat.model_and_extra();
    seat.invocation.type_in = seat.prompt();
    seat.lacks(!seat.sitting.servers.is_empty(), "takes no MCP server");
}

fn activity(screen: &Screen<'_>) -> Option<Activity> {
    (screen.last() == ">").then_some(Activity::Idle)
}

fn has_draft(screen: &Screen<'_>) -> bool {
    screen.last().starts_with("> ")
}
