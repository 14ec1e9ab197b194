//! Tells the paths that would only take up an agent's attention.

use compaudit_parsers::{Action, Entries, EntryId, Role, Window};
use rustc_hash::FxHashSet;

use crate::identifier::path::{base_name, from_cwd};
use crate::index::Index;
use crate::index::paths::is_rooted;
use crate::report::File;

const SYSTEM: [&str; 19] = [
    "/Applications/",
    "/Library/",
    "/System/",
    "/bin/",
    "/dev/",
    "/etc/",
    "/lib/",
    "/lib64/",
    "/nix/",
    "/opt/homebrew/",
    "/private/",
    "/proc/",
    "/run/",
    "/sbin/",
    "/sys/",
    "/usr/",
    "/var/",
    ":/Program Files",
    ":/Windows/",
];

/// Folders that tools fill, wherever they are.
const GENERATED: [&str; 15] = [
    ".cache",
    ".cargo",
    ".git",
    ".gradle",
    ".next",
    ".pytest_cache",
    ".rustup",
    ".venv",
    "__pycache__",
    "dist",
    "node_modules",
    "obj",
    "site-packages",
    "target",
    "tool-results",
];

/// Folders that hold a build's output at the top of a project, and may hold source further down.
const GENERATED_AT_TOP: [&str; 4] = ["build", "coverage", "out", "venv"];

/// Whether a path is a build's output, a dependency's or the system's.
pub(super) fn is_machinery(path: &str, index: &Index<'_>) -> bool {
    let whole = index.paths.whole(path);
    let cwd = index.session.cwd.as_deref().map(|cwd| index.paths.whole(cwd));
    let local = from_cwd(&whole, cwd.as_deref());
    let at_top = local.split('/').next().is_some_and(|top| GENERATED_AT_TOP.contains(&top));
    let drive = local.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(local);
    let is_system = is_rooted(local) && SYSTEM.iter().any(|folder| drive.starts_with(folder));
    let ending = base_name(local).rsplit_once('.').map(|(_, ending)| ending);
    let is_compiled = matches!(ending, Some("class" | "o" | "pyc" | "rlib" | "rmeta" | "so"));
    at_top || is_system || is_compiled || local.split('/').any(|name| GENERATED.contains(&name))
}

/// For each file, whether the agent only looked at it and it is machinery, a folder, or the end of
/// another file's path, as a shell in a subfolder writes it.
pub(super) fn among(files: &[File], index: &Index<'_>) -> Vec<bool> {
    let whole = |path: &str| index.paths.whole(path);
    let inside_cwd = index.session.cwd.as_deref().map(|cwd| whole(cwd) + "/");
    let wholes: Vec<_> = files.iter().map(|file| whole(&file.path)).collect();
    let folders = wholes.iter().chain(&inside_cwd).flat_map(|path| splits(path));
    let folders: FxHashSet<_> = folders.map(|(folder, _)| folder).collect();
    let local = files.iter().zip(&wholes).filter(|(file, _)| is_rooted(&file.path));
    let local = local.filter_map(|(_, path)| path.strip_prefix(inside_cwd.as_deref()?));
    let ends = local.flat_map(splits).map(|(_, end)| end);
    let ends: FxHashSet<_> = ends.filter(|end| end.contains('/')).collect();
    let is_noise = |(file, whole): (&File, &String)| {
        let is_another = folders.contains(&**whole) || ends.contains(&*file.path);
        file.edits == 0 && (is_another || is_machinery(&file.path, index))
    };
    files.iter().zip(&wholes).map(is_noise).collect()
}

/// What stands before and after each `/`.
pub(super) fn splits(path: &str) -> impl Iterator<Item = (&str, &str)> {
    path.match_indices('/').map(|(at, _)| (&path[..at], &path[at + 1..]))
}

/// The identifiers that stood nowhere but in the contents of files other than Markdown, as an import or a test's
/// example does. Reading the file brings them back.
pub(super) fn only_in_files<'a>(before: &Window, index: &'a Index<'_>) -> FxHashSet<&'a str> {
    let texts = |in_files: bool| {
        let entries = &index.session.entries;
        let own = before.iter().filter(move |&id| holds_a_file(entries, id) == in_files);
        own.flat_map(|id| index.counted(id)).map(|noted| index.catalog.text(noted.symbol))
    };
    let elsewhere: FxHashSet<_> = texts(false).collect();
    texts(true).filter(|text| !elsewhere.contains(text)).collect()
}

fn holds_a_file(entries: &Entries, id: EntryId) -> bool {
    let answered = entries[id].answers();
    let Some(call) = entries[answered.unwrap_or(id)].call() else {
        return matches!(entries[id].role, Role::File(_));
    };
    match call.action {
        _ if call.paths.iter().all(|path| path.ends_with(".md")) => false,
        Action::Edit => true,
        Action::Read { .. } | Action::Shell { .. } => answered.is_some(),
        _ => false,
    }
}
