//! Turns dropped entries into passages that are safe to hand back, until the budget is spent.

use std::ops::Range;

use compaudit_parsers::EntryId;

use super::dropped::Said;
use super::pieces::Piece;
use super::text::{self, is_own};
use super::{Passage, Speaker};
use crate::audit::DamagedIds;
use crate::excerpt::whole_words;
use crate::identifier::credential;
use crate::index::Index;
use crate::recovery::text::length;

/// With less room than this, a further passage would be little more than its heading.
pub(super) const LEAST_ROOM: usize = 250;

/// How many of the last calls and outputs are given with the turns, and how much room each gets.
const LAST_TOOL_ENTRIES: usize = 8;
const TOOL_ENTRY: usize = 450;

pub(super) struct Quoter<'a> {
    index: &'a Index<'a>,
    damaged: &'a DamagedIds,
    room: usize,
}

impl<'a> Quoter<'a> {
    pub fn new(index: &'a Index<'a>, damaged: &'a DamagedIds, room: usize) -> Self {
        Self { index, damaged, room }
    }

    /// The passages for some matches, and how many matches are left out.
    ///
    /// Often only a list's heading matches, so a message is given whole, or from the match on.
    pub fn hits(mut self, hits: &[Piece]) -> (Vec<Passage>, usize) {
        let (mut passages, mut left_out) = (Vec::new(), 0);
        let mut shown = Vec::<(EntryId, Range<usize>)>::new();
        for Piece { said, span } in hits {
            let is_shown = |(entry, own): &(EntryId, Range<usize>)| {
                *entry == said.entry && own.start < span.end && span.start < own.end
            };
            if shown.iter().any(is_shown) {
                continue;
            }
            if !passages.is_empty() && self.room < LEAST_ROOM {
                left_out += 1;
                continue;
            }
            let bytes = self.index.session.entries[said.entry].bytes();
            let share = match () {
                () if hits.len() == 1 || self.room < 4 * LEAST_ROOM => self.room,
                () if said.speaker.converses() && bytes < self.room => self.room,
                () if said.speaker.converses() || passages.is_empty() => self.room - self.room / 4,
                () => self.room / 2,
            };
            let next =
                shown.iter().filter(|(entry, own)| *entry == said.entry && own.start > span.start);
            let end = next.map(|(_, own)| own.start).min().unwrap_or(bytes);
            let is_new = shown.iter().all(|(entry, _)| *entry != said.entry);
            let wanted = match () {
                () if is_new && bytes + LEAST_ROOM <= share && self.reads_whole(*said) => 0..bytes,
                () if self.reads_whole(*said) => span.start..end,
                () => span.clone(),
            };
            match self.take(*said, wanted.clone(), share) {
                Some(passage) => {
                    let end = wanted.end.min(wanted.start + passage.text.len()).max(span.end);
                    shown.push((said.entry, wanted.start..end));
                    passages.push(passage);
                }
                None => left_out += 1,
            }
        }
        (passages, left_out)
    }

    /// Whether an entry is prose, rather than a file or a log of which one part may do.
    fn reads_whole(&self, said: Said) -> bool {
        const SHORT_OUTPUT: usize = 4000;
        said.speaker.converses() || self.index.session.entries[said.entry].bytes() <= SHORT_OUTPUT
    }

    /// Some turns in order, and how many of their messages are left out. The prompts have the first
    /// claim on the room, then the replies from the newest back, then the last calls.
    pub fn turns(mut self, said: &[Said]) -> (Vec<Passage>, usize) {
        let index = self.index;
        let entries = &index.session.entries;
        let newest = |wanted: &'static [Speaker]| {
            let own =
                said.iter().enumerate().rev().filter(|(_, own)| wanted.contains(&own.speaker));
            own.filter(|(_, own)| !is_own(own.speaker, &index.text(own.entry)))
        };
        let prompts = newest(&[Speaker::User]).count();
        let for_prompt = (self.room / 2 / prompts.max(1)).max(LEAST_ROOM);
        let for_reply = (self.room / 2).max(LEAST_ROOM);
        let tools = newest(&[Speaker::ToolCall, Speaker::ToolOutput]).take(LAST_TOOL_ENTRIES);
        let (mut passages, mut left_out) = (Vec::new(), 0);
        let claims = (newest(&[Speaker::Assistant]).take(1).map(|own| (own, for_reply)))
            .chain(newest(&[Speaker::User]).map(|own| (own, for_prompt)))
            .chain(newest(&[Speaker::Assistant]).skip(1).map(|own| (own, for_reply)))
            .chain(tools.map(|own| (own, TOOL_ENTRY)));
        for ((place, &said), share) in claims {
            let whole = 0..entries[said.entry].bytes();
            let has_room = passages.is_empty() || self.room >= LEAST_ROOM / 2;
            match has_room.then(|| self.take(said, whole, share.min(self.room))).flatten() {
                Some(passage) => passages.push((place, passage)),
                None => left_out += usize::from(said.speaker.converses() || passages.is_empty()),
            }
        }
        // What room is left goes to the messages that were cut.
        let cut = passages.iter_mut().filter(|(_, own)| own.more_after && own.speaker.converses());
        for (place, passage) in cut {
            let (said, spent) = (said[*place], cost(passage));
            self.room += spent;
            match self.take(said, 0..entries[said.entry].bytes(), self.room) {
                Some(longer) => *passage = longer,
                None => self.room -= spent,
            }
        }
        passages.sort_by_key(|&(place, _)| place);
        (passages.into_iter().map(|(_, passage)| passage).collect(), left_out)
    }

    /// As much from the start of a span as fits in a share of the room.
    fn take(&mut self, said: Said, span: Range<usize>, share: usize) -> Option<Passage> {
        let mut passage = self.passage(said, span, share);
        while cost(&passage) > share && !passage.text.is_empty() {
            let characters = passage.text.chars().count() * share / cost(&passage);
            passage.text.truncate(whole_words(&passage.text, characters).len());
            passage.more_after = true;
        }
        self.room -= Some(cost(&passage)).filter(|_| !passage.text.is_empty())?;
        Some(passage)
    }

    /// Credentials are looked for in the whole entry, since a part may lack the label or the start
    /// that gives one away.
    fn passage(&self, Said { entry, speaker }: Said, span: Range<usize>, share: usize) -> Passage {
        let (index, entries) = (self.index, &self.index.session.entries);
        let whole = index.text(entry);
        // No more can fit, and what is past the share is cut between words later.
        let most = whole.floor_char_boundary(span.start.saturating_add(share.saturating_mul(8)));
        let span = span.start.min(whole.len())..span.end.min(most);
        let clipped = |secret: Range<usize>| {
            let (start, end) = (secret.start.max(span.start), secret.end.min(span.end));
            (start < end).then(|| start - span.start..end - span.start)
        };
        let secrets = index.secrets(&whole).into_iter().filter_map(clipped).collect();
        let masked = credential::replace(&whole[span.clone()], secrets);
        let safe = |text: &str| self.damaged.explain(text, Some(entry));
        let call = entries[entries[entry].answers().unwrap_or(entry)].call();
        Passage {
            speaker,
            tool: call.map(|call| index.mask(&call.tool)),
            question: entries.question(entry).map(|question| safe(&index.mask(question))),
            text: safe(masked.trim_end().trim_start_matches(['\r', '\n'])),
            more_before: span.start > 0,
            more_after: span.end < whole.trim_end().len(),
            time: entries[entry].stamp.time(),
            location: index.locate(entry),
        }
    }
}

fn cost(passage: &Passage) -> usize {
    length(&text::passage(passage))
}
