//! What a session remembers of the forks that were read into it.
//!
//! The files of a family form a tree, since each continues another from some line. A fork is its
//! own files and the lines above them in that tree, so all that is counted for it is a sum along
//! one path, and no fork's history is gone through again.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use std::ops::Range;

use jiff::Timestamp;

use super::{Session, SourceId, Stamp, Usage};
use crate::{Place, Problem, Severity};

/// A line of one of a session's files.
pub(crate) type Line = (SourceId, u64);

const END: u64 = u64::MAX;

/// Empty but for `bases` and `problems` in a session that was read alone.
#[derive(Debug, Default)]
pub(crate) struct Forks {
    /// Each after the one that it continues.
    pub all: Vec<Fork>,
    /// The requests of all branches, each with the index of the one before it on its own.
    pub requests: Vec<(Usage, Option<usize>)>,
    /// For a file that continues another, the first line of that which it does not share.
    bases: BTreeMap<SourceId, Line>,
    problems: Vec<(Line, Problem)>,
    /// How many boundaries each has before it on its branch.
    pub(super) depths: Vec<usize>,
}

/// One of several sessions that were read as one.
#[derive(Debug)]
pub(crate) struct Fork {
    /// Its id, times, `live`, `head` and the like, with no entry or boundary.
    pub about: Session,
    /// Its index among the sessions that a search found. `None` if it is only others' history.
    pub place: Option<usize>,
    pub boundaries: Range<usize>,
    pub(super) files: Range<u32>,
    pub(super) last_request: Option<usize>,
    pub(super) entries: usize,
}

/// What some lines hold.
#[derive(Clone, Copy, Default)]
struct Tally {
    entries: usize,
    span: Option<[Timestamp; 2]>,
    damaged: bool,
}

impl Tally {
    fn at(stamp: Stamp) -> Self {
        Self { span: stamp.time().map(|time| [time, time]), ..Self::default() }
    }

    fn plus(self, other: Self) -> Self {
        let spans = self.span.into_iter().chain(other.span);
        Self {
            entries: self.entries + other.entries,
            span: spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]),
            damaged: self.damaged || other.damaged,
        }
    }
}

impl Forks {
    /// Notes that a file goes on from the lines above `base`, which is in an earlier file.
    pub fn continue_from(&mut self, file: SourceId, base: Line) {
        self.bases.insert(file, base);
    }

    /// Notes what was wrong with a file, so that it concerns only the forks that share the place.
    pub fn note_problems(&mut self, file: SourceId, problems: &[Problem]) {
        for problem in problems {
            let line = match (problem.place, problem.severity) {
                (Place::Line(line), _) => line,
                // The file's start is missing, or its format is unknown.
                (_, Severity::Incomplete) => 0,
                _ => END - 1,
            };
            self.problems.push(((file, line), problem.clone()));
        }
    }

    /// The files of a fork's history, its own first, each with the first line that is not part of it.
    pub(super) fn ends_of(&self, fork: &Fork) -> impl Iterator<Item = Line> {
        let base = |file: SourceId| self.bases.get(&file).copied();
        let inherited = successors(base(SourceId(fork.files.start)), move |&(file, _)| base(file));
        fork.files.clone().map(|file| (SourceId(file), END)).chain(inherited)
    }

    /// A test of whether a line is in the history of any fork that has a place.
    pub(super) fn reach(&self) -> impl Fn(Line) -> bool + use<> {
        let placed = self.all.iter().filter(|fork| fork.place.is_some());
        let files = placed.flat_map(|fork| fork.files.clone());
        let mut ends: BTreeMap<_, _> = files.map(|file| (SourceId(file), END)).collect();
        for (file, &(base, line)) in self.bases.iter().rev() {
            if ends.contains_key(file) {
                let end = ends.entry(base).or_default();
                *end = line.max(*end);
            }
        }
        move |(file, line)| ends.get(&file).is_some_and(|&end| line < end)
    }

    /// The problems that lie outside the history of every fork that has a place.
    pub fn unreached_problems(&self) -> BTreeSet<&Problem> {
        if self.all.is_empty() {
            return BTreeSet::new();
        }
        let is_reached = self.reach();
        let unreached = self.problems.iter().filter(|(line, _)| !is_reached(*line));
        unreached.map(|(_, problem)| problem).collect()
    }
}

impl Session {
    /// Makes a fork of the files and boundaries that were added since the last one. If it inherited
    /// a boundary, its first is a copy of the last that it did.
    pub(crate) fn add_fork(&mut self, about: Session, last_request: Option<usize>) {
        let last = self.forks.all.last();
        let files = last.map_or(0, |last| last.files.end)..self.sources.len() as u32;
        let boundaries = last.map_or(0, |last| last.boundaries.end)..self.boundaries.len();
        let fork = Fork { about, place: None, boundaries, files, last_request, entries: 0 };
        self.forks.all.push(fork);
    }

    /// Exchanges the entries, files, charges and forks of two sessions, for a parser that builds each fork of a
    /// family as a session of its own.
    pub(crate) fn swap_text(&mut self, other: &mut Self) {
        std::mem::swap(&mut self.entries, &mut other.entries);
        std::mem::swap(&mut self.sources, &mut other.sources);
        std::mem::swap(&mut self.charges, &mut other.charges);
        std::mem::swap(&mut self.models, &mut other.models);
        std::mem::swap(&mut self.forks, &mut other.forks);
    }

    /// Gives each fork the length, times and damage that a reading of it alone would find.
    pub(crate) fn tally_forks(&mut self) {
        let above = self.tallies_above_cuts();
        let mut inherited = BTreeMap::<SourceId, Tally>::new();
        for (&file, base) in &self.forks.bases {
            let earlier = inherited.get(&base.0).copied().unwrap_or_default();
            inherited.insert(file, earlier.plus(above[base]));
        }
        for fork in &mut self.forks.all {
            let start = inherited.get(&SourceId(fork.files.start)).copied().unwrap_or_default();
            let files = fork.files.clone().map(|file| above[&(SourceId(file), END)]);
            let whole = files.fold(start, Tally::plus);
            fork.entries = whole.entries;
            fork.about.span = whole.span;
            fork.about.damaged = whole.damaged;
        }
        for boundary in &self.boundaries {
            let depths = &mut self.forks.depths;
            depths.push(boundary.previous.index().map_or(0, |previous| depths[previous] + 1));
        }
    }

    /// For each line at which a fork leaves a file, and for its end, what the file holds above.
    fn tallies_above_cuts(&self) -> BTreeMap<Line, Tally> {
        let ends = (0..self.sources.len() as u32).map(|file| (SourceId(file), END));
        let cuts = self.forks.bases.values().copied().chain(ends);
        let mut tallies: BTreeMap<_, _> = cuts.map(|cut| (cut, Tally::default())).collect();
        let mut count = |(file, line): Line, tally: Tally| {
            if let Some((_, next_cut)) = tallies.range_mut((file, line + 1)..).next() {
                *next_cut = next_cut.plus(tally);
            }
        };
        for (_, entry) in self.entries.iter() {
            count(entry.stamp.line(), Tally { entries: 1, ..Tally::at(entry.stamp) });
        }
        for boundary in &self.boundaries {
            count(boundary.stamp.line(), Tally::at(boundary.stamp));
        }
        for &(line, _) in &self.forks.problems {
            count(line, Tally { damaged: true, ..Tally::default() });
        }
        let mut so_far = Tally::default();
        for (&(_, line), tally) in &mut tallies {
            *tally = so_far.plus(*tally);
            so_far = if line == END { Tally::default() } else { *tally };
        }
        tallies
    }
}
