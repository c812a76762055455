//! Sessions as rows of a table and as JSON.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anstyle::Style;
use chrono::{DateTime, Utc};
use ptln_sessions::{Origin, Session};
use ptln_vocabulary::{Activity, Engine, text};
use serde::Serialize;

use crate::ui::{BOLD, DIM, HINT, PLAIN};

const MAX_TITLE_CHARS: usize = 80;
const MAX_PROJECT_CHARS: usize = 28;

#[derive(Serialize)]
pub(super) struct SessionJson<'a> {
    engine: Engine,
    id: &'a str,
    title: &'a str,
    cwd: Option<Cow<'a, str>>,
    project: Option<Cow<'a, str>>,
    branch: Option<&'a str>,
    model: Option<&'a str>,
    started: DateTime<Utc>,
    updated: DateTime<Utc>,
    tokens: Option<u64>,
    cost_usd: Option<f64>,
    origin: Origin,
    parent: Option<&'a str>,
    pinned: bool,
    archived: bool,
    home: Option<Cow<'a, str>>,
    path: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Activity>,
}

impl<'a> SessionJson<'a> {
    pub(super) fn of(session: &'a Session) -> Self {
        let path = |path: &'a Option<PathBuf>| path.as_deref().map(Path::to_string_lossy);
        Self {
            engine: session.engine,
            id: &session.id,
            title: &session.title,
            cwd: path(&session.cwd),
            project: path(&session.project),
            branch: session.branch.as_deref(),
            model: session.model.as_deref(),
            started: session.started,
            updated: session.updated,
            tokens: session.usage.map(|usage| usage.tokens()),
            cost_usd: session.usage.and_then(|usage| usage.cost_usd),
            origin: session.origin,
            parent: session.parent.as_deref(),
            pinned: session.pinned,
            archived: session.archived,
            home: path(&session.home),
            path: session.path.to_string_lossy(),
            status: None,
        }
    }

    pub(super) fn doing(self, status: Option<Activity>) -> Self {
        Self { status, ..self }
    }
}

pub(super) fn heading() -> Vec<(Style, String)> {
    ["TOOL", "AGE", "ID", "PROJECT", "TITLE"].map(|name| (BOLD, name.to_owned())).into()
}

/// `depth` is how many parents stand above it.
pub(super) fn row(session: &Session, depth: usize) -> Vec<(Style, String)> {
    let indent = if depth == 0 { String::new() } else { format!("{}└ ", "  ".repeat(depth.min(8) - 1)) };
    let labels = [
        (session.pinned, "pinned"),
        (session.archived, "archived"),
        (session.origin == Origin::Automated, "automated"),
        (session.origin == Origin::SubAgent && depth == 0, "sub-agent"),
    ];
    let labels: String =
        labels.iter().filter(|(applies, _)| *applies).map(|(_, label)| format!("[{label}] ")).collect();
    let is_hidden = session.archived || session.origin != Origin::Person;
    vec![
        (PLAIN, session.engine.to_string()),
        (DIM, text::age(Utc::now() - session.updated)),
        (HINT, text::headline(session.short_id(), MAX_PROJECT_CHARS)),
        (PLAIN, project_name(session.project.as_deref())),
        (
            if is_hidden { DIM } else { PLAIN },
            indent + &labels + &text::headline(&session.title, MAX_TITLE_CHARS),
        ),
    ]
}

fn project_name(project: Option<&Path>) -> String {
    let name = project.map(|project| project.file_name().unwrap_or(project.as_os_str()).to_string_lossy());
    text::headline(name.as_deref().unwrap_or("-"), MAX_PROJECT_CHARS)
}
