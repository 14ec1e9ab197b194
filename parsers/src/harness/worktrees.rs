//! Where harnesses and their launchers put a repository's worktrees.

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

/// The folder that stands for a working directory and for the other worktrees beside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProjectFolder {
    /// The directory itself, or the checkout that it is a worktree of.
    Checkout(String),
    /// A tool's folder for the worktrees of a repository that lies elsewhere.
    Worktrees(String),
}

impl ProjectFolder {
    /// It goes by the path alone, which may be another machine's.
    pub fn of(cwd: &str) -> Self {
        // Both separators have one byte, so an offset in this is one in `cwd` too.
        let path = cwd.replace('\\', "/");
        let after = |marker: &str| Some(path.find(marker)? + marker.len());
        let name_end = |start: usize| path[start..].find('/').map_or(path.len(), |end| start + end);
        if let Some(start) = BY_REPOSITORY.into_iter().find_map(after) {
            return Self::Worktrees(cwd[..name_end(start)].to_owned());
        }
        if let Some(start) = after(BY_WORKTREE).filter(|&start| name_end(start) < path.len()) {
            let name = name_end(start)..name_end(name_end(start) + 1);
            return Self::Worktrees(format!("{}*{}", &cwd[..start], &cwd[name]));
        }
        let end = NEARBY.iter().filter_map(|marker| path.find(marker)).min().filter(|&end| end > 0);
        let checkout = &cwd[..end.unwrap_or(cwd.len())];
        Self::Checkout(checkout.to_owned())
    }
}
