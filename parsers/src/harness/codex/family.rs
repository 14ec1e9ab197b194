//! Finds the long lines of forks among a search's threads.
//!
//! A fork's history is in the files of all the threads that it descends from. Reading each fork
//! of a line by itself would cost the square of the line's length.

use std::collections::HashMap;
use std::sync::Arc;

use super::catalogue::Catalogue;
use super::thread::Thread;
use super::{HARNESS, plan};
use crate::format::FamilyReader;
use crate::problem::Problems;
use crate::{Depth, Session, StoredSession};

/// A family in which no thread has so many forebears is read a thread at a time, on all cores.
const DEEP: usize = 8;

#[derive(Debug)]
struct Family {
    /// Each after the one that it was forked from.
    threads: Vec<Arc<Thread>>,
    catalogue: Arc<Catalogue>,
}

impl FamilyReader for Family {
    fn size(&self) -> usize {
        self.threads.len()
    }

    fn read(&self) -> Option<Session> {
        let ((root, forks), mut problems) = (self.threads.split_first()?, Problems::default());
        let session = plan::read(root, forks, &self.catalogue, Depth::Boundaries, &mut problems);
        session.ok().filter(|_| problems.into_vec().is_empty())
    }
}

/// A session for each thread, which knows its family if it has one.
pub(super) fn sessions(threads: Vec<Thread>, catalogue: &Arc<Catalogue>) -> Vec<StoredSession> {
    let threads: Vec<_> = threads.into_iter().map(Arc::new).collect();
    let mut sessions: Vec<_> = threads.iter().map(|thread| stored(thread, catalogue)).collect();
    for places in deep_families(&threads, catalogue) {
        let threads = places.iter().map(|&place| Arc::clone(&threads[place])).collect();
        let family = Arc::new(Family { threads, catalogue: Arc::clone(catalogue) });
        for (number, place) in places.into_iter().enumerate() {
            sessions[place].family = Some((Arc::clone(&family) as _, number));
        }
    }
    sessions
}

fn stored(thread: &Arc<Thread>, catalogue: &Arc<Catalogue>) -> StoredSession {
    let (own, catalogue, live) = (Arc::clone(thread), Arc::clone(catalogue), &thread.live);
    let read = move |depth, problems: &mut _| {
        Ok(vec![plan::read(&own, &[], &catalogue, depth, problems)?])
    };
    let mut stored = StoredSession::new(HARNESS, &live.thread, &live.input, read);
    stored.subagent = live.header.subagent;
    stored
}

/// The places of each family's threads, a generation at a time.
fn deep_families(threads: &[Arc<Thread>], catalogue: &Catalogue) -> Vec<Vec<usize>> {
    let owners: HashMap<_, _> = (threads.iter().enumerate())
        .flat_map(|(place, thread)| thread.rollouts().map(move |own| (Arc::as_ptr(own), place)))
        .collect();
    // A thread belongs to its parent's family if only its first file leads out of it.
    let parent = |place: usize| {
        let thread = &threads[place];
        let mut bases = thread
            .rollouts()
            .map(|own| owners.get(&Arc::as_ptr(&catalogue.base_of(own)?)).copied());
        let parent = bases.next()?.filter(|&parent| parent != place)?;
        let (own, theirs) = (&thread.live, &threads[parent].live);
        let is_alike = own.root == theirs.root && own.header.cwd == theirs.header.cwd;
        (is_alike && !thread.is_copy && bases.all(|base| base == Some(place))).then_some(parent)
    };
    let (mut roots, mut forks) = (Vec::new(), vec![Vec::new(); threads.len()]);
    for place in 0..threads.len() {
        parent(place).map_or(&mut roots, |parent| &mut forks[parent]).push(place);
    }
    let family = |root: usize| {
        let next = |last: &Vec<usize>| {
            let next: Vec<_> = last.iter().flat_map(|&place| &forks[place]).copied().collect();
            (!next.is_empty()).then_some(next)
        };
        let generations: Vec<_> = std::iter::successors(Some(vec![root]), next).collect();
        (generations.len() > DEEP).then(|| generations.concat())
    };
    roots.into_iter().filter_map(family).collect()
}
