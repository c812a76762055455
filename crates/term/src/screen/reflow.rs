//! Resizing. The main screen's lines are written again at the new width, so that none of their text is lost.

use super::grid::Grid;
use super::history::History;
use crate::Size;

pub(super) fn resize(grid: &mut Grid, history: &mut History, size: Size) {
    let (pen, was_alternate) = (grid.state.pen, grid.vt().alternate_screen());
    if was_alternate {
        let (row, column) = grid.cursor();
        grid.play(b"\x1b[?1049l");
        reflow(grid, history, size);
        grid.play(format!("\x1b7\x1b[?47h\x1b[{}d\x1b[{}G", row + 1, column + 1).as_bytes());
        grid.state.pen.style = pen.style;
    } else {
        reflow(grid, history, size);
    }
}

fn reflow(grid: &mut Grid, history: &mut History, size: Size) {
    let rows = grid.rows();
    let (cursor_row, cursor_column) = (usize::from(grid.cursor().0), usize::from(grid.cursor().1));
    let last = rows.iter().rposition(|row| row.used_columns() > 0).unwrap_or(0).max(cursor_row);

    // A full screen stays full, with lines from the history.
    let wanted = if last + 1 == rows.len() { size.rows.into() } else { usize::from(history.is_open) };
    let mut ending: &[u8] = if history.is_open { b"" } else { b"\x1b[m\r\n" };
    let mut recalled = Vec::new();
    for line in std::iter::from_fn(|| history.pop()).take(wanted) {
        recalled.push([&line, ending].concat());
        ending = b"\x1b[m\r\n";
    }
    let mut before: Vec<u8> = recalled.into_iter().rev().flatten().collect();
    let mut after = Vec::new();
    for (at, row) in rows[..=last].iter().enumerate() {
        let (mut start, mut end) = (0, row.used_columns());
        if at == cursor_row {
            row.write(0..cursor_column, &mut before);
            (start, end) = (cursor_column, end.max(cursor_column));
        }
        let out = if at < cursor_row { &mut before } else { &mut after };
        row.write(start..end, out);
        if !row.wraps && at < last {
            out.extend(b"\r\n");
        }
    }

    grid.resize(size);
    let state = std::mem::take(&mut grid.state);
    grid.play(b"\x1b[H\x1b[2J");
    grid.play(&before);
    history.take_from(grid);
    let (row, column) = grid.cursor();
    grid.play(&after);
    let row = usize::from(row).saturating_sub(grid.scrolled.len()) as u16;
    history.take_from(grid);
    if grid.cursor() != (row, column) {
        grid.play(format!("\x1b[{};{}H", row + 1, column + 1).as_bytes());
    }
    grid.state = state;
}
