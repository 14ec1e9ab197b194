//! The history that a compression stores.

use super::row::Message;
use crate::harness::gemini::parts::{ACKNOWLEDGEMENT, Part, Speaker, Writer};
use crate::model::{EntryId, Kind, Origin, Role, Stamp, Window};
use crate::timeline::Summary;

/// How the harness's words under a summary start.
const INSTRUCTION: &str = "Resume the prior task using the summary above.";

/// The history's entries, which are those of `before` wherever it restates them, and whether a new
/// summary heads it. `/compress-fast` stores the old history, under any summary that that had.
pub(super) fn write(
    writer: &mut Writer,
    history: &[Message],
    before: &Window,
    stamp: Stamp,
) -> (Kind, Window) {
    let mut earlier = writer.earlier(before);
    let summary = summary(history);
    let (mut kind, mut kept) = (Kind::Prune, Window::default());
    for message in history {
        for part in &message.parts {
            let key = part.key(message.speaker);
            let text = part.text().filter(|_| summary.is_some_and(|own| std::ptr::eq(own, part)));
            let is_stock = part.text() == Some(ACKNOWLEDGEMENT);
            let known = earlier.claim(&key).filter(|known| {
                let role = &writer.timeline.session.entries[known.entries.start].role;
                kind == Kind::Prune || !is_stock && *role != Role::Injected
            });
            let piece = match (known, text) {
                (Some(known), _) => known,
                (None, Some(text)) => {
                    kind = Kind::Summary;
                    let (written, closing) =
                        text.split_at(text.rfind(INSTRUCTION).unwrap_or(text.len()));
                    let summary = Summary { opening: "", written: written.trim_end(), closing };
                    writer.summary(key, summary, Origin::Original, stamp)
                }
                (None, None) => {
                    let piece = writer.write(part, message.speaker, Origin::Copy, stamp);
                    mark_put_back(writer, piece.entries.clone());
                    piece
                }
            };
            kept.push_range(piece.entries);
        }
    }
    (kind, kept)
}

/// The part with the summary. Where a release gives no instruction, the stock answer shows it.
fn summary(history: &[Message]) -> Option<&Part> {
    let first = history.first().filter(|first| first.speaker == Speaker::User)?;
    let instructs = |part: &&Part| part.text().is_some_and(|text| text.contains(INSTRUCTION));
    let answer = || history.get(1)?.parts.first()?.text();
    let acknowledged = || first.parts.last().filter(|_| answer() == Some(ACKNOWLEDGEMENT));
    first.parts.iter().find(instructs).or_else(acknowledged)
}

/// Recent files and reminders are fetched afresh, whereas all else is a copy.
fn mark_put_back(writer: &mut Writer, ids: std::ops::Range<EntryId>) {
    for id in EntryId::each(ids) {
        let entry = writer.timeline.session.entries.get_mut(id);
        if entry.answers().is_none()
            && matches!(entry.role, Role::Injected | Role::File(_) | Role::SkillBody(_))
        {
            entry.origin = Origin::Reinjected;
        }
    }
}
