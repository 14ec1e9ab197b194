//! A thread's rollouts, and the order in which to replay them.
//!
//! The files form a tree. A fork or a revert names the rollout that it continues and the ordinal
//! where it leaves it, so each file is read once and hands a copy of its state to those that
//! branch off. What an older file of the same thread has past that point is an abandoned branch.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::Arc;

use super::HARNESS;
use super::catalogue::Catalogue;
use super::identity::Lineage;
use super::line::{MARKERS, Repeats};
use super::replay::{Replay, Start};
use super::rollout::{Base, Layout, Rollout};
use crate::problem::Problems;
use crate::read::records;
use crate::read::sign::Sign;
use crate::{Depth, Place, Problem, Session, Stamp, StoredSession};

/// What gives away the record of a boundary.
const SIGNS: [Sign; 1] = [Sign { name: "type", value: r#""compacted"# }];

/// The files of one session that a search found.
pub(super) struct Thread {
    /// Those that a revert has superseded, oldest first.
    older: Vec<Arc<Rollout>>,
    live: Arc<Rollout>,
}

/// A file to replay.
struct Step {
    rollout: Arc<Rollout>,
    /// Whether it has a base that is not on disk.
    orphan: bool,
    /// The later steps that continue it, by the ordinal at which they do.
    forks: BTreeMap<u64, Vec<usize>>,
}

/// Equal for two copies of one rollout. The base tells a renamed revert from the first file.
type Identity = (String, Option<Base>);

fn identity(rollout: &Rollout) -> Identity {
    (rollout.id.clone(), rollout.header.base.clone())
}

impl Thread {
    /// Groups rollouts that are sorted by path. A second copy of one is a session of its own,
    /// unless it is only the archive of the first.
    pub fn group(rollouts: Vec<Arc<Rollout>>) -> Vec<Self> {
        let (mut names, mut identities) = (HashSet::new(), HashSet::new());
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for rollout in rollouts {
            let (input, root) = (&rollout.input, rollout.root.clone());
            let start = input.records().start;
            if names.insert((input.sibling(input.name()), start, identity(&rollout))) {
                let first = identities.insert((root.clone(), identity(&rollout)));
                let copy = (!first).then(|| (input.path().to_owned(), start));
                groups.entry((root, rollout.thread.clone(), copy)).or_default().push(rollout);
            }
        }
        let thread = |mut older: Vec<Arc<Rollout>>| {
            older.sort_by(|a, b| a.age().cmp(&b.age()));
            older.pop().map(|live| Self { older, live })
        };
        groups.into_values().filter_map(thread).collect()
    }

    pub fn stored(self, catalogue: &Arc<Catalogue>) -> StoredSession {
        let (live, catalogue) = (Arc::clone(&self.live), Arc::clone(catalogue));
        let read = move |depth, problems: &mut _| Ok(vec![self.read(&catalogue, depth, problems)?]);
        let mut stored = StoredSession::new(HARNESS, &live.thread, &live.input, read);
        stored.subagent = live.header.subagent;
        stored
    }

    fn read(
        &self,
        catalogue: &Catalogue,
        depth: Depth,
        problems: &mut Problems,
    ) -> Result<Session, Problem> {
        let mut session = Session::new(HARNESS, &self.live.thread, self.live.path());
        session.cwd.clone_from(&self.live.header.cwd);
        session.version.clone_from(&self.live.header.version);
        session.repository.clone_from(&self.live.header.repository);
        session.parent.clone_from(&self.live.header.parent);
        let steps = self.plan(catalogue);
        steps.iter().for_each(|step| step.note_problems(problems));
        let may_have_boundary = |step: &Step| step.rollout.input.may_contain(&MARKERS);
        if depth == Depth::Boundaries && !steps.iter().any(may_have_boundary) {
            return Ok(session);
        }

        let (mut replay, mut live) = (Replay::new(session), Start::default());
        let mut starts = HashMap::new();
        for (index, step) in steps.iter().enumerate() {
            let whole = !step.orphan && step.rollout.header.layout != Layout::Headless;
            let fresh = || if whole { Start::default() } else { Start::default().after_gap() };
            replay.return_to(starts.remove(&index).unwrap_or_else(fresh));
            let lineage = Lineage::new(&step.rollout, &self.live.thread, catalogue);
            step.run(&mut replay, &lineage, &mut starts, problems)?;
            if identity(&step.rollout) == identity(&self.live) {
                live = replay.mark();
            } else if lineage.is_own() {
                replay.timeline.end_branch();
            }
        }
        replay.return_to(live);
        Ok(replay.timeline.finish(problems))
    }

    /// The thread's files and all that they continue, each after its base.
    fn plan(&self, catalogue: &Catalogue) -> Vec<Step> {
        let mut steps = Vec::<Step>::new();
        let mut placed = HashMap::<Identity, usize>::new();
        for own in self.older.iter().chain([&self.live]) {
            let (mut chain, mut met, mut parent) = (Vec::new(), HashSet::new(), None);
            let mut next = Some(Arc::clone(own));
            while let Some(rollout) = next {
                parent = placed.get(&identity(&rollout)).copied();
                if parent.is_some() || !met.insert(identity(&rollout)) {
                    break;
                }
                let base = rollout.header.base.as_ref();
                next = base.and_then(|base| catalogue.find(&base.rollout, &rollout));
                chain.push(rollout);
            }
            for rollout in chain.into_iter().rev() {
                let index = steps.len();
                if let Some(parent) = parent {
                    steps[parent].forks.entry(rollout.start()).or_default().push(index);
                }
                placed.insert(identity(&rollout), index);
                let orphan = parent.is_none() && rollout.header.base.is_some();
                steps.push(Step { rollout, orphan, forks: BTreeMap::new() });
                parent = Some(index);
            }
        }
        steps
    }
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
