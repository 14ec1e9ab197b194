//! Finds the request that a request follows.
//!
//! That is the one which wrote its newest reply. The longest common start would not do: after a
//! prune it belongs to a much older request.

use super::Threader;
use super::index::{Buckets, Endings};
use crate::harness::requests::atoms::{AtomId, Kind, hash};
use crate::harness::requests::shape::Speaker;

/// The salt under which every step is indexed.
const ANYWHERE: u64 = 0;

/// The indexes through which parents are found.
#[derive(Default)]
pub(super) struct Parents {
    /// The steps whose reply is logged, by how they end with it.
    answered: Endings,
    /// The others, by how their request ends.
    unanswered: Endings,
    /// Each step by all the talk in its view.
    views: Buckets,
    /// The first so many steps, by the user's messages in their view. Few logs need it.
    prompts: (Buckets, usize),
}

/// The steps that explain a request's newest reply equally well, the likeliest last.
#[derive(Default)]
pub(super) struct Fits {
    pub steps: Vec<usize>,
    /// How many atoms of talk they have in common with it, up to and with that reply.
    pub length: usize,
}

/// A hash of each start of a list of keys, the shortest first.
fn starts(keys: impl Iterator<Item = u64>) -> impl Iterator<Item = u64> {
    keys.scan(0, |start, key| {
        *start = hash((*start, key));
        Some(*start)
    })
}

impl Threader {
    pub(super) fn index_as_parent(&mut self, step: usize) {
        let Self { atoms, steps, parents, .. } = self;
        if steps[step].asks_for_summary {
            return;
        }
        parents.views.insert(starts(atoms.talk(steps.view(step))).last().unwrap_or(0), step);
        let reply = steps[step].reply.as_deref().unwrap_or_default();
        let said = &reply[..atoms.newest_reply(reply).map_or(0, |newest| newest.end)];
        let index = if said.is_empty() { &mut parents.unanswered } else { &mut parents.answered };
        let talk = atoms.talk(steps.sent(step)).chain(atoms.talk(said));
        let block = atoms.newest_block(said).or_else(|| atoms.newest_block(steps.sent(step)));
        let session = steps[step].about.session.as_ref().map(hash);
        for salt in block.into_iter().chain(session).chain([ANYWHERE]) {
            index.insert(salt, talk.clone().rev(), step);
        }
    }

    /// Requests with the same compaction block are tried first, and then those of the same session.
    /// A session's id only narrows the search: a sub-agent shares it, and a fork changes it.
    pub(super) fn fits(&self, step: usize) -> Fits {
        let sent = self.steps.sent(step);
        let Some(reply) = self.atoms.newest_reply(sent) else { return Fits::default() };
        let head = &sent[..reply.start];
        let with_reply = &sent[..reply.end];
        let block = self.atoms.newest_block(with_reply);
        let session = self.steps[step].about.session.as_ref().map(hash);
        let salts = block.into_iter().chain(session).chain([ANYWHERE]);
        let mut found = salts.map(|salt| self.fits_under(salt, head, with_reply));
        found.find(|fits| !fits.steps.is_empty()).unwrap_or_default()
    }

    /// Takes the longest match backwards, then one that loses nothing, then one that nothing
    /// follows yet, then the latest.
    fn fits_under(&self, salt: u64, head: &[AtomId], with_reply: &[AtomId]) -> Fits {
        let Self { atoms, steps, parents, .. } = self;
        let reply_length = atoms.talk(&with_reply[head.len()..]).count();
        let has_id = with_reply.last().is_some_and(|&id| atoms[id].has_id());
        let mut scored = Vec::new();
        for (index, own, unlogged) in
            [(&parents.answered, with_reply, 0), (&parents.unanswered, head, reply_length)]
        {
            for other in index.like(salt, atoms.talk(own).rev()) {
                let reply = steps[other].reply.as_deref().unwrap_or_default();
                let said =
                    atoms.talk(&reply[..atoms.newest_reply(reply).map_or(0, |newest| newest.end)]);
                let theirs = atoms.talk(steps.sent(other)).chain(said.clone());
                let length = theirs
                    .clone()
                    .rev()
                    .zip(atoms.talk(own).rev())
                    .take_while(|(a, b)| a == b)
                    .count();
                let is_whole = theirs.rev().nth(length).is_none();
                // A request may be nothing but a compaction block.
                let is_lone_block = is_whole && atoms.newest_block(own) == Some(salt);
                // A client may send a reply's calls back without its text.
                if (length > 0 || is_lone_block) && (has_id || length >= said.count()) {
                    // A logged reply is surer than a guess that this one is the reply.
                    scored.push(((length, is_whole, unlogged == 0), length + unlogged, other));
                }
            }
        }
        let Some(&(best, length, _)) = scored.iter().max() else { return Fits::default() };
        let mut found: Vec<_> = scored
            .into_iter()
            .filter(|&(score, ..)| score == best)
            .map(|(.., other)| other)
            .collect();
        found.sort_by_key(|&other| (steps[other].child.is_none(), other));
        Fits { steps: found, length }
    }

    /// An earlier request with the very same view.
    pub(super) fn twin(&self, step: usize) -> Option<usize> {
        let view = self.steps.view(step);
        // A block that the log does not name may be any block.
        let is_unnamed =
            |&id: &AtomId| self.atoms[id].kind == Kind::Encrypted && !self.atoms[id].has_id();
        if self.steps[step].asks_for_summary
            || self.steps[step].is_partial
            || view.iter().any(is_unnamed)
        {
            return None;
        }
        let whole = starts(self.atoms.talk(view)).last().unwrap_or(0);
        self.parents.views.get(whole).find(|&other| {
            self.steps.view(other) == view
                && self.steps[other].about.session == self.steps[step].about.session
                && self.is_same_agent(other, step, &[])
        })
    }

    /// The longest request that this one opens with. Harnesses cut, extend and respell replies,
    /// and logs skip requests.
    pub(super) fn opening(&self, step: usize) -> Option<usize> {
        let mut starts: Vec<_> = starts(self.atoms.talk(self.steps.view(step))).collect();
        starts.pop();
        let longest = starts.into_iter().rfind(|&start| self.parents.views.has(start))?;
        let equal =
            self.parents.views.get(longest).filter(|&other| self.may_share_session(other, step));
        equal.max_by_key(|&other| (self.steps[other].child.is_none(), other))
    }

    /// The latest request whose prompts are those that this one has kept, as `/responses/compact`
    /// keeps them.
    pub(super) fn with_kept_prompts(&mut self, step: usize) -> Option<usize> {
        let Self { atoms, steps, parents, .. } = self;
        let prompts = |step: usize| {
            let atoms = steps.view(step).iter().map(|&id| &atoms[id]);
            starts(atoms.filter(|atom| atom.kind == Kind::Text(Speaker::User)).map(|atom| atom.key))
        };
        let (index, indexed) = &mut parents.prompts;
        for other in (*indexed..step).filter(|&other| !steps[other].asks_for_summary) {
            index.insert(prompts(other).last().unwrap_or(0), other);
        }
        *indexed = step;
        let mut kept: Vec<_> = prompts(step).collect();
        if steps.view(step).last().is_some_and(|&id| !atoms[id].is_block()) {
            kept.pop();
        }
        let index = &self.parents.prompts.0;
        kept.into_iter()
            .rev()
            .find_map(|start| index.get(start).find(|&other| self.may_share_session(other, step)))
    }

    /// The request of which this one has every prompt and nothing else. Some instrumentations leave
    /// out both the call of `/responses/compact` and its item, and this is then the only sign.
    pub(super) fn stripped_to_prompts(&mut self, step: usize) -> Option<usize> {
        /// Fewer are how many conversations open: some context, and then the question.
        const FEWEST_KEPT: usize = 2;
        let kept = self.prompt_count(step).checked_sub(1).filter(|&kept| kept >= FEWEST_KEPT)?;
        self.with_kept_prompts(step).filter(|&parent| {
            self.prompt_count(parent) == kept
                && self.atoms.newest_reply(self.steps.view(parent)).is_some()
                && self.is_same_agent(parent, step, &[])
        })
    }

    fn prompt_count(&self, step: usize) -> usize {
        let view = self.steps.view(step).iter();
        view.filter(|&&id| self.atoms[id].kind == Kind::Text(Speaker::User)).count()
    }

    pub(super) fn may_share_session(&self, one: usize, other: usize) -> bool {
        let sessions =
            self.steps[one].about.session.as_ref().zip(self.steps[other].about.session.as_ref());
        sessions.is_none_or(|(one, other)| one == other)
    }
}
