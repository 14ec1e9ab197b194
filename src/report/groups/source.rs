//! Tells which of the places that a scan was given a session came from.

use std::collections::BTreeSet;

/// `!` ends the name of an archive, and `:` that of a git revision.
const SEPARATORS: [char; 4] = ['/', '\\', '!', ':'];

pub(super) struct Places(BTreeSet<String>);

impl Places {
    pub fn new(paths: &[String]) -> Self {
        Self(paths.iter().map(|path| key(path.trim_end_matches(SEPARATORS))).collect())
    }

    /// The longest place that holds the session's store, or else the store itself. One place would
    /// make one group, so then each file or folder directly in it makes its own.
    pub fn name<'s>(&self, source: &'s str) -> &'s str {
        let mut ends =
            [source.len()].into_iter().chain(source.rmatch_indices(SEPARATORS).map(|at| at.0));
        let Some(mut end) = ends.find(|&end| self.0.contains(&key(&source[..end]))) else {
            return source;
        };
        if self.0.len() == 1 {
            let rest = source[end..].trim_start_matches(SEPARATORS);
            end = source.len() - rest.len() + rest.find(['/', '\\', '!']).unwrap_or(rest.len());
        }
        &source[..end]
    }
}

/// The same for either separator, since a path that was typed on Windows is reported with `/`.
fn key(path: &str) -> String {
    path.replace('\\', "/")
}
