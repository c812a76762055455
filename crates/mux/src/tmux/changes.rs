//! Hearing of changes without polling.
//!
//! Hooks count changes and signal a channel on which a client waits. Output is noticed by a second session
//! that has the same windows and no terminal: its activity alert goes off once for each window, and stays
//! quiet until a watcher clears it. So a flood of output costs no more than one byte does.

use std::pin::Pin;

use tokio::time::{Instant, sleep_until};

use super::script::SESSION;
use super::{DAY, Tmux, run_with};
use crate::Error;
use crate::host::CHANGE_INTERVAL;

const WATCHER: &str = "watcher";

const HOOKS: [&str; 11] = [
    "alert-activity",
    "client-attached",
    "client-detached",
    "session-window-changed",
    "window-linked",
    "window-unlinked",
    "window-layout-changed",
    "window-pane-changed",
    "pane-died",
    "pane-exited",
    "after-kill-pane",
];

/// The count is a variable because setting an option redraws every terminal.
pub(super) fn conf() -> String {
    let count = "set-environment -ghF CHANGES '#{e|+:#{CHANGES},1}' ; wait-for -S changed";
    let hooks = HOOKS.map(|hook| format!("set-hook -ga {hook} {{ {count} }}\n")).concat();
    format!("set -g monitor-activity on\nset -g activity-action none\nset-environment -gh CHANGES 0\n{hooks}")
}

pub(super) fn start_watching() -> String {
    format!("new-session -d -t {SESSION} -s {WATCHER} ; set -t {WATCHER} activity-action any")
}

fn clear_and_count() -> String {
    format!("kill-session -C -t {WATCHER} ; display-message -p '#{{CHANGES}}'")
}

/// Gives the count after the next change, or nothing if the host ends.
type Wait = Pin<Box<dyn Future<Output = Option<String>> + Send>>;

pub(crate) struct Changes {
    tmux: Tmux,
    wait: Option<Wait>,
}

impl Tmux {
    pub(crate) async fn changes(&self) -> Result<Changes, Error> {
        let count = self.run_on(&[], &clear_and_count()).await?;
        Ok(Changes { tmux: self.clone(), wait: Some(Box::pin(self.clone().wait(count, Instant::now()))) })
    }

    async fn wait(self, seen: String, not_before: Instant) -> Option<String> {
        sleep_until(not_before).await;
        let script =
            format!("if -F '#{{==:#{{CHANGES}},{seen}}}' {{ wait-for changed }} ; {}", clear_and_count());
        loop {
            match run_with(self.client(), &script, DAY).await {
                // A signal that nobody was waiting for is kept, though its change has been counted.
                Ok(count) if count == seen => {}
                Ok(count) if !count.is_empty() => return Some(count),
                _ => return self.panes().await.is_ok_and(|panes| !panes.is_empty()).then_some(seen),
            }
        }
    }
}

impl Changes {
    pub(crate) async fn next(&mut self) -> bool {
        let Some(wait) = &mut self.wait else { return false };
        let count = wait.await;
        let not_before = Instant::now() + CHANGE_INTERVAL;
        self.wait = count.map(|count| Box::pin(self.tmux.clone().wait(count, not_before)) as Wait);
        self.wait.is_some()
    }
}
