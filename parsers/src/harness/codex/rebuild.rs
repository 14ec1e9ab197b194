//! The history after a compaction by a release that did not store it.
//!
//! It is the context that the thread opened with, the user's messages, and the summary. Later
//! releases keep each message apart and drop earlier summaries. The earliest wrap everything in one
//! user message, the *bridge*, which the next bridge quotes whole: there, earlier summaries survive.

use super::branch::{Branch, Held, Voice};
use super::budget::{self, Budget};
use super::message::{self, SUMMARY_OPENING};
use crate::timeline::Timeline;
use crate::{Entries, EntryId, Fidelity, Origin, Role, Stamp, Window};

/// How much of the user's messages is kept.
const PROMPTS: Budget = Budget::Tokens(20_000);

/// The bridge's wording, which takes up room when it is quoted in turn.
const BRIDGE_OPENING: &str = "You were originally given instructions from a user over one or more \
    turns. Here were the user messages:";
const BRIDGE_MIDDLE: &str = "Another language model started to solve this problem and produced a \
    summary of its thinking process. You also have access to the state of the tools that were used \
    by that language model. Use this to build on the work that has already been done and avoid \
    duplicating work. Here is the summary produced by the other language model, use the \
    information in this summary to assist with your own analysis:";

pub(super) fn history(
    branch: &mut Branch,
    timeline: &mut Timeline,
    dropped: &[Held],
    message: &str,
    stamp: Stamp,
) {
    let entries = &mut timeline.session.entries;
    let opening = branch.opening.iter().flatten();
    branch.history.extend(opening.map(|held| put_back(held, entries)));
    let prompts = dropped.iter().filter(|held| held.voice == Voice::Prompt);
    if message.starts_with(SUMMARY_OPENING) {
        branch.history.extend(newest(prompts, entries));
        let summary = message::summary(message).push(entries, stamp);
        branch.history.push(Held::made(Voice::Summary, summary));
        return;
    }
    let quoted = Joined::new(prompts.flat_map(|held| held.entries.iter()), "\n\n", entries);
    let mut bridge = Window::default();
    bridge.push(entries.push(Role::Boilerplate, BRIDGE_OPENING, stamp));
    bridge.append(&quoted.abridge(PROMPTS, entries));
    bridge.push(entries.push(Role::Boilerplate, BRIDGE_MIDDLE, stamp));
    bridge.push(entries.push(Role::Summary, message, stamp));
    branch.history.push(Held::made(Voice::Prompt, bridge));
    if quoted.bytes > PROMPTS.bytes() {
        let doubt = "where this release cut the user's messages is not stored";
        timeline.admit(Fidelity::Approximate(doubt));
    }
}

fn put_back(held: &Held, entries: &mut Entries) -> Held {
    let again = |id| {
        if entries[id].role != Role::Injected {
            return id;
        }
        let text = entries.text(id).into_owned();
        let copy = entries.push_copy(id, &text, false);
        entries.get_mut(copy).origin = Origin::Reinjected;
        copy
    };
    Held { entries: held.entries.iter().map(again).collect(), ..*held }
}

/// The newest prompts that fit, oldest first. The one that overflows is cut to what is left.
fn newest<'a>(
    prompts: impl DoubleEndedIterator<Item = &'a Held>,
    entries: &mut Entries,
) -> Vec<Held> {
    let (mut kept, mut left) = (Vec::new(), PROMPTS);
    for held in prompts.rev() {
        let text = Joined::new(held.entries.iter(), "\n", entries);
        let Some(rest) = left.spend(text.bytes) else {
            if left.bytes() > 0 {
                kept.push(Held::made(Voice::Prompt, text.abridge(left, entries)));
            }
            break;
        };
        kept.push(held.clone());
        left = rest;
    }
    kept.reverse();
    kept
}

/// Entries that Codex treats as one text.
struct Joined {
    /// Each entry with the offset at which it starts.
    entries: Vec<(EntryId, usize)>,
    bytes: usize,
}

impl Joined {
    fn new(ids: impl Iterator<Item = EntryId>, separator: &str, entries: &Entries) -> Self {
        let mut joined = Self { entries: Vec::new(), bytes: 0 };
        for id in ids {
            let start = if joined.entries.is_empty() { 0 } else { joined.bytes + separator.len() };
            joined.entries.push((id, start));
            joined.bytes = start + entries[id].bytes();
        }
        joined
    }

    /// Cuts the middle out, if the text is over budget. An entry that the cut touches becomes a
    /// shorter copy in the same role.
    fn abridge(&self, budget: Budget, entries: &mut Entries) -> Window {
        let excess = self.bytes.saturating_sub(budget.bytes());
        let gap = budget.bytes() / 2..budget.bytes() / 2 + excess;
        let remains = |&(id, start): &(EntryId, usize)| {
            let end = start + entries[id].bytes();
            if gap.is_empty() || end <= gap.start || start >= gap.end {
                return Some(id);
            }
            let (head, tail) = (gap.start.saturating_sub(start), end.saturating_sub(gap.end));
            (head + tail > 0).then(|| {
                let whole = entries.text(id);
                let (head, _, tail) = budget::split(&whole, head, tail);
                let text = [head, &budget::marker(excess), tail].concat();
                entries.push_copy(id, &text, true)
            })
        };
        self.entries.iter().filter_map(remains).collect()
    }
}
