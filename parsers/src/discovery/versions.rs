//! The versions that one store has in a range of commits.
//!
//! A store mostly grows, and its newest version is then enough. But a later run may have overwritten
//! it, even under the same session id, so an older version is read if it has anything of its own.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use super::outcome::{Outcome, Reason};
use crate::format::Store;
use crate::read::text::digest;
use crate::source::Commit;
use crate::{Boundary, Depth, Git, Role, Session, StoredSession};

/// The order of a range's commits by their names in a location, the newest being 0.
pub(super) struct Versions(HashMap<String, usize>);

impl Versions {
    pub fn of(git: &Git, commits: &[Commit]) -> Self {
        Self(commits.iter().map(|commit| git.shown(commit.short_id())).zip(0..).collect())
    }

    /// The age of the commit that a location is in, and the path there.
    pub fn split(&self, location: &Path) -> Option<(usize, String)> {
        let location = location.to_string_lossy();
        let (commit, path) = location.split_once(':')?;
        Some((*self.0.get(commit)?, path.to_owned()))
    }

    /// Sorts outcomes into rounds, newest first, so that no round has a store twice: a harness would
    /// take the two for copies, or for parts of one session. A file that only grew is in the first alone.
    pub fn rounds(&self, outcomes: Vec<Outcome>) -> Vec<Vec<Outcome>> {
        let (histories, others) = self.histories(outcomes, |outcome| match outcome {
            Outcome::Found(_, store) => Some((store.source().path(), ())),
            _ => None,
        });
        let histories: Vec<_> = histories.into_par_iter().map(without_beginnings).collect();
        let mut rounds = vec![others];
        for history in histories {
            rounds.resize_with(rounds.len().max(history.len()), Vec::new);
            rounds.iter_mut().zip(history).for_each(|(round, version)| round.push(version));
        }
        rounds
    }

    /// Leaves out each version of a session whose boundaries are all in newer ones.
    pub fn distinct(&self, sessions: Vec<StoredSession>) -> Vec<StoredSession> {
        let (histories, mut kept) =
            self.histories(sessions, |stored| Some((&stored.source, stored.id.clone())));
        kept.par_extend(histories.into_par_iter().flat_map_iter(with_own_boundaries));
        kept
    }

    /// The items that share a path and a name, each list newest first; and those in no commit.
    fn histories<T, N: Ord>(
        &self,
        items: Vec<T>,
        identify: impl Fn(&T) -> Option<(&Path, N)>,
    ) -> (Vec<Vec<T>>, Vec<T>) {
        let mut histories = BTreeMap::<_, Vec<_>>::new();
        let mut others = Vec::new();
        for item in items {
            let version =
                identify(&item).and_then(|(place, name)| Some((self.split(place)?, name)));
            match version {
                Some(((age, path), name)) => {
                    histories.entry((path, name)).or_default().push((age, item));
                }
                None => others.push(item),
            }
        }
        let sorted = |mut history: Vec<(usize, T)>| {
            history.sort_by_key(|&(age, _)| age);
            history.into_iter().map(|(_, item)| item).collect()
        };
        (histories.into_values().map(sorted).collect(), others)
    }
}

/// Leaves out each file with which the next newer version starts.
fn without_beginnings(history: Vec<Outcome>) -> Vec<Outcome> {
    let is_beginning = |pair: &[Outcome]| match pair {
        [Outcome::Found(_, Store::File(newer)), Outcome::Found(_, Store::File(older))]
            if newer.starts_with(older) =>
        {
            Reason::Superseded.log(older);
            true
        }
        _ => false,
    };
    let mut are_beginnings = vec![false];
    are_beginnings.par_extend(history.par_windows(2).map(is_beginning));
    let judged = history.into_iter().zip(are_beginnings);
    judged.filter(|(_, is_beginning)| !is_beginning).map(|(version, _)| version).collect()
}

fn with_own_boundaries(history: Vec<StoredSession>) -> Vec<StoredSession> {
    if history.len() == 1 {
        return history;
    }
    let boundaries: Vec<_> = history.par_iter().map(wordings).collect();
    let mut seen = HashSet::new();
    let mut kept = Vec::new();
    for (stored, wordings) in history.into_iter().zip(boundaries) {
        let known = seen.len();
        seen.extend(wordings);
        if kept.is_empty() || seen.len() > known {
            kept.push(stored);
        } else {
            Reason::Superseded.log(&stored.source);
        }
    }
    kept
}

/// A digest of each boundary's key and summary.
fn wordings(stored: &StoredSession) -> Vec<String> {
    let wording = |session: &Session, boundary: &Boundary| {
        let added = boundary.change.added.iter();
        let summary = added.filter(|&id| session.entries[id].role == Role::Summary);
        let texts: Vec<_> = summary.map(|id| session.entries.text(id)).collect();
        digest(texts.iter().map(|text| &**text).chain([&*boundary.key]))
    };
    let mut wordings = Vec::new();
    for session in &stored.read(Depth::Boundaries).sessions {
        wordings.extend(session.boundaries.iter().map(|boundary| wording(session, boundary)));
    }
    wordings
}
