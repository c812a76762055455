//! Carrying out an [`Order`].

use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;

use rustix::fs::OFlags;

use super::Tmux;
use super::script::{SESSION, SHARE_WIDTH, label, shown, target, word};
use crate::host::ANNOUNCEMENT_TIME;
use crate::{Error, Order, PaneId};

impl Tmux {
    pub(crate) async fn order(&self, order: Order) -> Result<(), Error> {
        let (panes, script) = match order {
            Order::Focus(pane) => (vec![pane], focus(pane)),
            Order::Close(pane) => (vec![pane], format!("kill-pane {}", target(pane))),
            Order::Join { pane, beside } if pane == beside => (vec![pane], focus(pane)),
            Order::Join { pane, beside } => {
                let join = format!("join-pane -h -s {SESSION}:.%{} {}", pane.0, target(beside));
                (vec![pane, beside], format!("{join} ; {SHARE_WIDTH}"))
            }
            Order::Resize { pane, columns } => {
                (vec![pane], format!("resize-pane {} -x {columns}", target(pane)))
            }
            // `set` takes a target that is missing for the current pane.
            Order::Label { pane, label: new } => {
                (vec![pane], format!("has-session {} ; {}", target(pane), label(&target(pane), &new)))
            }
            Order::Paste { text, .. } if text.is_empty() => return Ok(()),
            Order::Paste { pane, text } => {
                let paste = format!(
                    "set-buffer -b pasted -- {} ; paste-buffer -dpr -b pasted {}",
                    word(text),
                    target(pane)
                );
                return self.type_into(pane, &paste).await;
            }
            Order::Enter(pane) => {
                return self.type_into(pane, &format!("send-keys {} Enter", target(pane))).await;
            }
            Order::Announce(text) => return self.announce(&text).await,
            Order::Quit => return self.quit().await,
        };
        self.run_on(&panes, &script).await.map(drop)
    }

    async fn type_into(&self, pane: PaneId, commands: &str) -> Result<(), Error> {
        let target = target(pane);
        // A paste into a dead pane crashes tmux 3.3.
        let unless_dead =
            format!("if -F {target} '#{{pane_dead}}' {{ display-message -p dead }} {{ {commands} }}");
        let printed = self.run_on(&[pane], &format!("copy-mode -q {target} ; {unless_dead}")).await?;
        if printed.is_empty() { Ok(()) } else { Err(Error::NoSuchPane) }
    }

    /// tmux's own messages freeze the screen while they are shown, and it has no command for the bell.
    async fn announce(&self, text: &str) -> Result<(), Error> {
        // The format is expanded when the timer is set, but for what `##` puts off until it fires.
        let expire = "if -F \"##{==:##{@announced},#{@announced}}\" { set -gu @announcement }";
        let script = [
            format!("set -g @announcement {}", shown(text)),
            "set -gF @announced '#{e|+:0#{@announced},1}'".into(),
            format!("run -b -d {} -C '{expire}'", ANNOUNCEMENT_TIME.as_secs()),
            "list-clients -F '#{client_tty}'".into(),
        ];
        let flags = (OFlags::NOCTTY | OFlags::NONBLOCK).bits().cast_signed();
        for terminal in self.run_on(&[], &script.join(" ; ")).await?.lines() {
            // It may have closed since.
            let opened = std::fs::OpenOptions::new().write(true).custom_flags(flags).open(terminal);
            opened.and_then(|mut terminal| terminal.write_all(b"\x07")).ok();
        }
        Ok(())
    }

    /// Our own pane goes last, because we go with it.
    async fn quit(&self) -> Result<(), Error> {
        let our_leader = ptln_process::session_leader();
        loop {
            let (ours, others): (Vec<_>, Vec<_>) =
                self.panes().await?.into_iter().partition(|pane| Some(pane.pid) == our_leader);
            let panes = if others.is_empty() { ours } else { others };
            if panes.is_empty() {
                return Ok(());
            }
            let ids: Vec<_> = panes.iter().map(|pane| pane.id).collect();
            let script: String = ids.iter().map(|&pane| format!("kill-pane {}\n", target(pane))).collect();
            match self.run_on(&ids, &script).await {
                Ok(_) | Err(Error::NotRunning | Error::NoSuchPane) => {}
                Err(error) => return Err(error),
            }
            let leaders = panes.iter().filter(|pane| !pane.is_dead && Some(pane.pid) != our_leader);
            let pids: Vec<_> = leaders.map(|pane| pane.pid).collect();
            tokio::task::spawn_blocking(move || ptln_process::see_out(&pids))
                .await
                .map_err(io::Error::other)?;
        }
    }
}

fn focus(pane: PaneId) -> String {
    format!("select-window {0} ; select-pane {0}", target(pane))
}
