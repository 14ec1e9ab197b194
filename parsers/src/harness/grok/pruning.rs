//! Grok's two ways of pruning old tool results, neither of which it records.
//!
//! At each prompt it *clears* results from the stored context. While the context is over half
//! full it also clears or *trims* them in each request, and stores nothing of that. The numbers
//! here are its defaults; the settings in force are not stored.

use std::collections::VecDeque;

use super::context::{Part, Shown, Slot, Stretch};
use crate::read::text::first_chars;
use crate::{Entries, Role};

const CLEARED: &str = "[Tool result omitted — too old]";
/// The part of the placeholder that reads the same however its JSON is escaped.
pub(super) const CLEARED_IN_ASCII: &str = "[Tool result omitted ";
const TRIMMED: &str = "\n\n[…trimmed…]\n\n";

/// A result's age is the number of `user` items after it, less one.
const CLEARED_AT_AGE: usize = 10;
const TRIMMED_AT_AGE: usize = 3;
const TRIMMED_OVER_CHARS: usize = 4000;
const CHARS_KEPT_AT_EACH_END: usize = 1500;

pub(super) fn is_cleared(result: &str) -> bool {
    result.trim_end() == CLEARED
}

pub(super) fn is_trimmed(result: &str) -> bool {
    result.contains(TRIMMED)
}

/// Where each result is that Grok would have cleared, and where the prompt that cleared it is.
fn clearings(stretch: &Stretch) -> Vec<(usize, usize)> {
    let (mut clearings, mut waiting, mut user_items) = (Vec::new(), VecDeque::new(), 0);
    for (at, slot) in stretch.slots.iter().enumerate().filter(|(_, slot)| slot.in_context()) {
        user_items += usize::from(slot.part.starts_user_item());
        if slot.part == Part::Result {
            waiting.push_back((at, user_items));
        } else if let Some(index) = slot.part.prompt_index() {
            // Grok allows for the items that it added itself, as far as the index shows them.
            let added = (user_items - 1).saturating_sub(index as usize);
            let is_old = |&mut (_, before): &mut _| user_items - before > CLEARED_AT_AGE + added;
            while let Some((result, _)) = waiting.pop_front_if(is_old) {
                clearings.push((result, at));
            }
        }
    }
    clearings
}

/// Clears what the prompts would have cleared from the stored context.
pub(super) fn clear_stored(stretch: &mut Stretch, entries: &mut Entries) {
    for (result, _) in clearings(stretch) {
        clear(&mut stretch.slots[result], entries);
    }
}

/// Prunes what the last request would have had pruned. Returns whether that changed anything.
pub(super) fn prune_request(stretch: &mut Stretch, entries: &mut Entries) -> bool {
    let sent = stretch.last_response().unwrap_or(0);
    let (mut user_items, mut changed) = (0, false);
    let mut end = sent;
    for start in (0..sent).rev() {
        let slot = stretch.slots[start];
        if start > 0 && entries.continues(slot.entry, stretch.slots[start - 1].entry) {
            continue;
        }
        let parts = &mut stretch.slots[start..std::mem::replace(&mut end, start)];
        user_items += usize::from(slot.in_context() && slot.part.starts_user_item());
        let is_result = slot.in_context() && slot.part == Part::Result;
        if is_result && user_items > CLEARED_AT_AGE {
            parts.iter_mut().for_each(|part| changed |= clear(part, entries));
        } else if is_result && user_items > TRIMMED_AT_AGE {
            changed |= trim(parts, entries);
        }
    }
    changed
}

fn clear(slot: &mut Slot, entries: &mut Entries) -> bool {
    let result = &entries[slot.entry];
    if matches!(slot.shown, Shown::Cleared(_)) || result.role == Role::Boilerplate {
        return false;
    }
    slot.shown = Shown::Cleared(entries.push(Role::Boilerplate, CLEARED, result.stamp));
    true
}

fn trim(result: &mut [Slot], entries: &mut Entries) -> bool {
    let bytes: usize = result.iter().map(|slot| entries[slot.entry].bytes()).sum();
    if result.iter().any(|slot| slot.shown != Shown::Whole) || bytes <= TRIMMED_OVER_CHARS {
        return false;
    }
    let text: String = result.iter().map(|slot| entries.text(slot.entry)).collect();
    if text.chars().nth(TRIMMED_OVER_CHARS).is_none() {
        return false;
    }
    let tail = text.char_indices().nth_back(CHARS_KEPT_AT_EACH_END - 1).map_or(0, |(at, _)| at);
    let ends = [first_chars(&text, CHARS_KEPT_AT_EACH_END), TRIMMED, &text[tail..]].concat();
    show_trimmed(result, &ends, entries);
    true
}

/// Puts a result's two ends in place of its first part, and nothing in place of any other.
pub(super) fn show_trimmed(result: &mut [Slot], ends: &str, entries: &mut Entries) {
    let Some((first, rest)) = result.split_first_mut() else { return };
    first.shown = Shown::Trimmed(entries.push_copy(first.entry, ends, true));
    for slot in rest {
        slot.shown = Shown::Cleared(entries.push(Role::Boilerplate, "", entries[slot.entry].stamp));
    }
}

/// Where the prompt is by which all of a stretch's pruning had happened; `None` if it had none.
pub(super) fn end_of_run(stretch: &Stretch) -> Option<usize> {
    let slots = &stretch.slots;
    let newest = slots.iter().rposition(Slot::is_pruned).filter(|&at| at >= stretch.opening)?;
    let by_rule = clearings(stretch).into_iter().find(|&(result, _)| result == newest);
    let last_sent = || {
        let sent = &slots[..stretch.last_response()?];
        sent.iter().rposition(|slot| slot.part.is_prompt()).filter(|&at| at > newest)
    };
    Some(by_rule.map(|(_, prompt)| prompt).or_else(last_sent).unwrap_or(slots.len()))
}
