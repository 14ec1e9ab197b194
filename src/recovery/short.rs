//! Chooses what is worth an agent's attention when nobody has asked for more.

use super::text::length;
use super::{Brief, Section};

const DONE: usize = 6;
const WORK: usize = 12;
const MESSAGE: usize = 1500;
const PLAN: usize = 2500;

impl Brief {
    /// Only what an agent cannot find again by itself and is likely to need. This is what `recover`
    /// gives when no budget is named, [`within`](Self::within)
    /// [`DEFAULT_BUDGET`](super::DEFAULT_BUDGET).
    pub fn short(mut self) -> Self {
        let whole_length = length(&self.to_string());
        let older_actions = self.done.items.len().saturating_sub(DONE);
        let recent_work = self.recent_work.min(WORK);
        self.corrections.spare(|_, correction| correction.is_spare);
        self.files.spare(|_, file| file.is_spare);
        self.messages.spare(|_, message| message.is_spare);
        self.done.spare(|place, _| place < older_actions);
        self.open_work.spare(|place, _| place >= recent_work);
        self.identifiers.spare(|_, _| true);
        self.plan_left_out |= self.plan.take_if(|plan| plan.is_spare).is_some();
        self.plan = self.plan.map(|plan| plan.shortened(PLAN));
        for message in &mut self.messages.items {
            *message = message.without_pastes().shortened(MESSAGE);
        }
        self.names_recover |= self.has_cut_text();
        if self.has_left_out() {
            self.whole_length.get_or_insert(whole_length);
        }
        self
    }
}

impl<T> Section<T> {
    /// Leaves out the items that are spare, each told by its place and itself.
    fn spare(&mut self, is_spare: impl Fn(usize, &T) -> bool) {
        let items = self.items.iter().enumerate();
        self.keep(items.map(|(place, item)| !is_spare(place, item)).collect());
    }
}
