//! Says why a repository has no revision of some name, and what would get it.

use super::Git;

/// The length of a SHA-1 in hex. A remote is asked for a commit only by its whole id.
const SHORTEST_WHOLE_ID: usize = 40;

impl Git {
    /// Why one end of a range cannot be found, if it cannot.
    pub(super) fn missing_end(&self, range: &str) -> Option<String> {
        let (from, to) = range.split_once("...").or(range.split_once("..")).unwrap_or((range, ""));
        let is_missing = |end: &&str| !end.is_empty() && self.resolve(end).is_none();
        [from, to].into_iter().find(is_missing).map(|end| self.why_missing(end))
    }

    pub(super) fn why_missing(&self, revision: &str) -> String {
        format!("the repository has no revision `{revision}`; {}", self.step_towards(revision))
    }

    fn step_towards(&self, revision: &str) -> String {
        let name = revision.split(['~', '^']).next().unwrap_or(revision);
        if self.resolve(name).is_some() {
            let answer = self.run(&["rev-parse", "--is-shallow-repository"]).unwrap_or_default();
            return match answer.trim() {
                "true" => "the clone is shallow, so run `git fetch --unshallow`".into(),
                _ => format!("`{name}` has no such ancestor"),
            };
        }
        if self.resolve(&format!("origin/{name}")).is_some() {
            return format!("it has `origin/{name}`");
        }
        if name.len() >= SHORTEST_WHOLE_ID && name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return format!("if the commit was pushed, run `git fetch origin {name}`");
        }
        let remotes = self.run(&["remote"]).unwrap_or_default();
        let fetch = match name.split_once('/') {
            Some((remote, branch)) if remotes.lines().any(|known| known == remote) => {
                format!("{remote} {branch}:refs/remotes/{name}")
            }
            _ => format!("origin {name}:{name}"),
        };
        format!("if it is a branch, run `git fetch {fetch}`")
    }
}
