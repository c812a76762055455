//! Progress on stderr: a line for each step or, on a terminal, a moving line for each task.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use ptln_line::{Observer, Progress};
use ptln_process::CancellationToken;
use ptln_vocabulary::{Tally, Task, Usage, text};

use crate::summary;
use crate::ui::{DIM, PLAIN, Ui, WARN, paint};

const TICK: Duration = Duration::from_millis(120);

pub(crate) struct Live<'a> {
    ui: &'a Ui,
    stop: CancellationToken,
    board: Option<RefCell<Board>>,
}

impl<'a> Live<'a> {
    pub(crate) fn new(ui: &'a Ui, stop: CancellationToken) -> Self {
        let moving =
            std::io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        Self { ui, stop, board: moving.then(RefCell::default) }
    }

    pub(crate) fn observer(&self) -> Observer<'_> {
        Observer { watcher: self, stop: &self.stop }
    }

    fn say(&self, line: &str) {
        match &self.board {
            Some(board) => board.borrow().bars.suspend(|| self.ui.status(line)),
            None => self.ui.status(line),
        }
    }
}

impl ptln_line::Watcher for Live<'_> {
    fn see(&self, progress: Progress<'_>) {
        if let Some(board) = &self.board {
            board.borrow_mut().update(progress);
        }
        match progress {
            Progress::Notice(notice) => {
                self.say(&format!("{} {}", paint(WARN, "note:"), paint(PLAIN, notice)))
            }
            Progress::Owning(run) if run.tally.unfinished > 0 => {
                let (tasks, base) = (text::count(run.tally.unfinished, "task"), &run.spec.base_branch);
                self.say(&paint(DIM, format!("Run {}: {tasks} to build on {base}", run.short_id())));
            }
            Progress::Delivery(None, news) => self.say(&paint(DIM, news)),
            Progress::Step(task, step) | Progress::Delivery(Some(task), step) => {
                self.say(&format!(
                    "{} {}",
                    paint(DIM, format!("[{}]", task.index)),
                    paint(PLAIN, text::headline(step, 200))
                ));
            }
            Progress::Left { task, advanced: true } if task.has_ended() => {
                let (style, _, outcome) = summary::outcome(task);
                self.say(&format!("{} {}", paint(DIM, format!("[{}]", task.index)), paint(style, outcome)));
            }
            _ => {}
        }
    }
}

#[derive(Default)]
struct Board {
    bars: MultiProgress,
    tasks: HashMap<u32, ProgressBar>,
    footer: Option<ProgressBar>,
    tally: Tally,
    spent: Usage,
}

impl Board {
    fn update(&mut self, progress: Progress<'_>) {
        match progress {
            Progress::Owning(run) if run.tally.unfinished > 0 => {
                (self.tally, self.spent) = (run.tally, run.usage);
                self.footer = Some(self.bars.add(spinner("  {elapsed:.dim}  {wide_msg:.dim}")));
            }
            Progress::Step(task, step) => self.bar(task).set_message(text::headline(step, 200)),
            Progress::Activity(index, activity) => {
                let last_line = activity.lines().next_back().unwrap_or_default();
                self.tasks.get(&index).inspect(|bar| bar.set_message(text::headline(last_line, 200)));
                return;
            }
            Progress::Left { task, .. } => {
                self.tasks.remove(&task.index).iter().for_each(ProgressBar::finish_and_clear)
            }
            Progress::Tally(tally) => self.tally = tally,
            Progress::Spent(spent) => self.spent = spent,
            Progress::Owning(_) | Progress::Notice(_) | Progress::Delivery(..) => {}
        }
        if let Some(footer) = &self.footer {
            let parts: Vec<_> =
                [summary::tally(self.tally)].into_iter().chain(self.spent.describe()).collect();
            footer.set_message(parts.join(" · "));
        }
    }

    fn bar(&mut self, task: &Task) -> &ProgressBar {
        let at = self.tasks.len();
        self.tasks.entry(task.index).or_insert_with(|| {
            let bar = self.bars.insert(at, spinner("{spinner:.cyan} {prefix:40!.bold}  {wide_msg:.dim}"));
            bar.set_prefix(format!("{} {}", task.index, text::headline(&task.text, 36)));
            bar
        })
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        self.tasks.values().chain(&self.footer).for_each(ProgressBar::finish_and_clear);
    }
}

fn spinner(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are fixed and valid");
    let bar = ProgressBar::hidden().with_style(style);
    bar.enable_steady_tick(TICK);
    bar
}
