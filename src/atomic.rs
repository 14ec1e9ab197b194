//! The one way in which a file is written: whole or not at all.

use std::fs::{self, Permissions};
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
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if matches!(readers, Readers::Anyone) && mode.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    // The error would name the draft, which means nothing to the user.
    let draft = builder.tempfile_in(target.with_file_name(""));
    let draft = draft.map_err(|error| io::Error::from(error.kind()))?;
    let mut file = draft.as_file();
    file.write_all(bytes)?;
    if let (Some(mode), _) | (None, Readers::Like(mode)) = (mode, readers) {
        file.set_permissions(mode)?;
    }
    file.sync_all()?;
    draft.persist(target).map(drop).map_err(|error| error.error)
}

/// Where a path's links end, whether or not anything is there.
pub(crate) fn target(path: &Path) -> PathBuf {
    links(path).last().unwrap_or_default()
}

fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |path: &PathBuf| Some(path.parent()?.join(path.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(LINKS)
}
