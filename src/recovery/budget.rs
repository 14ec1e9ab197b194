//! Chooses what a brief keeps when not everything fits.
//!
//! Skills and corrections come first, whole. Each later section then gets a first helping, so that
//! three hundred files cannot crowd out the user's words, and what room is left goes to the rest
//! of the messages, and then of the others.

use super::text::{self, Part, length};
use super::{Brief, Section};

/// How many characters a brief may have unless the user says otherwise.
pub const DEFAULT_BUDGET: usize = 8000;

/// On real boundaries the top ten files held all that were needed again, and the top twenty
/// identifiers most.
const FIRST_FILES: usize = 10;
const FIRST_IDENTIFIERS: usize = 20;
const FIRST_WORK: usize = 10;

/// A budget with no room even to say what was left out.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the budget is too small for this brief; give it at least {least} characters")]
#[non_exhaustive]
pub struct BudgetTooSmall {
    /// The smallest budget that would do.
    pub least: usize,
}

impl Brief {
    /// The most urgent part that displays in at most `budget` characters, counted in UTF-16 units as
    /// the harnesses count them.
    pub fn within(mut self, budget: usize) -> Result<Self, BudgetTooSmall> {
        let whole = length(&self.to_string());
        if whole <= budget {
            return Ok(self);
        }
        self.whole_length = Some(whole);
        if self.frame() > budget / 2 {
            (self.source, self.ledger) = (None, None);
        }
        let least = self.frame().min(whole);
        let mut room = budget.checked_sub(least).ok_or(BudgetTooSmall { least })?;
        // One pasted log must not take the place of ten instructions.
        let shortened = self.messages.items.iter().map(|own| own.shortened(budget / 6)).collect();
        let unabridged = std::mem::replace(&mut self.messages.items, shortened);

        let mut parts = text::parts(&self).map(Choice::new);
        let [skills, corrections, files, messages, work, identifiers] = &mut parts;
        // The first message usually sets the task; after it, the newest matter most.
        if let Some(later) = messages.order.get_mut(1..) {
            later.reverse();
        }
        skills.take(usize::MAX, &mut room);
        corrections.take(usize::MAX, &mut room);
        files.take(FIRST_FILES, &mut room);
        let mut share = room - room / 3;
        room -= share;
        messages.take(usize::MAX, &mut share);
        room += share;
        work.take(FIRST_WORK, &mut room);
        identifiers.take(FIRST_IDENTIFIERS, &mut room);
        messages.take(usize::MAX, &mut room);
        for &place in messages.order.iter().filter(|&&place| messages.taken[place]) {
            let whole = length(&text::message(&unabridged[place])) + 1;
            if let Some(left) = (room + messages.lengths[place]).checked_sub(whole) {
                (room, self.messages.items[place]) = (left, unabridged[place].clone());
            }
        }
        for part in [work, files, identifiers] {
            part.take(usize::MAX, &mut room);
        }
        self.keep(parts.map(|part| part.taken));
        Ok(self)
    }

    /// The length of the brief with every item left out, which is when its last lines are longest.
    fn frame(&self) -> usize {
        let mut bare = self.clone();
        bare.keep(Default::default());
        length(&bare.to_string())
    }

    fn keep(&mut self, taken: [Vec<bool>; 6]) {
        let [skills, corrections, files, messages, work, identifiers] = taken;
        self.skills.keep(skills);
        self.corrections.keep(corrections);
        self.files.keep(files);
        self.messages.keep(messages);
        self.open_work.keep(work);
        self.identifiers.keep(identifiers);
    }
}

impl<T> Section<T> {
    fn keep(&mut self, taken: Vec<bool>) {
        let (all, mut taken) = (self.items.len(), taken.into_iter());
        self.items.retain(|_| taken.next() == Some(true));
        self.left_out += all - self.items.len();
    }
}

/// Which items of a section have been given room.
struct Choice {
    /// The heading's length, until the first item pays for it.
    heading: usize,
    lengths: Vec<usize>,
    /// The items' places, most wanted first.
    order: Vec<usize>,
    taken: Vec<bool>,
}

impl Choice {
    fn new(part: Part) -> Self {
        Self {
            heading: length(&part.heading),
            lengths: part.items.iter().map(|item| length(item)).collect(),
            order: (0..part.items.len()).collect(),
            taken: vec![false; part.items.len()],
        }
    }

    /// Takes each of the `most` most wanted items that still fits.
    fn take(&mut self, most: usize, room: &mut usize) {
        for &place in self.order.iter().take(most) {
            let left = room.checked_sub(self.heading + self.lengths[place]);
            if let Some(left) = left.filter(|_| !self.taken[place]) {
                (*room, self.heading, self.taken[place]) = (left, 0, true);
            }
        }
    }
}
