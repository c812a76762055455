//! Opening a pane: what the opener asks of tmux, and what the pane's first process then does.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::termios::tcgetwinsize;

use super::script::{SESSION, SET_UP_PANE, SHARE_WIDTH, callback, label, target, word};
use super::{EXECUTABLE, PATIENCE, Tmux, changes, failed, run_with, tmux_conf};
use crate::{Error, HOST_VARIABLE, PaneId, Place, Program, Site};

/// The first word that tmux adds to the site's command. A role and its subject follow.
pub(crate) const CALLBACK: &str = "pane";
/// Its subject is the tmux buffer that holds a [`Program`].
const PROGRAM: &str = "program";
pub(super) const SHELL: &str = "shell";
/// Its subject is a request.
pub(super) const DIALOG: &str = "dialog";
/// Tells a dialog which pane had the keyboard.
pub(super) const ORIGIN_VARIABLE: &str = "PARTYLINE_ORIGIN";

const CONF: &str = "tmux.conf";
const STATUS_ROWS: u16 = 2;

/// A program gets these from its pane, and not from its opener.
const TERMINAL_VARIABLES: [&str; 5] =
    ["TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", HOST_VARIABLE];
/// Without the first two, `tmux` in a pane reaches the user's own server.
const WITHHELD_VARIABLES: [&str; 5] = ["TMUX", "TMUX_PANE", "COLUMNS", "LINES", ORIGIN_VARIABLE];

impl Tmux {
    pub(crate) async fn open(&self, program: Program, place: Place) -> Result<PaneId, Error> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let buffer = format!("program-{}-{}", std::process::id(), OPENED.fetch_add(1, Ordering::Relaxed));
        let json = serde_json::to_string(&program).map_err(io::Error::other)?;
        // `-c` is a format, but the value that a format gives is not expanded again.
        let script = |opener: &str| {
            [
                format!("set-environment -gh START_IN {}", word(&program.dir)),
                format!(
                    "{opener} -c '#{{START_IN}}' -PF '#{{pane_id}}' {}",
                    callback(&self.site, PROGRAM, &buffer)
                ),
                format!("set-buffer -b {buffer} {}", word(&json)),
                format!("set -p @tag {}", word(program.tag.as_deref().unwrap_or_default())),
                format!("set -p @dir {}", word(&program.dir)),
                label("", &program.label),
                format!("set -p remain-on-exit {}", if program.is_shell { "off" } else { "failed" }),
                "select-window".into(),
                SET_UP_PANE.into(),
                SHARE_WIDTH.into(),
            ]
            .join(" ; ")
        };
        let printed = match place {
            Place::Beside(pane) => {
                self.run_on(&[pane], &script(&format!("split-window -h {}", target(pane)))).await?
            }
            Place::Window => {
                let _lock = self.lock().await?;
                match self.run_on(&[], &script(&format!("new-window -t {SESSION}:"))).await {
                    Err(Error::NotRunning) => {
                        let (columns, rows) = pane_size();
                        self.start(&script(&format!("new-session -d -s {SESSION} -x {columns} -y {rows}")))
                            .await?
                    }
                    other => other?,
                }
            }
        };
        printed.trim_start_matches('%').parse().map(PaneId).map_err(|_| failed(printed))
    }

    async fn lock(&self) -> io::Result<fs_err::File> {
        let file = fs_err::File::create(self.site.dir.join("tmux.lock"))?;
        tokio::task::spawn_blocking(move || file.file().lock().map(|()| file)).await?
    }

    async fn start(&self, script: &str) -> Result<String, Error> {
        fs_err::write(self.site.dir.join(CONF), tmux_conf(&self.site))?;
        let link = self.site.dir.join(EXECUTABLE);
        fs_err::remove_file(&link).ok();
        fs_err::os::unix::fs::symlink(&self.executable, link)?;
        let client = self.client().env(HOST_VARIABLE, &self.site.dir).args(["-f", CONF, "start-server", ";"]);
        run_with(client, &format!("{script} ; {}", changes::start_watching()), PATIENCE).await
    }
}

fn pane_size() -> (u16, u16) {
    let sizes = [tcgetwinsize(io::stdin()), tcgetwinsize(io::stdout()), tcgetwinsize(io::stderr())];
    let size = sizes.into_iter().flatten().find(|size| size.ws_col > 0 && size.ws_row > STATUS_ROWS);
    size.map_or((80, 24 - STATUS_ROWS), |size| (size.ws_col, size.ws_row - STATUS_ROWS))
}

/// Replaces this process, which tmux has started in a new pane, with what the pane is for.
pub(crate) async fn become_pane(site: &Site, role: &str, subject: &str) -> Result<(), Error> {
    let variable = |name| site.launcher.variable(name);
    let inheriting = |argv| -> io::Result<(Vec<OsString>, PathBuf, Vec<_>)> {
        // tmux starts a pane whose folder is gone where the server runs.
        let dir = Some(std::env::current_dir()?).filter(|dir| *dir != site.dir).or_else(std::env::home_dir);
        Ok((argv, dir.unwrap_or_else(|| "/".into()), std::env::vars_os().collect()))
    };
    let (argv, dir, mut environment) = match role {
        SHELL => inheriting(vec![variable("SHELL").unwrap_or_else(|| "sh".into())])?,
        DIALOG => {
            let origin = variable(ORIGIN_VARIABLE).unwrap_or_default();
            let origin = origin.to_string_lossy().replace('%', "");
            inheriting([&site.command[..], &["request", subject, &origin].map(OsString::from)].concat())?
        }
        _ => {
            // The opener's idea of the folder, which this process might work out otherwise.
            let site =
                Site { dir: variable(HOST_VARIABLE).map_or(site.dir.clone(), Into::into), ..site.clone() };
            let tmux = Tmux::running(&site)?.ok_or(Error::NotRunning)?;
            let buffer = word(subject);
            let json = tmux.run(&format!("save-buffer -b {buffer} - ; delete-buffer -b {buffer}")).await?;
            let program: Program = serde_json::from_str(&json).map_err(io::Error::other)?;
            (program.argv, program.dir, program.environment)
        }
    };
    environment
        .retain(|(name, _)| !TERMINAL_VARIABLES.iter().chain(&WITHHELD_VARIABLES).any(|ours| name == ours));
    environment.extend(TERMINAL_VARIABLES.iter().filter_map(|&name| Some((name.into(), variable(name)?))));
    Err(ptln_process::replace_with(&argv, &dir, environment).into())
}
