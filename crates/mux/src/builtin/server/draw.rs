//! A terminal's frame: the current window's panes, and under them the status rows or the menu.

use std::ops::Range;
use std::sync::Arc;

use ptln_term::{Colour, Cursor, Frame, Line, Mouse, Row, Size};
use ptln_vocabulary::Activity;

use super::Server;
use super::keys::Mode;
use super::viewer::Viewer;
use crate::menu::{self, FAILED_NOTE, Piece, SCROLL_NOTE, Style, piece, width};

/// The rows under the panes, as they were last drawn on a terminal.
#[derive(Default)]
pub(super) struct Footer {
    pub(super) is_fresh: bool,
    pub(super) top: u16,
    /// The columns of each window's tab.
    tabs: Vec<Range<usize>>,
    lines: Vec<Line>,
    border: Arc<Row>,
}

impl Footer {
    pub(super) fn tab_at(&self, mouse: Mouse) -> Option<usize> {
        self.tabs.iter().position(|tab| mouse.row == self.top && tab.contains(&mouse.column.into()))
    }
}

impl Server {
    pub(super) fn frame(&mut self, index: usize) -> Frame {
        let Viewer { mode, ref footer, .. } = self.viewers[index];
        if !footer.is_fresh {
            self.viewers[index].footer = self.footer(mode, self.viewers[index].size());
        }
        let footer = &self.viewers[index].footer;
        let mut frame = Frame { lines: vec![Line::new(); footer.top.into()], ..Frame::default() };
        for slot in self.layout.shown() {
            let Some(pane) = self.panes.get_mut(&slot.pane) else { continue };
            let picture = pane.picture();
            for (line, row) in frame.lines.iter_mut().zip(picture.rows) {
                line.extend((slot.left > 0).then(|| footer.border.clone()));
                line.push(row);
            }
            frame.wants_hover |= pane.screen.modes().wants_hover();
            if self.layout.active() == Some(slot.pane) && matches!(mode, Mode::Typing) {
                let cursor = picture.cursor.filter(|cursor| cursor.row < footer.top);
                frame.cursor = cursor.map(|cursor| Cursor { column: slot.left + cursor.column, ..cursor });
            }
        }
        frame.lines.extend(footer.lines.iter().cloned());
        frame
    }

    fn footer(&self, mode: Mode, Size { columns, rows }: Size) -> Footer {
        // The left part gives way to the right.
        let line = |left: &[Piece], right: &[Piece]| {
            let right_columns = columns.min(width(right) as u16);
            Line::from_iter([row(left, columns - right_columns), row(right, right_columns)])
        };
        let waiting =
            self.panes.values().filter(|pane| pane.label.activity == Some(Activity::Waiting)).count();
        let waiting = if waiting > 0 { menu::waiting(&waiting.to_string()) } else { Vec::new() };
        let (names, tabs) = self.tabs(usize::from(columns).saturating_sub(width(&waiting)));
        let mut lines = vec![line(&names, &waiting)];
        match mode {
            Mode::Menu(_) => {
                lines.extend(menu::menu(columns.into()).iter().map(|entries| line(entries, &[])))
            }
            _ => lines.push(line(&[piece(" ", Style::Plain), self.note(mode)], &self.corner())),
        }
        let (top, border) = (rows.saturating_sub(lines.len() as u16), row(&[piece("│", Style::Dim)], 1));
        Footer { is_fresh: true, top, tabs, lines, border }
    }

    /// The tabs, from the first that leaves the current one in view, and where each is.
    fn tabs(&self, columns: usize) -> (Vec<Piece>, Vec<Range<usize>>) {
        let current = self.layout.current();
        let tab = |(index, window): (usize, &super::layout::Window)| {
            let label = self.layout.active_in(index).map(|pane| &self.panes[&pane].label);
            let mut activities = window.slots.iter().map(|slot| self.panes[&slot.pane].label.activity);
            let activity =
                activities.find(|it| *it == Some(Activity::Waiting)).or(label.map(|it| it.activity));
            let name = label.map_or("", |label| &label.name);
            menu::tab(&(index + 1).to_string(), name, activity.flatten(), index == current)
        };
        let mut tabs: Vec<_> = self.layout.windows.iter().enumerate().map(tab).collect();
        for hidden in 0..current {
            if tabs[..=current].iter().map(|tab| width(tab)).sum::<usize>() > columns {
                tabs[hidden].clear();
            }
        }
        let spans =
            tabs.iter().scan(0, |end, tab| Some(std::mem::replace(end, *end + width(tab))..*end)).collect();
        (tabs.concat(), spans)
    }

    fn note(&self, mode: Mode) -> Piece {
        let pane = self.layout.active().map(|pane| &self.panes[&pane]);
        match (mode, &self.announcement, pane) {
            (Mode::Confirming(binding, _), ..) => piece(binding.warning.unwrap_or_default(), Style::Alert),
            (_, Some((text, _)), _) => piece(text, Style::Alert),
            (.., Some(pane)) if pane.scroll.is_some() => piece(SCROLL_NOTE, Style::Plain),
            (.., Some(pane)) if pane.is_dead => piece(FAILED_NOTE, Style::Alert),
            (.., pane) => piece(pane.map_or("", |pane| &pane.label.note), Style::Dim),
        }
    }

    fn corner(&self) -> Vec<Piece> {
        let pane = self.layout.active().map(|pane| &self.panes[&pane]);
        let depth = pane.and_then(|pane| Some(pane.screen.depth(pane.scroll?)));
        let depth = depth.map(|(depth, lines)| piece(format!(" {depth}/{lines}"), Style::Dim));
        let zoom = self.layout.is_zoomed().then(|| piece(" zoomed", Style::Alert));
        depth.into_iter().chain(zoom).chain(menu::hint()).collect()
    }
}

fn row(pieces: &[Piece], columns: u16) -> Arc<Row> {
    Row::of(pieces.iter().map(|piece| (piece.text.as_str(), look(piece.style))), columns).into()
}

fn look(style: Style) -> ptln_term::Style {
    let plain = ptln_term::Style::default();
    match style {
        Style::Plain => plain,
        Style::Dim => ptln_term::Style { dim: true, ..plain },
        Style::Key => ptln_term::Style { bold: true, foreground: Colour::Indexed(6), ..plain },
        Style::Current => ptln_term::Style { bold: true, inverse: true, ..plain },
        Style::Busy => ptln_term::Style { foreground: Colour::Indexed(2), ..plain },
        Style::Alert => ptln_term::Style { bold: true, foreground: Colour::Indexed(3), ..plain },
    }
}
