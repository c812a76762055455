//! Columns of tiles with a cursor, for our own board and for a source's.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use crate::screen::Input;
use crate::style::{ACCENT, BOLD, DIM, PLAIN, SELECTED, WARN};
use crate::text::{clip, fold, lines};
use crossterm::event::KeyCode;

/// What the column with the cursor is given before any other gets more than its heading needs.
const ROOMY: usize = 28;
const WIDEST: usize = 64;

pub(super) struct Tile<T> {
    /// By which the cursor finds it again after a refresh.
    pub(super) key: String,
    pub(super) mark: Span<'static>,
    pub(super) title: String,
    /// The line below the title. A heading has none.
    pub(super) note: Option<Vec<(String, Style)>>,
    pub(super) is_nested: bool,
    pub(super) subject: T,
}

pub(super) struct Lane<T> {
    pub(super) title: String,
    /// Of cards, some of which may have no tile.
    pub(super) total: usize,
    pub(super) if_empty: &'static str,
    pub(super) tiles: Vec<Tile<T>>,
}

/// A lane's cursor, and the first tile in sight.
#[derive(Clone, Copy, Default)]
struct Scroll {
    at: usize,
    top: usize,
}

pub(super) struct Grid<T> {
    pub(super) lanes: Vec<Lane<T>>,
    pub(super) lane: usize,
    scrolls: Vec<Scroll>,
    /// Where each tile was last drawn, with its lane and its place in that.
    shown: Vec<(Rect, usize, usize)>,
}

/// A tile that is being carried, and where it would be put down.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Hand {
    pub(super) lane: usize,
    pub(super) at: usize,
}

impl<T> Default for Grid<T> {
    fn default() -> Self {
        Self { lanes: Vec::new(), lane: 0, scrolls: Vec::new(), shown: Vec::new() }
    }
}

impl<T> Grid<T> {
    pub(super) fn at(&self) -> usize {
        self.scrolls.get(self.lane).map_or(0, |scroll| scroll.at)
    }

    pub(super) fn selected(&self) -> Option<&Tile<T>> {
        self.lanes.get(self.lane)?.tiles.get(self.at())
    }

    /// The cursor stays with its tile, wherever that has gone.
    pub(super) fn fill(&mut self, lanes: Vec<Lane<T>>) {
        let key = self.selected().map(|tile| tile.key.clone());
        self.scrolls.resize(lanes.len(), Scroll::default());
        for (scroll, lane) in self.scrolls.iter_mut().zip(&lanes) {
            scroll.at = scroll.at.min(lane.tiles.len().saturating_sub(1));
        }
        self.lanes = lanes;
        self.shown.clear();
        if !key.is_some_and(|key| self.select(&key)) && self.selected().is_none() {
            let filled = (0..self.lanes.len()).filter(|&lane| !self.lanes[lane].tiles.is_empty());
            self.lane = filled.min_by_key(|lane| lane.abs_diff(self.lane)).unwrap_or(0);
        }
    }

    pub(super) fn select(&mut self, key: &str) -> bool {
        let mut lanes = self.lanes.iter().enumerate();
        let found =
            lanes.find_map(|(lane, it)| Some((lane, it.tiles.iter().position(|tile| tile.key == key)?)));
        found.map(|(lane, at)| (self.lane, self.scrolls[lane].at) = (lane, at)).is_some()
    }

    /// Whether `input` was for moving.
    pub(super) fn steer(&mut self, input: &Input) -> bool {
        let is_filled = |&lane: &usize| !self.lanes[lane].tiles.is_empty();
        let beside = match input {
            Input::Key(KeyCode::Left | KeyCode::Char('h')) => (0..self.lane).rfind(is_filled),
            Input::Key(KeyCode::Right | KeyCode::Char('l')) => {
                (self.lane + 1..self.lanes.len()).find(is_filled)
            }
            &Input::Click { column, row } => {
                let hit = self.shown.iter().find(|(area, ..)| area.contains((column, row).into()));
                hit.map(|&(_, lane, at)| {
                    self.scrolls[lane].at = at;
                    lane
                })
            }
            Input::Key(KeyCode::Char('g')) => return false,
            input => {
                let last = self.lanes.get(self.lane).map_or(0, |lane| lane.tiles.len().saturating_sub(1));
                let page = self.shown.iter().filter(|(_, lane, _)| *lane == self.lane).count().max(2) - 1;
                let Some(to) = input.moves(self.at(), last, page) else { return false };
                self.scrolls.iter_mut().skip(self.lane).take(1).for_each(|scroll| scroll.at = to);
                None
            }
        };
        self.lane = beside.unwrap_or(self.lane);
        true
    }

    pub(super) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, hand: Option<Hand>) {
        let focus = hand.map_or(self.lane, |hand| hand.lane);
        let needs: Vec<_> = self
            .lanes
            .iter()
            .map(|lane| (heading(lane).width().min(20) + 3, !lane.tiles.is_empty()))
            .collect();
        let widths = share(&needs, focus, area.width.into());
        self.shown.clear();
        let mut x = area.x;
        for (lane, &width) in widths.iter().enumerate().filter(|(_, width)| **width > 0) {
            let column = Rect { x, width: width as u16, ..area };
            x += column.width;
            let edges = [lane.checked_sub(1), Some(lane + 1)]
                .map(|next| next.and_then(|it| widths.get(it)) == Some(&0));
            self.draw_lane(frame, column, lane, edges, hand);
        }
    }

    /// `edges` says on which sides there are lanes out of sight.
    fn draw_lane(
        &mut self,
        frame: &mut Frame<'_>,
        area: Rect,
        index: usize,
        edges: [bool; 2],
        hand: Option<Hand>,
    ) {
        let (lane, width) = (&self.lanes[index], usize::from(area.width).saturating_sub(1));
        let has_focus = index == hand.map_or(self.lane, |hand| hand.lane);
        let mut order: Vec<_> = lane.tiles.iter().collect();
        let mut at = self.scrolls[index].at;
        if let Some((hand, carried)) = hand.zip(self.selected()) {
            order.retain(|tile| tile.key != carried.key);
            if has_focus {
                at = hand.at.min(order.len());
                order.insert(at, carried);
            }
        }
        let cursor = if hand.is_some() { WARN.bold() } else { SELECTED };
        let lay_out =
            |place: usize| lay_out(order[place], width, (has_focus && place == at).then_some(cursor));

        let height = usize::from(area.height).saturating_sub(2);
        let reach = |end: usize| {
            let heights = (0..end.min(order.len())).rev().scan(0, |used, place| {
                *used += lay_out(place).len();
                (*used <= height).then_some(place)
            });
            heights.last().unwrap_or(end.saturating_sub(1))
        };
        let top = self.scrolls[index].top.min(reach(order.len())).max(reach(at + 1)).min(at);
        let (mut body, mut below, mut shown) = (Vec::new(), 0, Vec::new());
        for place in top..order.len() {
            let tile = lay_out(place);
            if body.len() + tile.len() > height && place > top {
                below = order.len() - place;
                break;
            }
            shown.push((
                Rect { y: area.y + 2 + body.len() as u16, height: tile.len() as u16, ..area },
                index,
                place,
            ));
            body.extend(tile);
        }
        if order.is_empty() {
            body = lines(lane.if_empty, width.saturating_sub(1), DIM);
            body.iter_mut().for_each(|line| line.spans.insert(0, Span::raw(" ")));
        }

        let style = if has_focus && !order.is_empty() {
            cursor
        } else if order.is_empty() {
            DIM
        } else {
            BOLD
        };
        let more =
            [(top > 0).then_some("↑"), (below > 0).then_some("↓")].into_iter().flatten().collect::<String>();
        let head = Line::from(vec![
            Span::styled(if edges[0] { "‹" } else { " " }, ACCENT),
            Span::styled(clip(&heading(lane), width.saturating_sub(1)), style),
            Span::styled(if edges[1] { " ›" } else { "" }, ACCENT),
        ]);
        let rule = format!(" {}{more}", "─".repeat(width.saturating_sub(1 + more.width())));
        let rule = Line::styled(rule, if has_focus && !order.is_empty() { cursor.not_bold() } else { DIM });
        frame.render_widget(Paragraph::new([vec![head, rule], body].concat()), area);
        self.shown.extend(shown);
        self.scrolls[index].top = top;
    }
}

fn heading<T>(lane: &Lane<T>) -> String {
    format!("{} {}", lane.title, lane.total)
}

fn lay_out<T>(tile: &Tile<T>, width: usize, cursor: Option<Style>) -> Vec<Line<'static>> {
    let bar = Span::styled(if cursor.is_some() { "▌" } else { " " }, cursor.unwrap_or(PLAIN));
    let margin = [bar, Span::styled(if tile.is_nested { "│" } else { "" }, DIM)];
    let room = width.saturating_sub(3 + usize::from(tile.is_nested));
    let mut title = fold(&clip(&tile.title, 4 * room), room);
    let rest = title.split_off(title.len().min(1)).join(" ");
    let style = cursor.unwrap_or(if tile.note.is_some() { PLAIN } else { BOLD });
    let line = |mark: Span<'static>, spans: Vec<Span<'static>>| {
        Line::from_iter(margin.clone().into_iter().chain([mark, Span::raw(" ")]).chain(spans))
    };
    let mut lines = vec![line(tile.mark.clone(), vec![Span::styled(title.concat(), style)])];
    lines.extend(
        (!rest.is_empty()).then(|| line(Span::raw(" "), vec![Span::styled(clip(&rest, room), style)])),
    );
    lines.extend(
        tile.note.iter().filter(|note| !note.is_empty()).map(|note| line(Span::raw(" "), joined(note, room))),
    );
    lines
}

/// As many of `parts` as fit whole, with dots between. Only the first is ever cut.
pub(super) fn joined(parts: &[(String, Style)], width: usize) -> Vec<Span<'static>> {
    let (mut spans, mut used) = (Vec::new(), 0);
    for (text, style) in parts {
        let text = clip(text, width);
        if used > 0 && used + 3 + text.width() > width {
            break;
        }
        spans.extend((used > 0).then(|| Span::styled(" · ", DIM)));
        used += text.width() + if used > 0 { 3 } else { 0 };
        spans.push(Span::styled(text, *style));
    }
    spans
}

/// Each lane's width, given what its heading needs and whether it has tiles. 0 is out of sight.
fn share(needs: &[(usize, bool)], focus: usize, width: usize) -> Vec<usize> {
    if width >= ROOMY * needs.len() {
        return vec![(width / needs.len().max(1)).min(WIDEST); needs.len()];
    }
    let mut widths: Vec<_> = needs.iter().map(|(heading, _)| *heading).collect();
    widths[focus] = ROOMY.min(width);
    while widths.iter().sum::<usize>() > width {
        let farthest =
            (0..widths.len()).filter(|&lane| widths[lane] > 0).max_by_key(|lane| lane.abs_diff(focus));
        widths[farthest.unwrap_or(focus)] = 0;
    }
    for _ in widths.iter().sum::<usize>()..width {
        let is_filled = |lane: usize| needs[lane].1 || lane == focus;
        // An empty lane grows only once the others have plenty.
        let want = |&lane: &usize| widths[lane] + if is_filled(lane) { 0 } else { 20 };
        let narrowest = (0..widths.len()).filter(|&lane| widths[lane] > 0).min_by_key(want);
        widths[narrowest.unwrap_or(focus)] += 1;
    }
    widths
}

#[cfg(test)]
mod tests {
    use super::share;

    #[test]
    fn five_lanes_fit_in_80_columns_and_the_farthest_give_way_below_that() {
        let needs = [(12, true), (13, false), (12, true), (11, true), (13, true)];
        assert_eq!(share(&needs, 3, 150), [30; 5]);
        assert_eq!(share(&needs, 3, 80), [13, 13, 13, 28, 13]);
        assert_eq!(share(&needs, 3, 44), [0, 0, 16, 28, 0]);
        assert_eq!(share(&needs, 0, 9), [9, 0, 0, 0, 0]);
    }
}
