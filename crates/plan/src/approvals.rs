//! Which of a work item's commands may run on this machine.
//!
//! Approvals are files of this machine's own, and never in the hub, so nothing that is shared can add to them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use ptln_line::Rehearsal;
use ptln_receipts::digest;
use ptln_vocabulary::Author;

use crate::{Error, Note, Planner};

impl Planner {
    /// Lets work items of this repository run these exact commands.
    pub fn approve(&self, commands: &[String]) -> Result<(), Error> {
        self.line.hub().actor().require_person()?;
        if self.author != Author::Person {
            return Err(Error::refused(
                "Only a person may approve a command",
                "Run it from your own terminal",
            ));
        }
        for command in commands.iter().filter(|command| !self.is_approved(command)) {
            let file = self.approval_of(command);
            file.parent().map(fs_err::create_dir_all).transpose()?;
            ptln_config::replace_file(&file, command.as_bytes())?;
        }
        Ok(())
    }

    /// This planner, trusting the commands of `note` if a person wrote it. [`Planner::keep_trust`] makes that last.
    pub(crate) fn trusting(&self, note: &Note) -> Self {
        let vouched = if self.author == Author::Person {
            note.commands().into_iter().collect()
        } else {
            BTreeSet::new()
        };
        Self { vouched, ..self.clone() }
    }

    pub(crate) fn keep_trust(&self) -> Result<(), Error> {
        if self.vouched.is_empty() { Ok(()) } else { self.approve(&Vec::from_iter(self.vouched.clone())) }
    }

    pub(crate) fn may_run(&self, command: &str, base: &Rehearsal) -> bool {
        let rules = base.rules();
        let is_own = !rules.uncommitted.iter().any(|file| file == ptln_gate::VERIFY)
            && rules.checks.iter().any(|check| check.command == command);
        let is_allowed = is_own || self.vouched.contains(command) || self.is_approved(command);
        base.options().allow_bash == Some(true) || (is_allowed && self.doubtful_rules(base).is_none())
    }

    /// A file of rules that would be used though it is not committed. An agent could have written it to get a
    /// command run, so nothing runs under it on an agent's word.
    pub(crate) fn doubtful_rules<'a>(&self, base: &'a Rehearsal) -> Option<&'a String> {
        let is_trusted = self.author == Author::Person || base.options().allow_bash == Some(true);
        base.rules().uncommitted.first().filter(|_| !is_trusted)
    }

    pub(crate) fn is_approved(&self, command: &str) -> bool {
        std::fs::read(self.approval_of(command)).is_ok_and(|approved| approved == command.as_bytes())
    }

    fn approval_of(&self, command: &str) -> PathBuf {
        let repo = digest(self.repo.as_os_str().as_encoded_bytes());
        self.line.home().approvals_dir().join(&repo[..16]).join(digest(command))
    }
}
