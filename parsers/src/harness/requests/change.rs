//! What became of one context in the next: which atoms were kept, changed, dropped and added.

use std::hash::Hash;

use super::atoms::{AtomId, Atoms, Kind};
use super::shape::Speaker;
use crate::timeline::Earlier;

/// Two lists of atoms, matched against each other.
pub(crate) struct Change<'a> {
    atoms: &'a Atoms,
    pub before: &'a [AtomId],
    pub after: &'a [AtomId],
    /// For each atom after, the place before of the one that it is or stands for.
    pub sources: Vec<Option<usize>>,
    /// The places before that nothing stands for, in order.
    pub dropped: Vec<usize>,
}

impl<'a> Change<'a> {
    pub fn between(atoms: &'a Atoms, before: &'a [AtomId], after: &'a [AtomId]) -> Self {
        let sources = vec![None; after.len()];
        let mut change =
            Self { atoms, before, after, sources, dropped: (0..before.len()).collect() };
        // What follows the newest reply may repeat an old message, as "Go on" does. It must not
        // take that one's place from the history.
        let history = atoms.newest_reply(after).map_or(after.len(), |reply| reply.end);
        change.restate(history, Some);
        change
            .restate(after.len(), |id| (atoms[id].kind != Kind::Text(Speaker::User)).then_some(id));
        let is_tool = |id: AtomId| atoms[id].kind == Kind::Call || atoms[id].is_result();
        change.restate(after.len(), |id| is_tool(id).then(|| atoms[id].key));
        // A change of provider renames the calls, and wraps their results anew.
        change.restate(after.len(), |id| match atoms[id].kind {
            Kind::Call => Some(atoms[id].value),
            Kind::Result { .. } => Some(atoms.substance(id)),
            _ => None,
        });
        change
    }

    /// Matches by a key what is still unmatched, among the first so many atoms after.
    fn restate<K: Eq + Hash>(&mut self, count: usize, key: impl Fn(AtomId) -> Option<K>) {
        if self.dropped.is_empty() {
            return;
        }
        let unmatched = self.after.iter().zip(&self.sources).take(count);
        let keys: Vec<_> =
            unmatched.map(|(&id, source)| if source.is_none() { key(id) } else { None }).collect();
        if keys.iter().all(Option::is_none) {
            return;
        }
        let keyed =
            self.dropped.iter().filter_map(|&place| Some((key(self.before[place])?, place)));
        let mut is_kept = vec![false; self.before.len()];
        for (source, kept) in
            self.sources.iter_mut().zip(keyed.collect::<Earlier<_, _>>().restate(keys))
        {
            if let Some(place) = kept {
                *source = Some(place);
                is_kept[place] = true;
            }
        }
        self.dropped.retain(|&place| !is_kept[place]);
    }

    /// The places after of the atoms that stand for none before.
    pub fn added(&self) -> impl Iterator<Item = usize> + Clone {
        self.sources
            .iter()
            .enumerate()
            .filter(|(_, source)| source.is_none())
            .map(|(place, _)| place)
    }

    /// Whether some result has given way to a shorter one, and is nowhere else in the context.
    pub fn has_pruned(&self) -> bool {
        let atoms = self.atoms;
        let pairs = self
            .sources
            .iter()
            .zip(self.after)
            .filter_map(|(source, &new)| Some((self.before[(*source)?], new)));
        pairs.filter(|&(old, new)| old != new && atoms[old].is_result()).any(|(old, new)| {
            atoms.is_shortened(old, new)
                && !self.after.iter().any(|&id| atoms[id].value == atoms[old].value)
        })
    }

    /// Whether an added text is only a dropped one of the same speaker, cut or extended.
    pub fn is_respelled(&self, added: AtomId) -> bool {
        self.dropped.iter().any(|&place| self.respells(self.before[place], added))
    }

    pub fn respells(&self, old: AtomId, new: AtomId) -> bool {
        /// Less than this says nothing about where a text is from.
        const TELLING: u32 = 20;
        let atoms = self.atoms;
        if atoms[old].kind != atoms[new].kind || atoms[old].bytes.min(atoms[new].bytes) < TELLING {
            return false;
        }
        let [old_text, new_text] = [old, new].map(|id| atoms.text(id));
        // A summary may quote a message whole, so only a reply can have grown.
        old_text.contains(new_text.trim())
            || atoms[new].is_written() && new_text.starts_with(old_text.trim_end())
    }
}
