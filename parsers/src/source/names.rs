//! A source's path and those around it. Nothing here looks at a file.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::hash::{Hash, Hasher};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::Source;

impl Source {
    /// Another path in whatever holds this one.
    pub(super) fn at(&self, path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let Some((tree, _)) = &self.within else { return Self::new(path) };
        let is_step =
            |part: &Component<'_>| !matches!(part, Component::CurDir | Component::RootDir);
        let inner: PathBuf = path.components().filter(is_step).collect();
        let shown = Self::new(tree.shown(&inner));
        Self { within: Some((Arc::clone(tree), inner)), ..shown }
    }

    /// The name to show. Do not take it apart or open it: it may also name what holds the file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its path within whatever holds it, for comparing names.
    pub fn inner_path(&self) -> &Path {
        self.within.as_ref().map_or(&self.path, |(_, inner)| inner)
    }

    /// Its name less a final `.gz` or `.zst`; empty if that is not UTF-8.
    pub fn name(&self) -> &str {
        unpacked_name(self.inner_path())
    }

    /// Its name without its extension or a `.gz` or `.zst` after that.
    pub fn stem(&self) -> String {
        let name = self.inner_path().file_name().unwrap_or_default().to_string_lossy();
        let stem = Path::new(without_packing(&name)).file_stem();
        stem.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Its name, then those of the folders above it; empty where there is none.
    pub fn names_upward(&self) -> [&str; 5] {
        let mut names = self.inner_path().ancestors().map(unpacked_name);
        std::array::from_fn(|_| names.next().unwrap_or_default())
    }

    /// Whether those are the last names in its path.
    pub fn ends_with(&self, names: &str) -> bool {
        self.inner_path().ends_with(names)
    }

    pub fn join(&self, name: impl AsRef<Path>) -> Self {
        self.at(self.inner_path().join(name))
    }

    pub fn sibling(&self, name: impl AsRef<OsStr>) -> Self {
        self.at(self.inner_path().with_file_name(name))
    }

    pub fn with_suffix(&self, suffix: &str) -> Self {
        let mut path = self.inner_path().as_os_str().to_owned();
        path.push(suffix);
        self.at(path)
    }

    /// Itself, then each folder that its path names above it.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        self.inner_path().ancestors().map(|path| self.at(path))
    }

    pub fn parent(&self) -> Option<Self> {
        self.inner_path().parent().map(|path| self.at(path))
    }

    /// The folder that it lies in, even if its path names none.
    pub fn folder(&self) -> Self {
        let named = self.inner_path().parent().filter(|folder| *folder != Path::new(""));
        self.at(named.unwrap_or(Path::new(".")))
    }
}

impl AsRef<Path> for Source {
    fn as_ref(&self) -> &Path {
        self.path()
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl Eq for Source {}

impl Ord for Source {
    fn cmp(&self, other: &Self) -> Ordering {
        self.path.cmp(&other.path)
    }
}

impl PartialOrd for Source {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Source {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.path.hash(state);
    }
}

/// A Windows path with `/` for each separator, so that a report reads the same on every system and
/// its commands run in any shell. A verbatim path takes only backslashes.
pub(super) fn with_slashes(path: PathBuf) -> PathBuf {
    match path.to_str() {
        Some(text) if !text.starts_with(r"\\?\") => text.replace('\\', "/").into(),
        _ => path,
    }
}

/// A file's name less a final `.gz` or `.zst`; empty if it is not UTF-8.
fn unpacked_name(path: &Path) -> &str {
    without_packing(path.file_name().and_then(|name| name.to_str()).unwrap_or_default())
}

fn without_packing(mut name: &str) -> &str {
    while let Some(inner) = name.strip_suffix(".gz").or_else(|| name.strip_suffix(".zst")) {
        name = inner;
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_gets_slashes_unless_it_is_verbatim() {
        for (path, expected) in [
            (r"C:\Users\ann\.pi/agent\a.jsonl", "C:/Users/ann/.pi/agent/a.jsonl"),
            (r"\\server\share\a.jsonl", "//server/share/a.jsonl"),
            (r"\\?\C:\runs\a.jsonl", r"\\?\C:\runs\a.jsonl"),
        ] {
            assert_eq!(with_slashes(path.into()).as_os_str(), expected);
        }
    }
}
