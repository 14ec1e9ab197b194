//! Splits a file into JSON records, however it was saved or damaged.
//!
//! A record is normally a line. It may also be an object that `jq` spread over many lines, or an
//! element of one array. Blank lines, CRLF and a torn last line are not damage.

use std::borrow::Cow;
use std::io::{self, Read};
use std::ops::{ControlFlow, Range};

use super::input::Input;
use super::json::{self, Raw};
use super::salvage::whole_records;
use crate::problem::Problems;
use crate::{Place, Problem};

/// The longest record, and the largest file that is read whole, in bytes.
pub(super) const RECORD_LIMIT: usize = 256 << 20;

/// One JSON object.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record<'a> {
    pub text: &'a str,
    /// The line where it starts, from 1.
    pub line: u64,
}

impl<'a> Record<'a> {
    pub fn parse<T: serde::Deserialize<'a>>(&self) -> Result<T, json::Error> {
        json::parse(self.text)
    }
}

/// Gives each record to `visit`, and notes each damaged one as a problem.
///
/// `visit` must parse the record before it changes anything, and pass on the error: a line that
/// fails is searched for whole records, which are then given to `visit` in turn. An error means
/// that the file could not be opened. If it cannot be read to its end, that is a problem, and the
/// records so far stand.
pub(crate) fn read(
    input: &Input,
    problems: &mut Problems,
    mut visit: impl FnMut(Record<'_>) -> Result<(), json::Error>,
) -> Result<(), Problem> {
    read_until(input, problems, |record| visit(record).map(ControlFlow::Continue))
}

/// Like [`read`], but `visit` can stop early.
pub(crate) fn read_until(
    input: &Input,
    problems: &mut Problems,
    visit: impl FnMut(Record<'_>) -> Result<ControlFlow<()>, json::Error>,
) -> Result<(), Problem> {
    let mut lines = Lines::new(input.open()?);
    let mut sink = Sink { input, problems, visit };
    loop {
        let flow = match lines.next_record() {
            Ok(None) => return Ok(()),
            Ok(Some(line)) => sink.line(&line),
            Err(error) => {
                sink.problems.push(input.failed(error).at(Place::Line(lines.number + 1)));
                return Ok(());
            }
        };
        if flow.is_break() {
            return Ok(());
        }
    }
}

/// Reads a file that is one JSON document and gives its text to `visit`.
pub(crate) fn document<T>(
    input: &Input,
    visit: impl FnOnce(&str) -> Result<T, json::Error>,
) -> Result<T, Problem> {
    visit(&input.text()?).map_err(|error| {
        Problem::incomplete(input.path(), json::cause(&error)).at(Place::Line(error.line() as u64))
    })
}

struct Sink<'a, F> {
    input: &'a Input,
    problems: &'a mut Problems,
    visit: F,
}

impl<F: FnMut(Record<'_>) -> Result<ControlFlow<()>, json::Error>> Sink<'_, F> {
    fn line(&mut self, line: &Line<'_>) -> ControlFlow<()> {
        let text = match simdutf8::basic::from_utf8(line.bytes) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => {
                if line.ended {
                    self.damaged(line.number, "invalid UTF-8, read as U+FFFD".into());
                }
                String::from_utf8_lossy(line.bytes)
            }
        };
        let text = text.trim_ascii().trim_start_matches('\u{feff}');
        let text = text.strip_suffix(',').filter(|rest| rest.ends_with('}')).unwrap_or(text);
        if matches!(text, "" | "[" | "]") {
            return ControlFlow::Continue(());
        }
        if text.starts_with('{') {
            match (self.visit)(Record { text, line: line.number }) {
                Ok(flow) => return flow,
                Err(error) if json::parse::<Raw<'_>>(text).is_ok() => {
                    self.refused(line.number, &error);
                    return ControlFlow::Continue(());
                }
                Err(_) => {}
            }
        } else if let Ok(elements) = json::parse::<Vec<Raw<'_>>>(text) {
            let objects = elements.into_iter().map(Raw::get).filter(|text| text.starts_with('{'));
            return self.each(objects, line.number);
        }
        let found = whole_records(text);
        if line.ended || !found.is_empty() {
            let count = found.len();
            self.damaged(
                line.number,
                format!("a damaged line; whole records read from it: {count}"),
            );
        }
        self.each(found, line.number)
    }

    fn each<'t>(&mut self, texts: impl IntoIterator<Item = &'t str>, line: u64) -> ControlFlow<()> {
        for text in texts {
            match (self.visit)(Record { text, line }) {
                Ok(flow) => flow?,
                Err(error) => self.refused(line, &error),
            }
        }
        ControlFlow::Continue(())
    }

    fn refused(&mut self, line: u64, error: &json::Error) {
        self.damaged(line, format!("a record was left out: {}", json::cause(error)));
    }

    fn damaged(&mut self, line: u64, cause: String) {
        self.problems.push(Problem::damaged(self.input.path(), cause).at(Place::Line(line)));
    }
}

struct Line<'a> {
    bytes: &'a [u8],
    number: u64,
    /// False for a last line with no line feed, which a writer may still be adding to.
    ended: bool,
}

/// Lines borrowed from one buffer, which grows to the longest record.
struct Lines {
    reader: Box<dyn Read>,
    buffer: Vec<u8>,
    /// The part of `buffer` that is read but not yet returned.
    pending: Range<usize>,
    /// The number of lines returned.
    number: u64,
}

impl Lines {
    /// Reads start small, for probing a file's first record, and double up to this size.
    const CHUNK: usize = 128 << 10;

    fn new(reader: Box<dyn Read>) -> Self {
        Self { reader, buffer: Vec::new(), pending: 0..0, number: 0 }
    }

    /// The next line, or all the lines of an object whose `{` stands alone.
    fn next_record(&mut self) -> io::Result<Option<Line<'_>>> {
        let (mut length, mut ended) = self.line_end(0)?;
        if length == 0 {
            return Ok(None);
        }
        let number = self.number + 1;
        self.number += 1;
        if let Some(indent) = brace_indent(self.unread(0..length), b'{') {
            while ended {
                let start = length;
                (length, ended) = self.line_end(start)?;
                let line = self.unread(start..length);
                // A line that is no deeper than the brace and does not close it starts a new record.
                if line.get(indent) == Some(&b'{') {
                    (length, ended) = (start, true);
                    break;
                }
                let closes = brace_indent(line, b'}') == Some(indent);
                self.number += 1;
                if closes {
                    break;
                }
            }
        }
        let start = self.pending.start;
        self.pending.start += length;
        Ok(Some(Line { bytes: &self.buffer[start..start + length], number, ended }))
    }

    fn unread(&self, range: Range<usize>) -> &[u8] {
        &self.buffer[self.pending.clone()][range]
    }

    /// Where the line that starts `from` bytes into the pending ones ends, and whether a line feed
    /// ends it.
    fn line_end(&mut self, mut from: usize) -> io::Result<(usize, bool)> {
        loop {
            if let Some(at) = memchr::memchr(b'\n', self.unread(from..self.pending.len())) {
                return Ok((from + at + 1, true));
            }
            from = self.pending.len();
            if self.fill()? == 0 {
                return Ok((from, false));
            }
        }
    }

    fn fill(&mut self) -> io::Result<usize> {
        let held = self.pending.len();
        if held > RECORD_LIMIT {
            let limit = RECORD_LIMIT >> 20;
            return Err(io::Error::other(format!("a record is over the limit of {limit} MiB")));
        }
        if self.pending.start > 0 {
            self.buffer.copy_within(self.pending.clone(), 0);
        }
        let room = self.buffer.len().clamp(8 << 10, Self::CHUNK);
        if self.buffer.len() < held + room {
            self.buffer.resize(held + room, 0);
        }
        self.pending = 0..held;
        let read = self.reader.read(&mut self.buffer[held..held + room])?;
        self.pending.end += read;
        Ok(read)
    }
}

/// The indentation of a line that holds only that brace, and perhaps a comma.
fn brace_indent(line: &[u8], brace: u8) -> Option<usize> {
    let alone = matches!(line.trim_ascii(), &[only] | &[only, b','] if only == brace);
    alone.then(|| line.len() - line.trim_ascii_start().len())
}
