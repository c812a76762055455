//! Sending an engine back to work when it ends a turn, a bounded number of times.

use ptln_engines::interactive::{self, MAX_CONTINUES};
use ptln_vocabulary::Engine;
use serde::{Deserialize, Serialize};

use crate::{Error, Record, Workspace};

/// What an agent prints to be left alone.
pub const DONE_MARK: &str = "<<keep-going-done>>";
const MAX_GOAL_BYTES: usize = 4000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeepGoing {
    pub limit: u32,
    pub used: u32,
    pub goal: Option<String>,
    /// The agent has said so.
    pub is_done: bool,
}

impl KeepGoing {
    pub fn new(engine: Engine, limit: u32, goal: Option<String>) -> Result<Self, Error> {
        let goal = goal.filter(|goal| !goal.trim().is_empty());
        if !interactive::has_stop_hook(engine) {
            let able: Vec<_> = Engine::ALL
                .iter()
                .filter(|&&it| interactive::has_stop_hook(it))
                .map(|it| it.word())
                .collect();
            Err(Error::refused(
                format!("{} has no stop hook, so it cannot be kept going", interactive::title(engine)),
                format!("Choose one of {}", able.join(", ")),
            ))
        } else if !(1..=MAX_CONTINUES).contains(&limit) {
            Err(Error::refused(
                format!("A session is kept going for 1 to {MAX_CONTINUES} turns, not {limit}"),
                "For longer work, give `ptln crank` a list of tasks",
            ))
        } else if goal.as_ref().is_some_and(|goal| goal.len() > MAX_GOAL_BYTES) {
            Err(Error::refused(
                format!("The goal is longer than {MAX_GOAL_BYTES} bytes"),
                "Put the details in a file, and name that in the goal",
            ))
        } else {
            Ok(Self { limit, used: 0, goal, is_done: false })
        }
    }

    pub fn is_active(&self) -> bool {
        !self.is_done && self.used < self.limit
    }

    /// What to tell an agent that has ended its turn with `reply`, if it is to go on.
    pub(crate) fn next_turn(&mut self, reply: &str) -> Option<String> {
        // Not anywhere in the reply, or a promise to print it later would count.
        let is_mark = |line: &str| line.trim_end_matches([' ', '.', '`', '*', '\r']).ends_with(DONE_MARK);
        self.is_done |= self.is_active() && reply.lines().any(is_mark);
        self.is_active().then(|| {
            self.used += 1;
            format!("Keep going (turn {} of {}). {}", self.used, self.limit, self.instruction())
        })
    }

    pub(crate) fn instruction(&self) -> String {
        let condition = match &self.goal {
            Some(goal) => format!("The goal: {goal}\nWhen it is met"),
            None => "When the work is finished".to_owned(),
        };
        format!("{condition}, or you cannot go on without a person, print {DONE_MARK} on a line of its own.")
    }
}

impl std::fmt::Display for KeepGoing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let state = match self {
            Self { is_done: true, .. } => "kept going until done,",
            _ if self.is_active() => "keeps going,",
            _ => "kept going to its cap,",
        };
        write!(f, "{state} {}/{}", self.used, self.limit)
    }
}

impl Workspace {
    /// Anyone may turn it off, and only a person on.
    pub async fn set_keep_going(&self, record: &Record, keep_going: Option<KeepGoing>) -> Result<(), Error> {
        if keep_going.is_some() {
            self.require_person("keep a session going").await?;
        }
        self.update(&record.key, |record| record.keep_going = keep_going)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turns(limit: u32, replies: &[&str]) -> usize {
        let mut keep_going = KeepGoing::new(Engine::Claude, limit, None).unwrap();
        replies.iter().filter_map(|reply| keep_going.next_turn(reply)).count()
    }

    #[test]
    fn it_ends_at_the_cap_or_the_mark_and_stays_ended() {
        assert_eq!(turns(2, &["a", "b", "c", "d"]), 2);
        assert_eq!(turns(5, &["a", "All pass.\r\n`<<keep-going-done>>`\r\n", "b"]), 1);
        assert_eq!(turns(5, &["I will print <<keep-going-done>> once they pass."]), 1);
    }
}
