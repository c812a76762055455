use std::cell::Cell;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use ptln_line::{Progress, Watcher};
use ptln_plan::interview::Interview;
use ptln_vocabulary::text;

use super::view::agent_of;
use crate::context::Context;
use crate::hosting::is_interactive;

/// A moving line of what the agent is doing, for how long, and what the interview has spent.
pub(super) struct Thinking<'a> {
    cx: &'a Context,
    bar: ProgressBar,
    has_acted: Cell<bool>,
}

impl<'a> Thinking<'a> {
    pub(super) fn new(cx: &'a Context, interview: &Interview) -> Self {
        let style =
            ProgressStyle::with_template("{spinner:.cyan} {elapsed:.dim} {prefix:.dim}{wide_msg:.dim}");
        let bar = if is_interactive(cx) { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
        let bar = bar.with_style(style.expect("the template is fixed and valid"));
        bar.set_message(format!("{} is thinking", agent_of(interview)));
        bar.enable_steady_tick(Duration::from_millis(120));
        Self { cx, bar, has_acted: Cell::new(false) }
    }
}

impl Watcher for Thinking<'_> {
    fn see(&self, progress: Progress<'_>) {
        match progress {
            Progress::Notice(notice) => self.bar.suspend(|| self.cx.ui.note(text::headline(notice, 300))),
            Progress::Spent(spent) => {
                self.bar.set_prefix(format!("{} tokens · ", text::tokens(spent.tokens())))
            }
            // Its words are mostly the JSON of its reply.
            Progress::Activity(_, line) => match line.strip_prefix("> ").or(line.strip_prefix("! ")) {
                Some(action) => {
                    self.has_acted.set(true);
                    self.bar.set_message(text::headline(action, 200));
                }
                None if self.has_acted.take() => self.bar.set_message("writing"),
                None => {}
            },
            _ => {}
        }
    }
}

impl Drop for Thinking<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
