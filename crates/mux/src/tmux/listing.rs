//! Asking tmux what panes it has.

use std::path::Path;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio::time::{Instant, sleep};

use super::script::{SESSION, word};
use super::{Tmux, failed};
use crate::{Error, Pane, PaneId};

/// How long a server may be without a session, because it is starting or ending.
const BETWEEN_STATES: Duration = Duration::from_secs(5);

impl Tmux {
    pub(crate) async fn panes(&self) -> Result<Vec<Pane>, Error> {
        let script = format!("list-panes -s -t {SESSION} -F {}", word(format()));
        let deadline = Instant::now() + BETWEEN_STATES;
        while self.is_listening() {
            match self.run(&script).await {
                Ok(text) => {
                    return text.lines().map(|line| parse(line).ok_or_else(|| failed(line))).collect();
                }
                Err(error) if Instant::now() > deadline => return Err(error),
                Err(_) => sleep(Duration::from_millis(10)).await,
            }
        }
        Ok(Vec::new())
    }
}

fn format() -> String {
    // tmux 3.4 prints `$` with a backslash before it.
    let text = |name| format!("#{{s/%/%25/;s/[$]/%24/;s/\t/%09/;s/\n/%0A/;s/\r/%0D/:{name}}}");
    [
        "#{pane_id}\t#{pane_pid}\t#{window_index}\t#{pane_width}\t#{pane_dead}\t#{@dialog}",
        "#{window_active}\t#{pane_active}\t#{window_zoomed_flag}\t#{session_attached}",
        &["@tag", "pane_title", "pane_current_path", "@dir"].map(text).join("\t"),
    ]
    .join("\t")
}

fn parse(line: &str) -> Option<Pane> {
    let fields: Vec<_> = line.split('\t').collect();
    let [id, pid, window, columns, dead, dialog, shown, active, zoomed, clients, tag, title, dir, first_dir] =
        fields[..]
    else {
        return None;
    };
    let text = |field| percent_decode_str(field).decode_utf8_lossy().into_owned();
    let (is_shown, is_active) = (shown == "1", active == "1");
    Some(Pane {
        id: PaneId(id.strip_prefix('%')?.parse().ok()?),
        tag: (!tag.is_empty()).then(|| text(tag)),
        pid: pid.parse().ok()?,
        dir: text(if first_dir.is_empty() || Path::new(&text(dir)).is_dir() { dir } else { first_dir })
            .into(),
        window: window.parse().ok()?,
        columns: columns.parse().ok()?,
        title: text(title),
        has_keyboard: is_shown && is_active,
        is_seen: is_shown && clients != "0" && (is_active || zoomed != "1"),
        is_dead: dead == "1",
        is_dialog: dialog == "1",
    })
}
