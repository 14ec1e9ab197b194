//! Parses the records of a long file on other threads, ahead of the one that takes them in order.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

use super::{Record, Sink, Strays};
use crate::problem::Problems;
use crate::read::json;
use crate::read::lines::{Line, Lines};
use crate::read::sign::Sign;
use crate::source::{RECORD_LIMIT, Source};
use crate::{Place, Problem};

/// A shorter file is over before another thread could be of much help.
const LONG_FILE: u64 = 16 << 20;

/// How many bytes of lines are parsed at a time.
const BATCH: usize = 128 << 10;

/// A longer line is not copied, and so is parsed in its turn.
const LONG_LINE: usize = 2 << 20;

/// How many batches are held at once.
const BATCHES: usize = 32;

/// Parses one harness's records. That must depend on nothing but the record.
pub(crate) trait Parser: Sync {
    type Parsed<'a>: Send + Sync;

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
    let mut sink = Sink { input, signs, problems, visit, strays: Strays::Damage };
    let is_long = || input.metadata().is_ok_and(|about| about.length >= LONG_FILE);
    if rayon::current_num_threads() == 1 || input.records().start != (1, 0) || !is_long() {
        return sink.read(usize::MAX);
    }
    let mut lines = Lines::new(input.open()?, RECORD_LIMIT);
    let mut buffers: Vec<_> = (0..BATCHES).map(|_| Batch::default()).collect();
    loop {
        let parsed: [OnceLock<_>; BATCHES] = std::array::from_fn(|_| OnceLock::new());
        let flow = rayon::in_place_scope_fifo(|scope| {
            let (mut filled, mut flow) = (Vec::new(), Ok(ControlFlow::Continue(())));
            let take_all = |sink: &mut Sink<'_, _>, filled: &mut Vec<(_, &OnceLock<_>)>| {
                // Whichever thread gets to a batch first parses it.
                filled.drain(..).try_for_each(|(batch, parsed): (&Batch, _)| {
                    let parsed: &Vec<_> = parsed.get_or_init(|| batch.parse(parser));
                    batch.lines().zip(parsed).try_for_each(|(line, parsed)| match parsed {
                        Some((parsed, record)) => take.borrow_mut()(parsed, *record),
                        None => sink.line(&line),
                    })
                })
            };
            for (batch, parsed) in buffers.iter_mut().zip(&parsed) {
                let ending = batch.fill(&mut lines, |batch, long| {
                    take_all(&mut sink, &mut filled)?;
                    batch.lines().chain([long]).try_for_each(|line| sink.line(&line))
                });
                let batch = &*batch;
                scope.spawn_fifo(move |_| _ = parsed.get_or_init(|| batch.parse(parser)));
                filled.push((batch, parsed));
                if !matches!(ending, Ok(ControlFlow::Continue(()))) {
                    flow = ending;
                    break;
                }
            }
            if take_all(&mut sink, &mut filled).is_break() {
                Ok(ControlFlow::Break(()))
            } else {
                flow
            }
        });
        match flow {
            Ok(ControlFlow::Continue(())) => {}
            Ok(ControlFlow::Break(())) => return Ok(()),
            Err(error) => {
                sink.problems.push(input.failed(error).at(Place::Line(lines.position())));
                return Ok(());
            }
        }
    }
}

/// Copies of some lines that follow each other.
#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    /// Each one's place in `bytes`, its number, and whether it has ended.
    lines: Vec<(Range<usize>, u64, bool)>,
}

impl Batch {
    /// Replaces its lines with the next ones. One that is too long goes to `pass` with those before
    /// it. Breaks at the end of the file, or if `pass` does.
    fn fill(
        &mut self,
        from: &mut Lines,
        mut pass: impl FnMut(&Self, Line<'_>) -> ControlFlow<()>,
    ) -> std::io::Result<ControlFlow<()>> {
        self.clear();
        while self.bytes.len() < BATCH {
            let Some(line) = from.next()? else { return Ok(ControlFlow::Break(())) };
            let Some(bytes) = line.bytes.filter(|bytes| bytes.len() <= LONG_LINE) else {
                let flow = pass(self, line);
                self.clear();
                return Ok(flow);
            };
            let start = self.bytes.len();
            self.bytes.extend_from_slice(bytes);
            self.lines.push((start..self.bytes.len(), line.number, line.ended));
        }
        Ok(ControlFlow::Continue(()))
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.bytes.shrink_to(2 * BATCH);
        self.lines.clear();
    }

    fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.lines.iter().map(|&(ref place, number, ended)| Line {
            bytes: Some(&self.bytes[place.clone()]),
            number,
            ended,
        })
    }

    /// `None` for a line that is anything but one sound record. Those are left to the [`Sink`].
    fn parse<P: Parser>(&self, parser: &P) -> Vec<Option<(P::Parsed<'_>, Record<'_>)>> {
        self.lines()
            .map(|line| {
                let bytes = line.bytes.filter(|_| line.ended)?;
                let text = simdutf8::basic::from_utf8(bytes).ok()?.trim_ascii();
                let record = Record { text, line: line.number, nth: 0 };
                Some((text.starts_with('{').then(|| parser.parse(record).ok())??, record))
            })
            .collect()
    }
}
