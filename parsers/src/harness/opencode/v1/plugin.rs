//! The summaries of the Dynamic Context Pruning plugin.
//!
//! The model calls its `compress` tool with ranges of messages and a summary for each, and from then
//! on the plugin sends each summary in its range's place. A range is given by numbers that the
//! plugin makes up as it runs, and the store has none of them. So the summaries can be audited, but
//! whatever they lack is unknown: it may have been dropped, or lie outside every range.

use super::message::{Message, Part, PartKind};
use crate::harness::opencode::record::key;
use crate::read::json::{Fields, Text};
use crate::timeline::Timeline;
use crate::{EntryId, Fidelity, Kind, Role, Window};

const UNKNOWN_RANGE: Fidelity =
    Fidelity::Approximate("a pruning plugin summarised some messages, and does not store which");

/// Records the boundary if the part is such a call, and returns the entries of its summaries.
pub(super) fn compress(
    timeline: &mut Timeline,
    message: &Message<'_>,
    part: &Part<'_>,
) -> Option<Vec<EntryId>> {
    let summaries = summaries(part)?;
    let key = key(message.created, summaries.iter().map(|summary| &**summary));
    let mut boundary = timeline.boundary(key, Kind::Opaque, part.stamp);
    boundary.fidelity.lower(UNKNOWN_RANGE);
    let entries = &mut timeline.session.entries;
    let written: Vec<_> =
        summaries.iter().map(|summary| entries.push(Role::Summary, summary, part.stamp)).collect();

    // Only the summaries are known to be in the next request, but any of the rest may be.
    let doubt = timeline.fidelity();
    let prompt = timeline.system_prompt();
    let mut possible: Window = timeline.context().iter().filter(|&id| Some(id) != prompt).collect();
    possible.extend(written.iter().copied());
    timeline.cut(boundary, written.iter().copied().collect());
    timeline.fix_after();
    timeline.replace(possible);
    timeline.admit(doubt);
    timeline.admit(UNKNOWN_RANGE);
    Some(written)
}

/// `content` is a list of ranges, or in the plugin's earlier releases a single one.
fn summaries<'a>(part: &Part<'a>) -> Option<Vec<Text<'a>>> {
    if part.data.kind != PartKind::Tool || part.data.tool.as_deref() != Some("compress") {
        return None;
    }
    let state = part.data.state.as_ref().filter(|state| *state.status == *"completed")?;
    let content = state.input?.fields()?.get("content")?;
    let ranges: Vec<Fields<'a>> = content.parse().ok().or_else(|| Some(vec![content.fields()?]))?;
    let summaries: Vec<_> = ranges.iter().filter_map(|range| range.text("summary")).collect();
    (!summaries.is_empty()).then_some(summaries)
}
