//! Claude Code's live sessions: each process keeps `sessions/<pid>.json`.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ptln_process::Launcher;
use ptln_vocabulary::{Activity, Engine, text};
use serde_json::Value;

use crate::interactive::Running;
use crate::json::Lenient;

pub(crate) fn folder(launcher: &Launcher) -> PathBuf {
    super::home(launcher).join("sessions")
}

pub(crate) fn list(launcher: &Launcher) -> Vec<Running> {
    let paths = std::fs::read_dir(folder(launcher)).into_iter().flatten().flatten().map(|entry| entry.path());
    // Keys lie beside them.
    paths
        .filter(|path| path.extension().is_some_and(|end| end == "json"))
        .filter_map(|path| read(&path))
        .collect()
}

fn read(path: &Path) -> Option<Running> {
    let record: Value = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    let time = |key: &str| SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(record[key].as_u64()?));
    let pid = record["pid"].as_u64()?.try_into().ok()?;
    if !is_same_process(pid, record["procStart"].text(), time("startedAt")?) {
        return None;
    }
    let activity = match record["status"].text() {
        "busy" => Some(Activity::Working),
        "waiting" => Some(Activity::Waiting),
        "idle" | "shell" => Some(Activity::Idle),
        _ => None,
    };
    let reason = record["waitingFor"].as_str().filter(|_| activity == Some(Activity::Waiting));
    Some(Running {
        engine: Engine::Claude,
        id: record["sessionId"].as_str()?.to_owned(),
        pid,
        cwd: record["cwd"].as_str().map(PathBuf::from),
        activity,
        reason: reason.map(|reason| text::headline(reason, 120)),
    })
}

/// A process that was killed leaves its file behind, and its id may go to another.
fn is_same_process(pid: u32, start_ticks: &str, registered: SystemTime) -> bool {
    if cfg!(target_os = "linux") && start_ticks.parse::<u64>().is_ok() {
        // Unlike a time, this holds when the clock is set.
        let status = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        let mut fields = status.rsplit(')').next().unwrap_or_default().split_whitespace();
        return fields.next() != Some("Z") && fields.nth(18) == Some(start_ticks);
    }
    ptln_process::started_at(pid).is_some_and(|started| started <= registered + Duration::from_secs(2))
}
