//! Places a call's relative paths in the folder that it ran in.
//!
//! Both kinds of separator count, since a store may be read on another system than wrote it.

const SEPARATORS: [char; 2] = ['/', '\\'];

pub(super) fn is_same(first: &str, second: &str) -> bool {
    first.trim_end_matches(SEPARATORS) == second.trim_end_matches(SEPARATORS)
}

/// The path as it is from outside the folder. An empty folder is the one that the call started in.
pub(super) fn placed(path: &str, folder: &str) -> String {
    if matches!(folder, "" | "." | "./") || !is_relative(path) {
        return path.to_owned();
    }
    let separator = if folder.contains('\\') { "\\" } else { "/" };
    let mut names: Vec<_> = folder.trim_end_matches(SEPARATORS).split(SEPARATORS).collect();
    for name in path.split(SEPARATORS) {
        let can_go_up =
            names.last().is_some_and(|last| is_relative(last) && !matches!(*last, "" | "." | ".."));
        match name {
            "" | "." => {}
            ".." if can_go_up => _ = names.pop(),
            name => names.push(name),
        }
    }
    names.join(separator)
}

fn is_relative(path: &str) -> bool {
    !path.starts_with(['/', '\\', '~', '$']) && path.as_bytes().get(1) != Some(&b':')
}
