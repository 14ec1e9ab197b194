//! Why a call came to nothing, as tools word it.

/// How tools say that a path is not there, in lower case.
const MISSING: [&str; 11] = [
    "cannot find path",
    "cannot find the file",
    "cannot find the path",
    "directory not found",
    "does not exist",
    "doesn't exist",
    "enoent",
    "file not found",
    "filenotfound",
    "no such file",
    "path not found",
];

const UNREAD: [&str; 5] = [
    "has not been read",
    "must be read before",
    "must read file",
    "must read the file",
    "read the file first",
];

const TOO_LARGE: [&str; 3] = ["exceeds maximum allowed", "exceeds the maximum", "too large"];

const CANCELLED: [&str; 3] =
    ["cancelled: parallel tool call", "sibling tool call", "skipped due to queued user message"];

const DENIED: [&str; 3] = [
    "claude requested permissions to",
    "permission to use ",
    "has specified a rule which prevents",
];

/// Why a call came to nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The harness did not run it, because of another call or a new message.
    Cancelled,
    /// A permission setting forbade it, and the user was not asked.
    Denied,
    /// The harness edits only a file that it has shown since the last compaction.
    Unread,
    /// The file is too large to read at once.
    TooLarge,
    /// A path is not there.
    Missing,
}

impl Failure {
    /// What one line of an error says, if it is one of these.
    pub fn in_line(line: &str) -> Option<Self> {
        let line = line[..line.floor_char_boundary(1000)].to_lowercase();
        let says = |wordings: &[&str]| wordings.iter().any(|wording| line.contains(wording));
        if says(&CANCELLED) {
            Some(Self::Cancelled)
        } else if says(&DENIED) && !line.contains("user rejected") {
            Some(Self::Denied)
        } else if says(&UNREAD) {
            Some(Self::Unread)
        } else if says(&TOO_LARGE) {
            Some(Self::TooLarge)
        } else if says(&MISSING) && !line.contains("spawn ") {
            // What could not be spawned is the tool itself.
            Some(Self::Missing)
        } else {
            None
        }
    }

    /// What the first line of an error says.
    pub fn of(error: &str) -> Option<Self> {
        Self::in_line(error.trim_start().lines().next()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_told_by_its_first_line() {
        for (error, failure) in [
            ("Cancelled: parallel tool call Bash(make) errored", Some(Failure::Cancelled)),
            ("Permission to use Bash has been denied.", Some(Failure::Denied)),
            ("The user rejected permission to use this specific tool call.", None),
            ("You must read file a.rs before overwriting it.", Some(Failure::Unread)),
            ("cat: a.rs: No such file or directory", Some(Failure::Missing)),
            ("Error: spawn rg ENOENT", None),
            ("Exit code 1\nFile has not been read", None),
        ] {
            assert_eq!(Failure::of(error), failure, "{error}");
        }
    }
}
