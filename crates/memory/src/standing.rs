//! A thread at a glance, for a status line.

use std::fmt;

use ptln_vocabulary::text;

use crate::index::Look;
use crate::view::View;
use crate::{Error, Memory};

/// More than a glance needs.
const MAX_CONFLICTS: usize = 99;

pub struct Standing {
    /// Its title, unless it is the project's own.
    pub thread: Option<String>,
    pub facts: usize,
    pub proposed: usize,
    pub in_conflict: usize,
    pub damaged: usize,
    pub is_shared: bool,
}

impl Memory {
    pub fn standing(&mut self) -> Result<Standing, Error> {
        let look = |view: &View<'_>| {
            Ok(Standing {
                thread: (!view.seat.thread.is_own()).then(|| view.seat.thread.title().to_owned()),
                facts: view.count(None)?,
                proposed: view.proposals()?,
                in_conflict: view.disputed(MAX_CONFLICTS)?.len(),
                damaged: view.damage()?.len(),
                is_shared: view.seat.thread.home.is_shared(),
            })
        };
        self.reading(Look::Quick, look, |_| &[])
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let facts = if self.facts == 0 { "no facts".to_owned() } else { text::count(self.facts, "fact") };
        let thread = self.thread.as_ref().map(|title| format!(" in {}", text::headline(title, 30)));
        write!(f, "{facts}{}", thread.unwrap_or_default())?;
        for (count, state) in
            [(self.proposed, "proposed"), (self.in_conflict, "in conflict"), (self.damaged, "damaged")]
        {
            if count > 0 {
                write!(f, ", {count} {state}")?;
            }
        }
        f.write_str(if self.is_shared { ", shared" } else { "" })
    }
}
