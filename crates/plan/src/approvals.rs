//! Which of a work item's commands may run on this machine.
//!
//! Approvals are files of this machine's own, and never in the hub, so nothing that is shared can add to them.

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

    /// What a person has written themselves needs no further word.
    pub(crate) fn vouch_for(&self, note: &Note) -> Result<(), Error> {
        if self.author == Author::Person { self.approve(&note.commands()) } else { Ok(()) }
    }

    pub(crate) fn may_run(&self, command: &str, base: &Rehearsal) -> bool {
        base.options().allow_bash == Some(true)
            || base.rules().checks.iter().any(|check| check.command == command)
            || self.is_approved(command)
    }

    fn is_approved(&self, command: &str) -> bool {
        std::fs::read(self.approval_of(command)).is_ok_and(|approved| approved == command.as_bytes())
    }

    fn approval_of(&self, command: &str) -> PathBuf {
        let repo = digest(self.repo.as_os_str().as_encoded_bytes());
        self.line.home().approvals_dir().join(&repo[..16]).join(digest(command))
    }
}
