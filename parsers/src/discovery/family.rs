//! Sessions that are read as one, because each would otherwise read all that it descends from.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Discovery;
use crate::Session;
use crate::format::FamilyReader;
use crate::timeline::note_changes;

/// A long line of forks of forks.
#[derive(Debug)]
pub struct Family {
    /// Its places in [`Discovery::sessions`], in the order of [`Session::members`].
    pub places: Vec<usize>,
    reader: Arc<dyn FamilyReader>,
}

impl Discovery {
    /// The families whose members are all still among the sessions.
    pub fn families(&self) -> Vec<Family> {
        let mut met = FxHashMap::<_, Vec<_>>::default();
        for (place, stored) in self.sessions.iter().enumerate() {
            if let Some((reader, number)) = &stored.family {
                met.entry(Arc::as_ptr(reader).addr()).or_default().push((*number, place, reader));
            }
        }
        let whole = met.into_values().filter(|members| members.len() == members[0].2.size());
        let family = |mut members: Vec<(usize, usize, &Arc<_>)>| {
            members.sort_unstable_by_key(|&(number, ..)| number);
            let places = members.iter().map(|&(_, place, _)| place).collect();
            Family { places, reader: Arc::clone(members[0].2) }
        };
        whole.map(family).collect()
    }
}

impl Family {
    /// One session with the branches of all, as far as [`Depth::Boundaries`](crate::Depth) goes. Its `usage`,
    /// `live` and `head` are the last member's. `None` if a store is damaged: each member must then be read by
    /// itself, which tells whom that concerns.
    pub fn read(&self) -> Option<Session> {
        let mut session = self.reader.read()?;
        note_changes(&mut session);
        Some(session)
    }
}
