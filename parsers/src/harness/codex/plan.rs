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
use super::rollout::{Identity, Layout, Rollout};
use super::thread::Thread;
use crate::problem::Problems;
use crate::read::records;
use crate::read::sign::Sign;
use crate::{Depth, Member, Place, Problem, Session, Stamp};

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

/// Reads a thread, and as further branches of it some `forks`, each of which continues an earlier one.
pub(super) fn read(
    root: &Thread,
    forks: &[Arc<Thread>],
    catalogue: &Catalogue,
    depth: Depth,
    problems: &mut Problems,
) -> Result<Session, Problem> {
    let threads = || [root].into_iter().chain(forks.iter().map(|fork| &**fork));
    let (mut steps, mut placed) = (Vec::new(), HashMap::new());
    let places: Vec<_> =
        threads().map(|own| plan(own, catalogue, &mut steps, &mut placed)).collect();
    steps.iter().for_each(|step| step.note_problems(problems));
    let may_have_boundary = |step: &Step| step.rollout.input.may_contain(&MARKERS);
    let is_ruled_out = depth == Depth::Boundaries && !steps.iter().any(may_have_boundary);

    let (mut replay, mut starts, mut members) = (Replay::new(root.about()), HashMap::new(), vec![]);
    for (thread, places) in threads().zip(places) {
        if !members.is_empty() {
            replay.timeline.end_session();
        }
        let (first, mut live) = (replay.timeline.session.boundaries.len(), Start::default());
        for index in places.clone().filter(|_| !is_ruled_out) {
            let step = &steps[index];
            let whole = !step.orphan && step.rollout.header.layout != Layout::Headless;
            let fresh = || if whole { Start::default() } else { Start::default().after_gap() };
            let start = starts.remove(&index).unwrap_or_else(fresh);
            if index == places.start && !members.is_empty() {
                replay.fork_from(start);
            } else {
                replay.return_to(start);
            }
            let lineage = Lineage::new(&step.rollout, &thread.live.thread, catalogue);
            step.run(&mut replay, &lineage, &mut starts, problems)?;
            if step.rollout.identity() == thread.live.identity() {
                live = replay.mark();
            } else if lineage.is_own() {
                replay.timeline.end_branch();
            }
        }
        replay.return_to(live);
        let boundaries = first..replay.timeline.session.boundaries.len();
        members.push(Member { about: thread.about(), boundaries, entries: replay.entries() });
    }
    let mut session = replay.timeline.finish_timed(problems);
    if !forks.is_empty() {
        session.members = members;
    }
    Ok(session)
}

/// Adds the thread's files and all that they continue, each after its base. Returns their places.
fn plan(
    thread: &Thread,
    catalogue: &Catalogue,
    steps: &mut Vec<Step>,
    placed: &mut HashMap<Identity, usize>,
) -> Range<usize> {
    let first = steps.len();
    for own in thread.rollouts() {
        let (mut chain, mut met, mut parent) = (Vec::new(), HashSet::new(), None);
        let mut next = Some(Arc::clone(own));
        while let Some(rollout) = next {
            parent = placed.get(&rollout.identity()).copied();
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
            placed.insert(rollout.identity(), index);
            let orphan = parent.is_none() && rollout.header.base.is_some();
            steps.push(Step { rollout, orphan, forks: BTreeMap::new() });
            parent = Some(index);
        }
    }
    first..steps.len()
}

impl Step {
    fn note_problems(&self, problems: &mut Problems) {
        let mut note = |cause| problems.push(Problem::incomplete(self.rollout.path(), cause));
        if self.orphan {
            note("the rollout that holds the start of its history (`history_base`) is missing");
        }
        if self.rollout.header.layout == Layout::Newer {
            note("its `history_mode` is unknown, so compactions may have been missed");
        }
    }

    /// Replays the file, and leaves in `starts` the state that each of its forks starts from.
    fn run(
        &self,
        replay: &mut Replay,
        lineage: &Lineage<'_>,
        starts: &mut HashMap<usize, Start>,
        problems: &mut Problems,
    ) -> Result<(), Problem> {
        let Rollout { input, header, .. } = &*self.rollout;
        let source = replay.begin_file(input.path());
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
                starts.extend(steps.iter().map(|&step| (step, replay.mark())));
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
            starts.extend(steps.iter().map(|&step| (step, start.clone())));
        }
        Ok(())
    }
}
