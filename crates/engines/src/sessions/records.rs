//! Sessions that are files of JSON lines. A line that is cut is passed over, and a huge one is abridged.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::abridge::abridge;
use super::{Sink, Transcript, WHOLE, unreadable};
use crate::Problem;

const BLOCK: usize = 64 << 10;
/// A longer line is never held whole.
const MAX_LINE: u64 = 1 << 20;
/// A thorough reader gets a huge line in at most so many parts, since each takes a pass over it.
const MAX_PARTS: u64 = 16;
/// Parts overlap by more than any word is long.
const OVERLAP: u64 = 8 << 10;

/// Gives `each` the records that start within `range` and that `sink` wants, with where they start.
pub(crate) fn read(
    transcript: &Transcript,
    range: Range<u64>,
    sink: &mut dyn Sink,
    mut each: impl FnMut(u64, &Value, &mut dyn Sink),
) -> Result<u64, Problem> {
    let read = lines(&transcript.path, range, sink.is_thorough(), |start, line| {
        if sink.wants(line) {
            in_line(line).iter().for_each(|record| each(start, record, sink));
        }
        if sink.is_full() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    read.map_err(|error| unreadable(&transcript.path, error))
}

/// The records of a file that an engine keeps beside its sessions, if it is there.
pub(crate) fn beside(path: &Path, mut each: impl FnMut(&Value)) -> Result<(), Problem> {
    let read = lines(path, WHOLE, false, |_, line| {
        in_line(line).iter().for_each(&mut each);
        ControlFlow::Continue(())
    });
    match read {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(unreadable(path, error)),
        _ => Ok(()),
    }
}

/// Gives `each` a file that is one JSON document: once, or in parts as with a huge line.
pub(crate) fn document(path: &Path, is_thorough: bool, mut each: impl FnMut(Value)) -> Result<(), Problem> {
    let mut read = || {
        let whole = 0..open(path)?.metadata()?.len();
        parts(path, whole, is_thorough, |part| {
            parse(part).map(&mut each);
            ControlFlow::Continue(())
        })
    };
    read().map(drop).map_err(|error: io::Error| unreadable(path, error))
}

/// Gives the end of the last line that it read and that has its newline.
pub(crate) fn lines(
    path: &Path,
    range: Range<u64>,
    is_thorough: bool,
    mut each: impl FnMut(u64, &[u8]) -> ControlFlow<()>,
) -> io::Result<u64> {
    let (mut reader, mut start, mut held) = (open_at(path, range.start)?, range.start, Vec::new());
    while start < range.end {
        let block = reader.fill_buf()?;
        let (flow, length, is_whole);
        if let Some(end) = memchr::memchr(b'\n', block) {
            (flow, length, is_whole) = (each(start, &block[..end]), end as u64 + 1, true);
            reader.consume(end + 1);
        } else if block.is_empty() {
            break;
        } else {
            held.clear();
            (length, is_whole) = rest_of_line(&mut reader, &mut held)?;
            flow = if length > MAX_LINE {
                parts(path, start..start + length, is_thorough, |part| each(start, part))?
            } else {
                each(start, &held)
            };
        }
        start += if is_whole { length } else { 0 };
        if flow.is_break() || !is_whole {
            break;
        }
    }
    Ok(start)
}

/// Its length, and whether it has a newline. Only a line of up to [`MAX_LINE`] is `held` whole.
fn rest_of_line(reader: &mut dyn BufRead, held: &mut Vec<u8>) -> io::Result<(u64, bool)> {
    let mut length = 0;
    loop {
        let block = reader.fill_buf()?;
        let end = memchr::memchr(b'\n', block);
        let taken = end.map_or(block.len(), |end| end + 1);
        length += taken as u64;
        if length <= MAX_LINE {
            held.extend_from_slice(&block[..taken]);
        }
        reader.consume(taken);
        if end.is_some() || taken == 0 {
            return Ok((length, end.is_some()));
        }
    }
}

fn parts(
    path: &Path,
    record: Range<u64>,
    is_thorough: bool,
    mut each: impl FnMut(&[u8]) -> ControlFlow<()>,
) -> io::Result<ControlFlow<()>> {
    let length = record.end - record.start;
    let step = if is_thorough { MAX_LINE.max(length.div_ceil(MAX_PARTS)) } else { MAX_LINE };
    for from in (0..if is_thorough { length } else { 1 }).step_by(step as usize) {
        let part = abridge(open_at(path, record.start)?.take(length), from..from + step + OVERLAP)?;
        if each(&part).is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// Where the line starts that the byte at `position` is in.
pub(super) fn line_start(path: &Path, mut position: u64) -> io::Result<u64> {
    if position == 0 {
        return Ok(0);
    }
    let (file, mut block) = (open(path)?, vec![0; 4 << 10]);
    while position > 0 {
        let from = position.saturating_sub(block.len() as u64);
        let read = file.read_at(&mut block[..(position - from) as usize], from)?;
        if let Some(newline) = memchr::memrchr(b'\n', &block[..read]) {
            return Ok(from + newline as u64 + 1);
        }
        block.resize(BLOCK, 0);
        position = from;
    }
    Ok(0)
}

/// One record as a rule. After a crash, the next can follow a fragment or NULs with no newline between.
pub(crate) fn in_line(line: &[u8]) -> Vec<Value> {
    if let Some(record) = parse(line) {
        return vec![record];
    }
    let mut records = Vec::new();
    for mut piece in line.rsplit(|&byte| byte == 0) {
        while let Some(start) = start_of_last_object(piece)
            && let Some(record) = parse(&piece[start..])
        {
            records.push(record);
            piece = &piece[..start];
        }
    }
    records.reverse();
    records
}

/// Matches braces from the end, since what comes before the object can stop anywhere.
fn start_of_last_object(json: &[u8]) -> Option<usize> {
    let json = Some(json.trim_ascii_end()).filter(|json| json.ends_with(b"}"))?;
    let is_escaped = |at: usize| json[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    let (mut depth, mut in_string) = (0usize, false);
    (0..json.len()).rev().find(|&at| {
        match json[at] {
            b'"' if !is_escaped(at) => in_string = !in_string,
            b'}' if !in_string => depth += 1,
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
        depth == 0
    })
}

/// Mends what JavaScript can write and JSON does not allow: half a surrogate pair, or half a character.
pub(crate) fn parse(json: &[u8]) -> Option<Value> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i-u)(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}";
        Regex::new(pattern).expect("the pattern is fixed")
    });
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    match serde_json::from_slice(json) {
        Err(error) if error.is_syntax() => {
            let mend =
                |found: &Captures<'_>| found.get(1).map_or("\u{fffd}", |sound| sound.as_str()).to_owned();
            serde_json::from_str(&ESCAPES.replace_all(&String::from_utf8_lossy(json), mend)).ok()
        }
        parsed => parsed.ok(),
    }
}

/// Opening a pipe would wait for ever.
pub(crate) fn open(path: &Path) -> io::Result<File> {
    if path.metadata()?.is_file() { File::open(path) } else { Err(io::Error::other("it is not a file")) }
}

fn open_at(path: &Path, offset: u64) -> io::Result<Box<dyn BufRead>> {
    let mut file = open(path)?;
    if path.extension().is_some_and(|extension| extension == "zst") {
        let decoder =
            ruzstd::decoding::StreamingDecoder::new(BufReader::new(file)).map_err(io::Error::other)?;
        let mut reader = BufReader::with_capacity(BLOCK, decoder);
        io::copy(&mut (&mut reader).take(offset), &mut io::sink())?;
        return Ok(Box::new(reader));
    }
    if offset > 0 {
        file.seek(SeekFrom::Start(offset))?;
    }
    Ok(Box::new(BufReader::with_capacity(BLOCK, file)))
}
