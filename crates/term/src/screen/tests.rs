use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::history::MOST_LINES;
use super::*;
use crate::{Colour, Frame, Painter, Style};

fn screen(columns: u16, rows: u16, output: &str) -> Screen {
    let mut screen = Screen::new(Size { columns, rows });
    screen.feed(output.as_bytes());
    screen
}

/// The history and then the screen.
fn all_rows(screen: &mut Screen) -> Vec<Arc<Row>> {
    screen.rows_from(Spot::default()).map(|(_, row)| row).collect()
}

fn all_text(screen: &mut Screen) -> String {
    all_rows(screen).iter().map(|row| row.text().trim_end()).collect::<Vec<_>>().join("|")
}

fn style_at(screen: &mut Screen, row: usize, column: usize) -> Style {
    all_rows(screen)[row].cells().nth(column).unwrap().style
}

fn cursor(screen: &mut Screen) -> (u16, u16) {
    screen.picture().cursor.map(|cursor| (cursor.row, cursor.column)).unwrap()
}

#[test]
fn draws_what_xterm_draws() {
    for (output, expected) in [
        ("\x1b(0lqk\x1b(Bq \x1b)0\x0ex\x0fx", "┌─┐q │x||"),
        ("\x1b[?7l0123456789ab\x1b[?7h", "012345678b||"),
        ("world\r\x1b[4hhi \x1b[4lW", "hi World||"),
        ("a\x1bDb\x1bEc", "a| b|c"),
        ("a\x1b[s\r\nb\x1b[uc", "ac|b|"),
        ("-\x1b[3b", "----||"),
        ("\x1b[Ia\x1b[Zb", "        b||"),
        ("a\u{fffd}b", "a\u{fffd}b||"),
        ("e\u{301}日本語です!", "e\u{301}日本語で|す!|"),
        ("main\x1b[?1049hother\x1b[?1049l!", "main!||"),
        ("\x1b[?1049h1\r\n2\r\n3\r\n4", "2|3|4"),
        ("a\x1bPq#0;2\x1b\\\x1b_Gx\x1b\\\x1b]8;;http://x\x07b", "ab||"),
        ("1\r\n2\r\n3\r\n4\x1b[3J", "2|3|4"),
        ("1\r\n2\x1b[H\x1bM0", "0|1|2"),
        // An inline interface keeps its last row, and pushes lines out over it.
        ("\x1b[3Hprompt\x1b[1;2r\x1b[2Ha\r\nb\r\nc\x1b[r", "|a|b|c|prompt"),
        ("top\x1b[2;3r\x1b[3Ha\r\nb\r\nc", "top|b|c"),
    ] {
        assert_eq!(all_text(&mut screen(10, 3, output)), expected, "{output:?}");
    }
}

#[test]
fn keeps_colours_on_the_screen_and_in_the_history() {
    let coloured = Style { foreground: Colour::Rgb(1, 2, 3), underline: true, ..Style::default() };
    for sgr in ["38;2;1;2;3;4", "38:2::1:2:3;4:3", "38:2:1:2:3;4;58;2;1;2;7"] {
        for after in ["", "\r\n\n\n"] {
            let mut screen = screen(10, 2, &format!("\x1b[{sgr}ma\tb{after}"));
            assert_eq!(style_at(&mut screen, 0, 0), coloured, "{sgr}");
            assert_eq!(style_at(&mut screen, 0, 1), Style::default(), "{sgr}");
        }
    }
    for opening in ["\x1b[2H\x1b[L", "\x1b[S", "\x1b[2H\n", "\x1b[2H\x1b[P"] {
        let mut screen = screen(10, 2, &format!("\x1b[?1049h\x1b[44m{opening}"));
        assert_eq!(style_at(&mut screen, 1, 9).background, Colour::Indexed(4), "{opening:?}");
        assert_eq!(style_at(&mut screen, 0, 9).background, Colour::Default, "{opening:?}");
    }
}

#[test]
fn a_terminal_without_true_colour_gets_the_nearest() {
    let rows = screen(10, 2, "\x1b[38;2;215;119;87;48;2;30;30;34ma").picture().rows;
    let mut out = Vec::new();
    Painter::begin(Size::CLASSIC, false, &mut out)
        .paint(Frame { lines: vec![rows.into()], ..Frame::default() }, &mut out);
    let style = style_at(&mut screen(80, 24, str::from_utf8(&out).unwrap()), 0, 0);
    assert_eq!((style.foreground, style.background), (Colour::Indexed(173), Colour::Indexed(234)));
}

#[test]
fn answers_questions() {
    for (question, answer) in [
        ("a\r\nbc\x1b[6n", "\x1b[2;3R"),
        ("\x1b[c", "\x1b[?62;22c"),
        ("\x1b[?u\x1b[>7u\x1b[?u\x1b[<u\x1b[?u", "\x1b[?0u\x1b[?1u\x1b[?0u"),
        ("\x1b[?2026$p\x1b[?2027$p", "\x1b[?2026;2$y\x1b[?2027;0$y"),
        ("\x1b]11;?\x1b\\", "\x1b]11;rgb:0000/0000/0000\x1b\\"),
        ("\x1b[18t", "\x1b[8;3;10t"),
        // Either would let a printed file type, or read what the user has copied.
        ("\x1b]2;rm\x07\x1b[21t\x1b]52;c;?\x07", ""),
    ] {
        assert_eq!(screen(10, 3, question).take_effects().answers, answer.as_bytes(), "{question:?}");
    }
}

#[test]
fn an_update_is_shown_whole() {
    let mut screen = screen(10, 3, "old\x1b[?2026h\rn");
    assert_eq!(screen.text(), "old");
    screen.feed(b"ew\x1b[?2026l\x1b[?2026h\x1b[2J");
    assert_eq!(screen.text(), "new");
    screen.release();
    assert_eq!(screen.text(), "");
}

#[test]
fn resizing_loses_no_text() {
    let mut screen = screen(10, 3, "first\r\n0123456789abc\r\n$ ls\x1b[D");
    screen.resize(Size { columns: 5, rows: 3 });
    assert_eq!((all_text(&mut screen), cursor(&mut screen)), ("first|01234|56789|abc|$ ls".into(), (2, 3)));
    screen.feed(b"\x1b[?1049hvim");
    screen.resize(Size { columns: 20, rows: 4 });
    screen.feed(b"\x1b[?1049l");
    assert_eq!((screen.text(), cursor(&mut screen)), ("first\n0123456789abc\n$ ls".into(), (2, 3)));
}

#[test]
fn keeps_the_last_lines_and_moves_through_them() {
    let output: String = (0..MOST_LINES + 1000).map(|number| format!("line {number}\r\n")).collect();
    let mut screen = screen(8, 3, &output);
    let top = screen.top();
    let (near, far) = (screen.above(top, 3), screen.below(Spot::default(), 1));
    assert_eq!(screen.depth(near), (2, MOST_LINES as u64));
    assert_eq!(screen.text_between((Spot::default(), 0), (far, 7)), "line 999\nline 100");
    screen.feed(b"more\r\n");
    let end = screen.below(near, 2);
    assert_eq!(screen.text_between((near, 0), (end, 7)), "97\nline 50998");
}

#[test]
fn an_endless_string_is_not_kept() {
    let mut screen = screen(10, 3, "a\x1b]0;");
    (0..100).for_each(|_| screen.feed(&[b'x'; 64 << 10]));
    assert!(screen.waiting.len() <= LONGEST_STRING);
    screen.feed(b"\x07b");
    assert_eq!((screen.text().as_str(), screen.title()), ("ab", ""));
}

#[rustfmt::skip]
const PLAIN: &[&[u8]] = &[
    b"\r\n", b"\r\n", b"\r\n", b"\r\n", b"\r\n", b"\r\r\n", b"word", b" ", b"     ", b"a longer run of text", b"\t",
    "é".as_bytes(), "e\u{301}".as_bytes(), "日本語".as_bytes(), "👩‍💻".as_bytes(), "❤\u{fe0f}".as_bytes(), b"\xff", b"\xe6",
    b"\x1b[m", b"\x1b[1;31m", b"\x1b[44m", b"\x1b[7m", b"\x1b[38;2;1;2;3m", b"\x1b[4:3m", b"\x1b[22;49m", b"\x1b[K",
];

#[rustfmt::skip]
const OTHER: &[&[u8]] = &[
    b"\n", b"\r", b"\x08", b"\x07", b"\x0e", b"\x0f", b"\x1b", b"\x1b[", b"\x1b]0;", b"\x1b(0", b"\x1b(B", b"\x1b7", b"\x1b8",
    b"\x1bM", b"\x1bc", b"\x1b[!p", b"\x1b[H", b"\x1b[3;4H", b"\x1b[99999999999;65535H", b"\x1b[2A", b"\x1b[9C", b"\x1b[J",
    b"\x1b[1J", b"\x1b[2J", b"\x1b[1K", b"\x1b[1;2r", b"\x1b[2;4r", b"\x1b[r", b"\x1b[65535b", b"\x1b[65535@", b"\x1b[@",
    b"\x1b[P", b"\x1b[2X", b"\x1b[65535L", b"\x1b[M", b"\x1b[65535S", b"\x1b[T", b"\x1b[65535I", b"\x1b[Z", b"\x1b[4h",
    b"\x1b[4l", b"\x1b[?6h", b"\x1b[?6l", b"\x1b[?7l", b"\x1b[?7h", b"\x1b[?1049h", b"\x1b[?1049l", b"\x1b[?47h",
    b"\x1b[?25l", b"\x1b[?25h", b"\x1b[6n", b"\xc2\x9b", "\u{fe0f}".as_bytes(), "\u{fe0e}".as_bytes(), "⌚".as_bytes(),
    "1\u{fe0f}\u{20e3}".as_bytes(), "🇯🇵".as_bytes(), "\u{17d8}".as_bytes(),
];

/// Reads of output, with one piece in `rarity` that is not plain.
fn reads(rarity: u32) -> impl Strategy<Value = Vec<Vec<u8>>> {
    let pieces = prop::collection::vec(prop_oneof![rarity => select(PLAIN), 1 => select(OTHER)], 0..250);
    (pieces, 1..600_usize).prop_map(|(pieces, size)| pieces.concat().chunks(size).map(Vec::from).collect())
}

/// A variation selector that changes no width may be dropped in the last column.
fn looks(row: &Row) -> Vec<(String, u8, Style)> {
    row.cells().map(|cell| (cell.text.replace('\u{fe0f}', ""), cell.width, cell.style)).collect()
}

fn sizes() -> impl Strategy<Value = Size> {
    (2..30_u16, 2..7_u16).prop_map(|(columns, rows)| Size { columns, rows })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn skipping_changes_neither_screen_nor_history(size in sizes(), reads in reads(60), look in 1..50_usize) {
        let (mut skipping, mut emulating) = (Screen::new(size), Screen::new(size));
        for (index, read) in reads.iter().enumerate() {
            skipping.feed(read);
            if index % look == look - 1 {
                skipping.picture();
            }
        }
        let mut rest = &reads.concat()[..];
        while let length @ 1.. = emulating.emulate_line(rest) {
            rest = &rest[length..];
        }
        prop_assert_eq!(all_text(&mut skipping), all_text(&mut emulating));
        prop_assert_eq!(all_rows(&mut skipping), all_rows(&mut emulating));
        prop_assert_eq!(skipping.picture(), emulating.picture());
        prop_assert_eq!(skipping.grid.state.pen.style, emulating.grid.state.pen.style);
        prop_assert_eq!(skipping.take_effects(), emulating.take_effects());
    }

    #[test]
    fn a_painted_terminal_shows_the_screen(stages in prop::collection::vec((sizes(), reads(1)), 1..4)) {
        let (mut screen, mut terminal, mut out) = (Screen::new(Size::CLASSIC), Screen::new(Size::CLASSIC), Vec::new());
        let mut painter = Painter::begin(Size::CLASSIC, true, &mut out);
        for (size, reads) in stages {
            screen.resize(size);
            terminal.resize(size);
            painter.resize(size);
            for read in reads {
                screen.feed(&read);
                let Picture { rows, cursor } = screen.picture();
                let lines = rows.iter().map(|row| vec![row.clone()].into()).collect();
                painter.paint(Frame { lines, cursor, wants_hover: false }, &mut out);
                terminal.feed(&std::mem::take(&mut out));
                let painted = terminal.picture();
                prop_assert_eq!(painted.cursor, cursor);
                for (at, (painted, row)) in painted.rows.iter().zip(&rows).enumerate() {
                    prop_assert_eq!(looks(painted), looks(row));
                    prop_assert_eq!(row.text(), grid::read_row(screen.grid.vt(), at as u16).text().to_owned());
                }
            }
            all_rows(&mut screen);
        }
    }
}
