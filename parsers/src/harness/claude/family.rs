//! Sub-agents of type `fork`, which continue their parent's history.
//!
//! A fork's file opens with a `fork-context-ref` line that names the parent's last row, and does not
//! repeat what came before. So the parent is read first and gives each fork a [`Start`].

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::HARNESS;
use super::file::{self, Threads};
use super::line::Id;
use super::log::Log;
use super::start::Start;
use super::transcript::{Closed, Transcript};
use crate::format::Kinship;
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::records;
use crate::{Boundary, Depth, EntryId, Previous, Problem, Role, Session, StoredSession, Usage};

struct Fork {
    log: Log,
    parent_id: String,
    /// The parent's last row that it shares.
    point: Option<Id>,
    /// `None` if that is not on disk.
    parent: Option<Log>,
}

pub(super) fn is_reference(record: &Fields<'_>) -> bool {
    record.is("type", "fork-context-ref") && record.has("parentSessionId")
}

/// A session for each log, which knows its relatives.
pub(super) fn sessions(logs: Vec<Log>) -> Vec<StoredSession> {
    let mut numbers = HashMap::<_, Vec<_>>::new();
    for (number, log) in logs.iter().enumerate() {
        numbers.entry(&*log.id).or_default().push(number);
    }
    let relate = |log: &Log| {
        let Some(mut fork) = Fork::of(log) else { return (None, None) };
        let found = numbers.get(&*fork.parent_id).map_or(&[][..], Vec::as_slice);
        let number = match &fork.parent {
            Some(near) => found.iter().find(|&&number| logs[number].is_same(near)),
            None => found.first(),
        };
        if let Some(&number) = number {
            fork.parent = Some(logs[number].clone());
        }
        (Some(Arc::new(fork)), number.copied())
    };
    let (forks, mut parents): (Vec<_>, Vec<_>) = logs.par_iter().map(relate).unzip();
    // A fork cannot fork, so a file that says so is read by itself.
    for parent in &mut parents {
        parent.take_if(|&mut parent| forks[parent].is_some());
    }
    let mut sessions: Vec<_> = logs.iter().zip(&forks).map(stored).collect();
    let reader = move |numbers: &[usize], depth, problems: &mut Problems| {
        let forks: Vec<_> = numbers.iter().filter_map(|&number| forks[number].as_deref()).collect();
        read_together(&logs[numbers[0]], &forks, depth, problems)
    };
    Kinship { parents, reader: Box::new(reader) }.attach(&mut sessions);
    sessions
}

fn stored((log, fork): (&Log, &Option<Arc<Fork>>)) -> StoredSession {
    let whole = log.clone();
    let fork = fork.clone();
    let read = move |depth, problems: &mut Problems| match &fork {
        Some(fork) => Ok(vec![fork.read_alone(depth, problems)?]),
        None => file::read(&whole, depth, problems),
    };
    let mut stored = StoredSession::new(HARNESS, &log.id, &log.source, read);
    stored.subagent = log.id.starts_with("agent-");
    stored.alias = Some(log.source.stem()).filter(|name| *name != log.id);
    stored.modified = log.modified();
    stored
}

fn read_together(
    parent: &Log,
    forks: &[&Fork],
    depth: Depth,
    problems: &mut Problems,
) -> Result<Vec<Session>, Problem> {
    let logs = || [parent].into_iter().chain(forks.iter().map(|fork| &fork.log));
    let unparsed: Option<Vec<_>> = logs().map(|log| file::ruled_out(log, depth)).collect();
    if let Some(members) = unparsed {
        let mut holder = Session::new(HARNESS, &parent.id, parent.source.path());
        members.into_iter().for_each(|about| holder.add_fork(about, None));
        return Ok(vec![holder]);
    }
    let mut threads = Threads::new(parent);
    threads.main.expect_forks(forks.iter().filter_map(|fork| fork.point));
    // The forks of a file that cannot be opened can still be read, without their start.
    let read = threads.read(problems);
    problems.note(read);
    let (closed, sidechains) = threads.close(problems);
    let mut family = Family::new(closed);
    for fork in forks {
        let read = family.add(fork, problems);
        problems.note(read);
    }
    Ok([family.finish()].into_iter().chain(sidechains).collect())
}

impl Fork {
    fn of(log: &Log) -> Option<Self> {
        if !log.id.starts_with("agent-") {
            return None;
        }
        let opening = records::find(log.files().first()?, |record| {
            let record: Fields<'_> = record.parse()?;
            if !is_reference(&record) {
                return Ok(record.has("uuid").then_some(None));
            }
            let parent_id = String::from(record.text("parentSessionId").unwrap_or_default());
            let point = record.text("parentLastUuid").and_then(|uuid| Id::of(&uuid));
            Ok(Some(Some((parent_id, point))))
        });
        let (parent_id, point) = opening.ok()???;
        Some(Self { log: log.clone(), parent: log.near(&parent_id), parent_id, point })
    }

    fn read_alone(&self, depth: Depth, problems: &mut Problems) -> Result<Session, Problem> {
        if self.parent.iter().all(|parent| file::ruled_out(parent, depth).is_some())
            && let Some(session) = file::ruled_out(&self.log, depth)
        {
            return Ok(session);
        }
        let mut threads = Threads::new(self.parent.as_ref().unwrap_or(&self.log));
        if self.parent.is_some() {
            threads.main.expect_forks(self.point);
            threads.ends_at_fork = true;
            let read = threads.read(problems);
            problems.note(read);
        }
        let mut family = Family::new(threads.close(problems).0);
        family.add(self, problems)?;
        Ok(family.finish().into_last_fork())
    }
}

/// A parent, and the forks that have been read after it.
struct Family {
    holder: Session,
    /// What the parent left for its forks. Its session has gone into the holder.
    parent: Closed,
    /// How many of the holder's charges count its boundaries, and not those of one member.
    charges_taken: usize,
}

impl Family {
    fn new(mut parent: Closed) -> Self {
        let blank = || Session::new(HARNESS, &parent.session.id, &parent.session.source);
        let mut holder = blank();
        let stand_in = blank();
        holder.home.clone_from(&parent.session.home);
        let session = std::mem::replace(&mut parent.session, stand_in);
        holder.cwd.clone_from(&session.cwd);
        let mut family = Self { holder, parent, charges_taken: 0 };
        family.take_in(session, None, None);
        family
    }

    /// A fork that cannot be opened is still added, with nothing of its own.
    fn add(&mut self, fork: &Fork, problems: &mut Problems) -> Result<(), Problem> {
        let start = fork.point.and_then(|point| self.parent.starts.get(&point)).cloned();
        let mut about = Session::new(HARNESS, &fork.log.id, fork.log.source.path());
        about.parent = Some(fork.parent_id.clone());
        about.swap_text(&mut self.holder);
        let first_entry = about.entries.next_id();
        let main = Transcript::of_fork(about, start.as_deref(), &mut self.parent);
        let mut threads = Threads::with(&fork.log, main);
        let read = threads.read(problems);
        let (Closed { session, tools, .. }, _) = threads.close(problems);
        self.parent.tools = tools;
        let head = start.as_ref().and_then(|start| self.head_copy(start, &session, first_entry));
        self.take_in(session, head, start.and_then(|start| start.last_request));
        read
    }

    /// The parent's last boundary before the fork, followed by what the fork did.
    fn head_copy(&self, start: &Start, fork: &Session, first: EntryId) -> Option<Boundary> {
        let (position, mut sequel) = start.head.clone()?;
        let until_next =
            fork.boundaries.first().map_or(Some(&fork.live), |next| next.before.as_ref());
        let is_event = |&id: &EntryId| id >= first && fork.entries[id].role != Role::System;
        sequel.extend(until_next.iter().flat_map(|window| window.iter()).filter(is_event));
        let original = self.holder.boundaries[position].clone();
        Some(Boundary { inherited: true, followed: vec![sequel], ..original })
    }

    /// Moves a session's text, boundaries and requests to the holder, after those that it has.
    fn take_in(&mut self, mut about: Session, head: Option<Boundary>, mut request: Option<usize>) {
        let holder = &mut self.holder;
        holder.swap_text(&mut about);
        let inherited = head.is_some().then_some(holder.boundaries.len());
        holder.boundaries.extend(head);
        let offset = holder.boundaries.len();
        let moved = |position: Option<usize>| position.map(|local| local + offset).or(inherited);
        for mut boundary in std::mem::take(&mut about.boundaries) {
            boundary.previous =
                moved(boundary.previous.index()).map_or(boundary.previous, Previous::Boundary);
            holder.boundaries.push(boundary);
        }
        for usage in std::mem::take(&mut about.usage) {
            let earlier = request.replace(holder.forks.requests.len());
            holder.forks.requests.push((Usage { since: moved(usage.since), ..usage }, earlier));
        }
        for charge in &mut holder.charges[self.charges_taken..] {
            charge.set_boundaries_before(offset + charge.boundaries_before());
        }
        self.charges_taken = holder.charges.len();
        about.head = moved(about.head);
        holder.add_fork(about, request);
    }

    fn finish(mut self) -> Session {
        self.holder.tasks = self.parent.tools.into_tasks();
        self.holder
    }
}
