//! What a `compacted` line does to the history, and the boundary that it makes.

use super::branch::{Held, Voice};
use super::identity::Lineage;
use super::item::{Author, Item};
use super::line::{Compacted, Metadata};
use super::replay::{Replay, Unread};
use super::{budget, message, rebuild};
use crate::timeline::{Earlier, pause_between};
use crate::{Boundary, Charge, Fidelity, Kind, Origin, Role, Session, Stamp, Tokens, Trigger};

impl Replay {
    pub(super) fn compact(
        &mut self,
        compacted: &Compacted<'_>,
        ordinal: u64,
        stamp: Stamp,
        lineage: &Lineage<'_>,
    ) -> Result<(), Unread> {
        let message = compacted.message.as_deref().unwrap_or_default();
        self.drop_summariser(message);
        let inherited = lineage.inherited(ordinal, self.branch.turn.as_ref(), message);
        let opens_file = self.branch.history.is_empty() && self.timeline.head().is_none();

        // A sub-agent may start from a copy of its parent's last compaction, and lose nothing.
        if opens_file && inherited && lineage.is_subagent() {
            self.replace_history(compacted, stamp);
            self.timeline.replace(self.branch.window());
            self.timeline.admit_lost_start();
        } else {
            if opens_file && (compacted.replacement.is_none() || keeps_prompts(compacted)) {
                self.lose_history();
            }
            let Session { entries, boundaries, .. } = &self.timeline.session;
            let previous = self.timeline.previous().index().map(|index| &*boundaries[index].key);
            let key = lineage.key(compacted, &self.branch, previous, entries);
            let mut boundary = self.timeline.boundary(key, kind(compacted), stamp);
            boundary.inherited = inherited;
            if boundary.kind == Kind::Summary {
                boundary.summariser = self.take_summarisers_charge(stamp);
            }
            self.cross(boundary, compacted);
        }
        if let Some(turn) = &mut self.branch.turn {
            turn.compactions += 1;
        }
        let known = compacted.message.is_some() || compacted.replacement.is_some();
        if known { Ok(()) } else { Err("a compaction is stored in a form that is not known") }
    }

    /// A summary that Codex asked for itself is counted on the line above its boundary.
    fn take_summarisers_charge(&mut self, boundary: Stamp) -> Option<Tokens> {
        let is_above = |charge: &mut Charge| {
            charge.stamp.source == boundary.source && charge.stamp.position + 1 == boundary.position
        };
        Some(self.timeline.session.charges.pop_if(is_above)?.tokens())
    }

    /// Fills in what the branch knows of a boundary, and moves the branch past it.
    fn cross(&mut self, mut boundary: Boundary, compacted: &Compacted<'_>) {
        let branch = &self.branch;
        if branch.history.is_empty() && matches!(boundary.fidelity, Fidelity::Partial(_)) {
            boundary.before = None;
        }
        // The user's command has a turn to itself. Before turns were stored, only a compaction
        // between a tool's output and the next reply is known to be Codex's doing.
        let automatic = match &branch.turn {
            Some(turn) => turn.items > 0,
            None => branch.history.last().is_some_and(|last| last.voice == Voice::Output),
        };
        if automatic {
            boundary.trigger = Trigger::Auto;
        } else if let Some(start) = branch.turn.as_ref().and_then(|turn| turn.start) {
            boundary.pause = pause_between(start, boundary.stamp);
        }
        self.replace_history(compacted, boundary.stamp);
        // A history that was rebuilt from the old one is no surer than that was.
        let doubt = self.timeline.fidelity();
        boundary.fidelity.lower(doubt.clone());
        let index = self.timeline.cut(boundary, self.branch.window());
        self.timeline.admit(doubt);
        if let Some(turn) = self.branch.turn.as_mut().filter(|_| !automatic) {
            turn.undecided.push(index);
        }
    }

    /// Newer releases store the summariser's reply as an ordinary item just before the boundary.
    /// Left in, it would make an id that the summary invents look as if it had been seen.
    fn drop_summariser(&mut self, message: &str) {
        let entries = &self.timeline.session.entries;
        let recent = &self.branch.history[self.branch.replaced()..];
        let trailing = |items: &[Held], voice| {
            items.iter().rev().take_while(|held| held.voice == voice).count()
        };
        let is_summary = |held: &Held| {
            let text: String = held.entries.iter().map(|id| entries.text(id)).collect();
            let opening = message.strip_suffix(&text).filter(|_| !text.is_empty());
            opening.is_some_and(|opening| opening.is_empty() || opening.ends_with('\n'))
        };
        let count = match recent.split_last() {
            Some((last, earlier)) if last.voice == Voice::Reply && is_summary(last) => {
                1 + trailing(earlier, Voice::Reasoning)
            }
            _ => trailing(recent, Voice::Summariser),
        };
        self.rewind(self.branch.history.len() - count);
        if let Some(turn) = &mut self.branch.turn {
            turn.items = turn.items.saturating_sub(count);
        }
    }

    fn replace_history(&mut self, compacted: &Compacted<'_>, stamp: Stamp) {
        let dropped = std::mem::take(&mut self.branch.history);
        self.branch.marks.clear();
        let opening = dropped.iter().take_while(|held| held.voice == Voice::Context);
        self.branch.opening.get_or_insert_with(|| opening.cloned().collect());
        self.branch.awaits_request = true;
        match (&compacted.replacement, compacted.message.as_deref()) {
            (Some(items), message) => {
                self.timeline.clear_doubts();
                self.adopt(items, &dropped, message.unwrap_or_default(), stamp);
            }
            (None, Some(message)) => {
                rebuild::history(&mut self.branch, &mut self.timeline, &dropped, message, stamp);
            }
            (None, None) => self.lose_history(),
        }
    }

    /// Takes a stored replacement as the history. An item that was there before keeps its entries.
    fn adopt(
        &mut self,
        items: &[(Item<'_>, Metadata)],
        dropped: &[Held],
        message: &str,
        stamp: Stamp,
    ) {
        let summary = items.iter().rposition(|(item, _)| carries_summary(item, message));
        let keys = items.iter().enumerate().map(|(index, (item, _))| {
            let reusable = Some(index) != summary && !is_instructions(item);
            reusable.then(|| item.fingerprint())
        });
        let mut earlier: Earlier<_, _> =
            dropped.iter().map(|held| (held.fingerprint, held)).collect();
        for (index, ((item, metadata), kept)) in items.iter().zip(earlier.restate(keys)).enumerate()
        {
            let held = match (kept, item) {
                (Some(held), _) => Some(held.clone()),
                (None, Item::Message(_, parts)) if Some(index) == summary => {
                    let pieces =
                        parts.iter().flat_map(|part| message::summary(&part.text).pieces());
                    let entries = &mut self.timeline.session.entries;
                    let entries =
                        pieces.map(|(role, text)| entries.push(role, text, stamp)).collect();
                    let fingerprint = item.fingerprint();
                    Some(Held { voice: Voice::Summary, entries, fingerprint })
                }
                (None, _) => self.write_again(item, *metadata, stamp),
            };
            self.branch.history.extend(held);
        }
    }

    /// Writes an item of a replacement that is not in the history as it stands.
    fn write_again(&mut self, item: &Item<'_>, metadata: Metadata, stamp: Stamp) -> Option<Held> {
        let held = self.write(item, metadata, stamp)?;
        let entries = &mut self.timeline.session.entries;
        for id in held.entries.iter() {
            let cut = budget::has_marker(&entries.text(id));
            let entry = entries.get_mut(id);
            let put_back = held.voice == Voice::Context && entry.role != Role::User;
            entry.origin = if put_back { Origin::Reinjected } else { Origin::Copy };
            entry.cut |= cut;
        }
        Some(held)
    }
}

fn kind(compacted: &Compacted<'_>) -> Kind {
    let encrypted = |(item, _): &(Item<'_>, _)| matches!(item, Item::Compaction);
    match (&compacted.replacement, compacted.message.as_deref()) {
        (Some(items), _) if items.iter().any(encrypted) => Kind::Opaque,
        // A rollout that was published may have had its encrypted items taken out.
        (Some(_), None | Some("")) if keeps_prompts(compacted) => Kind::Opaque,
        (Some(_), None | Some("")) => Kind::Reset,
        (_, Some(_)) => Kind::Summary,
        (None, None) => Kind::Opaque,
    }
}

fn keeps_prompts(compacted: &Compacted<'_>) -> bool {
    let message = compacted.message.as_deref().unwrap_or_default();
    compacted.replacement.iter().flatten().any(|(item, _)| match item {
        Item::Message(author, parts) => {
            message::voice(*author, parts) == Voice::Prompt && !carries_summary(item, message)
        }
        _ => false,
    })
}

fn carries_summary(item: &Item<'_>, message: &str) -> bool {
    let Item::Message(Author::User | Author::Assistant, parts) = item else { return false };
    !message.is_empty() && parts.iter().any(|part| part.text.ends_with(message))
}

fn is_instructions(item: &Item<'_>) -> bool {
    let Item::Message(_, parts) = item else { return false };
    parts.iter().any(|part| message::is_instructions(&part.text))
}
