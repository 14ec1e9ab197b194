//! Opens a database that SQLite cannot read where it is: compressed, or in a pipe, an archive or git.
//!
//! SQLite opens only a file with a name. So it is given a blank one, which loses its name before
//! anything is written to it. It would look for a write-ahead log by name too, so the log is applied
//! here (<https://sqlite.org/fileformat.html#the_write_ahead_log>).

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use rusqlite::Connection;
use tempfile::{NamedTempFile, TempPath};

use super::access::Access;
use crate::Problem;
use crate::source::{Source, temporary};

/// What is known of a database's copies.
#[derive(Debug, Default)]
pub(super) struct Copies {
    /// The length of the database with its log applied, once one has been made.
    pub length: Option<u64>,
    /// Those that could not lose their name while open, as on Windows.
    named: Vec<TempPath>,
}

impl Copies {
    /// A connection to a new copy, which lasts as long as the connection.
    pub fn connect(
        &mut self,
        database: &Source,
        readable: &'static [&'static str],
    ) -> Result<Connection, Problem> {
        let failed = |error| database.failed(error);
        // If `a.db` lies beside `a.db.gz`, then `a.db-wal` belongs to the first, not to the backup.
        let plain = database.sibling(database.name());
        let log =
            plain.with_suffix("-wal").find().filter(|_| plain == *database || !plain.exists());
        let log = log.map(Log::read).transpose()?;
        // SQLite takes an immutable file's length as it opens it.
        let length = match self.length {
            Some(length) => length,
            None => io::copy(&mut database.open()?, &mut io::sink()).map_err(failed)?,
        };
        let length = *self.length.insert(length.max(log.as_ref().map_or(0, |log| log.reach)));
        let no_room = |error| failed(temporary::failed(error));
        let (mut file, mut name) = NamedTempFile::new().map_err(no_room)?.into_parts();
        file.set_len(length).map_err(no_room)?;
        let connection = Access::Immutable.connect(&name, readable);
        match std::fs::remove_file(&name) {
            Ok(()) => name.disable_cleanup(true),
            Err(_) => self.named.push(name),
        }
        io::copy(&mut database.open()?, &mut temporary::Writer(&file)).map_err(failed)?;
        log.map_or(Ok(()), |log| log.apply(&mut file))?;
        connection.map_err(|error| Problem::unreadable(database, error))
    }
}

/// A write-ahead log's finished transactions.
struct Log {
    file: Source,
    frames: u64,
    /// How far into the database they write.
    reach: u64,
}

impl Log {
    fn read(file: Source) -> Result<Self, Problem> {
        let (mut finished, mut reach) = ((0, 0), 0);
        let read = frames(file.open()?, |number, frame| {
            reach = reach.max(frame.offset + frame.bytes.len() as u64);
            if frame.is_commit {
                finished = (number, reach);
            }
            Ok(())
        });
        read.map_err(|error| file.failed(error))?;
        Ok(Self { file, frames: finished.0, reach: finished.1 })
    }

    fn apply(&self, database: &mut File) -> Result<(), Problem> {
        let write = frames(self.file.open()?, |number, frame| {
            if number <= self.frames {
                database.seek(SeekFrom::Start(frame.offset))?;
                database.write_all(frame.bytes).map_err(temporary::failed)?;
            }
            Ok(())
        });
        write.map_err(|error| self.file.failed(error))
    }
}

/// One page as a transaction left it.
struct Frame<'a> {
    /// Where it belongs in the database.
    offset: u64,
    bytes: &'a [u8],
    is_commit: bool,
}

/// Visits the frames, numbered from 1, up to the first that is torn or left from an earlier log.
fn frames(
    log: impl Read,
    mut visit: impl FnMut(u64, Frame<'_>) -> io::Result<()>,
) -> io::Result<()> {
    let mut log = BufReader::new(log);
    let mut fill = |buffer: &mut [u8]| match log.read_exact(buffer) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(false),
        read => read.map(|()| true),
    };
    let mut header = [0; 32];
    let is_whole = fill(&mut header)?;
    let [magic, _, page_size, _, salts @ .., first, second] = words::<8>(&header);
    let word = if magic & 1 == 1 { u32::from_be_bytes } else { u32::from_le_bytes };
    let mut sum = checksum([0, 0], &header[..24], word);
    let is_log = magic >> 1 == 0x377f_0682 >> 1 && (512..=65536).contains(&page_size);
    if !is_whole || !is_log || sum != [first, second] {
        return Ok(());
    }
    let (mut frame, mut number) = (vec![0; 24 + page_size as usize], 0);
    while fill(&mut frame)? {
        let [page, pages_after, own_salts @ .., first, second] = words::<6>(&frame);
        sum = checksum(checksum(sum, &frame[..8], word), &frame[24..], word);
        if page == 0 || own_salts != salts || sum != [first, second] {
            break;
        }
        number += 1;
        let offset = u64::from(page - 1) * u64::from(page_size);
        visit(number, Frame { offset, bytes: &frame[24..], is_commit: pages_after > 0 })?;
    }
    Ok(())
}

fn words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    std::array::from_fn(|index| u32::from_be_bytes(bytes.as_chunks().0[index]))
}

fn checksum(start: [u32; 2], bytes: &[u8], word: fn([u8; 4]) -> u32) -> [u32; 2] {
    bytes.as_chunks().0.as_chunks().0.iter().fold(start, |[first, second], &[a, b]| {
        let first = first.wrapping_add(word(a)).wrapping_add(second);
        [first, second.wrapping_add(word(b)).wrapping_add(first)]
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_copy_has_no_name_while_it_is_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.db");
        Connection::open(&path).unwrap().execute_batch("CREATE TABLE note (text)").unwrap();
        let connection = Copies::default().connect(&Source::new(path), &[]).unwrap();
        assert!(!std::path::Path::new(connection.path().unwrap()).exists());
        assert_eq!(crate::source::sqlite::tables(&connection).unwrap(), ["note"]);
    }
}
