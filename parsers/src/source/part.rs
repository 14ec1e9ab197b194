//! The share of a file that one session has, where several were written one after another.

use std::io::{self, BufRead, BufReader};
use std::ops::Range;
use std::sync::Arc;

use super::Source;
use super::bytes::Bytes;
use crate::Problem;

/// Where a record is: its line from 1, and how many records that line has before it.
pub(crate) type Position = (u64, usize);

/// One session's records in a file that has been read through.
#[derive(Debug)]
pub(crate) struct Part {
    pub records: Range<Position>,
    /// The session's id, if its records give one.
    pub session: Option<String>,
    /// Some markers, and whether it may have any of them, if they were searched for on the way.
    pub searched: Option<(&'static [&'static str], bool)>,
}

impl Part {
    pub const WHOLE: Range<Position> = (1, 0)..(u64::MAX, 0);
}

impl Source {
    /// The same file, of which only that part counts.
    pub fn narrowed(&self, part: Part) -> Self {
        Self { part: Some(Arc::new(part)), ..self.clone() }
    }

    /// A source for each of the parts, which are in order. Each has the file's name and counts its
    /// lines as the file does, but holds only its own, so that reading all costs one pass.
    pub fn split(&self, parts: Vec<Part>) -> Result<Vec<Self>, Problem> {
        let copy = Bytes::lasting_copy(self.open()?).and_then(|(copy, end)| end.map(|()| copy));
        let copy = copy.map_err(|error| self.failed(error))?;
        let mut starts = LineStarts::of(&copy);
        let mut ends = LineStarts::of(&copy);
        let source = |part: Part| {
            let Range { start: (first, _), end: (last, shared) } = part.records;
            let (start, end) = (starts.offset(first)?, ends.offset(last + u64::from(shared > 0))?);
            let copy = copy.part(start, end - start);
            Ok(Self { copy, pin: None, filter: None, ..self.narrowed(part) })
        };
        parts.into_iter().map(source).collect::<Result<_, _>>().map_err(|error| self.failed(error))
    }

    /// Which of the file's records count.
    pub fn records(&self) -> Range<Position> {
        self.part.as_ref().map_or(Part::WHOLE, |part| part.records.clone())
    }

    /// The id of its session, if it has been read through and its records give one.
    pub fn session(&self) -> Option<&str> {
        self.part.as_ref()?.session.as_deref()
    }
}

/// Finds where lines start, for rising line numbers.
struct LineStarts {
    reader: BufReader<Bytes>,
    line: u64,
    offset: u64,
}

impl LineStarts {
    fn of(text: &Bytes) -> Self {
        Self { reader: BufReader::new(text.clone()), line: 1, offset: 0 }
    }

    /// The end of the text, for a line past it.
    fn offset(&mut self, line: u64) -> io::Result<u64> {
        while self.line < line
            && let length @ 1.. = self.reader.skip_until(b'\n')?
        {
            (self.line, self.offset) = (self.line + 1, self.offset + length as u64);
        }
        Ok(self.offset)
    }
}
