//! Reads and parses a long file on other threads, ahead of the one that takes its records in order.

use std::cell::RefCell;
use std::io;
use std::ops::ControlFlow;

use rayon::prelude::*;

use super::{Record, Sink, Strays};
use crate::Problem;
use crate::problem::Problems;
use crate::read::json;
use crate::read::lines::{Line, Lines};
use crate::read::sign::Sign;
use crate::source::{RECORD_LIMIT, Source};

/// A shorter file is over before another thread could be of much help.
const LONG_FILE: u64 = 16 << 20;

/// A batch is full with so many bytes. A longer line is not copied, and so is parsed in its turn.
const BATCH: usize = 1 << 20;

/// It is also full with so many lines, since a parsed line takes more room than a short one.
const BATCH_LINES: usize = 2048;

/// How many lines a thread takes on at once.
const RUN: usize = 32;

/// Parses one harness's records. That must depend on nothing but the record.
pub(crate) trait Parser: Sync {
    type Parsed<'a>: Send;

    fn parse<'a>(&self, record: Record<'a>) -> Result<Self::Parsed<'a>, json::Error>;
}

/// Like [`read_until`](super::read_until), with the parsing apart from the visit.
pub(crate) fn read_parsed<P: Parser>(
    input: &Source,
    signs: &[Sign],
    problems: &mut Problems,
    parser: &P,
    take: impl FnMut(&P::Parsed<'_>, Record<'_>) -> ControlFlow<()>,
) -> Result<(), Problem> {
    let take = RefCell::new(take);
    let visit = |record: Record<'_>| match &parser.parse(record) {
        Ok(parsed) => Ok(take.borrow_mut()(parsed, record)),
        Err(error) => Err(*error),
    };
    let sink = Sink { input, signs, problems, visit, strays: Strays::Damage };
    let is_long = || input.metadata().is_ok_and(|about| about.length >= LONG_FILE);
    if rayon::current_num_threads() == 1 || input.records().start != (1, 0) || !is_long() {
        return sink.read(usize::MAX);
    }
    let mut reader = Reader { lines: Lines::new(input.open()?, RECORD_LIMIT), parser, sink };
    let take = |parsed: &P::Parsed<'_>, record: Record<'_>| take.borrow_mut()(parsed, record);
    // A batch borrows its lines, so two buffers take turns.
    let (mut even, mut odd) = Default::default();
    let mut batch = Batch::empty();
    while let ControlFlow::Continue(next) = reader.turn(batch, &mut even, take) {
        let ControlFlow::Continue(next) = reader.turn(next, &mut odd, take) else { break };
        batch = next;
    }
    Ok(())
}

struct Reader<'a, P, F> {
    lines: Lines,
    parser: &'a P,
    sink: Sink<'a, F>,
}

impl<P: Parser, F> Reader<'_, P, F>
where
    F: FnMut(Record<'_>) -> Result<ControlFlow<()>, json::Error>,
{
    /// Takes a batch's records while other threads read the next batch into `spare`.
    fn turn<'b>(
        &mut self,
        batch: Batch<'_, P>,
        spare: &'b mut Vec<u8>,
        take: impl Fn(&P::Parsed<'_>, Record<'_>) -> ControlFlow<()>,
    ) -> ControlFlow<(), Batch<'b, P>> {
        let (Self { lines, parser, sink }, mut next) = (self, Batch::empty());
        rayon::in_place_scope(|scope| {
            if matches!(batch.end, End::Full) {
                scope.spawn(|_| next = Batch::read(lines, spare, *parser));
            }
            batch.lines.into_iter().try_for_each(|(line, parsed)| match parsed {
                Some((parsed, record)) => take(&parsed, record),
                None => sink.line(&line),
            })
        })?;
        match batch.end {
            End::Full => {}
            End::Early => sink.next_line(lines)?,
            End::Failed(error) => sink.failed(error, lines)?,
        }
        ControlFlow::Continue(next)
    }
}

/// Some lines that follow each other.
struct Batch<'a, P: Parser> {
    lines: Vec<(Line<'a>, Option<Sound<'a, P>>)>,
    end: End,
}

/// A line that is one sound record. Any other is left to the [`Sink`].
type Sound<'a, P> = (<P as Parser>::Parsed<'a>, Record<'a>);

/// Why a batch has no more lines.
enum End {
    Full,
    /// At a long line, or at the end of the file.
    Early,
    Failed(io::Error),
}

impl<'a, P: Parser> Batch<'a, P> {
    fn empty() -> Self {
        Self { lines: Vec::new(), end: End::Full }
    }

    /// Copies the next lines into `copy`, and parses them side by side.
    fn read(from: &mut Lines, copy: &'a mut Vec<u8>, parser: &P) -> Self {
        let mut places = Vec::new();
        copy.clear();
        let end = loop {
            let Line { bytes, number, ended } = match from.next() {
                Ok(Some(line)) => line,
                Ok(None) => break End::Early,
                Err(error) => break End::Failed(error),
            };
            if let Some(length) = bytes.map(<[u8]>::len).filter(|&length| length > BATCH) {
                from.put_back(number, length);
                break End::Early;
            }
            let start = copy.len();
            copy.extend_from_slice(bytes.unwrap_or_default());
            places.push((bytes.map(|_| start..copy.len()), number, ended));
            if copy.len() >= BATCH || places.len() >= BATCH_LINES {
                break End::Full;
            }
        };
        let copy: &'a [u8] = copy;
        let lines = places.into_par_iter().with_max_len(RUN).map(|(place, number, ended)| {
            let line = Line { bytes: place.map(|place| &copy[place]), number, ended };
            let parsed = sound(&line, parser);
            (line, parsed)
        });
        Self { lines: lines.collect(), end }
    }
}

fn sound<'a, P: Parser>(line: &Line<'a>, parser: &P) -> Option<Sound<'a, P>> {
    let bytes = line.bytes.filter(|_| line.ended)?;
    let text = simdutf8::basic::from_utf8(bytes).ok()?.trim_ascii();
    let record = Record { text, line: line.number, nth: 0, is_salvaged: false };
    Some((text.starts_with('{').then(|| parser.parse(record).ok())??, record))
}
