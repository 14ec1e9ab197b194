//! What a compaction row leaves as the context. The first of these that the row has decides:
//!
//! 1. `native.messages`: the provider compacted, and returned some prompts and an encrypted item.
//! 2. `metadata.keepID`: the summary, and the rows from that one on as a tail shows them.
//! 3. `metadata.recent` or `recent`: the summary, and a tail that was stored as one string.

use super::content::InTail;
use super::row::{Model, NativeMessage, Row};
use super::{TailReasoning, Walk, position_of, recent, restart};
use crate::harness::opencode::record::{Counts, Millis, Time, key};
use crate::read::text::first_chars;
use crate::timeline::Timeline;
use crate::{Entries, EntryId, Fidelity, Kind, Origin, Role, Severity, Stamp, Trigger, Window};

/// How many characters of a tool's result a tail shows, and what it adds if there are more.
const TAIL_RESULT: usize = 1250;
pub(super) const TAIL_CUT: &str = "\n[truncated]";

struct Checkpoint {
    context: Window,
    kind: Kind,
    key: String,
    fidelity: Fidelity,
}

/// A provider's checkpoint, which only the model that made it can read.
pub(super) struct Native {
    model: Option<String>,
    checkpoint: Window,
    /// What any other model is sent in its place.
    history: Window,
    in_use: bool,
}

impl Native {
    /// What the context starts with for this model, if that is a change.
    pub fn switch(&mut self, to: &Model<'_>) -> Option<Window> {
        let readable = *self.model.as_ref()? == full_name(to)?;
        let changed = std::mem::replace(&mut self.in_use, readable) != readable;
        changed.then(|| if readable { &self.checkpoint } else { &self.history }.clone())
    }
}

fn full_name(model: &Model<'_>) -> Option<String> {
    Some(format!("{}/{}", model.provider.as_deref().unwrap_or_default(), model.id.as_deref()?))
}

impl Walk {
    pub(super) fn compaction(
        &mut self,
        timeline: &mut Timeline,
        row: &Row<'_>,
        stamp: Stamp,
        is_copy: bool,
    ) {
        match row.status.as_deref() {
            // The first releases stored a compaction only once it was complete.
            Some("completed") | None => {}
            Some("running") => return,
            Some("failed") => return timeline.session.failed_attempts.push(stamp),
            Some(_) => {
                let cause = "a compaction with an unknown status, perhaps from a newer opencode";
                return timeline.report(Severity::Incomplete, stamp, cause);
            }
        }
        let native = row.native.as_ref().or(row.provider_context.as_ref());
        let native = native.and_then(|context| context.messages.as_deref());
        let entries = &mut timeline.session.entries;
        let checkpoint = match native {
            Some(messages) => self.provider_checkpoint(entries, messages, stamp),
            None => self.own_checkpoint(entries, row, stamp, is_copy),
        };
        if checkpoint.kind == Kind::Opaque && native.is_none() {
            timeline.report(Severity::Incomplete, stamp, "a completed compaction has no summary");
        }
        let earlier = self.native.take();
        self.native = native.map(|_| Native {
            model: row.model.as_ref().and_then(full_name),
            checkpoint: checkpoint.context.clone(),
            history: earlier.map_or_else(
                || timeline.context(),
                |Native { mut history, .. }| {
                    history.append(&timeline.added());
                    history
                },
            ),
            in_use: true,
        });
        if is_copy {
            return restart(timeline, checkpoint.context);
        }
        let mut boundary = timeline.boundary(checkpoint.key, checkpoint.kind, stamp);
        boundary.fidelity.lower(checkpoint.fidelity);
        boundary.trigger = Trigger::named(row.reason.as_deref());
        boundary.summariser = row.tokens.and_then(Counts::billed);
        boundary.pause = row.time.and_then(Time::taken);
        let summariser = row.model.as_ref().and_then(|model| model.id.as_deref());
        boundary.model = boundary.model.or(summariser.map(str::to_owned));
        timeline.cut(boundary, checkpoint.context);
    }

    fn own_checkpoint(
        &mut self,
        entries: &mut Entries,
        row: &Row<'_>,
        stamp: Stamp,
        is_copy: bool,
    ) -> Checkpoint {
        let summary = row.summary.as_deref();
        let mut checkpoint = Checkpoint {
            context: summary.iter().map(|text| entries.push(Role::Summary, text, stamp)).collect(),
            kind: if summary.is_some() { Kind::Summary } else { Kind::Opaque },
            key: key(time_of(stamp), summary),
            fidelity: Fidelity::Exact,
        };
        for summary in checkpoint.context.iter().filter(|_| is_copy) {
            entries.get_mut(summary).origin = Origin::Copy;
        }
        let metadata = row.metadata();
        let keep = metadata.text("keepID");
        if let Some(first) = keep.as_deref().and_then(|id| self.rows.get(id)) {
            self.render_tail(entries, first.start, &mut checkpoint);
        } else if let Some(tail) = metadata.text("recent").as_ref().or(row.recent.as_ref()) {
            checkpoint.context.append(&recent::push(entries, tail, stamp));
        } else if keep.is_some() {
            checkpoint.fidelity = Fidelity::Partial("the kept tail's start is missing");
        }
        checkpoint
    }

    /// Adds the pieces from `first` on. Those that a tail shows whole keep their entries.
    fn render_tail(&mut self, entries: &mut Entries, first: usize, checkpoint: &mut Checkpoint) {
        for piece in &mut self.pieces[first..] {
            let shown = match (piece.in_tail, self.reasoning) {
                (InTail::Whole, _) | (InTail::Reasoning, TailReasoning::Kept) => piece.entry,
                (InTail::Nothing, _) | (InTail::Reasoning, TailReasoning::Dropped) => continue,
                (InTail::Reasoning, TailReasoning::ProbablyDropped) => {
                    let reason = "a release before 2.2 would have kept the tail's reasoning";
                    checkpoint.fidelity.lower(Fidelity::Approximate(reason));
                    continue;
                }
                (InTail::As(copy), _) => copy,
                (InTail::Start { after }, _) if after >= TAIL_RESULT => continue,
                (InTail::Start { after }, _) => start_of(entries, piece.entry, TAIL_RESULT - after),
                (InTail::End(length), _) => {
                    let text = entries.text(piece.entry).into_owned();
                    let end = text.get(text.len().saturating_sub(length)..).unwrap_or_default();
                    entries.push_copy(piece.entry, end, true)
                }
            };
            piece.in_tail = InTail::As(shown);
            checkpoint.context.push(shown);
        }
    }

    fn provider_checkpoint(
        &self,
        entries: &mut Entries,
        messages: &[NativeMessage<'_>],
        stamp: Stamp,
    ) -> Checkpoint {
        let (mut context, mut kind, mut compacted) = (Window::default(), Kind::Opaque, Vec::new());
        for message in messages {
            for block in &message.content {
                let text = block.text.as_deref();
                if block.kind.as_deref() != Some("compaction") {
                    context.extend(text.map(|text| self.returned(entries, message, text, stamp)));
                    continue;
                }
                compacted.extend(text.or(block.encrypted.as_deref()));
                if let Some(summary) = text {
                    kind = Kind::Summary;
                    context.push(entries.push(Role::Summary, summary, stamp));
                }
            }
        }
        Checkpoint { context, kind, key: key(time_of(stamp), compacted), fidelity: Fidelity::Exact }
    }

    /// The entry for a text that the provider returned: the row's own if that is still on disk.
    fn returned(
        &self,
        entries: &mut Entries,
        message: &NativeMessage<'_>,
        text: &str,
        stamp: Stamp,
    ) -> EntryId {
        let row = message.id.as_deref().and_then(|id| self.rows.get(id));
        let pieces = row.map_or(&[][..], |row| &self.pieces[row.clone()]);
        if let Some(at) = position_of(entries, pieces.iter().map(|piece| piece.entry), text) {
            return pieces[at].entry;
        }
        let wrapped = row.is_some() || text.starts_with("<conversation-checkpoint>");
        let role = match message.role.as_deref() {
            Some("user") if !wrapped => Role::User,
            Some("assistant") => Role::Assistant,
            _ => Role::Injected,
        };
        let copy = entries.push(role, text, stamp);
        entries.get_mut(copy).origin = Origin::Copy;
        copy
    }
}

/// A tool's result as a tail shows it.
fn start_of(entries: &mut Entries, result: EntryId, chars: usize) -> EntryId {
    let text = entries.text(result);
    let start = first_chars(&text, chars);
    if start.len() == text.len() {
        return result;
    }
    let shown = format!("{start}{TAIL_CUT}");
    entries.push_copy(result, &shown, true)
}

fn time_of(stamp: Stamp) -> Option<Millis> {
    stamp.time().map(|time| Millis(time.as_millisecond()))
}
