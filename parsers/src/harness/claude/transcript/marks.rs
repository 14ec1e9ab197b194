//! The lines that record a loss of context.

use std::time::Duration;

use super::Transcript;
use crate::harness::claude::attachment::Phase;
use crate::harness::claude::line::{CompactMetadata, Id, Line, Preserved};
use crate::harness::claude::summary;
use crate::harness::claude::tree::{Claim, Compaction, Doubt, Kept, Mark, Row, RowKind};
use crate::model::Edit;
use crate::read::json::TextOr;
use crate::read::text::digest;
use crate::timeline::pause_between;
use crate::{Boundary, EntryId, Kind, Origin, Role, Stamp, Trigger};

const CLEARED: &str = "[Old tool result content cleared]";

impl Transcript {
    pub(super) fn compaction(&mut self, line: &Line<'_>, stamp: Stamp, row: &mut Row) {
        if self.was_kept(line) {
            return;
        }
        let absent = CompactMetadata::default();
        let about = line.compact_metadata.as_deref().unwrap_or(&absent);
        let preserved = [&about.preserved_messages, &about.preserved_segment];
        let anchor = preserved.into_iter().flatten().find_map(|kept| kept.anchor_uuid.as_deref());
        let partial = about.messages_summarized.is_some();
        // A partial summary's logical parent is where the user cut, not the end of the history.
        let end = line.logical_parent_uuid.as_deref().filter(|_| !partial);
        let stored_end = |end| about.preserved_messages.as_ref()?.stored_end(end);
        let end = end
            .filter(|end| Id::of(end).and_then(|id| self.links.row(id)).is_none())
            .and_then(stored_end)
            .or(end);
        let parent = line.parent_uuid.as_ref().and_then(Option::as_deref);
        (row.parent, row.doubt) = self.links.logical_parent(end.or(parent));
        row.kind = RowKind::Compaction;
        self.tree.compactions.push(Compaction {
            row: self.tree.next_id(),
            summary: None,
            claim: claim(about),
            keeps_start: anchor.and_then(Id::of).is_some_and(|anchor| Some(anchor) == line.id()),
            partial,
            by_server: false,
            kept: Kept::default(),
        });
        (self.phase, self.open_reply) = (Phase::Compacted, None);
        // A session can outlive a release, and the one that matters is the one that compacted.
        self.session.version =
            line.version.as_deref().map(str::to_owned).or(self.session.version.take());
        if self.is_early_release() {
            self.early_compactions.push(self.tree.marks.len());
        }
        let boundary = self.mark(line, key(line), Kind::Opaque, stamp, Vec::new());
        boundary.trigger = Trigger::named(about.trigger.as_deref());
        (boundary.tokens_before, boundary.tokens_after) = (about.pre_tokens, about.post_tokens);
        boundary.pause =
            about.duration_ms.and_then(|millis| Duration::try_from_secs_f64(millis / 1e3).ok());
    }

    /// The row of a `/compact` stands below its summary, with the time at which it was typed.
    pub(super) fn time_command(&mut self, typed: Stamp) {
        if let Some(Mark { boundary, .. }) = self.tree.marks.last_mut()
            && boundary.trigger == Trigger::Manual
        {
            boundary.pause = boundary.pause.or_else(|| pause_between(typed, boundary.stamp));
        }
    }

    /// Whether a reply is one that the newest compaction kept, and a fork has copied to below it.
    pub(super) fn predates_compaction(&self, reply: Stamp) -> bool {
        let Some(Mark { boundary, .. }) = self.tree.marks.last() else { return false };
        let last = self.session.charges.last();
        last.is_none_or(|charge| charge.boundaries_before() < self.tree.marks.len())
            && reply.time().zip(boundary.stamp.time()).is_some_and(|(reply, cut)| reply < cut)
    }

    pub(super) fn summary(&mut self, line: &Line<'_>, stamp: Stamp, row: &mut Row) {
        let text = line.message.content.as_ref().map(TextOr::text).unwrap_or_default();
        let pointer = summary::write(&text, &mut self.writer(stamp));
        let awaited = self.tree.compactions.last().is_some_and(|newest| {
            newest.summary.is_none() && (newest.keeps_start || self.phase != Phase::Running)
        });
        // A fork can copy the summary of a conversation's end and leave its boundary behind.
        if self.was_kept(line) || !awaited && line.summarize_metadata.is_some() {
            return self.session.entries.mark_since(row.entries.start, Origin::Copy);
        }
        if !awaited {
            self.compaction(line, stamp, row);
        }
        let own = self.tree.next_id();
        let Some(compaction) = self.tree.compactions.last_mut() else { return };
        compaction.summary = Some(own);
        let at = compaction.row;
        if let Some(index) = self.tree.mark_at(at) {
            let boundary = &mut self.tree.marks[index].boundary;
            (boundary.kind, boundary.pointer) = (Kind::Summary, pointer);
        }
    }

    /// A reply that opens with a `compaction` block, before which the server drops the whole history.
    /// It has no row of its own, so one is put in above the reply, and one for any summary.
    pub(super) fn by_server(&mut self, line: &Line<'_>, summary: &str, stamp: Stamp) {
        let row = self.tree.next_id();
        let has_text = !summary.trim().is_empty();
        self.tree.compactions.push(Compaction {
            row,
            summary: Some(row.next()),
            claim: Claim::Nothing,
            keeps_start: false,
            partial: false,
            by_server: true,
            kept: Kept::default(),
        });
        self.open_reply = None;
        let kind = if has_text { Kind::Summary } else { Kind::Opaque };
        self.mark(line, key(line), kind, stamp, Vec::new()).trigger = Trigger::Auto;

        let start = self.session.entries.next_id();
        let (parent, doubt) = if self.forking.awaits_first_row {
            self.links.in_file_order(None)
        } else {
            self.links.parent(line, row)
        };
        let entries = start..start;
        let cut = Row { kind: RowKind::Compaction, parent, reply: None, entries, doubt };
        self.links.push(None, cut, &mut self.tree);

        self.writer(stamp).push(Role::Summary, summary);
        let entries = self.session.entries.since(start);
        let kind = RowKind::Other;
        let summary = Row { kind, parent: Some(row), reply: None, entries, doubt: None };
        self.links.push(None, summary, &mut self.tree);
    }

    /// A microcompaction, which leaves the cleared text on disk.
    pub(super) fn clearing(&mut self, line: &Line<'_>, stamp: Stamp, row: &mut Row) {
        let about = line.microcompact_metadata.as_deref();
        let calls = about.and_then(|about| about.compacted_tool_ids.as_deref());
        let attachments = about.map_or(&[][..], |about| &about.cleared_attachment_uuids);
        let mut edits = Vec::new();
        for id in calls.unwrap_or_default() {
            if let Some(output) = self.output_of(id) {
                let placeholder = self.writer(stamp).push(Role::Boilerplate, CLEARED);
                edits.extend(self.replacing(output, placeholder));
            }
        }
        for cleared in attachments.iter().filter_map(|uuid| self.links.row(Id::of(uuid)?)) {
            edits.extend(
                EntryId::each(self.tree[cleared].entries.clone()).map(|entry| (entry, None)),
            );
        }
        let blanked = calls.unwrap_or_default().iter().any(|id| Id::of(id).is_none());
        if blanked || calls.is_none() && attachments.is_empty() {
            row.doubt = Some(Doubt::UnlistedClearing);
        }
        (row.kind, row.entries.start) = (RowKind::Prune, self.session.entries.next_id());
        let trigger = Trigger::named(about.and_then(|about| about.trigger.as_deref()));
        self.mark(line, key(line), Kind::Prune, stamp, edits).trigger = trigger;
    }

    /// Tool results that went over a budget and are sent in a shorter form from here on.
    pub(super) fn replacement(&mut self, line: &Line<'_>, stamp: Stamp, mut row: Row) {
        let (mut edits, mut named) = (Vec::new(), Vec::new());
        for each in &line.replacements {
            let Some(output) = self.output_of(&each.tool_use_id) else { continue };
            let text = &*each.replacement;
            // The line has no uuid, so a repeat of it is known by what it says.
            if !self.replaced.insert((output, Id::of(text))) {
                continue;
            }
            let entries = &mut self.session.entries;
            let stand_in = match text {
                CLEARED => entries.push(Role::Boilerplate, text, stamp),
                _ => entries.push_copy(output, text, true),
            };
            edits.extend(self.replacing(output, Some(stand_in)));
            named.extend([&*each.tool_use_id, text]);
        }
        if !edits.is_empty() {
            self.mark(line, digest(named), Kind::Prune, stamp, edits).trigger = Trigger::Auto;
            row.kind = RowKind::Prune;
            self.links.splice(row, &mut self.tree);
        }
    }

    fn output_of(&self, call: &str) -> Option<EntryId> {
        self.tools.calls.output(&Id::of(call)?)
    }

    /// The edits that put one entry in place of a tool's output and its further parts.
    fn replacing(&self, output: EntryId, stand_in: Option<EntryId>) -> impl Iterator<Item = Edit> {
        let parts = self.session.entries.parts_of_output(output);
        parts.map(move |part| (part, stand_in.filter(|_| part == output)))
    }

    /// Whether the newest compaction kept this row, which a fork has then copied to below it.
    fn was_kept(&self, line: &Line<'_>) -> bool {
        let claim = self.tree.compactions.last().map(|newest| &newest.claim);
        matches!((claim, line.id()), (Some(Claim::Listed(ids)), Some(id)) if ids.contains(&id))
    }

    /// Notes a boundary at the next row.
    fn mark(
        &mut self,
        line: &Line<'_>,
        key: String,
        kind: Kind,
        stamp: Stamp,
        edits: Vec<Edit>,
    ) -> &mut Boundary {
        let mut boundary = Boundary::new(key, kind, stamp);
        (boundary.inherited, boundary.model) = (line.forked_from.is_some(), self.model.clone());
        let row = self.tree.next_id();
        &mut self.tree.marks.push_mut(Mark { row, boundary, edits }).boundary
    }
}

/// A copy keeps its uuid and its time. The uuid is enough unless it was blanked or made up.
fn key(line: &Line<'_>) -> String {
    let [uuid, time, cwd] = [&line.uuid, &line.timestamp, &line.cwd].map(Option::as_deref);
    match uuid {
        Some(uuid) if uuid.len() == 36 && line.id().is_some() => uuid.to_owned(),
        _ => digest([uuid, time, cwd].into_iter().flatten()),
    }
}

fn claim(about: &CompactMetadata<'_>) -> Claim {
    match (&about.preserved_messages, &about.preserved_segment) {
        (Some(Preserved { uuids: Some(uuids), .. }), _) => {
            Claim::Listed(uuids.iter().filter_map(|uuid| Id::of(uuid)).collect())
        }
        (_, Some(run)) => {
            Claim::Segment { head: Id::of(&run.head_uuid), tail: Id::of(&run.tail_uuid) }
        }
        _ => Claim::Nothing,
    }
}
