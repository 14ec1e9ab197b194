//! The one way in which a file is written: whole or not at all.

use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// How many symbolic links may lead to a file.
const LINKS: usize = 40;

/// Who may read a file that is new. One that exists keeps its mode.
pub(crate) enum Readers {
    Owner,
    /// Whoever the user's umask allows.
    Anyone,
    /// Those of another file.
    Like(Permissions),
}

/// Replaces a file, so that a reader or a failure meets the old contents or the new, never a part.
/// A link stays a link. A pipe or a device has no old contents, and is only written to.
pub(crate) fn write(path: &Path, bytes: &[u8], readers: Readers) -> io::Result<()> {
    let old = path.metadata().ok();
    let is_descriptor = |link: PathBuf| link.starts_with("/proc") || link.starts_with("/dev/fd");
    if old.as_ref().is_some_and(|old| !old.is_file()) || links(path).any(is_descriptor) {
        return fs::write(path, bytes);
    }
    let mode = old.map(|old| old.permissions());
    if mode.as_ref().is_some_and(Permissions::readonly) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    let target = target(path);
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    if !matches!(readers, Readers::Anyone) || mode.is_some() {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    let folder = target.with_file_name("");
    let mut draft = tempfile::Builder::new().make_in(folder, |draft| options.open(draft))?;
    let mut file = draft.as_file();
    file.write_all(bytes)?;
    if let (Some(mode), _) | (None, Readers::Like(mode)) = (mode, readers) {
        file.set_permissions(mode)?;
    }
    file.sync_all()?;
    // Unlike the draft's own `persist`, this replaces a file that a reader has open on Windows.
    fs::rename(draft.path(), target)?;
    draft.disable_cleanup(true);
    Ok(())
}

/// Where a path's links end, whether or not anything is there.
pub(crate) fn target(path: &Path) -> PathBuf {
    links(path).last().unwrap_or_default()
}

fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |path: &PathBuf| Some(path.parent()?.join(path.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(LINKS)
}
