//! Finding and ending processes that are no longer anyone's direct child.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::guard::SCOPE_VARIABLE;
use crate::started_at;

/// The time between SIGTERM and SIGKILL.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

/// Ends whatever a dead owner of `scope` left running. It blocks, and the caller must own the scope.
pub fn end_strays(scope: &Path) {
    end_all(|| Processes::list().marked(|name, value| name == SCOPE_VARIABLE && value == scope));
}

/// Whether a program called `name` is at work in or below `dir`.
pub fn is_running_in(name: &str, dir: &Path) -> bool {
    let mut system = empty_table();
    let details = ProcessRefreshKind::nothing().without_tasks().with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
    system
        .processes()
        .values()
        .any(|process| process.name() == name && process.cwd().is_some_and(|cwd| cwd.starts_with(dir)))
}

/// Gives processes that were hung up on a moment to leave, and then ends them. It blocks.
pub fn see_out(pids: &[u32]) {
    let alive = || pids.iter().filter(|&&pid| started_at(pid).is_some()).map(|&pid| Pid::from_u32(pid));
    let started = Instant::now();
    while alive().next().is_some() && started.elapsed() < GRACE {
        std::thread::sleep(Duration::from_millis(10));
    }
    end_all(|| alive().collect());
}

/// Signals what `find` gives until it gives nothing, since a dying process may start another.
pub(crate) fn end_all(mut find: impl FnMut() -> HashSet<Pid>) {
    let started = Instant::now();
    let mut asked = HashSet::new();
    // A process stuck in the kernel ignores even SIGKILL, so the wait has an end.
    while started.elapsed() < 2 * GRACE {
        // One look can miss a process whose parent died while the list was being read.
        let found = Some(find()).filter(|found| !found.is_empty()).unwrap_or_else(&mut find);
        if found.is_empty() {
            return;
        }
        let overdue = started.elapsed() > GRACE;
        for pid in found.into_iter().filter(|&pid| asked.insert(pid) || overdue) {
            if let Some(pid) = rustix::process::Pid::from_raw(pid.as_u32().cast_signed()) {
                kill_process(pid, if overdue { Signal::KILL } else { Signal::TERM }).ok();
            }
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub(crate) struct Processes(System);

impl Processes {
    pub(crate) fn list() -> Self {
        let mut system = empty_table();
        let details = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        Self(system)
    }

    /// The processes that have a variable which `is_mark` accepts, and their descendants.
    fn marked(&self, is_mark: impl Fn(&OsStr, &OsStr) -> bool) -> HashSet<Pid> {
        self.with_descendants(self.bearing(is_mark).collect())
    }

    /// As [`Processes::marked`], with the descendants of `root` too.
    pub(crate) fn family(&self, root: u32, is_mark: impl Fn(&OsStr, &OsStr) -> bool) -> HashSet<Pid> {
        self.with_descendants(self.bearing(is_mark).chain([Pid::from_u32(root)]).collect())
    }

    fn bearing(&self, is_mark: impl Fn(&OsStr, &OsStr) -> bool) -> impl Iterator<Item = Pid> {
        let matches = move |entry: &OsString| {
            let mut halves = entry.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
            halves.next().zip(halves.next()).is_some_and(|(name, value)| is_mark(name, value))
        };
        self.0
            .processes()
            .iter()
            .filter(move |(_, process)| process.environ().iter().any(&matches))
            .map(|(&pid, _)| pid)
    }

    fn with_descendants(&self, roots: HashSet<Pid>) -> HashSet<Pid> {
        let parent = |pid: &Pid| self.0.process(*pid)?.parent();
        let processes = self.0.processes();
        let lineage = |pid| std::iter::successors(Some(pid), parent).take(processes.len());
        processes
            .iter()
            .filter(|(pid, process)| {
                pid.as_u32() != std::process::id() && process.status() != ProcessStatus::Zombie
            })
            .map(|(&pid, _)| pid)
            .filter(|&pid| lineage(pid).any(|ancestor| roots.contains(&ancestor)))
            .collect()
    }
}

/// `pid`, the id of its parent, of that one's parent, and so on.
pub fn lineage_of(pid: u32) -> Vec<u32> {
    lineage(pid).map(|(pid, _)| pid.as_u32()).collect()
}

pub(crate) fn ancestor_command_lines() -> impl Iterator<Item = Vec<OsString>> {
    lineage(std::os::unix::process::parent_id()).map(|(_, command_line)| command_line)
}

fn lineage(first: u32) -> impl Iterator<Item = (Pid, Vec<OsString>)> {
    let mut system = empty_table();
    let mut next = Some(Pid::from_u32(first));
    std::iter::from_fn(move || {
        let pid = next.take()?;
        let details = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details);
        let process = system.process(pid)?;
        next = process.parent().filter(|&parent| parent != pid);
        Some((pid, process.cmd().to_vec()))
    })
}

pub(crate) fn empty_table() -> System {
    System::new().expect("Linux and macOS both have a process table")
}
