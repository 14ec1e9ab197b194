//! Splits a file into JSON records, however it was saved or damaged.
//!
//! A record is normally a line. It may also be an object that `jq` spread over many lines, or an
//! element of one array. Blank lines, CRLF and a torn last line are not damage, unless that
//! line is a boundary's.
//!
//! A record that is over [`RECORD_LIMIT`] or nested too deeply is refused by its line, and the rest
//! are still read.

mod ahead;

use std::borrow::Cow;
use std::ops::ControlFlow;

pub(crate) use self::ahead::{Parser, read_parsed};
use super::json::{self, Fields, Raw};
use super::lines::{Line, Lines};
use super::salvage::{is_whole, whole_records};
use super::sign::Sign;
use crate::problem::Problems;
use crate::source::{Position, RECORD_LIMIT, Source};
use crate::{Place, Problem, Severity};

/// How many of a file's first records a glance takes in.
const RECORDS_GLANCED: usize = 200;

/// How many lines it does, counting those that are blank or damaged.
const LINES_GLANCED: usize = 1000;

/// One JSON object.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record<'a> {
    pub text: &'a str,
    /// The line where it starts, from 1.
    pub line: u64,
    /// How many records that line has before it.
    nth: usize,
    /// Whether it was picked out of a line that is not JSON as a whole.
    is_salvaged: bool,
}

impl<'a> Record<'a> {
    pub fn position(&self) -> Position {
        (self.line, self.nth)
    }

    pub fn parse<T: serde::Deserialize<'a>>(&self) -> Result<T, json::Error> {
        json::parse(self.text)
    }
}

/// Gives each record to `visit`, and notes each damaged one as a problem.
///
/// `visit` must parse the record before it changes anything, and pass on the error: a line that
/// fails is searched for whole records, which are then given to `visit` in turn. This function
/// fails only if the file cannot be opened. If it cannot be read to its end, that is a problem, and
/// the records so far stand.
///
/// A record that is left out although it shows one of the `signs` of a boundary is more than
/// damage: the audit is then incomplete. That goes for a torn last line too, though any other is
/// only still being written.
pub(crate) fn read(
    input: &Source,
    signs: &[Sign],
    problems: &mut Problems,
    mut visit: impl FnMut(Record<'_>) -> Result<(), json::Error>,
) -> Result<(), Problem> {
    read_until(input, signs, problems, |record| visit(record).map(ControlFlow::Continue))
}

/// Like [`read`], for what a program printed. Other text between the records is no damage there.
pub(crate) fn read_output(
    input: &Source,
    signs: &[Sign],
    problems: &mut Problems,
    mut visit: impl FnMut(Record<'_>) -> Result<(), json::Error>,
) -> Result<(), Problem> {
    let visit = |record: Record<'_>| visit(record).map(ControlFlow::Continue);
    Sink { input, signs, problems, visit, strays: Strays::Expected }.read(usize::MAX)
}

/// Like [`read`], but `visit` can stop early.
pub(crate) fn read_until(
    input: &Source,
    signs: &[Sign],
    problems: &mut Problems,
    visit: impl FnMut(Record<'_>) -> Result<ControlFlow<()>, json::Error>,
) -> Result<(), Problem> {
    Sink { input, signs, problems, visit, strays: Strays::Damage }.read(usize::MAX)
}

/// The first answer that a record gives. Damage is left for the reading of the whole file to report.
pub(crate) fn find<T>(
    input: &Source,
    mut ask: impl FnMut(Record<'_>) -> Result<Option<T>, json::Error>,
) -> Result<Option<T>, Problem> {
    let mut answer = None;
    read_until(input, &[], &mut Problems::default(), |record| {
        answer = ask(record)?;
        Ok(stop_if(answer.is_some()))
    })?;
    Ok(answer)
}

/// Like [`find`], by each record's members. It is an error if none answers and the file could not be
/// read to its end.
pub(crate) fn probe<T>(
    input: &Source,
    ask: impl FnMut(&Fields<'_>) -> Option<T>,
) -> Result<Option<T>, Problem> {
    Ok(look(input, usize::MAX, usize::MAX, ask)?.map(|glance| glance.answer))
}

/// What one of a file's first records answered.
pub(crate) struct Glance<T> {
    pub answer: T,
    /// Whether the record's line has more on it than JSON.
    pub is_salvaged: bool,
}

/// Like [`probe`], for a file that may be anything: only its first records are asked.
pub(crate) fn glance<T>(
    input: &Source,
    ask: impl FnMut(&Fields<'_>) -> Option<T>,
) -> Result<Option<Glance<T>>, Problem> {
    look(input, RECORDS_GLANCED, LINES_GLANCED, ask)
}

fn look<T>(
    input: &Source,
    mut records: usize,
    lines: usize,
    mut ask: impl FnMut(&Fields<'_>) -> Option<T>,
) -> Result<Option<Glance<T>>, Problem> {
    let mut found = None;
    let visit = |record: Record<'_>| {
        let is_salvaged = record.is_salvaged;
        found = ask(&record.parse()?).map(|answer| Glance { answer, is_salvaged });
        records -= 1;
        Ok(stop_if(found.is_some() || records == 0))
    };
    let mut problems = Problems::default();
    Sink { input, signs: &[], problems: &mut problems, visit, strays: Strays::Expected }
        .read(lines)?;
    match problems.into_vec().into_iter().find(|problem| problem.severity > Severity::Damaged) {
        Some(fatal) if found.is_none() => Err(fatal),
        _ => Ok(found),
    }
}

/// Whether `test` holds for all of a file, which it gets unchecked and many whole lines at a time.
/// False if the file cannot be read to its end.
pub(crate) fn all_lines(input: &Source, mut test: impl FnMut(&[u8]) -> bool) -> bool {
    let Ok(reader) = input.open() else { return false };
    let mut lines = Lines::new(reader, RECORD_LIMIT);
    loop {
        match lines.next_run() {
            Ok(Some([])) => return true,
            Ok(Some(run)) if test(run) => {}
            _ => return false,
        }
    }
}

/// Whether the last line that is not blank is less than a whole record.
pub(crate) fn ends_torn(input: &Source) -> bool {
    let Ok(reader) = input.open() else { return false };
    let (mut lines, mut torn) = (Lines::new(reader, RECORD_LIMIT), false);
    while let Ok(Some(line)) = lines.next() {
        let text = String::from_utf8_lossy(line.bytes.unwrap_or_default());
        if !matches!(text.trim_ascii(), "" | "]") {
            torn = !is_whole(&text);
        }
    }
    torn
}

fn stop_if(done: bool) -> ControlFlow<()> {
    if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// Reads a file that is one JSON document and gives its text to `visit`.
pub(crate) fn document<T>(
    input: &Source,
    visit: impl FnOnce(&str) -> Result<T, json::Error>,
) -> Result<T, Problem> {
    visit(&input.text()?).map_err(|error| {
        Problem::incomplete(input.path(), error).at(Place::Line(error.line() as u64))
    })
}

struct Sink<'a, F> {
    input: &'a Source,
    signs: &'a [Sign],
    problems: &'a mut Problems,
    visit: F,
    strays: Strays,
}

/// What a line is that does not start as a record does.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Strays {
    Damage,
    Expected,
}

impl<F: FnMut(Record<'_>) -> Result<ControlFlow<()>, json::Error>> Sink<'_, F> {
    /// Stops after that many lines, records or not. An object that is spread over lines is one.
    fn read(mut self, count: usize) -> Result<(), Problem> {
        let mut lines = Lines::new(self.input.open()?, RECORD_LIMIT);
        _ = (0..count).try_for_each(|_| self.next_line(&mut lines));
        Ok(())
    }

    /// Also breaks at the end of the lines, or where they cannot be read.
    fn next_line(&mut self, lines: &mut Lines) -> ControlFlow<()> {
        match lines.next() {
            Ok(Some(line)) => self.line(&Line { number: self.above() + line.number, ..line }),
            Ok(None) => ControlFlow::Break(()),
            Err(error) => self.failed(error, lines),
        }
    }

    fn failed(&mut self, error: std::io::Error, lines: &Lines) -> ControlFlow<()> {
        let place = Place::Line(self.above() + lines.position());
        self.problems.push(self.input.failed(error).at(place));
        ControlFlow::Break(())
    }

    /// How many of the file's lines come before the input's first.
    fn above(&self) -> u64 {
        self.input.records().start.0 - 1
    }

    fn line(&mut self, line: &Line<'_>) -> ControlFlow<()> {
        let Some(bytes) = line.bytes else {
            let cause = format!("a record is over the limit of {} MiB", RECORD_LIMIT >> 20);
            let problem = Problem::incomplete(self.input.path(), cause);
            self.problems.push(problem.at(Place::Line(line.number)));
            return ControlFlow::Continue(());
        };
        let (text, valid) = match simdutf8::basic::from_utf8(bytes) {
            Ok(text) => (Cow::Borrowed(text), true),
            Err(_) => (String::from_utf8_lossy(bytes), false),
        };
        let text = text.trim_ascii().trim_start_matches('\u{feff}');
        let text = text.strip_suffix(',').filter(|rest| rest.ends_with('}')).unwrap_or(text);
        if matches!(text, "" | "[" | "]" | "][") {
            return ControlFlow::Continue(());
        }
        if !line.ended && is_torn(text) {
            self.problems.ends_torn = true;
            self.check_loss(text, &[], line.number);
            return ControlFlow::Continue(());
        }
        let is_stray = self.strays == Strays::Expected && !starts_as_record(text);
        if !valid && !is_stray {
            self.damaged(line.number, "invalid UTF-8, read as U+FFFD".into());
        }
        if let Some(flow) = self.sound(text, line.number) {
            return flow;
        }
        let found: Vec<_> = text.split('\0').flat_map(whole_records).collect();
        if !is_stray {
            let cause = format!("a damaged line; whole records read from it: {}", found.len());
            self.damaged(line.number, cause);
        }
        self.check_loss(text, &found, line.number);
        self.each(found, line.number, true)
    }

    /// Visits an object or an array of them. `None` if the text is neither.
    fn sound(&mut self, text: &str, line: u64) -> Option<ControlFlow<()>> {
        if !text.starts_with('{') {
            let elements: Vec<Raw<'_>> = json::parse(text).ok()?;
            let texts = elements.into_iter().map(Raw::get);
            let are_objects = texts.clone().all(|text| text.starts_with('{'));
            return are_objects.then(|| self.each(texts, line, false));
        }
        let record = Record { text, line, nth: 0, is_salvaged: false };
        match (self.visit)(record) {
            Ok(flow) => Some(flow),
            Err(error) if is_whole(text) => {
                self.refused(record, &error);
                Some(ControlFlow::Continue(()))
            }
            Err(_) => None,
        }
    }

    fn each<'t>(
        &mut self,
        texts: impl IntoIterator<Item = &'t str>,
        line: u64,
        is_salvaged: bool,
    ) -> ControlFlow<()> {
        let wanted = self.input.records();
        let records = texts.into_iter().enumerate().map(|(nth, text)| Record {
            text,
            line,
            nth,
            is_salvaged,
        });
        for record in records.filter(|record| wanted.contains(&record.position())) {
            match (self.visit)(record) {
                Ok(flow) => flow?,
                Err(error) => self.refused(record, &error),
            }
        }
        ControlFlow::Continue(())
    }

    fn refused(&mut self, Record { text, line, .. }: Record<'_>, error: &json::Error) {
        let severity = if error.is_too_deep() { Severity::Incomplete } else { Severity::Damaged };
        let cause = format!("a record was left out: {error}");
        self.problems.push(Problem::new(severity, self.input.path(), cause).at(Place::Line(line)));
        self.check_loss(text, &[], line);
    }

    /// Reports a sign of a boundary that is in the text but in no record that was read from it, or
    /// that comes after the last of them, as in an array that was cut off.
    fn check_loss(&mut self, text: &str, read: &[&str], line: u64) {
        let end = read.last().map(|last| last.as_ptr().addr() + last.len() - text.as_ptr().addr());
        let is_lost = |sign: &Sign| {
            sign.is_in(text) && !read.iter().any(|own| sign.is_in(own))
                || end.is_some_and(|end| sign.is_in(&text[end..]))
        };
        if self.signs.iter().any(is_lost) {
            let cause = "the record of a compaction cannot be read, so it was not audited in full";
            self.problems.push(Problem::incomplete(self.input.path(), cause).at(Place::Line(line)));
        }
    }

    fn damaged(&mut self, line: u64, cause: String) {
        self.problems.push(Problem::damaged(self.input.path(), cause).at(Place::Line(line)));
    }
}

fn starts_as_record(text: &str) -> bool {
    let inside = text.trim_start_matches(['[', '\0']).trim_ascii_start().strip_prefix('{');
    inside.is_some_and(|inside| inside.trim_ascii_start().starts_with('"'))
}

/// Whether the text is the start of an object, with nothing wrong but its end.
fn is_torn(text: &str) -> bool {
    text.starts_with('{') && json::parse::<Raw<'_>>(text).is_err_and(|error| error.is_eof())
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;
    use std::path::Path;

    use super::*;

    /// Enough that the file takes several reads.
    const COUNT: usize = 5000;

    /// How many records are read from a file that changes once the first has been.
    fn read_during(change: impl Fn(&Path)) -> (usize, Vec<Problem>) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("live.jsonl");
        fs::write(&path, "{\"text\":\"a record\"}\n".repeat(COUNT)).unwrap();
        let (mut count, mut problems) = (0, Problems::default());
        let read = read(&Source::new(&path), &[], &mut problems, |record| {
            if record.line == 1 {
                change(&path);
            }
            record.parse::<Raw<'_>>().map(|_| count += 1)
        });
        assert_eq!(read, Ok(()));
        (count, problems.into_vec())
    }

    #[test]
    fn a_file_that_grows_is_read_to_where_it_ended() {
        let append = |path: &Path| {
            fs::File::options().append(true).open(path).unwrap().write_all(b"{}\n{").unwrap();
        };
        assert_eq!(read_during(append), (COUNT, vec![]));
    }

    #[cfg(unix)]
    #[test]
    fn a_file_that_another_is_moved_over_is_read_as_it_was() {
        let replace = |path: &Path| {
            fs::write(path.with_extension("new"), "{}\n").unwrap();
            fs::rename(path.with_extension("new"), path).unwrap();
        };
        assert_eq!(read_during(replace), (COUNT, vec![]));
    }

    #[test]
    fn a_file_that_is_overwritten_with_less_is_a_problem() {
        let (count, problems) = read_during(|path| fs::write(path, "{}\n").unwrap());
        assert!(count < COUNT && problems[0].message.contains("shrank"), "{problems:?}");
    }
}
