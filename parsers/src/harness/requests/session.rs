//! Plays one conversation's steps onto a timeline.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::atoms::{self, AtomId};
use super::change::Change;
use super::gap::Gap;
use super::thread::{Crossing, Place, Step, Threads};
use super::{HARNESS, Log};
use crate::model::{
    Boundary, EntryId, Fidelity, Kind, Role, Session, SourceId, Stamp, Tokens, Trigger, Window,
};
use crate::problem::Problems;
use crate::read::text::digest;
use crate::timeline::{Point, Timeline};

const HELD: Fidelity = Fidelity::Partial("the provider held history that is not in the log");
const DOUBTFUL: Fidelity =
    Fidelity::Partial("the log lacks a call that may belong between these requests");

const LAST_REPLY: Fidelity = Fidelity::Approximate("the log lacks the last reply before it");

/// A context: its atoms, and the entries that each became.
#[derive(Clone, Default)]
struct Context {
    atoms: Vec<AtomId>,
    entries: Vec<Range<EntryId>>,
}

impl Context {
    fn window(&self) -> Window {
        self.entries.iter().cloned().collect()
    }
}

/// What an atom that joins a context is.
enum Form {
    New,
    /// It stands for this older one.
    Changed(AtomId),
    /// This part of its text is a summary.
    Summary(Range<usize>),
}

/// A moment from which later steps go on.
struct Fork {
    context: Context,
    point: Point,
    /// How many of them are still to come.
    users: usize,
}

/// Before a step's reply, or after it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Moment {
    Asked(usize),
    Answered(usize),
}

impl Moment {
    fn before(step: &Step) -> Option<Self> {
        match step.place {
            Place::First | Place::Aside(_) => None,
            Place::Again(other) => Some(Self::Asked(other)),
            Place::Next(parent) | Place::Across(parent, _) => Some(Self::Answered(parent)),
        }
    }
}

struct Replay<'a> {
    log: &'a Log,
    timeline: Timeline,
    context: Context,
    sources: FxHashMap<usize, SourceId>,
    /// The record of the step that is being played.
    stamp: Stamp,
}

/// `steps` are in order, and each but the first goes on from an earlier one.
pub(super) fn build(log: &Log, id: &str, steps: &[usize], problems: &mut Problems) -> Session {
    let all = &log.threads.steps;
    let mut session = Session::new(HARNESS, id, log.files[all[steps[0]].about.file].source.path());
    session.known_digests = log.digests.clone();
    session.damaged = steps.iter().any(|&step| log.files[all[step].about.file].is_damaged);
    let mut replay = Replay {
        log,
        timeline: Timeline::new(session),
        context: Context::default(),
        sources: FxHashMap::default(),
        stamp: Stamp::new(SourceId(0), 0, None),
    };
    let mut users = FxHashMap::<Moment, usize>::default();
    steps
        .iter()
        .filter_map(|&step| Moment::before(&all[step]))
        .for_each(|moment| *users.entry(moment).or_default() += 1);

    let mut forks = FxHashMap::<Moment, Fork>::default();
    for &step in steps {
        if let Some(moment) = Moment::before(&all[step])
            && let Some(fork) = forks.get_mut(&moment)
        {
            fork.users -= 1;
            replay.timeline.return_to(fork.point.clone());
            replay.context = if fork.users == 0 {
                std::mem::take(&mut fork.context)
            } else {
                fork.context.clone()
            };
        }
        replay.ask(step);
        if let Some(&users) = users.get(&Moment::Asked(step)) {
            forks.insert(
                Moment::Asked(step),
                Fork { context: replay.context.clone(), point: replay.timeline.mark(), users },
            );
        }
        replay.answer(step);
        match users.get(&Moment::Answered(step)) {
            Some(&users) => {
                let context = std::mem::take(&mut replay.context);
                forks.insert(
                    Moment::Answered(step),
                    Fork { context, point: replay.timeline.mark(), users },
                );
            }
            // The branch of the newest request is the live one.
            None if steps.last() == Some(&step) => {}
            None => replay.timeline.end_branch(),
        }
    }
    replay.timeline.finish(problems)
}

impl Replay<'_> {
    /// Makes the context what a step's request held.
    fn ask(&mut self, index: usize) {
        let steps = &self.log.threads.steps;
        let step = &steps[index];
        let session = &mut self.timeline.session;
        let source = *self
            .sources
            .entry(step.about.file)
            .or_insert_with(|| session.add_file(self.log.files[step.about.file].source.path()));
        self.stamp =
            Stamp::new(source, step.about.line, step.about.started.or(step.about.answered));
        if step.place.base().is_none() && matches!(step.gap, Some(Gap::NoParent | Gap::HeldHistory))
        {
            self.timeline.admit_lost_start();
        }
        let view = [&step.prompt, steps.view(index)].concat();
        match &step.place {
            Place::Across(parent, crossing) => {
                if steps[*parent].reply.is_none() && crossing.arrived.is_empty() {
                    self.timeline.admit(LAST_REPLY);
                }
                self.cross(crossing, view, step);
            }
            _ if view.starts_with(&self.context.atoms) => {
                self.say(&view[self.context.atoms.len()..])
            }
            _ => {
                let said = self.restate(view, &[]);
                self.show(&said);
            }
        }
        self.timeline.clear_doubts();
        if step.is_partial {
            self.timeline.admit(HELD);
        }
        // With a readable block in the reply, the call's counts are of the context after that.
        let tokens = if self.has_readable_block(index) { None } else { step.about.tokens.billed() };
        self.timeline.request(self.stamp, step.about.model.as_deref(), tokens);
    }

    fn has_readable_block(&self, index: usize) -> bool {
        let Threads { atoms, steps, .. } = &self.log.threads;
        let block = steps[index].block.map(|place| steps.answer(index)[place]);
        block.is_some_and(|id| atoms[id].kind == atoms::Kind::Compaction)
    }

    /// Adds a step's reply, and the boundary that the provider made within it.
    fn answer(&mut self, index: usize) {
        let step = &self.log.threads.steps[index];
        let reply = self.log.threads.steps.answer(index);
        let Some(block) = step.block else { return self.say(reply) };
        self.say(&reply[..block]);
        let is_readable = self.has_readable_block(index);
        let mut boundary = self.boundary(if is_readable { Kind::Summary } else { Kind::Opaque });
        boundary.trigger = Trigger::Auto;
        boundary.summariser = step.about.compaction.as_ref().and_then(|counts| counts.billed());
        boundary.tokens_before = boundary.summariser.map(Tokens::prompt);
        self.context.atoms.truncate(step.prompt.len());
        self.context.entries.truncate(step.prompt.len());
        self.append(reply[block], Form::New);
        self.timeline.cut(boundary, self.context.window());
        let tokens = if is_readable { step.about.tokens.billed() } else { None };
        self.timeline.request(self.stamp, None, tokens);
        self.say(&reply[block + 1..]);
    }

    fn cross(&mut self, crossing: &Crossing, view: Vec<AtomId>, step: &Step) {
        self.say(&crossing.arrived);
        let mut boundary = self.boundary(crossing.kind);
        boundary.trigger = crossing.trigger;
        boundary.sliding =
            crossing.kind == Kind::Reset && self.log.threads.atoms.newest_reply(&view).is_some();
        if step.is_partial {
            boundary.fidelity.lower(HELD);
        }
        if crossing.is_doubtful {
            boundary.fidelity.lower(DOUBTFUL);
        }
        // One that is played as a step has been charged as such.
        let summarisers = crossing.summarisers.iter().map(|&index| &self.log.threads.steps[index]);
        for Step { about, .. } in summarisers.filter(|step| step.is_only_summariser()) {
            let counts = about.compaction.as_deref().unwrap_or(&about.tokens);
            if let Some(tokens) = counts.billed() {
                *boundary.summariser.get_or_insert_default() += tokens;
            }
            boundary.pause = boundary.pause.max(about.took);
        }
        let said = self.restate(view, &crossing.summary);
        self.timeline.cut(boundary, self.context.window());
        self.show(&said);
    }

    fn boundary(&self, kind: Kind) -> Boundary {
        let session = &self.timeline.session;
        let key = digest([&*session.id, &session.boundaries.len().to_string()]);
        Boundary { keyed_by_content: true, ..self.timeline.boundary(key, kind, self.stamp) }
    }

    /// Tells the timeline what has happened, and the context that has it.
    fn show(&mut self, said: &Window) {
        self.timeline.say(said.iter());
        self.timeline.replace(self.context.window());
    }

    fn say(&mut self, atoms: &[AtomId]) {
        for &id in atoms {
            let entries = self.append(id, Form::New);
            self.timeline.say(EntryId::each(entries));
        }
    }

    /// Puts a view in the place of the context, and returns the entries that are events in it.
    fn restate(&mut self, view: Vec<AtomId>, summary: &[(AtomId, Range<usize>)]) -> Window {
        let atoms = &self.log.threads.atoms;
        let old = std::mem::take(&mut self.context);
        let change = Change::between(atoms, &old.atoms, &view);
        let mut said = Window::default();
        for (&id, &source) in view.iter().zip(&change.sources) {
            let parts =
                summary.iter().filter(|(carrier, _)| *carrier == id).map(|(_, part)| part.clone());
            let written =
                parts.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end));
            match (source, written) {
                (Some(place), _) if old.atoms[place] == id => {
                    self.context.atoms.push(id);
                    self.context.entries.push(old.entries[place].clone());
                }
                (Some(place), _) => _ = self.append(id, Form::Changed(old.atoms[place])),
                (None, Some(written)) => _ = self.append(id, Form::Summary(written)),
                (None, None) => {
                    let entries = self.append(id, Form::New);
                    if atoms.role(&self.context.atoms) != Role::System {
                        said.push_range(entries);
                    }
                }
            }
        }
        said
    }

    /// Adds an atom to the context in that form, and returns its entries.
    fn append(&mut self, id: AtomId, form: Form) -> Range<EntryId> {
        let atoms = &self.log.threads.atoms;
        let Context { atoms: context, entries: held } = &mut self.context;
        let call = atoms.call_of(id, context).map(|place| held[place].start);
        let entries = &mut self.timeline.session.entries;
        let start = entries.next_id();
        context.push(id);
        match form {
            Form::New => atoms.write(context, call, entries, self.stamp),
            Form::Changed(old) => atoms.write_copy(context, old, call, entries, self.stamp),
            Form::Summary(written) => {
                let text = atoms.text(id);
                // The wrapper is in the context too, but no model wrote it.
                let wrapper =
                    if atoms.role(context) == Role::System { Role::System } else { Role::Injected };
                let [opening, closing] = [0..written.start, written.end..text.len()];
                for (role, part) in
                    [(wrapper.clone(), opening), (Role::Summary, written), (wrapper, closing)]
                {
                    entries.push_text(role, text.get(part).unwrap_or_default(), self.stamp);
                }
            }
        }
        held.push(entries.since(start));
        entries.since(start)
    }
}
