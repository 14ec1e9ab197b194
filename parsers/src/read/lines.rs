//! Cuts a stream into lines, and keeps together those of an object that `jq` spread out.

use std::io::{self, Read};
use std::ops::Range;

use crate::source::make_room;

/// A line, or all the lines of an object whose `{` stands alone.
pub(super) struct Line<'a> {
    /// `None` if it was over the limit and has been skipped.
    pub bytes: Option<&'a [u8]>,
    /// Where it starts, from 1.
    pub number: u64,
    /// False for a last line with no line feed, which a writer may still be adding to.
    pub ended: bool,
}

/// Lines borrowed from one buffer, which grows to the longest record.
pub(super) struct Lines {
    reader: Box<dyn Read + Send>,
    limit: usize,
    buffer: Vec<u8>,
    /// The part of `buffer` that is read but not yet returned.
    pending: Range<usize>,
    /// The number of lines returned or skipped.
    count: u64,
    /// How many bytes have been read.
    read: usize,
}

/// Where a line ends among the pending bytes.
#[derive(Clone, Copy)]
struct End {
    at: usize,
    line_feed: bool,
}

impl Lines {
    /// Reads start small, for probing a file's first record, and grow to this size.
    const CHUNK: usize = 128 << 10;

    /// What a longer record took beyond this is given back after it.
    const KEPT: usize = 4 << 20;

    /// A record is given up on once more than `limit` bytes of it are held.
    pub fn new(reader: Box<dyn Read + Send>, limit: usize) -> Self {
        Self { reader, limit, buffer: Vec::new(), pending: 0..0, count: 0, read: 0 }
    }

    /// The number of the line that is being read.
    pub fn position(&self) -> u64 {
        self.count + 1
    }

    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        let number = self.position();
        let skipped = Some(Line { bytes: None, number, ended: true });
        let Some(mut end) = self.line_end(0)? else {
            return self.skip_line().map(|()| skipped);
        };
        if end.at == 0 {
            return Ok(None);
        }
        self.count += 1;
        if let Some(indent) = brace_indent(self.unread(0..end.at), b'{') {
            while end.line_feed {
                let Some(next) = self.line_end(end.at)? else {
                    self.pending.start += end.at;
                    return self.skip_object(indent).map(|()| skipped);
                };
                let place = Place::of(self.unread(end.at..next.at), indent);
                if place != Place::Outside {
                    (end, self.count) = (next, self.count + 1);
                }
                if place != Place::Inside {
                    break;
                }
            }
        }
        let start = self.pending.start;
        self.pending.start += end.at;
        let bytes = Some(&self.buffer[start..start + end.at]);
        Ok(Some(Line { bytes, number, ended: end.line_feed }))
    }

    /// As many whole lines as have been read, and none at the end. They are not counted, and an
    /// object that is spread over lines may be cut. `None` at a line that is over the limit.
    pub fn next_run(&mut self) -> io::Result<Option<&[u8]>> {
        let Some(first) = self.line_end(0)? else { return Ok(None) };
        let unread = &self.buffer[self.pending.clone()];
        let end = memchr::memrchr(b'\n', &unread[first.at..]).map_or(0, |feed| feed + 1) + first.at;
        self.pending.start += end;
        Ok(Some(&unread[..end]))
    }

    /// Undoes the last call of [`next`](Self::next), which gave a line of that number and length.
    pub fn put_back(&mut self, number: u64, length: usize) {
        self.pending.start -= length;
        self.count = number - 1;
    }

    fn unread(&self, range: Range<usize>) -> &[u8] {
        &self.buffer[self.pending.clone()][range]
    }

    fn line_feed(&self, from: usize) -> Option<usize> {
        memchr::memchr(b'\n', self.unread(from..self.pending.len())).map(|at| from + at + 1)
    }

    /// The end of the line that starts `from` bytes into the pending ones; `None` past the limit.
    fn line_end(&mut self, mut from: usize) -> io::Result<Option<End>> {
        loop {
            if let Some(at) = self.line_feed(from) {
                return Ok(Some(End { at, line_feed: true }));
            }
            from = self.pending.len();
            if from > self.limit {
                return Ok(None);
            }
            if self.fill()? == 0 {
                return Ok(Some(End { at: from, line_feed: false }));
            }
        }
    }

    /// Goes past the next line feed without holding what comes before it.
    fn skip_line(&mut self) -> io::Result<()> {
        loop {
            if let Some(at) = self.line_feed(0) {
                self.pending.start += at;
                self.count += 1;
                return Ok(());
            }
            self.pending = 0..0;
            self.buffer.truncate(Self::CHUNK);
            self.buffer.shrink_to_fit();
            if self.fill()? == 0 {
                return Ok(());
            }
        }
    }

    /// Goes past the remaining lines of an object that opened at that indentation.
    fn skip_object(&mut self, indent: usize) -> io::Result<()> {
        loop {
            let place = match self.line_end(0)? {
                None => Place::Inside,
                Some(End { at: 0, .. }) => Place::Outside,
                Some(end) => Place::of(self.unread(0..end.at), indent),
            };
            match place {
                Place::Inside => self.skip_line()?,
                Place::Last => return self.skip_line(),
                Place::Outside => return Ok(()),
            }
        }
    }

    fn fill(&mut self) -> io::Result<usize> {
        let held = self.pending.len();
        if self.pending.start > 0 {
            self.buffer.copy_within(self.pending.clone(), 0);
        }
        if held < Self::CHUNK && self.buffer.len() > Self::KEPT {
            self.buffer.truncate(Self::KEPT);
            self.buffer.shrink_to_fit();
        }
        let room = self.read.saturating_mul(3).clamp(8 << 10, Self::CHUNK);
        if self.buffer.len() < held + room {
            // Room that is never written to costs nothing, whereas each doubling would copy.
            let wanted =
                if room == Self::CHUNK { Self::KEPT.max(held + room) } else { held + room };
            make_room(&mut self.buffer, wanted, self.limit + Self::CHUNK)?;
            self.buffer.resize(held + room, 0);
        }
        self.pending = 0..held;
        let read = self.reader.read(&mut self.buffer[held..held + room])?;
        self.pending.end += read;
        self.read = self.read.saturating_add(read);
        Ok(read)
    }
}

/// How a line stands to an object that is spread over lines.
#[derive(PartialEq)]
enum Place {
    Inside,
    Last,
    /// It starts another record, so the object was cut off.
    Outside,
}

impl Place {
    fn of(line: &[u8], indent: usize) -> Self {
        if line.iter().take(indent + 1).find(|byte| !byte.is_ascii_whitespace()) == Some(&b'{') {
            Self::Outside
        } else if brace_indent(line, b'}') == Some(indent) {
            Self::Last
        } else {
            Self::Inside
        }
    }
}

/// The indentation of a line that holds only that brace, and perhaps a comma.
fn brace_indent(line: &[u8], brace: u8) -> Option<usize> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let alone = matches!(line.trim_ascii(), &[only] | &[only, b','] if only == brace);
    alone.then(|| line.len() - line.trim_ascii_start().len())
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: usize = 20_000;

    /// Each piece's first line, and its length unless it was skipped.
    fn pieces(text: String) -> Vec<(u64, Option<usize>)> {
        let mut lines = Lines::new(Box::new(io::Cursor::new(text)), LIMIT);
        let mut pieces = Vec::new();
        while let Some(line) = lines.next().unwrap() {
            pieces.push((line.number, line.bytes.map(<[u8]>::len)));
        }
        pieces
    }

    #[test]
    fn a_line_over_the_limit_is_skipped_with_or_without_its_line_feed() {
        let long = "x".repeat(50 * LIMIT);
        let expected = [(1, Some(2)), (2, None), (3, Some(2)), (4, None)];
        assert_eq!(pieces(format!("a\n{long}\nb\n{long}")), expected);
    }

    #[test]
    fn a_spread_object_over_the_limit_is_skipped_to_its_closing_brace() {
        let one_long = format!("  {}\n  {{\n  }}\n", "x".repeat(50 * LIMIT));
        for (inside, lines) in [(one_long, 3), ("  123456789\n".repeat(LIMIT), LIMIT as u64)] {
            assert_eq!(pieces(format!("{{\n{inside}}}\nb\n")), [(1, None), (lines + 3, Some(2))]);
        }
    }

    #[test]
    fn a_look_at_the_first_line_reads_little_even_after_short_reads() {
        let rest = io::Cursor::new("a\n".repeat(Lines::CHUNK));
        let mut lines = Lines::new(Box::new(b"x".chain(&b"y"[..]).chain(rest)), LIMIT);
        assert_eq!(lines.next().unwrap().unwrap().bytes, Some(&b"xya\n"[..]));
        assert!(lines.read < 10_000, "{}", lines.read);
    }

    #[test]
    fn a_line_that_is_put_back_comes_again() {
        let mut lines = Lines::new(Box::new("a\n{\n  1\n}\nlast".as_bytes()), LIMIT);
        for (number, text) in [(1, "a\n"), (2, "{\n  1\n}\n"), (5, "last")] {
            lines.next().unwrap();
            lines.put_back(number, text.len());
            let again = lines.next().unwrap().unwrap();
            assert_eq!((again.number, again.bytes), (number, Some(text.as_bytes())));
        }
        assert!(lines.next().unwrap().is_none());
    }

    #[test]
    fn a_spread_object_that_was_cut_off_ends_where_the_next_record_starts() {
        assert_eq!(pieces("  {\n    1\n{}\n".into()), [(1, Some(10)), (3, Some(3))]);
    }
}
