//! Finds the stores under some paths and lists their sessions.

mod recognise;
mod search;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use self::recognise::Outcome;
use self::search::Search;
use crate::harness::FORMATS;
use crate::problem::Problems;
use crate::{Harness, Problem, StoredSession};

/// What a search found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Discovery {
    /// The sessions, sorted by harness, source and id.
    pub sessions: Vec<StoredSession>,
    /// How many files in the folders were no store.
    pub passed_over: usize,
    /// The paths that could not be searched or read.
    pub problems: Vec<Problem>,
}

/// Finds the sessions of those harnesses under those paths.
///
/// A path may be a file, a session's folder, a store or any folder above one; `-` is standard
/// input. Hidden folders are searched and links are followed, except to a folder above the link.
/// A file that is no store is counted when it is met in a folder, and is a problem when it is named.
/// What several paths lead to counts once.
pub fn discover(paths: &[impl AsRef<Path>], harnesses: &[Harness]) -> Discovery {
    let (mut search, mut named) = (Search::default(), HashSet::new());
    for path in paths.iter().map(AsRef::as_ref).filter(|&path| named.insert(path)) {
        search.named(path);
    }
    let (mut stores, mut problems, mut passed_over) = (Vec::new(), Problems::default(), 0);
    let (mut seen, mut reported) = (HashSet::new(), BTreeSet::new());
    for outcome in search.finish() {
        match outcome {
            Outcome::Found(harness, store) => {
                if seen.insert(store.source().real().unwrap_or_else(|| store.source().clone())) {
                    stores.push((harness, store));
                }
            }
            Outcome::NoStore => passed_over += 1,
            Outcome::Failed(Some(harness), _) if !harnesses.contains(&harness) => {}
            Outcome::Failed(_, problem) => {
                if reported.insert(problem.clone()) {
                    problems.push(problem);
                }
            }
        }
    }
    stores.sort_by(|(_, a), (_, b)| a.source().cmp(b.source()));
    let mut sessions = Vec::new();
    for format in FORMATS.iter().filter(|format| harnesses.contains(&format.harness())) {
        let own = stores.extract_if(.., |(harness, _)| *harness == format.harness());
        sessions.extend(format.sessions(own.map(|(_, store)| store).collect(), &mut problems));
    }
    sessions.sort_by(|a, b| (a.harness, &a.source, &a.id).cmp(&(b.harness, &b.source, &b.id)));
    Discovery { sessions, passed_over, problems: problems.into_vec() }
}
