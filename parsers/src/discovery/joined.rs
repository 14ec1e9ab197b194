//! Takes apart a file in which sessions follow each other, of one harness or of several.

use super::outcome::Outcome;
use super::{content, foreign};
use crate::Problem;
use crate::format::{Format, Store, Uncheckable};
use crate::harness::FORMATS;
use crate::problem::Problems;
use crate::read::json::{Fields, Raw};
use crate::read::records;
use crate::read::seams::{Belonging, Seams};
use crate::source::{AnyOf, Part, Position, Source};

/// An outcome for each session's share of a file that was found: nearly always, for all of it.
pub(super) fn apart(outcome: Outcome) -> Vec<Outcome> {
    let Outcome::Found(harness, Store::File(file)) = &outcome else { return vec![outcome] };
    let Some(&format) = FORMATS.iter().find(|format| format.harness() == *harness) else {
        return vec![outcome];
    };
    let judged = |(format, file): (&dyn Format, Source)| match format.cannot_check(&file) {
        Some(why) => Outcome::Unchecked(Some(format.harness()), file, why),
        None => Outcome::Found(format.harness(), Store::File(file)),
    };
    let mut stray = None;
    match shares(file, format, &mut stray) {
        Ok(shares) => {
            let stray = stray.map(|kind| Outcome::Unchecked(None, file.clone(), kind));
            shares.into_iter().map(judged).chain(stray).collect()
        }
        Err(problem) => vec![Outcome::Failed(Some(*harness), problem)],
    }
}

type Owned<T> = (&'static dyn Format, T);

/// This costs a pass over the file, so one that is still where its harness wrote it is trusted.
/// `stray` is set if it also has records that no session takes.
fn shares(
    file: &Source,
    first: &'static dyn Format,
    stray: &mut Option<Uncheckable>,
) -> Result<Vec<Owned<Source>>, Problem> {
    if file.absolute().is_some_and(|file| first.is_in_place(&file)) {
        return Ok(vec![(first, file.clone())]);
    }
    if let Some(whole) = skimmed(file, first) {
        return Ok(vec![(first, file.narrowed(whole))]);
    }
    let (formats, parts): (Vec<_>, Vec<_>) = parts(file, first, stray)?.into_iter().unzip();
    let files = match <[Part; 1]>::try_from(parts) {
        Ok([whole]) => vec![file.narrowed(whole)],
        Err(several) => file.split(several)?,
    };
    Ok(formats.into_iter().zip(files).collect())
}

/// All of the file, if it is plainly one sound session. Nearly all files are, and this finds out
/// without parsing most of their records.
fn skimmed(file: &Source, format: &'static dyn Format) -> Option<Part> {
    let markers = format.markers();
    if markers.is_empty() {
        return None;
    }
    let search = AnyOf::new(markers);
    let mut run = Run::new(format, Part::WHOLE.start);
    let mut is_marked = false;
    let is_plain = records::all_lines(file, |lines| {
        is_marked = is_marked || search.is_in(lines);
        let mut start = 0;
        let mut ends = memchr::memchr_iter(b'\n', lines).chain([lines.len()]);
        ends.all(|end| {
            run.goes_on_with(lines[std::mem::replace(&mut start, end)..end].trim_ascii())
        })
    });
    let (_, whole) = run.until(Part::WHOLE.end);
    is_plain.then_some(Part { searched: Some((markers, is_marked)), ..whole })
}

fn parts(
    file: &Source,
    first: &'static dyn Format,
    stray: &mut Option<Uncheckable>,
) -> Result<Vec<Owned<Part>>, Problem> {
    let (mut parts, mut current) = (Vec::new(), Run::new(first, Part::WHOLE.start));
    // Damage is reported when each part is read.
    let mut damage = Problems::default();
    records::read(file, &[], &mut damage, |record| {
        let (fields, position) = (record.parse()?, record.position());
        if let Some(format) = current.successor(&fields) {
            let heralded = current.herald.take().filter(|(own, _)| label(&fields) == Some(own));
            let start = heralded.map_or(position, |(_, start)| start);
            parts.push(std::mem::replace(&mut current, Run::new(format, start)).until(start));
            current.successor(&fields);
        }
        if stray.is_none() {
            *stray = current.cannot_take(&fields);
        }
        current.note_herald(&fields, position);
        Ok(())
    })?;
    parts.push(current.until(Part::WHOLE.end));
    if stray.is_none() && !damage.into_vec().is_empty() {
        let formats: Vec<_> = parts.iter().map(|&(format, _)| format).collect();
        *stray = content::hidden_boundary(file, &formats);
    }
    Ok(parts)
}

/// The JSON of a record's `sessionId`.
fn label<'a>(record: &Fields<'a>) -> Option<&'a str> {
    record.get("sessionId").map(Raw::get)
}

/// The records so far of one session.
struct Run {
    format: &'static dyn Format,
    start: Position,
    seams: Box<dyn Seams>,
    /// Whether any was recognised. Until then they are stray lines, which end no session.
    begun: bool,
    /// Whether the newest record said that it belongs here.
    is_sure: bool,
    /// Its newest label.
    label: String,
    /// The label and place of the first of the bookkeeping lines that have come since its last
    /// known record. They may open the next session.
    herald: Option<(String, Position)>,
}

impl Run {
    fn new(format: &'static dyn Format, start: Position) -> Self {
        Self {
            format,
            start,
            seams: format.seams(),
            begun: false,
            is_sure: false,
            label: String::new(),
            herald: None,
        }
    }

    /// Whether the line is blank, or one sound record of this session.
    fn goes_on_with(&mut self, line: &[u8]) -> bool {
        if line.is_empty() || self.seams.skims(line) {
            return true;
        }
        let record =
            simdutf8::basic::from_utf8(line).ok().and_then(|line| Fields::parse(line).ok());
        record.is_some_and(|record| {
            self.successor(&record).is_none() && self.cannot_take(&record).is_none()
        })
    }

    /// The harness of the session that the record starts, or `None` if it belongs to this one.
    fn successor(&mut self, record: &Fields<'_>) -> Option<&'static dyn Format> {
        self.begun = self.begun || self.format.recognises_record(record);
        if !self.begun {
            return None;
        }
        let owner = || FORMATS.iter().copied().find(|format| format.recognises_record(record));
        let belonging = self.seams.meet(record);
        self.is_sure = belonging == Belonging::Same;
        match belonging {
            Belonging::Another => owner().or(Some(self.format)),
            Belonging::Unclear if !self.has_own_label(record) => {
                let is_other = |other: &&dyn Format| other.harness() != self.format.harness();
                let mut others = FORMATS.iter().copied().filter(is_other);
                let other = others.find(|other| other.recognises_record(record));
                other.filter(|_| !self.format.recognises_record(record))
            }
            Belonging::Unclear | Belonging::Same => None,
        }
    }

    /// What the record shows to be in the file that this session's parser would pass over.
    fn cannot_take(&self, record: &Fields<'_>) -> Option<Uncheckable> {
        if self.is_sure || self.format.is_boundary(record) {
            return None;
        }
        let is_wrapped = record.get("log").is_some_and(content::may_hold_records);
        let is_stray = is_wrapped || FORMATS.iter().any(|format| format.is_boundary(record));
        if is_stray && !self.format.recognises_record(record) {
            return Some(content::STRAY_BOUNDARY);
        }
        foreign::by_record(record)
    }

    /// Harnesses that descend from one another share some kinds of record, so a record with this
    /// session's `sessionId` stays in it, whoever else would recognise it.
    fn has_own_label(&mut self, record: &Fields<'_>) -> bool {
        let Some(label) = label(record) else { return false };
        if self.label != label && self.format.recognises_record(record) {
            label.clone_into(&mut self.label);
        }
        self.label == label
    }

    fn note_herald(&mut self, record: &Fields<'_>, position: Position) {
        match label(record) {
            _ if record.has("uuid") => self.herald = None,
            Some(label) if self.herald.as_ref().is_none_or(|(own, _)| own != label) => {
                self.herald = Some((label.to_owned(), position)).filter(|_| position > self.start);
            }
            _ if self.herald.is_some() && self.format.recognises_record(record) => {
                self.herald = None
            }
            _ => {}
        }
    }

    fn until(self, end: Position) -> Owned<Part> {
        (
            self.format,
            Part { records: self.start..end, session: self.seams.session(), searched: None },
        )
    }
}
