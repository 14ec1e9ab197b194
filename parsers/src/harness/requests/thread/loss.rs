//! Compares a request with the one that it follows.

use super::Threader;
use crate::harness::requests::atoms::{AtomId, Atoms, Kind};
use crate::harness::requests::change::Change;
use crate::harness::requests::shape::Speaker;

/// Harnesses swap canned exchanges, so a smaller loss counts only if it takes the oldest reply.
const SMALL_LOSS: u64 = 200;

/// What a request has made of its parent's context.
pub(super) struct Loss {
    /// See [`Crossing::arrived`](super::step::Crossing::arrived).
    pub arrived: Vec<AtomId>,
    /// Whether it lacks a reply, a call or a result.
    pub has_dropped: bool,
    pub has_pruned: bool,
    /// The new atoms ahead of its newest reply, or all of them if it has none.
    pub ahead: Vec<AtomId>,
    /// The other new ones.
    pub behind: Vec<AtomId>,
}

impl Threader {
    pub(super) fn loss(&self, parent: usize, step: usize) -> Loss {
        let Self { atoms, steps, .. } = self;
        let [view, reply] = steps.left(parent);
        let after = steps.view(step);
        let arrived = self.arrived(parent, step);
        let before = [view, reply, &arrived].concat();
        let change = Change::between(atoms, &before, after);

        // A reply that comes back changed, or in part, is not lost.
        let in_reply = view.len()..view.len() + reply.len();
        let has_reply = steps.extends(atoms, step, parent) && steps[parent].block.is_none()
            || change.sources.iter().flatten().any(|place| in_reply.contains(place));
        let counted = if has_reply { view.len() } else { before.len() };
        let newest = atoms.newest_reply(after).map_or(after.len(), |reply| reply.start);
        let is_new = |&place: &usize| place >= newest || !change.is_respelled(after[place]);
        let (ahead, behind): (Vec<_>, Vec<_>) =
            change.added().filter(is_new).partition(|&place| place < newest);
        let ids = |places: Vec<usize>| places.into_iter().map(|place| after[place]).collect();
        Loss {
            has_dropped: has_dropped(atoms, &change, counted),
            has_pruned: change.has_pruned(),
            ahead: ids(ahead),
            behind: ids(behind),
            arrived,
        }
    }

    /// What joined the parent's context before this request was made of it.
    pub(super) fn arrived(&self, parent: usize, step: usize) -> Vec<AtomId> {
        let Self { atoms, steps, .. } = self;
        let sent = steps.sent(step);
        let newest = atoms.newest_reply(sent).unwrap_or(sent.len()..sent.len());
        let mut arrived = Vec::new();
        if steps[parent].reply.is_none() && !steps[parent].asks_for_summary {
            arrived.extend(&sent[newest.clone()]);
        }
        let calls = steps.left(parent)[1]
            .iter()
            .chain(&arrived)
            .filter(|&&id| atoms[id].kind == Kind::Call);
        let mut unanswered: Vec<_> = calls.map(|&id| atoms[id].link).collect();
        for &id in sent[newest.end..].iter().filter(|&&id| atoms[id].is_result()) {
            if let Some(call) = unanswered.iter().position(|&link| link == atoms[id].link) {
                unanswered.remove(call);
                arrived.push(id);
            }
        }
        // The request that overflowed, or the summariser's, may be the only one with a result.
        arrived.extend(unanswered.iter().filter_map(|link| self.results.get(link)));
        arrived
    }
}

/// Whether a reply, a call or a result among the first so many atoms before is gone.
fn has_dropped(atoms: &Atoms, change: &Change<'_>, counted: usize) -> bool {
    let is_work = |&place: &usize| {
        place < counted
            && (atoms[change.before[place]].is_written() || atoms[change.before[place]].is_result())
    };
    let lost: Vec<_> = change.dropped.iter().copied().filter(is_work).collect();
    let Some(&first) = lost.first() else { return false };
    let bytes: u64 = lost.iter().map(|&place| u64::from(atoms[change.before[place]].bytes)).sum();
    if bytes < SMALL_LOSS && (0..first).any(|place| is_work(&place)) {
        return false;
    }
    // Some harnesses tidy their older replies, and each then has its new form in the same order.
    let added = change.added().map(|place| change.after[place]);
    let mut replies = added.filter(|&id| atoms[id].kind == Kind::Text(Speaker::Assistant));
    !lost
        .iter()
        .all(|&place| replies.next().is_some_and(|new| change.respells(change.before[place], new)))
}
