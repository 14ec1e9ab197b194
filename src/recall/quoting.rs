//! Turns what was said into a passage that is safe to hand back and fits its room.

use std::ops::Range;

use compaudit_parsers::EntryId;

use super::said::{Genre, Said, readable};
use super::{Passage, text};
use crate::audit::DamagedIds;
use crate::excerpt::whole_words;
use crate::identifier::credential;
use crate::index::Index;
use crate::recovery::text::length;

/// How many characters the lesser of a call and its result keeps, if the other needs the rest.
pub(super) const LESSER_PART: usize = 350;

/// What to quote.
#[derive(Clone)]
pub(super) struct Focus {
    pub said: Said,
    /// The one of its entries that matters most.
    pub entry: EntryId,
    /// The most that may be quoted of that entry.
    pub span: Range<usize>,
}

impl Focus {
    /// All of it. Of an edit the call says most, and of any other call its result.
    pub fn whole(said: Said) -> Self {
        let entry = said.call.filter(|_| said.genre == Genre::Edit).unwrap_or(said.entry);
        Self { said, entry, span: 0..usize::MAX }
    }
}

pub(super) struct Quoter<'a> {
    pub index: &'a Index<'a>,
    pub damaged: &'a DamagedIds,
}

/// A stretch of an entry, made safe.
#[derive(Default)]
struct Excerpt {
    text: String,
    characters: usize,
    more_before: bool,
    more_after: bool,
}

impl Excerpt {
    /// Its start, and whether the entry goes on after that.
    fn start(&self, characters: usize) -> (&str, bool) {
        let start = whole_words(&self.text, characters);
        (start, self.more_after || start.len() < self.text.len())
    }
}

impl Quoter<'_> {
    /// As much from the start of the focus as fits in that room, if anything does.
    pub fn passage(&self, focus: &Focus, room: usize) -> Option<Passage> {
        let said = focus.said;
        let excerpt = |id| {
            let span = if id == focus.entry { focus.span.clone() } else { 0..usize::MAX };
            self.excerpt(id, span, room)
        };
        let body = excerpt(said.entry);
        let call = said.call.map(excerpt);
        let mut passage = self.without_text(said);
        passage.more_before = call.as_ref().unwrap_or(&body).more_before;
        // Quoting makes a text longer by an amount that depends on the text, so this closes in on it.
        let mut characters = room;
        while characters > 0 {
            let for_call = call.as_ref().map_or(0, |call| {
                let lesser = LESSER_PART.min(characters / 2);
                let share = if focus.entry == said.entry {
                    lesser.max(characters.saturating_sub(body.characters))
                } else {
                    characters - lesser.min(body.characters)
                };
                share.min(call.characters)
            });
            let (start, goes_on) = body.start(characters - for_call);
            let above =
                call.as_ref().map(|call| self.above_result(said, call.start(for_call), &body));
            passage.text = (above.unwrap_or_default() + start).trim_end().to_owned();
            passage.more_after = goes_on;
            let cost = cost(&passage);
            if cost <= room {
                return (!passage.text.is_empty()).then_some(passage);
            }
            characters = characters.min(passage.text.chars().count()) * room / cost;
        }
        None
    }

    /// The call, and the line that parts it from its result.
    fn above_result(&self, said: Said, (call, goes_on): (&str, bool), result: &Excerpt) -> String {
        let goes_on = if goes_on { " [goes on]" } else { "" };
        let entries = &self.index.session.entries;
        let outcome = if entries[said.entry].refused {
            "refused"
        } else if said.has_failed(entries) {
            "failed"
        } else {
            "result"
        };
        let part = if result.more_before { ", which starts earlier" } else { "" };
        format!("{call}{goes_on}\n[{outcome}{part}]\n").trim_start().to_owned()
    }

    fn without_text(&self, said: Said) -> Passage {
        let index = self.index;
        let entries = &index.session.entries;
        let call = entries[said.call.unwrap_or(said.entry)].call();
        let safe = |text: &str| self.damaged.explain(&index.mask(text), Some(said.entry));
        Passage {
            speaker: said.speaker,
            tool: call.map(|call| index.mask(&call.tool)),
            question: entries.question(said.entry).map(safe),
            text: String::new(),
            more_before: false,
            more_after: false,
            time: entries[said.entry].stamp.time(),
            location: index.locate(said.entry),
            call: said.call.map(|call| index.locate(call)),
        }
    }

    /// Credentials are looked for in the whole entry, since a part may lack the label or the start
    /// that gives one away.
    fn excerpt(&self, id: EntryId, span: Range<usize>, room: usize) -> Excerpt {
        let whole = readable(self.index.reader, id);
        // No more can fit, and what is past the room is cut between words later.
        let most = whole.floor_char_boundary(span.start.saturating_add(room.saturating_mul(8)));
        let span = span.start.min(whole.len())..span.end.min(most);
        let clipped = |secret: Range<usize>| {
            let start = secret.start.max(span.start);
            let end = secret.end.min(span.end);
            (start < end).then(|| start - span.start..end - span.start)
        };
        let secrets = self.index.secrets(&whole).into_iter().filter_map(clipped).collect();
        let masked = credential::replace(&whole[span.clone()], secrets);
        let trimmed = masked.trim_end().trim_start_matches(['\r', '\n']);
        let text = self.damaged.explain(trimmed, Some(id));
        Excerpt {
            characters: text.chars().count(),
            text,
            more_before: span.start > 0,
            more_after: span.end < whole.trim_end().len(),
        }
    }
}

/// How much of the budget a passage takes.
pub(super) fn cost(passage: &Passage) -> usize {
    length(&text::passage(passage))
}
