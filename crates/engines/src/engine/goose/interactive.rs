//! goose's terminal UI.

use ptln_vocabulary::Permissions;

use crate::Problem;
use crate::interactive::seat::Seat;
use crate::interactive::{Places, Ui};

pub(crate) const UI: Ui = Ui {
    permissions: &[Permissions::Default],
    events: &[],
    activity: |_| None,
    has_draft: |_| false,
    places: |_| Places::default(),
};

pub(crate) fn prepare(seat: &mut Seat<'_>) -> Result<(), Problem> {
    seat.arg("session");
    seat.args(seat.sitting.resume.map(|_| "--resume"));
    seat.option("session-id", seat.sitting.resume);
    seat.model_and_extra();
    seat.lacks(seat.brief().is_some() || seat.prompt().is_some(), "is given no brief or first message");
    Ok(())
}
