//! Puts the worktrees of one repository together as a project.
//!
//! The folders may be on another machine, so nothing is looked up on disk. Two working directories
//! are one project if a store gives them the same repository, or if one lies where a well-known tool
//! puts the other's worktrees.

use std::collections::BTreeMap;

use crate::report::Session;

/// Folders in the user's home that hold a folder of worktrees for each repository.
const BY_REPOSITORY: [&str; 5] = [
    "/.claude-worktrees/",
    "/.cursor/worktrees/",
    "/.grok/worktrees/",
    "/conductor/workspaces/",
    "/opencode/worktree/",
];
/// Codex has a folder for each worktree here, and the repository's name within that.
const BY_WORKTREE: &str = "/.codex/worktrees/";
/// What follows a repository's path in that of a worktree which lies in it or beside it.
const NEARBY: [&str; 5] = [
    "/.claude/worktrees/",
    "/.gemini/worktrees/",
    "/.qwen/worktrees/",
    "/.worktrees/",
    ".worktrees/",
];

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
    pub fn new(sessions: &[Session]) -> Self {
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

/// The folder that stands for a working directory and for the other worktrees beside it.
fn folder(cwd: &str) -> Tie {
    // Both separators have one byte, so an offset in this is one in `cwd` too.
    let path = cwd.replace('\\', "/");
    let after = |marker: &str| Some(path.find(marker)? + marker.len());
    let name_end = |start: usize| path[start..].find('/').map_or(path.len(), |end| start + end);
    if let Some(start) = BY_REPOSITORY.into_iter().find_map(after) {
        return Tie::Worktrees(cwd[..name_end(start)].to_owned());
    }
    if let Some(start) = after(BY_WORKTREE).filter(|&start| name_end(start) < path.len()) {
        let name = name_end(start)..name_end(name_end(start) + 1);
        return Tie::Worktrees(format!("{}*{}", &cwd[..start], &cwd[name]));
    }
    let end = NEARBY.iter().filter_map(|marker| path.find(marker)).min().filter(|&end| end > 0);
    let checkout = &cwd[..end.unwrap_or(cwd.len())];
    Tie::Checkout(checkout.len(), checkout.to_owned())
}
