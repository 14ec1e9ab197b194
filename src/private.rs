//! Files and folders that only their owner may read, since they hold a transcript's words.
//!
//! Where there are no Unix modes, the folders of a user's profile are private already.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;

use crate::atomic::{self, Readers};

/// Options for opening a lock file, which is private if it is new.
pub(crate) fn file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

pub(crate) fn write(path: &Path, text: &str) -> io::Result<()> {
    atomic::write(path, text.as_bytes(), Readers::Owner)
}

/// Creates a folder and any that are missing above it.
pub(crate) fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}
