//! Turns what a parser reads into a session's boundaries, windows and usage.
//!
//! A parser writes a record's text as entries, pairing calls with their results through [`Calls`],
//! and then tells the [`Timeline`] what the record did:
//!
//! | What happened | Method |
//! |---|---|
//! | Something joined the context | [`say`](Timeline::say), or [`repeat`](Timeline::repeat) for a copy |
//! | The context was sent to the model | [`request`](Timeline::request) |
//! | Context was lost | [`boundary`](Timeline::boundary), then [`cut`](Timeline::cut) |
//! | The history was written out again | [`Earlier::restate`], to find what it kept |
//! | The history was rewritten, losing nothing | [`replace`](Timeline::replace) |
//! | The user went back | [`mark`](Timeline::mark) earlier, then [`end_branch`](Timeline::end_branch) and [`return_to`](Timeline::return_to) |
//! | Another session was forked off | [`head_copy`](Timeline::head_copy) then, and [`inherit`](Timeline::inherit) after [`end_fork`](Timeline::end_fork) |
//! | The disk cannot tell | [`admit`](Timeline::admit) |
//!
//! Nothing here knows a record's format.

mod calls;
mod changes;
mod pauses;
mod restate;
mod summary;
mod tasks;
mod trail;

use std::fmt;
use std::iter::successors;
use std::rc::Rc;

pub(crate) use self::calls::{Calls, Output, Skill};
pub(crate) use self::changes::note_changes;
pub(crate) use self::pauses::{note_pauses, pause_between};
pub(crate) use self::restate::Earlier;
pub(crate) use self::summary::Summary;
pub(crate) use self::tasks::Tasks;
use self::trail::Trail;
use crate::model::{
    Boundary, Charge, EntryId, Fidelity, Kind, Previous, Session, Stamp, Tokens, Usage, Window,
    growth,
};
use crate::problem::{Problem, Problems, Severity};

/// A session that is being read.
pub(crate) struct Timeline {
    pub session: Session,
    pub calls: Calls,
    pub tasks: Tasks,
    pub problems: Problems,
    /// Where the branch that is being read has got to.
    now: Point,
    /// The end of the live branch, if the records go on past it.
    live: Option<Point>,
    /// One for each of the session's boundaries.
    progress: Vec<Progress>,
    /// The requests of all branches, each with the index of the one before it on its own.
    requests: Vec<(Usage, Option<usize>)>,
}

/// A moment on a branch. A copy costs the same however long the history is.
#[derive(Clone)]
pub(crate) struct Point {
    system_prompt: Option<EntryId>,
    /// What the newest boundary or snapshot left.
    base: Rc<Window>,
    /// What has joined the context since.
    added: Trail,
    /// What has happened since the newest boundary.
    sequel: Trail,
    /// The newest request, as an index into the timeline's.
    request: Option<usize>,
    previous: Previous,
    fidelity: Fidelity,
    model: Option<Rc<str>>,
}

impl Point {
    /// What the next boundary from here comes after.
    pub fn previous(&self) -> Previous {
        self.previous
    }
}

impl Default for Point {
    /// The start of a conversation.
    fn default() -> Self {
        Self {
            system_prompt: None,
            base: Rc::default(),
            added: Trail::default(),
            sequel: Trail::default(),
            request: None,
            previous: Previous::None,
            fidelity: Fidelity::Exact,
            model: None,
        }
    }
}

/// What is known so far of a boundary that later records still add to.
struct Progress {
    /// Whether a request has fixed its *after*.
    requested: bool,
    /// The branch of the boundary before it that leads here.
    arrival: Option<Branch>,
}

/// The newest boundary of a branch, as it stood when a fork left that.
#[derive(Clone)]
pub(crate) struct HeadCopy {
    boundary: Boundary,
    requested: bool,
}

/// A boundary's index, and an index into its `followed`.
type Branch = (usize, usize);

impl Timeline {
    pub fn new(session: Session) -> Self {
        Self {
            session,
            calls: Calls::default(),
            tasks: Tasks::default(),
            problems: Problems::default(),
            now: Point::default(),
            live: None,
            progress: Vec::new(),
            requests: Vec::new(),
        }
    }

    /// Adds entries that happened here to the context.
    pub fn say(&mut self, entries: impl IntoIterator<Item = EntryId>) {
        for entry in entries {
            self.now.added.push(entry);
            self.now.sequel.push(entry);
        }
    }

    /// Adds entries to the context that are no event, because they only restate earlier ones.
    pub fn repeat(&mut self, entries: impl IntoIterator<Item = EntryId>) {
        entries.into_iter().for_each(|entry| self.now.added.push(entry));
    }

    /// Puts this entry at the head of the context, through every boundary, until another is set.
    pub fn set_system_prompt(&mut self, entry: EntryId) {
        self.now.system_prompt = Some(entry);
    }

    pub fn system_prompt(&self) -> Option<EntryId> {
        self.now.system_prompt
    }

    pub fn set_model(&mut self, model: Option<&str>) {
        if model != self.model() {
            self.now.model = model.map(Rc::from);
        }
    }

    pub fn model(&self) -> Option<&str> {
        self.now.model.as_deref()
    }

    /// What the model would be sent now.
    pub fn context(&self) -> Window {
        let mut context: Window = self.now.system_prompt.into_iter().collect();
        context.append(&self.now.base);
        context.append(&self.added());
        context
    }

    /// The part of the context that came after the newest boundary or snapshot.
    pub fn added(&self) -> Window {
        self.now.added.window()
    }

    /// Notes that the context was sent as it stands, with the model and the counts if they are stored.
    /// The first size after a boundary is its `tokens_after`, unless it has one of its own.
    pub fn request(&mut self, stamp: Stamp, model: Option<&str>, tokens: Option<Tokens>) {
        self.fix_after();
        if model.is_some() {
            self.set_model(model);
        }
        if let Some(tokens) = tokens {
            self.record_usage(stamp, tokens.prompt());
            self.charge(stamp, tokens);
            if let Some(head) = self.head() {
                head.tokens_after.get_or_insert(tokens.prompt());
            }
        }
    }

    /// Records only what a response of the current model was billed for.
    pub fn charge(&mut self, stamp: Stamp, tokens: Tokens) -> &mut Charge {
        self.session.charge(stamp, self.now.model.as_deref(), tokens)
    }

    /// Takes the context as the newest boundary's *after*, unless a request has already fixed that.
    pub fn fix_after(&mut self) {
        self.draft_after();
        if let Some(head) = self.now.previous.index() {
            self.progress[head].requested = true;
        }
    }

    /// Records only the size of a request, for a store that keeps it apart from the reply.
    pub fn record_usage(&mut self, stamp: Stamp, tokens: u64) {
        let earlier = self.now.request.replace(self.requests.len());
        let usage = Usage { stamp, tokens, since: self.now.previous.index() };
        growth::push(&mut self.requests, (usage, earlier));
    }

    /// A boundary at this point, with all that the timeline knows of it. The parser adds what its
    /// record says and passes it to [`cut`](Self::cut).
    pub fn boundary(&self, key: impl Into<String>, kind: Kind, stamp: Stamp) -> Boundary {
        Boundary {
            fidelity: self.now.fidelity.clone(),
            previous: self.now.previous,
            model: self.model().map(str::to_owned),
            tokens_before: self.last_usage().map(|usage| usage.tokens),
            before: Some(self.context()),
            ..Boundary::new(key, kind, stamp)
        }
    }

    /// Records a boundary that leaves `kept` as the context, and returns its index. Doubts about
    /// the history go with it, unless it is a prune, which keeps the history.
    pub fn cut(&mut self, mut boundary: Boundary, kept: Window) -> usize {
        self.fix_after();
        let arrival = self.close_sequel();
        // Where history is missing, an empty window would claim that nothing was lost.
        boundary.before.take_if(|before| boundary.fidelity != Fidelity::Exact && before.is_empty());
        if boundary.kind != Kind::Prune {
            self.clear_doubts();
        }
        self.replace(kept);
        let index = self.session.boundaries.len();
        (self.now.previous, self.now.sequel) = (Previous::Boundary(index), Trail::default());
        self.session.boundaries.push(boundary);
        self.progress.push(Progress { requested: false, arrival });
        index
    }

    /// Puts a snapshot in place of the context, with no boundary.
    pub fn replace(&mut self, context: Window) {
        self.now.added = Trail::default();
        self.replace_base(context);
    }

    /// Replaces only what the newest boundary or snapshot left.
    pub fn replace_base(&mut self, base: Window) {
        self.now.base = Rc::new(base);
    }

    /// The newest boundary on this branch.
    pub fn head(&mut self) -> Option<&mut Boundary> {
        self.session.boundaries.get_mut(self.now.previous.index()?)
    }

    /// The newest boundary on this branch, if no request has followed it yet.
    pub fn unanswered(&mut self) -> Option<&mut Boundary> {
        let head = self.now.previous.index().filter(|&head| !self.progress[head].requested)?;
        self.session.boundaries.get_mut(head)
    }

    /// What the next boundary on this branch comes after.
    pub fn previous(&self) -> Previous {
        self.now.previous
    }

    /// Admits that the context is not known exactly, from here to the next boundary.
    pub fn admit(&mut self, doubt: Fidelity) {
        self.now.fidelity.lower(doubt);
    }

    /// Admits that the conversation began earlier than the disk shows, perhaps with boundaries.
    pub fn admit_lost_start(&mut self) {
        if self.now.previous == Previous::None {
            self.now.previous = Previous::Unknown;
        }
    }

    /// Notes that the context is known exactly again.
    pub fn clear_doubts(&mut self) {
        self.now.fidelity = Fidelity::Exact;
    }

    pub fn fidelity(&self) -> Fidelity {
        self.now.fidelity.clone()
    }

    /// Notes a problem with the record at that stamp.
    pub fn report(&mut self, severity: Severity, stamp: Stamp, cause: impl fmt::Display) {
        let at = self.session.locate(stamp);
        self.problems.push(Problem::new(severity, at.path, cause).at(at.place));
    }

    pub fn mark(&self) -> Point {
        self.now.clone()
    }

    /// Notes that nothing more happened on this branch.
    pub fn end_branch(&mut self) {
        self.draft_after();
        self.close_sequel();
    }

    /// Goes on from a point that was marked, on any branch.
    pub fn return_to(&mut self, point: Point) {
        self.now = point;
    }

    /// Takes back what was said and requested after a point since the newest boundary. The system
    /// prompt, the model and any doubts stay as they are now.
    pub fn take_back(&mut self, point: Point) {
        let Point { base, added, sequel, request, .. } = point;
        self.now = Point { base, added, sequel, request, ..self.mark() };
    }

    /// Notes that the live branch ends here, and that the user has undone all that is read next.
    pub fn end_live_branch(&mut self) {
        self.live.get_or_insert_with(|| self.now.clone());
    }

    /// What a fork that leaves from here will [`inherit`](Self::inherit).
    pub fn head_copy(&self) -> Option<HeadCopy> {
        let head = self.now.previous.index()?;
        let original = self.session.boundaries[head].clone();
        let boundary = Boundary { inherited: true, followed: Vec::new(), ..original };
        Some(HeadCopy { boundary, requested: self.progress[head].requested })
    }

    /// Puts a copy in the place of this branch's newest boundary, so that what a fork does follows
    /// the copy and not the original. Returns its index.
    pub fn inherit(&mut self, HeadCopy { boundary, requested }: HeadCopy) -> usize {
        let (index, last) = (self.session.boundaries.len(), self.last_usage());
        self.now.previous = Previous::Boundary(index);
        self.session.boundaries.push(boundary);
        self.progress.push(Progress { requested, arrival: None });
        // The fork's last request has then come after the copy.
        if let Some(last) = last {
            self.now.request = self.now.request.and_then(|index| self.requests[index].1);
            self.record_usage(last.stamp, last.tokens);
        }
        index
    }

    /// Ends one session of a family, whose live branch is the one being read.
    pub fn end_fork(&mut self, mut about: Session) {
        self.end_session();
        about.live = self.context();
        about.failed_attempts = std::mem::take(&mut self.session.failed_attempts);
        about.head = self.now.previous.index();
        about.cwd = about.cwd.or_else(|| self.session.cwd.clone());
        self.session.add_fork(about, self.now.request);
    }

    /// Completes a family, each of whose sessions has been ended.
    pub fn finish_forks(mut self, problems: &mut Problems) -> Session {
        self.session.forks.requests = self.requests;
        self.session.tasks = self.tasks.into_vec();
        problems.append(self.problems);
        self.session
    }

    /// Notes that the branch that is being read is a session's live one, and ends here.
    fn end_session(&mut self) {
        self.draft_after();
        let end = self.close_sequel();
        for (index, live) in successors(end, |&(index, _)| self.progress[index].arrival) {
            self.session.boundaries[index].followed[..=live].rotate_right(1);
        }
    }

    /// Completes the session. Unless its end was noted, the live branch is the one being read.
    pub fn finish(mut self, problems: &mut Problems) -> Session {
        if let Some(live) = self.live.take() {
            self.end_branch();
            self.return_to(live);
        }
        self.end_session();
        let requests = successors(self.now.request, |&index| self.requests[index].1);
        self.session.usage = requests.map(|index| self.requests[index].0).collect();
        self.session.usage.reverse();
        (self.session.live, self.session.head) = (self.context(), self.now.previous.index());
        self.session.tasks = self.tasks.into_vec();
        problems.append(self.problems);
        self.session
    }

    /// Like [`finish`](Self::finish), where the records' times show the [pauses](note_pauses).
    pub fn finish_timed(self, problems: &mut Problems) -> Session {
        let mut session = self.finish(problems);
        note_pauses(&mut session);
        session
    }

    /// The last request since the newest boundary.
    fn last_usage(&self) -> Option<Usage> {
        let last = self.now.request.map(|index| self.requests[index].0);
        last.filter(|usage| usage.since == self.now.previous.index())
    }

    /// Until a request is made, *after* is what one would hold.
    fn draft_after(&mut self) {
        if let Some(head) = self.now.previous.index()
            && !self.progress[head].requested
        {
            self.session.boundaries[head].after = self.context();
        }
    }

    /// Gives the newest boundary what followed it on this branch.
    fn close_sequel(&mut self) -> Option<Branch> {
        let head = self.now.previous.index()?;
        let followed = &mut self.session.boundaries[head].followed;
        followed.push(self.now.sequel.window());
        Some((head, followed.len() - 1))
    }
}

#[cfg(test)]
mod tests;
