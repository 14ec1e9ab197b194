//! Finds the stores under some paths and lists their sessions.

mod checkpoints;
mod commits;
mod content;
mod entire;
mod family;
mod foreign;
mod joined;
mod known;
mod outcome;
mod recognise;
mod submodules;
mod unread;
mod versions;
mod walk;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use rayon::prelude::*;

pub use self::family::Family;
use self::outcome::{Outcome, Reason};
use self::walk::{Exclusion, Walk};
use crate::format::{Store, Uncheckable};
use crate::harness::FORMATS;
use crate::problem::Problems;
use crate::source::Source;
use crate::{Git, Harness, Place, Problem, StoredSession, Unchecked};

/// What a search found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Discovery {
    /// The sessions, sorted by harness, source and id.
    pub sessions: Vec<StoredSession>,
    /// How many files in the folders were no store, or were excluded.
    pub passed_over: usize,
    /// The conversations that cannot be checked, sorted by source.
    pub unchecked: Vec<Unchecked>,
    /// The paths that could not be searched or read.
    pub problems: Vec<Problem>,
}

impl Discovery {
    fn pass_over(&mut self, file: impl AsRef<Path>, reason: &Reason) {
        reason.log(file);
        self.passed_over += 1;
    }

    fn append(&mut self, other: Self) {
        self.sessions.extend(other.sessions);
        self.passed_over += other.passed_over;
        self.unchecked.extend(other.unchecked);
        self.problems.extend(other.problems);
    }

    fn sort(&mut self) {
        (self.sessions)
            .sort_by(|a, b| (a.harness, &a.source, &a.id).cmp(&(b.harness, &b.source, &b.id)));
        self.unchecked.sort();
        self.unchecked.dedup();
    }
}

/// Finds the sessions of those harnesses under those paths.
///
/// A path may be a file, a session's folder, a store, any folder above one, or a zip or tar archive
/// of any of these; `-` is standard input. Hidden folders are searched and links are followed, except
/// to a folder above the link. A file that is no store is counted when it is met in a folder, and is
/// a problem when it is named. What several paths lead to counts once.
pub fn discover(paths: &[impl AsRef<Path>], harnesses: &[Harness]) -> Discovery {
    Search::new(harnesses).find(paths, &[])
}

/// A search that can also read git, and leave paths out. [`discover`] is its plainest use.
pub struct Search<'a> {
    harnesses: &'a [Harness],
    is_excluded: Exclusion<'a>,
}

impl<'a> Search<'a> {
    /// A search for the sessions of those harnesses.
    pub fn new(harnesses: &'a [Harness]) -> Self {
        Self { harnesses, is_excluded: &|_| false }
    }

    /// Leaves out each file and folder that the function picks. For one in an archive or a git tree
    /// it is asked twice: of its location, and of its path within that.
    pub fn excluding(self, is_excluded: &'a (dyn Fn(&Path) -> bool + Sync)) -> Self {
        Self { is_excluded, ..self }
    }

    /// Searches paths as [`discover`] does, and git trees, each named as `REV` or `REV:PATH`.
    pub fn find(&self, paths: &[impl AsRef<Path>], trees: &[(&Git, &str)]) -> Discovery {
        let (mut walk, mut named) = (self.walk(), HashSet::new());
        for path in paths.iter().map(AsRef::as_ref).filter(|&path| named.insert(path)) {
            walk.named(&Source::new(path));
        }
        for (git, name) in trees {
            match git.named(name) {
                Ok(tree) => walk.named(&tree),
                Err(problem) => walk.fail(problem),
            }
        }
        self.list(walk.finish().outcomes)
    }

    fn walk(&self) -> Walk<'a> {
        Walk::new(self.is_excluded)
    }

    /// Has each harness list the sessions in its stores.
    fn list(&self, mut outcomes: Vec<Outcome>) -> Discovery {
        let (mut found, mut stores, mut problems) =
            (Discovery::default(), Vec::new(), Problems::default());
        let (mut seen, mut reported) = (HashSet::new(), BTreeSet::new());
        let mut is_new = |source: &Source| {
            let is_new = seen.insert(source.real().unwrap_or(source.clone()));
            if !is_new {
                Reason::Met.log(source);
            }
            is_new
        };
        outcomes.retain(|outcome| match outcome {
            Outcome::Found(_, store) => is_new(store.source()),
            Outcome::Unchecked(_, file, _) => is_new(file),
            _ => true,
        });
        let outcomes: Vec<_> = outcomes.into_par_iter().flat_map_iter(joined::apart).collect();
        let is_narrowed = !Harness::all().iter().all(|harness| self.harnesses.contains(harness));
        let has_stores = outcomes.iter().any(|outcome| matches!(outcome, Outcome::Found(..)));
        for outcome in outcomes {
            match outcome {
                Outcome::Found(harness, store) if self.harnesses.contains(&harness) => {
                    let by = match store {
                        Store::File(_) => "records",
                        Store::Folder(_) => "files",
                        Store::Database(_) => "tables",
                    };
                    log::debug!(
                        "{}: taken: it has {harness}'s {by}",
                        store.source().path().display()
                    );
                    stores.push((harness, store));
                }
                Outcome::Found(_, store) => Reason::OtherHarness.log(store.source()),
                Outcome::PassedOver(file, reason) => found.pass_over(file, &reason),
                Outcome::Failed(Some(harness), problem) if !self.harnesses.contains(&harness) => {
                    Reason::OtherHarness.log(problem.source);
                }
                Outcome::Unchecked(Some(harness), file, _)
                    if !self.harnesses.contains(&harness) =>
                {
                    Reason::OtherHarness.log(file);
                }
                Outcome::Unchecked(None, file, _) if is_narrowed => {
                    found.pass_over(file, &Reason::OtherHarness);
                }
                Outcome::Unchecked(_, file, Uncheckable { kind, advice }) => {
                    log::debug!("{}: not checked: it is {kind}", file.path().display());
                    found.unchecked.push(Unchecked {
                        source: file.path().into(),
                        place: Place::File,
                        kind,
                        advice,
                    });
                }
                Outcome::Barred(problem) if has_stores => {
                    found.pass_over(problem.source, &Reason::Barred);
                }
                Outcome::Failed(_, problem) | Outcome::Barred(problem)
                    if reported.insert(problem.clone()) =>
                {
                    problems.push(problem);
                }
                // It was met before, or is an archive, whose members stand for it.
                _ => {}
            }
        }
        stores.sort_by(|(_, a), (_, b)| a.source().cmp(b.source()));
        for format in FORMATS.iter().filter(|format| self.harnesses.contains(&format.harness())) {
            let own = stores.extract_if(.., |(harness, _)| *harness == format.harness());
            let own = own.map(|(_, store)| store).collect();
            found.sessions.extend(format.sessions(own, &mut problems));
        }
        found.unchecked.append(&mut problems.unchecked);
        found.sort();
        Discovery { problems: problems.into_vec(), ..found }
    }
}
