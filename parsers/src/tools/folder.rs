//! Places a call's relative paths in the folder that it ran in.
//!
//! Both kinds of separator count, since a store may be read on another system than wrote it.

const SEPARATORS: [char; 2] = ['/', '\\'];

pub(super) fn is_same(first: &str, second: &str) -> bool {
    first.trim_end_matches(SEPARATORS) == second.trim_end_matches(SEPARATORS)
}

pub(super) fn place_in(folder: &str, paths: &mut [String]) {
    let folder = folder.trim_end_matches(SEPARATORS);
    if matches!(folder, "" | ".") {
        return;
    }
    let separator = if folder.contains('\\') { '\\' } else { '/' };
    for path in paths.iter_mut().filter(|path| is_relative(path)) {
        *path = format!("{folder}{separator}{}", path.trim_start_matches("./"));
    }
}

fn is_relative(path: &str) -> bool {
    !path.starts_with(['/', '\\', '~', '$']) && path.as_bytes().get(1) != Some(&b':')
}
