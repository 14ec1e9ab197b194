//! Changes a user's file with care.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// How many symbolic links may lead to a file.
const LINKS: usize = 40;

/// A file that may not exist yet, and may be a link into a repository of dotfiles.
pub(super) struct UserFile(pub PathBuf);

impl UserFile {
    pub fn read(&self) -> Result<Option<String>> {
        match self.0.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            about => ensure!(about?.is_file(), "it is not a regular file"),
        }
        Ok(Some(fs::read_to_string(&self.0)?))
    }

    /// Its name ends in a way that no harness loads.
    pub fn backup(&self) -> Self {
        Self(self.0.with_added_extension("compaudit-backup"))
    }

    /// The copy has the file's mode, since settings may hold keys.
    pub fn back_up(&self) -> Result<PathBuf> {
        let backup = self.backup().0;
        replace(&backup, &fs::read(&self.0)?, Some(self.0.metadata()?.permissions()))?;
        Ok(backup)
    }

    /// A link stays a link, and the file keeps its mode.
    pub fn replace(&self, text: &str) -> Result<()> {
        let mode = self.0.metadata().ok().map(|about| about.permissions());
        ensure!(!mode.as_ref().is_some_and(|mode| mode.readonly()), "it is read-only");
        replace(&self.target(), text.as_bytes(), mode)
    }

    pub fn remove(&self) -> Result<()> {
        Ok(fs::remove_file(self.target())?)
    }

    /// Where the links end, whether or not anything is there.
    fn target(&self) -> PathBuf {
        let follow = |path: &PathBuf| Some(path.parent()?.join(path.read_link().ok()?));
        let chain = std::iter::successors(Some(self.0.clone()), follow);
        chain.take(LINKS).last().unwrap_or_default()
    }
}

/// A harness that is running sees the old contents or the new, never a part.
fn replace(path: &Path, bytes: &[u8], mode: Option<fs::Permissions>) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(bytes)?;
    if let Some(mode) = mode {
        draft.as_file().set_permissions(mode)?;
    }
    draft.as_file().sync_all()?;
    draft.persist(path).map_err(|error| error.error)?;
    Ok(())
}
