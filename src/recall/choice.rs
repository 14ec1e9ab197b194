//! Shares the budget out among the passages.

use std::ops::Range;

use compaudit_parsers::{Entries, EntryId};
use rustc_hash::FxHashMap;

use super::Passage;
use super::quoting::{Focus, LESSER_PART, Quoter, cost};
use super::ranking::Hit;
use super::said::{Genre, Said};

/// With less room than this, a further passage would be little more than its heading.
pub(super) const LEAST_ROOM: usize = 250;

/// A match shares the room with so many of the matches that follow it.
const RIVALS: usize = 5;

/// The least share of a match.
const LEAST_SHARE: usize = 800;

/// How many of the last calls come before the older replies, and the first share of any call.
const LAST_CALLS: usize = 3;
const FOR_CALL: usize = 700;

const CALLS: [Genre; 5] =
    [Genre::Command, Genre::Reading, Genre::Edit, Genre::Errand, Genre::Launch];

pub(super) struct Choice<'a> {
    quoter: Quoter<'a>,
    room: usize,
    chosen: Vec<(Focus, Passage)>,
    left_out: usize,
}

impl<'a> Choice<'a> {
    pub fn new(quoter: Quoter<'a>, room: usize) -> Self {
        Self { quoter, room, chosen: Vec::new(), left_out: 0 }
    }

    /// The passages for some matches, and how many matches are left out.
    ///
    /// A match that stands out gets most of the room, and equals share it. Often only a list's
    /// heading matches, so an entry is given whole, or from the match on.
    pub fn hits(mut self, hits: &[Hit]) -> (Vec<Passage>, usize) {
        let entries = self.entries();
        let mut shown = FxHashMap::<EntryId, Vec<Range<usize>>>::default();
        for (place, Hit { piece, .. }) in hits.iter().enumerate() {
            let earlier = shown.get(&piece.entry).map_or(&[][..], Vec::as_slice);
            if earlier.iter().any(|span| span.start < piece.span.end && piece.span.start < span.end)
            {
                continue;
            }
            // What matched must be in the passage, with its heading and the other part of its call.
            let needed = piece.span.len() * 11 / 10 + LEAST_ROOM + LESSER_PART;
            let mut share = share(self.room, &hits[place..]).max(needed).max(LEAST_SHARE);
            // Half a list of findings is worse than none, since it passes for the whole.
            if matches!(piece.said.genre, Genre::Reply | Genre::List) {
                share = share.max(self.room / 2);
            }
            let next = earlier.iter().map(|span| span.start).filter(|&at| at > piece.span.start);
            let end = next.min().unwrap_or(usize::MAX);
            let mut focus =
                Focus { said: piece.said, entry: piece.entry, span: piece.span.start..end };
            if earlier.is_empty()
                && entries[piece.entry].bytes() + LEAST_ROOM <= share.min(self.room)
            {
                focus.span.start = 0;
            }
            // Whoever names a sub-agent's errand or a file wants what came back.
            if piece.heads_a_result() && matches!(piece.said.genre, Genre::Errand | Genre::Reading)
            {
                focus = Focus::whole(piece.said);
            }
            let Some(length) = self.take(focus.clone(), share) else { continue };
            let end = piece.span.end.max(focus.span.start + length.saturating_sub(LESSER_PART));
            for id in piece.said.entries() {
                let span = if id == focus.entry { focus.span.start..end } else { 0..1 };
                shown.entry(id).or_default().push(span);
            }
        }
        // A passage that grew might run into another from the same entry.
        self.lengthen(|said, room| if shown[&said.entry].len() == 1 { room } else { 0 });
        (self.chosen.into_iter().map(|(_, passage)| passage).collect(), self.left_out)
    }

    /// Some turns in order, and how many passages are left out. The last reply and the prompts have
    /// the first claim on the room, then the last calls and the other replies, and then the rest.
    pub fn turns(mut self, said: &[Said]) -> (Vec<Passage>, usize) {
        let reader = self.quoter.index.reader;
        let newest_first = |wanted: &[Genre]| -> Vec<Said> {
            let found = said.iter().rev().filter(|said| wanted.contains(&said.genre));
            found.copied().filter(|said| !said.is_own(reader)).collect()
        };
        let prompts = newest_first(&[Genre::Prompt]);
        let replies = newest_first(&[Genre::Reply, Genre::List, Genre::Remark]);
        let calls = newest_first(&CALLS);
        let (last_reply, replies) = replies.split_at(replies.len().min(1));
        let (last_calls, calls) = calls.split_at(calls.len().min(LAST_CALLS));
        let for_prompt = (self.room / 2 / prompts.len().max(1)).max(LEAST_ROOM);
        let for_reply = (self.room / 2).max(LEAST_ROOM);

        self.take_each(last_reply, for_reply);
        self.take_each(&prompts, for_prompt);
        self.take_each(last_calls, FOR_CALL);
        self.take_each(replies, for_reply);
        self.lengthen(|said, room| if said.speaker.converses() { room } else { room / 2 });
        self.take_each(calls, FOR_CALL);
        self.lengthen(|_, room| room);
        // They would only pad out the turns, but may be all that there is.
        if self.chosen.is_empty() && self.left_out == 0 {
            self.take_each(&newest_first(&[Genre::Aside, Genre::Retelling]), self.room);
        }

        let places: FxHashMap<_, _> = said.iter().map(|said| said.entry).zip(0_usize..).collect();
        self.chosen.sort_by_key(|(focus, _)| places[&focus.said.entry]);
        (self.chosen.into_iter().map(|(_, passage)| passage).collect(), self.left_out)
    }

    fn entries(&self) -> &'a Entries {
        &self.quoter.index.session.entries
    }

    fn take_each(&mut self, said: &[Said], share: usize) {
        for &said in said {
            self.take(Focus::whole(said), share);
        }
    }

    /// Gives a passage up to that share of the room, and returns the length of its text.
    fn take(&mut self, focus: Focus, share: usize) -> Option<usize> {
        let has_room = self.room >= LEAST_ROOM || self.chosen.is_empty() && self.left_out == 0;
        let passage =
            if has_room { self.quoter.passage(&focus, share.min(self.room)) } else { None };
        let Some(passage) = passage else {
            self.left_out += 1;
            return None;
        };
        let length = passage.text.len();
        self.room -= cost(&passage);
        self.chosen.push((focus, passage));
        Some(length)
    }

    /// Gives the room that is left to the passages that were cut, in the order of their choosing.
    /// `most` says how much of it each may have.
    fn lengthen(&mut self, most: impl Fn(Said, usize) -> usize) {
        let entries = self.entries();
        for (focus, passage) in &mut self.chosen {
            let more = most(focus.said, self.room);
            if more == 0 {
                continue;
            }
            let spent = cost(passage);
            let bytes: usize = focus.said.entries().map(|id| entries[id].bytes()).sum();
            if bytes + LEAST_ROOM <= spent + more {
                focus.span.start = 0;
            }
            if let Some(longer) = self.quoter.passage(focus, spent + more) {
                self.room = self.room + spent - cost(&longer);
                *passage = longer;
            }
        }
    }
}

/// The share of the first of some matches, by the square of its score against those of its rivals.
fn share(room: usize, hits: &[Hit]) -> usize {
    let power = |hit: &Hit| hit.score * hit.score;
    let Some((first, later)) = hits.split_first() else { return 0 };
    let rivals = later.iter().filter(|hit| hit.piece.said.entry != first.piece.said.entry);
    let others: f64 = rivals.take(RIVALS).map(power).sum();
    (room as f64 * power(first) / (power(first) + others)) as usize
}
