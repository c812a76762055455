//! The keymap as tmux key tables.
//!
//! The menu is a key table that is drawn in the status rows. A tmux menu or popup opens too late for keys
//! that came in the same read as the prefix, and those would reach the program.

use super::launch::{DIALOG, ORIGIN_VARIABLE, SHELL};
use super::script::{SESSION, SET_UP_PANE, SHARE_WIDTH, callback, label, word};
use super::status::{HAS_WAITING, show_menu};
use crate::menu::{SHELL_NAME, dialog_name};
use crate::{Action, Binding, KEYMAP, Key, Label, Site};

const PREFIX: &str = r"'C-\'";
const CLOSE_MENU: &str = "run -C '#{E:@close-menu}'";

pub(super) fn conf(site: &Site) -> String {
    let bindings: String = KEYMAP.iter().map(|binding| bind(site, binding)).collect();
    let show_menu = show_menu();
    format!(
        r#"set -g @close-menu 'set -gu @menu ; set -g status 2 ; #{{W:set -wu -t #{{window_id}} window-size ; }}'
set-hook -ga client-attached {{ {CLOSE_MENU} }}
set-hook -ga client-detached {{ {CLOSE_MENU} }}
bind -n {PREFIX} {{
  switch-client -T menu
  set -gF @menu '#{{window_id}}'
  # Windows keep their size under the menu, so that their programs have nothing to redraw.
  run -C '#{{W:resize-window -t #{{window_id}} ; }}'
{show_menu}}}
bind -T menu Any {{ {CLOSE_MENU} }}
{bindings}"#
    )
}

/// The table in which a key that has a warning waits to be pressed again.
pub(super) fn confirming_table(binding: &Binding) -> String {
    format!("confirm-{}", binding.name)
}

fn bind(site: &Site, binding: &Binding) -> String {
    let mut lines = String::new();
    for key in key_names(binding.key) {
        let commands = commands(site, binding.action, &key);
        let in_menu = match (binding.action, binding.warning) {
            (Action::Step, _) => format!("switch-client -T menu ; {commands}"),
            (Action::Back, _) => format!("{commands} ; {CLOSE_MENU}"),
            (_, None) => format!("{CLOSE_MENU} ; {commands}"),
            (_, Some(_)) => {
                let table = confirming_table(binding);
                lines += &format!("bind -T {table} {key} {{ {commands} }}\n");
                lines += &format!("bind -T {table} Any {{ switch-client -T root }}\n");
                format!("{CLOSE_MENU} ; switch-client -T {table}")
            }
        };
        lines += &format!("bind -T menu {key} {{ {in_menu} }}\n");
        if binding.key == Key::Digit {
            lines += &format!("bind -n M-{key} {{ {commands} }}\n");
        }
    }
    lines
}

fn key_names(key: Key) -> Vec<String> {
    match key {
        Key::Char(character) => vec![word(character.to_string())],
        Key::Digit => (1..=9).map(|digit| digit.to_string()).collect(),
        Key::Arrow => ["Left", "Up", "Right", "Down"].map(String::from).into(),
        Key::Tab => vec!["Tab".into()],
        Key::Escape => vec!["Escape".into()],
        Key::Prefix => vec![PREFIX.into()],
    }
}

/// None may fail: tmux would show that in a message which freezes the screen.
fn commands(site: &Site, action: Action, key: &str) -> String {
    let open = |opener: &str, role, subject, name: &str| {
        let label = label("", &Label { name: name.into(), ..Label::default() });
        let dir = "'#{?pane_current_path,#{pane_current_path},#{@dir}}'";
        format!("{opener} -c {dir} {} ; {label} ; {SET_UP_PANE}", callback(site, role, subject))
    };
    // A shell leaves with the status of its last command, which is no failure of its own.
    let shell = |opener| format!("{} ; set -p remain-on-exit off", open(opener, SHELL, "-", SHELL_NAME));
    match action {
        Action::Step if matches!(key, "Left" | "Up") => "select-window -t :-1".into(),
        Action::Step => "select-window -t :+1".into(),
        Action::Back => {
            let select = format!("select-window -t {SESSION}:#{{window_id}}");
            format!("run -C '#{{W:#{{?#{{==:#{{window_id}},#{{@menu}}}},{select},}}}}'")
        }
        Action::Select => {
            format!("if -F '#{{e|<=:{key},#{{session_windows}}}}' {{ select-window -t :={key} }}")
        }
        Action::SelectWaiting => {
            let pane = format!("{SESSION}:.#{{pane_id}}");
            let select = format!("select-window -t {pane} ; select-pane -t {pane}|");
            let each = format!("#{{P:#{{?#{{==:#{{@activity}},waiting}},{select},}}}}");
            format!("run -C '#{{s/[|].*//:#{{W:#{{?{HAS_WAITING},{each},}}}}}}'")
        }
        Action::NextPane => "select-pane -t :.+".into(),
        Action::Zoom => "resize-pane -Z".into(),
        Action::Shell => shell("new-window"),
        Action::ShellBeside => format!("{} ; {SHARE_WIDTH}", shell("split-window -h")),
        Action::BreakOut => "if -F '#{e|>:#{window_panes},1}' { break-pane }".into(),
        Action::ScrollBack => "copy-mode".into(),
        Action::Close => "kill-pane".into(),
        Action::Detach => "detach-client".into(),
        Action::SendPrefix => "send-keys -H 1c".into(),
        Action::Request(request) => {
            let dialog = open("new-window", DIALOG, request.word(), dialog_name(request));
            format!("set-environment -gF {ORIGIN_VARIABLE} '#{{pane_id}}' ; {dialog} ; set -p @dialog 1")
        }
    }
}
