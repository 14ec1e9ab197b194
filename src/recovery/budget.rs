//! Chooses what a brief keeps when not everything fits.
//!
//! Skills and corrections come first, whole. Each later section then gets a first helping, so that
//! three hundred files cannot crowd out the user's words, and what room is left goes to the rest
//! of the messages, and then of the others.

use super::brief::Genre;
use super::text::{self, Part, length};
use super::{Brief, Message, Section};

/// How many characters a brief may have unless the user says otherwise.
pub const DEFAULT_BUDGET: usize = 8000;

/// So many files go in whatever they cost.
const FIRST_FILES: usize = 10;
const FIRST_IDENTIFIERS: usize = 20;
const FIRST_WORK: usize = 10;

/// The most room that the messages leave for the first identifiers.
const FOR_IDENTIFIERS: usize = 250;

/// The lengths to which messages are cut, one after another, until all fit. The starts of many hold
/// more instructions than a few whole ones.
const MESSAGE_LENGTHS: [usize; 4] = [1500, 800, 450, 280];

/// A budget with no room even to say what was left out.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the budget is too small for this brief; give it at least {least} characters")]
#[non_exhaustive]
pub struct BudgetTooSmall {
    /// The smallest budget that would do.
    pub least: usize,
}

/// How long a text is, in the unit of a budget.
type Measure = fn(&str) -> usize;

impl Brief {
    /// The most urgent part that displays in at most `budget` characters, counted in UTF-16 units as
    /// most harnesses count them.
    pub fn within(self, budget: usize) -> Result<Self, BudgetTooSmall> {
        self.fit(budget, length)
    }

    /// Like [`within`](Self::within), but counted in bytes of UTF-8, as Codex counts.
    pub fn within_bytes(self, budget: usize) -> Result<Self, BudgetTooSmall> {
        self.fit(budget, str::len)
    }

    /// Fills a budget that the user named, and is otherwise short.
    pub(crate) fn for_budget(self, budget: Option<usize>) -> Result<Self, BudgetTooSmall> {
        match budget {
            Some(budget) => self.within(budget),
            None => self.short().within(DEFAULT_BUDGET),
        }
    }

    fn fit(mut self, budget: usize, measure: Measure) -> Result<Self, BudgetTooSmall> {
        let whole = self.to_string();
        if measure(&whole) <= budget {
            return Ok(self);
        }
        self.whole_length.get_or_insert(length(&whole));
        self.names_recover = true;
        if self.frame(measure) > budget / 2 {
            (self.source, self.ledger) = (None, None);
        }
        self.names_recall &= self.frame(measure) <= budget;
        let least = self.frame(measure).min(measure(&whole));
        let mut room = budget.checked_sub(least).ok_or(BudgetTooSmall { least })?;

        let mut parts = text::parts(&self).map(|part| Choice::new(&part, measure));
        let [skills, corrections, files, plan, messages, done, lists, work, identifiers] =
            &mut parts;
        skills.take(usize::MAX, &mut room);
        corrections.take(usize::MAX, &mut room);
        files.take(FIRST_FILES, &mut room);
        done.order.reverse();
        done.take_within(usize::MAX, room / 4, &mut room);
        lists.order.reverse();
        lists.take_within(usize::MAX, room / 6, &mut room);
        work.take_within(FIRST_WORK, room / 4, &mut room);

        let spare = if identifiers.order.is_empty() { 0 } else { FOR_IDENTIFIERS.min(room / 3) };
        // The plan has what the messages do not need, and a quarter of the room unless it is spare.
        let is_wanted = self.plan.as_ref().is_some_and(|plan| !plan.is_spare);
        let assured = if is_wanted { room / 4 } else { 0 };
        let for_plan = (room - spare).saturating_sub(messages.whole()).max(assured);
        if let Some(own) = &mut self.plan {
            *own = cut_to_fit(own, for_plan.saturating_sub(plan.heading), measure);
            plan.lengths = vec![cost(own, measure)];
            plan.take(usize::from(!own.text.is_empty()), &mut room);
        }
        let unabridged = self.messages.items.clone();
        let for_messages = room.saturating_sub(spare);
        for characters in MESSAGE_LENGTHS.map(|most| most.min(budget / 6)) {
            if messages.whole() > for_messages {
                let shortened = unabridged.iter().map(|own| own.shortened(characters));
                self.messages.items = shortened.collect();
                messages.lengths = self.messages.items.iter().map(|m| cost(m, measure)).collect();
            }
        }
        messages.order = by_need(&self.messages.items);
        messages.take_within(usize::MAX, for_messages, &mut room);
        identifiers.take(FIRST_IDENTIFIERS, &mut room);
        messages.take(usize::MAX, &mut room);
        for &place in messages.order.iter().filter(|&&place| messages.taken[place]) {
            let whole = cost(&unabridged[place], measure);
            if let Some(left) = (room + messages.lengths[place]).checked_sub(whole) {
                (room, self.messages.items[place]) = (left, unabridged[place].clone());
            }
        }
        for part in [done, lists, work, files, identifiers] {
            part.take(usize::MAX, &mut room);
        }
        self.keep(parts.map(|part| part.taken));
        Ok(self)
    }

    /// The length of the brief with every item left out, which is when its last lines are longest.
    fn frame(&self, measure: Measure) -> usize {
        let mut bare = self.clone();
        bare.keep(Default::default());
        measure(&bare.to_string())
    }

    fn keep(&mut self, taken: [Vec<bool>; 9]) {
        let [skills, corrections, files, plan, messages, done, lists, work, identifiers] = taken;
        self.skills.keep(skills);
        self.corrections.keep(corrections);
        self.files.keep(files);
        self.plan_left_out |= self.plan.take_if(|_| plan != [true]).is_some();
        self.messages.keep(messages);
        self.done.keep(done);
        self.lists.keep(lists);
        self.open_work.keep(work);
        self.identifiers.keep(identifiers);
    }
}

/// The first message usually sets the task; after it, the newest matter most. A lone question has
/// had its answer, and a bare reply its effect, so those come last.
fn by_need(messages: &[Message]) -> Vec<usize> {
    let mut order: Vec<_> =
        (0..messages.len()).filter(|&own| !messages[own].text.is_empty()).collect();
    order.sort_by_key(|&place| {
        let Message { text, genre, is_spare, .. } = &messages[place];
        let only_asks =
            text.ends_with(['?', '？']) && !text.contains(['\n', ',']) && !text.contains(". ");
        (*is_spare, *genre == Genre::BareReply, place > 0, only_asks, std::cmp::Reverse(place))
    });
    order
}

fn cost(message: &Message, measure: Measure) -> usize {
    measure(&text::message(message)) + 1
}

/// Quoting makes a text longer by an amount that depends on the text, so this closes in on it.
fn cut_to_fit(message: &Message, room: usize, measure: Measure) -> Message {
    let mut own = message.clone();
    while !own.text.is_empty() && cost(&own, measure) > room {
        own = own.shortened(own.text.chars().count() * room / cost(&own, measure));
    }
    own
}

impl<T> Section<T> {
    /// Items past the end of `taken` are left out too.
    pub(super) fn keep(&mut self, taken: Vec<bool>) {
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
    fn new(part: &Part, measure: Measure) -> Self {
        Self {
            heading: measure(&part.heading),
            lengths: part.items.iter().map(|item| measure(item)).collect(),
            order: (0..part.items.len()).collect(),
            taken: vec![false; part.items.len()],
        }
    }

    /// The room that all the items would take.
    fn whole(&self) -> usize {
        self.lengths.iter().sum::<usize>() + if self.lengths.is_empty() { 0 } else { self.heading }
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

    /// Like [`take`](Self::take), but from only a share of the room.
    fn take_within(&mut self, most: usize, mut share: usize, room: &mut usize) {
        *room -= share;
        self.take(most, &mut share);
        *room += share;
    }
}
