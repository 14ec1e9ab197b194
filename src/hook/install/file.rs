//! Changes a user's file with care.

use std::fs;
use std::io;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::atomic::{self, Readers};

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
        let (backup, mode) = (self.backup().0, self.0.metadata()?.permissions());
        atomic::write(&backup, &fs::read(&self.0)?, Readers::Like(mode))?;
        Ok(backup)
    }

    pub fn replace(&self, text: &str) -> Result<()> {
        fs::create_dir_all(atomic::target(&self.0).with_file_name(""))?;
        Ok(atomic::write(&self.0, text.as_bytes(), Readers::Owner)?)
    }

    pub fn remove(&self) -> Result<()> {
        Ok(fs::remove_file(atomic::target(&self.0))?)
    }
}
