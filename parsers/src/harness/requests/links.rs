//! Pairs calls with results where a log's ids cannot: Gemini has none, and some agents reuse theirs.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::atoms::{AtomId, Atoms, Kind, Link};

/// The ids that name more than one call.
#[derive(Default)]
pub(crate) struct Reused {
    ids: FxHashSet<Link>,
    /// The call that the model first wrote under each id.
    written: FxHashMap<Link, AtomId>,
}

impl Reused {
    /// Looks at one request and its reply.
    pub fn note(&mut self, atoms: &Atoms, sent: &[AtomId], reply: &[AtomId]) {
        let is_call = |id: &&AtomId| atoms[**id].kind == Kind::Call;
        let mut seen = FxHashSet::default();
        let links = sent.iter().chain(reply).filter(is_call).map(|&id| atoms[id].link);
        self.ids.extend(links.filter(|&link| !seen.insert(link)));
        for &call in reply.iter().filter(is_call) {
            if *self.written.entry(atoms[call].link).or_insert(call) != call {
                self.ids.insert(atoms[call].link);
            }
        }
    }

    /// Names each call that lacks an id of its own by its arguments, and gives each such result to
    /// the oldest call that waits for one.
    pub fn relink(&self, atoms: &mut Atoms, list: &mut [AtomId]) {
        let mut waiting = VecDeque::new();
        let mut in_reply = false;
        for id in list {
            let atom = atoms[*id];
            // A call that got no result must not take that of the next reply's.
            if atom.is_written() && !in_reply {
                waiting.clear();
            }
            in_reply = atom.is_written() || in_reply && !atom.is_talk();
            let is_unnamed = match atom.link {
                Link::None => true,
                Link::Id(_) => self.ids.contains(&atom.link),
                Link::Arguments(_) => false,
            };
            match atom.kind {
                Kind::Call if is_unnamed || matches!(atom.link, Link::Arguments(_)) => {
                    waiting.push_back(Link::Arguments(atom.value));
                    *id = atoms.relinked(*id, Link::Arguments(atom.value));
                }
                Kind::Call => waiting.push_back(atom.link),
                Kind::Result { .. } if is_unnamed => {
                    *id = atoms.relinked(*id, waiting.pop_front().unwrap_or(Link::None));
                }
                Kind::Result { .. } => match waiting.iter().position(|&link| link == atom.link) {
                    Some(answered) => _ = waiting.remove(answered),
                    // OpenLLMetry names a call by its item's id, and the result by the call's.
                    None if let Some(oldest) = waiting.pop_front() => {
                        *id = atoms.relinked(*id, oldest)
                    }
                    None => {}
                },
                _ => {}
            }
        }
    }
}
