//! The paths that a team has chosen not to read.

use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

/// Globs, each of which fits a path's last names and all that lies below them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exclusions {
    working_directory: PathBuf,
    /// Each with the folder that it is relative to.
    globs: Vec<(PathBuf, GlobMatcher)>,
}

impl Exclusions {
    pub fn add(&mut self, glob: &str, folder: &Path) -> Result<(), String> {
        let names = glob.trim_start_matches("./").trim_end_matches('/');
        if matches!(names, "" | ".") {
            return Err("the glob would exclude everything".into());
        }
        let above = if Path::new(names).is_absolute() { "" } else { "**/" };
        self.working_directory = std::env::current_dir().unwrap_or_default();
        let folder = if above.is_empty() { PathBuf::new() } else { self.absolute(folder) };
        let built = GlobBuilder::new(&format!("{above}{names}")).literal_separator(true).build();
        let glob = built.map_err(|error| format!("`{glob}` is no glob: {}", error.kind()))?;
        self.globs.push((folder, glob.compile_matcher()));
        Ok(())
    }

    /// The names above a glob's folder do not count, so that where a checkout lies changes nothing.
    pub fn cover(&self, path: &Path) -> bool {
        self.globs.iter().any(|(folder, glob)| {
            let whole = self.absolute(path);
            let path = whole.strip_prefix(folder).unwrap_or(path);
            path.ancestors().any(|own| !own.as_os_str().is_empty() && glob.is_match(own))
        })
    }

    pub fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        let mut whole = PathBuf::new();
        for part in self.working_directory.join(path).components() {
            match part {
                Component::ParentDir => _ = whole.pop(),
                _ => whole.push(part),
            }
        }
        whole
    }
}
