//! Puts the worktrees of one repository together as a project.
//!
//! The folders may be on another machine, so nothing is looked up on disk. Two working directories
//! are one project if a store gives them the same repository, or if one lies where a well-known tool
//! puts the other's worktrees.

use std::collections::BTreeMap;

use compaudit_parsers::ProjectFolder;

use crate::report::Session;

/// What sessions can have in common. The least one of a project gives it its name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Tie {
    /// A checkout, after the length of its path.
    Checkout(usize, String),
    /// A tool's folder for the worktrees of a repository that lies elsewhere.
    Worktrees(String),
    Repository(String),
}

impl Tie {
    fn into_name(self) -> String {
        let (Self::Checkout(_, name) | Self::Worktrees(name) | Self::Repository(name)) = self;
        name
    }
}

/// The working directory or, if it is a worktree, the folder that is named after its repository.
pub(crate) fn project_folder(cwd: &str) -> String {
    folder(cwd).into_name()
}

/// Each tie points to a lesser one of the same project.
pub(super) struct Projects(BTreeMap<Tie, Tie>);

impl Projects {
    pub fn new<'a>(sessions: impl IntoIterator<Item = &'a Session>) -> Self {
        let mut projects = Self(BTreeMap::new());
        for session in sessions {
            if let Some((cwd, repository)) = session.cwd.as_ref().zip(session.repository.clone()) {
                let (a, b) =
                    (projects.least(folder(cwd)), projects.least(Tie::Repository(repository)));
                if a != b {
                    projects.0.insert(a.clone().max(b.clone()), a.min(b));
                }
            }
        }
        projects
    }

    pub fn name(&self, session: &Session) -> Option<String> {
        Some(self.least(folder(session.cwd.as_ref()?)).into_name())
    }

    fn least(&self, mut tie: Tie) -> Tie {
        while let Some(lesser) = self.0.get(&tie) {
            tie = lesser.clone();
        }
        tie
    }
}

fn folder(cwd: &str) -> Tie {
    match ProjectFolder::of(cwd) {
        ProjectFolder::Checkout(path) => Tie::Checkout(path.len(), path),
        ProjectFolder::Worktrees(path) => Tie::Worktrees(path),
    }
}
