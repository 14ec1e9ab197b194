//! Every spelling that the summaries on a branch have cut, altered or made up.
//!
//! Such a spelling outlives its summary: the agent passes it to a tool, the tool echoes it, and the
//! next summary copies it. Whatever is handed back to an agent is checked against these.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use compaudit_parsers::{EntryId, Kind, Problem, Role, Severity};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Auditor, Damage, Form};
use crate::Settings;
use crate::identifier::credential::MASK;
use crate::identifier::{Class, opaque_word};
use crate::index::{Index, branch};
use crate::report::Resolution;

/// A shorter piece of a cut id turns up by chance.
const SHORTEST_PIECE: usize = 6;

pub(crate) struct DamagedIds {
    all: Vec<DamagedId>,
    /// Finds the spellings and their pieces.
    pieces: AhoCorasick,
    /// The place in `all` of each piece's spelling.
    owners: Vec<usize>,
}

pub(crate) struct DamagedId {
    pub damage: Damage,
    /// The position of the boundary whose summary has it.
    pub position: usize,
}

impl DamagedIds {
    /// Those of each summary on the branch that ends at that boundary.
    pub fn on_branch(
        index: &Index<'_>,
        last: Option<usize>,
        settings: &Settings,
    ) -> Result<Self, Problem> {
        let summaries = branch(index.session, last).filter(|(_, own)| own.kind == Kind::Summary);
        let positions: Vec<_> = summaries.map(|(position, _)| position).collect();
        let auditor = Auditor::new(index, settings);
        let of_summary = |&position: &usize| Ok((position, auditor.damage(position)?));
        let summaries: Vec<_> =
            positions.par_iter().rev().map(of_summary).collect::<Result<_, Problem>>()?;
        let mut all = Vec::new();
        for (position, damage) in summaries {
            let spelled = damage.into_iter().filter(|damage| damage.spelling != MASK);
            all.extend(spelled.map(|damage| DamagedId { damage, position }));
        }
        drop_confirmed(&mut all, index);
        let (owners, pieces): (Vec<_>, Vec<_>) = (all.iter().enumerate())
            .flat_map(|(place, own)| own.pieces(index).into_iter().map(move |piece| (place, piece)))
            .unzip();
        let pieces =
            AhoCorasick::builder().ascii_case_insensitive(true).build(pieces).map_err(|error| {
                let cause = format!("its damaged ids cannot be searched for: {error}");
                Problem::new(Severity::Unreadable, &index.session.source, cause)
            })?;
        Ok(Self { all, pieces, owners })
    }

    /// Each place where a text has one, in order. A whole id is not taken for its own cut start.
    pub fn find(&self, text: &str) -> Vec<(Range<usize>, &DamagedId)> {
        if self.all.is_empty() {
            return Vec::new();
        }
        let continues = |mut beside: &mut dyn Iterator<Item = char>| {
            let mut beside = (&mut beside).take(2).skip_while(|&c| c == '-');
            beside.next().is_some_and(|c| c.is_ascii_alphanumeric())
        };
        let mut found: Vec<_> = self
            .pieces
            .find_overlapping_iter(text)
            .map(|piece| (piece.range(), &self.all[self.owners[piece.pattern().as_usize()]]))
            .filter(|(span, own)| {
                own.is_whole()
                    || !continues(&mut text[span.end..].chars())
                        && !continues(&mut text[..span.start].chars().rev())
            })
            .collect();
        found.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
        found.dedup_by(|(next, _), (last, _)| next.start < last.end);
        found
    }

    pub fn is_in(&self, text: &str) -> bool {
        !self.find(text).is_empty()
    }

    /// The text with words in place of each one. What an entry said before a summary was written
    /// owes nothing to that summary.
    pub fn explain(&self, text: &str, said_in: Option<EntryId>) -> String {
        let (mut explained, mut done) = (String::new(), 0);
        for (span, own) in self.find(text) {
            if said_in.is_none_or(|entry| Some(entry) >= own.summary()) {
                let words = match own.whole() {
                    Some(whole) => format!("[a damaged form of {whole}]"),
                    None if own.damage.form == Form::Invented => "[a made-up id]".to_owned(),
                    None => "[a damaged id]".to_owned(),
                };
                explained.extend([&text[done..span.start], &words]);
                done = span.end;
            }
        }
        explained + &text[done..]
    }
}

impl DamagedId {
    /// What it stands for, if exactly one identifier fits.
    pub fn whole(&self) -> Option<&str> {
        match &self.damage.candidates[..] {
            [(only, _)] if self.damage.resolution != Some(Resolution::Ambiguous) => Some(only),
            _ => None,
        }
    }

    fn is_whole(&self) -> bool {
        matches!(self.damage.form, Form::Altered | Form::Invented)
    }

    fn summary(&self) -> Option<EntryId> {
        self.damage.spans.first().map(|&(entry, _)| entry)
    }

    /// The spelling, and what an agent would pass to a tool after reading it.
    fn pieces(&self, index: &Index<'_>) -> Vec<&str> {
        let spelling = &*self.damage.spelling;
        let was_real = |piece: &str| {
            let short_hash = index.catalog.get(Class::Hash, piece);
            short_hash.is_some_and(|symbol| index.was_seen(self.position, symbol))
        };
        let stems = spelling.split(['…', '.']).filter(|_| self.damage.form != Form::CutPath);
        let stems = stems.flat_map(|stem| [stem, opaque_word::body_of(stem)]);
        let stems = stems.filter(|&stem| stem.len() >= SHORTEST_PIECE && !was_real(stem));
        stems.chain([spelling]).collect()
    }
}

/// An id that a tool printed before the agent had passed it to any is real after all.
fn drop_confirmed(all: &mut Vec<DamagedId>, index: &Index<'_>) {
    let entries = &index.session.entries;
    let symbol = |own: &DamagedId| {
        let classes = [Class::Uuid, Class::Hash, Class::Record].into_iter();
        classes.filter(|_| own.is_whole()).find_map(|c| index.catalog.get(c, &own.damage.spelling))
    };
    let mut first_use: FxHashMap<_, _> =
        all.iter().filter_map(symbol).map(|symbol| (symbol, None)).collect();
    if first_use.is_empty() {
        return;
    }
    for (id, _) in entries.iter().filter(|(_, own)| own.call().is_some() || own.answers().is_some())
    {
        for noted in index.mentions(id) {
            first_use.entry(noted.symbol).and_modify(|first| *first = first.or(Some(id)));
        }
    }
    let confirms = |id: EntryId| match entries[id].role {
        // Our own commands print the spelling too.
        Role::ToolOutput { call: Some(call), failed: false } => {
            [call, id].iter().all(|&entry| !index.text(entry).contains("compaudit"))
        }
        _ => false,
    };
    all.retain(|own| !symbol(own).and_then(|symbol| first_use[&symbol]).is_some_and(confirms));
}
