//! Follows a session's context from message to message, and records each boundary in it.
//!
//! The context is a *base*, which the newest boundary left, and all that was said since. A session
//! has no tree: the only other branch is what the user has undone and not yet replaced.

use std::fmt;
use std::path::Path;

use serde::Deserialize;

use super::header::Header;
use super::record::{Millis, Record};
use crate::problem::Problems;
use crate::read::json;
use crate::tools::Tasks;
use crate::{
    Boundary, EntryId, Fidelity, Kind, Previous, Problem, Session, Severity, Stamp, Usage, Window,
};

pub(super) struct Timeline<'p> {
    pub session: Session,
    pub problems: &'p mut Problems,
    created: Option<Millis>,
    base: Window,
    since: Window,
    /// How faithful the context is.
    fidelity: Fidelity,
    /// What came before the first boundary.
    beginning: Previous,
    /// The boundary that no request has followed yet, so that its `after` is still open.
    unanswered: Option<usize>,
    /// The size of the newest request since the newest boundary.
    tokens: Option<u64>,
    model: Option<String>,
    pub tasks: Tasks,
    undone: Option<LiveEnd>,
}

/// Where things stood at the first message that the user has undone.
struct LiveEnd {
    context: Window,
    head: Option<usize>,
    followed: Window,
}

impl<'p> Timeline<'p> {
    pub fn new(header: &Header, source: &Path, problems: &'p mut Problems) -> Self {
        Self {
            session: header.session(source, problems),
            problems,
            created: header.time.created,
            base: Window::default(),
            since: Window::default(),
            fidelity: Fidelity::Exact,
            beginning: Previous::None,
            unanswered: None,
            tokens: None,
            model: None,
            tasks: Tasks::default(),
            undone: None,
        }
    }

    /// The record's fields, or `None` after noting that it is damaged.
    pub fn parse<'a, T: Deserialize<'a>>(&mut self, record: &Record<'a>) -> Option<T> {
        let parsed = json::parse(record.json);
        parsed.map_err(|error| self.left_out(record, error.to_string())).ok()
    }

    /// Notes a record that cannot be used.
    pub fn left_out(&mut self, record: &Record<'_>, cause: impl fmt::Display) {
        let cause = format!("a record was left out: {cause}");
        self.report(Severity::Damaged, record.stamp(None), cause);
        self.lower(Fidelity::Partial("a damaged record was left out"));
    }

    pub fn report(&mut self, severity: Severity, stamp: Stamp, cause: impl fmt::Display) {
        let at = self.session.locate(stamp);
        self.problems.push(Problem::new(severity, at.path, cause).at(at.place));
    }

    /// Lowers the fidelity of every boundary up to the next one that drops the history.
    pub fn lower(&mut self, fidelity: Fidelity) {
        self.fidelity.lower(fidelity);
    }

    pub fn lacks_its_start(&mut self) {
        self.beginning = Previous::Unknown;
        self.lower(Fidelity::Partial("the start of the session is missing"));
    }

    pub fn context(&self) -> Window {
        let mut context = self.base.clone();
        context.append(&self.since);
        context
    }

    /// The part of the context that came after the newest boundary.
    pub fn since(&self) -> &Window {
        &self.since
    }

    /// Adds something that happened here.
    pub fn say(&mut self, entry: EntryId) {
        self.since.push(entry);
        if let Some(followed) = self.followed() {
            followed.push(entry);
        }
    }

    /// Adds something that the harness stored again.
    pub fn repeat(&mut self, entry: EntryId) {
        self.since.push(entry);
    }

    /// Notes that the context as it stands was sent to the model.
    pub fn request(&mut self, stamp: Stamp, model: Option<&str>, tokens: Option<u64>) {
        self.settle();
        if model.is_some() && model != self.model.as_deref() {
            self.model = model.map(str::to_owned);
        }
        let Some(tokens) = tokens else { return };
        self.tokens = Some(tokens);
        if let Some(head) = self.head() {
            head.tokens_after.get_or_insert(tokens);
        }
        if self.undone.is_none() {
            self.session.usage.push(Usage { stamp, tokens, since: self.session.head });
        }
    }

    /// A boundary at this point, filled in with all that the timeline knows.
    pub fn boundary(&self, key: String, kind: Kind, stamp: Stamp) -> Boundary {
        let mut boundary = Boundary::keyed_by_content(key, kind, stamp);
        // A fork copies the history with its times.
        let time = stamp.time().map(|time| Millis(time.as_millisecond()));
        boundary.inherited = time.zip(self.created).is_some_and(|(time, created)| time < created);
        boundary.fidelity = self.fidelity.clone();
        boundary.previous = self.session.head.map_or(self.beginning, Previous::Boundary);
        boundary.model.clone_from(&self.model);
        boundary.tokens_before = self.tokens;
        boundary.before = Some(self.context());
        boundary.followed = vec![Window::default()];
        boundary
    }

    /// Records a boundary that leaves `base` as the context.
    pub fn cut(&mut self, mut boundary: Boundary, base: Window) {
        boundary.before.take_if(|before| before.is_empty() && boundary.fidelity != Fidelity::Exact);
        let fidelity = self.fidelity.clone();
        self.restart(base);
        if boundary.kind == Kind::Prune {
            self.fidelity = fidelity;
        }
        self.tokens = None;
        self.unanswered = Some(self.session.boundaries.len());
        self.session.head = self.unanswered;
        self.session.boundaries.push(boundary);
    }

    /// Replaces the whole context, without a boundary.
    pub fn restart(&mut self, base: Window) {
        self.settle();
        (self.base, self.since) = (base, Window::default());
        self.fidelity = Fidelity::Exact;
    }

    /// Replaces only what the newest boundary left.
    pub fn rebase(&mut self, base: Window) {
        self.base = base;
    }

    /// Ends the live branch here. What is added from now on has been undone.
    pub fn undo(&mut self) {
        if self.undone.is_none() {
            let followed = self.followed().cloned().unwrap_or_default();
            let head = self.session.head;
            self.undone = Some(LiveEnd { context: self.context(), head, followed });
        }
    }

    pub fn finish(mut self) -> Session {
        self.settle();
        match self.undone.take() {
            None => self.session.live = self.context(),
            Some(LiveEnd { context, head, followed }) => {
                (self.session.live, self.session.head) = (context, head);
                if let Some(head) = self.head().filter(|head| !head.followed.contains(&followed)) {
                    head.followed.insert(0, followed);
                }
            }
        }
        self.session.tasks = self.tasks.into_vec();
        self.session
    }

    fn settle(&mut self) {
        if let Some(index) = self.unanswered.take() {
            self.session.boundaries[index].after = self.context();
        }
    }

    fn head(&mut self) -> Option<&mut Boundary> {
        self.session.boundaries.get_mut(self.session.head?)
    }

    fn followed(&mut self) -> Option<&mut Window> {
        self.head()?.followed.first_mut()
    }
}
