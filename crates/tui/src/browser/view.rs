//! Drawing the browser.

use chrono::Utc;
use ptln_vocabulary::{Activity, text};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Padding, Paragraph};
use unicode_width::UnicodeWidthStr;

use super::list::{Row, key, project};
use super::{Browser, detail};
use crate::style::{self, ACCENT, BOLD, DIM, PLAIN, SELECTED, WARN, hints};
use crate::text::{cell, clip, highlight, lines, words};

/// From this width the detail stands beside the list, and from this height otherwise below it.
const WIDE: u16 = 110;
const TALL: u16 = 18;

pub(super) fn draw(frame: &mut Frame<'_>, browser: &mut Browser<'_>) {
    let rows = [Constraint::Length(1), Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)];
    let [head, search, body, foot] = Layout::vertical(rows).areas(frame.area());
    draw_head(frame, head, browser);
    draw_foot(frame, foot, browser);
    if !browser.has_listed {
        return;
    } else if browser.list.sessions.is_empty() && !browser.is_typing {
        return draw_welcome(frame, body, browser);
    }
    draw_search(frame, search, browser);
    let body = framed(frame, body, Block::new().borders(Borders::TOP));
    let (list, detail) = if browser.list.rows.is_empty() {
        let message = if browser.is_searching {
            ""
        } else {
            " No session matches. Esc clears the search; `a` also looks in hidden ones."
        };
        return frame.render_widget(Line::styled(message, DIM), body);
    } else if body.width >= WIDE {
        let [list, side] = Layout::horizontal([Constraint::Percentage(54), Constraint::Fill(1)]).areas(body);
        (list, Some(framed(frame, side, Block::new().borders(Borders::LEFT).padding(Padding::horizontal(1)))))
    } else if body.height >= TALL {
        let height = (body.height / 2).min(browser.list.sessions.len().min(1000) as u16);
        let [list, below] = Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(body);
        (list, Some(framed(frame, below, Block::new().borders(Borders::TOP).padding(Padding::horizontal(1)))))
    } else {
        (body, None)
    };
    draw_rows(frame, list, browser);
    if let Some(area) = detail {
        detail::draw(frame, area, browser);
    }
}

fn framed(frame: &mut Frame<'_>, area: Rect, block: Block<'_>) -> Rect {
    let inner = block.inner(area);
    frame.render_widget(block.border_style(DIM), area);
    inner
}

fn draw_head(frame: &mut Frame<'_>, area: Rect, browser: &Browser<'_>) {
    let (list, mut spans) = (&browser.list, vec![Span::styled(" ptln", ACCENT.bold())]);
    if !list.sessions.is_empty() {
        let part = if list.rows.len() < list.sessions.len() {
            format!("{} of ", list.rows.len())
        } else {
            String::new()
        };
        spans.push(Span::raw(format!("  {part}{}", text::count(list.sessions.len(), "session"))));
    }
    for (activity, count) in [Activity::Waiting, Activity::Working].map(|it| (it, list.count(it))) {
        spans.extend((count > 0).then(|| {
            Span::styled(format!("  {} {count} {activity}", activity.mark()), style::activity(activity))
        }));
    }
    spans.extend(
        (!list.marked.is_empty()).then(|| Span::styled(format!("  {} marked", list.marked.len()), ACCENT)),
    );
    spans.extend(
        (!browser.problems.is_empty())
            .then(|| Span::styled(format!("  {} unreadable (?)", browser.problems.len()), WARN)),
    );
    let order = format!("{}by {} ", if browser.shows_all { "all, " } else { "" }, list.sort.name());
    let line = Line::from(spans);
    if !list.sessions.is_empty() && line.width() + order.len() < area.width.into() {
        frame.render_widget(Line::from(Span::styled(order, DIM)).right_aligned(), area);
    }
    frame.render_widget(line, area);
}

fn draw_search(frame: &mut Frame<'_>, area: Rect, browser: &Browser<'_>) {
    let [slash, field, note] =
        Layout::horizontal([Constraint::Length(3), Constraint::Fill(1), Constraint::Length(11)]).areas(area);
    frame.render_widget(Span::styled(" /", if browser.is_typing { ACCENT.bold() } else { DIM }), slash);
    match browser.query.text() {
        "" => {
            frame.render_widget(Span::styled("search titles, prompts, replies and tool output", DIM), field)
        }
        query if !browser.is_typing => frame.render_widget(Span::raw(query), field),
        _ => {}
    }
    if browser.is_typing {
        browser.query.draw(frame, field);
    }
    frame.render_widget(Span::styled(if browser.is_searching { "searching…" } else { "" }, DIM), note);
}

fn draw_foot(frame: &mut Frame<'_>, area: Rect, browser: &Browser<'_>) {
    let back = browser
        .can_return()
        .then_some(("w", if browser.has_host { "open sessions" } else { "last workspace" }));
    let line = match &browser.notice {
        Some(notice) => {
            Line::styled(format!(" {}", clip(notice, usize::from(area.width).saturating_sub(1))), WARN)
        }
        None if browser.is_typing => {
            hints(&[("↵", "resume"), ("↑↓", "move"), ("tab", "keep results"), ("esc", "clear")], area.width)
        }
        None if browser.list.sessions.is_empty() => hints(&[("?", "keys"), ("q", "quit")], area.width),
        None => {
            let open = (!browser.list.marked.is_empty()).then_some(("m", "open marked"));
            let usual = [
                ("/", "search"),
                ("n", "new"),
                ("v", "read"),
                ("h", "hand off"),
                ("d", "diff"),
                ("p", "pin"),
                ("r", "rename"),
                ("x", "archive"),
                ("q", "quit"),
                ("?", "keys"),
            ];
            hints(
                &[("↵", "resume")].into_iter().chain(open).chain(back).chain(usual).collect::<Vec<_>>(),
                area.width,
            )
        }
    };
    frame.render_widget(line, area);
}

fn draw_rows(frame: &mut Frame<'_>, area: Rect, browser: &mut Browser<'_>) {
    let (list, height) = (&browser.list, usize::from(area.height).max(1));
    let first = browser
        .viewport
        .1
        .min(list.rows.len().saturating_sub(height))
        .clamp((list.at + 1).saturating_sub(height), list.at);
    // Over a few screens, so that columns stay still while scrolling.
    let sample = || list.rows.iter().take(first + 200).map(|row| &list.sessions[row.index]);
    let columns = Columns {
        engine: sample().map(|it| it.engine.word().len()).max().unwrap_or(0),
        project: sample().map(|it| project(it).width()).max().unwrap_or(0).min(usize::from(area.width) / 5),
        whole: area.width.into(),
    };
    let words = words(browser.query.text());
    let rows = list.rows.iter().enumerate().skip(first).take(height);
    let rows: Vec<_> =
        rows.map(|(at, row)| draw_row(browser, row, at == list.at, &columns, &words)).collect();
    frame.render_widget(Paragraph::new(rows), area);
    browser.viewport = (area, first);
}

struct Columns {
    engine: usize,
    project: usize,
    whole: usize,
}

fn draw_row(
    browser: &Browser<'_>,
    row: &Row,
    is_selected: bool,
    columns: &Columns,
    words: &[String],
) -> Line<'static> {
    let session = &browser.list.sessions[row.index];
    let is_marked = browser.list.marked.contains(&key(session));
    let when = match row.activity {
        Some(activity) => Span::styled(format!("{activity:>7} "), style::activity(activity)),
        None => Span::styled(format!("{:>7} ", text::age(Utc::now() - session.updated)), DIM),
    };
    let mut spans = vec![
        Span::styled(if is_selected { "❯" } else { " " }, SELECTED),
        match row.activity {
            _ if is_marked => Span::styled("✓ ", ACCENT),
            Some(activity) => Span::styled(format!("{} ", activity.mark()), style::activity(activity)),
            None => Span::raw("  "),
        },
        Span::styled(cell(session.engine.word(), columns.engine + 1), style::engine(session.engine)),
        Span::styled(cell(&project(session), columns.project) + "  ", if is_selected { PLAIN } else { DIM }),
        Span::styled(if row.is_nested { "└ " } else { "" }, DIM),
        Span::styled(if session.pinned { "★ " } else { "" }, WARN),
    ];
    let room = columns.whole.saturating_sub(spans.iter().map(Span::width).sum::<usize>() + when.width() + 1);
    let style = match () {
        () if is_selected => SELECTED,
        () if session.archived || session.origin != ptln_sessions::Origin::Person => DIM,
        () => PLAIN,
    };
    spans.extend(highlight(cell(&session.title, room) + " ", style, words));
    spans.push(when);
    Line::from(spans)
}

fn draw_welcome(frame: &mut Frame<'_>, area: Rect, browser: &Browser<'_>) {
    let area = area.centered(Constraint::Length(64), Constraint::Length(15));
    let mut out = vec![Line::styled("Welcome to ptln", BOLD), Line::default()];
    let about = "Your sessions of Claude Code, Codex, Gemini CLI, opencode, goose and others will be listed here, \
                 to search, resume and run side by side. There are none yet.";
    out.extend(lines(about, area.width.into(), PLAIN));
    out.push(Line::default());
    let back = browser.can_return().then_some(("w", "go back to the sessions that you had open"));
    let keys = back
        .into_iter()
        .chain([("n", "start a session here"), ("a", "show automated and archived sessions")]);
    let commands =
        [("ptln demo", "watch three tasks get built and verified"), ("ptln welcome", "a short tour")];
    let entry =
        |(key, what)| Line::from(vec![Span::styled(format!("{key:<14}"), ACCENT.bold()), Span::raw(what)]);
    out.extend(keys.map(entry).chain([Line::default()]).chain(commands.map(entry)));
    frame.render_widget(Paragraph::new(out), area);
}
