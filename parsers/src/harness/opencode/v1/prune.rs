//! Clears tool outputs at the times that their stamps give.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::harness::opencode::record::{Millis, key};
use crate::harness::opencode::text::CLEARED;
use crate::timeline::Timeline;
use crate::{EntryId, Kind, Role, Stamp, Trigger};

/// The outputs that the model still sees but will not, each as the time of its clearing and its
/// index in the history.
#[derive(Default)]
pub(super) struct Prunings(BinaryHeap<Reverse<(Millis, usize)>>);

impl Prunings {
    pub fn expect(&mut self, time: Millis, index: usize) {
        self.0.push(Reverse((time, index)));
    }

    /// Clears the outputs stamped before `now`, or all of them. That is a boundary if any is in the
    /// context, which starts at `history[start]`.
    pub fn apply(
        &mut self,
        timeline: &mut Timeline,
        history: &mut [EntryId],
        start: usize,
        now: Option<Millis>,
    ) {
        let mut placeholders = Vec::new();
        let mut oldest: Option<(EntryId, Millis)> = None;
        while let Some((time, index)) = self.next_before(now) {
            let entries = &mut timeline.session.entries;
            let output = history[index];
            history[index] = entries.push(Role::Boilerplate, CLEARED, entries[output].stamp);
            if index >= start {
                placeholders.push((output, Some(history[index])));
                oldest = Some(oldest.map_or((output, time), |known| known.min((output, time))));
            }
        }
        // A fork may lack the newer outputs of a pass, but has the oldest if it has any.
        let Some((output, time)) = oldest else { return };
        let entries = &timeline.session.entries;
        let key = key(Some(time), ["prune", &entries.text(output)]);
        let Stamp { source, position, .. } = entries[output].stamp;
        let stamp = Stamp::new(source, position, time.timestamp());
        let mut boundary = timeline.boundary(key, Kind::Prune, stamp);
        boundary.trigger = Trigger::Auto;
        timeline.cut(boundary, timeline.context().shared(placeholders));
    }

    fn next_before(&mut self, now: Option<Millis>) -> Option<(Millis, usize)> {
        let Reverse((time, _)) = *self.0.peek()?;
        now.is_none_or(|now| time < now).then(|| self.0.pop()).flatten().map(|due| due.0)
    }
}
