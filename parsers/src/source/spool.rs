//! The one temporary file that holds every lasting copy: of pipes, and of unpacked archives.
//!
//! It has no name, so it cannot outlive the process. The copies share it because a scan may keep
//! more of them than it may have files open.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::bytes::read_at;
use super::temporary;

/// The spool, for as long as any copy is in it.
static SPOOL: Mutex<Weak<Spool>> = Mutex::new(Weak::new());

#[derive(Debug)]
struct Spool {
    file: File,
    /// Where the next copy starts. It is locked while one is written.
    end: Mutex<u64>,
}

impl Spool {
    fn shared() -> io::Result<Arc<Self>> {
        let mut shared = SPOOL.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(spool) = shared.upgrade() {
            return Ok(spool);
        }
        let spool = Arc::new(Self { file: temporary::file()?, end: Mutex::new(0) });
        *shared = Arc::downgrade(&spool);
        Ok(spool)
    }

    fn end(&self) -> MutexGuard<'_, u64> {
        self.end.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One copy's part of the spool.
#[derive(Debug)]
pub(super) struct Extent {
    spool: Arc<Spool>,
    range: Range<u64>,
}

impl Extent {
    /// Copies a stream until it ends or fails, and says which.
    pub fn fill(stream: impl Read) -> io::Result<(Self, io::Result<()>)> {
        let spool = Spool::shared()?;
        let mut end = spool.end();
        let start = *end;
        let mut stream = io::BufReader::with_capacity(128 << 10, stream);
        let appender = Appender { file: &spool.file, end: &mut end };
        let copied = io::copy(&mut stream, &mut temporary::Writer(appender));
        let range = start..*end;
        drop(end);
        Ok((Self { spool, range }, copied.map(drop)))
    }

    pub fn length(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        read_at(&self.spool.file, buffer, self.range.start + offset)
    }
}

/// The newest copy gives its room back, so archives with no store in them do not pile up.
impl Drop for Extent {
    fn drop(&mut self) {
        // The lock may be held by this very thread, if this copy fed the one that is being written.
        if let Ok(mut end) = self.spool.end.try_lock()
            && *end == self.range.end
            && self.spool.file.set_len(self.range.start).is_ok()
        {
            *end = self.range.start;
        }
    }
}

struct Appender<'a> {
    file: &'a File,
    end: &'a mut u64,
}

impl io::Write for Appender<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let written = std::os::unix::fs::FileExt::write_at(self.file, bytes, *self.end)?;
        #[cfg(windows)]
        let written = std::os::windows::fs::FileExt::seek_write(self.file, bytes, *self.end)?;
        *self.end += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
