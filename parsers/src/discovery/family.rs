//! Sessions that share a history are read as one, or each would read all that it descends from.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Discovery;
use crate::format::Kinship;
use crate::problem::Problems;
use crate::read::span;
use crate::{Depth, Member, Reading, Session, StoredSession};

/// A session with the forks that continue it, if there are any: the unit of parallel work.
#[derive(Debug)]
pub struct Family<'a> {
    found: &'a [StoredSession],
    /// The first of its places in [`Discovery::sessions`].
    first: usize,
    /// Each after the one that it continues. Empty for a session that shares nothing.
    relatives: Vec<Relative>,
}

#[derive(Debug)]
struct Relative {
    /// Its number in the [`Kinship`].
    number: usize,
    /// `None` for a forebear that was taken out of the search's sessions.
    place: Option<usize>,
}

impl Discovery {
    /// Divides the sessions into families, in the order of their first members.
    pub fn families(&self) -> Vec<Family<'_>> {
        let found = &self.sessions[..];
        let mut related = FxHashMap::<_, (&Kinship, FxHashMap<_, _>)>::default();
        for (place, stored) in found.iter().enumerate() {
            if let Some((kinship, number)) = &stored.kin {
                let known = related.entry(Arc::as_ptr(kinship));
                let (_, places) = known.or_insert_with(|| (kinship, FxHashMap::default()));
                places.insert(*number, place);
            }
        }
        let mut families = Vec::new();
        let mut is_alone = vec![true; found.len()];
        for relatives in related.values().flat_map(|(kinship, places)| trees(kinship, places)) {
            let places: Vec<_> = relatives.iter().filter_map(|relative| relative.place).collect();
            if places.len() > 1
                && let Some(&first) = places.iter().min()
            {
                places.iter().for_each(|&place| is_alone[place] = false);
                families.push(Family { found, first, relatives });
            }
        }
        let alone = (0..found.len()).filter(|&place| is_alone[place]);
        families.extend(alone.map(|first| Family { found, first, relatives: Vec::new() }));
        families.sort_by_key(|family| family.first);
        families
    }
}

/// The sessions that have a place, with their forebears: one list for each root, a generation at a
/// time. Sessions whose parents form a cycle have no root, and are in none.
fn trees(kinship: &Kinship, places: &FxHashMap<usize, usize>) -> Vec<Vec<Relative>> {
    let mut needed = FxHashSet::default();
    for &number in places.keys() {
        let mut next = Some(number);
        while let Some(number) = next.filter(|&number| needed.insert(number)) {
            next = kinship.parents[number];
        }
    }
    let mut children = FxHashMap::<_, Vec<_>>::default();
    for (number, &parent) in kinship.parents.iter().enumerate() {
        if needed.contains(&number) {
            children.entry(parent).or_default().push(number);
        }
    }
    let tree = |&root: &usize| {
        let mut numbers = vec![root];
        let mut visited = 0;
        while let Some(&parent) = numbers.get(visited) {
            numbers.extend(children.get(&Some(parent)).into_iter().flatten());
            visited += 1;
        }
        let relative = |number| Relative { number, place: places.get(&number).copied() };
        numbers.into_iter().map(relative).collect()
    };
    children.get(&None).into_iter().flatten().map(tree).collect()
}

impl Family<'_> {
    /// The indices of its sessions in [`Discovery::sessions`].
    pub fn places(&self) -> impl Iterator<Item = usize> {
        let alone = self.relatives.is_empty().then_some(self.first);
        self.relatives.iter().filter_map(|relative| relative.place).chain(alone)
    }

    /// The index in [`Discovery::sessions`] of a member of one of the sessions that it was read as.
    pub fn place_of(&self, member: &Member<'_>) -> usize {
        let root = || self.relatives.first()?.place;
        member.fork.map_or_else(root, |fork| fork.place).unwrap_or(self.first)
    }

    /// Reads it from its stores as they are now. Several sessions come back as one, which has a
    /// branch for each: [`Session::members`] tells them apart.
    pub fn read(&self, depth: Depth) -> Reading {
        let first = &self.found[self.first];
        let kinship = match &first.kin {
            Some((kinship, _)) if !self.relatives.is_empty() => kinship,
            _ => return first.read(depth),
        };
        let numbers: Vec<_> = self.relatives.iter().map(|relative| relative.number).collect();
        let mut problems = Problems::default();
        let parsed = if depth == Depth::Dated { Depth::Boundaries } else { depth };
        let read = (kinship.reader)(&numbers, parsed, &mut problems);
        let mut sessions = problems.note(read).unwrap_or_default();
        let problems = problems.into_vec();
        let root = self.relatives[0].place;
        if root.is_none() {
            sessions.truncate(1);
        }
        for session in &mut sessions {
            self.found[root.unwrap_or(self.first)].complete(session, &problems);
        }
        if let Some(holder) = sessions.first_mut() {
            self.place_forks(holder);
            if depth == Depth::Dated && holder.entries.is_empty() && !self.date(holder) {
                return self.read(Depth::Full);
            }
        }
        let mut reading = Reading { sessions, problems };
        // What lies only in a forebear that the search left out concerns nobody.
        reading.retain(|_| true);
        reading
    }

    fn place_forks(&self, holder: &mut Session) {
        holder.tally_forks();
        for (index, relative) in self.relatives.iter().enumerate() {
            let stored = &self.found[relative.place.unwrap_or(self.first)];
            let fork = &mut holder.forks.all[index];
            fork.place = relative.place;
            let boundaries = fork.boundaries.clone();
            stored.mark_earlier(holder, boundaries);
        }
    }

    /// Dates the forks of a family that was ruled out unparsed. `false` if a file's ends do not tell.
    fn date(&self, holder: &mut Session) -> bool {
        holder.forks.all.iter_mut().all(|fork| {
            let Some(place) = fork.place else { return true };
            fork.about.span = span::of(&self.found[place].log);
            fork.about.span.is_some()
        })
    }
}
