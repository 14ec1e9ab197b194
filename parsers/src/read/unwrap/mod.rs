//! Takes off what a log has put around a program's records, so that no parser has to know of it.
//!
//! There are two kinds of wrapping, which may alternate to any depth. A [`margin`] is text before
//! each line, such as a time stamp. An [`envelope`] is a JSON record with the wanted ones in its
//! members, such as an entry of Docker's log.
//!
//! What comes out has each record on the line where it started, unless one line held several.

mod envelope;
mod margin;

use std::collections::{HashMap, HashSet, VecDeque};
use std::io::{self, Read};

use self::envelope::Envelopes;
use self::margin::Margins;
use super::lines::Lines;
use crate::source::{Filter, RECORD_LIMIT, over_limit};

/// How a file is wrapped. By default it has only margins.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wrapping {
    /// For each envelope, outermost first, the members that hold records.
    envelopes: Vec<HashSet<String>>,
}

impl Wrapping {
    /// Goes on into those members of the records that it gives so far.
    pub fn enter(&mut self, members: HashSet<String>) {
        self.envelopes.push(members);
    }
}

impl Filter for Wrapping {
    fn apply(&self, text: Box<dyn Read + Send>) -> Box<dyn Read + Send> {
        let mut text = rewritten(text, Margins::default());
        for members in &self.envelopes {
            let contents = rewritten(text, Envelopes::new(members.clone()));
            text = rewritten(contents, Margins::default());
        }
        text
    }
}

/// One step of unwrapping.
trait Layer: Send + 'static {
    /// Takes a line, or all the lines of an object that is spread out.
    fn take(&mut self, text: &str, number: u64, output: &mut Output) -> io::Result<()>;

    /// Gives up what it has held back.
    fn finish(&mut self, output: &mut Output);
}

fn rewritten(text: Box<dyn Read + Send>, layer: impl Layer) -> Box<dyn Read + Send> {
    let lines = Some(Lines::new(text, RECORD_LIMIT));
    Box::new(Rewritten { lines, layer, output: Output::default() })
}

struct Rewritten<L> {
    /// `None` once they have ended.
    lines: Option<Lines>,
    layer: L,
    output: Output,
}

impl<L: Layer> Read for Rewritten<L> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.output.unread.is_empty()
            && let Some(lines) = &mut self.lines
        {
            if let Some(line) = lines.next()? {
                let bytes = line.bytes.ok_or_else(|| over_limit(RECORD_LIMIT as u64))?;
                self.layer.take(&String::from_utf8_lossy(bytes), line.number, &mut self.output)?;
            } else {
                self.layer.finish(&mut self.output);
                self.lines = None;
            }
        }
        self.output.unread.read(buffer)
    }
}

#[derive(Default)]
struct Output {
    unread: VecDeque<u8>,
    lines: u64,
}

impl Output {
    /// Writes a line under that number, or under the next that is free.
    fn put(&mut self, number: u64, line: &str) {
        let blank = number.saturating_sub(self.lines + 1);
        self.unread.extend(std::iter::repeat_n(b'\n', blank as usize));
        self.unread.extend(line.as_bytes());
        self.unread.push_back(b'\n');
        self.lines += blank + 1;
    }
}

/// A text, and the number of the line where it starts.
type Numbered = (u64, String);

/// The long lines that a container's runtime has cut up, by the stream that they were written to.
#[derive(Default)]
struct Pieces(HashMap<String, Numbered>);

impl Pieces {
    fn add(&mut self, stream: &str, number: u64, piece: &str) -> io::Result<()> {
        let (_, line) = self.0.entry(stream.to_owned()).or_insert((number, String::new()));
        append(line, piece)
    }

    fn take(&mut self, stream: &str) -> Option<Numbered> {
        self.0.remove(stream)
    }

    /// The lines whose last piece never came.
    fn unfinished(&mut self) -> Vec<Numbered> {
        let mut lines: Vec<_> = self.0.drain().map(|(_, line)| line).collect();
        lines.sort();
        lines
    }
}

fn append(line: &mut String, piece: &str) -> io::Result<()> {
    if line.len() + piece.len() > RECORD_LIMIT {
        return Err(over_limit(RECORD_LIMIT as u64));
    }
    line.push_str(piece);
    Ok(())
}
