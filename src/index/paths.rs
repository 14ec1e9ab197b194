//! One spelling for all the ways to write a path in a session.

use crate::identifier::path::base_name;

/// A session's working directory and home folder. Nothing here looks at a file system: transcripts
/// come from other machines.
#[derive(Debug)]
pub(crate) struct Paths {
    cwd: Option<String>,
    home: Option<String>,
}

impl Paths {
    pub fn new(cwd: Option<&str>) -> Self {
        let cwd = cwd.map(tidy);
        let home = cwd.as_deref().and_then(home_of).map(str::to_owned);
        Self { cwd, home }
    }

    /// The path from the root where that can be told, with `/` and without `.` and `..`.
    pub fn whole(&self, path: &str) -> String {
        let base = match path.strip_prefix('~') {
            Some(rest) if rest.starts_with(['/', '\\']) => {
                self.home.as_ref().map(|home| (home, rest))
            }
            _ if is_rooted(path) => None,
            _ => self.cwd.as_ref().map(|cwd| (cwd, path)),
        };
        base.map_or_else(|| tidy(path), |(base, rest)| tidy(&[base, "/", rest].concat()))
    }

    /// Whether a [`whole`](Self::whole) path is under the working directory, or may be.
    pub fn is_local(&self, whole: &str) -> bool {
        let below = |cwd: &String| {
            whole.strip_prefix(cwd.trim_end_matches('/')).is_some_and(|rest| rest.starts_with('/'))
        };
        self.cwd.as_ref().is_none_or(below)
    }
}

pub(crate) fn is_rooted(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\' | b'~', ..] | [_, b':', ..])
}

/// The path with `/` for every separator, and without `.` and `..` where they can be resolved.
pub(crate) fn tidy(path: &str) -> String {
    if is_tidy(path) {
        return path.to_owned();
    }
    let mut tidy = String::with_capacity(path.len());
    if path.starts_with(['/', '\\']) {
        tidy.push('/');
    }
    let root = tidy.len();
    for name in path.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." if !matches!(base_name(&tidy), "" | "..") => {
                tidy.truncate(tidy.rfind('/').unwrap_or(0).max(root));
            }
            name if tidy.len() == root => tidy.push_str(name),
            name => tidy.extend(["/", name]),
        }
    }
    tidy
}

/// Whether [`tidy`] plainly has nothing to do, as for most paths.
fn is_tidy(path: &str) -> bool {
    let bytes = path.as_bytes();
    // With no early exit, this loop is vectorised.
    let pairs = bytes.iter().zip(bytes.iter().skip(1));
    let odd = pairs.fold(false, |odd, (&a, &b)| {
        odd | (a == b'\\') | (b == b'/') & ((a == b'/') | (a == b'.'))
    });
    !odd && !path.ends_with(['/', '\\', '.'])
}

/// No store records the home folder, but a working directory under it gives it away.
fn home_of(cwd: &str) -> Option<&str> {
    let rest = cwd.get(1..).and_then(|rest| rest.strip_prefix(':')).unwrap_or(cwd);
    let below = ["/home/", "/Users/"].iter().find_map(|homes| rest.strip_prefix(homes));
    let below = below
        .or_else(|| rest.strip_prefix('/').filter(|rest| rest.split('/').next() == Some("root")))?;
    Some(&cwd[..cwd.len() - below.len() + below.find('/').unwrap_or(below.len())])
}
