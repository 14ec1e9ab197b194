//! Rebuilds what the model saw of a request: with the history that the provider holds, and after the
//! provider's own edits.

use rustc_hash::FxHashSet;

use super::Threader;
use super::step::{Place, Step};
use crate::harness::requests::atoms::{AtomId, Kind, hash};
use crate::harness::requests::exchange::{Asked, Exchange};
use crate::harness::requests::gap::Gap;

impl Threader {
    /// A step that has no place yet, and the step whose history the provider put ahead of it.
    /// `listed` is what the request itself has after its system prompt.
    pub(super) fn rebuild(
        &mut self,
        exchange: Exchange,
        asked: Asked,
        listed: &[AtomId],
    ) -> (Step, Option<usize>) {
        let mut sent = Vec::with_capacity(listed.len());
        let mut is_partial = false;
        for &id in listed {
            match (self.atoms[id].kind, self.items.get(&self.atoms[id].link)) {
                (Kind::Reference, Some(item)) => sent.extend(item),
                (Kind::Reference, None) => is_partial = true,
                _ => sent.push(id),
            }
        }
        let mut prompt = self.lists.get(asked.prompt).into_boxed_slice();
        let (holder, lacks_link) = self.holder(&asked, &sent);
        is_partial |= lacks_link;
        let mut gap = is_partial.then_some(Gap::HeldHistory);
        if let Some(holder) = holder {
            let held = &self.steps[holder];
            is_partial |= held.is_partial;
            if prompt.is_empty() {
                prompt = held.prompt.clone();
            }
            let history = match held.reply.as_deref() {
                Some(compacted) if held.asks_for_summary => [compacted, &[]],
                _ => self.steps.left(holder),
            };
            sent = [history[0], history[1], &sent].concat();
        }
        self.reused.relink(&mut self.atoms, &mut sent);
        let hidden = self.atoms.hidden(&sent, |item| {
            Some(!self.steps[*self.writers.get(&item.key)?].asks_for_summary)
        });
        if let Some(spared) = &asked.clearing {
            match exchange.cleared {
                Some(count) => self.clear(&mut sent[hidden..], count, spared),
                None => gap = gap.or(Some(Gap::UnknownClearing)),
            }
        }
        let mut reply = exchange.reply.map(Vec::into_boxed_slice);
        reply.iter_mut().for_each(|reply| self.reused.relink(&mut self.atoms, reply));
        let block = reply.iter().flatten().position(|&id| self.atoms[id].is_block());
        let step = Step {
            about: exchange.about,
            place: Place::First,
            prompt,
            sent: self.steps.hold(sent),
            hidden,
            reply,
            block: if asked.asks_for_summary { None } else { block },
            is_partial,
            gap,
            asks_for_summary: asked.asks_for_summary,
            is_compacted: asked.is_compacted,
            root: self.steps.all.len(),
            child: None,
            adopter: None,
        };
        (step, holder)
    }

    /// The step after which the provider put these atoms, and whether it held more than is known.
    fn holder(&self, asked: &Asked, sent: &[AtomId]) -> (Option<usize>, bool) {
        let named = asked.previous.or(asked.conversation);
        if let Some(&holder) = named.and_then(|name| self.named.get(&name)) {
            return (Some(holder), self.steps[holder].reply.is_none());
        }
        // A window that is cut between a call and its result opens so too, but has replies.
        let opening = sent.first().map(|&id| &self.atoms[id]).filter(|atom| atom.is_result());
        let Some(result) = opening.filter(|_| self.atoms.newest_reply(sent).is_none()) else {
            return (None, asked.previous.is_some());
        };
        let Some(&holder) = self.writers.get(&hash((Kind::Call, result.link))) else {
            return (None, true);
        };
        // Where links are not logged, any prompt may have had one. Anthropic's tool runner is
        // the exception, since it starts each turn with the whole history.
        let is_anthropic =
            self.steps[holder].about.reply_id.as_deref().is_some_and(|id| id.starts_with("msg_"));
        (Some(holder), named.is_none() && !is_anthropic)
    }

    /// Empties the oldest results, but for those of some tools.
    fn clear(&mut self, view: &mut [AtomId], count: usize, spared: &[String]) {
        let is_spared = |id: &&AtomId| {
            self.atoms.tool(**id).is_some_and(|tool| spared.iter().any(|name| name == tool))
        };
        let kept: FxHashSet<_> =
            view.iter().filter(is_spared).map(|&id| self.atoms[id].link).collect();
        let mut left = count;
        for id in view {
            if left > 0 && self.atoms[*id].is_result() && !kept.contains(&self.atoms[*id].link) {
                *id = self.atoms.emptied(*id);
                left -= 1;
            }
        }
    }
}
