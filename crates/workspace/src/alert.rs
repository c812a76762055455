//! Desktop notifications, one each time that a session starts to wait.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use ptln_engines::interactive;
use ptln_vocabulary::{Activity, text};

use crate::{Live, Workspace};

/// A session that is on a screen has probably been noticed, unless it goes on waiting.
const ON_SCREEN_PATIENCE: Duration = Duration::from_secs(10);

pub struct Alerts {
    workspace: Workspace,
    known: Option<HashMap<String, Known>>,
}

#[derive(Clone, Copy)]
struct Known {
    activity: Activity,
    /// Since when there has been something to tell.
    untold: Option<Instant>,
}

impl Alerts {
    pub fn new(workspace: Workspace) -> Self {
        Self { workspace, known: None }
    }

    /// Tells of what has changed since the last call, and gives the same in words.
    pub fn see(&mut self, all: &[Live]) -> Vec<String> {
        let (before, mut news) = (self.known.take(), Vec::new());
        let mut now = HashMap::new();
        for live in all {
            let earlier = before.as_ref().and_then(|before| before.get(live.handle()));
            let is_old_news = before.is_none() && live.hosted.is_none();
            let mut untold = match (earlier.map(|it| it.activity), live.activity) {
                (Some(Activity::Waiting), Activity::Waiting) => earlier.and_then(|it| it.untold),
                (_, Activity::Waiting) if !is_old_news => Some(Instant::now()),
                // In the host, such a session counts as waiting until it is looked at.
                (Some(Activity::Working), Activity::Idle) if live.hosted.is_none() => Some(Instant::now()),
                _ => None,
            };
            let is_seen = live.hosted.as_ref().is_some_and(|(pane, _)| pane.is_seen);
            if untold.take_if(|since| !is_seen || since.elapsed() >= ON_SCREEN_PATIENCE).is_some() {
                let mut live = live.clone();
                if live.hosted.is_some()
                    || self.workspace.catalog().is_ok_and(|mut catalog| live.complete(&mut catalog))
                {
                    news.extend(Some(self.tell(&live)).filter(|_| !is_seen));
                }
            }
            now.insert(live.handle().to_owned(), Known { activity: live.activity, untold });
        }
        self.known = Some(now);
        news
    }

    /// When [`Alerts::see`] would have something to tell though nothing has changed.
    pub(crate) fn due(&self) -> Option<Instant> {
        self.known.iter().flatten().filter_map(|(_, known)| Some(known.untold? + ON_SCREEN_PATIENCE)).min()
    }

    fn tell(&self, live: &Live) -> String {
        let what = if live.is_at_prompt() { "has finished" } else { "needs you" };
        let title = text::headline(&live.title, 60);
        let detail =
            live.reason.as_ref().filter(|_| !live.is_at_prompt()).map(|reason| text::headline(reason, 120));
        let detail = detail.map(|reason| format!(": {reason}")).unwrap_or_default();
        if self.workspace.home.settings().load().ok().and_then(|it| it.sessions.notify).unwrap_or(true) {
            let summary = format!(
                "{} {what} in {}",
                interactive::title(live.engine),
                text::headline(&live.place(), 40)
            );
            let mut body = format!("{title}{detail}");
            // There, a body is markup.
            if cfg!(target_os = "linux") {
                body = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            }
            // A machine with no desktop has nobody to tell, and a stuck one must not hold up the status line.
            std::thread::spawn(move || {
                drop(notify_rust::Notification::new().appname("ptln").summary(&summary).body(&body).show());
            });
        }
        format!("{title} {what}{detail}")
    }
}
