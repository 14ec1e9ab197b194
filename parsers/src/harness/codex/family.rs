//! Which of a search's threads continue which.
//!
//! A fork's history is in the files of all the threads that it descends from.

use std::collections::HashMap;
use std::sync::Arc;

use super::catalogue::Catalogue;
use super::thread::Thread;
use super::{HARNESS, plan};
use crate::StoredSession;
use crate::format::Kinship;

/// A session for each thread, which knows its relatives.
pub(super) fn sessions(threads: Vec<Thread>, catalogue: Arc<Catalogue>) -> Vec<StoredSession> {
    let threads: Vec<_> = threads.into_iter().map(Arc::new).collect();
    let mut sessions: Vec<_> = threads.iter().map(|thread| stored(thread, &catalogue)).collect();
    let parents = parents(&threads, &catalogue);
    let reader = move |numbers: &[usize], depth, problems: &mut _| {
        let family: Vec<_> = numbers.iter().map(|&number| &*threads[number]).collect();
        Ok(vec![plan::read(&family, &catalogue, depth, problems)?])
    };
    Kinship { parents, reader: Box::new(reader) }.attach(&mut sessions);
    sessions
}

fn stored(thread: &Arc<Thread>, catalogue: &Arc<Catalogue>) -> StoredSession {
    let live = &thread.live;
    let thread = Arc::clone(thread);
    let catalogue = Arc::clone(catalogue);
    let read = move |depth, problems: &mut _| {
        Ok(vec![plan::read(&[&thread], &catalogue, depth, problems)?])
    };
    let mut stored = StoredSession::new(HARNESS, &live.thread, &live.input, read);
    stored.subagent = live.header.subagent;
    stored
}

/// A thread is read with its parent if only its first file leads out of it, and if it works in the
/// same folder, since that decides what the relative paths of the shared history mean.
fn parents(threads: &[Arc<Thread>], catalogue: &Catalogue) -> Vec<Option<usize>> {
    let mut owners = HashMap::new();
    for (number, thread) in threads.iter().enumerate() {
        owners.extend(thread.rollouts().map(|rollout| (Arc::as_ptr(rollout), number)));
    }
    let parent = |(number, thread): (usize, &Arc<Thread>)| {
        let owner_of_base = |rollout: &Arc<_>| {
            let base = catalogue.base_of(rollout)?;
            owners.get(&Arc::as_ptr(&base)).copied()
        };
        let mut bases = thread.rollouts().map(owner_of_base);
        let parent = bases.next()?.filter(|&parent| parent != number)?;
        let is_alike = thread.live.header.cwd == threads[parent].live.header.cwd;
        (is_alike && bases.all(|base| base == Some(number))).then_some(parent)
    };
    threads.iter().enumerate().map(parent).collect()
}
