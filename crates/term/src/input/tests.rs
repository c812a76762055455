use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::{Screen, Size};

const KITTY: &str = "\x1b[>1u";

fn split(reads: &[&[u8]]) -> Vec<Input> {
    let mut splitter = Splitter::default();
    let mut inputs: Vec<_> = reads.iter().flat_map(|read| splitter.feed(read)).collect();
    inputs.extend(splitter.give_up());
    inputs
}

/// What a program that has written `request` gets when the terminal sends `sent`.
fn relay(request: &str, sent: &str) -> String {
    let mut screen = Screen::new(Size::CLASSIC);
    screen.feed(request.as_bytes());
    let modes = screen.modes();
    let encode = |input| match input {
        Input::Key(key) => modes.key(key),
        Input::Paste(text) => modes.paste(&text),
        Input::Mouse(mouse) => modes.mouse(mouse),
        Input::Focus(is_gained) => modes.focus(is_gained).into(),
        _ => Vec::new(),
    };
    String::from_utf8(split(&[sent.as_bytes()]).into_iter().flat_map(encode).collect()).unwrap()
}

#[test]
fn a_program_gets_the_encoding_that_it_asked_for() {
    for (request, sent, expected) in [
        ("", "\x1b[13;2u\x1b[27;2;13~\r", "\x1b[13;2u\x1b[13;2u\r"),
        ("", "\x1b[99;5u\x1b[27;5;99~\x1b[99;133u\x1b[1089::99;5u", "\x03\x03\x03\x03"),
        ("", "\x1b[27u\x1b[98;3u\x1b[46:62;4u\x1b[27;2;65~", "\x1b\x1bb\x1b>A"),
        ("", "\x1b[9;2u\x1b[127;5u\x1b[57414u\x1b[13;5u", "\x1b[Z\x08\r\r"),
        ("", "\x1b[1;129A\x1bOB\x1b[13~\x1b[1~\x1b[3;5~", "\x1b[A\x1b[B\x1bOR\x1b[H\x1b[3;5~"),
        ("\x1b[?1h", "\x1b[A\x1b[1;5C", "\x1bOA\x1b[1;5C"),
        (KITTY, "\x03\x1bb\x1bB\x1b[Z\rA\x1b", "\x1b[99;5u\x1b[98;3u\x1b[98;4u\x1b[9;2u\rA\x1b[27u"),
        ("\x1b[>1u\x1b[<u", "\x1b[99;5u", "\x03"),
        ("\x1b[>4;1m", "\x03\x1b[13;5u", "\x03\x1b[27;5;13~"),
        ("\x1b[>4;2m", "\x03\x1b[27;2;13~", "\x1b[27;5;99~\x1b[13;2u"),
        ("", "\x1b[200~a\x1c\x1b[Ab\x1b[201~", "a\x1c\x1b[Ab"),
        ("\x1b[?2004h", "\x1b\x1b[200~a\x1b[201~", "\x1b\x1b[200~a\x1b[201~"),
        ("", "\x1b[I\x1b[<0;1;1M\x1b[?62c\x1b]11;rgb:0/0/0\x1b\\", ""),
        ("\x1b[?1004h", "\x1b[O", "\x1b[O"),
        ("\x1b[?1000h", "\x1b[<0;2;3M\x1b[<32;3;3M\x1b[<0;3;3m", "\x1b[M \"#\x1b[M###"),
        ("\x1b[?1002;1006h", "\x1b[<32;300;3M\x1b[<35;3;3M", "\x1b[<32;300;3M"),
    ] {
        assert_eq!(relay(request, sent), expected, "{sent:?} after {request:?}");
    }
}

#[test]
fn legacy_keys_pass_unchanged() {
    let keys = (0..0x80).map(char::from).chain(['é', '日', '😀']);
    for sent in keys.flat_map(|key| [format!("{key}"), format!("\x1b{key}")]) {
        assert_eq!(relay("", &sent), sent);
    }
}

#[test]
fn reads_the_terminals_colours() {
    let answers = split(&[b"\x1b]10;rgb:ab/cd/ef\x07\x1b]11;rgb:1234/5678/9abc\x1b\\"]);
    assert_eq!(
        answers,
        [Input::Foreground([0xabab, 0xcdcd, 0xefef]), Input::Background([0x1234, 0x5678, 0x9abc])]
    );
}

#[test]
fn no_part_of_too_long_a_paste_becomes_keys() {
    let inputs = split(&[b"\x1b[200~", &vec![b'x'; Splitter::LONGEST_PASTE], b"y\r", b"z\x1b[201~a"]);
    assert_eq!(inputs, [Input::PasteTooLong, Input::Key(Key::plain(Code::Char('a')))]);
}

#[rustfmt::skip]
const PIECES: &[&[u8]] = &[
    b"a", "日".as_bytes(), b"\xe6", b"\x1c", b"\x1b", b"\x1b[", b"\x1bO", b"\x1b[92;5u", b"\x1b[27;5;92~", b"\x1b[200~",
    b"\x1b[201~", b"\x1b[<0;1;1M", b"\x1b[M", b"\x1b]11;rgb:0/0/0\x1b\\", b"\x1b]1", b"99999999999", b";", b"u", b"~",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn where_reads_end_makes_no_difference(pieces in prop::collection::vec(select(PIECES), 0..20), size in 1..8_usize) {
        let bytes = pieces.concat();
        prop_assert_eq!(split(&bytes.chunks(size).collect::<Vec<_>>()), split(&[&bytes]));
    }
}
