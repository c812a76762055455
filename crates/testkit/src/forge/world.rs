//! The state behind a fake forge, over a real bare repository.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use super::{Fault, IssueRecord, Person, Protection, PullRecord, PullState, REQUIRED_CHECK, Remark, Status};

#[derive(Default)]
pub(super) struct World {
    pub bare: PathBuf,
    /// The repository's settings, in the forge's own words.
    pub settings: Value,
    pub protection: Option<Protection>,
    pub pulls: Vec<Pull>,
    pub issues: Vec<IssueRecord>,
    /// Oldest first. A run's index is its id.
    pub runs: Vec<Run>,
    pub faults: VecDeque<Fault>,
    pub requests: Vec<String>,
}

#[derive(Default)]
pub(super) struct Pull {
    pub record: PullRecord,
    pub is_fork: bool,
    pub tip: String,
    pub merge_commit: Option<String>,
    pub remarks: Vec<(Person, Remark, String)>,
}

pub(super) struct Run {
    pub commit: String,
    pub check: String,
    pub status: Status,
}

impl World {
    pub(super) fn tip(&self, branch: &str) -> Option<String> {
        self.git(&["rev-parse", "--verify", &format!("refs/heads/{branch}")])
    }

    pub(super) fn pull(&mut self, number: u64) -> Option<&mut Pull> {
        self.pulls.iter_mut().find(|pull| pull.record.number == number)
    }

    /// Gives its index.
    pub(super) fn open(&mut self, record: PullRecord) -> Result<usize, &'static str> {
        let tip = self.tip(&record.base).and(self.tip(&record.head)).ok_or("No such branch")?;
        let is_twin = |pull: &Pull| {
            let other = &pull.record;
            !pull.is_fork
                && other.state == PullState::Open
                && (&other.head, &other.base) == (&record.head, &record.base)
        };
        if self.pulls.iter().any(is_twin) {
            return Err("A pull request already exists for this branch");
        }
        let record = PullRecord { number: self.pulls.len() as u64 + 1, ..record };
        self.pulls.push(Pull { record, tip, ..Pull::default() });
        Ok(self.pulls.len() - 1)
    }

    /// The latest run of each check on a commit, with its id.
    pub(super) fn latest(&self, commit: &str) -> Vec<(usize, &Run)> {
        let runs = || self.runs.iter().enumerate().filter(|(_, run)| run.commit == commit);
        runs()
            .filter(|(id, run)| !runs().any(|(later, other)| later > *id && other.check == run.check))
            .collect()
    }

    pub(super) fn meets_protection(&self, pull: &Pull) -> bool {
        let Some(protection) = self.protection.filter(|_| pull.record.base == "main") else { return true };
        let is_green = |(_, run): &(usize, &Run)| run.check == REQUIRED_CHECK && run.status == Status::Passed;
        self.latest(&pull.tip).iter().any(is_green)
            && (protection != Protection::UpToDateChecks
                || self.git(&["merge-base", "--is-ancestor", "main", &pull.tip]).is_some())
    }

    /// Squashes it, whatever the protection says, as an administrator may.
    pub(super) fn merge(&mut self, index: usize) {
        let Pull { record, tip, .. } = &self.pulls[index];
        let tree = self.git(&["merge-tree", "--write-tree", &record.base, tip]).unwrap();
        let commit = self.git(&["commit-tree", &tree, "-p", &record.base, "-m", &record.title]).unwrap();
        self.git(&["update-ref", &format!("refs/heads/{}", record.base), &commit]).unwrap();
        let pull = &mut self.pulls[index];
        (pull.record.state, pull.merge_commit) = (PullState::Merged, Some(commit));
    }

    /// What a forge does in the background: it notices pushes, and merges what is ready.
    pub(super) fn settle(&mut self, on_push: fn(&mut Pull)) {
        for index in 0..self.pulls.len() {
            let pull = &self.pulls[index];
            if pull.record.state != PullState::Open || pull.is_fork {
                continue;
            }
            if let Some(tip) = self.tip(&pull.record.head).filter(|tip| *tip != pull.tip) {
                self.pulls[index].tip = tip;
                on_push(&mut self.pulls[index]);
            }
            if self.pulls[index].record.auto_merge && self.meets_protection(&self.pulls[index]) {
                self.merge(index);
            }
        }
    }

    pub(super) fn git(&self, args: &[&str]) -> Option<String> {
        let mut git = Command::new(which::which("git").unwrap());
        git.env_clear().env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&self.bare);
        let output = git
            .args(["-c", "user.name=Forge", "-c", "user.email=forge@example.com"])
            .args(args)
            .output()
            .unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap().trim().to_owned())
    }
}
