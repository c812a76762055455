//! The few styles that views use. They keep the terminal's own colours, and nothing is told by colour alone.

use ptln_vocabulary::{Activity, Engine, Theme};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dim();
pub(crate) const ACCENT: Style = Style::new().fg(Color::Cyan);
pub(crate) const GOOD: Style = Style::new().fg(Color::Green);
pub(crate) const WARN: Style = Style::new().fg(Color::Yellow);
pub(crate) const BAD: Style = Style::new().fg(Color::Red);
pub(crate) const MATCH: Style = Style::new().fg(Color::Yellow).bold().underlined();
pub(crate) const SELECTED: Style = Style::new().fg(Color::Cyan).bold().not_dim();

pub(crate) const KEYWORD: Style = Style::new().fg(Color::Magenta);
pub(crate) const LITERAL: Style = Style::new().fg(Color::Yellow);
pub(crate) const TYPE: Style = ACCENT;
pub(crate) const COMMENT: Style = DIM.italic();
pub(crate) const ADDED_WORDS: Style = GOOD.reversed();
pub(crate) const REMOVED_WORDS: Style = BAD.reversed();

/// What stands for `color` in `theme`.
pub(crate) fn recolour(theme: Theme, color: Color) -> Color {
    match (theme, color) {
        (Theme::Plain, _) => Color::Reset,
        // The two that are faint on white.
        (Theme::Light, Color::Cyan) => Color::Blue,
        (Theme::Light, Color::Yellow) => Color::Indexed(130),
        _ => color,
    }
}

pub(crate) fn engine(engine: Engine) -> Style {
    Style::new().fg(match engine {
        Engine::Claude => Color::Magenta,
        Engine::Codex => Color::Green,
        Engine::Gemini | Engine::Antigravity => Color::Blue,
        Engine::Opencode | Engine::Goose | Engine::Llm | Engine::PrimeAgent => Color::Cyan,
    })
}

pub(crate) fn activity(activity: Activity) -> Style {
    match activity {
        Activity::Working => GOOD,
        Activity::Waiting => WARN.bold(),
        Activity::Idle => PLAIN,
    }
}

/// A row of keys and what each does, with as many as fit in `width`. The last always stays.
pub(crate) fn hints(keys: &[(&'static str, &'static str)], width: u16) -> Line<'static> {
    let mut keys = keys.to_vec();
    loop {
        let spans = keys.iter().flat_map(|(key, name)| {
            [Span::styled(format!(" {key}"), BOLD), Span::styled(format!(" {name} "), DIM)]
        });
        let line = Line::from_iter(spans);
        if line.width() <= width.into() || keys.len() < 2 {
            return line;
        }
        keys.remove(keys.len() - 2);
    }
}
