use std::path::Path;
use std::time::{Duration, Instant};

use ptln_process::{CappedLog, Ending, Error, Launcher, Tail};
use ptln_vocabulary::{Disposition, GateCode, Lane, LaneKind, text};

use crate::missing_program;

/// How much of a failing command's output the builder and the report get.
const DETAIL_BYTES: usize = 4000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub name: String,
    pub command: String,
}

/// Where and how long a check runs.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    pub launcher: &'a Launcher,
    pub dir: &'a Path,
    pub env: &'a [(String, String)],
    pub timeout: Duration,
}

impl Check {
    /// Runs the check. A first timeout may be the machine's fault and is retried; a second is the commit's.
    pub async fn run(&self, place: Place<'_>, log: &mut CappedLog) -> Result<Lane, Error> {
        let started = Instant::now();
        let mut lane = self.attempt(place, log).await?;
        if lane.class == Disposition::Transient {
            lane = self.attempt(place, log).await?;
            if lane.class == Disposition::Transient {
                lane.class = Disposition::Hard;
            }
        }
        Ok(Lane { command: Some(self.command.clone()), millis: started.elapsed().as_millis() as u64, ..lane })
    }

    async fn attempt(&self, place: Place<'_>, log: &mut CappedLog) -> Result<Lane, Error> {
        log.write(format!("$ {}\n", self.command).as_bytes());
        let mut tail = Tail::new(DETAIL_BYTES);
        let command = place.launcher.shell(&self.command).dir(place.dir).envs(place.env.iter().cloned());
        let keep = |_, bytes: &[u8]| {
            log.write(bytes);
            tail.push(bytes);
            true
        };
        let (code, detail) = match command.spawn()?.follow(place.timeout, keep).await {
            Ending::Cancelled => return Err(Error::Cancelled),
            Ending::Exited(0) => (GateCode::Ok, String::new()),
            // No change to the code would install it.
            ending @ Ending::Exited(1 | 127)
                if missing_program(place.launcher, place.dir, &self.command).await.is_some() =>
            {
                (GateCode::GateUnjudgeable, describe_failure(ending, &tail))
            }
            ending @ Ending::TimedOut => (GateCode::CheckTimeout, describe_failure(ending, &tail)),
            ending => (GateCode::CheckFailed, describe_failure(ending, &tail)),
        };
        Ok(Lane::new(LaneKind::Check, &self.name, code, detail))
    }
}

/// How a command ended, on one line, and then the last of what it printed.
pub fn describe_failure(ending: Ending, output: &Tail) -> String {
    let how = match ending {
        Ending::Exited(code) => format!("exited with {code}"),
        _ => "timed out".to_owned(),
    };
    format!("{how}\n{}", text::printable(&output.text()).trim()).trim_end().to_owned()
}
