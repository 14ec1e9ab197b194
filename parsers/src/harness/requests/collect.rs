//! Reads the files of a log into one list of exchanges, in the order that they were made.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use jiff::Timestamp;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::atoms::hash;
use super::container::{Container, Logged, Sent, claude};
use super::exchange::{Exchange, Interner};
use super::gap::Gap;
use crate::format::Store;
use crate::harness::FORMATS;
use crate::problem::Problems;
use crate::read::json::{self, Fields};
use crate::read::records::{self, Parser, Record};
use crate::read::text::LineFinder;
use crate::source::Source;

/// A limit on the length of attributes is longer than this.
const SHORTEST_LIMIT: usize = 200;

/// Two instrumentations start their spans of one call within so many milliseconds.
const SAME_MOMENT: i64 = 1000;

/// A file of records, or the index of a folder of bodies.
pub(super) struct LogFile {
    pub source: Source,
    pub folder: Option<Source>,
    /// Whether some of its records could not be read.
    pub is_damaged: bool,
    pub ends_torn: bool,
}

impl LogFile {
    pub fn of(store: Store) -> Option<Self> {
        let (source, folder) = match store {
            Store::File(source) => (source, None),
            Store::Folder(folder) => (claude::index(&folder)?, Some(folder)),
            Store::Database(_) => return None,
        };
        Some(Self { source, folder, is_damaged: false, ends_torn: false })
    }
}

/// Puts files in the order of their names, for a log that has no times: `2` before `10`, and
/// `calls.jsonl.2` before `calls.jsonl.1` before `calls.jsonl`, as logs are rotated.
pub(super) fn sort(files: &mut [LogFile]) {
    files.sort_by_cached_key(|file| {
        let path = file.source.path().to_string_lossy();
        let path = path.trim_end_matches(".gz").trim_end_matches(".zst");
        let rotated =
            path.rsplit_once('.').and_then(|(name, age)| Some((name, age.parse::<u16>().ok()?)));
        let (name, age) = rotated.unwrap_or((path, 0));
        let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        let padded = |run: &[u8]| {
            let width = if run[0].is_ascii_digit() { 20 } else { 0 };
            format!("{:0>width$}", String::from_utf8_lossy(run))
        };
        (runs.map(padded).collect::<String>(), Reverse(age))
    });
}

pub(super) fn exchanges(
    files: &mut [LogFile],
    interner: &Interner,
    problems: &mut Problems,
) -> Vec<Exchange> {
    let read: Vec<_> =
        files.par_iter().enumerate().map(|(index, file)| read(file, index, interner)).collect();
    let mut all = Vec::new();
    for (file, (exchanges, met)) in files.iter_mut().zip(read) {
        file.is_damaged = met.has_damage();
        file.ends_torn = met.ends_torn;
        problems.append(met);
        if all.is_empty() {
            all = exchanges;
        } else {
            all.extend(exchanges);
        }
    }
    join_halves(&mut all);
    keep_innermost(&mut all);
    in_order(&mut all);
    drop_repeated_records(&mut all);
    drop_second_copies(&mut all);
    mark_cut(&mut all);
    all
}

fn read(file: &LogFile, index: usize, interner: &Interner) -> (Vec<Exchange>, Problems) {
    let mut exchanges = Vec::new();
    let mut problems = Problems::default();
    let mut of_bodies = Problems::default();
    let outcome = match &file.folder {
        Some(folder) => records::read(&file.source, &[], &mut problems, |row| {
            claude::read(folder, &row.parse()?, &mut of_bodies, &mut |logged| {
                exchanges.push(interner.exchange(logged, index, row.line));
            });
            Ok(())
        }),
        None => records::read_parsed(
            &file.source,
            &[],
            &mut problems,
            &Reader { interner, file: index },
            |found, _| {
                exchanges.extend_from_slice(found);
                ControlFlow::Continue(())
            },
        ),
    };
    problems.note(outcome);
    problems.append(of_bodies);
    // Without their index, Claude Code's bodies have random names and nothing else to order them by.
    if let [only] = &mut exchanges[..]
        && file.source.name().ends_with(".request.json")
    {
        only.about.started = file.source.modified().and_then(|time| Timestamp::try_from(time).ok());
    }
    (exchanges, problems)
}

struct Reader<'a> {
    interner: &'a Interner,
    file: usize,
}

impl Parser for Reader<'_> {
    type Parsed<'a> = Vec<Exchange>;

    fn parse<'a>(&self, record: Record<'a>) -> Result<Vec<Exchange>, json::Error> {
        let fields: Fields<'_> = record.parse()?;
        let mut lines = LineFinder::new(record.text, record.line);
        let mut found = Vec::new();
        if let Some(container) = Container::of(&fields) {
            container.read(&fields, &mut |logged: Logged<'_>| {
                let line = logged.within.map_or(record.line, |part| lines.line_of(part));
                found.push(self.interner.exchange(logged, self.file, line));
            });
        } else if FORMATS.iter().any(|format| format.recognises_record(&fields)) {
            let logged = Logged { sent: Sent::Lacking(Gap::OtherStore), ..Logged::default() };
            found.push(self.interner.exchange(logged, self.file, record.line));
        }
        Ok(found)
    }
}

fn has_content(exchange: &Exchange) -> bool {
    matches!(exchange.sent, Some(Ok(_)))
}

/// Makes one exchange of the records that share a span: a span and its event, or a post and its patch.
fn join_halves(all: &mut Vec<Exchange>) {
    let mut firsts = FxHashMap::default();
    for place in 0..all.len() {
        let Some(span) = all[place].span else { continue };
        let first = *firsts.entry(span).or_insert(place);
        // Two whole calls under one span are events of a span around them both.
        let are_two = has_content(&all[first])
            && has_content(&all[place])
            && all[first].about.started != all[place].about.started;
        if first == place || are_two {
            continue;
        }
        let mut other = std::mem::take(&mut all[place]);
        let whole = &mut all[first];
        if !has_content(whole) && other.sent.is_some() {
            std::mem::swap(whole, &mut other);
        }
        whole.reply = whole.reply.take().or(other.reply);
        whole.failed |= other.failed;
        whole.cleared = whole.cleared.or(other.cleared);
        whole.parent_span = whole.parent_span.or(other.parent_span);
        let about = &mut whole.about;
        about.started = about.started.into_iter().chain(other.about.started).min();
        about.session = about.session.take().or(other.about.session);
        about.model = about.model.take().or(other.about.model);
        about.reply_id = about.reply_id.take().or(other.about.reply_id);
        about.took = about.took.or(other.about.took);
        about.tokens = about.tokens.or(other.about.tokens);
    }
    all.retain(|exchange| exchange.sent.is_some());
}

/// Of calls that nest, the innermost is the one that was sent, unless it is the one without content.
fn keep_innermost(all: &mut Vec<Exchange>) {
    let whole = || all.iter().filter(|exchange| has_content(exchange));
    let around_whole: FxHashSet<_> = whole().filter_map(|inner| inner.parent_span).collect();
    let whole_spans: FxHashSet<_> = whole()
        .filter_map(|outer| outer.span)
        .filter(|span| !around_whole.contains(span))
        .collect();
    all.retain(|exchange| {
        let is_wrapper = exchange.span.is_some_and(|span| around_whole.contains(&span));
        let is_shadow = !has_content(exchange)
            && exchange.parent_span.is_some_and(|span| whole_spans.contains(&span));
        !is_wrapper && !is_shadow
    });
}

/// Calls are written as they end, so they are sorted by their start. One without a time stays
/// behind the record before it.
fn in_order(all: &mut Vec<Exchange>) {
    let mut last = (usize::MAX, None);
    let times: Vec<_> = all
        .iter()
        .map(|exchange| {
            let earlier = if last.0 == exchange.about.file { last.1 } else { None };
            last = (exchange.about.file, exchange.about.started.or(earlier));
            last.1
        })
        .collect();
    if !times.is_sorted() {
        let mut order: Vec<_> = (0..all.len()).collect();
        order.sort_by_key(|&place| times[place]);
        *all = order.into_iter().map(|place| std::mem::take(&mut all[place])).collect();
    }
}

/// A log may be there twice: beside its own archive, or in several commits as it grew.
fn drop_repeated_records(all: &mut Vec<Exchange>) {
    let mut seen = FxHashSet::default();
    all.retain(|Exchange { about, sent, reply, .. }| match sent {
        Some(Ok(asked)) if about.started.is_some() || about.reply_id.is_some() => {
            let names = (about.started, &about.reply_id, &about.session, asked.previous);
            seen.insert(hash((names, asked.prompt, asked.rest, reply)))
        }
        _ => true,
    });
}

/// Two instrumentations may each log a call, and one of them perhaps without its messages.
fn drop_second_copies(all: &mut Vec<Exchange>) {
    let mut newest = FxHashMap::<&str, usize>::default();
    let mut is_copy = vec![false; all.len()];
    for (place, exchange) in all.iter().enumerate() {
        let Some(id) = exchange.about.reply_id.as_deref().filter(|_| exchange.span.is_some())
        else {
            continue;
        };
        let Some(first) = newest.insert(id, place) else { continue };
        let apart = exchange
            .about
            .started
            .zip(all[first].about.started)
            .map(|(a, b)| a.as_millisecond() - b.as_millisecond());
        if apart.is_none_or(|apart| apart > SAME_MOMENT) {
            continue;
        }
        // A mock may give every reply the same id.
        let is_same_reply = exchange.reply.is_some() && exchange.reply == all[first].reply;
        if !has_content(&all[first]) && has_content(exchange) {
            is_copy[first] = true;
        } else if has_content(&all[first]) && (!has_content(exchange) || is_same_reply) {
            is_copy[place] = true;
            newest.insert(id, first);
        }
    }
    let mut is_copy = is_copy.into_iter();
    all.retain(|_| is_copy.next() == Some(false));
}

/// A length limit leaves no mark on a flat attribute, but different texts then have the greatest length.
fn mark_cut(all: &mut [Exchange]) {
    let Some((limit, text)) = all.iter().filter_map(|exchange| exchange.longest).max() else {
        return;
    };
    let is_at_limit =
        |exchange: &Exchange| exchange.longest.is_some_and(|(length, _)| length == limit);
    let has_another =
        all.iter().any(|exchange| is_at_limit(exchange) && exchange.longest != Some((limit, text)));
    if limit > SHORTEST_LIMIT && has_another {
        all.iter_mut()
            .filter(|exchange| is_at_limit(exchange))
            .for_each(|exchange| exchange.sent = Some(Err(Gap::Cut)));
    }
}
