//! Turns parts into entries, and finds the entries again when a part is restated.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::text::{self, SESSION_CONTEXT, Speaker};
use super::{Part, hash, tools};
use crate::model::{EntryId, Origin, Role, Stamp, Window};
use crate::read::text::between;
use crate::timeline::{Earlier, Output, Summary, Timeline};

/// A part that has been written.
#[derive(Clone)]
pub(in crate::harness) struct Piece {
    pub key: u64,
    pub link: Link,
    pub extent: Extent,
    pub entries: Range<EntryId>,
}

/// What a part is, with a hash of the id that pairs a call with its response.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::harness) enum Link {
    Text,
    /// The date, folder tree and memory files with which Gemini CLI opens a history.
    SessionContext,
    Call(u64),
    Response(u64),
}

/// How much of a tool's output a response holds, from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::harness) enum Extent {
    Whole,
    /// It was too long.
    Cut,
    /// It was too old, and a preview is left.
    Preview,
    Cleared,
}

impl Extent {
    fn of(text: &str) -> Self {
        const CUTS: [&str; 5] = [
            "<persisted-output>",
            "IMPORTANT: The file content has been truncated.",
            "Output too large. Showing first ",
            "Showing lines ",
            "Tool output was too large and has been truncated",
        ];
        let start = text.trim_start().trim_start_matches("<untrusted_context>").trim_start();
        if start.starts_with("[Old tool result content cleared]") {
            Self::Cleared
        } else if start.starts_with("<tool_output_masked>")
            || text.trim_end().ends_with(" bytes omitted to conserve memory] ...")
        {
            Self::Preview
        } else if CUTS.iter().any(|cut| start.starts_with(cut)) {
            Self::Cut
        } else {
            Self::Whole
        }
    }
}

impl Part {
    pub fn link(&self) -> Link {
        match self {
            Self::Call { id, .. } => Link::Call(hash(id)),
            Self::Response { id, .. } => Link::Response(hash(id)),
            Self::Text(text) if text.starts_with(SESSION_CONTEXT) => Link::SessionContext,
            _ => Link::Text,
        }
    }
}

pub(in crate::harness) struct Writer {
    pub timeline: Timeline,
    /// Every piece, by its first entry.
    pieces: FxHashMap<EntryId, Piece>,
}

impl Writer {
    pub fn new(timeline: Timeline) -> Self {
        Self { timeline, pieces: FxHashMap::default() }
    }

    pub fn write(&mut self, part: &Part, speaker: Speaker, origin: Origin, stamp: Stamp) -> Piece {
        let timeline = &mut self.timeline;
        let (start, mut extent) = (timeline.session.entries.next_id(), Extent::Whole);
        match part {
            Part::Text(text) | Part::Thought(text) => {
                text::write(&mut timeline.session.entries, text, speaker, stamp);
                if matches!(part, Part::Thought(_)) {
                    timeline.session.entries.reasoning_since(start);
                }
                let notice = text.starts_with("<task-notification>") && origin == Origin::Original;
                if let Some(id) = notice.then(|| between(text, "<task-id>", "</task-id>")).flatten()
                {
                    timeline.tasks.end(id, start);
                }
            }
            Part::File { path, text } => {
                timeline.session.entries.push(text::file_role(path), text, stamp);
            }
            Part::Call { id, tool, arguments } => {
                let call = timeline.session.entries.push_call(tools::call(tool, arguments), stamp);
                timeline.calls.insert(id, call);
            }
            Part::Response { id, text, failed } => {
                extent = Extent::of(text);
                if extent == Extent::Cleared {
                    timeline.session.entries.push(Role::Boilerplate, text, stamp);
                } else {
                    let call = timeline.calls.get(id);
                    let output = Output::new(call, text, *failed);
                    let output = Output { cut: extent != Extent::Whole, ..output };
                    tools::result(timeline, output, origin, stamp);
                }
            }
        }
        timeline.session.entries.mark_since(start, origin);
        self.remember(part.key(speaker), part.link(), extent, start)
    }

    /// Writes the part that carries a summary.
    pub fn summary(
        &mut self,
        key: u64,
        summary: Summary<'_>,
        origin: Origin,
        stamp: Stamp,
    ) -> Piece {
        let entries = &mut self.timeline.session.entries;
        let start = entries.next_id();
        summary.push(entries, stamp);
        entries.mark_since(start, origin);
        self.remember(key, Link::Text, Extent::Whole, start)
    }

    /// A text of one entry as the harness has put it back.
    pub fn reinject(&mut self, piece: &Piece) -> Piece {
        let entries = &mut self.timeline.session.entries;
        let text = entries.text(piece.entries.start).into_owned();
        let copy = entries.push_copy(piece.entries.start, &text, false);
        entries.mark_since(copy, Origin::Reinjected);
        self.remember(piece.key, piece.link, piece.extent, copy)
    }

    pub fn pieces(&self, window: &Window) -> impl Iterator<Item = &Piece> {
        window.iter().filter_map(|id| self.pieces.get(&id))
    }

    /// The pieces of a window, for a list that restates it.
    pub fn earlier(&self, window: &Window) -> Earlier<u64, Piece> {
        self.pieces(window).map(|piece| (piece.key, piece.clone())).collect()
    }

    fn remember(&mut self, key: u64, link: Link, extent: Extent, start: EntryId) -> Piece {
        let piece =
            Piece { key, link, extent, entries: self.timeline.session.entries.since(start) };
        self.pieces.insert(start, piece.clone());
        piece
    }
}
