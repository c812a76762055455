//! The pane beside the list: what is known of the selected session, and how its conversation ends.

use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Local, Utc};
use ptln_engines::interactive::{self, Equipment};
use ptln_git::Repo;
use ptln_process::Launcher;
use ptln_sessions::{Entry, Origin, Role, Session};
use ptln_vocabulary::{Activity, Usage, text};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::Browser;
use super::list::{Key, key};
use crate::style::{self, BAD, BOLD, DIM, PLAIN, WARN};
use crate::text::{clip, fold, highlight, lines, words};
use crate::transcript::{self, Cut};

/// Git is not asked about each session that the selection passes over.
const SETTLING: Duration = Duration::from_millis(120);
/// With fewer rows, the lesser facts give way to the conversation.
const ROOMY: u16 = 20;

/// How many the preview tries to show.
const MESSAGES: usize = 4;

/// Each part is filled in as it arrives.
pub(super) struct Detail {
    pub(super) key: Key,
    pub(super) updated: DateTime<Utc>,
    pub(super) entries: Option<Result<Vec<Entry>, String>>,
    pub(super) equipment: Option<Equipment>,
    pub(super) usage: Option<Usage>,
    pub(super) uncommitted: Option<usize>,
}

impl Detail {
    pub(super) fn of(session: &Session) -> Self {
        let (key, updated, usage) = (key(session), session.updated, session.usage);
        Self { key, updated, entries: None, equipment: None, usage, uncommitted: None }
    }
}

pub(super) async fn uncommitted(dir: Option<PathBuf>) -> Option<usize> {
    tokio::time::sleep(SETTLING).await;
    Some(Repo::discover(Launcher::direct(), &dir?).await.ok()?.status().await.ok()?.paths.len())
}

pub(super) fn draw(frame: &mut Frame<'_>, area: Rect, browser: &Browser<'_>) {
    let Some((session, detail)) = browser.list.selected().zip(browser.detail.as_ref()) else { return };
    let (width, words) = (usize::from(area.width), words(browser.query.text()));
    let mut out = vec![Line::from(highlight(clip(&session.title, width), BOLD, &words))];
    out.extend(standing(browser, session, width));
    out.extend(facts(session, detail, width));
    if area.height >= ROOMY {
        out.extend(lesser_facts(session, detail).iter().map(|fact| Line::styled(clip(fact, width), DIM)));
    }
    if let Some(hit) = browser.list.hits.get(&detail.key) {
        let place = match hit.role {
            Role::User => "a prompt",
            Role::Assistant => "a reply",
            Role::ToolCall => "a tool call",
            Role::ToolOutput => "a tool's output",
        };
        out.extend([Line::default(), Line::styled(format!("Found in {place}:"), DIM)]);
        out.extend(
            fold(&hit.snippet, width)
                .into_iter()
                .take(4)
                .map(|line| Line::from(highlight(line, PLAIN, &words))),
        );
    }
    out.push(Line::styled("─".repeat(width), DIM));

    let room = usize::from(area.height).saturating_sub(out.len());
    let conversation = match &detail.entries {
        Some(Ok(entries)) => {
            // Messages are cut only as far as it takes to show the last few.
            let last = entries
                .iter()
                .enumerate()
                .rev()
                .filter(|(_, it)| matches!(it.role, Role::User | Role::Assistant));
            let from = last.map(|(at, _)| at).take(MESSAGES).last().unwrap_or(0);
            let cut = |max_lines, from: usize| {
                transcript::lay_out(&entries[from..], width, &Cut { max_lines, max_output_lines: 0 }, &words)
            };
            let most = [room, room / 2, room / 3].into_iter().find(|&most| cut(most, from).len() <= room);
            cut(most.unwrap_or(room / 4).max(3), entries.len().saturating_sub(2 * room).min(from))
        }
        Some(Err(reason)) => lines(reason, width, BAD),
        None => Vec::new(),
    };
    out.extend_from_slice(&conversation[conversation.len().saturating_sub(room)..]);
    frame.render_widget(Paragraph::new(out), area);
}

fn standing(browser: &Browser<'_>, session: &Session, width: usize) -> Option<Line<'static>> {
    let activity = browser.list.rows[browser.list.at].activity?;
    let live = browser.list.live.iter().find(|live| live.is(session));
    let reason =
        live.and_then(|live| live.reason.as_ref()).map(|reason| format!(": {reason}")).unwrap_or_default();
    let place = match live.map(|live| &live.hosted) {
        Some(Some((pane, _))) => format!(" in window {}", pane.window),
        _ => " in another terminal".to_owned(),
    };
    let verb = match activity {
        Activity::Working => "Working",
        Activity::Waiting => "Waiting for you",
        Activity::Idle => "Idle",
    };
    Some(Line::styled(
        clip(&format!("{} {verb}{place}{reason}", activity.mark()), width),
        style::activity(activity),
    ))
}

fn facts(session: &Session, detail: &Detail, width: usize) -> [Line<'static>; 2] {
    let after = |facts: &[Option<String>]| {
        facts.iter().flatten().map(|fact| format!(" · {fact}")).collect::<String>()
    };
    let engine = interactive::title(session.engine);
    let usage = detail.usage.filter(|usage| usage.tokens() > 0);
    let tokens = usage.map(|usage| format!("{} tokens", text::tokens(usage.tokens())));
    let spent =
        after(&[session.model.clone(), tokens, usage.and_then(|usage| usage.cost_usd).map(text::dollars)]);
    let spent = Span::raw(clip(&spent, width.saturating_sub(engine.len())));

    let uncommitted =
        detail.uncommitted.filter(|&count| count > 0).map(|count| format!("{count} uncommitted"));
    let tree = after(&[session.branch.clone(), uncommitted]);
    let place = match &session.cwd {
        Some(dir) if dir.is_dir() => Line::raw(clip(&(ptln_config::tilde(dir) + &tree), width)),
        Some(dir) => Line::styled(clip(&format!("Gone: {}{tree}", ptln_config::tilde(dir)), width), WARN),
        None => Line::styled("No directory was recorded", DIM),
    };
    [Line::from(vec![Span::styled(engine, style::engine(session.engine)), spent]), place]
}

fn lesser_facts(session: &Session, detail: &Detail) -> Vec<String> {
    let [started, updated] = [session.started, session.updated].map(|time| time.with_timezone(&Local));
    let end =
        updated.format(if started.date_naive() == updated.date_naive() { "%H:%M" } else { "%Y-%m-%d %H:%M" });
    let kind = match session.origin {
        _ if session.archived => " · archived",
        Origin::Person => "",
        Origin::Automated => " · automated",
        Origin::SubAgent => " · sub-agent",
    };
    let mut facts =
        vec![format!("{} to {end} · {}{kind}", started.format("%Y-%m-%d %H:%M"), session.short_id())];
    if let Some(Equipment { instruction_files, servers, skills }) = &detail.equipment {
        let files: Vec<_> = instruction_files
            .iter()
            .filter_map(|file| Some(file.file_name()?.to_string_lossy().into_owned()))
            .collect();
        let lists = [("Reads", &files), ("MCP", servers), ("Skills", skills)]
            .into_iter()
            .filter(|(_, names)| !names.is_empty());
        let lists: Vec<_> =
            lists.map(|(label, names)| format!("{label}: {}", text::some_of(names, 3))).collect();
        facts.extend((!lists.is_empty()).then(|| lists.join(" · ")));
    }
    facts
}
