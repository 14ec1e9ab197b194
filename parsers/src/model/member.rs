//! The sessions that a [`Session`] stands for: itself, or those of the family that it was read as.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::iter::successors;
use std::ops::Range;
use std::path::Path;

use super::forks::Fork;
use super::{Charge, Entry, Previous, Session, Stamp, Usage};
use crate::Location;

/// One session, as a reading of it alone would give it, within the [`Session`] that holds its text.
///
/// Positions, and the ids in windows, are those of the holder.
#[derive(Clone, Debug)]
pub struct Member<'a> {
    /// Its id, source, times, `live` and the like. The entries and boundaries are the holder's.
    pub about: &'a Session,
    /// The positions of the boundaries that it answers for, in order: its own, and any that it
    /// inherited from a session that is not among the members. No two members share one.
    pub boundaries: Vec<usize>,
    holder: &'a Session,
    pub(crate) fork: Option<&'a Fork>,
}

impl Session {
    /// The session itself, or if it is a [`Family`](crate::Family) of several, those in their order.
    pub fn members(&self) -> Vec<Member<'_>> {
        let forks = &self.forks.all;
        if forks.is_empty() {
            return vec![self.whole()];
        }
        let mut placed: Vec<_> = forks.iter().filter(|fork| fork.place.is_some()).collect();
        placed.sort_by_key(|fork| fork.place);
        let mut is_met = vec![false; self.boundaries.len()];
        let member = |fork| {
            let mut member = Member::of(fork, self);
            let inherited = member.inherited();
            let new = inherited.take_while(|&at| !std::mem::replace(&mut is_met[at], true));
            let is_orphan = |&at: &usize| self.fork_with(at).is_some_and(|by| by.place.is_none());
            member.boundaries = new.filter(is_orphan).collect();
            member.boundaries.reverse();
            member.boundaries.extend(member.own());
            member
        };
        placed.into_iter().map(member).collect()
    }

    /// The only member of a session that was read by itself.
    pub fn whole(&self) -> Member<'_> {
        let boundaries = (0..self.boundaries.len()).collect();
        Member { about: self, boundaries, holder: self, fork: None }
    }

    /// The session in which the boundary at that position lies, whether or not it is a member.
    pub fn owner(&self, position: usize) -> Member<'_> {
        match self.fork_with(position) {
            Some(fork) => Member::of(fork, self),
            None => Member { about: self, boundaries: Vec::new(), holder: self, fork: None },
        }
    }

    /// A test of whether an entry is in the history of any of the members.
    pub fn in_any_member(&self) -> impl Fn(&Entry) -> bool + use<> {
        let reach = (!self.forks.all.is_empty()).then(|| self.forks.reach());
        move |entry| reach.as_ref().is_none_or(|is_reached| is_reached(entry.stamp.line()))
    }

    /// The last fork of a family as a session by itself, with the boundaries that it inherited.
    pub(crate) fn into_last_fork(mut self) -> Self {
        self.tally_forks();
        let Some(last) = self.forks.all.last() else { return self };
        let member = Member::of(last, &self);
        let moved = |position: usize| member.number(position) - 1;
        let boundary = |position: usize| {
            let mut boundary = self.boundaries[position].clone();
            boundary.inherited |= position < member.own().start;
            if let Previous::Boundary(previous) = &mut boundary.previous {
                *previous = moved(*previous);
            }
            boundary
        };
        let boundaries: Vec<_> = member.history().into_iter().map(boundary).collect();
        let mut usage = member.usage().into_owned();
        usage.iter_mut().for_each(|request| request.since = request.since.map(moved));
        let head = last.about.head.map(moved);
        let Some(Fork { about, .. }) = self.forks.all.pop() else { return self };
        let Self { entries, sources, tasks, mut charges, models, .. } = self;
        for charge in &mut charges {
            let line = charge.stamp.line();
            let count = boundaries.partition_point(|boundary| boundary.stamp.line() <= line);
            charge.set_boundaries_before(count);
        }
        Self { entries, sources, tasks, charges, models, boundaries, usage, head, ..about }
    }

    fn fork_with(&self, position: usize) -> Option<&Fork> {
        let forks = &self.forks.all;
        forks.get(forks.partition_point(|fork| fork.boundaries.end <= position))
    }
}

impl<'a> Member<'a> {
    fn of(fork: &'a Fork, holder: &'a Session) -> Self {
        Self { about: &fork.about, boundaries: Vec::new(), holder, fork: Some(fork) }
    }

    /// The positions of its own boundaries. A fork's first is a copy of the last that it inherited,
    /// if any, so that what the fork did follows a boundary of its own.
    pub fn own(&self) -> Range<usize> {
        self.fork.map_or(0..self.holder.boundaries.len(), |fork| fork.boundaries.clone())
    }

    /// The same without that copy: the boundaries that lie among its [`charges`](Self::charges).
    pub fn made(&self) -> Range<usize> {
        let own = self.own();
        let first = self.holder.boundaries[own.clone()].first();
        let starts_with_copy = self.fork.is_some() && first.is_some_and(|first| first.inherited);
        own.start + usize::from(starts_with_copy)..own.end
    }

    /// The charges in its own files. Those of a history that it shares are another member's.
    pub fn charges(&self) -> &'a [Charge] {
        let all = &self.holder.charges;
        let Some(Fork { files, .. }) = self.fork else { return all };
        let reaching = |file| all.partition_point(|charge| charge.stamp.source.0 < file);
        &all[reaching(files.start)..reaching(files.end)]
    }

    /// The positions of the boundaries before its own, the newest first.
    fn inherited(&self) -> impl Iterator<Item = usize> + use<'a> {
        let boundaries = &self.holder.boundaries;
        let previous = |&position: &usize| boundaries[position].previous.index();
        successors(self.own().next().as_ref().and_then(previous), previous)
    }

    /// The positions of all the boundaries of its history, in order.
    pub fn history(&self) -> Vec<usize> {
        let mut positions: Vec<_> = self.inherited().collect();
        positions.reverse();
        positions.extend(self.own());
        positions
    }

    /// The number, from 1, that a boundary of its history has in it.
    pub fn number(&self, position: usize) -> usize {
        let start = self.own().start.min(position);
        self.holder.forks.depths.get(start).unwrap_or(&0) + (position - start) + 1
    }

    /// How many entries it has, counting those that it inherited.
    pub fn length(&self) -> usize {
        self.fork.map_or(self.holder.entries.len(), |fork| fork.entries)
    }

    /// The size of each request on its live branch, where the harness recorded it.
    pub fn usage(&self) -> Cow<'a, [Usage]> {
        let Some(fork) = self.fork else { return Cow::Borrowed(&self.holder.usage) };
        let requests = &self.holder.forks.requests;
        let backwards = successors(fork.last_request, |&index| requests[index].1);
        let mut usage: Vec<_> = backwards.map(|index| requests[index].0).collect();
        usage.reverse();
        Cow::Owned(usage)
    }

    /// Spells out a stamp of its history.
    pub fn locate(&self, stamp: Stamp) -> Location<'a> {
        self.holder.locate(stamp)
    }

    /// A test of whether an entry is in its history.
    pub fn holds(&self) -> impl Fn(&Entry) -> bool + use<> {
        let ends = |fork| self.holder.forks.ends_of(fork).collect::<BTreeMap<_, _>>();
        let ends = self.fork.map(ends);
        move |entry| {
            let (file, line) = entry.stamp.line();
            ends.as_ref().is_none_or(|ends| ends.get(&file).is_some_and(|&end| line < end))
        }
    }

    /// The files that hold its history, sorted.
    pub fn files(&self) -> Vec<&'a Path> {
        match self.fork {
            Some(fork) => self.holder.paths(self.holder.forks.ends_of(fork).map(|(file, _)| file)),
            None => self.holder.files(),
        }
    }
}
