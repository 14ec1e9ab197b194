//! The 2.x generation: one row for each message, with its content inside.
//!
//! A `compaction` row whose status is `completed` is a boundary. It replaces the context with a
//! [checkpoint], whose kept tail is not stored: the row names where the tail starts, and the
//! harness renders it anew for each request, with long tool results cut.
//!
//! The upgrade from 1.x copies every message under its old id and loses some of its text. The 1.x
//! tables therefore give the boundaries of that time, and the copies serve only as the context
//! that 2.x went on from.

mod checkpoint;
mod content;
mod recent;
mod row;

use std::ops::Range;

use rustc_hash::FxHashMap;

use self::checkpoint::Native;
use self::content::{Piece, RowWriter};
use self::row::{Model, Row, RowKind};
use super::header::Header;
use super::record::{Counts, Millis, Record, lacks_its_start};
use super::v1;
use crate::read::text::is_brief;
use crate::timeline::{Point, Timeline};
use crate::{Entries, EntryId, Fidelity, Origin, Severity, Window};

/// How many of a message's entries are tried in the search for one with a given text.
const SEARCHED: usize = 16;

/// Whether a kept tail holds the model's reasoning. It did until 2.2, and no row says which
/// release rendered it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TailReasoning {
    Kept,
    Dropped,
    /// The store has been used by 2.2, but the session may be older.
    ProbablyDropped,
}

/// Whether a row of this type may be a boundary: it is a compaction, or of a type that is unknown.
pub(super) fn may_be_boundary(kind: &str) -> bool {
    matches!(RowKind::named(kind), None | Some(RowKind::Compaction))
}

/// Takes a session's rows in order.
pub(super) struct Walk {
    reasoning: TailReasoning,
    /// The id of the first row that the user has undone.
    undone: Option<String>,
    /// The session's messages in the 1.x tables.
    upgraded: v1::History,
    /// The id and time of the last row, if it was a copy of one of those.
    last_copy: Option<(String, Option<Millis>)>,
    /// Where the copies so far end in the 1.x history, until 2.x goes on from there.
    copied_to: Option<Point>,
    /// Every entry so far, with its form in a kept tail.
    pieces: Vec<Piece>,
    rows: FxHashMap<Box<str>, Range<usize>>,
    native: Option<Native>,
    /// How many boundaries there were when the agent's current run began.
    earlier_boundaries: usize,
    met_unknown_type: bool,
}

impl Walk {
    pub fn new(header: &Header, reasoning: TailReasoning, upgraded: v1::History) -> Self {
        Self {
            reasoning,
            undone: header.revert.as_ref().map(|revert| revert.message.clone()),
            upgraded,
            last_copy: None,
            copied_to: None,
            pieces: Vec::new(),
            rows: FxHashMap::default(),
            native: None,
            earlier_boundaries: 0,
            met_unknown_type: false,
        }
    }

    /// `parts`, if there are any, replace the row's own content.
    pub fn row(&mut self, timeline: &mut Timeline, record: Record<'_>, parts: &[Record<'_>]) {
        if record.kind.is_some_and(|kind| RowKind::named(kind).is_none()) {
            return self.unknown_type(timeline, &record);
        }
        let Some(row) = record.parse::<Row<'_>>(timeline) else { return };
        let Some(kind) = record.kind.or(row.kind.as_deref()).and_then(RowKind::named) else {
            return self.unknown_type(timeline, &record);
        };
        let Some(id) = record.id.or(row.id.as_deref()) else {
            return record.leave_out(timeline, "it has no id");
        };
        if self.rows.contains_key(id) {
            return;
        }
        let created = row.time.and_then(|time| time.created).or(record.created);
        let stamp = record.stamp(created);
        if self.undone.as_deref() == Some(id) {
            self.leave_copies(timeline);
            timeline.end_live_branch();
        }
        let is_copy = self.follow_upgrade(timeline, id, kind, created);
        let mid_conversation = matches!(kind, RowKind::Assistant | RowKind::Compaction);
        if mid_conversation && self.rows.is_empty() {
            lacks_its_start(timeline);
        }

        if matches!(kind, RowKind::Assistant | RowKind::ModelSwitched) {
            self.use_model(timeline, row.model.as_ref());
        }
        if kind == RowKind::Assistant && !is_copy {
            let model = row.model.as_ref().and_then(|model| model.id.as_deref());
            timeline.request(stamp, model, row.tokens.and_then(Counts::billed));
        }
        if kind == RowKind::User && timeline.unanswered().is_none() {
            self.earlier_boundaries = timeline.session.boundaries.len();
        }
        let first = self.pieces.len();
        if kind == RowKind::Compaction {
            self.compaction(timeline, &row, stamp, is_copy);
        } else {
            RowWriter { timeline, pieces: &mut self.pieces, stamp, is_copy }.row(kind, &row, parts);
            self.add_to_context(timeline, first);
        }
        if kind == RowKind::Synthetic && row.text.as_deref().is_some_and(is_brief) {
            self.backdate_brief(timeline, first);
        }
        self.rows.insert(id.into(), first..self.pieces.len());
    }

    /// compaudit's plugin puts its brief in the first request after a compaction, but stores it
    /// only when the agent stops. Of several compactions in one run, only the last keeps its brief.
    fn backdate_brief(&mut self, timeline: &mut Timeline, first: usize) {
        let is_late = timeline.unanswered().is_none();
        let boundaries = &mut timeline.session.boundaries;
        let start = std::mem::replace(&mut self.earlier_boundaries, boundaries.len());
        if let Some((last, overtaken)) = boundaries[start..].split_last_mut().filter(|_| is_late) {
            last.after.extend(self.pieces[first..].iter().map(|piece| piece.entry));
            for boundary in overtaken {
                boundary
                    .fidelity
                    .lower(Fidelity::Approximate("a recovery brief was sent but not stored"));
            }
        }
    }

    /// Whether the row is the upgrade's copy of a 1.x message.
    fn follow_upgrade(
        &mut self,
        timeline: &mut Timeline,
        id: &str,
        kind: RowKind,
        created: Option<Millis>,
    ) -> bool {
        if self.rows.is_empty() && !self.upgraded.is_empty() {
            restart(timeline, Window::default());
            self.copied_to = Some(Point::default());
        }
        if let Some((_, end)) = self.upgraded.message(id) {
            self.copied_to = Some(end.clone());
            self.last_copy = Some((id.to_owned(), created));
        } else {
            // A prompt's synthetic parts become a row of their own, with a new id.
            self.last_copy.take_if(|(_, time)| kind != RowKind::Synthetic || *time != created);
        }
        if self.last_copy.is_none() {
            self.leave_copies(timeline);
        }
        self.last_copy.is_some()
    }

    /// Goes on from the last copy. If 2.x reverted past a boundary of the 1.x tables, the rest of
    /// those is an abandoned branch.
    pub fn leave_copies(&mut self, timeline: &mut Timeline) {
        let reverted = |end: &Point| end.previous().index() != timeline.previous().index();
        if let Some(end) = self.copied_to.take().filter(reverted) {
            let context = timeline.context();
            timeline.end_branch();
            timeline.return_to(end);
            timeline.replace(context);
        }
    }

    /// Adds the pieces from `first` on. A copy gives way to the 1.x entry that has the same text.
    fn add_to_context(&mut self, timeline: &mut Timeline, first: usize) {
        let copied = self.last_copy.as_ref().and_then(|(id, _)| self.upgraded.message(id));
        let Some((mut originals, _)) = copied else {
            return timeline.say(self.pieces[first..].iter().map(|piece| piece.entry));
        };
        for piece in &mut self.pieces[first..] {
            let entries = &mut timeline.session.entries;
            entries.get_mut(piece.entry).origin = Origin::Copy;
            let found = position_of(entries, originals.iter().copied(), &entries.text(piece.entry));
            if let Some(at) = found {
                (piece.entry, originals) = (originals[at], &originals[at + 1..]);
            }
            timeline.repeat([piece.entry]);
        }
    }

    fn use_model(&mut self, timeline: &mut Timeline, model: Option<&Model<'_>>) {
        let switched = self.native.as_mut().zip(model).and_then(|(native, to)| native.switch(to));
        if let Some(base) = switched {
            timeline.replace_base(base);
        }
    }

    fn unknown_type(&mut self, timeline: &mut Timeline, record: &Record<'_>) {
        timeline.admit(Fidelity::Partial("a message of an unknown type was left out"));
        if !std::mem::replace(&mut self.met_unknown_type, true) {
            let cause = "a message of an unknown type, perhaps from a newer opencode; compactions \
                         may have been missed";
            timeline.report(Severity::Incomplete, record.stamp(None), cause);
        }
    }
}

/// Starts the context afresh from the upgrade's copies, which is no boundary.
fn restart(timeline: &mut Timeline, context: Window) {
    timeline.fix_after();
    timeline.replace(context);
    timeline.clear_doubts();
}

/// Where among the first few candidates there is one with this text.
fn position_of(
    entries: &Entries,
    candidates: impl Iterator<Item = EntryId>,
    text: &str,
) -> Option<usize> {
    candidates
        .take(SEARCHED)
        .position(|entry| entries[entry].bytes() == text.len() && entries.text(entry) == text)
}
