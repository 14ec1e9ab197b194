//! The order in which to replay the rollouts of a thread, or of a family of them.
//!
//! The files form a tree. A fork or a revert names the rollout that it continues and the ordinal
//! where it leaves it, so each file is read once and hands a copy of its state to those that
//! branch off. What an older file of the same thread has past that point is an abandoned branch.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::catalogue::Catalogue;
use super::identity::Lineage;
use super::line::{MARKERS, Repeats};
use super::replay::{Replay, Start};
use super::rollout::{Layout, Rollout};
use super::thread::Thread;
use crate::model::{Line, SourceId};
use crate::problem::Problems;
use crate::read::records;
use crate::read::sign::Sign;
use crate::source::{Position, Source};
use crate::timeline::note_pauses;
use crate::{Depth, Place, Problem, Session, Stamp};

/// What gives away the record of a boundary.
const SIGNS: [Sign; 1] = [Sign { name: "type", value: r#""compacted"# }];

/// A file to replay.
struct Step {
    rollout: Arc<Rollout>,
    /// Whether it has a base that is not on disk.
    orphan: bool,
    /// The later steps that continue it, by the ordinal at which they do.
    forks: BTreeMap<u64, Vec<usize>>,
}

/// For each step that continues an earlier one, its state and the first line that is not shared.
type Starts = HashMap<usize, (Start, Line)>;

/// Reads the first thread, and as further branches of it the others, each of which continues an
/// earlier one.
pub(super) fn read(
    threads: &[&Thread],
    catalogue: &Catalogue,
    depth: Depth,
    problems: &mut Problems,
) -> Result<Session, Problem> {
    let mut steps = Vec::new();
    let mut placed = HashMap::new();
    let places: Vec<_> =
        threads.iter().map(|thread| plan(thread, catalogue, &mut steps, &mut placed)).collect();
    let may_have_boundary = |step: &Step| step.rollout.input.may_contain(&MARKERS);
    let is_ruled_out = depth == Depth::Boundaries && !steps.iter().any(may_have_boundary);
    let is_alone = threads.len() == 1;

    let mut replay = Replay::new(threads[0].about());
    let mut starts = Starts::new();
    for (thread, places) in threads.iter().zip(places) {
        let mut live = Start::default();
        for index in places.clone() {
            let step = &steps[index];
            let is_fork = index > 0 && index == places.start;
            let source = step.begin(starts.remove(&index), is_fork, &mut replay);
            let lineage = Lineage::new(&step.rollout, &thread.live.thread, catalogue);
            let mut of_file = step.problems_of_header();
            if !is_ruled_out {
                match step.run(source, &mut replay, &lineage, &mut starts, &mut of_file) {
                    Err(problem) if is_alone => return Err(problem),
                    // The threads that do not descend from the file can still be read.
                    outcome => _ = of_file.note(outcome),
                }
            }
            step.release_unreached(source, &replay, &mut starts);
            let of_file = of_file.into_vec();
            replay.timeline.session.forks.note_problems(source, &of_file);
            problems.extend(of_file);
            if step.rollout.identity() == thread.live.identity() {
                live = replay.mark();
            } else if lineage.is_own() {
                replay.timeline.end_branch();
            }
        }
        replay.return_to(live);
        if !is_alone {
            replay.timeline.end_fork(thread.about());
        }
    }
    let timeline = replay.timeline;
    let mut session =
        if is_alone { timeline.finish(problems) } else { timeline.finish_forks(problems) };
    note_pauses(&mut session);
    Ok(session)
}

/// Adds the thread's files and all that they continue, each after its base. Returns their places.
fn plan(
    thread: &Thread,
    catalogue: &Catalogue,
    steps: &mut Vec<Step>,
    placed: &mut HashMap<(Source, Position), usize>,
) -> Range<usize> {
    let first = steps.len();
    for own in thread.rollouts() {
        let (mut chain, mut met, mut parent) = (Vec::new(), HashSet::new(), None);
        let mut next = Some(Arc::clone(own));
        while let Some(rollout) = next {
            parent = placed.get(&rollout.place()).copied();
            if parent.is_some() || !met.insert(rollout.identity()) {
                break;
            }
            next = catalogue.base_of(&rollout);
            chain.push(rollout);
        }
        for rollout in chain.into_iter().rev() {
            let index = steps.len();
            if let Some(parent) = parent {
                steps[parent].forks.entry(rollout.start()).or_default().push(index);
            }
            placed.insert(rollout.place(), index);
            let orphan = parent.is_none() && rollout.header.base.is_some();
            steps.push(Step { rollout, orphan, forks: BTreeMap::new() });
            parent = Some(index);
        }
    }
    first..steps.len()
}

impl Step {
    /// Takes the replay to where the file starts. `is_fork` says that another thread starts there.
    fn begin(&self, base: Option<(Start, Line)>, is_fork: bool, replay: &mut Replay) -> SourceId {
        let source = replay.begin_file(self.rollout.path());
        let is_whole = !self.orphan && self.rollout.header.layout != Layout::Headless;
        let start = match base {
            Some((start, line)) => {
                replay.timeline.session.forks.continue_from(source, line);
                start
            }
            None if is_whole => Start::default(),
            None => Start::default().after_gap(),
        };
        if is_fork {
            replay.fork_from(start);
        } else {
            replay.return_to(start);
        }
        source
    }

    /// Lets the forks of a file that was not read start from its end, with a gap.
    fn release_unreached(&self, source: SourceId, replay: &Replay, starts: &mut Starts) {
        for &step in self.forks.values().flatten() {
            starts.entry(step).or_insert_with(|| (replay.mark().after_gap(), (source, u64::MAX)));
        }
    }

    fn problems_of_header(&self) -> Problems {
        let mut problems = Problems::default();
        let mut note = |cause| problems.push(Problem::incomplete(self.rollout.path(), cause));
        if self.orphan {
            note("the rollout that holds the start of its history (`history_base`) is missing");
        }
        if self.rollout.header.layout == Layout::Newer {
            note("its `history_mode` is unknown, so compactions may have been missed");
        }
        problems
    }

    /// Replays the file, and leaves in `starts` the state that each of its forks starts from.
    fn run(
        &self,
        source: SourceId,
        replay: &mut Replay,
        lineage: &Lineage<'_>,
        starts: &mut Starts,
        problems: &mut Problems,
    ) -> Result<(), Problem> {
        let Rollout { input, header, .. } = &*self.rollout;
        let (mut forks, mut next) = (self.forks.iter().peekable(), self.rollout.start());
        let second = next.saturating_add(1);
        // A copy of another thread may leave lines out on purpose.
        let copies = header.subagent || (header.base.is_none() && !header.ancestors.is_empty());
        let (mut repeats, mut unread) = (Repeats::default(), None);
        records::read_parsed(input, &SIGNS, problems, &header.layout, |line, record| {
            if repeats.includes(line, record.text) {
                return ControlFlow::Continue(());
            }
            let ordinal = line.ordinal.unwrap_or(next);
            while let Some((_, steps)) = forks.next_if(|&(&end, _)| end <= ordinal) {
                starts.extend(
                    steps.iter().map(|&step| (step, (replay.mark(), (source, record.line)))),
                );
            }
            if forks.peek().is_none() && !lineage.is_own() {
                return ControlFlow::Break(());
            }
            // A later gap may be only events that someone took out.
            if ordinal > next && next == second && !copies {
                replay.lose_history();
            }
            next = next.max(ordinal.saturating_add(1));
            let stamp = Stamp::new(source, record.line, line.time);
            if let Err(cause) = replay.line(&line.payload, ordinal, stamp, lineage) {
                unread.get_or_insert((cause, Place::Line(record.line)));
            }
            ControlFlow::Continue(())
        })?;
        if let Some((cause, place)) = unread {
            problems.push(Problem::incomplete(input.path(), cause).at(place));
        }
        for (&end, steps) in forks {
            let mut start = replay.mark();
            if end > next {
                let cause = "it ends before the point from which a later rollout continues";
                problems.push(Problem::incomplete(input.path(), cause));
                start = start.after_gap();
            }
            starts.extend(steps.iter().map(|&step| (step, (start.clone(), (source, u64::MAX)))));
        }
        Ok(())
    }
}
