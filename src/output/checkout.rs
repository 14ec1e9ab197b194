//! The repository that a CI job has checked out, in which alone a file can be annotated.

use std::path::{Path, PathBuf};

pub(crate) struct Checkout(Option<PathBuf>);

impl Checkout {
    /// The workspace of a GitHub Actions job, or else the working directory.
    pub fn current() -> Self {
        let workspace = std::env::var_os("GITHUB_WORKSPACE").filter(|path| !path.is_empty());
        Self(PathBuf::from(workspace.unwrap_or_else(|| ".".into())).canonicalize().ok())
    }

    /// The path from the checkout's root, if the source is a file in it. A pipe, a member of an
    /// archive and a file in a git tree are not.
    pub fn path_of(&self, source: &str) -> Option<String> {
        let file = Path::new(source).canonicalize().ok().filter(|file| file.is_file())?;
        let names = file.strip_prefix(self.0.as_ref()?).ok()?.iter();
        Some(names.map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/"))
    }
}
