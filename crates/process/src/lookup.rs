//! What the system says of one process.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, UpdateKind};

use crate::strays::empty_table;

/// When the live process with this id began, to the second.
pub fn started_at(pid: u32) -> Option<SystemTime> {
    look_at(pid, ProcessRefreshKind::nothing(), |process| {
        let is_alive = process.status() != ProcessStatus::Zombie;
        is_alive.then(|| SystemTime::UNIX_EPOCH + Duration::from_secs(process.start_time()))
    })
}

pub fn current_dir_of(pid: u32) -> Option<PathBuf> {
    look_at(pid, ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always), |process| {
        process.cwd().filter(|dir| dir.is_dir()).map(PathBuf::from)
    })
}

/// The leader of our session. In a container it may be outside, and so have no id.
pub fn session_leader() -> Option<u32> {
    // `rustix::process::getsid` assumes that the answer is never 0.
    look_at(std::process::id(), ProcessRefreshKind::nothing(), |process| {
        process.session_id().map(Pid::as_u32).filter(|&leader| leader != 0)
    })
}

fn look_at<T>(pid: u32, details: ProcessRefreshKind, read: impl Fn(&Process) -> Option<T>) -> Option<T> {
    let (mut system, pid) = (empty_table(), Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details.without_tasks());
    read(system.process(pid)?)
}
