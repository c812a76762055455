//! The status rows as tmux formats. They read the options that a pane's label sets.

use ptln_vocabulary::Activity;

use super::keys::confirming_table;
use super::script::word;
use crate::KEYMAP;
use crate::menu::{self, FAILED_NOTE, MENU_ROWS, Piece, SCROLL_NOTE, Style, piece};

/// A format that is true of a window with a pane that is waiting.
pub(super) const HAS_WAITING: &str = "#{P:#{?#{==:#{@activity},waiting},1,}}";

pub(super) fn conf() -> String {
    let second = choose("@menu", "#{@menu-row-1}", &note_row());
    let menu_rows = (2..=MENU_ROWS).map(|row| format!("#{{@menu-row-{row}}}"));
    let rows = [window_row(), second].into_iter().chain(menu_rows);
    rows.enumerate().map(|(index, row)| format!("set -g status-format[{index}] {}\n", word(row))).collect()
}

/// Commands that make room for the menu and put it there, laid out for the client's width.
pub(super) fn show_menu() -> String {
    let show = |columns| {
        let rows = menu::menu(columns);
        let set = |(row, index): (&Vec<Piece>, usize)| {
            format!("    set -g @menu-row-{index} {}\n", word(drawn(row)))
        };
        format!("{}    set -g status {}\n", rows.iter().zip(1..).map(set).collect::<String>(), rows.len() + 1)
    };
    [90, 120, 180].into_iter().fold(show(80), |narrower, columns| {
        format!(
            "  if -F '#{{e|>=:#{{client_width}},{columns}}}' {{\n{}  }} {{\n{narrower}  }}\n",
            show(columns)
        )
    })
}

fn window_row() -> String {
    let tab = |is_current| {
        let with = |activity| drawn(&menu::tab("#{window_index}", "#{@name}", activity, is_current));
        let by_active_pane = Activity::ALL.iter().fold(with(None), |other, &activity| {
            choose(&format!("#{{==:#{{@activity}},{activity}}}"), &with(Some(activity)), &other)
        });
        let tab = choose(HAS_WAITING, &with(Some(Activity::Waiting)), &by_active_pane);
        let focus = if is_current { " list=focus" } else { "" };
        format!("#[range=window|#{{window_index}}{focus}]{tab}#[norange list=on]")
    };
    let all_waiting = format!("#{{W:{HAS_WAITING}}}");
    let count = choose(&all_waiting, &drawn(&menu::waiting(&format!("#{{n:{all_waiting}}}"))), "");
    let markers = "#[list=left-marker]‹#[list=right-marker]›";
    let tabs = format!("#{{W:{},{}}}", tab(false), tab(true));
    format!("#[list=on align=left]{markers}#[list=on]{tabs}#[nolist align=right]{count}")
}

fn note_row() -> String {
    let line = |text: &str, style| drawn(&[piece(format!(" {text}"), style)]);
    let mut text = line("#{@note}", Style::Dim);
    text = choose(
        "#{?selection_present,0,#{pane_in_mode}}",
        &line(&SCROLL_NOTE.replace(',', "#,"), Style::Plain),
        &text,
    );
    text = choose("pane_dead", &line(FAILED_NOTE, Style::Alert), &text);
    text = choose("@announcement", &line("#{@announcement}", Style::Alert), &text);
    for binding in KEYMAP {
        if let Some(warning) = binding.warning {
            let is_asked = format!("#{{==:#{{client_key_table}},{}}}", confirming_table(binding));
            text = choose(&is_asked, &line(warning, Style::Alert), &text);
        }
    }
    // As a list, a long note gives way to the hint.
    format!("#[list=on align=left]{text}#[nolist align=right]{}", drawn(&menu::hint()))
}

fn choose(condition: &str, then: &str, otherwise: &str) -> String {
    format!("#{{?{condition},{then},{otherwise}}}")
}

fn drawn(pieces: &[Piece]) -> String {
    let draw = |Piece { text, style }: &Piece| {
        let style = match style {
            Style::Plain => return text.clone(),
            Style::Dim => "dim",
            Style::Key => "bold fg=cyan",
            Style::Current => "bold reverse",
            Style::Busy => "fg=green",
            Style::Alert => "bold fg=yellow",
        };
        format!("#[{style}]{text}#[default]")
    };
    pieces.iter().map(draw).collect()
}
