//! Fetches a session's messages from either generation's tables, a batch at a time.
//!
//! A cursor is open only while a batch is copied out, so memory follows the batch and the harness
//! can checkpoint its log in between.

use std::ops::Range;

use rusqlite::{Connection, Row};

use crate::harness::opencode::record::{Millis, Record};
use crate::model::SourceId;
use crate::source::sqlite::{Database, bytes, text};
use crate::timeline::Timeline;
use crate::{Fidelity, Severity};

/// A batch ends with the message that takes it past either of these.
const BATCH_BYTES: usize = 1 << 20;
const BATCH_ROWS: usize = 1024;

/// A table of messages, and the table of their parts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Messages {
    /// A query for a session's rowids in order, which an index alone can answer.
    order: &'static str,
    messages: Table,
    parts: Option<Table>,
}

#[derive(Clone, Copy, Debug)]
struct Table {
    name: &'static str,
    /// A query for the rowid, id, type, time and data.
    select: &'static str,
}

impl Messages {
    /// Ids do not sort by time for long: their clock wraps.
    pub const V1: Self = Self {
        order: "SELECT rowid FROM message WHERE session_id = ?1 ORDER BY time_created, id",
        messages: Table {
            name: "message",
            select: "SELECT rowid, id, NULL, time_created, data FROM message \
                     WHERE rowid = ?1 AND session_id = ?2",
        },
        parts: Some(Table {
            name: "part",
            select: "SELECT rowid, id, NULL, NULL, data FROM part WHERE message_id = ?1 ORDER BY id",
        }),
    };

    /// The preview has no `seq` column, and `session_part` came with 2.2.
    pub fn v2(numbered: bool, has_parts: bool) -> Self {
        Self {
            order: if numbered {
                "SELECT rowid FROM session_message WHERE session_id = ?1 ORDER BY seq"
            } else {
                "SELECT rowid FROM session_message WHERE session_id = ?1 ORDER BY time_created, id"
            },
            messages: Table {
                name: "session_message",
                select: "SELECT rowid, id, type, time_created, data FROM session_message \
                         WHERE rowid = ?1 AND session_id = ?2",
            },
            parts: has_parts.then_some(Table {
                name: "session_part",
                select: "SELECT rowid, NULL, type, NULL, data FROM session_part \
                         WHERE message_id = ?1 ORDER BY ordinal",
            }),
        }
    }

    pub fn has_parts(&self) -> bool {
        self.parts.is_some()
    }

    /// Gives `visit` each message of a session with its parts. If the database fails on the way,
    /// that is a problem and the messages so far stand.
    pub fn each(
        &self,
        database: &Database,
        session: &str,
        timeline: &mut Timeline,
        mut visit: impl FnMut(&mut Timeline, Record<'_>, &[Record<'_>]),
    ) {
        let mut source = |table: Table| timeline.session.add_table(database.path(), table.name);
        let message_source = source(self.messages);
        let part_source = self.parts.map_or(message_source, source);
        let rowids = database.read(|connection| {
            let mut order = connection.prepare_cached(self.order)?;
            order.query_map([session], |row| row.get(0))?.collect()
        });
        let rowids: Vec<i64> = timeline.problems.note(rowids).unwrap_or_default();
        let (mut left, mut batch) = (&rowids[..], Batch::default());
        while !left.is_empty() {
            match database.read(|connection| self.fetch(connection, session, left, &mut batch)) {
                Ok(taken) => left = &left[taken..],
                Err(problem) => {
                    timeline.admit(Fidelity::Partial("the database could not be read to its end"));
                    return timeline.problems.push(problem);
                }
            }
            for rows in batch.rows.chunk_by(|_, next| next.is_part) {
                let mut records = rows.iter().map(|row| {
                    let source = if row.is_part { part_source } else { message_source };
                    let record = batch.record(row, source);
                    if row.was_repaired {
                        let cause = "invalid UTF-8, read as U+FFFD";
                        timeline.report(Severity::Damaged, record.stamp(None), cause);
                    }
                    record
                });
                let Some(message) = records.next() else { continue };
                let parts: Vec<_> = records.collect();
                visit(timeline, message, &parts);
            }
        }
    }

    /// Fills the batch from the start of `rowids`, and says how many of them it took.
    fn fetch(
        &self,
        connection: &Connection,
        session: &str,
        rowids: &[i64],
        batch: &mut Batch,
    ) -> rusqlite::Result<usize> {
        batch.text.clear();
        batch.rows.clear();
        let snapshot = connection.unchecked_transaction()?;
        let mut messages = snapshot.prepare_cached(self.messages.select)?;
        let mut parts =
            self.parts.map(|parts| snapshot.prepare_cached(parts.select)).transpose()?;
        for (taken, rowid) in rowids.iter().enumerate() {
            if batch.text.len() > BATCH_BYTES || batch.rows.len() > BATCH_ROWS {
                return Ok(taken);
            }
            // A revert may have deleted the row since it was listed.
            let mut found = messages.query((rowid, session))?;
            let Some(message) = found.next()? else { continue };
            batch.push(message, false)?;
            if let Some(parts) = &mut parts {
                let mut found = parts.query([text(message, 1)])?;
                while let Some(part) = found.next()? {
                    batch.push(part, true)?;
                }
            }
        }
        Ok(rowids.len())
    }
}

/// Some messages, each followed by its parts, with all their text in one buffer.
#[derive(Default)]
struct Batch {
    text: String,
    rows: Vec<BatchRow>,
}

struct BatchRow {
    rowid: i64,
    is_part: bool,
    was_repaired: bool,
    id: Range<usize>,
    kind: Range<usize>,
    created: Option<Millis>,
    data: Range<usize>,
}

impl Batch {
    fn push(&mut self, row: &Row<'_>, is_part: bool) -> rusqlite::Result<()> {
        let mut was_repaired = false;
        let [id, kind, data] = [1, 2, 4].map(|column| {
            let (start, bytes) = (self.text.len(), bytes(row, column).unwrap_or_default());
            match simdutf8::basic::from_utf8(bytes) {
                Ok(text) => self.text.push_str(text),
                Err(_) => {
                    was_repaired = true;
                    self.text.push_str(&String::from_utf8_lossy(bytes));
                }
            }
            start..self.text.len()
        });
        let (rowid, created) = (row.get(0)?, row.get(3).ok().map(Millis));
        self.rows.push(BatchRow { rowid, is_part, was_repaired, id, kind, created, data });
        Ok(())
    }

    fn record(&self, row: &BatchRow, source: SourceId) -> Record<'_> {
        let column =
            |range: &Range<usize>| Some(&self.text[range.clone()]).filter(|t| !t.is_empty());
        Record {
            id: column(&row.id),
            kind: column(&row.kind),
            created: row.created,
            ..Record::new(&self.text[row.data.clone()], source, row.rowid.cast_unsigned())
        }
    }
}

/// Whether any value that a query finds for a session passes the test.
pub(super) fn any(
    connection: &Connection,
    query: &str,
    session: &str,
    test: fn(&[u8]) -> bool,
) -> rusqlite::Result<bool> {
    let mut query = connection.prepare_cached(query)?;
    let mut rows = query.query([session])?;
    while let Some(row) = rows.next()? {
        if bytes(row, 0).is_none_or(test) {
            return Ok(true);
        }
    }
    Ok(false)
}
