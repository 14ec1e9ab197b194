//! Gives each boundary the entries that it dropped and added.
//!
//! A prune changes little of a long context. Where its windows share their start, finding what it
//! changed costs only that much. Any other two windows are compared entry by entry.

use rustc_hash::FxHashSet;

use crate::model::{Change, EntryId, Session, Window};

/// Fills in each boundary's `run_up` and `change`, once its windows are final.
pub(crate) fn note_changes(session: &mut Session) {
    if session.boundaries.is_empty() {
        return;
    }
    let mut context = Context::new(session.entries.len());
    for position in 0..session.boundaries.len() {
        let boundary = &session.boundaries[position];
        let previous = boundary.previous.index();
        if previous != position.checked_sub(1) {
            let start = previous.map(|previous| session.boundaries[previous].after.clone());
            context.move_to(start.unwrap_or_default());
        }
        let run_up = context.move_to(boundary.before.clone().unwrap_or_default());
        let change = context.move_to(boundary.after.clone());
        let boundary = &mut session.boundaries[position];
        boundary.run_up = run_up;
        boundary.change = change;
    }
}

/// One window after another.
struct Context {
    window: Window,
    /// For each of the session's entries, whether `window` has it.
    holds: Vec<bool>,
}

impl Context {
    fn new(entries: usize) -> Self {
        Self { window: Window::default(), holds: vec![false; entries] }
    }

    fn move_to(&mut self, next: Window) -> Change {
        let change = self.past_shared_start(&next).unwrap_or_else(|| self.entry_by_entry(&next));
        change.dropped.iter().for_each(|id| self.holds[id.index()] = false);
        change.added.iter().for_each(|id| self.holds[id.index()] = true);
        self.window = next;
        change
    }

    /// The change, if `next` only edits entries that are still here as they were first sent.
    fn past_shared_start(&self, next: &Window) -> Option<Change> {
        let [old, new] = self.window.past_shared_start(next)?;
        let leaving: FxHashSet<EntryId> = old.entries.iter().collect();
        let is_in_start = |entry: &EntryId| self.holds[entry.index()] && !leaving.contains(entry);
        if !old.edits.is_empty() || !new.edits.iter().all(|(entry, _)| is_in_start(entry)) {
            return None;
        }
        let staying: FxHashSet<EntryId> = new.entries.iter().collect();
        let edited = new.edits.iter().map(|&(entry, _)| entry);
        let stand_ins = new.edits.iter().filter_map(|&(_, stand_in)| stand_in);
        let arriving = stand_ins.chain(new.entries.iter());
        Some(Change {
            dropped: edited.chain(old.entries.iter()).filter(|id| !staying.contains(id)).collect(),
            added: arriving.filter(|id| !self.holds[id.index()]).collect(),
        })
    }

    fn entry_by_entry(&self, next: &Window) -> Change {
        let next = next.unshared();
        // Each branch that starts afresh goes from nothing to a whole window.
        if self.window.is_empty() || next.is_empty() {
            return Change { dropped: self.window.unshared(), added: next };
        }
        let stays = next.membership();
        Change {
            dropped: self.window.iter().filter(|&id| !stays(id)).collect(),
            added: next.iter().filter(|id| !self.holds[id.index()]).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    const SAID: u32 = 40;

    fn set(window: &Window) -> BTreeSet<EntryId> {
        window.iter().collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        /// Each step goes on from any earlier window, and may edit any entry, even a second time.
        #[test]
        fn a_change_is_the_difference_of_two_windows(
            steps in prop::collection::vec((0..3usize, prop::option::of((0..SAID, any::<bool>()))), 1..SAID as usize),
        ) {
            let mut windows = vec![Window::default()];
            let mut context = Context::new(2 * SAID as usize);
            for (number, (back, edit)) in (0..).zip(steps) {
                let mut next = windows[windows.len().saturating_sub(back + 1)].clone();
                next.push(EntryId(number));
                if let Some((entry, has_stand_in)) = edit {
                    let stand_in = has_stand_in.then_some(EntryId(SAID + number));
                    next = next.shared(vec![(EntryId(entry % (number + 1)), stand_in)]);
                }
                let old = set(&context.window);
                let change = context.move_to(next.clone());
                prop_assert_eq!(set(&change.dropped), &old - &set(&next));
                prop_assert_eq!(set(&change.added), &set(&next) - &old);
                windows.push(next);
            }
        }
    }
}
