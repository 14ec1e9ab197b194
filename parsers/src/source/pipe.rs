//! What the user names, which may be a pipe that can be read only once.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use super::Source;
use super::bytes::Bytes;
use super::decode::Limited;
use crate::Problem;

/// The most that is taken from a pipe, which is kept in a temporary file.
const SPOOL_LIMIT: u64 = 4 << 30;

/// How long a named pipe may go without a writer.
const PIPE_WAIT: Duration = Duration::from_secs(5);

impl Source {
    /// The file or pipe that the user named; `-` is standard input.
    pub fn named(path: &Path) -> Result<Self, Problem> {
        let failed = |error| Self::new(path).failed(error);
        if path == Path::new("-") {
            // A second reader would find it empty, and an empty text passes any check.
            static TAKEN: AtomicBool = AtomicBool::new(false);
            if TAKEN.swap(true, Ordering::Relaxed) {
                return Err(Problem::unreadable(
                    "<stdin>",
                    "`-` is given twice, but can be read only once",
                ));
            }
            return Self::spooled("<stdin>".into(), io::stdin().lock()).map_err(failed);
        }
        let about = path.metadata().map_err(failed)?;
        if about.is_file() {
            Ok(Self::new(path))
        } else if about.is_dir() {
            Err(Problem::unreadable(path, "a folder, not a file"))
        } else if !is_pipe(&about) {
            Err(Problem::unreadable(path, "neither a file nor a pipe"))
        } else {
            open_pipe(path).and_then(|pipe| Self::spooled(path.to_owned(), pipe)).map_err(failed)
        }
    }

    /// The same for a path that may be in an archive or a git tree, where there are no pipes.
    pub fn as_named_file(&self) -> Result<Self, Problem> {
        if self.within.is_some() { Ok(self.clone()) } else { Self::named(&self.path) }
    }

    fn spooled(path: PathBuf, pipe: impl Read) -> io::Result<Self> {
        let (copy, end) = Bytes::lasting_copy(Limited::new(pipe, SPOOL_LIMIT))?;
        end.map(|()| Self { copy: Some(copy), ..Self::new(path) })
    }
}

/// As opposed to a device, which may never end.
#[cfg(unix)]
fn is_pipe(about: &Metadata) -> bool {
    use std::os::unix::fs::FileTypeExt;
    about.file_type().is_fifo()
}

#[cfg(not(unix))]
fn is_pipe(_about: &Metadata) -> bool {
    true
}

/// Opening a named pipe blocks until it has a writer, which may be never.
fn open_pipe(path: &Path) -> io::Result<File> {
    let (sender, receiver) = mpsc::channel();
    let path = path.to_owned();
    std::thread::Builder::new().spawn(move || sender.send(File::open(path)))?;
    receiver
        .recv_timeout(PIPE_WAIT)
        .map_err(|_| io::Error::other("a pipe that nothing writes to"))?
}
