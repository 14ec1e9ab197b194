//! Which of the user's messages a new context still quotes.
//!
//! A message is quoted if 70 % of its words lie in a run of four that the context also has. A long
//! one is judged by stretches from its start to its end. One of under four words must equal a whole
//! quotation, code span or line. A paraphrase is not recognised.
//!
//! A boundary looks up its own phrases here. It never goes through all the earlier messages.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use compaudit_parsers::{EntryId, Role};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::wording::{self, Phrase, RUN, coverage, list_item, runs, words};
use super::{Index, newcomers};
use crate::excerpt::is_unspaced;

pub(crate) const PERCENT_QUOTED: usize = 70;

/// A message is judged by so many stretches of about so many bytes, if it is longer than they are.
const STRETCHES: usize = 4;
const STRETCH: usize = 120;

/// The wordings of the messages on all of a session's branches. A long session's is large, so the
/// [`Index`] does not keep it.
#[derive(Default)]
pub(crate) struct Openings {
    /// For each message that is before any boundary.
    by_entry: FxHashMap<EntryId, WordingId>,
    wordings: Vec<Wording>,
    /// A bit for the hash of each phrase of each wording, which rules out most others.
    sieve: Vec<u64>,
    /// The first word, if any, of each wording that is too short to have a run.
    short_starts: FxHashSet<Option<u64>>,
    /// Sorted, by each phrase's [`key`]. A context that has none of a wording's phrases here cannot quote it.
    by_phrase: Vec<(u32, WordingId)>,
}

/// Names all the messages that have the same words.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct WordingId(u32);

impl WordingId {
    fn index(self) -> usize {
        self.0 as usize
    }
}

struct Wording {
    opening: Opening,
    /// Where the [`subtree`](super::Branches::subtree) of each boundary that met it, and that
    /// another follows, starts and ends. Both are sorted.
    starts: Vec<u32>,
    ends: Vec<u32>,
}

#[derive(Hash)]
enum Opening {
    Short(Phrase),
    /// The runs of the words in its [`stretches`].
    Long(Box<[Phrase]>),
}

impl Opening {
    fn of(text: &str) -> Self {
        let long: Box<_> = stretches(text).flat_map(|stretch| runs(words(stretch))).collect();
        if long.is_empty() { Self::Short(short_phrase(text)) } else { Self::Long(long) }
    }

    fn is_quoted(&self, has: impl Fn(&Phrase) -> bool) -> bool {
        match self {
            Self::Short(phrase) => has(phrase),
            Self::Long(runs) => coverage(runs, has) >= PERCENT_QUOTED,
        }
    }

    fn phrases(&self) -> &[Phrase] {
        match self {
            Self::Short(phrase) => std::slice::from_ref(phrase),
            Self::Long(runs) => runs,
        }
    }
}

/// The whole text, or evenly spaced parts of a long one: a pasted log must not cost its length.
fn stretches(text: &str) -> impl Iterator<Item = &str> {
    let (count, length) =
        if text.len() <= STRETCHES * STRETCH { (1, text.len()) } else { (STRETCHES, STRETCH) };
    (0..count).map(move |place| {
        let start = (text.len() - length) * place / (STRETCHES - 1);
        let end = start + length;
        let mut stretch = &text[text.floor_char_boundary(start)..text.floor_char_boundary(end)];
        // Half a word would match nothing.
        let is_letter = |character: char| character.is_alphanumeric() && !is_unspaced(character);
        if start > 0 {
            stretch = stretch.trim_start_matches(is_letter);
        }
        if end < text.len() { stretch.trim_end_matches(is_letter) } else { stretch }
    })
}

/// A text with no word at all, such as `?`, stands for itself.
fn short_phrase(text: &str) -> Phrase {
    match wording::phrase(words(text).take(RUN + 1)) {
        none if none == wording::phrase([]) => {
            wording::phrase(text.trim().chars().take(RUN + 1).map(u64::from))
        }
        phrase => phrase,
    }
}

/// A phrase's high bits, which are its best mixed.
fn key(phrase: Phrase) -> u32 {
    (phrase >> 32) as u32
}

impl Openings {
    pub fn new(index: &Index<'_>) -> Self {
        let (session, mut messages) = (index.session, Self::default());
        let mut by_opening = FxHashMap::default();
        for position in 0..session.boundaries.len() {
            let new = newcomers(session, position);
            for id in new.iter().filter(|&id| session.entries[id].role == Role::User) {
                messages.by_entry.entry(id).or_insert_with(|| {
                    let text = &index.text(id);
                    let opening = Opening::of(text);
                    if let Opening::Short(_) = opening {
                        messages.short_starts.insert(words(text).next());
                    }
                    *by_opening.entry(FxBuildHasher.hash_one(&opening)).or_insert_with(|| {
                        messages.wordings.push(Wording { opening, starts: vec![], ends: vec![] });
                        WordingId(messages.wordings.len() as u32 - 1)
                    })
                });
            }
            let subtree = index.branches.subtree(position);
            let new = if subtree.len() > 1 { index.new_messages(position) } else { Vec::new() };
            for wording in new.iter().filter_map(|id| messages.by_entry.get(id)) {
                let wording = &mut messages.wordings[wording.index()];
                wording.starts.push(subtree.start as u32);
                wording.ends.push(subtree.end as u32);
            }
        }
        for wording in &mut messages.wordings {
            wording.starts.sort_unstable();
            wording.ends.sort_unstable();
        }
        let openings = messages.wordings.iter().map(|own| &own.opening);
        let mut all: Vec<_> = openings.flat_map(Opening::phrases).copied().collect();
        all.sort_unstable();
        messages.sieve = vec![0; (all.len() / 4).next_power_of_two()];
        for &phrase in &all {
            let (word, bit) = messages.place_in_sieve(phrase);
            messages.sieve[word] |= bit;
        }
        Self { by_phrase: by_rare_phrases(&messages.wordings, all), ..messages }
    }

    fn place_in_sieve(&self, phrase: Phrase) -> (usize, u64) {
        (key(phrase) as usize & (self.sieve.len() - 1), 1 << (phrase >> 58))
    }

    /// Whether a message has one of those wordings.
    pub fn is_among(&self, message: EntryId, wordings: &FxHashSet<WordingId>) -> bool {
        self.by_entry.get(&message).is_some_and(|own| wordings.contains(own))
    }

    /// How many messages have that wording, on the branch up to a boundary that another follows.
    pub fn count_of(&self, index: &Index<'_>, id: WordingId, position: Option<usize>) -> usize {
        let Some(position) = position else { return 0 };
        let place = index.branches.subtree(position).start;
        let passed = |places: &[u32]| places.partition_point(|&own| own as usize <= place);
        passed(&self.wordings[id.index()].starts) - passed(&self.wordings[id.index()].ends)
    }

    /// The wordings, of any branch, that some texts quote.
    pub fn quoted_in(&self, texts: impl Iterator<Item = impl AsRef<str>>) -> FxHashSet<WordingId> {
        let mut phrases = FxHashSet::default();
        let is_used = |&phrase: &Phrase| {
            let (word, bit) = self.place_in_sieve(phrase);
            self.sieve[word] & bit != 0
        };
        for text in texts {
            let text = text.as_ref();
            phrases.extend(runs(words(text)).chain([short_phrase(text)]).filter(is_used));
            for line in text.lines().filter(|_| !self.short_starts.is_empty()) {
                let spans = wording::quotations(line).chain(wording::code_spans(line));
                let item = Some(list_item(line)).filter(|item| item.len() < line.len());
                let wholes = spans.map(|span| &line[span]).chain([line]).chain(item);
                let wholes = wholes.filter(|own| self.short_starts.contains(&words(own).next()));
                phrases.extend(wholes.map(short_phrase).filter(is_used));
            }
        }
        let having = |&phrase: &Phrase| {
            let from = &self.by_phrase[self.by_phrase.partition_point(|own| own.0 < key(phrase))..];
            from.iter().take_while(move |own| own.0 == key(phrase)).map(|own| own.1)
        };
        let mut quoted: FxHashSet<_> = phrases.iter().flat_map(having).collect();
        quoted
            .retain(|id| self.wordings[id.index()].opening.is_quoted(|own| phrases.contains(own)));
        quoted
    }
}

/// Leaves out as many of each wording's commonest phrases as cannot make it quoted by themselves.
/// Otherwise every summary with "can you please fix" in it would look at every such message.
fn by_rare_phrases(wordings: &[Wording], sorted: Vec<Phrase>) -> Vec<(u32, WordingId)> {
    let repeated = sorted.chunk_by(PartialEq::eq).filter(|same| same.len() > 1);
    let uses: FxHashMap<_, _> = repeated.map(|same| (same[0], same.len())).collect();
    drop(sorted);
    let mut by_phrase = Vec::new();
    for (id, Wording { opening, .. }) in (0..).map(WordingId).zip(wordings) {
        let phrases = opening.phrases();
        // Of equals, neighbours go together: they share their words, so more can be left out.
        let rarity = |(place, phrase)| (Reverse(uses.get(phrase).copied().unwrap_or(1)), place);
        let rarities: Vec<_> = phrases.iter().enumerate().map(rarity).collect();
        let mut order = rarities.clone();
        order.sort_unstable();
        let common =
            order.partition_point(|last| coverage(&rarities, |run| run <= last) < PERCENT_QUOTED);
        by_phrase.extend(order[common..].iter().map(|&(_, place)| (key(phrases[place]), id)));
    }
    by_phrase.sort_unstable();
    by_phrase.dedup();
    by_phrase
}
