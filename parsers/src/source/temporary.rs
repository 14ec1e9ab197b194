//! Temporary files, whose failures must not pass for those of the file that is being copied.

use std::fmt;
use std::fs::File;
use std::io::{self, Write};

#[derive(Debug)]
struct Failure(io::Error);

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
        write!(
            f,
            "a temporary copy of it cannot be written: {}; set {variable} to a folder that has room",
            self.0.kind()
        )
    }
}

impl std::error::Error for Failure {}

/// The error for one that cannot be made or written.
pub(super) fn failed(cause: io::Error) -> io::Error {
    io::Error::other(Failure(cause))
}

pub(super) fn is_cause_of(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Failure>())
}

/// A new one, which has no name.
pub(super) fn file() -> io::Result<File> {
    tempfile::tempfile().map_err(failed)
}

/// Writes to one.
pub(super) struct Writer<W>(pub W);

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(failed)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().map_err(failed)
    }
}
