//! `ptln llms` from scripts.

mod listing;
mod marks;
mod reading;

use std::time::Duration;

use ptln_testkit::{Finished, TestEnv};

pub(crate) const HOUR: Duration = Duration::from_secs(3600);

pub(crate) fn machine() -> TestEnv {
    TestEnv::new(env!("CARGO_BIN_EXE_ptln"))
}

pub(crate) fn llms(env: &TestEnv, args: &[&str]) -> Finished {
    env.ptln([&["llms"], args].concat())
}

/// One field of each session that a command lists.
#[track_caller]
pub(crate) fn listed(env: &TestEnv, args: &[&str], field: &str) -> Vec<String> {
    let sessions = llms(env, &[&["--json"], args].concat()).expect_exit(0).json();
    sessions.as_array().unwrap().iter().map(|session| session[field].as_str().unwrap().to_owned()).collect()
}

/// What a command printed, without the temporary folder's name.
#[track_caller]
pub(crate) fn printed(env: &TestEnv, args: &[&str]) -> String {
    let run = llms(env, args).expect_exit(0);
    (run.stdout + &run.stderr).replace(env.home().parent().unwrap().to_str().unwrap(), "")
}
