//! Follows a range of commits into the submodules that it moved.

use std::path::{Path, PathBuf};

use super::{Discovery, Search};
use crate::format::Uncheckable;
use crate::source::{Commit, Source};
use crate::{Culprit, Git, Problem};

pub(super) const NOT_ENTERED: Uncheckable = Uncheckable {
    kind: "a submodule",
    advice: "its files are in another repository; name that with --repo, or exclude it",
};

pub(super) const NOT_FETCHED: Uncheckable = Uncheckable {
    kind: "a submodule",
    advice: "its commits are not here; run `git submodule update --init --no-recommend-shallow`, \
             and `git fetch --unshallow` in it if it is shallow, or exclude it",
};

impl Search<'_> {
    /// What the commit brought by moving the submodule. `None` if that is not checked out, or lacks
    /// the commit that it was moved from or to.
    pub(super) fn in_submodule(
        &self,
        git: &Git,
        commit: &Commit,
        link: &Source,
    ) -> Option<Discovery> {
        let inner = git.submodule(link.inner_path())?;
        let to = link.submodule_commit()?;
        inner.tree(&to)?;
        let parent = commit.parents.first().and_then(|id| git.tree(id));
        match parent.and_then(|tree| tree.join(link.inner_path()).submodule_commit()) {
            Some(from) => {
                inner.tree(&from)?;
                Some(self.commits(&inner, &format!("{from}..{to}"), &[]))
            }
            None => Some(self.find(&[] as &[&Path], &[(&inner, Commit::shortened(&to))])),
        }
    }
}

/// A submodule that was asked for by its path holds what is to be checked.
pub(super) fn asked_for(link: &Source, paths: &[PathBuf]) -> Option<Problem> {
    let names_it = |path: &PathBuf| {
        path.file_name().is_some_and(|name| Some(name) == link.inner_path().file_name())
    };
    let cause = format!("{}: {}", NOT_FETCHED.kind, NOT_FETCHED.advice);
    paths
        .iter()
        .any(names_it)
        .then(|| Problem::incomplete(link, cause).blaming(Culprit::Repository))
}
